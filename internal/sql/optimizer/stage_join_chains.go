package optimizer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ir"
)

const (
	// joinsPerStage is about where planning the joins costs as much as storing the rows between them.
	joinsPerStage = 24
	// maxStagedRows keeps the rule from inputs whose rows cost more than any plan.
	maxStagedRows = 1_000_000
)

// stageJoinChains cuts a long chain of joins into parts that DuckDB plans apart. Its time to plan one grows
// faster than the square of the joins.
func stageJoinChains(o *optimizer, rel ir.Rel) ir.Rel {
	join, ok := rel.(*ir.Join)
	if !ok || join.Lateral != nil || keyedJoins(join.Left) < joinsPerStage || o.sizes.Largest(join.Left) > maxStagedRows {
		return nil
	}
	join.Left = &ir.Use{Shared: o.share(join.Left)}
	return join
}

// keyedJoins counts the joins from rel down its left side. It is negative if one has no key, which may be in a filter further up.
func keyedJoins(rel ir.Rel) (n int) {
	for n < joinsPerStage*2 {
		switch r := ir.Unwrap(rel).(type) {
		case *ir.Extend:
			rel = r.Input
		case *ir.Filter:
			rel = r.Input
		case *ir.Join:
			if r.On == nil || !slices.ContainsFunc(ir.Conjuncts(r.On), isEquality) {
				return -1
			}
			rel, n = r.Left, n+1
		default:
			return n
		}
	}
	return -1
}

// isEquality stands in for ir.IsJoinKey, which cannot tell more than 64 tables apart.
func isEquality(e ir.Expr) bool {
	_, _, ok := ir.Equality(e)
	return ok
}
