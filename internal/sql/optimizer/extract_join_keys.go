package optimizer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ir"
)

// extractJoinKeys turns (a.k = b.k AND p) OR (a.k = b.k AND q) into a.k = b.k AND (…), where the OR may fail.
// Lowering makes such an OR a CASE. DuckDB finds no join key in that, and would pair every row with every other.
func extractJoinKeys(_ *optimizer, rel ir.Rel) ir.Rel {
	var condition *ir.Expr
	switch r := rel.(type) {
	case *ir.Filter:
		condition = &r.Condition
	case *ir.Join:
		condition = &r.On
	default:
		return nil
	}
	if *condition == nil || !ir.Has(*condition, ir.MayFail) {
		return nil
	}
	var all []ir.Expr
	parts := ir.Conjuncts(*condition)
	for _, part := range parts {
		if branches := ir.Disjuncts(part); len(branches) > 1 && ir.Has(part, ir.MayFail) {
			all = append(all, sharedKeys(branches)...)
		}
		all = append(all, part)
	}
	if len(all) == len(parts) {
		return nil
	}
	*condition = conjunction(all...)
	return rel
}

// sharedKeys returns the join keys that all branches have.
func sharedKeys(branches []ir.Expr) []ir.Expr {
	keys := slices.DeleteFunc(ir.Conjuncts(branches[0]), func(e ir.Expr) bool { return !ir.IsJoinKey(e) })
	for _, branch := range branches[1:] {
		own := ir.Conjuncts(branch)
		keys = slices.DeleteFunc(keys, func(key ir.Expr) bool {
			return !slices.ContainsFunc(own, func(e ir.Expr) bool { return ir.Equal(key, e) })
		})
	}
	return keys
}
