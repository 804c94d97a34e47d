package builtin

import (
	"errors"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/kernel/format"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func stringFormatFuncs() []Func {
	toNumberParams := []Param{{Name: "expr", Type: String}, {Name: "fmt", Type: String, Const: true}}
	return []Func{{
		Name:    "format_string",
		Aliases: []string{"printf"},
		Doc:     "formats its arguments by strfmt, which has the syntax of Java's Formatter.",
		Params:  []Param{{Name: "strfmt", Type: String}, {Name: "args", Variadic: true, Optional: true}},
		Result: func(c *Call) (types.Type, error) {
			if pattern, _ := Known[string](c, 0); c.Args[0].Literal != nil && strings.Contains(pattern, "%0$") {
				return nil, sparkerr.New("INVALID_PARAMETER_VALUE.ZERO_INDEX",
					"The arguments of `%s` are numbered from %%1$, not %%0$.", c.Name)
			}
			c.Nullable = c.Args[0].Nullable
			return types.String, nil
		},
		Lower:    printfSQL,
		Examples: []Example{{"format_string('%-5s|%03d|%.2f', 'tea', 7, 2.5D)", "tea  |007|2.50"}},
	}, {
		Name:     "format_number",
		Doc:      "formats x with grouped thousands and d places, or by the pattern d of Java's DecimalFormat. Ties round to even.",
		Params:   []Param{{Name: "x", Type: coerce.Only(Numeric)}, {Name: "d", Type: coerce.Only(coerce.OneOf(Int, String))}},
		Result:   Always(types.String),
		Nulls:    MaybeNull,
		Lower:    formatNumberSQL,
		Examples: []Example{{"format_number(1234567.891, 2)", "1,234,567.89"}, {"format_number(0.256, '0.0%')", "25.6%"}},
	}, {
		Name:     "to_number",
		Doc:      "reads expr as a decimal in the format fmt, which is made of 0, 9, `.`, `,`, $, S, MI and PR.",
		Params:   toNumberParams,
		Result:   toNumberType,
		Lower:    func(c *Call) ducksql.Expr { return toNumberSQL(c, false) },
		Examples: []Example{{"to_number('$1,250.5', '$9,999.99')", "1250.50"}},
	}, {
		Name:     "try_to_number",
		Doc:      "is like to_number, but is null where expr does not match the format.",
		Params:   toNumberParams,
		Result:   toNumberType,
		Nulls:    MaybeNull,
		Lower:    func(c *Call) ducksql.Expr { return toNumberSQL(c, true) },
		Examples: []Example{{"try_to_number('1250', '999') IS NULL", "true"}},
	}, {
		Name:    "to_char",
		Aliases: []string{"to_varchar"},
		Doc: "formats a number as to_number reads it, " +
			"a date or timestamp as date_format does, or a binary as 'hex', 'base64' or 'utf-8'.",
		Params: []Param{{Name: "expr"}, {Name: "format", Type: String}},
		Result: toCharType,
		Lower:  toCharSQL,
		Display: func(c *Call, args []string) string {
			name, delegated := c.State.(string)
			if name == "hex" || name == "base64" {
				args = args[:1]
			}
			switch {
			case !delegated:
				name = "to_char"
			case c.Name == "to_varchar" && name != "date_format":
				name = c.Name
			}
			return c.Written(strings.TrimSuffix(name, "_charset"), args)
		},
		Examples: []Example{{"to_char(-1250.5, '9,999.00MI')", "1,250.50-"}, {"to_char(X'0AFF', 'hex')", "0AFF"}},
	}}
}

func printfSQL(c *Call) ducksql.Expr {
	var argTypes []types.Type
	for _, arg := range c.Args[1:] {
		argTypes = append(argTypes, arg.Type)
	}
	return c.Kernel(func(args []*vector.Vector, out *vector.Vector) error {
		var printer format.Printer
		values, readers := make([]format.Value, len(argTypes)), make([]func(int) format.Value, len(argTypes))
		for j, t := range argTypes {
			readers[j] = printfReader(args[j+1], t)
		}
		// Only a null format makes the result null.
		return kernel.Appends(func([]*vector.Vector) func([]byte, int) ([]byte, error) {
			return func(buf []byte, i int) ([]byte, error) {
				for j, read := range readers {
					values[j] = (format.Value{})
					if !args[j+1].IsNull(i) {
						values[j] = read(i)
					}
				}
				return printer.Append(buf, args[0].String(i), values)
			}
		})(args[:1], out)
	})
}

// printfReader returns the function that reads a row of v, whose Spark type is t.
func printfReader(v *vector.Vector, t types.Type) func(int) format.Value {
	switch {
	case t == types.Date || coerce.Is[types.YearMonthInterval](t):
		t = types.Int
	case coerce.IsTimestamp(t) || coerce.Is[types.DayTimeInterval](t) || isTime(t):
		t = types.Long
	case t == types.Variant:
		text := cast.Style{}.Present(v, t)
		return func(i int) format.Value { return format.Value{Type: types.String, Text: string(text(nil, i))} }
	}
	switch {
	case t == types.String:
		return func(i int) format.Value { return format.Value{Type: t, Text: v.String(i)} }
	case t == types.Boolean:
		values := vector.Slice[bool](v)
		return func(i int) format.Value { return format.Value{Type: t, Bool: values[i]} }
	case t == types.Float:
		values := vector.Slice[float32](v)
		return func(i int) format.Value { return format.Value{Type: t, Float: float64(values[i])} }
	case t == types.Double:
		values := vector.Slice[float64](v)
		return func(i int) format.Value { return format.Value{Type: t, Float: values[i]} }
	case coerce.IsIntegral(t):
		values := vector.Slice[int64](v)
		return func(i int) format.Value { return format.Value{Type: t, Int: values[i]} }
	case coerce.Is[types.Decimal](t):
		values := vector.Slice[vector.Int128](v)
		return func(i int) format.Value { return format.Value{Type: t, Decimal: values[i]} }
	}
	return func(int) format.Value { return format.Value{Type: t} }
}

func formatNumberSQL(c *Call) ducksql.Expr {
	x, floating, byPattern := c.SQL(0), coerce.IsFloating(c.Args[0].Type), c.Args[1].Type == types.String
	if floating {
		x = ducksql.As(x, types.Double)
	}
	scale := coerce.DecimalFor(c.Args[0].Type).Scale
	return c.Go(kernel.Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
		var pattern format.Pattern
		load := formatNumberLoader(&pattern, args[1], byPattern)
		var write func(buf []byte, i int) []byte
		switch {
		case floating:
			values := vector.Slice[float64](args[0])
			write = func(buf []byte, i int) []byte { return pattern.AppendDouble(buf, values[i]) }
		case coerce.IsIntegral(c.Args[0].Type):
			values := vector.Slice[vector.Int128](args[0])
			write = func(buf []byte, i int) []byte { return pattern.AppendInteger(buf, values[i]) }
		default:
			values := vector.Slice[vector.Int128](args[0])
			write = func(buf []byte, i int) []byte { return pattern.AppendDecimal(buf, values[i], scale) }
		}
		return func(buf []byte, i int) ([]byte, error) {
			if err := load(i); err != nil {
				return nil, err
			}
			return write(buf, i), nil
		}
	}), types.String, x, c.SQL(1))
}

// formatNumberLoader returns the function that sets pattern from a row of v.
func formatNumberLoader(pattern *format.Pattern, v *vector.Vector, byPattern bool) func(int) error {
	if byPattern {
		loaded := -1
		return func(i int) (err error) {
			if loaded < 0 || v.String(i) != v.String(loaded) {
				loaded = i
				*pattern, err = format.ParsePattern(v.String(i))
			}
			return err
		}
	}
	places := vector.Slice[int32](v)
	return func(i int) (err error) {
		if places[i] < 0 {
			return kernel.ErrNull
		}
		*pattern, err = format.Places(int(places[i]))
		return err
	}
}

// numberTemplate leaves the format in the call's State. It returns nil for a null format.
func numberTemplate(c *Call) (template *format.Template, err error) {
	value, err := c.Const(1)
	if source, ok := value.(string); ok && err == nil {
		template, err = format.ParseTemplate(source)
		c.State = template
	}
	return template, err
}

func toNumberType(c *Call) (types.Type, error) {
	template, err := numberTemplate(c)
	if template == nil {
		return types.Decimal{Precision: 10}, err
	}
	t := template.Type()
	if t.Precision > types.MaxPrecision {
		return nil, sparkerr.New("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION",
			"The format has %d digits, but a decimal holds at most %d.", t.Precision, types.MaxPrecision)
	}
	return t, nil
}

func toNumberSQL(c *Call, try bool) ducksql.Expr {
	template, ok := c.State.(*format.Template)
	if !ok {
		return ducksql.Null(c.Type)
	}
	return c.Go(kernel.Try1(func(s string) (vector.Int128, error) {
		switch n, err := template.Parse(s); {
		case !errors.Is(err, format.ErrMismatch):
			return n, err
		case try:
			return n, kernel.ErrNull
		default:
			return n, template.Mismatch(s)
		}
	}), c.Type, c.SQL(0))
}

// toCharType leaves in the call's State a number's template, or the name of the function that does the work.
func toCharType(c *Call) (types.Type, error) {
	switch t := c.Args[0].Type; {
	case coerce.IsDatetime(t):
		c.State = "date_format"
		return types.String, nil
	case t != types.Binary:
		if err := c.Want(0, coerce.AnyDecimal); err != nil {
			return nil, err
		}
		_, err := numberTemplate(c)
		c.Safe = true
		return types.String, err
	}
	value, constant := Known[string](c, 1)
	switch name := strings.ToLower(strings.TrimSpace(value)); {
	case !constant:
		return nil, sparkerr.New("NON_FOLDABLE_ARGUMENT", "`%s` needs a constant format for a binary.", c.Name)
	case name == "hex" || name == "base64":
		c.State = name
	case name == "utf-8":
		c.State, c.Nullable = "decode_charset", true
	default:
		return nil, sparkerr.New("INVALID_PARAMETER_VALUE.BINARY_FORMAT",
			"The format of a binary must be 'hex', 'base64' or 'utf-8', but is '%s'.", value)
	}
	return types.String, nil
}

func toCharSQL(c *Call) ducksql.Expr {
	switch state := c.State.(type) {
	case string:
		if state == "hex" || state == "base64" {
			return c.Invoke(state, c.Args[0]).SQL
		}
		return c.Invoke(state, c.Args...).SQL
	case *format.Template:
		scale := c.Args[0].Type.(types.Decimal).Scale
		return c.Go(kernel.Append1(func(buf []byte, n vector.Int128) ([]byte, error) {
			return state.Append(buf, n, scale), nil
		}), types.String, c.SQL(0))
	}
	return ducksql.Null(types.String)
}
