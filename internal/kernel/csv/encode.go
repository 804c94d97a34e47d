package csv

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/kernel/interval"
	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// appender appends the text of a row that is not null.
type appender func(buf []byte, row int) []byte

// Encoder converts rows of vectors into records.
type Encoder struct {
	o       *Options
	schema  *types.Struct
	columns []*vector.Vector
	values  []appender
	text    []byte
	// special marks the bytes for which a value needs quotes.
	special [256]bool
}

// NewEncoder returns an Encoder for rows of schema.
func NewEncoder(o *Options, schema *types.Struct) (*Encoder, error) {
	e := &Encoder{o: o, schema: schema}
	e.special['\n'], e.special['\r'], e.special[o.Quote] = true, true, o.escapeQuotes
	if len(o.Sep) == 1 {
		e.special[o.Sep[0]] = true
	}
	if o.LineSep != "" {
		e.special[o.LineSep[0]] = true
	}
	return e, o.CheckWriting()
}

// Bind sets the vectors that Append reads, one for each field of the schema.
func (e *Encoder) Bind(columns []*vector.Vector) {
	e.columns, e.values = columns, e.values[:0]
	for i, f := range e.schema.Fields {
		e.values = append(e.values, e.o.appender(f.Type, columns[i]))
	}
}

// Append appends a row, with no line end.
func (e *Encoder) Append(buf []byte, row int) []byte {
	for i, value := range e.values {
		if e.columns[i].IsNull(row) {
			buf = e.appendField(buf, i, e.o.Null, "")
		} else {
			e.text = value(e.text[:0], row)
			buf = e.appendField(buf, i, vector.AsString(e.text), e.o.emptyOut)
		}
	}
	return buf
}

// AppendHeader appends the names of the columns, with no line end.
func (e *Encoder) AppendHeader(buf []byte) []byte {
	for i, f := range e.schema.Fields {
		buf = e.appendField(buf, i, f.Name, e.o.emptyOut)
	}
	return buf
}

func (e *Encoder) appendField(buf []byte, column int, text, ifEmpty string) []byte {
	o := e.o
	if column > 0 {
		buf = append(buf, o.Sep...)
	}
	isComment := func() bool { return column == 0 && text != "" && text[0] == cmp.Or(o.Comment, '#') }
	comment := isComment()
	if o.trimLeftOut {
		text = trimLeft(text)
	}
	// Spark quotes for a line end that it then trims.
	quoted := o.quoteAll || comment || e.needsQuotes(text)
	if o.trimRightOut {
		text = trimRight(text)
	}
	if text == "" {
		if text = ifEmpty; text == `""` {
			return append(buf, text...)
		}
		quoted = o.quoteAll || isComment() || e.needsQuotes(text)
	}
	if !quoted {
		return append(buf, text...)
	}
	buf = append(buf, o.Quote)
	for i := range len(text) {
		if c := text[i]; c == o.Quote {
			buf = append(buf, o.Escape)
		} else if c == o.Escape && o.escapeEscape != 0 {
			buf = append(buf, o.escapeEscape)
		}
		buf = append(buf, text[i])
	}
	return append(buf, o.Quote)
}

func (e *Encoder) needsQuotes(text string) bool {
	for i := range len(text) {
		if e.special[text[i]] {
			return true
		}
	}
	o := e.o
	return text != "" && text[0] == o.Quote || len(o.Sep) > 1 && strings.Contains(text, o.Sep)
}

func from[T vector.Scalar](v *vector.Vector, format func([]byte, T) []byte) appender {
	values := vector.Slice[T](v)
	return func(buf []byte, row int) []byte { return format(buf, values[row]) }
}

func (o *Options) appender(t types.Type, v *vector.Vector) appender {
	switch t := t.(type) {
	case types.Decimal:
		return from(v, func(buf []byte, n vector.Int128) []byte { return decimal.AppendJava(buf, n, t.Scale) })
	case types.YearMonthInterval:
		return from(v, func(buf []byte, n int32) []byte { return interval.AppendYearMonth(buf, n, t) })
	case types.DayTimeInterval:
		return from(v, func(buf []byte, n int64) []byte { return interval.AppendDayTime(buf, n, t) })
	case *types.Array:
		return listAppender(v, '[', ']', o.nested(t.Elem, v.Children[0]))
	case *types.Map:
		entries := v.Children[0].Children
		key, value := o.nested(t.Key, entries[0]), o.nested(t.Value, entries[1])
		return listAppender(v, '{', '}', func(buf []byte, row int, first bool) []byte {
			return value(append(key(buf, row, first), " ->"...), row, false)
		})
	case *types.Struct:
		return o.structAppender(t, v)
	}
	switch t {
	case types.Boolean, types.Void:
		return from(v, strconv.AppendBool)
	case types.Byte, types.Short, types.Int, types.Long:
		return from(v, func(buf []byte, n int64) []byte { return strconv.AppendInt(buf, n, 10) })
	case types.Float:
		return from(v, number.AppendFloat)
	case types.Double:
		return from(v, number.AppendDouble)
	case types.Date:
		return from(v, o.AppendDate)
	case types.Timestamp:
		return from(v, o.AppendTimestamp)
	case types.TimestampNTZ:
		return from(v, o.AppendTimestampNTZ)
	case types.CalendarInterval:
		return from(v, interval.AppendCalendar)
	case types.Binary:
		return func(buf []byte, row int) []byte { return appendHex(buf, v.Bytes(row)) }
	}
	return func(buf []byte, row int) []byte { return append(buf, v.String(row)...) }
}

func appendHex(buf, value []byte) []byte {
	const digits = "0123456789ABCDEF"
	buf = append(buf, '[')
	for i, b := range value {
		if i > 0 {
			buf = append(buf, ' ')
		}
		buf = append(buf, digits[b>>4], digits[b&15])
	}
	return append(buf, ']')
}

// element appends a part of a nested value, after a space unless it is the first.
type element func(buf []byte, row int, first bool) []byte

func (o *Options) nested(t types.Type, v *vector.Vector) element {
	value := o.appender(t, v)
	return func(buf []byte, row int, first bool) []byte {
		if !first && (o.nullInNested || !v.IsNull(row)) {
			buf = append(buf, ' ')
		}
		if v.IsNull(row) {
			return append(buf, o.Null...)
		}
		return value(buf, row)
	}
}

func listAppender(v *vector.Vector, open, closing byte, item element) appender {
	return func(buf []byte, row int) []byte {
		buf = append(buf, open)
		offset, n := v.List(row)
		for i := range n {
			if i > 0 {
				buf = append(buf, ',')
			}
			buf = item(buf, offset+i, i == 0)
		}
		return append(buf, closing)
	}
}

func (o *Options) structAppender(t *types.Struct, v *vector.Vector) appender {
	fields := make([]element, len(t.Fields))
	for i, f := range t.Fields {
		fields[i] = o.nested(f.Type, v.Children[i])
	}
	return func(buf []byte, row int) []byte {
		buf = append(buf, '{')
		for i, field := range fields {
			if i > 0 {
				buf = append(buf, ',')
			}
			buf = field(buf, row, i == 0)
		}
		return append(buf, '}')
	}
}
