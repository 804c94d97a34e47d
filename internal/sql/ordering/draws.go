package ordering

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/ir"
)

// This file is about the calls that are ir.Sequential: row IDs, and random functions with a seed.
// Each takes the next value of a sequence for every row that reaches it, and is said to draw.

func draws(e ir.Expr) bool { return ir.Has(e, ir.Sequential) }

// orderDraws puts the input of a step that draws in canonical order.
func (p *pass) orderDraws(rel ir.Rel) {
	if !slices.ContainsFunc(ir.OwnExprs(rel), draws) {
		return
	}
	switch r := rel.(type) {
	case *ir.Extend:
		ir.MapOwnExprs(r, skipAfterNulls)
		r.DrawsInBranches = slices.ContainsFunc(ir.OwnExprs(r), drawsInBranch)
		p.stabilize(&r.Input)
	case *ir.Filter:
		p.orderFilterDraws(r)
	case *ir.Aggregate, *ir.Window, *ir.Generate:
		input := ir.Slots(r)[0]
		ir.MapOwnExprs(r, func(e ir.Expr) ir.Expr {
			if _, isKey := r.(*ir.Aggregate); isKey {
				return p.drawBelow(input, e)
			}
			return ir.MapArgs(e, func(arg ir.Expr) ir.Expr { return p.drawBelow(input, arg) })
		})
	default:
	}
}

// drawBelow returns e, or if it draws, a column that a new step on top of input computes.
func (p *pass) drawBelow(input *ir.Rel, e ir.Expr) ir.Expr {
	if !draws(e) {
		return e
	}
	column := p.addColumn(input, ir.ShortText(e), e)
	p.orderDraws(*input)
	return column
}

// orderFilterDraws starts a new filter at each conjunct that draws, since only the rows that pass those before reach it.
func (p *pass) orderFilterDraws(r *ir.Filter) {
	var parts []ir.Expr
	for _, part := range ir.Conjuncts(r.Condition) {
		if draws(part) && parts != nil {
			r.Input, parts = &ir.Filter{Input: r.Input, Condition: ir.Conjunction(parts...)}, nil
		}
		if drawsInBranch(skipAfterNulls(part)) {
			part = p.drawBelow(&r.Input, part)
		} else if draws(part) {
			p.stabilize(&r.Input)
		}
		parts = append(parts, part)
	}
	r.Condition = ir.Conjunction(parts...)
}

// drawsInBranch reports whether some rows do not reach a draw in e.
func drawsInBranch(e ir.Expr) bool {
	c, isCall := e.(*ir.Call)
	for i, arg := range ir.Args(e) {
		if draws(arg) && (i > 0 && isCall && c.Bound.Func.Has(builtin.Lazy) || drawsInBranch(arg)) {
			return true
		}
	}
	return false
}

// skipAfterNulls spells out that Spark does not evaluate an argument once an earlier one is null, as in x + rand(1).
func skipAfterNulls(e ir.Expr) ir.Expr {
	if !draws(e) {
		return e
	}
	e = ir.MapArgs(e, skipAfterNulls)
	c, ok := e.(*ir.Call)
	if !ok || c.Bound.Func.StoppingArgs() == 0 {
		return e
	}
	guarded := *c
	guarded.Args = slices.Clone(c.Args)
	for i, arg := range c.Args {
		earlier := c.Args[:min(i, c.Bound.Func.StoppingArgs())]
		if c.Bound.Func.Has(builtin.RightFirst) {
			earlier = c.Args[i+1:]
		}
		for _, other := range earlier {
			// The guard evaluates it a second time.
			if draws(arg) && other.Facts().Nullable && !ir.Has(other, ir.Volatile|ir.HasUDF|ir.HasSubquery) {
				guarded.Args[i] = ir.Apply("when", ir.Apply("isnotnull", other), guarded.Args[i])
			}
		}
	}
	return ir.NewCall(guarded)
}
