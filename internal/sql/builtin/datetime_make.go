package builtin

import (
	"cmp"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func makeDatetimeFuncs() []Func {
	counts := func(names ...string) []Param {
		params := make([]Param, len(names))
		for i, name := range names {
			params[i] = Param{Name: name, Type: Int, Default: Default(0)}
			if seconds := (types.Decimal{Precision: 18, Scale: 6}); name == "secs" {
				params[i].Type, params[i].Default = coerce.To(seconds), &ducksql.Literal{Type: seconds, Value: vector.Int128{}}
			}
		}
		return params
	}
	calendar := []string{"years", "months", "weeks", "days", "hours", "mins", "secs"}
	tryCalendar := counts(calendar...)
	tryCalendar[0].Default = nil
	funcs := []Func{{
		Name: "make_date", Doc: "returns the date with these fields.",
		Params: []Param{{Name: "year", Type: Int}, {Name: "month", Type: Int}, {Name: "day", Type: Int}},
		Result: nullableUnlessANSI(types.Date), Lower: lowerMakeDate,
		Examples: []Example{{"make_date(2032, 2, 29)", "2032-02-29"}},
	}, {
		Name: "make_interval", Doc: "returns a calendar interval, which keeps months, days and time apart.",
		Params: counts(calendar...), Result: nullableUnlessANSI(types.CalendarInterval), Lower: lowerMakeInterval,
		Examples: []Example{{"make_interval(0, 14, 1, 2, 0, 90)", "1 years 2 months 9 days 1 hours 30 minutes"}},
	}, {
		Name: "try_make_interval", Doc: "is make_interval, with null for an overflow.",
		Params: tryCalendar, Result: nullableUnlessANSI(types.CalendarInterval), Lower: lowerMakeInterval,
		Examples: []Example{{"try_make_interval(200000000) IS NULL", "true"}},
	}, {
		Name: "make_ym_interval", GoName: "MakeYMInterval", Doc: "returns a year-month interval.",
		Params: counts("years", "months"), Result: Always(yearToMonth), Lower: lowerMakeANSIInterval(12, 1),
		Examples: []Example{{"make_ym_interval(3, -5)", "INTERVAL '2-7' YEAR TO MONTH"}},
	}, {
		Name: "make_dt_interval", GoName: "MakeDTInterval", Doc: "returns a day-time interval.",
		Params: counts("days", "hours", "mins", "secs"), Result: Always(dayToSecond),
		Lower:    lowerMakeANSIInterval(datetime.Day, datetime.Hour, datetime.Minute, 1),
		Examples: []Example{{"make_dt_interval(2, 25, 0, 1.5)", "INTERVAL '3 01:00:01.5' DAY TO SECOND"}},
	}}
	for _, f := range []Func{
		makeTimestampFunc("", "", types.Timestamp,
			"in timezone or else the session's. Given only a date, it returns the start of that day."),
		makeTimestampFunc("_ltz", "LTZ", types.Timestamp, "in timezone or else the session's."),
		makeTimestampFunc("_ntz", "NTZ", types.TimestampNTZ, "without a time zone."),
	} {
		try := f
		try.Name, try.GoName, try.Doc = "try_"+f.Name, "Try"+f.GoName, "is "+f.Name+", with null for a field out of range."
		try.Examples = []Example{{try.Name + "(2032, 4, 31, 0, 0, 0) IS NULL", "true"}}
		funcs = append(funcs, f, try)
	}
	return funcs
}

func makeTimestampFunc(suffix, goSuffix string, t types.Type, doc string) Func {
	f := Func{
		Name: "make_timestamp" + suffix, GoName: "MakeTimestamp" + goSuffix,
		Doc:    "returns the timestamp with these fields, or of a date and a time, " + doc,
		Result: func(c *Call) (types.Type, error) { return madeType(c, t), bindMakeTimestamp(c) }, Lower: lowerMakeTimestamp,
		Display: displayMakeTimestamp,
	}
	for i, name := range []string{"year", "month", "day", "hour", "min", "sec"} {
		f.Params = append(f.Params, Param{Name: name, Optional: i > 1 || i > 0 && suffix == ""})
	}
	if t == types.Timestamp {
		f.Params = append(f.Params, Param{Name: "timezone", Type: String, Optional: true})
	}
	f.Examples = []Example{{f.Name + "(2032, 8, 15, 21, 43, 5.25)", "2032-08-15 21:43:05.25"}}
	return f
}

// madeType follows the setting only for the form with six or seven fields.
func madeType(c *Call, t types.Type) types.Type {
	if len(c.Args) < 6 {
		return t
	}
	return namedType(c, t)
}

func bindMakeTimestamp(c *Call) error {
	switch len(c.Args) {
	case 1:
		return c.Want(0, coerce.Only(Date))
	case 2, 3:
		if ntz := strings.HasSuffix(c.Func.Name, "_ntz"); ntz && len(c.Args) > 2 {
			return c.WrongArity("2 or 6")
		} else if c.Nullable = c.Nullable || ntz; len(c.Args) > 2 {
			return cmp.Or(c.Want(0, coerce.Only(Date)), c.Want(1, anyTime), c.Want(2, String))
		}
		return cmp.Or(c.Want(0, coerce.Only(Date)), c.Want(1, anyTime))
	case 4, 5:
		return c.WrongArity("1, 2, 3, 6 or 7")
	}
	c.Nullable = c.Nullable || lenientCall(c)
	return cmp.Or(c.Want(0, Int), c.Want(1, Int), c.Want(2, Int), c.Want(3, Int), c.Want(4, Int),
		c.Want(5, coerce.To(types.Decimal{Precision: 16, Scale: 6})))
}

func validDateFields(year, month, day int64) bool {
	return max(year, -year) < 1e9 && datetime.ValidDate(int(year), int(month), int(day))
}

const fieldOutOfBounds = "DATETIME_FIELD_OUT_OF_BOUNDS.WITH_SUGGESTION"

func lowerMakeDate(c *Call) ducksql.Expr {
	lenient, overflow := lenientCall(c), datetimeOverflow(types.Date)
	return c.Kernel(kernel.Try3(func(year, month, day int32) (int32, error) {
		switch {
		case validDateFields(int64(year), int64(month), int64(day)):
			days := datetime.Days(int(year), int(month), int(day))
			return int32(days), errorIfNot(fitsInt32(days), overflow)
		case lenient:
			return 0, kernel.ErrNull
		}
		return 0, sparkerr.New(fieldOutOfBounds, "There is no date with the year %d, the month %d and the day %d.", year, month, day)
	}))
}

// fieldColumns reads integers, and decimals as their unscaled values.
func fieldColumns(args []*vector.Vector) [][]int64 {
	columns := make([][]int64, len(args))
	for i, arg := range args {
		columns[i] = vector.Slice[int64](arg)
	}
	return columns
}

func lowerMakeTimestamp(c *Call) ducksql.Expr {
	switch len(c.Args) {
	case 1:
		return c.Cast(c.Args[0], c.Type).SQL
	case 2, 3:
		return lowerDateAtTime(c)
	}
	zones, lenient := fixedText(zoneFor(c, c.Type), nil), lenientCall(c)
	if len(c.Args) == 7 && c.Type == types.Timestamp {
		zones = loadText(c, 6, datetime.LoadZone)
	}
	return c.Kernel(kernel.Rows(func(args []*vector.Vector) func(int) (int64, error) {
		f, zoneAt := fieldColumns(args[:6]), zones(args)
		return func(i int) (int64, error) {
			zone, err := zoneAt(i)
			if err != nil {
				return 0, err
			}
			return makeTimestamp(f[0][i], f[1][i], f[2][i], f[3][i], f[4][i], f[5][i], zone, lenient)
		}
	}))
}

func makeTimestamp(year, month, day, hour, minute, micros int64, zone *time.Location, lenient bool) (int64, error) {
	// A leap second, 60 exactly, is the start of the next minute.
	switch {
	case validDateFields(year, month, day) && uint64(hour) < 24 && uint64(minute) < 60 && micros >= 0 && micros <= datetime.Minute:
	case lenient:
		return 0, kernel.ErrNull
	case micros > datetime.Minute && micros < datetime.Minute+datetime.Second:
		return 0, sparkerr.New("INVALID_FRACTION_OF_SECOND", "The second 60 cannot have a fraction.")
	default:
		return 0, sparkerr.New(fieldOutOfBounds,
			"There is no time %d-%02d-%02d %02d:%02d:%02g. Use `try_make_timestamp` to get NULL instead.",
			year, month, day, hour, minute, float64(micros)/1e6)
	}
	instant, ok := datetime.Instant(datetime.Days(int(year), int(month), int(day)), hour*datetime.Hour+minute*datetime.Minute+micros, zone)
	if !ok {
		return 0, datetimeOverflow(types.Timestamp)
	}
	return instant, nil
}

// weightedSum adds up row i of columns, each times its weight, and reports whether no step overflows.
func weightedSum(columns [][]int64, i int, weights ...int64) (sum int64, ok bool) {
	for j, weight := range weights {
		if sum, ok = addProduct(sum, columns[j][i], weight); !ok {
			break
		}
	}
	return sum, ok
}

func lowerMakeInterval(c *Call) ducksql.Expr {
	overflow := errorUnless(lenientCall(c), calendarOverflow())
	return c.Kernel(kernel.Rows(func(args []*vector.Vector) func(int) (vector.Interval, error) {
		f := fieldColumns(args)
		return func(i int) (vector.Interval, error) {
			ofYears, ofWeeks := f[0][i]*12, f[2][i]*7
			months, days := ofYears+f[1][i], ofWeeks+f[3][i]
			micros, ok := weightedSum(f[4:], i, datetime.Hour, datetime.Minute, 1)
			ok = ok && fitsInt32(ofYears) && fitsInt32(ofWeeks) && fitsInt32(months) && fitsInt32(days)
			return vector.Interval{Months: int32(months), Days: int32(days), Micros: micros}, errorIfNot(ok, overflow)
		}
	}))
}

func lowerMakeANSIInterval(weights ...int64) func(*Call) ducksql.Expr {
	return func(c *Call) ducksql.Expr {
		fits, overflow := fitsInterval(c.Type), intervalOverflow()
		return c.Kernel(kernel.Rows(func(args []*vector.Vector) func(int) (int64, error) {
			columns := fieldColumns(args)
			return func(i int) (int64, error) {
				sum, ok := weightedSum(columns, i, weights...)
				return sum, errorIfNot(ok && fits(sum), overflow)
			}
		}))
	}
}
