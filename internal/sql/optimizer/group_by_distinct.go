package optimizer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

// groupByDistinct computes count(DISTINCT x) and the calls beside it by first grouping by x too.
// DuckDB would store the input, aggregate it once for each kind of call, and join the results.
func groupByDistinct(o *optimizer, rel ir.Rel) ir.Rel {
	agg, ok := rel.(*ir.Aggregate)
	if !ok || !hasManyGroups(agg) || agg.Sets != nil || o.sizes.Largest(agg.Input) <= ir.SmallRows {
		return nil
	}
	distinct, ok := splitsBesideDistinct(agg)
	plain := slices.ContainsFunc(agg.Aggs, func(d ir.Def) bool { return !d.Expr.(*ir.Call).Bound.Distinct })
	// The values would be computed for the rows that a filter rejects, too.
	filtered := slices.ContainsFunc(agg.Aggs, func(d ir.Def) bool { c := d.Expr.(*ir.Call); return c.Bound.Distinct && c.Filter != nil })
	if !ok || distinct == nil || !plain || filtered {
		return nil
	}
	value := o.query.Define(ir.ShortText(distinct), distinct)
	first, steps := &ir.Aggregate{Input: agg.Input, Keys: append(slices.Clip(agg.Keys), value)}, &twoSteps{query: o.query}
	for _, d := range agg.Aggs {
		if c := d.Expr.(*ir.Call); c.Bound.Distinct {
			steps.final = append(steps.final, ir.Def{Column: d.Column, Expr: ir.Apply("count", value.Column)})
		} else {
			steps.add(d.Column, c, nil)
		}
	}
	first.Aggs, agg.Keys = steps.partial, nil
	for _, key := range first.Keys[:len(first.Keys)-1] {
		agg.Keys = append(agg.Keys, ir.Def{Column: key.Column, Expr: key.Column})
	}
	return steps.finish(agg, first)
}

// hasManyGroups guesses from the keys, of which a binary one may be several that are packed. With few groups, DuckDB's join costs nothing.
func hasManyGroups(agg *ir.Aggregate) bool {
	return len(agg.Keys) > 2 || slices.ContainsFunc(agg.Keys, func(d ir.Def) bool { return d.Column.Type == types.Binary })
}
