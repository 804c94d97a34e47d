package json

import (
	"encoding/base64"

	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/kernel/quote"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/variant"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// appender appends the text of a row.
type appender = cast.Appender

// Encoder converts rows of vectors into documents.
type Encoder struct {
	o          *Options
	t          types.Type
	escapeFrom rune
	root       appender
	text       []byte
}

// NewEncoder returns an Encoder for values of a struct, an array or a map.
func NewEncoder(o *Options, t types.Type) (*Encoder, error) {
	// For these keys, Spark writes the address of a Java object.
	if coerce.Contains(t, func(t types.Type) bool {
		m, ok := t.(*types.Map)
		return ok && coerce.Contains(m.Key, func(t types.Type) bool { return t == types.Binary })
	}) {
		return nil, sparkerr.Unsupported("writing a map with binary keys as JSON")
	} else if coerce.Contains(t, coerce.Is[types.Time]) {
		return nil, record.ErrTime
	}
	e := &Encoder{o: o, t: t, escapeFrom: quote.Nothing}
	if o.nonASCIIAsCodePoints {
		e.escapeFrom = quote.NonASCII
	}
	return e, o.CheckWriting()
}

// Bind sets the vectors that Append reads: one for each field of a struct, or a single one for an array or a map.
func (e *Encoder) Bind(columns []*vector.Vector) {
	if t, ok := e.t.(*types.Struct); ok {
		e.root = e.object(t, columns, "\n")
	} else {
		e.root = e.value(e.t, columns[0], "\n")
	}
}

// Append appends a row, with no line end.
func (e *Encoder) Append(buf []byte, row int) []byte { return e.root(buf, row) }

//go:noinline
func orNull(v *vector.Vector, value appender) appender {
	return func(buf []byte, row int) []byte {
		if v.IsNull(row) {
			return append(buf, "null"...)
		}
		return value(buf, row)
	}
}

// layout is the white space of an object or array, which only the option pretty has.
type layout struct{ beforeItem, colon, beforeEnd, empty string }

// objectLayout takes the line break and indentation of the object's first line.
func (e *Encoder) objectLayout(newLine string) layout {
	if e.o.pretty {
		return layout{beforeItem: newLine + "  ", colon: " : ", beforeEnd: newLine, empty: " "}
	}
	return layout{colon: ":"}
}

func (l *layout) item(buf []byte, first bool) []byte {
	if !first {
		buf = append(buf, ',')
	}
	return append(buf, l.beforeItem...)
}

func (l *layout) finish(buf []byte, empty bool, closer byte) []byte {
	if l.beforeEnd == "" {
		return append(buf, closer)
	} else if empty {
		return append(append(buf, l.empty...), closer)
	}
	return append(append(buf, l.beforeEnd...), closer)
}

func (e *Encoder) object(t *types.Struct, fields []*vector.Vector, newLine string) appender {
	l := e.objectLayout(newLine)
	// Each lead is a comma, any white space, and a key.
	leads, values := make([][]byte, len(fields)), make([]appender, len(fields))
	for i, f := range t.Fields {
		leads[i] = append(quote.Append(l.item(nil, false), f.Name, e.escapeFrom), l.colon...)
		values[i] = e.present(f.Type, fields[i], l.beforeItem)
	}
	return func(buf []byte, row int) []byte {
		start := len(buf)
		for i, field := range fields {
			if !field.IsNull(row) {
				buf = values[i](append(buf, leads[i]...), row)
			} else if !e.o.ignoreNullFields {
				buf = append(append(buf, leads[i]...), "null"...)
			}
		}
		if len(buf) == start {
			return l.finish(append(buf, '{'), true, '}')
		}
		buf[start] = '{'
		return l.finish(buf, false, '}')
	}
}

//go:noinline
func list(v *vector.Vector, l layout, brackets string, item appender) appender {
	return orNull(v, func(buf []byte, row int) []byte {
		buf = append(buf, brackets[0])
		offset, n := v.List(row)
		for i := range n {
			buf = item(l.item(buf, i == 0), offset+i)
		}
		return l.finish(buf, n == 0, brackets[1])
	})
}

func (e *Encoder) value(t types.Type, v *vector.Vector, newLine string) appender {
	return orNull(v, e.present(t, v, newLine))
}

// present is value for the rows that are not null.
func (e *Encoder) present(t types.Type, v *vector.Vector, newLine string) appender {
	switch t := t.(type) {
	case *types.Struct:
		return e.object(t, v.Children, newLine)
	case *types.Array:
		var l layout
		if e.o.pretty {
			l = layout{beforeItem: " ", beforeEnd: " ", empty: " "}
		}
		return list(v, l, "[]", e.value(t.Elem, v.Children[0], newLine))
	case *types.Map:
		l, entries := e.objectLayout(newLine), v.Children[0].Children
		key, value := e.quoted(stored(t.Key, entries[0])), e.value(t.Value, entries[1], l.beforeItem)
		return list(v, l, "{}", func(buf []byte, row int) []byte { return value(append(key(buf, row), l.colon...), row) })
	default:
	}
	return e.scalar(t, v)
}

//go:noinline
func (e *Encoder) quoted(text appender) appender {
	return func(buf []byte, row int) []byte {
		e.text = text(e.text[:0], row)
		return quote.Append(buf, vector.AsString(e.text), e.escapeFrom)
	}
}

// quotedTime looks for characters to escape only if the pattern is the user's.
//
//go:noinline
func (e *Encoder) quotedTime(f record.TimeFormat, text appender) appender {
	if f.Pattern != "" {
		return e.quoted(text)
	}
	return func(buf []byte, row int) []byte { return append(text(append(buf, '"'), row), '"') }
}

func (e *Encoder) scalar(t types.Type, v *vector.Vector) appender {
	switch t.(type) {
	case types.YearMonthInterval, types.DayTimeInterval:
		return e.quoted(cast.Style{}.Present(v, t))
	default:
	}
	switch t {
	case types.String:
		return func(buf []byte, row int) []byte { return quote.Append(buf, v.String(row), e.escapeFrom) }
	case types.Binary:
		return e.quoted(cast.AppendEach(v, base64.StdEncoding.AppendEncode))
	case types.Variant:
		return func(buf []byte, row int) []byte { return cast.AppendJSON(buf, variant.Of(v.String(row)), e.o.Zone) }
	case types.Float:
		return cast.AppendEach(v, func(buf []byte, f float32) []byte { return quote.AppendFloat(buf, f, number.AppendFloat) })
	case types.Double:
		return cast.AppendEach(v, func(buf []byte, f float64) []byte { return quote.AppendFloat(buf, f, number.AppendDouble) })
	case types.Date:
		return e.quotedTime(e.o.Date, cast.AppendEach(v, e.o.AppendDate))
	case types.Timestamp:
		return e.quotedTime(e.o.Timestamp, cast.AppendEach(v, e.o.AppendTimestamp))
	case types.TimestampNTZ:
		return e.quotedTime(e.o.TimestampNTZ, cast.AppendEach(v, e.o.AppendTimestampNTZ))
	case types.CalendarInterval:
		return e.quoted(stored(t, v))
	}
	return stored(t, v)
}

// stored prints a value as Spark holds it, which is how it writes a map's key: a date is its number of days.
func stored(t types.Type, v *vector.Vector) appender {
	switch t := t.(type) {
	case types.Decimal:
		return cast.Style{Scientific: true}.Present(v, t)
	case *types.Array:
		return list(v, layout{}, "[]", orNull(v.Children[0], stored(t.Elem, v.Children[0])))
	case *types.Struct:
		fields := make([]appender, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = orNull(v.Children[i], stored(f.Type, v.Children[i]))
		}
		return func(buf []byte, row int) []byte {
			buf = append(buf, '[')
			for i, field := range fields {
				buf = field(new(layout).item(buf, i == 0), row)
			}
			return append(buf, ']')
		}
	default:
	}
	switch t {
	case types.String, types.Boolean, types.Void, types.Float, types.Double, types.CalendarInterval:
		return cast.Style{}.Present(v, t)
	}
	return cast.AppendEach(v, number.AppendInt)
}
