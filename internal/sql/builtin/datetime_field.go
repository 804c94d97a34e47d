package builtin

import (
	"slices"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/interval"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func datetimeFieldFuncs() []Func {
	ofDate := func(name, goName, what string, field *datetime.DateField, want string) Func {
		return Func{
			Name: name, GoName: goName, Doc: "returns " + what + ".",
			Params: []Param{{Name: "date", Type: Date}}, Result: Always(types.Int), Traits: Safe,
			Lower: lowerDateField(field, 0), Examples: []Example{{name + "(DATE '2032-08-15')", want}},
		}
	}
	ofClock := func(name string, unit int64, want string) Func {
		return Func{
			Name: name, Doc: "returns the " + name + " of a time, or of a timestamp in the session's time zone.",
			Params: []Param{{Name: "timestamp"}}, Traits: Safe, Lower: lowerExtract,
			Result: func(c *Call) (types.Type, error) {
				if c.State = lowerClockField(unit, 0); isTime(c.Args[0].Type) {
					c.State = fieldOfTime(unit, 0)
					return types.Int, needTime(c)
				}
				return types.Int, c.Want(0, AnyTimestamp)
			},
			Examples: []Example{{name + "('2032-08-15 21:43:05.9')", want}},
		}
	}
	nameOf := func(name, goName, what, pattern, want string) Func {
		return Func{
			Name: name, GoName: goName, Doc: "returns the first three letters of the English name of a date's " + what + ".",
			Params: []Param{{Name: "date", Type: Date}}, Result: Always(types.String), Traits: Safe,
			Lower: SQL("strftime($1, '" + pattern + "')"), Examples: []Example{{name + "(DATE '2032-08-15')", want}},
		}
	}
	extractParams := []Param{{Name: "field"}, {Name: "source"}}
	return []Func{
		ofDate("year", "", "the year of a date", datetime.Year, "2032"),
		ofDate("quarter", "", "the quarter of a date, from 1 to 4", datetime.Quarter, "3"),
		ofDate("month", "", "the month of a date, from 1 to 12", datetime.Month, "8"),
		ofDate("day", "", "the day of the month", datetime.DayOfMonth, "15"),
		ofDate("dayofmonth", "DayOfMonth", "the day of the month", datetime.DayOfMonth, "15"),
		ofDate("dayofyear", "DayOfYear", "the day of the year, from 1", datetime.DayOfYear, "228"),
		ofDate("dayofweek", "DayOfWeek", "the day of the week, from 1 for Sunday to 7 for Saturday", datetime.DayOfWeek, "1"),
		ofDate("weekday", "", "the day of the week, from 0 for Monday to 6 for Sunday", datetime.WeekdayFrom0, "6"),
		ofDate("weekofyear", "WeekOfYear", "the ISO 8601 week of a date, from 1 to 53", datetime.ISOWeek, "33"),
		ofClock("hour", datetime.Hour, "21"), ofClock("minute", datetime.Minute, "43"), ofClock("second", datetime.Second, "5"),
		nameOf("dayname", "DayName", "day of the week", "%a", "Sun"),
		nameOf("monthname", "MonthName", "month", "%b", "Aug"),
		{
			Name: "extract",
			Doc: "returns a field of a date, a timestamp or an interval: YEAR, YEAROFWEEK, QUARTER, MONTH, WEEK, DAY, " +
				"DAYOFWEEK, DAYOFWEEK_ISO, DOY, HOUR, MINUTE or SECOND, the last with its fraction.",
			Params: extractParams, Result: extractResult, Lower: lowerExtract, Traits: Safe, Display: displayExtract,
			Examples: []Example{
				{"extract(SECOND FROM TIMESTAMP '2032-08-15 21:43:05.9')", "5.900000"},
				{"extract(HOUR FROM INTERVAL '2 07:30' DAY TO MINUTE)", "7"},
			},
		}, {
			Name: "date_part", Aliases: []string{"datepart"}, Doc: "is extract with the field as a string.",
			Params: extractParams, Result: extractResult, Lower: lowerExtract, Traits: Safe, Display: displayExtract,
			Examples: []Example{{"date_part('doy', DATE '2032-12-31')", "366"}},
		},
	}
}

func lowerDateField(field *datetime.DateField, arg int) func(*Call) ducksql.Expr {
	return func(c *Call) ducksql.Expr { return c.Go(kernel.Loop1(field.Fill), types.Int, c.SQL(arg)) }
}

//go:noinline
func lowerClockField(unit int64, arg int) func(*Call) ducksql.Expr {
	return func(c *Call) ducksql.Expr {
		zone := zoneFor(c, c.Args[arg].Type)
		return c.Go(kernel.Loop1(func(results []int32, times []int64) {
			if zone != time.UTC {
				times = slices.Clone(times)
				for i, micros := range times {
					times[i] = datetime.ToLocal(micros, zone)
				}
			}
			datetime.FillClockField(results, times, unit)
		}), types.Int, c.SQL(arg))
	}
}

// wallClockSQL returns a timestamp argument as clocks in the session's zone show it.
func wallClockSQL(c *Call, i int) ducksql.Expr {
	zone := zoneFor(c, c.Args[i].Type)
	if zone == time.UTC {
		return c.SQL(i)
	}
	return c.Go(kernel.Of1(func(micros int64) int64 { return datetime.ToLocal(micros, zone) }), types.TimestampNTZ, c.SQL(i))
}

func displayExtract(c *Call, args []string) string {
	if c.Name == "date_part" {
		return c.Written(c.Name, args)
	}
	return c.Name + "(" + args[0] + " FROM " + args[1] + ")"
}

// extractUnit returns the unit for a field that intervals have too.
func extractUnit(field string) (types.Unit, bool) {
	switch field {
	case "YEAR", "Y", "YEARS", "YR", "YRS":
		return types.Year, true
	case "MONTH", "MON", "MONS", "MONTHS":
		return types.Month, true
	case "DAY", "D", "DAYS":
		return types.Day, true
	case "HOUR", "H", "HOURS", "HR", "HRS":
		return types.Hour, true
	case "MINUTE", "M", "MIN", "MINS", "MINUTES":
		return types.Minute, true
	case "SECOND", "S", "SEC", "SECONDS", "SECS":
		return types.Second, true
	}
	return 0, false
}

// extractDateFields holds the fields that only dates have.
var extractDateFields = map[string]*datetime.DateField{
	"YEAROFWEEK": datetime.ISOYear, "QUARTER": datetime.Quarter, "QTR": datetime.Quarter, "DOY": datetime.DayOfYear,
	"WEEK": datetime.ISOWeek, "W": datetime.ISOWeek, "WEEKS": datetime.ISOWeek,
	"DAYOFWEEK": datetime.DayOfWeek, "DOW": datetime.DayOfWeek, "DAYOFWEEK_ISO": datetime.ISODayOfWeek, "DOW_ISO": datetime.ISODayOfWeek,
}

var secondsOfMinute = types.Decimal{Precision: 8, Scale: 6}

func lowerExtract(c *Call) ducksql.Expr { return c.State.(func(*Call) ducksql.Expr)(c) }

func extractResult(c *Call) (types.Type, error) {
	value, known := c.Value(0)
	if t := c.Args[0].Type; !known || t != types.String && t != types.Void {
		return nil, sparkerr.New("NON_FOLDABLE_ARGUMENT", "The `field` of `%s` must be a constant string.", c.Name)
	}
	if value == nil {
		c.State, c.Nullable = func(*Call) ducksql.Expr { return ducksql.Null(types.Double) }, true
		return types.Double, nil
	}
	field, source := strings.ToUpper(value.(string)), c.Args[1].Type
	unit, isUnit := extractUnit(field)
	switch dateField, isDateField := extractDateFields[field]; {
	case isUnit && intervalHas(source, unit):
		return extractFromInterval(c, unit), nil
	case isTime(source) && unit == types.Second:
		c.State = fieldOfTime(1, 1)
		return secondsOfMinute, needTime(c)
	case isTime(source) && unit > types.Day:
		c.State = fieldOfTime(interval.Size(unit), 1)
		return types.Int, needTime(c)
	case isAnyInterval(source) || isTime(source) || !isUnit && !isDateField:
		return nil, sparkerr.New("INVALID_EXTRACT_FIELD", "The type %s has no field `%s`.", Quoted(source), value)
	case isDateField:
		c.State = lowerDateField(dateField, 1)
	case unit <= types.Day:
		fields := map[types.Unit]*datetime.DateField{types.Year: datetime.Year, types.Month: datetime.Month, types.Day: datetime.DayOfMonth}
		c.State = lowerDateField(fields[unit], 1)
	case unit == types.Second:
		c.State = func(c *Call) ducksql.Expr {
			// Offsets are whole seconds, but not all are whole minutes.
			ofMinute := func(micros int64) int64 { return datetime.FloorMod(micros, datetime.Minute) }
			return c.Go(kernel.Of1(ofMinute), c.Type, wallClockSQL(c, 1))
		}
		return secondsOfMinute, c.Want(1, AnyTimestamp)
	default:
		c.State = lowerClockField(interval.Size(unit), 1)
		return types.Int, c.Want(1, AnyTimestamp)
	}
	return types.Int, c.Want(1, Date)
}

func intervalHas(t types.Type, unit types.Unit) bool {
	switch t := t.(type) {
	case types.YearMonthInterval:
		return t.Start <= unit && unit <= t.End
	case types.DayTimeInterval:
		return t.Start <= unit && unit <= t.End
	default:
	}
	return t == types.CalendarInterval
}

func extractFromInterval(c *Call, unit types.Unit) types.Type {
	size := interval.Size(unit)
	t, part := types.Type(types.Byte), func(n int64) int64 { return n % interval.Size(unit-1) / size }
	switch unit {
	case types.Year, types.Day:
		t, part = types.Int, func(n int64) int64 { return n / size }
	case types.Second:
		t, part = secondsOfMinute, func(n int64) int64 { return n % datetime.Minute }
	default:
	}
	run := kernel.Of1(part)
	if !coerce.IsANSIInterval(c.Args[1].Type) {
		run = kernel.Of1(func(v vector.Interval) int64 {
			switch {
			case unit < types.Day:
				return part(int64(v.Months))
			case unit == types.Day:
				return int64(v.Days) + part(v.Micros)
			}
			return part(v.Micros)
		})
	}
	c.State = func(c *Call) ducksql.Expr { return c.Go(run, t, c.SQL(1)) }
	return t
}
