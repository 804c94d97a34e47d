package optimizer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

// This file splits an aggregation in two, so that a first step can make fewer rows of the input.

// twoSteps is the calls of an aggregation, split.
type twoSteps struct {
	query *ir.Query
	// partial are the calls of the first step, and final those of the second. after gives the results their old columns.
	partial, final, after []ir.Def
}

// canSplit reports whether c can be computed from its results on parts of the rows.
// An argument may then be evaluated twice, which a user's function must not be.
func canSplit(c *ir.Call) bool {
	if c.Bound.Distinct || !isSelfContained([]ir.Expr{c}, ir.HasUDF) {
		return false
	}
	switch c.Bound.Func.Name {
	case "count", "count_if", "min", "max", "bool_and", "bool_or":
		return true
	case "sum", "avg":
		// Without ANSI, a part's overflow would be a null, which the second step would skip.
		t := ir.TypeOf(c.Args[0])
		return coerce.IsFloating(t) || coerce.IsNumeric(t) && c.Bound.Conf.ANSI
	}
	return false
}

// splitsBesideDistinct reports whether each call of agg can be split, or else counts the distinct values of
// one expression, which it returns.
func splitsBesideDistinct(agg *ir.Aggregate) (distinct ir.Expr, ok bool) {
	for _, d := range agg.Aggs {
		c := d.Expr.(*ir.Call)
		counts := c.Bound.Distinct && c.Bound.Func.Name == "count" && len(c.Args) == 1 && isSelfContained(c.Args, ir.HasUDF)
		if counts && distinct == nil {
			distinct = c.Args[0]
		} else if !canSplit(c) && (!counts || !ir.Equal(c.Args[0], distinct)) {
			return nil, false
		}
	}
	return distinct, true
}

// add splits c, whose result is to be column. The second step takes only the parts for which condition holds, unless that is nil.
func (s *twoSteps) add(column *ir.Ref, c *ir.Call, condition ir.Expr) {
	part := func(name string, args ...ir.Expr) ir.Expr {
		call := *ir.Apply(name, args...).(*ir.Call)
		call.Filter = c.Filter
		e := ir.NewCall(call)
		at := slices.IndexFunc(s.partial, func(d ir.Def) bool { return ir.Equal(d.Expr, e) })
		if at < 0 {
			at, s.partial = len(s.partial), append(s.partial, s.query.Define(ir.ShortText(e), e))
		}
		// An outer join may come between the steps.
		result := *s.partial[at].Column
		result.Nullable = true
		return &result
	}
	name := c.Bound.Func.Name
	var whole ir.Expr
	switch name {
	case "count", "count_if", "sum":
		whole = ir.Apply("sum", part(name, c.Args...))
	case "avg":
		summand := c.Args[0]
		if ir.TypeOf(summand) == types.Long {
			summand = castTo(summand, coerce.DecimalFor(types.Long)) // a mean does not overflow where the sum would
		}
		whole = mustBind(&builtin.Call{Name: "avg_of_parts", Target: ir.TypeOf(c.Args[0]), Conf: c.Bound.Conf},
			part("sum", summand), part("count", c.Args[0]))
	default:
		whole = ir.Apply(name, part(name, c.Args...))
	}
	if condition != nil {
		whole = restricted(whole.(*ir.Call), condition)
	}
	final := s.query.Define(column.Name, whole)
	result := castTo(final.Column, c.Type)
	if !c.Nullable {
		result = ir.Apply("coalesce", result, onNoRows(c))
	}
	s.final, s.after = append(s.final, final), append(s.after, ir.Def{Column: column, Expr: result})
}

// finish makes agg the second step, over input.
func (s *twoSteps) finish(agg *ir.Aggregate, input ir.Rel) ir.Rel {
	agg.Input, agg.Aggs = input, s.final
	return &ir.Extend{Input: agg, Defs: s.after}
}
