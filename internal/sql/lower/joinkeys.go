package lower

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/ir"
)

// DuckDB finds no join condition inside a CASE, and then pairs every row with every other.
// These are the conditions that must stay in its sight.

func isJoinKey(e ir.Expr) bool {
	left, right, ok := ir.Equality(e)
	return ok && ofDifferentTables(left, right)
}

func ofDifferentTables(a, b ir.Expr) bool {
	x, y := a.Facts().Sources, b.Facts().Sources
	return x != 0 && y != 0 && x&y == 0
}

// isJoinBound reports whether e bounds a value of one table by another's, and at worst overflows.
func isJoinBound(e ir.Expr) bool {
	c, ok := e.(*ir.Call)
	return ok && c.Bound.Func.Has(builtin.Bounds) && !ir.Has(c, ir.MayReject|ir.HasUDF) &&
		!slices.ContainsFunc(c.Args[1:], func(bound ir.Expr) bool { return !ofDifferentTables(c.Args[0], bound) })
}

// withSharedKeys returns parts, and ahead of each OR that gets a CASE, the join keys that all its branches have.
func withSharedKeys(parts []ir.Expr) (all []ir.Expr) {
	for _, part := range parts {
		if branches := ir.Disjuncts(part); len(branches) > 1 && ir.Has(part, ir.MayFail) {
			all = append(all, sharedKeys(branches)...)
		}
		all = append(all, part)
	}
	return all
}

func sharedKeys(branches []ir.Expr) []ir.Expr {
	keys := slices.DeleteFunc(ir.Conjuncts(branches[0]), func(e ir.Expr) bool { return !isJoinKey(e) })
	for _, branch := range branches[1:] {
		own := ir.Conjuncts(branch)
		keys = slices.DeleteFunc(keys, func(key ir.Expr) bool {
			return !slices.ContainsFunc(own, func(e ir.Expr) bool { return ir.Equal(key, e) })
		})
	}
	return keys
}
