package lower

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ir"
)

// extend lowers the needed definitions of rel, and of the steps like it just below, as one list.
func (l *lowerer) extend(rel *ir.Extend, r request) (*block, error) {
	s := l.newStep(r)
	var reversed []def
	var input ir.Rel
	for ok := true; ok; rel, ok = ir.Unwrap(input).(*ir.Extend) {
		for _, d := range slices.Backward(rel.Defs) {
			if s.need.has(column(d.Column)) {
				s.ahead = nil
				sql := s.top(d.Expr)
				l.definitions[column(d.Column)] = d.Expr
				slices.Reverse(s.ahead)
				reversed = append(append(reversed, def{column(d.Column), sql}), s.ahead...)
			}
		}
		input = rel.Input
	}
	slices.Reverse(reversed)
	s.ahead = reversed
	return s.input(input)
}
