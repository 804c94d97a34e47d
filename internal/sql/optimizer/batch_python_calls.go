package optimizer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ir"
)

// batchPythonCalls gives the calls of vectorized Python functions a step of their own, which sends them larger batches than
// DuckDB has. Each call costs about as much as 5,000 rows do. No filter or limit can move below that step, so none may want to.
func batchPythonCalls(o *optimizer, rel ir.Rel) ir.Rel {
	steps, _ := o.projectionsFrom(rel)
	for len(steps) > 0 && !callsVectorized(steps[len(steps)-1]) {
		steps = steps[:len(steps)-1]
	}
	_, isAggregate := rel.(*ir.Aggregate)
	if len(steps) == 0 || o.limited && !isAggregate {
		return nil
	}
	input := ir.Slots(steps[len(steps)-1])[0]
	if o.sizes.Largest(*input) <= ir.SmallRows || !standsAlone(*input) {
		return nil
	}
	available := new(ir.Deriver).Of(*input).Columns()
	var calls []ir.Def
	var results []ir.ID
	var replace func(ir.Expr) ir.Expr
	replace = func(e ir.Expr) ir.Expr {
		if u, ok := e.(*ir.UDF); ok && u.Func.Vectorized && readsOnly(u, available) && isSelfContained(u.Args, 0) && ir.Refs(u) != nil {
			calls = append(calls, o.query.Define(ir.ShortText(e), e))
			return calls[len(calls)-1].Column
		}
		if c, ok := e.(*ir.Call); ok && c.Filter != nil {
			return e
		}
		i := -1
		return ir.MapArgs(e, func(arg ir.Expr) ir.Expr {
			i++
			if _, isLambda := arg.(*ir.Lambda); isLambda || ir.SkipsArgument(e, i) {
				return arg
			}
			return replace(arg)
		})
	}
	for _, step := range steps {
		if extend, ok := step.(*ir.Extend); ok {
			for _, d := range extend.Defs {
				if ir.Has(d.Expr, ir.HasUDF) {
					results = append(results, d.Column.ID)
				}
			}
		}
	}
	if !isAggregate && !o.filtersWaitFor(results) {
		return nil
	}
	for _, step := range steps {
		ir.MapOwnExprs(step, replace)
	}
	if calls == nil {
		return nil
	}
	batched := &ir.Extend{Input: *input, Defs: calls, Batched: true}
	*input, o.projections[batched] = batched, true
	return rel
}

func callsVectorized(rel ir.Rel) bool {
	for node := range ir.Nodes(rel) {
		if u, ok := node.(*ir.UDF); ok && u.Func.Vectorized {
			return true
		}
	}
	return false
}

// filtersWaitFor reports whether each condition above reads one of the columns.
func (o *optimizer) filtersWaitFor(columns []ir.ID) bool {
	isOne := func(ref *ir.Ref) bool { return slices.Contains(columns, ref.ID) }
	for _, filter := range o.filters {
		if slices.ContainsFunc(ir.Conjuncts(filter.Condition), func(e ir.Expr) bool { return !slices.ContainsFunc(ir.Refs(e), isOne) }) {
			return false
		}
	}
	return true
}

// standsAlone reports whether rel can run as a query of its own: it reads no subplan that others do, and no outer column.
func standsAlone(rel ir.Rel) bool {
	rel = ir.Unwrap(rel)
	if _, shared := rel.(*ir.Use); shared {
		return false
	}
	for node := range ir.Nodes(rel) {
		if ref, ok := node.(*ir.Ref); ok && ref.Outer {
			return false
		}
	}
	return ir.Subqueries(rel) == nil && !slices.ContainsFunc(ir.Inputs(rel), func(input ir.Rel) bool { return !standsAlone(input) })
}
