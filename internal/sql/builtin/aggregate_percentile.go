package builtin

import (
	"cmp"
	"math"
	"slices"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/stats"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func percentileFuncs() []Func {
	const rows = "(10), (20), (30), (80)"
	percentage := Param{Name: "percentage", Type: coerce.OneOf(Double, coerce.To(types.ArrayOf(types.Double))), Const: true}
	measure := Param{Name: "expr", Type: coerce.OneOf(Numeric, Date, Timestamp, TimestampNTZ, YearMonth, DayTime)}
	inverse := func(name, doc string, discrete bool, want string) Func {
		return Func{
			Name: name, Doc: doc, Params: []Param{percentage}, Result: inverseDistributionResult,
			Lower: func(c *Call) ducksql.Expr {
				return exactPercentile{input: c.WithinGroup[0], discrete: discrete}.lower(c)
			},
			Display: func(c *Call, args []string) string {
				return c.Written(c.Name, args) + displayOrdering(c.WithinGroup[0].Arg, c.WithinGroup[0].Descending)
			},
			Traits: Safe | TakesWithinGroup, Examples: overRows(name+"(0.25) WITHIN GROUP (ORDER BY x)", rows, want),
		}
	}
	return []Func{{
		Name:   "median",
		Doc:    "returns the middle value, or the mean of the middle two.",
		Params: []Param{{Name: "expr", Type: numberOrInterval}},
		Result: func(c *Call) (types.Type, error) {
			c.State = fractions{values: []float64{0.5}}
			return interpolatedType(c.Args[0].Type), needWholePartition(c)
		},
		Lower:    lowerPercentile,
		Traits:   Safe,
		Examples: overRows("median(x)", rows, "25.0"),
	}, {
		Name: "percentile",
		Doc: "returns the exact percentile at a percentage from 0 to 1, or at each in an array, interpolating between values. " +
			"Each value counts frequency times.",
		Params: []Param{{Name: "expr", Type: numberOrInterval}, percentage,
			{Name: "frequency", Type: Integral, Default: Default(int64(1))}},
		Result:   func(c *Call) (types.Type, error) { return bindFractions(c, 1, interpolatedType(c.Args[0].Type)) },
		Lower:    lowerPercentile,
		Examples: overRows("percentile(x, array(0.25, 1))", rows, "[17.5, 80.0]"),
	},
		inverse("percentile_cont", "returns the exact percentile of the key of WITHIN GROUP, interpolating between values.", false, "17.5"),
		inverse("percentile_disc", "returns the first key of WITHIN GROUP whose cumulative share reaches percentage.", true, "10.0"),
		{
			Name:     "percentile_approx",
			Aliases:  []string{"approx_percentile"},
			Doc:      "returns a value whose rank is within 1/accuracy of a percentage from 0 to 1, or one for each in an array.",
			Params:   []Param{measure, percentage, {Name: "accuracy", Type: Integral, Default: Default(int64(10000)), Const: true}},
			Result:   approxPercentileResult,
			Lower:    lowerApproxPercentile,
			Traits:   PrefersOrder,
			Examples: overRows("percentile_approx(x, 0.5)", rows, "20"),
		}, {
			Name:     "histogram_numeric",
			Doc:      "returns an approximate histogram of at most nBins bins, each with its centre x and its height y.",
			Params:   []Param{measure, {Name: "nBins", Type: Int, Const: true}},
			Result:   histogramResult,
			Lower:    lowerHistogram,
			Traits:   OrderSensitive | PrefersOrder,
			Examples: overRows("histogram_numeric(x, 2)", "(10), (14), (80)", "[{12, 2.0}, {80, 1.0}]"),
		},
	}
}

// fractions is the percentage argument.
type fractions struct {
	values []float64
	array  bool
}

// bindFractions checks the percentage at index i, and returns the call's type given that of one percentile.
func bindFractions(c *Call, i int, t types.Type) (types.Type, error) {
	value, _ := c.Value(i)
	values, array := value.([]any)
	if array {
		t = &types.Array{Elem: t}
	} else {
		values = []any{value}
	}
	// Spark reads a null among doubles as 0, and casts no other array that has one.
	from, _ := cmp.Or(c.Args[i].From, c.Args[i].Type).(*types.Array)
	f, nullIsZero := fractions{array: array}, from != nil && from.Elem == types.Double
	for _, value := range values {
		p, ok := value.(float64)
		switch {
		case !ok && array && !nullIsZero:
			return nil, c.WrongType(i, `"ARRAY<DOUBLE NOT NULL>"`)
		case !ok && !array:
			return nil, c.Mismatch("UNEXPECTED_NULL", "The percentage must not be null.")
		case !(p >= 0 && p <= 1):
			return nil, c.Mismatch("VALUE_OUT_OF_RANGE", "The percentage must be from 0 to 1, but is %v.", p)
		}
		f.values = append(f.values, p)
	}
	c.State = f
	return t, nil
}

// write stores the percentiles of one group in row i.
func (f fractions) write(out *vector.Vector, i int, t types.Type, at func(p float64) float64) {
	switch {
	case len(f.values) == 0:
		out.SetNull(i)
	case f.array:
		offset := out.SetList(i, len(f.values))
		for j, p := range f.values {
			setFromDouble(out.Children[0], offset+j, t, at(p))
		}
	default:
		setFromDouble(out, i, t, at(f.values[0]))
	}
}

// overWindow uses one of DuckDB's quantiles, since a list for each row's frame would take quadratic time.
// finish converts each percentile.
func (f fractions) overWindow(c *Call, name string, input ducksql.Expr, finish func(ducksql.Expr) ducksql.Expr) ducksql.Expr {
	if len(f.values) == 0 {
		return ducksql.Null(c.Type)
	}
	results := make([]ducksql.Expr, len(f.values))
	for i, p := range f.values {
		results[i] = finish(c.Agg(name, input, ducksql.Lit(p)))
	}
	if !f.array {
		return results[0]
	}
	return ducksql.When(ducksql.T("$1 IS NOT NULL", results[0]), ducksql.F("list_value", results...))
}

func inverseDistributionResult(c *Call) (types.Type, error) {
	if err := needOneOrdering(c); err != nil {
		return nil, err
	}
	if err := needWholePartition(c); err != nil {
		return nil, err
	}
	key := &c.WithinGroup[0]
	t := numberOrInterval.Fit(key.Type, c.Conf.ANSI)
	if t == nil {
		return nil, c.Mismatch("UNEXPECTED_INPUT_TYPE", "The key of WITHIN GROUP requires the %s type, however it has the type %s.",
			numberOrInterval.Name, Quoted(key.Type))
	}
	key.Type, key.Nullable = t, key.Nullable || coerce.CastMayBeNull(key.From, t)
	return bindFractions(c, 0, interpolatedType(t))
}

// exactPercentile lowers median, percentile, percentile_cont and percentile_disc.
type exactPercentile struct {
	input     OrderArg
	frequency *Arg
	discrete  bool
}

func lowerPercentile(c *Call) ducksql.Expr {
	e := exactPercentile{input: OrderArg{Arg: c.Args[0]}}
	if len(c.Args) == 3 && !c.Args[2].Defaulted {
		e.frequency = &c.Args[2]
	}
	return e.lower(c)
}

// lower works in Go where it can, because DuckDB interpolates by another formula, which can
// change the last digit.
func (e exactPercentile) lower(c *Call) ducksql.Expr {
	f, input := c.State.(fractions), e.input.Arg
	if c.Windowed && e.frequency == nil {
		return e.overWindow(c, input)
	}
	t := interpolatedType(input.Type)
	write := func(out *vector.Vector, i int, ranked stats.Ranked) {
		switch {
		case ranked.Count == 0:
			out.SetNull(i)
		case e.discrete:
			f.write(out, i, t, ranked.Discrete)
		default:
			f.write(out, i, t, ranked.Continuous)
		}
	}
	if e.frequency == nil {
		rank := func(out *vector.Vector, i int, values []float64) {
			ranked := stats.Rank(values)
			if e.input.Descending {
				ranked = ranked.Reversed()
			}
			write(out, i, ranked)
		}
		return sketch(c, input, func() kernel.SketchState { return &valuesState{write: rank} })
	}
	list := aggWhere(c, allPresent(input, *e.frequency), "list", ducksql.Pack(input.SQL, ducksql.As(e.frequency.SQL, types.Long)))
	return c.Go(eachGroup(input.Type, func(args []*vector.Vector, out *vector.Vector, i int, values []float64) error {
		offset, n := args[0].List(i)
		frequencies := vector.Slice[int64](args[0].Children[0].Children[1])[offset : offset+n]
		if least := slices.Min(frequencies); least < 0 {
			return sparkerr.New("NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION", "The frequency %d is negative.", least)
		}
		write(out, i, stats.RankWeighted(values, frequencies))
		return nil
	}), c.Type, list)
}

func (e exactPercentile) overWindow(c *Call, input Arg) ducksql.Expr {
	name, sign, finish := "quantile_cont", "", "$1"
	if e.discrete {
		name = "quantile_disc"
	}
	if e.input.Descending {
		sign = "-"
	}
	values := input.SQL
	if coerce.IsANSIInterval(input.Type) {
		values, finish = ducksql.As(values, types.Double), "trunc($1)"
	} else {
		values = c.Cast(input, types.Double).SQL
	}
	return c.State.(fractions).overWindow(c, name, ducksql.T(sign+"$1", values), func(result ducksql.Expr) ducksql.Expr {
		return ducksql.T(sign+finish, result)
	})
}

func approxPercentileResult(c *Call) (types.Type, error) {
	c.Coerce(2, types.Long)
	switch accuracy, ok := Known[int64](c, 2); {
	case !ok:
		return nil, c.Mismatch("UNEXPECTED_NULL", "The accuracy must not be null.")
	case accuracy < 1 || accuracy > math.MaxInt32:
		return nil, c.Mismatch("VALUE_OUT_OF_RANGE", "The accuracy must be from 1 to %d, but is %d.", math.MaxInt32, accuracy)
	}
	return bindFractions(c, 1, c.Args[0].Type)
}

func lowerApproxPercentile(c *Call) ducksql.Expr {
	f, t := c.State.(fractions), c.Args[0].Type
	if c.Windowed {
		return f.overWindow(c, "quantile_disc", c.SQL(0), func(result ducksql.Expr) ducksql.Expr { return result })
	}
	accuracy, _ := Known[int64](c, 2)
	return sketch(c, c.Args[0], func() kernel.SketchState { return &percentileState{stats.Summary{Accuracy: accuracy}, &f, t} })
}

func histogramResult(c *Call) (types.Type, error) {
	return types.ArrayOf(types.StructOf(
		types.Field{Name: "x", Type: c.Args[0].Type, Nullable: true},
		types.Field{Name: "y", Type: types.Double, Nullable: true},
	)), needAtLeast(c, 1, 2)
}

func lowerHistogram(c *Call) ducksql.Expr {
	t := c.Args[0].Type
	limit, _ := Known[int32](c, 1)
	return sketch(c, c.Args[0], func() kernel.SketchState { return &histogramState{stats.NewHistogram(int(limit)), t} })
}
