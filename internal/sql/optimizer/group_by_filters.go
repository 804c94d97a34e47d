package optimizer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

const (
	// minFilteredCalls is about where their filters cost as much as a second aggregation.
	minFilteredCalls = 6
	// maxFilterBits keeps the combinations of filters few.
	maxFilterBits = 12
)

// groupByFilters first groups the rows by which of the calls' filters they pass, with each distinct call made once,
// and then filters those few groups. Otherwise DuckDB copies every argument for each filtered call.
func groupByFilters(o *optimizer, rel ir.Rel) ir.Rel {
	agg, ok := rel.(*ir.Aggregate)
	if !ok || len(agg.Keys) > 0 || agg.Sets != nil || len(agg.Aggs) < minFilteredCalls || o.sizes.Largest(agg.Input) <= ir.SmallRows {
		return nil
	}
	distinct, ok := splitsBesideDistinct(agg)
	if !ok {
		return nil
	}
	var filters []ir.Expr
	filtered := 0
	for _, d := range agg.Aggs {
		// An argument will see the rows that its filter rejects.
		c := d.Expr.(*ir.Call)
		if !isSelfContained(ir.Args(c), ir.MayFail) {
			return nil
		}
		if c.Filter != nil {
			filtered, filters = filtered+1, append(filters, without([]ir.Expr{c.Filter}, filters)...)
		}
	}
	if filtered < max(minFilteredCalls, 2*len(filters)) || len(filters) > maxFilterBits {
		return nil
	}
	var bits ir.Expr = ir.Lit(types.Int, int32(0))
	for i, filter := range filters {
		bits = ir.Apply("+", bits, ir.Apply("if", filter, ir.Lit(types.Int, int32(1)<<i), ir.Lit(types.Int, int32(0))))
	}
	first := &ir.Aggregate{Input: agg.Input, Keys: []ir.Def{o.query.Define("passes", bits)}}
	if distinct != nil {
		first.Keys = append(first.Keys, o.query.Define(ir.ShortText(distinct), distinct))
	}
	steps := &twoSteps{query: o.query}
	for _, d := range agg.Aggs {
		c := *d.Expr.(*ir.Call)
		var passes ir.Expr
		if i := slices.IndexFunc(filters, func(e ir.Expr) bool { return ir.Equal(e, c.Filter) }); i >= 0 {
			passes = ir.Apply(">", ir.Apply("&", first.Keys[0].Column, ir.Lit(types.Int, int32(1)<<i)), ir.Lit(types.Int, int32(0)))
		}
		if c.Bound.Distinct {
			c.Args, c.Filter = []ir.Expr{first.Keys[1].Column}, passes
			steps.final = append(steps.final, ir.Def{Column: d.Column, Expr: ir.NewCall(c)})
		} else {
			c.Filter = nil
			steps.add(d.Column, &c, passes)
		}
	}
	first.Aggs = steps.partial
	return steps.finish(agg, first)
}
