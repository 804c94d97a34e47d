package lower

import (
	"context"
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/table"
)

// Input is a table that a program reads.
type Input struct {
	Table   table.Table
	Request table.Request

	// hole is the SELECT that reads the table. It lacks the FROM clause that the table will give.
	hole    *ducksql.Select
	ordered bool
	// opened is called once the hole is filled.
	opened func(*ducksql.Select)
}

// readTable adds an input, and returns the block that reads its needed columns.
func (l *lowerer) readTable(t table.Table, wanted table.Request, columns []*ir.Ref, position *ir.Ref, r request) *block {
	wanted.Columns, wanted.Position = needed(columns, r.need), r.needs(position)
	hole := l.leaf(columns, wanted.Columns, position, r)
	input := &Input{Table: t, Request: wanted, hole: hole, ordered: r.ordered, opened: l.trace.source(columns)}
	l.program.Inputs = append(l.program.Inputs, input)
	return l.derived(hole, hole.Items, 0)
}

// OpenInputs is the first stage of running a program. It has each table make its rows readable, which
// is when remote files are fetched and a cache is filled, and completes the SQL with what they return.
func (p *Program) OpenInputs(ctx context.Context, env table.Env) error {
	for _, in := range p.Inputs {
		rows, err := in.Table.Scan(ctx, env, in.Request)
		if err != nil {
			return err
		}
		in.hole.From = rows.From
		if scan, ok := rows.From.(*ducksql.Scan); ok {
			own := *scan
			own.Ordered, in.hole.From = in.ordered, &own
		}
		for n, value := range rows.Columns {
			in.hole.Items[n].Expr = value
		}
		in.opened(in.hole)
	}
	for _, s := range p.projections {
		mergeRenames(s)
	}
	for _, file := range p.stashes {
		file.Dir = env.TempDir
		env.AtEnd(file.Close)
	}
	return nil
}

// mergeRenames joins s to the SELECT below it, if that only reads a table and s only renames
// its columns. DuckDB plans each level apart.
func mergeRenames(s *ducksql.Select) {
	derived, ok := s.From.(*ducksql.Derived)
	if !ok || !s.OnlyProjects() {
		return
	}
	inner, ok := derived.Query.(*ducksql.Select)
	if !ok || !inner.OnlyProjects() {
		return
	}
	if _, readsFile := inner.From.(*ducksql.TableFunc); !readsFile {
		return
	}
	values := make(map[ducksql.Expr]ducksql.Expr, len(inner.Items))
	for _, it := range inner.Items {
		values[it.As] = it.Expr
	}
	items := slices.Clone(s.Items)
	for i, it := range items {
		items[i].Expr = values[it.Expr]
		if items[i].Expr == nil {
			return
		}
		// Nothing is evaluated twice.
		delete(values, it.Expr)
	}
	s.Items, s.From = items, inner.From
}
