package builtin

import (
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/arith"
	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// dayCount is what can be added to a date.
var dayCount = coerce.Only(coerce.OneOf(Int, coerce.To(types.Short), coerce.To(types.Byte)))

func calendarFuncs() []Func {
	moveParams := []Param{{Name: "start_date", Type: Date}, {Name: "num_days"}}
	const units = "The unit is YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE, SECOND, MILLISECOND or MICROSECOND."
	return []Func{{
		Name: "date_add", Aliases: []string{"dateadd"}, Doc: "returns the date num_days after start_date.",
		Params: moveParams, Result: moveDateResult, Display: Named("date_add"),
		Lower:    func(c *Call) ducksql.Expr { return moveDate(c, "+", c.SQL(0), c.SQL(1)) },
		Examples: []Example{{"date_add('2032-02-27', 3)", "2032-03-01"}},
	}, {
		Name: "date_sub", Doc: "returns the date num_days before start_date.",
		Params: moveParams, Result: moveDateResult,
		Lower:    func(c *Call) ducksql.Expr { return moveDate(c, "-", c.SQL(0), c.SQL(1)) },
		Examples: []Example{{"date_sub('2032-03-01', 1)", "2032-02-29"}},
	}, {
		Name: "date_diff", Aliases: []string{"datediff"}, Doc: "returns the number of days from startDate to endDate.",
		Params: []Param{{Name: "endDate", Type: Date}, {Name: "startDate", Type: Date}},
		Result: Always(types.Int), Lower: Kernel(arith.Integer(arith.Sub, types.Int, cast.Legacy)),
		Examples: []Example{{"date_diff('2033-01-01', '2032-01-01')", "366"}},
	}, {
		Name: "add_months", Doc: "returns the date num_months after start_date, or the month's last day if it is too short.",
		Params: []Param{{Name: "start_date", Type: Date}, {Name: "num_months", Type: Int}}, Result: Always(types.Date),
		Lower: func(c *Call) ducksql.Expr {
			overflow := datetimeOverflow(types.Date)
			return c.Kernel(kernel.Try2(func(date, months int32) (int32, error) {
				days := datetime.AddMonths(int64(date), int64(months))
				return int32(days), errorIfNot(fitsInt32(days), overflow)
			}))
		},
		Examples: []Example{{"add_months('2031-12-31', 2)", "2032-02-29"}},
	}, {
		Name: "months_between",
		Doc: "returns the months from timestamp2 to timestamp1. Unless both are the same day of the month, or both " +
			"its last, the rest counts in months of 31 days, to 8 places if roundOff is true.",
		Params: []Param{
			{Name: "timestamp1", Type: Timestamp}, {Name: "timestamp2", Type: Timestamp},
			{Name: "roundOff", Type: Boolean, Default: Default(true)},
		},
		Result: Always(types.Double), Traits: Safe,
		Lower: func(c *Call) ducksql.Expr {
			zone := zoneFor(c, types.Timestamp)
			return c.Kernel(kernel.Of3(func(end, start int64, round bool) float64 {
				return datetime.MonthsBetween(end, start, round, zone)
			}))
		},
		Examples: []Example{{"months_between('2032-04-11', '2032-01-10')", "3.03225806"}},
	}, {
		Name: "last_day", Doc: "returns the last day of a date's month.",
		Params: []Param{{Name: "date", Type: Date}}, Result: Always(types.Date), Lower: Native("last_day"),
		Examples: []Example{{"last_day('2100-02-03')", "2100-02-28"}},
	}, {
		Name: "next_day", Doc: "returns the first date after start_date that falls on day_of_week, such as 'Fr', 'Fri' or 'Friday'.",
		Params: []Param{{Name: "start_date", Type: Date}, {Name: "day_of_week", Type: String}},
		Result: Always(types.Date), Nulls: MaybeNull, Lower: lowerNextDay,
		Examples: []Example{{"next_day('2032-08-15', 'Sun')", "2032-08-22"}},
	}, {
		Name: "trunc", Doc: "returns the first day of a date's YEAR, QUARTER, MONTH or WEEK, and null for another fmt.",
		Params: []Param{{Name: "date", Type: Date}, {Name: "fmt", Type: String}},
		Result: Always(types.Date), Nulls: MaybeNull, Traits: Safe,
		Lower: func(c *Call) ducksql.Expr {
			return c.Kernel(withText(0, loadText(c, 1, truncUnit), func(date int32, unit datetime.Unit) (int32, error) {
				if unit.Months == 0 && unit != datetime.Week {
					return 0, kernel.ErrNull
				}
				return datetime.TruncDate(date, unit), nil
			}))
		},
		Examples: []Example{{"trunc('2032-08-15', 'quarter')", "2032-07-01"}},
	}, {
		Name: "date_trunc", Doc: "returns the start of the unit fmt that holds a timestamp, and null for an unknown unit. " + units,
		Params: []Param{{Name: "fmt", Type: String}, {Name: "ts", Type: Timestamp}},
		Result: Always(types.Timestamp), Nulls: MaybeNull, Lower: lowerDateTrunc,
		Examples: []Example{{"date_trunc('hour', '2032-08-15 21:43:05')", "2032-08-15 21:00:00"}},
	}, {
		Name: "timestampadd", GoName: "TimestampAdd", Doc: "moves a timestamp by a quantity of units. " + units,
		Params: []Param{{Name: "unit", Type: String, Const: true}, {Name: "quantity", Type: Long}, {Name: "ts", Type: AnyTimestamp}},
		Result: func(c *Call) (types.Type, error) { return c.Args[2].Type, bindCalendarUnit(c, true) },
		Lower: func(c *Call) ducksql.Expr {
			unit, zone, overflow := c.State.(datetime.Unit), zoneFor(c, c.Type), datetimeOverflow(c.Type)
			return c.Go(kernel.Try2(func(n, micros int64) (int64, error) {
				by, small := unit.Times(n)
				micros, fits := datetime.Add(micros, by, zone)
				return micros, errorIfNot(small && fits, overflow)
			}), c.Type, c.SQL(1), c.SQL(2))
		},
		Examples: []Example{{"timestampadd(WEEK, -2, TIMESTAMP '2032-03-10 08:00:00')", "2032-02-25 08:00:00"}},
	}, {
		Name: "timestampdiff", GoName: "TimestampDiff", Doc: "returns the whole units from start to end, by the session's clocks. " + units,
		Params: []Param{{Name: "unit", Type: String, Const: true}, {Name: "start", Type: Timestamp}, {Name: "end", Type: Timestamp}},
		Result: func(c *Call) (types.Type, error) { return types.Long, bindCalendarUnit(c, false) },
		Lower: func(c *Call) ducksql.Expr {
			unit, zone, overflow := c.State.(datetime.Unit), zoneFor(c, types.Timestamp), intervalOverflow()
			return c.Go(kernel.Try2(func(start, end int64) (int64, error) {
				n, ok := datetime.Between(start, end, unit, zone)
				return n, errorIfNot(ok, overflow)
			}), c.Type, c.SQL(1), c.SQL(2))
		},
		Examples: []Example{{"timestampdiff(MONTH, DATE '2032-01-31', DATE '2032-04-30')", "2"}},
	}}
}

// moveDate adds or subtracts days. Past the range of a date Spark wraps round, and DuckDB raises an error.
// A move by a modest constant stays DuckDB's, whose optimizer sees through it.
func moveDate(c *Call, op string, date, days ducksql.Expr) ducksql.Expr {
	const modest = 1 << 30
	if l, ok := days.(*ducksql.Literal); ok {
		if n, _ := l.Value.(int32); n > -modest && n < modest {
			return ducksql.T("$1 "+op+" $2", date, days)
		}
	}
	sign := map[string]int32{"+": 1, "-": -1}[op]
	return c.Go(func(args []*vector.Vector, out *vector.Vector) error {
		dates, counts, results := vector.Slice[int32](args[0]), vector.Slice[int32](args[1]), vector.Output[int32](out)
		for i := range out.Len {
			results[i] = dates[i] + sign*counts[i]
		}
		out.InheritNulls(args[0])
		out.InheritNulls(args[1])
		return nil
	}, types.Date, date, days)
}

func moveDateResult(c *Call) (types.Type, error) {
	if c.Args[1].Type == types.String && c.Conf.ANSI {
		return types.Date, c.Want(1, Int)
	}
	if text, ok := Known[string](c, 1); ok && c.Args[1].Type == types.String {
		if _, ok := number.ParseInt(text, 32); !ok {
			return nil, sparkerr.New("SECOND_FUNCTION_ARGUMENT_NOT_INTEGER", "The second argument of `%s` must be an integer.", c.Name)
		}
	} else if err := c.Want(1, dayCount); err != nil {
		return nil, err
	}
	c.Coerce(1, types.Int)
	return types.Date, nil
}

func lowerNextDay(c *Call) ducksql.Expr {
	lenient := lenientCall(c)
	weekday := loadText(c, 1, func(text string) (time.Weekday, error) {
		upper := strings.ToUpper(text)
		for day := range time.Weekday(7) {
			if name, n := strings.ToUpper(day.String()), len(upper); (n == 2 || n == 3 || n == len(name)) && name[:n] == upper {
				return day, nil
			}
		}
		return 0, errorUnless(lenient, sparkerr.New("ILLEGAL_DAY_OF_WEEK", "'%s' is not a day of the week.", text))
	})
	return c.Kernel(withText(0, weekday, func(date int32, day time.Weekday) (int32, error) {
		return date + 1 + int32(day+6-datetime.Weekday(int64(date)))%7, nil
	}))
}

var calendarUnits = map[string]datetime.Unit{
	"YEAR": {Months: 12}, "QUARTER": {Months: 3}, "MONTH": {Months: 1}, "WEEK": datetime.Week, "DAY": {Days: 1},
	"HOUR": {Micros: datetime.Hour}, "MINUTE": {Micros: datetime.Minute}, "SECOND": {Micros: datetime.Second},
	"MILLISECOND": {Micros: datetime.Milli}, "MICROSECOND": {Micros: 1},
}

func bindCalendarUnit(c *Call, takesDayOfYear bool) error {
	text, _ := Known[string](c, 0)
	name := strings.ToUpper(text)
	if name == "DAYOFYEAR" && takesDayOfYear {
		name = "DAY"
	}
	unit, ok := calendarUnits[name]
	if !ok {
		return sparkerr.New("INVALID_PARAMETER_VALUE.DATETIME_UNIT", "`%s` does not take the unit %s.", c.Name, text)
	}
	c.State = unit
	return nil
}

// truncUnitName returns the key in calendarUnits for a unit as trunc and date_trunc spell it.
func truncUnitName(text string) string {
	switch name := strings.ToUpper(text); name {
	case "YYYY", "YY":
		return "YEAR"
	case "MON", "MM":
		return "MONTH"
	case "DD":
		return "DAY"
	default:
		return name
	}
}

func truncUnit(text string) (datetime.Unit, error) {
	unit, ok := calendarUnits[truncUnitName(text)]
	return unit, errorIfNot(ok, kernel.ErrNull)
}

func lowerDateTrunc(c *Call) ducksql.Expr {
	zone, overflow := zoneFor(c, c.Type), datetimeOverflow(c.Type)
	text, _ := Known[string](c, 0)
	if _, err := truncUnit(text); err == nil && zone == time.UTC {
		return ducksql.F("date_trunc", ducksql.Lit(truncUnitName(text)), c.SQL(1))
	}
	return c.Kernel(withText(1, loadText(c, 0, truncUnit), func(micros int64, unit datetime.Unit) (int64, error) {
		start, ok := datetime.Trunc(micros, unit, zone)
		return start, errorIfNot(ok, overflow)
	}))
}
