package builtin

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func datetimeFuncs() []Func {
	funcs := slices.Concat(currentTimeFuncs(), datetimeFieldFuncs(), calendarFuncs(), datetimeTextFuncs(),
		makeDatetimeFuncs(), epochFuncs(), timeZoneFuncs(), timeWindowFuncs(), timeFuncs())
	for i, f := range funcs {
		funcs[i].Lower = func(c *Call) ducksql.Expr { return ifFinite(c, f.Lower(c)) }
	}
	return funcs
}

// ifFinite refuses the first and last values of the date and timestamp types, unless sql is a
// kernel's alone. DuckDB takes those for infinity, so that year() would give null.
func ifFinite(c *Call, sql ducksql.Expr) ducksql.Expr {
	if isAllGo(c, sql) {
		return sql
	}
	var branches []ducksql.Expr
	for _, arg := range c.Args {
		if coerce.IsDatetime(arg.Type) && !isFiniteLiteral(arg.SQL) {
			branches = append(branches, ducksql.F("isinf", arg.SQL), c.Raise(c.Type, func([]any) error {
				return sparkerr.Unsupported("`%s` of the first or the last value of the type %s", c.Name, Quoted(arg.Type))
			}, arg.SQL))
		}
	}
	if branches == nil {
		return sql
	}
	return ducksql.When(append(branches, ducksql.As(sql, c.Type))...)
}

// isAllGo reports whether nothing but kernels leads from the call's arguments to sql.
func isAllGo(c *Call, sql ducksql.Expr) bool {
	k, ok := sql.(*ducksql.Kernel)
	return ok && !slices.ContainsFunc(k.Args, func(arg ducksql.Expr) bool { return !slices.Contains(c.AllSQL(), arg) && !isAllGo(c, arg) })
}

func isFiniteLiteral(sql ducksql.Expr) bool {
	l, ok := sql.(*ducksql.Literal)
	return ok && !slices.Contains([]any{int32(math.MaxInt32), int32(-math.MaxInt32), int64(math.MaxInt64), int64(-math.MaxInt64)}, l.Value)
}

func currentTimeFuncs() []Func {
	current := func(f Func, t types.Type, value func(now int64, zone *time.Location) any) Func {
		f.Result, f.Traits = Always(t), Safe
		f.Lower = func(c *Call) ducksql.Expr {
			return &ducksql.Literal{Type: t, Value: value(c.Conf.Now.UnixMicro(), c.Conf.Zone)}
		}
		return f
	}
	return []Func{
		current(Func{
			Name: "current_date", Aliases: []string{"curdate"}, Display: Named("current_date"),
			Doc:      "returns the date in the session's time zone when the query started.",
			Examples: []Example{{"current_date() = date(now())", "true"}},
		}, types.Date, func(now int64, zone *time.Location) any { return datetime.DateOf(now, zone) }),
		current(Func{
			Name: "current_timestamp", Aliases: []string{"now"},
			Doc:      "returns the instant at which the query started.",
			Examples: []Example{{"current_timestamp() = now()", "true"}},
		}, types.Timestamp, func(now int64, _ *time.Location) any { return now }),
		current(Func{
			Name:     "localtimestamp",
			Doc:      "returns the wall-clock time in the session's time zone when the query started.",
			Examples: []Example{{"typeof(localtimestamp())", "timestamp_ntz"}},
		}, types.TimestampNTZ, func(now int64, zone *time.Location) any { return datetime.ToLocal(now, zone) }),
		current(Func{
			Name:     "current_timezone",
			Doc:      "returns the session's time zone.",
			Examples: []Example{{"current_timezone()", "UTC"}},
		}, types.String, func(_ int64, zone *time.Location) any { return datetime.ZoneID(zone) }),
	}
}

// loadedText gives each row of a batch the loaded form of a string argument, such as a zone or a pattern.
type loadedText[T any] func(args []*vector.Vector) func(row int) (T, error)

// maxLoadedTexts bounds what a batch remembers.
const maxLoadedTexts = 32

// loadText loads argument i once if it is a constant, and otherwise once for each value in a batch.
func loadText[T any](c *Call, i int, load func(string) (T, error)) loadedText[T] {
	if text, ok := Known[string](c, i); ok {
		return fixedText(load(text))
	}
	return func(args []*vector.Vector) func(int) (T, error) {
		loaded := map[string]T{}
		return func(row int) (T, error) {
			text := args[i].String(row)
			if value, ok := loaded[text]; ok {
				return value, nil
			}
			value, err := load(text)
			if err == nil && len(loaded) < maxLoadedTexts {
				loaded[text] = value
			}
			return value, err
		}
	}
}

func fixedText[T any](value T, err error) loadedText[T] {
	return func([]*vector.Vector) func(int) (T, error) {
		return func(int) (T, error) { return value, err }
	}
}

// withText is a kernel on argument i and the loaded form of another.
//
//go:noinline
func withText[A, R vector.Scalar, T any](i int, text loadedText[T], f func(A, T) (R, error)) kernel.Func {
	return kernel.Rows(func(args []*vector.Vector) func(int) (R, error) {
		values, load := vector.Slice[A](args[i]), text(args)
		return func(row int) (result R, err error) {
			loaded, err := load(row)
			if err != nil {
				return result, err
			}
			return f(values[row], loaded)
		}
	})
}

// nullableUnlessANSI is the Result of a function that gives null in place of an error with ANSI mode off.
func nullableUnlessANSI(t types.Type) func(*Call) (types.Type, error) {
	return func(c *Call) (types.Type, error) {
		c.Nullable = c.Nullable || lenientCall(c)
		return t, nil
	}
}

// lenientCall reports whether c gives null for bad input.
func lenientCall(c *Call) bool { return !c.Conf.ANSI || strings.HasPrefix(c.Func.Name, "try_") }

func epochFuncs() []Func {
	toEpoch := func(name, unit string, size int64, want string) Func {
		return Func{
			Name: name, Doc: "returns the " + unit + " from 1970-01-01 00:00:00 UTC to a timestamp, rounded down.",
			Params: []Param{{Name: "timestamp", Type: coerce.Only(Timestamp)}}, Result: Always(types.Long), Traits: Safe,
			Lower:    Kernel(kernel.Of1(func(micros int64) int64 { return datetime.FloorDiv(micros, size) })),
			Examples: []Example{{name + "(TIMESTAMP '1970-01-01 00:01:02.345678')", want}},
		}
	}
	fromEpoch := func(name, unit string, size int64, want string) Func {
		return Func{
			Name: name, Doc: "returns the timestamp that is n " + unit + " after 1970-01-01 00:00:00 UTC.",
			Params: []Param{{Name: "n", Type: Integral}}, Result: Always(types.Timestamp),
			Lower:    func(c *Call) ducksql.Expr { return c.Kernel(unitsToTimestamp(size)) },
			Examples: []Example{{name + "(90500)", want}},
		}
	}
	return []Func{
		toEpoch("unix_seconds", "seconds", datetime.Second, "62"),
		toEpoch("unix_millis", "milliseconds", datetime.Milli, "62345"),
		toEpoch("unix_micros", "microseconds", 1, "62345678"),
		fromEpoch("timestamp_millis", "milliseconds", datetime.Milli, "1970-01-01 00:01:30.5"),
		fromEpoch("timestamp_micros", "microseconds", 1, "1970-01-01 00:00:00.0905"),
		{
			Name:   "timestamp_seconds",
			Doc:    "returns the timestamp that is n seconds after 1970-01-01 00:00:00 UTC. n may have a fraction.",
			Params: []Param{{Name: "n", Type: coerce.Only(Numeric)}},
			Result: func(c *Call) (types.Type, error) {
				if coerce.IsFloating(c.Args[0].Type) {
					c.Coerce(0, types.Double)
					c.Nullable = true
				}
				return types.Timestamp, nil
			},
			Lower:    func(c *Call) ducksql.Expr { return c.Kernel(secondsToTimestamp(c.Args[0].Type)) },
			Examples: []Example{{"timestamp_seconds(86400.25)", "1970-01-02 00:00:00.25"}},
		}, {
			Name: "unix_date", Doc: "returns the days from 1970-01-01 to a date.",
			Params: []Param{{Name: "date", Type: coerce.Only(Date)}}, Result: Always(types.Int), Traits: Safe,
			Lower:    SQL("$1 - DATE '1970-01-01'"),
			Examples: []Example{{"unix_date(DATE '1971-01-01')", "365"}},
		}, {
			Name: "date_from_unix_date", Doc: "returns the date that is a number of days after 1970-01-01.",
			Params: []Param{{Name: "days", Type: Int}}, Result: Always(types.Date), Traits: Safe,
			Lower:    Native("make_date"),
			Examples: []Example{{"date_from_unix_date(-1)", "1969-12-31"}},
		},
	}
}

func unitsToTimestamp(size int64) kernel.Func {
	overflow := datetimeOverflow(types.Timestamp)
	return kernel.Try1(func(n int64) (int64, error) {
		micros, ok := addProduct(0, n, size)
		return micros, errorIfNot(ok, overflow)
	})
}

func secondsToTimestamp(from types.Type) kernel.Func {
	if from == types.Double {
		return kernel.Try1(func(seconds float64) (int64, error) {
			return saturatedLong(seconds * 1e6), errorIfNot(!math.IsNaN(seconds) && !math.IsInf(seconds, 0), kernel.ErrNull)
		})
	}
	t, ok := from.(types.Decimal)
	if !ok {
		return unitsToTimestamp(datetime.Second)
	}
	inexact := sparkerr.New("DATETIME_OVERFLOW", "A timestamp cannot hold this number of seconds exactly.")
	return kernel.Try1(func(seconds vector.Int128) (int64, error) {
		wide, fits := decimal.Rescale(seconds, t.Scale, types.Decimal{Precision: 19, Scale: 6})
		back, _ := decimal.Rescale(wide, 6, t)
		micros, narrow := wide.Int64()
		return micros, errorIfNot(fits && narrow && back == seconds, inexact)
	})
}

func timeZoneFuncs() []Func {
	shift := func(convert func(int64, *time.Location) (int64, bool)) func(*Call) ducksql.Expr {
		return func(c *Call) ducksql.Expr {
			// Spark looks up a constant zone even if no row needs it.
			if name, known := Known[string](c, 1); known && !c.Args[0].constant() {
				if _, err := datetime.LoadZone(name); err != nil {
					return c.Refuse(err)
				}
			}
			overflow := datetimeOverflow(c.Type)
			return c.Kernel(withText(0, loadText(c, 1, datetime.LoadZone), func(micros int64, zone *time.Location) (int64, error) {
				micros, ok := convert(micros, zone)
				return micros, errorIfNot(ok, overflow)
			}))
		}
	}
	params := []Param{{Name: "timestamp", Type: Timestamp}, {Name: "timezone", Type: String}}
	return []Func{{
		Name: "from_utc_timestamp", GoName: "FromUTCTimestamp",
		Doc:    "moves a timestamp by the offset of timezone, so that in UTC it reads as that zone's clocks did.",
		Params: params, Result: Always(types.Timestamp),
		Lower: shift(func(micros int64, zone *time.Location) (int64, bool) {
			return datetime.Convert(micros, time.UTC, zone)
		}),
		Examples: []Example{{"from_utc_timestamp('2031-07-01 12:00:00', 'Asia/Kolkata')", "2031-07-01 17:30:00"}},
	}, {
		Name: "to_utc_timestamp", GoName: "ToUTCTimestamp",
		Doc:    "is the inverse of from_utc_timestamp: it takes a timestamp's reading in UTC as a time in timezone.",
		Params: params, Result: Always(types.Timestamp),
		Lower: shift(func(micros int64, zone *time.Location) (int64, bool) {
			return datetime.Convert(micros, zone, time.UTC)
		}),
		Examples: []Example{{"to_utc_timestamp('2031-07-01 12:00:00', 'Europe/Kyiv')", "2031-07-01 09:00:00"}},
	}, {
		Name: "convert_timezone",
		Doc: "returns what clocks in targetTz show when those in sourceTz show sourceTs. " +
			"Given two arguments, it takes them as targetTz and sourceTs, in the session's time zone.",
		Params: []Param{{Name: "sourceTz", Type: String}, {Name: "targetTz"}, {Name: "sourceTs", Optional: true}},
		Result: func(c *Call) (types.Type, error) {
			last := len(c.Args) - 1
			return types.TimestampNTZ, cmp.Or(c.Want(last-1, String), c.Want(last, TimestampNTZ))
		},
		Display: func(c *Call, args []string) string {
			return c.Written(c.Name, append([]string{"current_timezone()"}[:3-len(args)], args...))
		},
		Lower:    lowerConvertTimezone,
		Examples: []Example{{"convert_timezone('Asia/Tokyo', '-03:00', '2031-01-01 06:00:00')", "2030-12-31 18:00:00"}},
	}}
}

func lowerConvertTimezone(c *Call) ducksql.Expr {
	last, overflow := len(c.Args)-1, datetimeOverflow(c.Type)
	sources, targets := fixedText(c.Conf.Zone, nil), loadText(c, last-1, datetime.LoadZone)
	if last == 2 {
		sources = loadText(c, 0, datetime.LoadZone)
	}
	return c.Kernel(kernel.Rows(func(args []*vector.Vector) func(int) (int64, error) {
		times, source, target := vector.Slice[int64](args[last]), sources(args), targets(args)
		return func(i int) (int64, error) {
			from, fromErr := source(i)
			to, toErr := target(i)
			if err := cmp.Or(fromErr, toErr); err != nil {
				return 0, err
			}
			micros, ok := datetime.Convert(times[i], from, to)
			return micros, errorIfNot(ok, overflow)
		}
	}))
}
