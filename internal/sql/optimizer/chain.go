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

// projectionsFrom returns rel, if it is a projection or an aggregation, with the projections just below it, and the place of their input.
// It gives each projection once in a top-down pass.
func (o *optimizer) projectionsFrom(rel ir.Rel) (steps []ir.Rel, input *ir.Rel) {
	if agg, ok := rel.(*ir.Aggregate); ok {
		steps, input, rel = []ir.Rel{agg}, &agg.Input, agg.Input
	}
	for {
		extend, ok := ir.Unwrap(rel).(*ir.Extend)
		if !ok || o.projections[extend] {
			return steps, input
		}
		steps, input, rel, o.projections[extend] = append(steps, extend), &extend.Input, extend.Input, true
	}
}
