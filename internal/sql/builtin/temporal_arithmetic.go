package builtin

import (
	"slices"
	"time"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

var (
	yearToMonth = types.YearMonthInterval{Start: types.Year, End: types.Month}
	dayToSecond = types.DayTimeInterval{Start: types.Day, End: types.Second}
	wholeDays   = types.DayTimeInterval{Start: types.Day, End: types.Day}
)

// temporalOp is an arithmetic operator on dates, timestamps or intervals.
type temporalOp struct {
	op  string
	try bool
	// swapped says that the operands count in the other order, as in `interval + date`.
	swapped bool
	// fromText holds the types for try_add's string operands, which give null if malformed.
	fromText [2]types.Type
	show     func(left, right string) string // nil for the usual form
	lower    func(c *Call, left, right ducksql.Expr) ducksql.Expr
}

// Display gives the column's name for a binary operator.
func (o temporalOp) Display(_ *Call, args []string) string {
	left, right := args[o.left()], args[o.right()]
	if o.show != nil {
		return o.show(left, right)
	}
	return "(" + left + " " + o.op + " " + right + ")"
}

func (o *temporalOp) left() int { return 1 - o.right() }

func (o *temporalOp) right() int {
	if o.swapped {
		return 0
	}
	return 1
}

// by lowers the operator to a kernel.
func (o *temporalOp) by(run kernel.Func) {
	o.lower = func(c *Call, left, right ducksql.Expr) ducksql.Expr { return c.Go(run, c.Type, left, right) }
}

// fail returns err, or for try_add and its kin a null.
func (o *temporalOp) fail(err error) error { return errorUnless(o.try, err) }

// errorUnless returns err, or what makes a kernel's result null.
func errorUnless(lenient bool, err error) error {
	if lenient {
		return kernel.ErrNull
	}
	return err
}

func isAnyInterval(t types.Type) bool {
	return coerce.IsANSIInterval(t) || t == types.CalendarInterval
}

// temporalArithmetic resolves an operator, if one of its operands is a date, a timestamp or an interval.
func temporalArithmetic(c *Call, op string, try bool) (t types.Type, handled bool, err error) {
	if !slices.ContainsFunc(c.Args, func(a Arg) bool { return coerce.IsDatetime(a.Type) || isAnyInterval(a.Type) || isTime(a.Type) }) {
		return nil, false, nil
	}
	o := &temporalOp{op: op, try: try}
	c.Safe, c.Nullable = false, try
	switch op {
	case "+", "-":
		t, err = o.resolveSum(c)
	case "*", "/":
		t, err = o.resolveScaling(c)
	case "div":
		t, err = o.resolveQuotient(c)
	case "negative", "abs":
		t, err = o.resolveUnary(c)
	default:
		err = o.mismatch(c)
	}
	for i, arg := range c.Args {
		c.Nullable = c.Nullable || arg.Nullable
		if try && arg.From == types.String {
			o.fromText[i], c.Args[i].Type = arg.Type, types.String
		}
	}
	c.State = *o
	return t, true, err
}

func lowerTemporalArithmetic(c *Call) ducksql.Expr {
	o := c.State.(temporalOp)
	for i, t := range o.fromText {
		if t != nil {
			c.Args[i].SQL = castOrNull(c, c.Args[i], t)
		}
	}
	if len(c.Args) == 1 {
		return o.lower(c, c.SQL(0), nil)
	}
	return ifFinite(c, o.lower(c, c.SQL(o.left()), c.SQL(o.right())))
}

func (o *temporalOp) mismatch(c *Call) error {
	left, right := c.Args[0].Type, c.Args[1].Type
	for _, i := range []int{1, 0} {
		// Spark takes any sum with these intervals for the move of a timestamp.
		moves := coerce.Is[types.DayTimeInterval](c.Args[i].Type) || c.Args[i].Type == types.CalendarInterval
		if moves && (o.op == "+" || o.op == "-" && i == 1) {
			return c.WrongType(1-i, AnyTimestamp.Name)
		}
	}
	if left == right {
		return c.Mismatch("BINARY_OP_WRONG_TYPE", "The operator %s does not take two values of the type %s.", o.op, Quoted(left))
	}
	return c.Mismatch("BINARY_OP_DIFF_TYPES", "The operator %s does not take the types %s and %s.", o.op, Quoted(left), Quoted(right))
}

// typeNull gives a bare NULL the type that Spark assumes beside the other operand.
func (o *temporalOp) typeNull(c *Call) {
	for i, arg := range c.Args {
		switch other := c.Args[1-i].Type; {
		case arg.Type != types.Void:
		case other == types.CalendarInterval && (o.op != "-" || i == 0):
		case o.op == "+" && coerce.IsDatetime(other):
			c.Coerce(i, dayToSecond)
		default:
			c.Coerce(i, other)
		}
	}
}

func (o *temporalOp) resolveSum(c *Call) (types.Type, error) {
	if (isTime(c.Args[0].Type) || isTime(c.Args[1].Type)) && c.Args[0].Type != types.Date {
		return o.resolveTimeSum(c)
	}
	o.typeNull(c)
	left, right := c.Args[0].Type, c.Args[1].Type
	if isAnyInterval(left) && isAnyInterval(right) {
		return o.resolveIntervalSum(c)
	}
	if o.op == "+" && (isAnyInterval(left) || right == types.Date && left != types.Date) {
		o.swapped, left, right = true, right, left
	}
	switch {
	case left == types.Date && right == wholeDays:
		return o.resolveDays(c), nil
	case isAnyInterval(right) && (coerce.IsDatetime(left) || left == types.String && !coerce.Is[types.YearMonthInterval](right)):
		return o.resolveShift(c, left, right), nil
	case o.op == "-" && (coerce.IsTimestamp(left) || coerce.IsTimestamp(right)):
		return dayToSecond, o.resolveTimestampDifference(c)
	case o.op == "-" && (right == types.Date || left == types.Date && right == types.String && c.Conf.ANSI):
		return wholeDays, o.resolveDateDifference(c)
	case left == types.Date && (right == types.Byte || right == types.Short || right == types.Int):
		return o.resolveDays(c), nil
	case left == types.Date:
		return nil, c.WrongType(o.right(), dayCount.Name)
	}
	return nil, o.mismatch(c)
}

// resolveDays moves a date by a number of days, or by an interval of whole days.
func (o *temporalOp) resolveDays(c *Call) types.Type {
	inMicros := c.Args[o.right()].Type == wholeDays
	if !inMicros {
		c.Coerce(o.right(), types.Int)
	}
	o.show = func(date, days string) string {
		switch {
		case inMicros && o.op == "-":
			days = "(- extractansiintervaldays(" + days + "))"
		case inMicros:
			days = "extractansiintervaldays(" + days + ")"
		case o.op == "-":
			return "date_sub(" + date + ", " + days + ")"
		}
		return "date_add(" + date + ", " + days + ")"
	}
	o.lower = func(c *Call, date, days ducksql.Expr) ducksql.Expr {
		if inMicros {
			return ducksql.T("$1 "+o.op+" $2", date, ducksql.As(ducksql.T("$1 // $2", days, ducksql.Lit(datetime.Day)), types.Int))
		}
		return moveDate(c, o.op, date, days)
	}
	return types.Date
}

// resolveShift moves a date, a timestamp or the text of one by an interval.
func (o *temporalOp) resolveShift(c *Call, moved, by types.Type) types.Type {
	o.show = func(left, right string) string { return left + " " + o.op + " " + right }
	if moved == types.Date && !coerce.Is[types.DayTimeInterval](by) {
		o.by(shiftKernel(o, by, o.dateShift(c)))
		return types.Date
	}
	t := moved
	if t != types.TimestampNTZ {
		t = types.Timestamp
	}
	c.Coerce(o.left(), t)
	zone, overflow := zoneFor(c, t), o.fail(datetimeOverflow(t))
	run := shiftKernel(o, by, func(micros int64, by vector.Interval) (int64, error) {
		result, ok := datetime.Add(micros, by, zone)
		return result, errorIfNot(ok, overflow)
	})
	if moved != types.String {
		o.by(run)
		return t
	}
	o.lower = func(c *Call, left, right ducksql.Expr) ducksql.Expr {
		return c.Cast(Typed(c.Go(run, t, left, right), t), types.String).SQL
	}
	return types.String
}

func (o *temporalOp) dateShift(c *Call) func(int32, vector.Interval) (int32, error) {
	zone, strict, overflow := c.Conf.Zone, c.Conf.ANSI || o.try, o.fail(datetimeOverflow(types.Date))
	return func(date int32, by vector.Interval) (int32, error) {
		switch {
		case by.Micros == 0:
			days := datetime.AddMonths(int64(date), int64(by.Months)) + int64(by.Days)
			return int32(days), errorIfNot(fitsInt32(days), overflow)
		case strict:
			return 0, o.fail(sparkerr.New("INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION",
				"An interval with hours, minutes or seconds cannot be added to a date. Cast the date to a timestamp."))
		}
		start, startFits := datetime.StartOfDay(date, zone)
		end, endFits := datetime.Add(start, by, zone)
		return datetime.DateOf(end, zone), errorIfNot(startFits && endFits, overflow)
	}
}

// shiftKernel gives shift an interval of type by as a calendar interval, negated for a subtraction.
func shiftKernel[T int32 | int64](o *temporalOp, by types.Type, shift func(T, vector.Interval) (T, error)) kernel.Func {
	if o.op == "-" {
		forward, overflow := shift, o.fail(intervalOverflow())
		shift = func(value T, by vector.Interval) (T, error) {
			if by, ok := combineCalendar(vector.Interval{}, by, -1); ok {
				return forward(value, by)
			}
			return 0, overflow
		}
	}
	switch by.(type) {
	case types.YearMonthInterval:
		return kernel.Try2(func(value T, months int32) (T, error) { return shift(value, vector.Interval{Months: months}) })
	case types.DayTimeInterval:
		// Whole days follow the calendar, so that noon stays noon when clocks change.
		return kernel.Try2(func(value T, micros int64) (T, error) {
			return shift(value, vector.Interval{Days: int32(micros / datetime.Day), Micros: micros % datetime.Day})
		})
	default:
	}
	return kernel.Try2(shift)
}

func (o *temporalOp) resolveTimestampDifference(c *Call) error {
	t := types.TimestampNTZ
	for i, arg := range c.Args {
		if !coerce.IsDatetime(arg.Type) && (arg.Type != types.String || !c.Conf.ANSI) {
			return c.WrongType(i, AnyTimestamp.Name)
		}
		if arg.Type == types.Timestamp {
			t = types.Timestamp
		}
	}
	c.Coerce(0, t)
	c.Coerce(1, t)
	zone, overflow := zoneFor(c, t), o.fail(intervalOverflow())
	o.by(kernel.Try2(func(end, start int64) (int64, error) {
		micros, ok := datetime.Between(start, end, datetime.Unit{Micros: 1}, zone)
		return micros, errorIfNot(ok, overflow)
	}))
	return nil
}

func (o *temporalOp) resolveDateDifference(c *Call) error {
	overflow := o.fail(intervalOverflow())
	o.by(kernel.Try2(func(end, start int32) (int64, error) {
		micros, ok := addProduct(0, int64(end)-int64(start), datetime.Day)
		return micros, errorIfNot(ok, overflow)
	}))
	c.Coerce(1, types.Date)
	return c.Want(0, Date)
}

// zoneFor returns the zone in which values of the timestamp type t are read.
func zoneFor(c *Call, t types.Type) *time.Location {
	if t == types.TimestampNTZ || datetime.IsUTC(c.Conf.Zone) {
		return time.UTC
	}
	return c.Conf.Zone
}

func datetimeOverflow(t types.Type) error {
	if t == types.Date {
		return sparkerr.New("ARITHMETIC_OVERFLOW", "The result is outside the range of a date.")
	}
	return sparkerr.New("DATETIME_OVERFLOW", "The result is outside the range of a timestamp.")
}

func errorIfNot(ok bool, err error) error {
	if ok {
		return nil
	}
	return err
}
