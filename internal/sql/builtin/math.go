package builtin

import (
	"math"
	"slices"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/maths"
	"github.com/iskra-data/iskra/internal/kernel/strict"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

func mathFuncs() []Func {
	return slices.Concat(roundingFuncs(), exponentialFuncs(), trigonometricFuncs(), radixFuncs(), []Func{{
		Name:    "signum",
		Aliases: []string{"sign"},
		Doc:     "returns -1.0, 0.0 or 1.0 as x is negative, zero or positive.",
		Params:  []Param{{Name: "x", Type: coerce.OneOf(Double, YearMonth, DayTime)}},
		Result:  Always(types.Double),
		Nulls:   MaybeNull,
		// DuckDB's sign gives 0 for NaN and for -0.0.
		Lower:    SQL("CASE WHEN $1 = 0 OR isnan($1::DOUBLE) THEN $1::DOUBLE ELSE sign($1) END"),
		Display:  upperUnlessAlias,
		Traits:   Safe,
		Examples: []Example{{"signum(-7)", "-1.0"}},
	}, {
		Name:     "factorial",
		Doc:      "returns the factorial of n, or null unless n is from 0 to 20.",
		Params:   []Param{{Name: "n", Type: Int}},
		Result:   Always(types.Long),
		Nulls:    MaybeNull,
		Lower:    SQL("CASE WHEN $1 BETWEEN 0 AND 20 THEN factorial($1) END"),
		Traits:   Safe,
		Examples: []Example{{"factorial(6)", "720"}},
	}, {
		Name: "width_bucket",
		Doc: "returns which of numBucket equal buckets between min and max holds value, counted from 1. " +
			"It gives 0 before the first bucket, and numBucket + 1 after the last.",
		Params: []Param{
			{Name: "value", Type: coerce.OneOf(Double, YearMonth, DayTime)},
			{Name: "min", Type: coerce.OneOf(Double, YearMonth, DayTime)},
			{Name: "max", Type: coerce.OneOf(Double, YearMonth, DayTime)},
			{Name: "numBucket", Type: Long},
		},
		Result:   widthBucketResult,
		Nulls:    MaybeNull,
		Lower:    lowerWidthBucket,
		Traits:   Safe,
		Examples: []Example{{"width_bucket(35, 0, 100, 10)", "4"}},
	}})
}

// ofDouble declares a function from one double to another. Outside its domain it gives NaN or null.
func ofDouble(name, doc string, lower func(*Call) ducksql.Expr, example Example) Func {
	return Func{
		Name: name, Doc: doc, Params: []Param{{Name: "x", Type: Double}}, Result: Always(types.Double),
		Nulls: MaybeNull, Lower: lower, Display: Upper, Traits: Safe, Examples: []Example{example},
	}
}

func inLowerCase(f Func) Func {
	f.Display = nil
	return f
}

// upperUnlessAlias is the Display of a function whose aliases show as they are.
func upperUnlessAlias(c *Call, args []string) string {
	if c.Name == c.Func.Name {
		return Upper(c, args)
	}
	return c.Written(c.Name, args)
}

func mathConstant(name, doc string, value float64, text string) Func {
	return Func{
		Name: name, Doc: doc, Result: Always(types.Double), Display: Upper, Traits: Safe,
		Lower:    func(*Call) ducksql.Expr { return ducksql.Lit(value) },
		Examples: []Example{{name + "()", text}},
	}
}

func exponentialFuncs() []Func {
	return []Func{
		mathConstant("e", "returns Euler's number.", math.E, "2.718281828459045"),
		ofDouble("sqrt", "returns the square root of x.", Native("sqrt"), Example{"sqrt(6.25)", "2.5"}),
		// The C library's cube root is often a digit away from Java's.
		ofDouble("cbrt", "returns the cube root of x.", Kernel(kernel.Of1(math.Cbrt)), Example{"cbrt(-64)", "-4.0"}),
		ofDouble("exp", "returns e to the power of x.", Kernel(kernel.Of1(strict.Exp)), Example{"round(exp(2), 3)", "7.389"}),
		ofDouble("expm1", "returns exp(x) - 1, accurately for small x.",
			Kernel(kernel.Of1(math.Expm1)), Example{"expm1(1e-20)", "1.0E-20"}),
		inLowerCase(ofDouble("ln", "returns the natural logarithm of x, or null unless x is positive.",
			Kernel(logarithm(1)), Example{"ln(e())", "1.0"})),
		ofDouble("log10", "returns the logarithm of x to base 10, or null unless x is positive.",
			SQL("CASE WHEN $1 > 0 THEN log10($1) END"), Example{"log10(1000)", "3.0"}),
		// Spark divides, so that log2(2^29) is 29.000000000000004.
		ofDouble("log2", "returns the logarithm of x to base 2, or null unless x is positive.",
			Kernel(logarithm(math.Ln2)), Example{"log2(32)", "5.0"}),
		ofDouble("log1p", "returns ln(1 + x), accurately for small x, or null unless x is above -1.",
			Kernel(kernel.Try1(func(x float64) (float64, error) { return nullUnless(math.Log1p(x), x > -1 || math.IsNaN(x)) })),
			Example{"log1p(1e-20)", "1.0E-20"}),
		{
			Name: "log",
			Doc: "returns the logarithm of x to the given base, or null unless both are positive. " +
				"With one argument it is the natural logarithm.",
			Params: []Param{{Name: "base", Type: Double}, {Name: "x", Type: Double, Optional: true}},
			Result: Always(types.Double),
			Nulls:  MaybeNull,
			Lower: func(c *Call) ducksql.Expr {
				if len(c.Args) == 1 {
					return c.Invoke("ln", c.Args[0]).SQL
				}
				return c.Kernel(kernel.Try2(func(base, x float64) (float64, error) {
					return nullUnless(strict.Log(x)/strict.Log(base), !(base <= 0 || x <= 0))
				}))
			},
			Display: func(c *Call, args []string) string {
				if len(args) == 1 {
					args = []string{"E()", args[0]}
				}
				return Upper(c, args)
			},
			Traits:   Safe,
			Examples: []Example{{"log(4, 64)", "3.0"}},
		}, {
			Name:    "power",
			Aliases: []string{"pow"},
			Doc:     "returns base to the power of exponent.",
			Params:  []Param{{Name: "base", Type: Double}, {Name: "exponent", Type: Double}},
			Result:  Always(types.Double),
			// C gives 1 for pow(1, NaN) and pow(-1, Infinity), and Java NaN.
			Lower:    SQL("CASE WHEN NOT isfinite($2) AND abs($1) = 1 THEN 'nan'::DOUBLE ELSE pow($1, $2) END"),
			Display:  upperUnlessAlias,
			Traits:   Safe,
			Examples: []Example{{"power(3, 4)", "81.0"}},
		},
	}
}

func trigonometricFuncs() []Func {
	return []Func{
		mathConstant("pi", "returns π.", math.Pi, "3.141592653589793"),
		ofDouble("sin", "returns the sine of x radians.", Native("sin"), Example{"sin(pi() / 2)", "1.0"}),
		ofDouble("cos", "returns the cosine of x radians.", Native("cos"), Example{"cos(pi())", "-1.0"}),
		ofDouble("tan", "returns the tangent of x radians.", Native("tan"), Example{"round(tan(1), 3)", "1.557"}),
		ofDouble("cot", "returns the cotangent of x radians.", SQL("1 / tan($1)"), Example{"round(cot(2), 3)", "-0.458"}),
		ofDouble("sec", "returns the secant of x radians.", SQL("1 / cos($1)"), Example{"sec(pi())", "-1.0"}),
		ofDouble("csc", "returns the cosecant of x radians.", SQL("1 / sin($1)"), Example{"csc(pi() / 2)", "1.0"}),
		ofDouble("asin", "returns the angle, in radians, whose sine is x.", Native("asin"), Example{"degrees(asin(1))", "90.0"}),
		ofDouble("acos", "returns the angle, in radians, whose cosine is x.", Native("acos"), Example{"degrees(acos(-1))", "180.0"}),
		ofDouble("atan", "returns the angle, in radians, whose tangent is x.", Native("atan"), Example{"degrees(atan(1))", "45.0"}),
		ofDouble("sinh", "returns the hyperbolic sine of x.", Native("sinh"), Example{"round(sinh(1), 3)", "1.175"}),
		ofDouble("cosh", "returns the hyperbolic cosine of x.", Kernel(kernel.Of1(strict.Cosh)), Example{"round(cosh(1), 3)", "1.543"}),
		ofDouble("tanh", "returns the hyperbolic tangent of x.", Native("tanh"), Example{"tanh(50)", "1.0"}),
		// Spark uses the textbook formulas until the square overflows, so that asinh(1e-20) is 0.0.
		ofDouble("asinh", "returns the inverse hyperbolic sine of x.",
			SQL("CASE WHEN isinf($1 * $1) THEN sign($1) * (ln(abs($1)) + ln(2)) ELSE ln($1 + sqrt($1 * $1 + 1)) END"),
			Example{"round(asinh(2), 3)", "1.444"}),
		ofDouble("acosh", "returns the inverse hyperbolic cosine of x.",
			SQL("CASE WHEN $1 < 1 THEN 'nan'::DOUBLE WHEN isinf($1 * $1) THEN ln($1) + ln(2) ELSE ln($1 + sqrt($1 * $1 - 1)) END"),
			Example{"round(acosh(2), 3)", "1.317"}),
		ofDouble("atanh", "returns the inverse hyperbolic tangent of x.",
			Kernel(kernel.Of1(func(x float64) float64 { return (math.Log1p(x) - math.Log1p(-x)) / 2 })),
			Example{"round(atanh(0.5), 3)", "0.549"}),
		ofDouble("degrees", "converts x radians to degrees.", SQL("$1 * 57.29577951308232e0"), Example{"degrees(pi() / 4)", "45.0"}),
		ofDouble("radians", "converts x degrees to radians.", SQL("$1 * 0.017453292519943295e0"),
			Example{"radians(90)", "1.5707963267948966"}),
		{
			Name:   "atan2",
			Doc:    "returns the angle, in radians, between the x axis and the point (x, y).",
			Params: []Param{{Name: "y", Type: Double}, {Name: "x", Type: Double}},
			Result: Always(types.Double),
			// Adding zero turns -0.0 into 0.0, as Spark does.
			Lower:    SQL("atan2($1 + 0e0, $2 + 0e0)"),
			Display:  Upper,
			Traits:   Safe,
			Examples: []Example{{"degrees(atan2(1, -1))", "135.0"}},
		}, {
			Name:     "hypot",
			Doc:      "returns sqrt(x² + y²), with no overflow on the way.",
			Params:   []Param{{Name: "x", Type: Double}, {Name: "y", Type: Double}},
			Result:   Always(types.Double),
			Lower:    Kernel(kernel.Of2(maths.Hypot)),
			Display:  Upper,
			Traits:   Safe,
			Examples: []Example{{"hypot(5, 12)", "13.0"}},
		},
	}
}

// nullUnless turns a value that may be missing into the results of a kernel's row function.
func nullUnless[T any](value T, ok bool) (T, error) {
	if !ok {
		return value, kernel.ErrNull
	}
	return value, nil
}

func widthBucketResult(c *Call) (types.Type, error) {
	for i := 1; i <= 2; i++ {
		for _, same := range []func(types.Type) bool{coerce.Is[types.YearMonthInterval], coerce.Is[types.DayTimeInterval]} {
			if same(c.Args[i].Type) != same(c.Args[0].Type) {
				return nil, c.Mismatch("DATA_DIFF_TYPES", "The value and the bounds should be all numbers, or all intervals of one kind.")
			}
		}
	}
	return types.Long, nil
}

func lowerWidthBucket(c *Call) ducksql.Expr {
	run := kernel.Rows(func(args []*vector.Vector) func(int) (int64, error) {
		x, from, to := vector.Slice[float64](args[0]), vector.Slice[float64](args[1]), vector.Slice[float64](args[2])
		n := vector.Slice[int64](args[3])
		return func(i int) (int64, error) { return nullUnless(maths.WidthBucket(x[i], from[i], to[i], n[i])) }
	})
	double := func(i int) ducksql.Expr { return ducksql.As(c.SQL(i), types.Double) }
	return c.Go(run, types.Long, double(0), double(1), double(2), c.SQL(3))
}

// logarithm takes the natural logarithm of the base.
//
//go:noinline
func logarithm(base float64) kernel.Func {
	return func(args []*vector.Vector, out *vector.Vector) error {
		values, results := vector.Slice[float64](args[0]), vector.Output[float64](out)
		out.InheritNulls(args[0])
		for i := range out.Present() {
			if values[i] <= 0 {
				out.SetNull(i)
			} else {
				results[i] = strict.Log(values[i]) / base
			}
		}
		return nil
	}
}
