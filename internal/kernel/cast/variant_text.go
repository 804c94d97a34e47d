package cast

import (
	"encoding/base64"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/kernel/quote"
	"github.com/iskra-data/iskra/internal/variant"
	"github.com/iskra-data/iskra/internal/vector"
)

// DecimalOf returns a variant's decimal as Spark takes it, without the zeros at the end of its fraction.
func DecimalOf(v variant.Value) (n vector.Int128, scale int) {
	n.Lo, n.Hi, scale = v.Decimal()
	if small, ok := n.Int64(); ok {
		for ; scale > 0 && small%10 == 0; scale-- {
			small /= 10
		}
		return vector.Int128From(small), scale
	}
	for ; scale > 0; scale-- {
		tenth := decimal.Truncate(n, 1)
		if decimal.MulAdd(decimal.Abs(tenth), 10, 0) != decimal.Abs(n) {
			break
		}
		n = tenth
	}
	return n, scale
}

func uuidText(v variant.Value) string { return uuid.UUID([]byte(v.Text())).String() }

// AppendJSON appends a variant as JSON, with its timestamps in a zone.
func AppendJSON(buf []byte, v variant.Value, zone *time.Location) []byte {
	switch kind := v.Kind(); kind {
	case variant.Object, variant.Array:
		items, brackets := v.Items(), "[]"
		if kind == variant.Object {
			brackets = "{}"
		}
		buf = append(buf, brackets[0])
		for i := range items.Len {
			if i > 0 {
				buf = append(buf, ',')
			}
			if kind == variant.Object {
				buf = append(quote.Append(buf, items.Key(i), quote.Nothing), ':')
			}
			buf = AppendJSON(buf, items.Value(i), zone)
		}
		return append(buf, brackets[1])
	case variant.Null:
		return append(buf, "null"...)
	case variant.String:
		return quote.Append(buf, v.Text(), quote.Nothing)
	case variant.Boolean:
		return strconv.AppendBool(buf, v.Bool())
	case variant.Long:
		return number.AppendInt(buf, v.Int())
	case variant.Double:
		return quote.AppendFloat(buf, v.Double(), number.AppendDouble)
	case variant.Float:
		return quote.AppendFloat(buf, v.Float(), number.AppendFloat)
	case variant.Decimal:
		n, scale := DecimalOf(v)
		return decimal.Append(buf, n, scale)
	default:
		return append(appendUnquoted(append(buf, '"'), v, zone), '"')
	}
}

func appendUnquoted(buf []byte, v variant.Value, zone *time.Location) []byte {
	switch v.Kind() {
	case variant.Date:
		return datetime.AppendDate(buf, int32(v.Int()))
	case variant.Timestamp:
		return time.UnixMicro(v.Int()).In(zone).AppendFormat(datetime.AppendTimestamp(buf, v.Int(), zone), "-07:00")
	case variant.TimestampNTZ:
		return datetime.AppendTimestamp(buf, v.Int(), time.UTC)
	case variant.UUID:
		return append(buf, uuidText(v)...)
	default:
		return base64.StdEncoding.AppendEncode(buf, vector.AsBytes(v.Text()))
	}
}
