package builtin

import (
	"math"
	"strconv"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/kernel/maths"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func roundingFuncs() []Func {
	nearest := []Param{{Name: "x", Type: Numeric}, {Name: "scale", Type: Int, Default: Default(0), Const: true}}
	directed := []Param{{Name: "x"}, {Name: "scale", Optional: true}}
	return []Func{{
		Name: "round",
		Doc: "rounds x to scale places after the point, with ties away from zero. " +
			"A negative scale rounds to tens, hundreds and so on.",
		Params:   nearest,
		Result:   roundResult,
		Nulls:    MaybeNull,
		Lower:    func(c *Call) ducksql.Expr { return lowerRound(c, decimal.HalfUp) },
		Examples: []Example{{"round(7.125, 2)", "7.13"}, {"round(1250, -2)", "1300"}},
	}, {
		Name:     "bround",
		Doc:      "rounds x to scale places after the point, with ties to the even digit.",
		Params:   nearest,
		Result:   roundResult,
		Nulls:    MaybeNull,
		Lower:    func(c *Call) ducksql.Expr { return lowerRound(c, decimal.HalfEven) },
		Examples: []Example{{"bround(7.125, 2)", "7.12"}},
	}, {
		Name:     "ceil",
		Aliases:  []string{"ceiling"},
		Doc:      "rounds x up to a whole number, or to scale places after the point.",
		Params:   directed,
		Result:   directedRoundResult,
		Lower:    func(c *Call) ducksql.Expr { return lowerDirectedRound(c, decimal.Ceiling) },
		Nulls:    MaybeNull,
		Display:  displayDirectedRound,
		Examples: []Example{{"ceil(4.2)", "5"}, {"ceil(4.21, 1)", "4.3"}},
	}, {
		Name:     "floor",
		Doc:      "rounds x down to a whole number, or to scale places after the point.",
		Params:   directed,
		Result:   directedRoundResult,
		Lower:    func(c *Call) ducksql.Expr { return lowerDirectedRound(c, decimal.Floor) },
		Nulls:    MaybeNull,
		Display:  displayDirectedRound,
		Examples: []Example{{"floor(-4.2)", "-5"}, {"floor(4.29, 1)", "4.2"}},
	},
		inLowerCase(ofDouble("rint", "rounds x to a whole number, with ties to the even one.",
			Kernel(kernel.Of1(math.RoundToEven)), Example{"rint(6.5)", "6.0"})),
	}
}

// roundPlaces returns the scale argument, kept to where a change can still matter.
func roundPlaces(c *Call) (int, bool) {
	places, ok := Known[int32](c, 1)
	return int(min(max(places, -400), 400)), ok
}

// scaleOverflows reports whether Spark would need a power of ten that Java's BigInteger cannot hold.
func scaleOverflows(c *Call) bool {
	const greatestPower = 646_456_992
	places, _ := Known[int32](c, 1)
	return places < -greatestPower || places > greatestPower && !coerce.Is[types.Decimal](c.Args[0].Type)
}

func roundResult(c *Call) (types.Type, error) {
	places, _ := roundPlaces(c)
	from, ok := c.Args[0].Type.(types.Decimal)
	c.Safe = (places >= 0 || coerce.IsFloating(c.Args[0].Type)) && !scaleOverflows(c)
	if !ok {
		return c.Args[0].Type, nil
	}
	// Rounding can carry into one more digit.
	whole, scale := from.Precision-from.Scale+1, min(max(places, 0), from.Scale)
	return types.Decimal{Precision: min(max(whole+scale, 1-places), types.MaxPrecision), Scale: scale}, nil
}

func lowerRound(c *Call, mode decimal.Rounding) ducksql.Expr {
	places, ok := roundPlaces(c)
	halfEven := mode == decimal.HalfEven
	switch {
	case !ok:
		return ducksql.Null(c.Type)
	case scaleOverflows(c):
		return ducksql.When(c.T("$1 <> 0 AND isfinite($1::DOUBLE)"), c.Raise(c.Type, func([]any) error {
			return sparkerr.New("ARITHMETIC_OVERFLOW", "The scale of `%s` is too far from 0.", c.Name)
		}, c.SQL(0)), ducksql.As(c.SQL(0), c.Type))
	case coerce.IsFloating(c.Type):
		// DuckDB rounds the binary value, and gives 1.0 for round(1.005, 2) where Spark gives 1.01.
		round := kernel.Loop1(func(results, values []float64) { maths.RoundAll(results, values, places, halfEven) })
		if c.Type == types.Float {
			round = kernel.Of1(func(x float32) float32 { return float32(maths.Round(float64(x), places, halfEven)) })
		}
		return c.Go(round, c.Type, c.SQL(0))
	case !coerce.IsIntegral(c.Type):
		return lowerDecimalRound(c, places, mode)
	case places >= 0:
		return c.SQL(0)
	}
	t, ansi := c.Type, c.Conf.ANSI
	unused := map[types.Type]int{types.Byte: 56, types.Short: 48, types.Int: 32}[t]
	return c.Go(kernel.Try1(func(n int64) (int64, error) {
		rounded, fits := maths.RoundInt(n, -places, halfEven)
		if ansi && (!fits || rounded<<unused>>unused != rounded) {
			return 0, sparkerr.New("ARITHMETIC_OVERFLOW", "Rounding %d overflows %s.", n, Quoted(t))
		}
		return rounded, nil
	}), t, c.SQL(0))
}

func lowerDecimalRound(c *Call, places int, mode decimal.Rounding) ducksql.Expr {
	from, to := c.Args[0].Type.(types.Decimal), c.Type.(types.Decimal)
	switch {
	case places >= from.Scale:
		return c.SQL(0)
	case places >= 0 && mode == decimal.HalfUp:
		return c.T("round($1, " + strconv.Itoa(places) + ")")
	case places == 0 && mode == decimal.Ceiling:
		return c.T("ceil($1)")
	case places == 0 && mode == decimal.Floor:
		return c.T("floor($1)")
	}
	return c.Go(kernel.Try1(func(n vector.Int128) (vector.Int128, error) {
		rounded, fits := decimal.Round(n, from.Scale, places, mode, to)
		if !fits {
			return rounded, sparkerr.New("NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION",
				"Once rounded, %s does not fit %s.", n.Text(from.Scale), Quoted(to))
		}
		return rounded, nil
	}), to, c.SQL(0))
}

// directedRoundResult types ceil and floor, which with a scale work on decimals alone.
func directedRoundResult(c *Call) (types.Type, error) {
	if len(c.Args) == 2 {
		if _, ok := roundPlaces(c); !ok || c.Args[1].Type != types.Int {
			return nil, sparkerr.New("NON_FOLDABLE_ARGUMENT", `The scale of %s should be a constant "INT" that is not null.`, c.Name)
		}
		if err := c.Want(0, coerce.AnyDecimal); err != nil {
			return nil, err
		}
		return roundResult(c)
	}
	if err := c.Want(0, coerce.OneOf(Double, coerce.AnyDecimal, Long)); err != nil {
		return nil, err
	}
	c.Safe = true
	switch from, ok := c.Args[0].Type.(types.Decimal); {
	case !ok:
		return types.Long, nil
	case from.Scale == 0:
		return from, nil
	}
	return roundResult(c)
}

func lowerDirectedRound(c *Call, mode decimal.Rounding) ducksql.Expr {
	switch c.Args[0].Type {
	case types.Long:
		return c.SQL(0)
	case types.Double:
		// DuckDB's cast raises on NaN and beyond the range of a long, where Java's saturates.
		if mode == decimal.Floor {
			return c.Kernel(kernel.Loop1(maths.FloorAll))
		}
		return c.Kernel(kernel.Loop1(maths.CeilAll))
	}
	places, _ := roundPlaces(c)
	return lowerDecimalRound(c, places, mode)
}

func displayDirectedRound(c *Call, args []string) string {
	if len(args) == 2 {
		return c.Written(c.Name, args)
	}
	return upperUnlessAlias(c, args)
}
