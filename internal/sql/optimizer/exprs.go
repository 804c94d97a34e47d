package optimizer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ir"
)

// This file has the questions that several rules ask of expressions.

// isSelfContained reports whether exprs depend on their own row alone, and have none of the further flags.
func isSelfContained(exprs []ir.Expr, further ir.Flags) bool {
	return !slices.ContainsFunc(exprs, func(e ir.Expr) bool {
		return ir.Has(e, ir.Volatile|ir.HasSubquery|further) || slices.ContainsFunc(ir.Refs(e), func(ref *ir.Ref) bool { return ref.Outer })
	})
}

// without returns those of exprs that are not among others.
func without(exprs, others []ir.Expr) []ir.Expr {
	return slices.DeleteFunc(slices.Clone(exprs), func(e ir.Expr) bool {
		return slices.ContainsFunc(others, func(other ir.Expr) bool { return ir.Equal(e, other) })
	})
}

func readsOnly(e ir.Expr, columns []ir.ID) bool {
	return !slices.ContainsFunc(ir.Refs(e), func(ref *ir.Ref) bool { return !slices.Contains(columns, ref.ID) })
}
