package builtin

import (
	"math"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func intervalOverflow() error {
	return sparkerr.New("INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION", "The result is outside the range of an interval.")
}

func tolerableIntervalOverflow(function string) error {
	return sparkerr.New("INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION",
		"The result is outside the range of an interval. Use `%s` to get NULL instead.", function)
}

func calendarOverflow() error {
	return sparkerr.New("ARITHMETIC_OVERFLOW", "The result is outside the range of an interval.")
}

func intervalByZero() error {
	return sparkerr.New("INTERVAL_DIVIDED_BY_ZERO", "An interval is divided by zero. Use `try_divide` to get NULL instead.")
}

func fitsInt32(n int64) bool { return n == int64(int32(n)) }

// addProduct returns sum + n*factor, and whether neither step overflows. The factor is -1 or positive.
func addProduct(sum, n, factor int64) (int64, bool) {
	if factor == -1 {
		return sum - n, (sum-n < sum) == (n > 0)
	}
	product := n * factor
	return sum + product, product/factor == n && (sum+product > sum) == (product > 0)
}

// fitsInterval returns the test for whether a count of months or microseconds fits t.
func fitsInterval(t types.Type) func(int64) bool {
	if coerce.Is[types.YearMonthInterval](t) {
		return fitsInt32
	}
	return func(int64) bool { return true }
}

// combineCalendar returns a + b or a - b, wrapped round, and whether it is exact.
func combineCalendar(a, b vector.Interval, sign int64) (vector.Interval, bool) {
	months, days := int64(a.Months)+sign*int64(b.Months), int64(a.Days)+sign*int64(b.Days)
	micros, ok := addProduct(a.Micros, b.Micros, sign)
	return vector.Interval{Months: int32(months), Days: int32(days), Micros: micros}, ok && fitsInt32(months) && fitsInt32(days)
}

// calendarOverflow returns what an overflow of a calendar interval gives: nil where it wraps round.
func (o *temporalOp) calendarOverflow(c *Call) error {
	if c.Conf.ANSI || o.try {
		return o.fail(calendarOverflow())
	}
	return nil
}

func (o *temporalOp) resolveIntervalSum(c *Call) (types.Type, error) {
	t := coerce.Tightest(c.Args[0].Type, c.Args[1].Type, c.Conf.ANSI)
	sign, lenient := int64(1), "try_add"
	if o.op == "-" {
		sign, lenient = -1, "try_subtract"
	}
	switch t {
	case nil:
		return nil, o.mismatch(c)
	case types.CalendarInterval:
		overflow := o.calendarOverflow(c)
		o.by(kernel.Try2(func(a, b vector.Interval) (vector.Interval, error) {
			sum, ok := combineCalendar(a, b, sign)
			return sum, errorIfNot(ok, overflow)
		}))
	default:
		fits, overflow := fitsInterval(t), o.fail(tolerableIntervalOverflow(lenient))
		o.by(kernel.Try2(func(a, b int64) (int64, error) {
			sum, ok := addProduct(a, b, sign)
			return sum, errorIfNot(ok && fits(sum), overflow)
		}))
	}
	return t, nil
}

func (o *temporalOp) resolveUnary(c *Call) (types.Type, error) {
	var run kernel.Func
	switch t := c.Args[0].Type; {
	case coerce.IsANSIInterval(t):
		fits, overflow, always := fitsInterval(t), intervalOverflow(), o.op == "negative"
		if !always {
			overflow = calendarOverflow()
		}
		run = kernel.Try1(func(n int64) (int64, error) {
			if n >= 0 && !always {
				return n, nil
			}
			return -n, errorIfNot(n != math.MinInt64 && fits(-n), overflow)
		})
	case t == types.CalendarInterval && o.op == "negative":
		overflow := o.calendarOverflow(c)
		run = kernel.Try1(func(v vector.Interval) (vector.Interval, error) {
			v, ok := combineCalendar(vector.Interval{}, v, -1)
			return v, errorIfNot(ok, overflow)
		})
	default:
		return nil, c.WrongType(0, coerce.OneOf(Numeric, DayTime, YearMonth).Name)
	}
	o.lower = func(c *Call, _, _ ducksql.Expr) ducksql.Expr { return c.Kernel(run) }
	return c.Args[0].Type, nil
}

// resolveQuotient counts how many times one interval holds another.
func (o *temporalOp) resolveQuotient(c *Call) (types.Type, error) {
	o.typeNull(c)
	t := coerce.Tightest(c.Args[0].Type, c.Args[1].Type, c.Conf.ANSI)
	if t == nil || !coerce.IsANSIInterval(t) {
		return nil, o.mismatch(c)
	}
	byZero := errorUnless(!c.Conf.ANSI, sparkerr.New("DIVIDE_BY_ZERO", "An interval is divided by an empty one."))
	inMonths := coerce.Is[types.YearMonthInterval](t)
	o.by(kernel.Try2(func(a, b int64) (int64, error) {
		switch {
		case b == 0:
			return 0, byZero
		case inMonths:
			return int64(int32(a) / int32(b)), nil
		}
		return a / b, nil
	}))
	c.Nullable = true
	return types.Long, nil
}

// resolveScaling multiplies or divides an interval by a number.
func (o *temporalOp) resolveScaling(c *Call) (types.Type, error) {
	o.swapped = o.op == "*" && !isAnyInterval(c.Args[0].Type)
	var t types.Type
	switch scaled := c.Args[o.left()].Type; {
	case scaled == types.CalendarInterval:
		return scaled, o.resolveCalendarScaling(c)
	case coerce.Is[types.YearMonthInterval](scaled):
		t = yearToMonth
	case coerce.Is[types.DayTimeInterval](scaled):
		t = dayToSecond
	default:
		return nil, o.mismatch(c)
	}
	if err := c.Want(o.right(), Numeric); err != nil {
		return nil, err
	}
	if factor := c.Args[o.right()].Type; coerce.IsFloating(factor) {
		c.Coerce(o.right(), types.Double)
		o.by(o.scaleByDouble(t))
	} else {
		o.by(o.scaleExactly(t, coerce.DecimalFor(factor).Scale))
	}
	return t, nil
}

func (o *temporalOp) scaleByDouble(t types.Type) kernel.Func {
	fits, overflow, byZero, divide := fitsInterval(t), o.fail(intervalOverflow()), o.fail(intervalByZero()), o.op == "/"
	return kernel.Try2(func(n int64, factor float64) (int64, error) {
		result := float64(n) * factor
		if divide && factor == 0 {
			return 0, byZero
		} else if divide {
			result = float64(n) / factor
		}
		result = math.Round(result)
		return int64(result), errorIfNot(result >= -(1<<63) && result < 1<<63 && fits(int64(result)), overflow)
	})
}

func (o *temporalOp) scaleExactly(t types.Type, scale int) kernel.Func {
	fits, overflow, byZero, divide := fitsInterval(t), o.fail(intervalOverflow()), o.fail(intervalByZero()), o.op == "/"
	apply := decimal.Mul
	if divide {
		apply, overflow = decimal.Div, o.fail(tolerableIntervalOverflow("try_divide"))
	}
	return kernel.Try2(func(n int64, factor vector.Int128) (int64, error) {
		if divide && decimal.Sign(factor) == 0 {
			return 0, byZero
		}
		wide, ok := apply(vector.Int128From(n), 0, factor, scale, types.Decimal{Precision: 19})
		result, narrow := wide.Int64()
		return result, errorIfNot(ok && narrow && fits(result), overflow)
	})
}

func (o *temporalOp) resolveCalendarScaling(c *Call) error {
	name, divide := "multiply_interval", o.op == "/"
	if divide {
		name = "divide_interval"
	}
	o.show = func(left, right string) string { return name + "(" + left + ", " + right + ")" }
	overflow, byZero := o.calendarOverflow(c), errorUnless(o.try || !c.Conf.ANSI, intervalByZero())
	o.by(kernel.Try2(func(v vector.Interval, factor float64) (vector.Interval, error) {
		months, days, micros := float64(v.Months)*factor, float64(float64(v.Days)*factor), float64(float64(v.Micros)*factor)
		if divide && factor == 0 {
			return v, byZero
		} else if divide {
			months, days, micros = float64(v.Months)/factor, float64(v.Days)/factor, float64(v.Micros)/factor
		}
		// A fraction of a month is dropped, and one of a day becomes microseconds.
		m, d := saturatedLong(months), saturatedLong(days)
		v.Months, v.Days = int32(min(max(m, math.MinInt32), math.MaxInt32)), int32(min(max(d, math.MinInt32), math.MaxInt32))
		micros += float64(float64(datetime.Day) * (days - float64(v.Days)))
		v.Micros = saturatedLong(math.Floor(micros))
		if micros-math.Floor(micros) >= 0.5 {
			v.Micros++
		}
		return v, errorIfNot(fitsInt32(m) && fitsInt32(d), overflow)
	}))
	c.Nullable = true
	return c.Want(o.right(), Double)
}

// saturatedLong converts as Java does: towards zero, with NaN as 0 and no wrapping round.
func saturatedLong(f float64) int64 {
	switch {
	case math.IsNaN(f):
		return 0
	case f >= 1<<63:
		return math.MaxInt64
	}
	return int64(max(f, math.MinInt64))
}
