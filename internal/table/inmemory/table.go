package inmemory

import (
	"context"
	"fmt"
	"slices"

	"github.com/iskra-data/iskra/types"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
)

// Table is the rows at a location after one write.
type Table struct {
	provider *Provider
	location string
	commit   int
	schema   *types.Struct
	batches  []*vector.Batch
}

// Of returns a table of boxed rows that never change. No other rows may have its name.
func Of(name string, schema *types.Struct, rows [][]any) *Table {
	t := &Table{location: name, schema: schema}
	for chunk := range slices.Chunk(rows, vector.MaxRows) {
		b := vector.NewBatch(schema, len(chunk))
		for i, row := range chunk {
			for c, value := range row {
				b.Columns[c].Set(i, value)
			}
		}
		t.batches = append(t.batches, b)
	}
	return t
}

func (t *Table) String() string           { return Format + " " + t.location }
func (t *Table) Schema() *types.Struct    { return t.schema }
func (*Table) Metadata() *types.Struct    { return nil }
func (*Table) PartitionColumns() []string { return nil }
func (*Table) Files() []table.File        { return nil }
func (t *Table) Version() string          { return fmt.Sprint(t, " ", t.commit) }

func (t *Table) checkSchema(other *types.Struct) error {
	if other.String() != t.schema.String() {
		return sparkerr.Unsupported("the columns %s for the table %s, which has %s", other, t, t.schema)
	}
	return nil
}

func (t *Table) Latest(ctx context.Context, env table.Env) (table.Table, error) {
	if t.provider == nil {
		return t, nil
	}
	return t.provider.Open(ctx, env, &plan.Read{Paths: []string{t.location}})
}

func (t *Table) Stats(_ context.Context, columns []int) table.Stats {
	stats := table.UnknownStats(columns)
	stats.Rows = 0
	for _, b := range t.batches {
		stats.Rows += int64(b.Len)
	}
	return stats
}

func (t *Table) Scan(_ context.Context, _ table.Env, request table.Request) (table.Rows, error) {
	if slices.Contains(request.Columns, len(t.schema.Fields)) {
		return table.Rows{}, sparkerr.Unsupported("input_file_name() in the format %s", Format)
	}
	var batches []*vector.Batch
	var count int64
	for _, b := range t.batches {
		rulesOut := func(p table.Predicate) bool { return !anyMayMatch(p, b) }
		if (request.Limit == 0 || count < request.Limit) && !slices.ContainsFunc(request.Where, rulesOut) {
			batches, count = append(batches, b), count+int64(b.Len)
		}
	}
	var rows table.Rows
	var columns []types.Type
	for n, i := range request.Columns {
		rows.Columns, columns = append(rows.Columns, ducksql.Column(n)), append(columns, t.schema.Fields[i].Type)
	}
	if request.Position {
		rows.Columns = append(rows.Columns, ducksql.Column(len(columns)))
	}
	rows.From = ducksql.ScanBatches(Format, batches, request.Columns, columns, request.Position)
	return rows, nil
}

func anyMayMatch(p table.Predicate, b *vector.Batch) bool {
	for row := range b.Len {
		value := b.Columns[p.Column].Get(row)
		if p.MayMatch(table.Bounds{Min: value, Max: value, NoNulls: value != nil, OnlyNulls: value == nil}) {
			return true
		}
	}
	return false
}
