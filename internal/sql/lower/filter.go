package lower

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
)

func (l *lowerer) filter(rel *ir.Filter, r request) (*block, error) {
	s, later := l.newStep(r), r.need.clone()
	parts, input := adjacentFilters(rel)
	where := s.conditions(parts, input)
	b, err := s.input(input)
	if err != nil {
		return nil, err
	}
	hold := !l.properties.Of(input).GainsFromPushdown
	for i, c := range where {
		if i < maxRepeats {
			c.sql = l.placeDefs(b, c, hold, later.clone())
			b = l.define(b, s.need, c.sql)
		} else if i == maxRepeats {
			b = l.define(b, s.need, sqlOf(where[i:])...)
		}
		if hold && callsKernel(c.sql) && l.cut(b, l.program.BatchRows) {
			// DuckDB would otherwise move the condition ahead of the cut.
			c.sql = ducksql.When(b.isOriginal, c.sql)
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
