package csv

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/kernel/word"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// appender appends the text of a row that is not null.
type appender = cast.Appender

// Encoder converts rows of vectors into records.
type Encoder struct {
	o       *Options
	schema  *types.Struct
	columns []*vector.Vector
	// values has nil for a column of strings.
	values []appender
	// bare marks the columns whose values never need quotes or trimming.
	bare []bool
	text []byte
	// special marks the bytes for which a value needs quotes.
	special [256]bool
}

// NewEncoder returns an Encoder for rows of schema.
func NewEncoder(o *Options, schema *types.Struct) (*Encoder, error) {
	if coerce.Contains(schema, coerce.Is[types.Time]) {
		return nil, record.ErrTime
	}
	e := &Encoder{o: o, schema: schema}
	e.special['\n'], e.special['\r'], e.special[o.Quote] = true, true, o.escapeQuotes
	if len(o.Sep) == 1 {
		e.special[o.Sep[0]] = true
	}
	if o.LineSep != "" {
		e.special[o.LineSep[0]] = true
	}
	for _, f := range schema.Fields {
		e.bare = append(e.bare, e.isBare(f.Type))
	}
	return e, o.CheckWriting()
}

func (e *Encoder) isBare(t types.Type) bool {
	const characters = "0123456789+-.:TZEInfinityNaNtruefalse"
	o := e.o
	plain := coerce.IsNumeric(t) || t == types.Boolean || t == types.Date && o.Date.Pattern == "" ||
		t == types.Timestamp && o.Timestamp.Pattern == "" || t == types.TimestampNTZ && o.TimestampNTZ.Pattern == ""
	return plain && !o.quoteAll && !strings.ContainsAny(characters, o.Sep+o.LineSep+string([]byte{o.Quote, o.Comment}))
}

// Bind sets the vectors that Append reads, one for each field of the schema.
func (e *Encoder) Bind(columns []*vector.Vector) {
	e.columns, e.values = columns, e.values[:0]
	for i, f := range e.schema.Fields {
		var value appender
		if f.Type != types.String {
			value = e.o.appender(f.Type, columns[i])
		}
		e.values = append(e.values, value)
	}
}

// Append appends a row, with no line end.
func (e *Encoder) Append(buf []byte, row int) []byte {
	for i, value := range e.values {
		switch column := e.columns[i]; {
		case column.IsNull(row):
			buf = e.appendField(buf, i, e.o.Null, "")
		case e.bare[i]:
			buf = value(e.separate(buf, i), row)
		case value == nil:
			buf = e.appendField(buf, i, column.String(row), e.o.emptyOut)
		default:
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

func (e *Encoder) separate(buf []byte, column int) []byte {
	switch sep := e.o.Sep; {
	case column == 0:
		return buf
	case len(sep) == 1:
		return append(buf, sep[0])
	default:
		return append(buf, sep...)
	}
}

func (e *Encoder) appendField(buf []byte, column int, text, ifEmpty string) []byte {
	o := e.o
	buf = e.separate(buf, column)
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
		text = ifEmpty
		if text == `""` {
			return append(buf, text...)
		}
		quoted = o.quoteAll || isComment() || e.needsQuotes(text)
	}
	if !quoted {
		return append(buf, text...)
	}
	buf = append(buf, o.Quote)
	if strings.IndexByte(text, o.Quote) < 0 && strings.IndexByte(text, o.Escape) < 0 {
		return append(append(buf, text...), o.Quote)
	}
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
	o, i := e.o, 0
	// Words with no control character, separator or quote are passed over whole.
	for ; len(text) >= 8 && i < len(text) && o.LineSep == "" && o.Sep[0]|o.Quote < utf8.RuneSelf; i += 8 {
		if word.MayHave(word.Of(text, min(i, len(text)-8)), o.Sep[0], o.Quote) != 0 {
			break
		}
	}
	for ; i < len(text); i++ {
		if e.special[text[i]] {
			return true
		}
	}
	return text != "" && text[0] == o.Quote || len(o.Sep) > 1 && strings.Contains(text, o.Sep)
}

func (o *Options) appender(t types.Type, v *vector.Vector) appender {
	switch t := t.(type) {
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
	default:
	}
	switch t {
	case types.Date:
		return cast.AppendEach(v, o.AppendDate)
	case types.Timestamp:
		return cast.AppendEach(v, o.AppendTimestamp)
	case types.TimestampNTZ:
		return cast.AppendEach(v, o.AppendTimestampNTZ)
	}
	return cast.Style{Show: true, Scientific: true}.Present(v, t)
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
