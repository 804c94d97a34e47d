package value

import (
	"encoding/json"
	"time"

	"github.com/google/uuid"

	"github.com/iskra-data/iskra/internal/variant"
)

// Variant is a value of the variant type, in the two parts that Parquet and Arrow have for it. The zero Variant is JSON's null.
// To make one from JSON, use the function parse_json in a query.
type Variant struct{ Metadata, Value []byte }

// Decode returns an object as a map[string]any, an array as a []any, an integer as an int64, and any other value as in a [Row].
func (v Variant) Decode() (any, error) { return v.decode(func(scalar any) any { return scalar }) }

// MarshalJSON returns the value as JSON. Its decimals are numbers, with all their digits.
func (v Variant) MarshalJSON() ([]byte, error) {
	decoded, err := v.decode(func(scalar any) any {
		if d, ok := scalar.(Decimal); ok {
			return json.Number(d.String())
		}
		return finite(scalar)
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(decoded)
}

// String returns the value as JSON, or says what is wrong with it.
func (v Variant) String() string {
	text, err := v.MarshalJSON()
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func (v Variant) decode(respell func(scalar any) any) (any, error) {
	if v.Metadata == nil && v.Value == nil {
		return nil, nil
	}
	stored, err := variant.Join(nil, string(v.Metadata), string(v.Value))
	if err != nil {
		return nil, err
	}
	return decodeVariant(variant.Of(string(stored)), respell), nil
}

func decodeVariant(v variant.Value, respell func(scalar any) any) any {
	switch v.Kind() {
	case variant.Object:
		items, members := v.Items(), map[string]any{}
		for i := range items.Len {
			members[items.Key(i)] = decodeVariant(items.Value(i), respell)
		}
		return members
	case variant.Array:
		items := v.Items()
		elements := make([]any, items.Len)
		for i := range elements {
			elements[i] = decodeVariant(items.Value(i), respell)
		}
		return elements
	default:
		return respell(variantScalar(v))
	}
}

func variantScalar(v variant.Value) any {
	switch v.Kind() {
	case variant.Boolean:
		return v.Bool()
	case variant.Long:
		return v.Int()
	case variant.Double:
		return v.Double()
	case variant.Float:
		return v.Float()
	case variant.Decimal:
		var d Decimal
		d.lo, d.hi, d.scale = v.Decimal()
		return d
	case variant.Date:
		return Date{int32(v.Int())}
	case variant.Timestamp:
		return time.UnixMicro(v.Int()).UTC()
	case variant.TimestampNTZ:
		return TimestampNTZ{v.Int()}
	case variant.Binary:
		return []byte(v.Text())
	case variant.String:
		return v.Text()
	case variant.UUID:
		return uuid.UUID([]byte(v.Text())).String()
	default:
		return nil
	}
}
