package builtin

import (
	"cmp"
	"fmt"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/sketches"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// sketchSize is the parameter that gives the logarithm of a kind of sketch's size.
type sketchSize struct {
	name                 string
	most                 int32
	invalid, notConstant sparkerr.Condition
}

var (
	hllSize   = sketchSize{"lgConfigK", 21, "HLL_INVALID_LG_K", "HLL_K_MUST_BE_CONSTANT"}
	thetaSize = sketchSize{"lgNomEntries", 26, "THETA_INVALID_LG_NOM_ENTRIES", "THETA_LG_NOM_ENTRIES_MUST_BE_CONSTANT"}
)

func (s sketchSize) param() Param {
	return Param{Name: s.name, Type: coerce.Only(Int), Default: Default(sketches.DefaultLgK)}
}

func (s sketchSize) check(lgK int32) error {
	return errorIfNot(lgK >= 4 && lgK <= s.most, sparkerr.New(s.invalid, "%s must be from 4 to %d, not %d.", s.name, s.most, lgK))
}

// result is the Result of an aggregate whose second argument is the size. It leaves that in State.
func (s sketchSize) result(c *Call) (types.Type, error) {
	if !c.Args[1].constant() {
		return nil, sparkerr.New(s.notConstant, "%s must be a constant.", s.name)
	}
	value, err := c.Const(1)
	lgK, _ := value.(int32)
	c.State = int(lgK)
	return types.Binary, cmp.Or(err, s.check(lgK))
}

func sketchFuncs() []Func {
	stored := func(name string) Param { return Param{Name: name, Type: coerce.Only(Binary)} }
	anySize := Param{Name: "allowDifferentLgConfigK", Type: coerce.Only(Boolean), Default: Default(false)}
	constantAnySize := anySize
	constantAnySize.Const = true
	numbers := coerce.Class(`"ARRAY<INT>" or "ARRAY<BIGINT>"`, func(t types.Type) bool {
		array, ok := t.(*types.Array)
		return ok && (array.Elem == types.Int || array.Elem == types.Long)
	}, types.ArrayOf(types.Int))
	hllValue := coerce.OneOf(Int, Long, String, Binary)
	const (
		values = " FROM VALUES (1, 1), (2, 3), (2, 4) t(a, b)"
		parts  = " FROM (SELECT %s(a) s FROM VALUES (1, 1), (2, 1), (2, 2) t(a, b) GROUP BY b)"
		both   = "(theta_sketch_agg(a), theta_sketch_agg(b)))" + values
	)
	funcs := []Func{{
		Name: "hll_sketch_agg", GoName: "HLLSketchAgg", Kind: Aggregate, Traits: Safe | PrefersOrder,
		Doc:    "returns a HyperLogLog sketch of the values, with 2^lgConfigK registers.",
		Params: []Param{{Name: "expr", Type: coerce.Only(hllValue)}, hllSize.param()}, Result: hllSize.result,
		Lower:    lowerSketch(func(c *Call) sketches.State { return sketches.NewHLL(c.State.(int)) }),
		Examples: []Example{{"SELECT hll_sketch_estimate(hll_sketch_agg(a))" + values, "2"}},
	}, {
		Name: "hll_union_agg", GoName: "HLLUnionAgg", Kind: Aggregate, Traits: PrefersOrder, Doc: "merges HyperLogLog sketches.",
		Params: []Param{stored("sketch"), constantAnySize},
		Lower: lowerSketch(func(c *Call) sketches.State {
			anySize, _ := Known[bool](c, 1)
			return &sketches.HLLUnion{AnySize: anySize}
		}),
		Examples: []Example{{"SELECT hll_sketch_estimate(hll_union_agg(s))" + fmt.Sprintf(parts, "hll_sketch_agg"), "2"}},
	}, {
		Name: "hll_union", GoName: "HLLUnion", Doc: "merges two HyperLogLog sketches.",
		Params: []Param{stored("first"), stored("second"), anySize},
		Lower: combineSketches(func(args []*vector.Vector, i int) (sketches.State, error) {
			lgK := min(sketches.LgKOf(args[0].Bytes(i)), sketches.LgKOf(args[1].Bytes(i)))
			return &sketches.HLLUnion{AnySize: vector.Slice[bool](args[2])[i], LgK: lgK}, nil
		}),
		Examples: []Example{{"SELECT hll_sketch_estimate(hll_union(hll_sketch_agg(a), hll_sketch_agg(b)))" + values, "4"}},
	}, {
		Name: "hll_sketch_estimate", GoName: "HLLSketchEstimate",
		Doc:    "returns about how many distinct values a HyperLogLog sketch has seen.",
		Params: []Param{stored("sketch")}, Result: Always(types.Long), Lower: lowerEstimate(sketches.EstimateHLL),
		Examples: []Example{{"SELECT hll_sketch_estimate(hll_sketch_agg(b))" + values, "3"}},
	}, {
		Name: "theta_sketch_agg", Kind: Aggregate, Traits: Safe,
		Doc: "returns a theta sketch of the values, with up to 2^lgNomEntries entries.",
		Params: []Param{
			{Name: "expr", Type: coerce.Only(coerce.OneOf(hllValue, Double, coerce.To(types.Float), numbers))}, thetaSize.param(),
		},
		Result: thetaSize.result, Lower: lowerSketch(func(c *Call) sketches.State { return sketches.NewTheta(c.State.(int)) }),
		Examples: []Example{{"SELECT theta_sketch_estimate(theta_sketch_agg(a))" + values, "2"}},
	}, {
		Name: "theta_union_agg", Kind: Aggregate, Doc: "merges theta sketches.",
		Params: []Param{stored("sketch"), thetaSize.param()}, Result: thetaSize.result,
		Lower:    lowerSketch(func(c *Call) sketches.State { return sketches.NewThetaUnion(c.State.(int)) }),
		Examples: []Example{{"SELECT theta_sketch_estimate(theta_union_agg(s))" + fmt.Sprintf(parts, "theta_sketch_agg"), "2"}},
	}, {
		Name: "theta_intersection_agg", Kind: Aggregate, Doc: "returns the sketch of what all the theta sketches have seen.",
		Params:   []Param{stored("sketch")},
		Lower:    lowerSketch(func(*Call) sketches.State { return new(sketches.ThetaIntersection) }),
		Examples: []Example{{"SELECT theta_sketch_estimate(theta_intersection_agg(s))" + fmt.Sprintf(parts, "theta_sketch_agg"), "1"}},
	}, {
		Name: "theta_union", Doc: "merges two theta sketches.", Params: []Param{stored("first"), stored("second"), thetaSize.param()},
		Lower: combineSketches(func(args []*vector.Vector, i int) (sketches.State, error) {
			lgK := vector.Slice[int32](args[2])[i]
			return sketches.NewThetaUnion(int(lgK)), thetaSize.check(lgK)
		}),
		Examples: []Example{{"SELECT theta_sketch_estimate(theta_union" + both, "4"}},
	}, {
		Name: "theta_intersection", Doc: "returns the sketch of what both theta sketches have seen.",
		Params:   []Param{stored("first"), stored("second")},
		Lower:    combineSketches(func([]*vector.Vector, int) (sketches.State, error) { return new(sketches.ThetaIntersection), nil }),
		Examples: []Example{{"SELECT theta_sketch_estimate(theta_intersection" + both, "1"}},
	}, {
		Name: "theta_difference", Doc: "returns the sketch of what the first theta sketch has seen, and the second has not.",
		Params: []Param{stored("first"), stored("second")},
		Lower: lowerSketchRows(func(args []*vector.Vector, i int) ([]byte, error) {
			return sketches.ThetaDifference(args[0], args[1], i)
		}),
		Examples: []Example{{"SELECT theta_sketch_estimate(theta_difference" + both, "1"}},
	}, {
		Name: "theta_sketch_estimate", Doc: "returns about how many distinct values a theta sketch has seen.",
		Params: []Param{stored("sketch")}, Result: Always(types.Long), Lower: lowerEstimate(sketches.EstimateTheta),
		Examples: []Example{{"SELECT theta_sketch_estimate(theta_sketch_agg(b))" + values, "3"}},
	}}
	for i := range funcs {
		if funcs[i].Result == nil {
			funcs[i].Result = Always(types.Binary)
		}
		if funcs[i].Kind == Aggregate {
			funcs[i].Nulls = NeverNull
		}
	}
	return funcs
}

func lowerSketch(newState func(*Call) sketches.State) func(*Call) ducksql.Expr {
	return func(c *Call) ducksql.Expr {
		ofNoRows := c.Raise(types.Binary, func([]any) error {
			return sparkerr.New("THETA_INVALID_INPUT_SKETCH_BUFFER", "`%s` needs at least one sketch in each group.", c.Name)
		})
		if empty := newState(c).Bytes(); empty != nil {
			ofNoRows = &ducksql.Literal{Type: types.Binary, Value: empty}
		}
		return ducksql.F("coalesce", rowSketch(c, c.Args[0], func() kernel.RowState { return newState(c) }), ofNoRows)
	}
}

func lowerSketchRows(row func(args []*vector.Vector, i int) ([]byte, error)) func(*Call) ducksql.Expr {
	return Kernel(kernel.Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
		return func(buf []byte, i int) ([]byte, error) {
			stored, err := row(args, i)
			return append(buf, stored...), err
		}
	}))
}

// combineSketches passes the first two arguments to a state.
func combineSketches(newState func(args []*vector.Vector, i int) (sketches.State, error)) func(*Call) ducksql.Expr {
	return lowerSketchRows(func(args []*vector.Vector, i int) ([]byte, error) {
		state, err := newState(args, i)
		for j := 0; j < 2 && err == nil; j++ {
			_, err = state.AddRows(args[j], i, i+1)
		}
		if err != nil {
			return nil, err
		}
		return state.Bytes(), nil
	})
}

func lowerEstimate(estimate func(*vector.Vector, int) (int64, error)) func(*Call) ducksql.Expr {
	return Kernel(kernel.Rows(func(args []*vector.Vector) func(int) (int64, error) {
		return func(i int) (int64, error) { return estimate(args[0], i) }
	}))
}
