package connect

import (
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

func decodeLiteral(m *pb.Expression_Literal) *plan.Literal {
	if m.GetDataType() != nil {
		t := must(DecodeType(m.DataType))
		return build.Literal(t, valueAs(m, t))
	}
	var t types.Type
	//nolint:staticcheck // PySpark 4.1 still puts the types of nested literals here.
	switch l := m.GetLiteralType().(type) {
	case *pb.Expression_Literal_Array_:
		t = types.ArrayOf(must(DecodeType(l.Array.GetElementType())))
	case *pb.Expression_Literal_Map_:
		t = types.MapOf(must(DecodeType(l.Map.GetKeyType())), must(DecodeType(l.Map.GetValueType())))
	case *pb.Expression_Literal_Struct_:
		t = must(DecodeSchema(l.Struct.GetStructType()))
	default:
		return scalarLiteral(m)
	}
	return build.Literal(t, valueAs(m, t))
}

// plainLiteral is a literal that fillna and replace can take.
func plainLiteral(m *pb.Expression_Literal) *plan.Literal {
	l := decodeLiteral(m)
	if t, ok := l.Type.(types.Atomic); !ok || t > types.String {
		panic(malformed("A value of the type %s can neither fill nor replace another.", l.Type))
	}
	return l
}

func scalarLiteral(m *pb.Expression_Literal) *plan.Literal {
	switch l := m.GetLiteralType().(type) {
	case *pb.Expression_Literal_Null:
		return build.Literal(must(DecodeType(l.Null)), nil)
	case *pb.Expression_Literal_Binary:
		return build.Literal(types.Binary, append([]byte{}, l.Binary...))
	case *pb.Expression_Literal_Boolean:
		return build.Literal(types.Boolean, l.Boolean)
	case *pb.Expression_Literal_Byte:
		return build.Literal(types.Byte, int8(l.Byte))
	case *pb.Expression_Literal_Short:
		return build.Literal(types.Short, int16(l.Short))
	case *pb.Expression_Literal_Integer:
		return build.Int(l.Integer)
	case *pb.Expression_Literal_Long:
		return build.Literal(types.Long, l.Long)
	case *pb.Expression_Literal_Float:
		return build.Literal(types.Float, l.Float)
	case *pb.Expression_Literal_Double:
		return build.Literal(types.Double, l.Double)
	case *pb.Expression_Literal_Decimal_:
		return decimalLiteral(l.Decimal)
	case *pb.Expression_Literal_String_:
		return build.String(l.String_)
	case *pb.Expression_Literal_Date:
		return build.Literal(types.Date, l.Date)
	case *pb.Expression_Literal_Timestamp:
		return build.Literal(types.Timestamp, l.Timestamp)
	case *pb.Expression_Literal_TimestampNtz:
		return build.Literal(types.TimestampNTZ, l.TimestampNtz)
	case *pb.Expression_Literal_CalendarInterval_:
		i := l.CalendarInterval
		return build.Literal(types.CalendarInterval, vector.Interval{Months: i.GetMonths(), Days: i.GetDays(), Micros: i.GetMicroseconds()})
	case *pb.Expression_Literal_YearMonthInterval:
		return build.Literal(types.YearMonthInterval{Start: types.Year, End: types.Month}, l.YearMonthInterval)
	case *pb.Expression_Literal_DayTimeInterval:
		return build.Literal(types.DayTimeInterval{Start: types.Day, End: types.Second}, l.DayTimeInterval)
	case *pb.Expression_Literal_Time_:
		if nanos := l.Time.GetNano(); nanos < 0 || nanos >= int64(24*time.Hour) {
			panic(malformed("%d ns is not a time of day.", nanos))
		}
		return build.Literal(must(decodeTime(l.Time.Precision)), l.Time.GetNano()/1000*1000)
	}
	panic(lacking(m, Variant(m, "literal_type")))
}

// decimalLiteral gives the number the digits that it needs, or those that the message asks for if more.
func decimalLiteral(m *pb.Expression_Literal_Decimal) *plan.Literal {
	digits, exponentText, hasExponent := strings.Cut(strings.ToUpper(m.GetValue()), "E")
	whole, fraction, _ := strings.Cut(digits, ".")
	exponent, err := strconv.ParseInt(exponentText, 10, 8)
	if hasExponent && err != nil || len(digits) > 4*types.MaxPrecision {
		panic(rejected("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION",
			"The decimal %.60s has more than %d digits.", m.GetValue(), types.MaxPrecision))
	}
	unscaled, ok := new(big.Int).SetString(whole+fraction, 10)
	if !ok {
		panic(malformed("%q is not a decimal.", m.GetValue()))
	}
	ownScale := len(fraction) - int(exponent)
	t := types.Decimal{Scale: max(0, ownScale, min(int(m.GetScale()), types.MaxPrecision+1))}
	unscaled.Mul(unscaled, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(t.Scale-ownScale)), nil))
	t.Precision = max(len(new(big.Int).Abs(unscaled).String()), t.Scale, int(m.GetPrecision()))
	if t.Precision > types.MaxPrecision {
		panic(rejected("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION",
			"The decimal %s has more than %d digits.", m.GetValue(), types.MaxPrecision))
	}
	return build.Literal(t, vector.Int128FromBig(unscaled))
}

// valueAs returns m's value, boxed, and sees to it that it is of type t.
func valueAs(m *pb.Expression_Literal, t types.Type) any {
	if m.GetNull() != nil {
		return nil
	}
	all := func(messages []*pb.Expression_Literal, t types.Type) []any {
		return append([]any{}, each(messages, func(m *pb.Expression_Literal) any { return valueAs(m, t) })...)
	}
	switch t := t.(type) {
	case *types.Array:
		if m.GetArray() != nil {
			return all(m.GetArray().Elements, t.Elem)
		}
	case *types.Map:
		if entries := m.GetMap(); entries != nil && len(entries.Keys) == len(entries.Values) {
			return vector.Map{Keys: all(entries.Keys, t.Key), Values: all(entries.Values, t.Value)}
		}
	case *types.Struct:
		if elements := m.GetStruct().GetElements(); m.GetStruct() != nil && len(elements) == len(t.Fields) {
			fields := make([]any, len(elements))
			for i, element := range elements {
				fields[i] = valueAs(element, t.Fields[i].Type)
			}
			return fields
		}
	case types.Decimal:
		if m.GetDecimal() != nil {
			l := decimalLiteral(&pb.Expression_Literal_Decimal{Value: m.GetDecimal().Value})
			if n, ok := decimal.Rescale(l.Value.(vector.Int128), l.Type.(types.Decimal).Scale, t); ok {
				return n
			}
		}
	default:
		l := scalarLiteral(m)
		if l.Type == t || coerce.Is[types.DayTimeInterval](t) && coerce.Is[types.DayTimeInterval](l.Type) ||
			coerce.Is[types.YearMonthInterval](t) && coerce.Is[types.YearMonthInterval](l.Type) {
			return l.Value
		}
	}
	panic(malformed("A literal does not have its type, %s.", t))
}
