package optimizer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ir"
)

// chain is some definitions over a relation.
type chain struct {
	defs []ir.Def
	base ir.Rel
}

func chainOf(rel ir.Rel) chain {
	var c chain
	for {
		extend, ok := ir.Unwrap(rel).(*ir.Extend)
		if !ok {
			c.base = ir.Unwrap(rel)
			return c
		}
		c.defs, rel = slices.Concat(extend.Defs, c.defs), extend.Input
	}
}

// origin returns the base's column that e is, under any number of new names, or 0.
func (c chain) origin(e ir.Expr) ir.ID {
	ref, ok := e.(*ir.Ref)
	if !ok {
		return 0
	}
	if i := slices.IndexFunc(c.defs, func(d ir.Def) bool { return d.Column.ID == ref.ID }); i >= 0 {
		return c.origin(c.defs[i].Expr)
	}
	return ref.ID
}

func (c chain) isVolatile() bool {
	return slices.ContainsFunc(c.defs, func(d ir.Def) bool { return ir.Has(d.Expr, ir.Volatile) })
}
