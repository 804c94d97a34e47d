package optimizer

import (
	"math"
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

const maxTopRows = 100

// keepTopRows spares a window the rows that `row_number() … <= n` will drop. An aggregation finds each partition's
// nth best value of the first key, and only the rows that are as good get sorted.
// DuckDB's own rule for this takes a single key, and so could not break ties by position.
func keepTopRows(o *optimizer, rel ir.Rel) ir.Rel {
	filter, ok := rel.(*ir.Filter)
	if !ok {
		return nil
	}
	above := chainOf(filter.Input)
	window, ok := above.base.(*ir.Window)
	if !ok || len(window.Defs) != 1 || ir.Has(filter.Condition, ir.Volatile) || above.isVolatile() {
		return nil
	}
	call := window.Defs[0].Expr.(*ir.Call)
	n := rankBound(filter.Condition, func(e ir.Expr) bool { return above.origin(e) == window.Defs[0].Column.ID })
	ranks := call.Bound.Name == "row_number" || call.Bound.Name == "rank" || call.Bound.Name == "dense_rank" && n == 1
	if !ranks || n < 1 || n > maxTopRows || len(call.Over.OrderBy) == 0 || o.sizes.Largest(window.Input) <= ir.SmallRows {
		return nil
	}
	key := call.Over.OrderBy[0]
	keys := append(slices.Clip(call.Over.PartitionBy), key.Expr)
	isAwkward := func(e ir.Expr) bool { return coerce.IsNested(ir.TypeOf(e)) || ir.TypeOf(e) == types.Void }
	if !isSelfContained(keys, ir.HasUDF) || slices.ContainsFunc(keys, isAwkward) || o.filtersOn(filter, call.Over.PartitionBy) {
		return nil
	}
	// Where partitions are small, the aggregation is as large as the sort, and DuckDB cannot spill its n values for each.
	if o.mostPartitions(call.Over, window.Input)*float64(n*minRowsPerKey) > float64(o.sizes.Largest(window.Input)) {
		return nil
	}
	rows, again := o.readTwice(window.Input)
	best := &ir.Aggregate{Input: again}
	var on []ir.Expr
	for _, e := range call.Over.PartitionBy {
		best.Keys = append(best.Keys, o.query.Define(ir.ShortText(e), ir.Renumber(e, again.Renamed)))
		on = append(on, ir.Apply("<=>", e, best.Keys[len(best.Keys)-1].Column))
	}
	best.Aggs = []ir.Def{o.query.Define("bound",
		ir.Apply("nth_extreme", ir.Renumber(key.Expr, again.Renamed), ir.Lit(types.Long, n), ir.Lit(types.Boolean, key.Descending)))}
	on = append(on, reaches(key, best.Aggs[0].Column, n))
	window.Input = &ir.Join{Left: rows, Right: best, Type: plan.SemiJoin, On: ir.Conjunction(on...)}
	return filter
}

// mostPartitions estimates from the statistics of integer keys. It is infinite for any others.
func (o *optimizer) mostPartitions(over *ir.Over, input ir.Rel) float64 {
	partitions := 1.0
	for _, key := range over.PartitionBy {
		ref, ok := key.(*ir.Ref)
		if !ok || !coerce.IsIntegral(ref.Type) {
			return math.Inf(1)
		}
		partitions *= o.columnMagnitude(ref.ID, input) + 1
	}
	return partitions
}

// rankBound returns the greatest rank that a condition lets pass, or 0 if it sets no bound.
func rankBound(condition ir.Expr, isRank func(ir.Expr) bool) int64 {
	for _, conjunct := range ir.Conjuncts(condition) {
		c, ok := conjunct.(*ir.Call)
		if !ok || len(c.Args) < 2 {
			continue
		}
		rank := c.Args[0]
		if cast, ok := rank.(*ir.Call); ok && cast.Implicit && cast.Type == types.Long {
			rank = cast.Args[0]
		}
		value, _ := ir.Constant(c.Args[len(c.Args)-1])
		n, _ := value.(int64)
		if small, ok := value.(int32); ok {
			n = int64(small)
		}
		if !isRank(rank) || n < 1 {
			continue
		}
		switch c.Bound.Func {
		case builtin.Lookup("="), builtin.Lookup("<="), builtin.Lookup("between"):
			return n
		case builtin.Lookup("<"):
			return n - 1
		}
	}
	return 0
}

// reaches holds for the rows that sort no later than bound, which is null where a partition has fewer than n values.
func reaches(key ir.Order, bound ir.Expr, n int64) ir.Expr {
	nullsFirst := key.NullsFirst && key.Expr.Facts().Nullable
	if n == 1 && !nullsFirst {
		return ir.Apply("<=>", key.Expr, bound)
	}
	comparison := "<="
	if key.Descending {
		comparison = ">="
	}
	ways := []ir.Expr{ir.Apply(comparison, key.Expr, bound), ir.Apply("isnull", bound)}
	if nullsFirst {
		ways = append(ways, ir.Apply("isnull", key.Expr))
	}
	return ir.Disjunction(ways...)
}

// filtersOn reports whether filter, or one above it, seems to choose among the partitions. DuckDB moves
// that below the window, which gains more. Names stand in for following the columns, since only speed depends on it.
func (o *optimizer) filtersOn(filter *ir.Filter, partition []ir.Expr) bool {
	isOther := func(ref *ir.Ref) bool {
		return !slices.ContainsFunc(partition, func(e ir.Expr) bool { return ir.ShortText(e) == ref.Name })
	}
	for _, f := range append(slices.Clip(o.filters), filter) {
		for _, conjunct := range ir.Conjuncts(f.Condition) {
			if refs := ir.Refs(conjunct); len(refs) > 0 && !slices.ContainsFunc(refs, isOther) && !ir.IsJoinKey(conjunct) {
				return true
			}
		}
	}
	return false
}

// readTwice returns two uses of rel. Its rows are stored, unless they come straight from a table that is cheap to read.
func (o *optimizer) readTwice(rel ir.Rel) (first, second *ir.Use) {
	shared := o.share(rel)
	shared.Uses, shared.Stored = 2, !o.sizes.IsCounted(rel)
	second = &ir.Use{Shared: shared, Renamed: map[ir.ID]ir.ID{}}
	for _, id := range new(ir.Deriver).Of(rel).Columns() {
		second.Renamed[id] = o.query.NewColumn("", types.Void).ID
	}
	return &ir.Use{Shared: shared}, second
}
