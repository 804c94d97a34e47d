package builtin

import (
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/stats"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func statisticFuncs() []Func {
	declare := func(name, doc string, lower func(*Call) ducksql.Expr, want string, aliases ...string) Func {
		return Func{
			Name: name, Aliases: aliases, Doc: doc, Params: []Param{{Name: "expr", Type: Double}},
			Result: Always(types.Double), Lower: lower, Traits: Safe,
			Examples: overRows("round("+name+"(x), 3)", "(1), (2), (9)", want),
		}
	}
	population := func(c *Call) ducksql.Expr {
		return nanUnlessFinite(c.Agg(c.Func.Name, c.SQL(0)), c.Agg("max", c.SQL(0)))
	}
	return []Func{
		declare("var_samp", "returns the sample variance.", Native("var_samp"), "19.0", "variance"),
		declare("var_pop", "returns the population variance.", population, "12.667"),
		declare("stddev_samp", "returns the sample standard deviation.", Native("stddev_samp"), "4.359", "stddev", "std"),
		declare("stddev_pop", "returns the population standard deviation.", population, "3.559"),
		declare("skewness", "returns the population skewness.", lowerMoment((*stats.Moments).Skewness), "0.665"),
		declare("kurtosis", "returns the population excess kurtosis.", lowerMoment((*stats.Moments).Kurtosis), "-1.5"),
	}
}

// nanUnlessFinite mends DuckDB's spread of a single value, which is 0 even for NaN and infinity.
func nanUnlessFinite(spread, value ducksql.Expr) ducksql.Expr {
	return ducksql.T("CASE WHEN NOT isfinite($2) THEN 'nan'::DOUBLE ELSE $1 END", spread, value)
}

// lowerMoment works in Go because DuckDB sums raw powers, which loses every digit where the
// mean is far from zero.
func lowerMoment(statistic func(*stats.Moments) (float64, bool)) func(*Call) ducksql.Expr {
	return func(c *Call) ducksql.Expr { return fold(c, stats.MomentFold(c.Func.Name, statistic), c.SQL(0)) }
}

// regressionFuncs are the aggregates over the pairs in which neither value is null.
func regressionFuncs() []Func {
	const rows = "(3, 1), (5, 2), (10, 3), (NULL, 4)"
	declare := func(name, doc string, lower func(*Call) ducksql.Expr, want string) Func {
		return Func{
			Name: name, Doc: doc, Params: []Param{{Name: "y", Type: Double}, {Name: "x", Type: Double}},
			Result: Always(types.Double), Lower: lower, Examples: overPairs("round("+name+"(y, x), 3)", rows, want),
		}
	}
	numbers := []Param{{Name: "y", Type: Numeric}, {Name: "x", Type: Numeric}}
	mean := func(name, doc string, i int, want string) Func {
		return Func{
			Name: name, Doc: doc, Params: numbers, Examples: overPairs(name+"(y, x)", rows, want),
			Result: func(c *Call) (types.Type, error) { return meanType(c.Args[i].Type), nil },
			Lower: func(c *Call) ducksql.Expr {
				paired := ducksql.When(ducksql.T("$1 IS NOT NULL", c.SQL(1-i)), c.SQL(i))
				return c.Invoke("avg", Typed(paired, c.Args[i].Type)).SQL
			},
		}
	}
	return []Func{
		declare("covar_samp", "returns the sample covariance.", Native("covar_samp"), "3.5"),
		declare("covar_pop", "returns the population covariance.", Native("covar_pop"), "2.333"),
		declare("corr", "returns Pearson's correlation coefficient.", lowerCorr, "0.971"),
		{
			Name: "regr_count", Doc: "returns the number of pairs in which neither value is null.",
			Params: numbers, Result: Always(types.Long), Nulls: NeverNull, Traits: Safe,
			Lower:    func(c *Call) ducksql.Expr { return c.Invoke("count", c.Args...).SQL },
			Examples: overPairs("regr_count(y, x)", rows, "3"),
		},
		mean("regr_avgx", "returns the mean of x where y is not null.", 1, "2.0"),
		mean("regr_avgy", "returns the mean of y where x is not null.", 0, "6.0"),
		declare("regr_sxx", "returns the sum of the squared deviations of x, where y is not null.", squaresOfX, "2.0"),
		declare("regr_syy", "returns the sum of the squared deviations of y, where x is not null.", squaresOfY, "26.0"),
		declare("regr_sxy", "returns the sum of the products of the deviations of y and x.", Native("regr_sxy"), "7.0"),
		declare("regr_slope", "returns the slope of the least-squares line.", lowerSlope, "3.5"),
		declare("regr_intercept", "returns the value of the least-squares line where x is 0.", func(c *Call) ducksql.Expr {
			return ducksql.T("$1 - $2 * $3", overPair(c, "regr_avgy"), lowerSlope(c), overPair(c, "regr_avgx"))
		}, "-1.0"),
		declare("regr_r2", "returns the coefficient of determination of the least-squares line.", func(c *Call) ducksql.Expr {
			return ducksql.T("CASE WHEN $1 = 0 THEN NULL WHEN $2 = 0 THEN 1 ELSE $3 * $3 / ($1 * $2) END",
				squaresOfX(c), squaresOfY(c), overPair(c, "regr_sxy"))
		}, "0.942"),
	}
}

func overPair(c *Call, name string) ducksql.Expr { return c.Agg(name, c.AllSQL()...) }

func squaresOfX(c *Call) ducksql.Expr {
	return nanUnlessFinite(overPair(c, "regr_sxx"), overPair(c, "regr_avgx"))
}

func squaresOfY(c *Call) ducksql.Expr {
	return nanUnlessFinite(overPair(c, "regr_syy"), overPair(c, "regr_avgy"))
}

// lowerSlope gives null for a vertical line, where DuckDB gives NaN.
func lowerSlope(c *Call) ducksql.Expr {
	return ducksql.T("CASE WHEN $2 <> 0 THEN $1 / $2 END", overPair(c, "regr_sxy"), squaresOfX(c))
}

// lowerCorr takes one aggregate of Go's where DuckDB needs six.
func lowerCorr(c *Call) ducksql.Expr {
	sums := fold(c, stats.PairFold, ducksql.Pack(c.AllSQL()...))
	count := ducksql.Field(sums, stats.Count)
	spread := ducksql.T("sqrt($1 * $2)", ducksql.Field(sums, stats.SumYY), ducksql.Field(sums, stats.SumXX))
	constant := ducksql.Null(types.Double)
	if c.Conf.ANSI {
		constant = c.Raise(types.Double, func([]any) error {
			return sparkerr.New("DIVIDE_BY_ZERO", "Division by zero: an input of `corr` does not vary.")
		}, spread)
	}
	return ducksql.T("CASE WHEN $1 < 2 THEN NULL WHEN $2 = 0 THEN $3 ELSE $4 / $2 END",
		count, spread, constant, ducksql.Field(sums, stats.SumXY))
}

func approxCountResult(c *Call) (types.Type, error) {
	relativeSD, known := 0.05, true
	if len(c.Args) == 2 {
		if c.Args[1].Literal == nil || c.Args[1].Type != types.Double && !coerce.Is[types.Decimal](c.Args[1].Type) {
			return nil, c.WrongType(1, `literal "DOUBLE"`)
		}
		c.Coerce(1, types.Double)
		relativeSD, known = Known[float64](c, 1)
	}
	precision := stats.HLLFor(relativeSD)
	if !known || !(relativeSD > 0) || precision < stats.MinHLL || precision > stats.MaxHLL {
		return nil, sparkerr.New("FAILED_FUNCTION_CALL", "The relativeSD of `%s` should be from 0.00004 to 0.39.", c.Name)
	}
	c.State = precision
	return types.Long, nil
}

// maxDenseHLL keeps the registers to 16 KB, and the bit set of all observations to 128 KB.
const maxDenseHLL = 14

func lowerApproxCount(c *Call) ducksql.Expr {
	precision := c.State.(stats.HLL)
	hash := c.Invoke("xxhash64", c.Args[0]).SQL
	observation := c.Go(kernel.Of1(precision.Observe), types.Long, hash)
	if c.Framed && precision <= maxDenseHLL {
		// The registers would be too much for many small groups, but not for frames.
		return fold(c, precision.Fold(), c.Strict(observation))
	}
	if c.Windowed && precision <= maxDenseHLL {
		// Over a whole partition DuckDB builds a bit set once, but a distinct list for each row.
		set := aggWhere(c, allPresent(c.Args[0]), "bitstring_agg", observation,
			ducksql.Lit(int64(0)), ducksql.Lit(precision.MaxObservation()))
		return ducksql.T("coalesce($1, 0)", c.Go(kernel.Of1(precision.EstimateSet), types.Long, ducksql.As(set, types.Binary)))
	}
	registers := &kernel.Sketch{Name: c.Name, Input: types.Long, Result: types.Long,
		New: func() kernel.SketchState { return &registersState{stats.Registers{Precision: precision}} },
		Reader: func(input *vector.Vector) func(int) float64 {
			hashes := vector.Slice[int64](input)
			return func(i int) float64 { return float64(precision.Observe(hashes[i])) }
		}}
	estimate := &ducksql.Aggregate{Name: c.Name, Holder: registers.Holder(), Args: []ducksql.Expr{hash}, Filter: allPresent(c.Args[0])}
	return ducksql.T("coalesce($1, 0)", c.Aggregate(estimate))
}
