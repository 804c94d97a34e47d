package optimizer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ir"
)

// This file finds, from the top of the tree down, columns that are sure to be computed for every row.
// It may miss some, which only costs speed.

func (o *optimizer) markColumns(columns []*ir.Ref) {
	for _, c := range columns {
		o.alwaysRead[c.ID] = true
	}
}

func (o *optimizer) markRead(e ir.Expr) {
	for ref := range ir.AlwaysRead(e) {
		if !ref.Outer {
			o.alwaysRead[ref.ID] = true
		}
	}
}

func (o *optimizer) markDefs(defs []ir.Def) {
	for _, d := range slices.Backward(defs) {
		if o.alwaysRead[d.Column.ID] {
			o.markRead(d.Expr)
		}
	}
}

// markInputs marks the columns that rel reads on every row of its inputs.
func (o *optimizer) markInputs(rel ir.Rel) {
	switch r := rel.(type) {
	case *ir.Extend:
		o.markDefs(r.Defs)
	case *ir.Window:
		o.markDefs(r.Defs)
	case *ir.Aggregate:
		o.markDefs(r.Aggs)
		for _, key := range r.Keys {
			o.markRead(key.Expr)
		}
	case *ir.Generate:
		o.markRead(r.Call)
	case *ir.Distinct:
		o.markColumns(r.Keys)
	case *ir.SetOp:
		for i, c := range r.Columns {
			for _, operand := range r.Operands {
				if o.alwaysRead[c.ID] || !r.IsUnionAll() {
					o.markRead(operand.Columns[i])
				}
			}
		}
	case *ir.Transform:
		for i, side := range r.Sides {
			o.markColumns(side.Keys)
			for j, c := range side.Columns {
				if r.Bound.Reads == nil || r.Bound.Reads[i][j] {
					o.markRead(c)
				}
			}
		}
	case *ir.Scan, *ir.Local, *ir.Range, *ir.Values, *ir.Cached, *ir.Use, *ir.Filter, *ir.Join, *ir.Sort, *ir.Limit, *ir.Tail,
		*ir.Repartition:
	}
	for _, sub := range ir.Subqueries(rel) {
		o.markColumns(sub.Columns)
	}
}

// mergeAlwaysRead marks the columns of a shared subplan from those of its uses. A cheap subplan is computed
// for each use apart, so every use must read the column. Any other is computed once, for all that its uses read.
func mergeAlwaysRead(o *optimizer, shared *ir.Shared) {
	body, uses := o.properties.Of(shared.Body), o.uses[shared]
	for _, id := range body.Columns() {
		readers := 0
		for _, use := range uses {
			if o.alwaysRead[use.Shown(id)] {
				readers++
			}
		}
		o.alwaysRead[id] = readers == len(uses) || readers > 0 && !body.IsCheap()
	}
}
