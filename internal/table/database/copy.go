package database

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// This file has PostgreSQL's COPY.

func (w *writer) copyInto(n Native, into string) error {
	columns := w.each(w.columns, "$", ", ")
	described, err := n.Describe(w.ctx, "SELECT "+columns+" FROM "+into, nil)
	if err != nil {
		return err
	}
	// The server takes the binary format in half the time, but converts nothing in it.
	encode, statement := w.encodeBinary, "COPY "+into+" ("+columns+") FROM STDIN BINARY"
	for i, c := range described {
		if !isOwnType(c.ID, w.Schema.Fields[i].Type) {
			encode, statement = w.encodeText, strings.TrimSuffix(statement, " BINARY")
		}
	}
	in, out := io.Pipe()
	encoded := make(chan error, 1)
	go func() {
		err := table.Guarded(func() error { return encode(out) })
		out.CloseWithError(err)
		encoded <- err
	}()
	err = n.Copy(w.ctx, statement, in)
	in.CloseWithError(cmp.Or(err, io.ErrClosedPipe))
	return cmp.Or(<-encoded, err)
}

// ownTypes is by PostgreSQL's fixed number for a type.
var ownTypes = map[uint32]types.Type{16: types.Boolean, 17: types.Binary, 20: types.Long, 21: types.Short, 23: types.Int, 25: types.String,
	700: types.Float, 701: types.Double, 1043: types.String, 1082: types.Date, 1114: types.TimestampNTZ, 1184: types.Timestamp}

func isOwnType(id uint32, t types.Type) bool {
	const numeric = 1700
	_, isDecimal := t.(types.Decimal)
	return ownTypes[id] == t || isDecimal && id == numeric
}

func (w *writer) encodeBinary(out io.Writer) error {
	buf := []byte("PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00")
	err := w.batches(func(b *vector.Batch) error {
		for row := range b.Len {
			buf = binary.BigEndian.AppendUint16(buf, uint16(len(b.Columns)))
			for i, v := range b.Columns {
				// Until it is known, the length is -1, which stands for null.
				buf = append(buf, 0xff, 0xff, 0xff, 0xff)
				if v.IsNull(row) {
					continue
				}
				start := len(buf)
				var fits bool
				buf, fits = appendBinary(buf, v, row)
				if !fits {
					return w.misfit(i, v, row)
				}
				binary.BigEndian.PutUint32(buf[start-4:], uint32(len(buf)-start))
			}
		}
		_, err := out.Write(buf)
		buf = buf[:0]
		return err
	})
	if err == nil {
		_, err = out.Write(append(buf, 0xff, 0xff))
	}
	return err
}

func appendBinary(buf []byte, v *vector.Vector, row int) (_ []byte, fits bool) {
	switch order := binary.BigEndian; v.Type {
	case types.String, types.Binary:
		return append(buf, v.Bytes(row)...), true
	case types.Boolean:
		if vector.Slice[bool](v)[row] {
			return append(buf, 1), true
		}
		return append(buf, 0), true
	case types.Short:
		return order.AppendUint16(buf, uint16(vector.Slice[int16](v)[row])), true
	case types.Int:
		return order.AppendUint32(buf, uint32(vector.Slice[int32](v)[row])), true
	case types.Long:
		return order.AppendUint64(buf, uint64(vector.Slice[int64](v)[row])), true
	case types.Float:
		return order.AppendUint32(buf, math.Float32bits(vector.Slice[float32](v)[row])), true
	case types.Double:
		return order.AppendUint64(buf, math.Float64bits(vector.Slice[float64](v)[row])), true
	case types.Date:
		// The lowest number would be -infinity.
		days := vector.Slice[int32](v)[row]
		return order.AppendUint32(buf, uint32(days-postgresEpoch)), days > math.MinInt32+postgresEpoch
	case types.Timestamp, types.TimestampNTZ:
		const epoch = postgresEpoch * int64(24*time.Hour/time.Microsecond)
		micros := vector.Slice[int64](v)[row]
		return order.AppendUint64(buf, uint64(micros-epoch)), micros > math.MinInt64+epoch
	}
	return appendNumeric(buf, v.Get(row).(vector.Int128), v.Type.(types.Decimal).Scale), true
}

// appendNumeric writes digits of base 10,000, after their count, the first one's exponent, the sign and the scale.
func appendNumeric(buf []byte, n vector.Int128, scale int) []byte {
	digits, negative := strings.CutPrefix(n.Text(0), "-")
	padding := -scale & 3
	count, sign := (len(digits)+padding+3)/4, 0
	if negative {
		sign = 0x4000
	}
	for _, field := range [...]int{count, count - 1 - (scale+padding)/4, sign, scale} {
		buf = binary.BigEndian.AppendUint16(buf, uint16(field))
	}
	for i := len(digits) + padding - 4*count; i < len(digits)+padding; i += 4 {
		var group uint16
		for j := i; j < i+4; j++ {
			group *= 10
			if j >= 0 && j < len(digits) {
				group += uint16(digits[j] - '0')
			}
		}
		buf = binary.BigEndian.AppendUint16(buf, group)
	}
	return buf
}

var (
	copyEscaper    = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)
	elementEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
)

// encodeText writes the rows in the text format of COPY, which unlike the binary one suits a column of any type.
func (w *writer) encodeText(out io.Writer) error {
	var buf []byte
	return w.batches(func(b *vector.Batch) error {
		buf = buf[:0]
		for row := range b.Len {
			for i, v := range b.Columns {
				start := len(buf)
				var fits bool
				if v.IsNull(row) {
					buf = append(buf, `\N`...)
				} else {
					buf, fits = appendText(buf, v, row, w.zone)
					if !fits {
						return w.misfit(i, v, row)
					} else if v.HasContent() && bytes.ContainsAny(buf[start:], "\\\t\n\r") {
						buf = append(buf[:start], copyEscaper.Replace(string(buf[start:]))...)
					}
				}
				buf = append(buf, '\t')
			}
			buf[len(buf)-1] = '\n'
		}
		_, err := out.Write(buf)
		return err
	})
}

// appendText spells a value that is not null as PostgreSQL reads it.
func appendText(buf []byte, v *vector.Vector, row int, zone *time.Location) (_ []byte, fits bool) {
	switch t := v.Type.(type) {
	case *types.Array:
		return appendArray(buf, v, row, zone)
	case types.Decimal:
		return append(buf, v.Get(row).(vector.Int128).Text(t.Scale)...), true
	default:
	}
	switch v.Type {
	case types.String:
		return append(buf, v.String(row)...), true
	case types.Binary:
		return hex.AppendEncode(append(buf, `\x`...), v.Bytes(row)), true
	case types.Int:
		return strconv.AppendInt(buf, int64(vector.Slice[int32](v)[row]), 10), true
	case types.Long:
		return strconv.AppendInt(buf, vector.Slice[int64](v)[row], 10), true
	case types.Double:
		return strconv.AppendFloat(buf, vector.Slice[float64](v)[row], 'g', -1, 64), true
	case types.Date:
		return inEras(datetime.AppendDate(buf, vector.Slice[int32](v)[row]), len(buf)), true
	case types.TimestampNTZ:
		return inEras(datetime.AppendTimestamp(buf, vector.Slice[int64](v)[row], time.UTC), len(buf)), true
	case types.Timestamp:
		// A column with no zone keeps the clock's reading, and one with a zone the instant.
		micros, start := vector.Slice[int64](v)[row], len(buf)
		buf = datetime.AppendTimestamp(buf, micros, zone)
		if datetime.IsUTC(zone) {
			return inEras(append(buf, 'Z'), start), true
		}
		offset := time.FixedZone("", int((datetime.ToLocal(micros, zone)-micros)/1e6))
		return inEras(time.Unix(0, 0).In(offset).AppendFormat(buf, "-07:00:00"), start), true
	}
	return fmt.Append(buf, v.Get(row)), true
}

// inEras rewrites the year at buf[start:], which has a sign outside 0 to 9999.
func inEras(buf []byte, start int) []byte {
	text := buf[start:]
	if text[0] == '+' {
		return append(buf[:start], text[1:]...)
	} else if text[0] != '-' && !bytes.HasPrefix(text, []byte("0000")) {
		return buf
	}
	digits, rest, _ := strings.Cut(strings.TrimPrefix(string(text), "-"), "-")
	year, _ := strconv.Atoi(digits)
	return fmt.Appendf(buf[:start], "%04d-%s BC", year+1, rest)
}

// appendArray refuses an array of arrays that has a null or an empty one, which PostgreSQL would drop.
func appendArray(buf []byte, v *vector.Vector, row int, zone *time.Location) (_ []byte, fits bool) {
	offset, n := v.List(row)
	elements := v.Children[0]
	_, nested := elements.Type.(*types.Array)
	buf, fits = append(buf, '{'), true
	for i := offset; i < offset+n && fits; i++ {
		if i > offset {
			buf = append(buf, ',')
		}
		start := len(buf)
		if elements.IsNull(i) {
			buf, fits = append(buf, "NULL"...), !nested
		} else {
			buf, fits = appendText(buf, elements, i, zone)
			if nested {
				fits = fits && len(buf)-start > len("{}")
			} else {
				buf = append(buf[:start], `"`+elementEscaper.Replace(string(buf[start:]))+`"`...)
			}
		}
	}
	return append(buf, '}'), fits
}
