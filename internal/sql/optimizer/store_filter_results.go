package optimizer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ir"
)

// storeFilterResults makes a column of each conjunct that calls a user's function. Lowering guards a later
// condition that may fail with those before it. The guard then reads the column, and does not call the function again.
func storeFilterResults(o *optimizer, rel ir.Rel) ir.Rel {
	filter, ok := rel.(*ir.Filter)
	if !ok || !ir.Has(filter.Condition, ir.HasUDF) || ir.Has(filter.Condition, ir.Volatile|ir.HasSubquery) ||
		o.properties.Of(filter.Input).GainsFromPushdown {
		return nil
	}
	mayFail := func(e ir.Expr) bool { return ir.Has(e, ir.MayFail) }
	result, parts, stored := filter.Input, ir.Conjuncts(filter.Condition), false
	for i, part := range parts {
		if ir.Has(part, ir.HasUDF) && (o.filtered || slices.ContainsFunc(parts[i+1:], mayFail)) {
			passed := o.query.Define(ir.Text(part), part)
			passed.Column.Flags |= ir.MayFail
			result, part, stored = &ir.Extend{Input: result, Defs: []ir.Def{passed}}, passed.Column, true
		}
		result = &ir.Filter{Input: result, Condition: part}
	}
	if !stored {
		return nil
	}
	return result
}
