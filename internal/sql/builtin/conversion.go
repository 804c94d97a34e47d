package builtin

import (
	"strings"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/types"
)

func conversionFuncs() []Func {
	return []Func{
		castSyntax("cast", "converts expr to a type.", Example{"cast('12' AS int) + 1", "13"}),
		castSyntax("try_cast", "converts expr to a type, or gives null where that fails.",
			Example{"try_cast('twelve' AS int) IS NULL", "true"}),
		castFunc("boolean", types.Boolean, "'yes'", "true"),
		castFunc("tinyint", types.Byte, "7.9", "7"),
		castFunc("smallint", types.Short, "'300'", "300"),
		castFunc("int", types.Int, "-2.7", "-2"),
		castFunc("bigint", types.Long, "1e10", "10000000000"),
		castFunc("float", types.Float, "'0.25'", "0.25"),
		castFunc("double", types.Double, "12345678", "1.2345678E7"),
		castFunc("decimal", types.Decimal{Precision: 10}, "2.5", "3"),
		castFunc("string", types.String, "array(1, NULL)", "[1, null]"),
		castFunc("binary", types.Binary, "'raw'", "raw"),
		castFunc("date", types.Date, "'2024-3-9'", "2024-03-09"),
		timeCastFunc(),
		castFunc("timestamp", types.Timestamp, "'2024-03-09T08:30'", "2024-03-09 08:30:00"),
	}
}

func castSyntax(name, doc string, example Example) Func {
	return Func{
		Name: name, GoName: "-", Doc: doc, Traits: Hidden,
		Params: []Param{{Name: "expr"}},
		Result: func(c *Call) (types.Type, error) { return castResult(c, c.Target) },
		Lower:  lowerCast,
		Eval:   evalCast,
		Display: func(c *Call, args []string) string {
			if coerce.IsNested(c.Target) {
				return args[0]
			}
			return strings.ToUpper(name) + "(" + args[0] + " AS " + types.SQL(c.Target) + ")"
		},
		Examples: []Example{example},
	}
}

func castFunc(name string, to types.Type, input, want string) Func {
	return Func{
		Name: name, GoName: "-", Doc: "casts expr to " + to.String() + ".",
		Params:   []Param{{Name: "expr"}},
		Result:   func(c *Call) (types.Type, error) { return castResult(c, to) },
		Lower:    lowerCast,
		Display:  func(_ *Call, args []string) string { return args[0] },
		Examples: []Example{{name + "(" + input + ")", want}},
	}
}

// castMode returns the mode of a cast or an operator: the functions named try_… have their own.
func castMode(c *Call) cast.Mode {
	switch {
	case strings.HasPrefix(c.Func.Name, "try_"):
		return cast.Try
	case c.Conf.ANSI:
		return cast.ANSI
	}
	return cast.Legacy
}

func castOf(c *Call, to types.Type) cast.Cast {
	return cast.Cast{From: c.Args[0].Type, To: to, Mode: castMode(c), Zone: c.Conf.Zone}
}

func castResult(c *Call, to types.Type) (types.Type, error) {
	if to == nil {
		return nil, c.WrongArity("a type and 1")
	}
	conversion := castOf(c, to)
	if !conversion.Allowed() {
		return nil, castRefusal(c, conversion)
	} else if coerce.Is[types.Time](to) && conversion.From != to {
		if err := needTime(c); err != nil {
			return nil, err
		}
	}
	c.Nullable, c.Safe = c.Nullable || conversion.MayBeNull(), conversion.Safe()
	if l := c.Args[0].Literal; l != nil && !c.Safe {
		c.Safe = castLiteral(c, conversion, l) != nil
	}
	return to, nil
}

func castRefusal(c *Call, conversion cast.Cast) error {
	from, to := conversion.From, conversion.To
	text := "cannot cast " + Quoted(from) + " to " + Quoted(to)
	legacy := conversion
	legacy.Mode = cast.Legacy
	switch {
	case conversion.Mode == cast.Legacy:
	case coerce.IsNumeric(from) && to == types.Date:
		return c.Mismatch("CAST_WITH_FUNC_SUGGESTION", "%s. Use `date_from_unix_date`.", text)
	case from == types.Date && coerce.IsNumeric(to):
		return c.Mismatch("CAST_WITH_FUNC_SUGGESTION", "%s. Use `unix_date`.", text)
	case conversion.Mode == cast.ANSI && legacy.Allowed():
		return c.Mismatch("CAST_WITH_CONF_SUGGESTION", "%s unless spark.sql.ansi.enabled is false.", text)
	}
	return c.Mismatch("CAST_WITHOUT_SUGGESTION", "%s.", text)
}

// castLiteral returns the converted literal, or nil if the cast fails. That failure is left
// for when the query runs, since it may lie in a branch that no row takes.
func castLiteral(c *Call, conversion cast.Cast, l *ducksql.Literal) *ducksql.Literal {
	if l.Value != nil && !coerce.SameShape(l.Type, conversion.From) {
		return nil
	}
	value, special := castSpecialDatetime(c, l.Value, conversion.To)
	if !special {
		var err error
		if value, err = conversion.Value(l.Value); err != nil {
			return nil
		}
	}
	return &ducksql.Literal{Type: conversion.To, Value: value}
}

func evalCast(c *Call, args []any) (any, bool) {
	if l := castLiteral(c, castOf(c, c.Type), &ducksql.Literal{Type: c.Args[0].Type, Value: args[0]}); l != nil {
		return l.Value, true
	}
	return nil, false
}

// castSpecialDatetime reads words such as 'today', which Spark knows only in constants.
func castSpecialDatetime(c *Call, value any, to types.Type) (any, bool) {
	switch text, isText := value.(string); {
	case isText && to == types.Date:
		return datetime.SpecialDate(text, c.Conf.Now, c.Conf.Zone)
	case isText && to == types.Timestamp:
		return datetime.Special(text, c.Conf.Now, c.Conf.Zone)
	case isText && to == types.TimestampNTZ:
		return datetime.SpecialNTZ(text, c.Conf.Now, c.Conf.Zone)
	}
	return nil, false
}

func lowerCast(c *Call) ducksql.Expr {
	conversion, input := castOf(c, c.Type), c.SQL(0)
	from, to := conversion.From, conversion.To
	if l, ok := input.(*ducksql.Literal); ok {
		if folded := castLiteral(c, conversion, l); folded != nil {
			return folded
		}
	}
	switch {
	case from == types.Void && c.Args[0].Literal != nil:
		return ducksql.Null(to)
	case from == types.Void && !c.Args[0].MayFail:
		// The input stays in use: it may be a column of assert_true, which DuckDB would otherwise drop.
		return ducksql.When(input, ducksql.Null(to))
	case coerce.IsTimestamp(from) && to == types.Date && castIsNative(conversion) && c.Args[0].fromGo:
		return c.Kernel(kernel.Loop1(func(dates []int32, times []int64) {
			for i, micros := range times {
				dates[i] = int32(datetime.FloorDiv(micros, datetime.Day))
			}
		}))
	case coerce.IsDatetime(from) && (from == types.Date) != (to == types.Date) && castIsNative(conversion):
		// DuckDB takes the first and last values of these types for infinity.
		return ducksql.When(c.T("isinf($1)"), c.Kernel(conversion.Kernel()), ducksql.As(input, to))
	case coerce.SameShape(from, to),
		// Keys that become equal are an error to DuckDB, and not to Spark.
		conversion.Every(castIsNative) && !coerce.Contains(to, coerce.Is[*types.Map]):
		return ducksql.As(input, to)
	case from == types.String && to == types.Binary:
		return ducksql.F("encode", input)
	case from == types.String && coerce.IsDatetime(to):
		text, _ := c.Value(0)
		if value, special := castSpecialDatetime(c, text, to); special {
			return &ducksql.Literal{Type: to, Value: value}
		}
	}
	return c.Kernel(conversion.Kernel())
}

// exactDoubleDigits is the most digits that a double always holds exactly. Past them DuckDB's
// cast of a decimal rounds twice, and can miss the nearest double.
const exactDoubleDigits = 15

// castIsNative reports whether DuckDB's CAST gives Spark's answer on every value.
func castIsNative(conversion cast.Cast) bool {
	from, to := conversion.From, conversion.To
	d, fromDecimal := from.(types.Decimal)
	switch {
	case from == to:
		return true
	case to == types.Variant:
		return false
	case to == types.String:
		return from == types.Boolean || coerce.IsIntegral(from)
	case coerce.IsDatetime(from) && coerce.IsDatetime(to):
		zoned := from == types.Timestamp || to == types.Timestamp
		return (!zoned || datetime.IsUTC(conversion.Zone)) && conversion.Mode != cast.Try
	case coerce.IsANSIInterval(from) && coerce.IsANSIInterval(to):
		return castLastField(to) >= castLastField(from)
	case !coerce.IsNumeric(from) && from != types.Boolean:
		return false
	case coerce.Is[types.Decimal](to):
		return !coerce.CastMayBeNull(from, to)
	case fromDecimal:
		return to == types.Double && d.Precision <= exactDoubleDigits
	}
	return to == types.Boolean || coerce.IsNumeric(to) && from.(types.Atomic) < to.(types.Atomic)
}

func castLastField(t types.Type) types.Unit {
	if t, ok := t.(types.YearMonthInterval); ok {
		return t.End
	}
	return t.(types.DayTimeInterval).End
}
