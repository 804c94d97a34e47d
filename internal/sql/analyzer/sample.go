package analyzer

import (
	"math"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// maxCopies bounds a sample with replacement, whose expected copies of a row are its fraction.
const maxCopies = 700

func (x *resolver) sample(r *plan.Sample) (*scope, error) {
	fraction, most := r.Upper-r.Lower, 1.0
	if r.WithReplacement {
		most = maxCopies
	}
	if !(fraction >= 0 && fraction <= most+1e-6) {
		return nil, sparkerr.New("INVALID_PARAMETER_VALUE", "The sampling fraction must be between 0 and %v, not %v.", most, fraction)
	}
	input := x.in.rel
	if r.FixedOrder {
		input = x.sorted(input, everyColumnAscending(x.in.columns))
	}
	b, drawn := builder{analyzer: x.analyzer}, extension{analyzer: x.analyzer}
	draw := drawn.define("draw", b.call("rand", ir.Lit(types.Long, r.Seed))).ref()
	if !r.WithReplacement {
		inside := b.all([]ir.Expr{b.call(">=", draw, ir.Lit(types.Double, r.Lower)), b.call("<", draw, ir.Lit(types.Double, r.Upper))})
		return x.in.over(&ir.Filter{Input: drawn.on(input), Condition: inside}), b.err
	}
	poisson := &plan.Function{Name: "poisson", Params: []types.Type{types.Double}, Result: types.Int,
		Bind: func([]types.Type) (kernel.Func, error) {
			return kernel.Of1(func(u float64) int32 { return poissonQuantile(fraction, u) }), nil
		}}
	copies := b.keep(x.bindUDF(poisson, []ir.Expr{draw}, r.Origin))
	rel, _, err := x.generate(drawn.on(input), b.call("explode", b.call("array_repeat", draw, copies)), nil, false)
	return x.in.over(rel), firstError(b.err, err)
}

// everyColumnAscending returns a sort key for each column that can be sorted.
func everyColumnAscending(columns []*column) (keys []ir.Order) {
	for _, c := range columns {
		if coerce.IsOrderable(c.Type) {
			keys = append(keys, ir.Order{Expr: c.ref(), NullsFirst: true})
		}
	}
	return keys
}

func poissonQuantile(mean, u float64) int32 {
	var k int32
	for p := math.Exp(-mean); u > p && p > 0; p *= mean / float64(k) {
		u -= p
		k++
	}
	return k
}
