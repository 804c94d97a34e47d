package lower

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ir"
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
