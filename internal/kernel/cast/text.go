package cast

import (
	"strconv"
	"time"

	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/kernel/interval"
	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/variant"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Style says how values are written as text. Its zero value is that of a cast in ANSI mode, in UTC.
type Style struct {
	Zone *time.Location
	// Show writes as Spark's show does: a null as NULL, not null, and binary as [0A FF], not as its bytes.
	Show bool
	// Scientific writes a small decimal as 1E-7, as a cast does with ANSI mode off.
	Scientific bool
}

// Appender appends row i of a vector to buf.
type Appender func(buf []byte, i int) []byte

// Appender returns the writer for the rows of v, whose Spark type is t.
// It is valid for as long as a [vector.Slice] of v would be.
func (s Style) Appender(v *vector.Vector, t types.Type) Appender {
	present, null := s.Present(v, t), "null"
	if s.Show {
		null = "NULL"
	}
	return func(buf []byte, i int) []byte {
		if t == types.Void || v.IsNull(i) {
			return append(buf, null...)
		}
		return present(buf, i)
	}
}

// Text returns one boxed value of type t as text.
func (s Style) Text(t types.Type, value any) string {
	v := vector.New(t, 1)
	v.Set(0, value)
	return string(s.Appender(v, t)(nil, 0))
}

// AppendEach returns the writer that passes each row of v to add.
//
//go:noinline
func AppendEach[T vector.Scalar](v *vector.Vector, add func([]byte, T) []byte) Appender {
	values := vector.Slice[T](v)
	return func(buf []byte, i int) []byte { return add(buf, values[i]) }
}

// Present is [Style.Appender] for the rows that are not null.
func (s Style) Present(v *vector.Vector, t types.Type) Appender {
	switch t := t.(type) {
	case types.Atomic:
		return s.atomic(v, t)
	case types.Decimal:
		if t.Precision <= 18 && t.Scale > 0 && t.Scale <= 6 {
			values := vector.Slice[int64](v)
			return func(buf []byte, i int) []byte { return number.AppendScaled(buf, values[i], t.Scale) }
		}
		add := decimal.Append
		if s.Scientific {
			add = decimal.AppendJava
		}
		return AppendEach(v, func(buf []byte, n vector.Int128) []byte { return add(buf, n, t.Scale) })
	case types.Time:
		return AppendEach(v, datetime.AppendTime)
	case types.YearMonthInterval:
		return AppendEach(v, func(buf []byte, months int32) []byte { return interval.AppendYearMonth(buf, months, t) })
	case types.DayTimeInterval:
		return AppendEach(v, func(buf []byte, micros int64) []byte { return interval.AppendDayTime(buf, micros, t) })
	case *types.Array:
		return appendList(v, '[', s.Appender(v.Children[0], t.Elem), ']')
	case *types.Map:
		entries := v.Children[0].Children
		key, value := s.Appender(entries[0], t.Key), s.Appender(entries[1], t.Value)
		return appendList(v, '{', func(buf []byte, i int) []byte { return value(append(key(buf, i), " -> "...), i) }, '}')
	default:
		return s.fields(v, t.(*types.Struct))
	}
}

func (s Style) atomic(v *vector.Vector, t types.Atomic) Appender {
	switch t {
	case types.Void, types.Boolean:
		return AppendEach(v, strconv.AppendBool)
	case types.Byte, types.Short, types.Int, types.Long:
		return AppendEach(v, number.AppendInt)
	case types.Float:
		return AppendEach(v, number.AppendFloat)
	case types.Double:
		return AppendEach(v, number.AppendDouble)
	case types.Date:
		return AppendEach(v, datetime.AppendDate)
	case types.Timestamp, types.TimestampNTZ:
		zone := s.Zone
		if zone == nil || t == types.TimestampNTZ {
			zone = time.UTC
		}
		return AppendEach(v, func(buf []byte, micros int64) []byte { return datetime.AppendTimestamp(buf, micros, zone) })
	case types.CalendarInterval:
		return AppendEach(v, interval.AppendCalendar)
	case types.Variant:
		return func(buf []byte, i int) []byte { return AppendJSON(buf, variant.Of(v.String(i)), time.UTC) }
	case types.String, types.Binary:
	}
	if t == types.Binary && s.Show {
		return AppendEach(v, appendSpacedHex)
	}
	return func(buf []byte, i int) []byte { return append(buf, v.String(i)...) }
}

func appendSpacedHex(buf, data []byte) []byte {
	const digits = "0123456789ABCDEF"
	buf = append(buf, '[')
	for i, b := range data {
		if i > 0 {
			buf = append(buf, ' ')
		}
		buf = append(buf, digits[b>>4], digits[b&15])
	}
	return append(buf, ']')
}

//go:noinline
func appendList(v *vector.Vector, opening byte, element Appender, closing byte) Appender {
	return func(buf []byte, i int) []byte {
		buf = append(buf, opening)
		offset, n := v.List(i)
		for j := range n {
			if j > 0 {
				buf = append(buf, ", "...)
			}
			buf = element(buf, offset+j)
		}
		return append(buf, closing)
	}
}

func (s Style) fields(v *vector.Vector, t *types.Struct) Appender {
	fields := make([]Appender, len(t.Fields))
	for j, f := range t.Fields {
		fields[j] = s.Appender(v.Children[j], f.Type)
	}
	return func(buf []byte, i int) []byte {
		buf = append(buf, '{')
		for j, field := range fields {
			if j > 0 {
				buf = append(buf, ", "...)
			}
			buf = field(buf, i)
		}
		return append(buf, '}')
	}
}
