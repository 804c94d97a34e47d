// Package inmemory is a provider whose tables are rows in Go's memory. They last as long as the engine.
//
// It is the smallest complete provider, and so the model for a new one. Its rows do not count
// towards the memory limit, so it suits only small tables.
package inmemory

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/iskra-data/iskra/types"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
)

// Format is the name under which reads and writes reach this provider.
const Format = "iskra_memory"

// Provider holds the current snapshot at each location.
type Provider struct {
	mu      sync.Mutex
	tables  map[string]*Table
	commits int
}

// New returns a provider with no tables.
func New() *Provider { return &Provider{tables: map[string]*Table{}} }

func (*Provider) Accepts(format string) bool { return strings.EqualFold(format, Format) }

func (p *Provider) Open(_ context.Context, _ table.Env, read *plan.Read) (table.Table, error) {
	locations := read.Locations()
	switch {
	case len(read.PartitionBy) > 0 || len(locations) > 1:
		return nil, sparkerr.Unsupported("partitions, or several paths at once, in the format %s", Format)
	case len(locations) == 0 && read.Schema != nil:
		return &Table{provider: p, schema: read.Schema}, nil
	}
	t, err := p.current(strings.Join(locations, ""))
	if err != nil {
		return nil, err
	}
	if read.Schema != nil {
		return t, t.checkSchema(read.Schema)
	}
	return t, nil
}

func (p *Provider) current(location string) (*Table, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if t := p.tables[location]; t != nil {
		return t, nil
	}
	return nil, sparkerr.New("PATH_NOT_FOUND", "There is no table in memory at %s.", location)
}

func (p *Provider) Write(ctx context.Context, _ table.Env, write *plan.Write, out table.Output) error {
	if len(write.PartitionBy) > 0 || write.Bucketed || write.Single {
		return sparkerr.Unsupported("partitions, buckets or a single file in the format %s", Format)
	}
	t := &Table{provider: p, location: write.Location(), schema: coerce.AsNullable(out.Schema).(*types.Struct)}
	var columns []types.Type
	for _, f := range t.schema.Fields {
		columns = append(columns, f.Type)
	}
	err := out.Stream(ctx, out.Query, columns, func(b *vector.Batch) error {
		t.batches = append(t.batches, b.Clone())
		return nil
	})
	if err != nil {
		return err
	}
	return p.commit(t, write.Mode)
}

func (p *Provider) commit(t *Table, mode plan.SaveMode) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch old := p.tables[t.location]; {
	case old == nil, mode == plan.Overwrite:
	case mode == plan.Ignore:
		return nil
	case mode == plan.ErrorIfExists:
		return sparkerr.New("PATH_ALREADY_EXISTS", "There is already a table in memory at %s.", t.location)
	default:
		if err := old.checkSchema(t.schema); err != nil {
			return err
		}
		t.batches = slices.Concat(old.batches, t.batches)
	}
	p.commits++
	t.commit, p.tables[t.location] = p.commits, t
	return nil
}

func (p *Provider) IsEmpty(_ context.Context, _ table.Env, location string, _ map[string]string) (bool, error) {
	t, _ := p.current(location)
	return t == nil, nil
}

func (p *Provider) Remove(location string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.tables, location)
	return nil
}

func (p *Provider) Move(from, to string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if t := p.tables[from]; t != nil {
		moved := *t
		moved.location, p.tables[to] = to, &moved
		delete(p.tables, from)
	}
	return nil
}
