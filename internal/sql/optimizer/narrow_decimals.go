package optimizer

import (
	"math"
	"slices"

	"github.com/iskra-data/iskra/internal/kernel/arith"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

// narrowLimit bounds the unscaled values of a 64-bit decimal, with room for rounding in the bounds.
const narrowLimit = 0.9e18

// narrowDecimals has the argument of a sum or mean, such as price * (1 - discount), computed in 64 bits.
// Its type has 128, but the table's statistics may show that its values do not need them.
// DuckDB checks each step, so statistics that lie give an error and never a wrong total.
func narrowDecimals(o *optimizer, rel ir.Rel) (changed ir.Rel) {
	var defs []ir.Def
	var input ir.Rel
	switch r := rel.(type) {
	case *ir.Aggregate:
		defs, input = r.Aggs, r.Input
	case *ir.Window:
		defs, input = r.Defs, r.Input
	default:
	}
	for i, d := range defs {
		c := *d.Expr.(*ir.Call)
		if f := c.Bound.Func; f != builtin.Lookup("sum") && f != builtin.Lookup("avg") || c.Filter != nil || !c.Bound.Conf.ANSI {
			continue
		}
		t, ok := ir.TypeOf(c.Args[0]).(types.Decimal)
		if ok && t.Precision > arith.NarrowDigits && o.magnitude(c.Args[0], input) < narrowLimit {
			c.Narrow = true
			defs[i].Expr, changed = &c, rel
		}
	}
	return changed
}

// magnitude bounds the unscaled values of a decimal expression. It is infinite unless each step
// of the expression can be done in 64 bits.
func (o *optimizer) magnitude(e ir.Expr, input ir.Rel) float64 {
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
		return min(bound, o.columnMagnitude(ref.ID, input))
	}
	call, ok := e.(*ir.Call)
	if ok && call.Bound.Func.Name == "cast" && t.Scale == 0 && !math.IsInf(bound, 1) {
		if ref, ok := call.Args[0].(*ir.Ref); ok && coerce.IsIntegral(ref.Type) {
			return min(bound, o.columnMagnitude(ref.ID, input))
		}
	}
	if !ok || len(call.Args) != 2 || !slices.Contains([]string{"+", "-", "*"}, call.Bound.Func.Name) {
		return bound
	}
	left, right := o.magnitude(call.Args[0], input), o.magnitude(call.Args[1], input)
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

// columnMagnitude asks the table that a column of rel comes from.
func (o *optimizer) columnMagnitude(id ir.ID, rel ir.Rel) float64 {
	scan, index := o.properties.Of(rel).Origin(id)
	if scan == nil {
		return math.Inf(1)
	}
	return scan.Table.Stats(o.ctx, []int{index}).Magnitudes[0]
}
