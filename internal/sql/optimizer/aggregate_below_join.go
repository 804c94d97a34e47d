package optimizer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
)

// minRowsPerKey is about where a first aggregation repays itself.
const minRowsPerKey = 8

// aggregateBelowJoin totals the facts for each join key before the join, where the groups come from the other table.
// It takes the outer joins and grouping sets that DuckDB's own rule leaves.
func aggregateBelowJoin(o *optimizer, rel ir.Rel) ir.Rel {
	agg, ok := rel.(*ir.Aggregate)
	if !ok || len(agg.Keys) == 0 || agg.Order != nil || o.filtered {
		return nil
	}
	for _, j := range lookUps(agg) {
		if rewritten := o.totalFirst(agg, j); rewritten != nil {
			return rewritten
		}
	}
	return nil
}

// lookUp is a join of facts to a dimension, with its condition.
type lookUp struct {
	facts, dimension ir.Rel
	// kind is the join's type, with the facts on the left.
	kind      plan.JoinType
	conjuncts []ir.Expr
}

// lookUps returns the ways to see the input of agg as one.
func lookUps(agg *ir.Aggregate) (ways []lookUp) {
	if join, ok := ir.Unwrap(agg.Input).(*ir.Join); ok && join.On != nil &&
		join.Lateral == nil && !join.AsOf && join.Type == plan.LeftJoin {
		on := ir.Conjuncts(join.On)
		return []lookUp{{join.Left, join.Right, plan.LeftJoin, on}, {join.Right, join.Left, plan.RightJoin, on}}
	}
	if agg.Sets == nil {
		return nil
	}
	leaves, conjuncts := innerJoined(agg.Input)
	for i, leaf := range leaves {
		if others := slices.Delete(slices.Clone(leaves), i, i+1); len(others) > 0 {
			ways = append(ways, lookUp{product(others), leaf, plan.InnerJoin, conjuncts})
		}
	}
	return ways
}

func (o *optimizer) totalFirst(agg *ir.Aggregate, j lookUp) ir.Rel {
	facts, dimension := new(ir.Deriver).Of(j.facts).Columns(), new(ir.Deriver).Of(j.dimension).Columns()
	var below []ir.Expr
	var factKey *ir.Ref
	var dimensionKey ir.Expr
	for _, conjunct := range j.conjuncts {
		left, right, _ := ir.Equality(conjunct)
		if left != nil && readsOnly(right, facts) {
			left, right = right, left
		}
		ref, isRef := left.(*ir.Ref)
		switch {
		case readsOnly(conjunct, facts) && j.kind != plan.LeftJoin:
			below = append(below, conjunct)
		case isRef && factKey == nil && conjunct.(*ir.Call).Bound.Func.Name == "=" && readsOnly(ref, facts) && readsOnly(right, dimension):
			factKey, dimensionKey = ref, right
		default:
			// A condition on the dimension would have spared the aggregation most of the facts.
			return nil
		}
	}
	if factKey == nil || !isSelfContained(j.conjuncts, ir.MayFail) || !o.repeats(factKey, j) ||
		slices.ContainsFunc(agg.Keys, func(d ir.Def) bool {
			return !readsOnly(d.Expr, dimension) || ir.Has(d.Expr, ir.Volatile|ir.HasUDF)
		}) {
		return nil
	}
	steps := &twoSteps{query: o.query}
	for _, d := range agg.Aggs {
		// The first step also sees the facts that have no match, but not the nulls that stand for missing facts.
		c := d.Expr.(*ir.Call)
		_, skipsNulls := c.Args[0].(*ir.Ref)
		if !canSplit(c) || !readsOnly(c, facts) || !isSelfContained(ir.Args(c), ir.MayFail) || j.kind == plan.RightJoin && !skipsNulls {
			return nil
		}
		steps.add(d.Column, c, nil)
	}
	first := &ir.Aggregate{Input: j.facts, Keys: []ir.Def{o.query.Define(factKey.Name, factKey)}, Aggs: steps.partial}
	if below != nil {
		first.Input = &ir.Filter{Input: j.facts, Condition: ir.Conjunction(below...)}
	}
	return steps.finish(agg, &ir.Join{Left: first, Right: j.dimension, Type: j.kind, On: ir.Apply("=", first.Keys[0].Column, dimensionKey)})
}

// repeats reports whether statistics show that key has few values for its table's rows, and about no more than the dimension has rows.
func (o *optimizer) repeats(key *ir.Ref, j lookUp) bool {
	scan, _ := o.properties.Of(j.facts).Origin(key.ID)
	if scan == nil || !coerce.IsIntegral(key.Type) || !isPlainTable(j.dimension) {
		return false
	}
	values, rows := o.columnMagnitude(key.ID, j.facts), o.sizes.Largest(scan)
	return rows > ir.SmallRows && values*minRowsPerKey <= float64(rows) && values <= 2*float64(o.sizes.Largest(j.dimension))
}

func isPlainTable(rel ir.Rel) bool {
	switch r := chainOf(rel).base.(type) {
	case *ir.Use:
		return r.Shared.Recursion == nil && isPlainTable(r.Shared.Body)
	case *ir.Scan:
		return true
	default:
		return false
	}
}
