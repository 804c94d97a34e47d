package lower

import (
	"slices"

	"github.com/iskra-data/iskra/internal/ir"
)

func (l *lowerer) extend(rel *ir.Extend, r request) (*block, error) {
	defs, input := neededDefs(rel, r.need)
	always := r.need.without(r.inBranches)
	for _, d := range slices.Backward(defs) {
		if always.has(column(d.Column)) {
			addAlwaysRead(&always, d.Expr)
		}
	}
	s := l.newStep(r)
	var reversed []def
	for _, d := range slices.Backward(l.shareRepeats(defs, always)) {
		if s.need.has(column(d.Column)) {
			s.ahead = nil
			sql := s.top(d.Expr)
			l.definitions[column(d.Column)] = d.Expr
			slices.Reverse(s.ahead)
			reversed = append(append(reversed, def{column(d.Column), sql}), s.ahead...)
		}
	}
	slices.Reverse(reversed)
	s.ahead, s.inBranches = reversed, s.need.without(always)
	return s.input(input)
}

// neededDefs returns in order the definitions of rel, and of the steps like it just below, that need leads to.
func neededDefs(rel *ir.Extend, need idSet) (defs []ir.Def, input ir.Rel) {
	need = need.clone()
	for ok := true; ok; rel, ok = ir.Unwrap(input).(*ir.Extend) {
		for _, d := range slices.Backward(rel.Defs) {
			if need.has(column(d.Column)) {
				defs = append(defs, d)
				need.addRefs(d.Expr)
			}
		}
		input = rel.Input
	}
	slices.Reverse(defs)
	return defs, input
}

func (l *lowerer) filter(rel *ir.Filter, r request) (*block, error) {
	s := l.newStep(r)
	parts, input := adjacentFilters(rel)
	where := s.conditions(parts, input)
	l.notePruning(input, parts)
	b, err := s.input(input)
	if err != nil {
		return nil, err
	}
	hold := !ir.GainsFromPushdown(input)
	for i, c := range where {
		if i < maxRepeats {
			c.sql = l.placeDefs(b, c, hold)
			b = l.define(b, s.need, c.sql)
		} else if i == maxRepeats {
			b = l.define(b, s.need, sqlOf(where[i:])...)
		}
		b.where, b.sorted = append(b.where, c.sql), nil
	}
	return b, nil
}

// adjacentFilters returns the conjuncts of rel and of the filters just below it, in the order in which they apply.
func adjacentFilters(rel *ir.Filter) (parts []ir.Expr, input ir.Rel) {
	movable := func(f *ir.Filter) bool { return !ir.Has(f.Condition, ir.Volatile|ir.HasSubquery) }
	for last := rel; ; {
		own := ir.Conjuncts(last.Condition)
		slices.Reverse(own)
		parts = append(parts, own...)
		below, ok := ir.Unwrap(last.Input).(*ir.Filter)
		if !ok || !movable(last) || !movable(below) {
			slices.Reverse(parts)
			return parts, last.Input
		}
		last = below
	}
}
