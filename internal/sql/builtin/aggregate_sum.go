package builtin

import (
	"math/big"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

var (
	numberOrInterval = coerce.OneOf(Numeric, YearMonth, DayTime)
	// summand also takes a timestamp, as its seconds since 1970.
	summand = coerce.OneOf(coerce.Class("NUMERIC", coerce.IsNumeric, types.Double, types.String, types.Timestamp), YearMonth, DayTime)
)

func sumFuncs() []Func {
	params := []Param{{Name: "expr", Type: summand}}
	return []Func{{
		Name:     "sum",
		Doc:      "returns the sum of the values.",
		Params:   params,
		Result:   sumResult,
		Lower:    func(c *Call) ducksql.Expr { return summation{Call: c}.sum() },
		Examples: overRows("sum(x)", "(1.5), (2.25), (NULL)", "3.75"),
	}, {
		Name:     "try_sum",
		Doc:      "returns the sum of the values, or null if it overflows.",
		Params:   params,
		Result:   sumResult,
		Lower:    func(c *Call) ducksql.Expr { return summation{Call: c, try: true}.sum() },
		Examples: overRows("try_sum(x)", "(9000000000000000000), (9000000000000000000)", "NULL"),
	}, {
		Name:     "avg",
		Aliases:  []string{"mean"},
		Doc:      "returns the mean of the values.",
		Params:   params,
		Result:   func(c *Call) (types.Type, error) { return meanType(c.Args[0].Type), nil },
		Lower:    func(c *Call) ducksql.Expr { return summation{Call: c}.mean() },
		Examples: overRows("avg(x)", "(2), (7), (NULL)", "4.5"),
	}, {
		Name:     "try_avg",
		Doc:      "returns the mean of the values, or null if it overflows.",
		Params:   params,
		Result:   func(c *Call) (types.Type, error) { return meanType(c.Args[0].Type), nil },
		Lower:    func(c *Call) ducksql.Expr { return summation{Call: c, try: true}.mean() },
		Examples: overRows("try_avg(x)", "(2.5), (7.0)", "4.75000"),
	}}
}

// sumDigits is the room that Spark adds to a decimal's precision for its sum.
const sumDigits = 10

func sumResult(c *Call) (types.Type, error) {
	t := c.Args[0].Type
	switch d, isDecimal := t.(types.Decimal); {
	case isDecimal:
		return types.Decimal{Precision: min(d.Precision+sumDigits, types.MaxPrecision), Scale: d.Scale}, nil
	case coerce.IsIntegral(t):
		return types.Long, nil
	case coerce.IsFloating(t):
		c.Safe = true
		return types.Double, nil
	}
	return t, nil
}

func meanType(t types.Type) types.Type {
	if d, ok := t.(types.Decimal); ok {
		return types.Decimal{Precision: min(d.Precision+4, types.MaxPrecision), Scale: min(d.Scale+4, types.MaxPrecision)}
	}
	return interpolatedType(t)
}

// interpolatedType returns the type of a value between two of type t.
func interpolatedType(t types.Type) types.Type {
	switch t.(type) {
	case types.YearMonthInterval:
		return types.YearMonthInterval{Start: types.Year, End: types.Month}
	case types.DayTimeInterval:
		return types.DayTimeInterval{Start: types.Day, End: types.Second}
	default:
	}
	return types.Double
}

// summation lowers the sum or the mean of a call's one argument.
type summation struct {
	*Call
	try bool
}

func (s summation) raises() bool { return s.Conf.ANSI && !s.try }

func (s summation) sum() ducksql.Expr {
	switch t := s.Args[0].Type; {
	case coerce.Is[types.Decimal](t):
		total := s.decimalSum()
		if s.raises() {
			return total
		}
		return &ducksql.Cast{Input: total, Type: s.Type, Try: true}
	case coerce.IsFloating(t):
		return s.Agg("sum", s.SQL(0))
	case coerce.IsANSIInterval(t):
		return s.intervalSum()
	case s.Conf.ANSI || s.try:
		return &ducksql.Cast{Input: s.Agg("sum", s.SQL(0)), Type: s.Type, Try: s.try}
	}
	// Wrap round as a long would.
	return ducksql.T("(($1 + 9223372036854775808) & 18446744073709551615) - 9223372036854775808", s.Agg("sum", s.SQL(0)))
}

// intervalSum fits DuckDB's 128-bit sum of integers to the call's type. Its overflow has a condition of its own.
func (s summation) intervalSum() ducksql.Expr {
	total, t := s.Agg("sum", s.SQL(0)), s.Type
	narrowed := &ducksql.Cast{Input: total, Type: t, Try: true}
	if s.try {
		return narrowed
	}
	raise := s.Raise(t, func([]any) error {
		return sparkerr.New("INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION",
			"The sum overflows %s. Use `try_%s` to get NULL instead.", Quoted(t), s.Func.Name)
	}, ducksql.T("$1 > 0", total))
	return ducksql.F("coalesce", narrowed, ducksql.When(ducksql.T("$1 IS NOT NULL", total), raise))
}

// decimalSum returns a sum of 38 digits, which on overflow raises or is null as the mode asks.
func (s summation) decimalSum() ducksql.Expr {
	from := s.Args[0].Type.(types.Decimal)
	const safeDigits = types.MaxPrecision - sumDigits
	if s.raises() || from.Precision <= safeDigits {
		return s.Agg("sum", s.SQL(0))
	}
	// DuckDB's sum can only raise, so the rare values that could make it overflow are added in two halves.
	limit := &ducksql.Literal{Type: from, Value: decimal.Pow10(safeDigits)}
	small := aggWhere(s.Call, s.T("abs($1) < $2", limit), "sum", s.SQL(0))
	half := func(of func(vector.Int128) vector.Int128) ducksql.Expr {
		return s.Agg("sum",
			ducksql.When(s.T("abs($1) >= $2", limit), s.Go(kernel.Of1(of), types.Decimal{Precision: types.MaxPrecision}, s.SQL(0))))
	}
	high := half(func(x vector.Int128) vector.Int128 { return vector.Int128From(x.Hi) })
	low := half(func(x vector.Int128) vector.Int128 { return vector.Int128{Lo: x.Lo} })
	t := types.Decimal{Precision: types.MaxPrecision, Scale: from.Scale}
	exact := s.Go(kernel.Try3(addWideDecimals), t, high, low, ducksql.T("coalesce($1, 0)", small))
	return ducksql.When(ducksql.T("$1 IS NULL", high), small, exact)
}

func addWideDecimals(high, low, small vector.Int128) (vector.Int128, error) {
	total := new(big.Int).Lsh(high.Big(), 64)
	total.Add(total, low.Big()).Add(total, small.Big())
	return nullUnless(vector.Int128FromBig(total), total.CmpAbs(decimal.Pow10(types.MaxPrecision).Big()) < 0)
}

func (s summation) mean() ducksql.Expr {
	t := s.Args[0].Type
	if coerce.IsFloating(t) {
		return s.Agg("avg", s.SQL(0))
	}
	count := s.Agg("count", s.SQL(0))
	switch {
	case coerce.IsIntegral(t):
		// DuckDB's avg divides in extended precision, which can change the last digit.
		return ducksql.T("$1::DOUBLE / $2", s.Agg("sum", s.SQL(0)), count)
	case coerce.IsANSIInterval(t):
		// Ties go away from zero.
		return ducksql.Let(s.intervalSum(), func(total ducksql.Expr) ducksql.Expr {
			return ducksql.T("(2 * $1::HUGEINT + sign($1) * $2) // (2 * $2)", total, count)
		})
	}
	return s.Go(decimalMean(t.(types.Decimal), s.Type.(types.Decimal), s.raises()), s.Type, s.decimalSum(), count)
}

func decimalMean(from, to types.Decimal, raises bool) kernel.Func {
	const doubleDigits = 15
	return kernel.Try2(func(total vector.Int128, count int64) (mean vector.Int128, err error) {
		var fits bool
		if to.Precision <= doubleDigits {
			// Spark's optimizer takes the mean of narrow decimals as a double, and that decides ties.
			unscaled := decimal.Float64(total, 0) / float64(count)
			mean, fits = number.DoubleToDecimal(unscaled/float64(decimal.Pow10(from.Scale).Lo), to)
		} else {
			mean, fits = decimal.Div(total, from.Scale, vector.Int128From(count), 0, to)
		}
		if !fits && raises {
			return mean, sparkerr.New("NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION",
				"The mean does not fit %s. Use `try_avg` to get NULL instead.", Quoted(to))
		}
		return nullUnless(mean, fits)
	})
}
