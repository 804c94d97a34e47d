package builtin

import (
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

const unixTimePattern = "yyyy-MM-dd HH:mm:ss"

var textOrDatetime = coerce.OneOf(String, Date, Timestamp, TimestampNTZ)

func datetimeTextFuncs() []Func {
	parse := func(name, goName string, t types.Type, doc string, example Example) Func {
		return Func{
			Name: name, GoName: goName, Doc: doc,
			Params: []Param{{Name: "str"}, {Name: "fmt", Type: String, Optional: true}},
			Result: func(c *Call) (types.Type, error) { return namedType(c, t), bindToDatetime(c, namedType(c, t)) },
			Lower:  lowerToDatetime, Examples: []Example{example},
		}
	}
	const how = " by the datetime pattern fmt, or without one as a cast does."
	return []Func{
		parse("to_date", "", types.Date, "reads a date"+how,
			Example{"to_date('15/Aug/2032', 'dd/MMM/yyyy')", "2032-08-15"}),
		parse("try_to_date", "", types.Date, "is to_date, with null for a text that it cannot read.",
			Example{"try_to_date('2031-02-29') IS NULL", "true"}),
		parse("to_timestamp", "", types.Timestamp, "reads a timestamp"+how,
			Example{"to_timestamp('15.8.2032 9:43 PM', 'd.M.y h:mm a')", "2032-08-15 21:43:00"}),
		parse("try_to_timestamp", "", types.Timestamp, "is to_timestamp, with null for a text that it cannot read.",
			Example{"try_to_timestamp('25:00', 'HH:mm') IS NULL", "true"}),
		parse("to_timestamp_ltz", "ToTimestampLTZ", types.Timestamp, "reads a timestamp"+how,
			Example{"to_timestamp_ltz('2032-08-15 12:00:00+02:00')", "2032-08-15 10:00:00"}),
		parse("to_timestamp_ntz", "ToTimestampNTZ", types.TimestampNTZ, "reads a timestamp without a time zone"+how,
			Example{"to_timestamp_ntz('2032-08-15 12:00:00+02:00')", "2032-08-15 12:00:00"}),
		{
			Name: "date_format", Doc: "prints a timestamp by the datetime pattern fmt, in the session's time zone.",
			Params: []Param{{Name: "timestamp", Type: Timestamp}, {Name: "fmt", Type: String}},
			Result: Always(types.String), Lower: lowerDateFormat(1),
			Examples: []Example{{"date_format('2032-08-15 21:43:05', 'EEE d MMM, h:mm a')", "Sun 15 Aug, 9:43 PM"}},
		}, {
			Name: "from_unixtime", GoName: "FromUnixTime",
			Doc:    "prints seconds since 1970 by the datetime pattern fmt, in the session's time zone.",
			Params: []Param{{Name: "unix_time", Type: Long}, {Name: "fmt", Type: String, Default: Default(unixTimePattern)}},
			Result: Always(types.String), Nulls: MaybeNull, Lower: lowerDateFormat(datetime.Second),
			Examples: []Example{{"from_unixtime(2000000000)", "2033-05-18 03:33:20"}},
		}, {
			Name: "to_unix_timestamp",
			Doc:  "returns the seconds since 1970 of a date, a timestamp, or a text in the datetime pattern fmt.",
			Params: []Param{{Name: "timeExp", Type: coerce.Only(textOrDatetime)},
				{Name: "fmt", Type: coerce.Only(String), Default: Default(unixTimePattern)}},
			Result: nullableUnlessANSI(types.Long), Lower: lowerUnixTimestamp,
			Examples: []Example{{"to_unix_timestamp('19700102', 'yyyyMMdd')", "86400"}},
		}, {
			Name: "unix_timestamp", Doc: "is to_unix_timestamp, of the instant at which the query started if it has no argument.",
			Params: []Param{
				{Name: "timeExp", Type: coerce.Only(textOrDatetime), Optional: true},
				{Name: "fmt", Type: coerce.Only(String), Optional: true},
			},
			Result: nullableUnlessANSI(types.Long), Lower: lowerUnixTimestamp,
			Display: func(c *Call, args []string) string {
				return c.Written(c.Name, append(args, []string{"current_timestamp()", unixTimePattern}[len(args):]...))
			},
			Examples: []Example{{"unix_timestamp('2033-05-18 03:33:20')", "2000000000"}},
		},
	}
}

// namedType returns t, unless the function's name ends in timestamp, whose meaning is a setting.
func namedType(c *Call, t types.Type) types.Type {
	if strings.HasSuffix(c.Func.Name, "timestamp") {
		return c.Conf.Timestamp()
	}
	return t
}

func bindToDatetime(c *Call, t types.Type) error {
	if coerce.IsNumeric(c.Args[0].Type) && t == types.Timestamp {
		if len(c.Args) > 1 {
			return c.WrongType(0, textOrDatetime.Name)
		}
	} else if err := c.Want(0, textOrDatetime); err != nil {
		return err
	}
	if len(c.Args) == 1 {
		c.Nullable = c.Nullable || coerce.CastMayBeNull(c.Args[0].Type, t)
	} else {
		c.Nullable = c.Nullable || lenientCall(c)
	}
	return nil
}

func lowerToDatetime(c *Call) ducksql.Expr {
	switch {
	case len(c.Args) == 1 && lenientCall(c):
		return castOrNull(c, c.Args[0], c.Type)
	case len(c.Args) == 1:
		return c.Cast(c.Args[0], c.Type).SQL
	case c.Type == types.Date:
		return c.Cast(Typed(readTimestampSQL(c, types.Timestamp), types.Timestamp), types.Date).SQL
	}
	return readTimestampSQL(c, c.Type)
}

// castOrNull lowers a cast as with ANSI mode off.
func castOrNull(c *Call, arg Arg, t types.Type) ducksql.Expr {
	strict, lenient := c.Conf, *c.Conf
	lenient.ANSI, c.Conf = false, &lenient
	defer func() { c.Conf = strict }()
	return c.Cast(arg, t).SQL
}

func lowerUnixTimestamp(c *Call) ducksql.Expr {
	if len(c.Args) == 0 {
		return ducksql.Lit(c.Conf.Now.Unix())
	}
	// Unlike unix_seconds, this rounds towards zero.
	return c.Go(kernel.Loop1(func(seconds, times []int64) {
		for i, micros := range times {
			seconds[i] = micros / datetime.Second
		}
	}), types.Long, readTimestampSQL(c, types.Timestamp))
}

// readTimestampSQL returns the first argument as a timestamp of type t. Only a string uses the
// pattern, and Spark takes the microseconds of the other timestamp type as they are.
func readTimestampSQL(c *Call, t types.Type) ducksql.Expr {
	switch arg := c.Args[0]; arg.Type {
	case types.Date:
		return c.Cast(arg, types.Timestamp).SQL
	case types.Timestamp, types.TimestampNTZ:
		return arg.SQL
	}
	dialect := c.Conf.Patterns(datetime.Simple)
	if t == types.TimestampNTZ {
		dialect = datetime.Current
	}
	parsers := fixedText(dialect.NewParser(unixTimePattern))
	if len(c.Args) > 1 {
		parsers = loadText(c, 1, dialect.NewParser)
	}
	zone, lenient := zoneFor(c, t), lenientCall(c)
	warns := t != types.TimestampNTZ && strings.EqualFold(conf.TimeParserPolicy.In(c.Conf), "EXCEPTION")
	return c.Go(withText(0, parsers, func(text string, parser *datetime.Parser) (micros int64, err error) {
		var ok bool
		if t == types.TimestampNTZ {
			micros, ok = parser.TimestampNTZ(text)
		} else {
			micros, ok = parser.Timestamp(text, zone)
		}
		switch {
		case ok:
			return micros, nil
		case warns && readsInSpark2(text, parser.String(), zone):
			return 0, sparkerr.New("INCONSISTENT_BEHAVIOR_CROSS_VERSION.PARSE_DATETIME_BY_NEW_PARSER",
				"Only Spark 2 reads '%s' by the pattern '%s'. Set %s to LEGACY or CORRECTED.", text, parser, conf.TimeParserPolicy.Key)
		case lenient:
			return 0, kernel.ErrNull
		}
		return 0, sparkerr.New("CANNOT_PARSE_TIMESTAMP",
			"The text '%s' is not a valid time in the pattern '%s'. Use `try_to_timestamp` or `try_to_date` to get NULL instead.",
			text, parser)
	}), t, c.AllSQL()...)
}

func readsInSpark2(text, pattern string, zone *time.Location) (ok bool) {
	if parser, err := datetime.Simple.NewParser(pattern); err == nil {
		_, ok = parser.Timestamp(text, zone)
	}
	return ok
}

type formattedDay struct {
	formatter *datetime.Formatter
	date      int32
}

// lowerDateFormat prints a count of units since 1970, each of size microseconds.
//
//go:noinline
func lowerDateFormat(size int64) func(*Call) ducksql.Expr {
	return func(c *Call) ducksql.Expr {
		zone, dialect := c.Conf.Zone, c.Conf.Patterns(datetime.Simple)
		formatters := loadText(c, 1, func(pattern string) (*datetime.Formatter, error) {
			return dialect.NewFormatter(pattern, types.Timestamp)
		})
		return c.Kernel(kernel.Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
			times, formatterAt := vector.Slice[int64](args[0]), formatters(args)
			// Rows tend to come in runs of one day, and buf still holds the text of the row before.
			var last formattedDay
			var length int
			return func(buf []byte, i int) ([]byte, error) {
				formatter, err := formatterAt(i)
				if err != nil {
					return nil, err
				}
				if !formatter.DateOnly() {
					last.formatter = nil
					return formatter.Append(buf, times[i]*size, zone), nil
				}
				if day := (formattedDay{formatter, datetime.DateOf(times[i]*size, zone)}); day != last {
					buf = formatter.AppendDate(buf, day.date)
					last, length = day, len(buf)
				}
				return buf[:length], nil
			}
		}))
	}
}
