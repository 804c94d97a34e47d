package builtin

import (
	"errors"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file has the functions of the TIME type, whose values are nanoseconds.

var (
	finestTime = types.Time{Precision: types.MaxTimePrecision}
	anyTime    = coerce.Class("TIME", isTime, finestTime)
)

func isTime(t types.Type) bool { return coerce.Is[types.Time](t) }

func needTime(c *Call) error {
	if conf.TimeEnabled.In(c.Conf) {
		return nil
	}
	return sparkerr.New("UNSUPPORTED_TIME_TYPE", "As in Spark 4.1, the TIME type needs the setting %s to be true.", conf.TimeEnabled.Key)
}

// ofTime is the Result of a function that needs the type.
func ofTime(result func(*Call) (types.Type, error)) func(*Call) (types.Type, error) {
	return func(c *Call) (types.Type, error) {
		if err := needTime(c); err != nil {
			return nil, err
		}
		return result(c)
	}
}

func timeCastFunc() Func { return castFunc("time", finestTime, "'9:05'", "09:05:00") }

func timeFuncs() []Func {
	parse := []Param{{Name: "str", Type: coerce.Only(String)}, {Name: "format", Type: coerce.Only(String), Optional: true}}
	unit := Param{Name: "unit", Type: String}
	const units = "HOUR, MINUTE, SECOND, MILLISECOND or MICROSECOND"
	return []Func{{
		Name: "current_time", Doc: "returns the time of day in the session's time zone when the query started.",
		Params: []Param{{Name: "precision", Type: Int, Const: true, Default: Default(types.MaxTimePrecision)}},
		Result: currentTimeResult, Nulls: NeverNull, Traits: Safe,
		Lower: func(c *Call) ducksql.Expr {
			nanos := datetime.FloorMod(datetime.ToLocal(c.Conf.Now.UnixMicro(), c.Conf.Zone), datetime.Day) * 1000
			return &ducksql.Literal{Type: c.Type, Value: nanos - nanos%int64(decimal.Pow10(9-c.Type.(types.Time).Precision).Lo)}
		},
		Examples: []Example{{"typeof(current_time(3))", "time(3)"}},
	}, {
		Name: "make_time", Doc: "returns the time of day with these fields.",
		Params: []Param{{Name: "hour", Type: Int}, {Name: "minute", Type: Int},
			{Name: "second", Type: coerce.To(types.Decimal{Precision: 16, Scale: 6})}},
		Result: ofTime(Always(finestTime)), Nulls: MaybeNull, Lower: Kernel(kernel.Try3(makeTime)),
		Examples: []Example{{"make_time(21, 43, 5.25)", "21:43:05.25"}},
	}, {
		Name: "to_time", Doc: "reads a time of day by a datetime pattern, or without one as a cast does.",
		Params: parse, Result: ofTime(Always(finestTime)), Nulls: MaybeNull, Lower: lowerToTime,
		Examples: []Example{{"to_time('9.43 PM', 'h.mm a')", "21:43:00"}},
	}, {
		Name: "try_to_time", Doc: "is to_time, with null for a text that it cannot read.",
		Params: parse, Result: ofTime(Always(finestTime)), Nulls: MaybeNull, Lower: lowerToTime,
		Display:  func(c *Call, args []string) string { return c.Name + "(" + c.Written("to_time", args) + ")" },
		Examples: []Example{{"try_to_time('25:00') IS NULL", "true"}},
	}, {
		Name: "time_trunc", Doc: "rounds a time of day down to a unit: " + units + ".",
		Params: []Param{unit, {Name: "time", Type: anyTime}}, Result: ofTime(TypeOf(1)), Nulls: MaybeNull,
		Lower: func(c *Call) ducksql.Expr {
			return c.Kernel(withText(1, loadText(c, 0, timeUnit), func(nanos, unit int64) (int64, error) {
				return nanos - nanos%unit, nil
			}))
		},
		Examples: []Example{{"time_trunc('MINUTE', TIME '21:43:05')", "21:43:00"}},
	}, {
		Name: "time_diff", Doc: "returns the whole units from start to end: " + units + ".",
		Params: []Param{unit, {Name: "start", Type: anyTime}, {Name: "end", Type: anyTime}},
		Result: ofTime(Always(types.Long)), Nulls: MaybeNull,
		Lower: func(c *Call) ducksql.Expr {
			whole := withText(1, loadText(c, 0, timeUnit), func(nanos, unit int64) (int64, error) { return nanos / unit, nil })
			return c.Go(whole, types.Long, c.SQL(0), c.T("$3 - $2"))
		},
		Examples: []Example{{"time_diff('HOUR', TIME '09:30', TIME '12:29')", "2"}},
	}}
}

func currentTimeResult(c *Call) (types.Type, error) {
	precision, known := Known[int32](c, 0)
	if !known {
		return nil, c.Mismatch("UNEXPECTED_NULL", "The precision cannot be null.")
	} else if precision < 0 || precision > types.MaxTimePrecision {
		return nil, c.Mismatch("VALUE_OUT_OF_RANGE", "The precision must be from 0 to %d.", types.MaxTimePrecision)
	}
	return types.Time{Precision: int(precision)}, nil
}

func makeTime(hour, minute, micros int64) (int64, error) {
	if uint64(hour) >= 24 || uint64(minute) >= 60 || micros < 0 || micros >= datetime.Minute {
		return 0, sparkerr.New("DATETIME_FIELD_OUT_OF_BOUNDS.WITHOUT_SUGGESTION",
			"There is no time %02d:%02d:%02g.", hour, minute, float64(micros)/1e6)
	}
	return (hour*datetime.Hour + minute*datetime.Minute + micros) * 1000, nil
}

func timeUnit(name string) (int64, error) {
	unit, ok := map[string]time.Duration{"HOUR": time.Hour, "MINUTE": time.Minute, "SECOND": time.Second,
		"MILLISECOND": time.Millisecond, "MICROSECOND": time.Microsecond}[strings.ToUpper(name)]
	if !ok {
		return 0, sparkerr.New("INVALID_PARAMETER_VALUE.TIME_UNIT", "%.40q is not HOUR, MINUTE, SECOND, MILLISECOND or MICROSECOND.", name)
	}
	return int64(unit), nil
}

func lowerToTime(c *Call) ducksql.Expr {
	parsers, lenient := fixedText[*datetime.Parser](nil, nil), c.Func.Name == "try_to_time"
	if len(c.Args) > 1 {
		parsers = loadText(c, 1, func(pattern string) (*datetime.Parser, error) {
			parser, err := datetime.NewParser(pattern)
			if lenient && err != nil && !errors.Is(err, sparkerr.NotSupported) {
				return nil, kernel.ErrNull // unlike try_to_timestamp, it also hides a bad pattern
			}
			return parser, err
		})
	}
	return c.Kernel(withText(0, parsers, func(text string, parser *datetime.Parser) (nanos int64, err error) {
		var ok bool
		if parser == nil {
			nanos, ok = datetime.ParseTime(text)
		} else {
			nanos, ok = parser.TimestampNTZ(text)
			nanos = datetime.FloorMod(nanos, datetime.Day) * 1000
		}
		if ok {
			return nanos, nil
		} else if lenient {
			return 0, kernel.ErrNull
		}
		return 0, sparkerr.New("CANNOT_PARSE_TIME", "The text '%.200s' is not a valid time. Use `try_to_time` to get NULL instead.", text)
	}))
}

// fieldOfTime returns the hour, the minute or the second of argument i. A unit of 1 gives the microseconds of the minute.
func fieldOfTime(unit int64, i int) func(*Call) ducksql.Expr {
	return func(c *Call) ducksql.Expr {
		if unit == 1 {
			return c.Go(kernel.Of1(func(nanos int64) int64 { return nanos / 1000 % datetime.Minute }), c.Type, c.SQL(i))
		}
		return ducksql.T("$1 // $2 % 60", c.SQL(i), ducksql.Lit(unit*1000))
	}
}

// resolveTimeSum is resolveSum where an operand is a time.
func (o *temporalOp) resolveTimeSum(c *Call) (types.Type, error) {
	if o.op == "+" {
		o.swapped = !isTime(c.Args[0].Type)
	}
	for i, arg := range c.Args {
		if arg.Type == types.Void && o.op == "+" {
			c.Coerce(i, dayToSecond)
		} else if arg.Type == types.Void || arg.Type == types.String && o.op == "-" {
			c.Coerce(i, finestTime)
		}
	}
	o.show = func(left, right string) string { return left + " " + o.op + " " + right }
	t, fromTime := c.Args[o.left()].Type.(types.Time)
	switch by, isInterval := c.Args[o.right()].Type.(types.DayTimeInterval); {
	case fromTime && o.op == "-" && isTime(c.Args[1].Type):
		o.lower = func(_ *Call, end, start ducksql.Expr) ducksql.Expr { return ducksql.T("($1 - $2) // 1000", end, start) }
		return types.DayTimeInterval{Start: types.Hour, End: types.Second}, needTime(c)
	case !fromTime || !isInterval:
		return nil, o.mismatch(c)
	case by.End == types.Second:
		t = finestTime
	}
	c.Nullable = true
	sign, overflow := int64(1), o.fail(sparkerr.New("DATETIME_OVERFLOW", "The result is outside the day."))
	if o.op == "-" {
		sign = -1
	}
	o.by(kernel.Try2(func(nanos, by int64) (int64, error) {
		micros := nanos/1000 + sign*by
		return micros * 1000, errorIfNot(micros >= 0 && micros < datetime.Day, overflow)
	}))
	return t, needTime(c)
}

// lowerDateAtTime is make_timestamp of a date, a time and perhaps a zone.
func lowerDateAtTime(c *Call) ducksql.Expr {
	zones := fixedText(zoneFor(c, c.Type), nil)
	if len(c.Args) > 2 {
		zones = loadText(c, 2, datetime.LoadZone)
	}
	return c.Kernel(kernel.Rows(func(args []*vector.Vector) func(int) (int64, error) {
		f, zoneAt := fieldColumns(args[:2]), zones(args)
		return func(i int) (int64, error) {
			zone, err := zoneAt(i)
			if err != nil {
				return 0, err
			}
			instant, ok := datetime.Instant(f[0][i], f[1][i]/1000, zone)
			return instant, errorIfNot(ok, datetimeOverflow(c.Type))
		}
	}))
}

func displayMakeTimestamp(c *Call, args []string) string {
	switch {
	case c.Name == "try_make_timestamp":
		return c.Written(c.Name, args[:min(len(args), 6)]) // Spark leaves the zone out of this one
	case len(args) > 3 || c.Name == "make_timestamp_ntz":
		return c.Written(c.Name, args)
	case c.Name == "try_make_timestamp_ntz":
		return c.Name + "(" + c.Written("make_timestamp_ntz", args) + ")"
	}
	return c.Written("make_timestamp", args)
}
