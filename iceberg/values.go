package iceberg

import (
	"encoding/hex"
	"fmt"
	"reflect"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/iceberg-go"

	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file turns the library's values into boxed ones, as package vector has them, and back.

// boxed takes a partition's value or a literal, which may be of a type that has since been widened to t.
func boxed(value any, t types.Type) (any, error) {
	if literal, ok := value.(iceberg.Literal); ok {
		value = literal.Any()
	}
	d, isDecimal := value.(iceberg.Decimal)
	text, isUUID := value.(fmt.Stringer)
	switch v := reflect.ValueOf(value); {
	case value == nil:
		return nil, nil
	case isDecimal:
		return vector.Int128{Lo: d.Val.LowBits(), Hi: d.Val.HighBits()}, nil
	case v.CanInt() && (t == types.Int || t == types.Date):
		return int32(v.Int()), nil
	case v.CanInt() && (t == types.Long || t == types.Timestamp || t == types.TimestampNTZ):
		return v.Int(), nil
	case v.CanFloat() && t == types.Double:
		return v.Float(), nil
	case isUUID && t == types.String:
		return text.String(), nil
	case v.Kind() == reflect.Array && t == types.Binary:
		data := make([]byte, v.Len())
		reflect.Copy(reflect.ValueOf(data), v)
		return data, nil
	case v.Kind() == reflect.Slice && t == types.Binary, v.Kind() == reflect.String && t == types.String,
		v.Kind() == reflect.Bool && t == types.Boolean, v.Kind() == reflect.Float32 && t == types.Float:
		return value, nil
	}
	return nil, fmt.Errorf("the partition value %v is no %s", value, types.SQL(t))
}

// literalOf takes a boxed value that is not null.
func literalOf(value any, t types.Type) iceberg.Literal {
	switch v := value.(type) {
	case bool:
		return iceberg.BoolLiteral(v)
	case int32:
		if t == types.Date {
			return iceberg.DateLiteral(v)
		}
		return iceberg.Int32Literal(v)
	case int64:
		if t == types.Long {
			return iceberg.Int64Literal(v)
		}
		return iceberg.TimestampLiteral(v)
	case float32:
		return iceberg.Float32Literal(v)
	case float64:
		return iceberg.Float64Literal(v)
	case string:
		return iceberg.StringLiteral(v)
	case []byte:
		return iceberg.BinaryLiteral(v)
	case vector.Int128:
		return iceberg.DecimalLiteral{Val: decimal128.New(v.Hi, v.Lo), Scale: t.(types.Decimal).Scale}
	}
	panic(fmt.Sprintf("iceberg: %T is not a boxed value", value))
}

// defaultOf returns one of a field's two defaults, which the metadata has as JSON.
func defaultOf(f iceberg.NestedField, which func(iceberg.NestedField) any) (_ any, err error) {
	t, given := primitiveOf(f.Type), which(f)
	number, isNumber := given.(float64)
	text, _ := given.(string)
	entries, _ := given.(map[string]any)
	switch parts := as[iceberg.StructType](f.Type).FieldList; {
	case given == nil, t == types.Boolean:
		return given, nil
	case parts != nil && len(entries) == 0:
		values := make([]any, len(parts))
		for i := 0; i < len(parts) && err == nil; i++ {
			values[i], err = defaultOf(parts[i], which)
		}
		return values, err
	case t == nil:
		return nil, sparkerr.Unsupported("the default value of the column `%s` of an Iceberg table", f.Name)
	case t == types.Binary:
		return hex.DecodeString(text)
	case isNumber:
		text = strconv.FormatFloat(number, 'f', -1, 64)
	}
	value, err := cast.Cast{From: types.String, To: t, Zone: time.UTC}.Value(text)
	if value == nil && err == nil {
		err = fmt.Errorf("the default of `%s`, %v, is no %s", f.Name, given, f.Type)
	}
	return value, err
}
