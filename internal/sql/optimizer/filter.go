package optimizer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ir"
)

// keepVerdicts makes a column of each conjunct that calls a user's function. A later condition that may
// fail is guarded by those before it, and then reads the column in place of calling the function again.
// filtered says that there are conditions above the filter.
func (r *rewriter) keepVerdicts(filter *ir.Filter, filtered bool) ir.Rel {
	if !ir.Has(filter.Condition, ir.HasUDF) || ir.Has(filter.Condition, ir.Volatile|ir.HasSubquery) || ir.GainsFromPushdown(filter.Input) {
		return nil
	}
	rel, parts := filter.Input, ir.Conjuncts(filter.Condition)
	for i, part := range parts {
		if ir.Has(part, ir.HasUDF) && (filtered || slices.ContainsFunc(parts[i+1:], func(e ir.Expr) bool { return ir.Has(e, ir.MayFail) })) {
			verdict := r.define(ir.Text(part), part)
			verdict.Column.Flags |= ir.MayFail
			rel, part = &ir.Extend{Input: rel, Defs: []ir.Def{verdict}}, verdict.Column
		}
		rel = &ir.Filter{Input: rel, Condition: part}
	}
	return rel
}
