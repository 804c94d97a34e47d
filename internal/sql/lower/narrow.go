package lower

import (
	"math"
	"slices"

	"github.com/iskra-data/iskra/internal/kernel/arith"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/types"
)

// narrowLimit bounds the unscaled values of a 64-bit decimal, with room for rounding in the bounds.
const narrowLimit = 0.9e18

// narrowTerm lowers the argument of a sum or mean, such as price * (1 - discount), as 64-bit
// arithmetic. Its type has 128 bits, but the files' statistics may show that its values do not.
// DuckDB checks each step, so statistics that lie give an error and never a wrong total.
// It returns nil where it does not apply.
func (s *step) narrowTerm(c *ir.Call, input ir.Rel) ducksql.Expr {
	if f := c.Bound.Func; f != builtin.Lookup("sum") && f != builtin.Lookup("avg") || c.Filter != nil || !c.Bound.Conf.ANSI {
		return nil
	}
	if s.slicing {
		return nil // a job stores the argument as its type says
	}
	if t, ok := ir.TypeOf(c.Args[0]).(types.Decimal); !ok || t.Precision <= arith.NarrowDigits || !(s.magnitude(c.Args[0], input) < narrowLimit) {
		return nil
	}
	return s.narrow(c.Args[0])
}

func (s *step) narrow(e ir.Expr) ducksql.Expr {
	if ir.TypeOf(e).(types.Decimal).Precision <= arith.NarrowDigits {
		return s.top(e)
	}
	call := e.(*ir.Call)
	return ducksql.T("$1 "+call.Bound.Func.Name+" $2", s.narrow(call.Args[0]), s.narrow(call.Args[1]))
}

// magnitude bounds the unscaled values of a decimal expression. It is infinite unless each step
// of the expression can be done in 64 bits.
func (s *step) magnitude(e ir.Expr, input ir.Rel) float64 {
	const maxDepth = 8
	t, ok := ir.TypeOf(e).(types.Decimal)
	if !ok || t.Scale >= arith.NarrowDigits || e.Facts().Depth > maxDepth {
		return math.Inf(1)
	}
	bound := math.Inf(1)
	if t.Precision <= arith.NarrowDigits {
		bound = math.Pow10(t.Precision)
	}
	if ref, ok := e.(*ir.Ref); ok && !math.IsInf(bound, 1) {
		return min(bound, s.columnMagnitude(ref.ID, input))
	}
	call, ok := e.(*ir.Call)
	if !ok || len(call.Args) != 2 || !slices.Contains([]string{"+", "-", "*"}, call.Bound.Func.Name) {
		return bound
	}
	left, right := s.magnitude(call.Args[0], input), s.magnitude(call.Args[1], input)
	if !(max(left, right) < narrowLimit) {
		return bound
	}
	leftScale, rightScale := ir.TypeOf(call.Args[0]).(types.Decimal).Scale, ir.TypeOf(call.Args[1]).(types.Decimal).Scale
	switch product := call.Bound.Func.Name == "*"; {
	case product && t.Scale == leftScale+rightScale:
		return min(bound, left*right)
	case !product && t.Scale == max(leftScale, rightScale):
		return min(bound, left*math.Pow10(t.Scale-leftScale)+right*math.Pow10(t.Scale-rightScale))
	}
	return bound
}

// columnMagnitude asks the scan that a column of rel comes from.
func (s *step) columnMagnitude(id ir.ID, rel ir.Rel) float64 {
	switch r := rel.(type) {
	case *ir.Scan:
		if i := slices.IndexFunc(r.Columns, func(c *ir.Ref) bool { return c.ID == id }); i >= 0 {
			return files.Magnitude(s.ctx, r.Table, i)
		}
	case *ir.Use:
		if inner := r.InBody(id); inner != 0 {
			return s.columnMagnitude(inner, r.Shared.Body)
		}
	case *ir.Extend, *ir.Filter, *ir.Join:
		bound := math.Inf(1)
		for _, input := range ir.Inputs(r) {
			bound = min(bound, s.columnMagnitude(id, input))
		}
		return bound
	default:
	}
	return math.Inf(1)
}
