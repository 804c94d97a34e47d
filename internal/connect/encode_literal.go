package connect

import (
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/variant"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// EncodeConstant returns an expression for a value of type t, boxed as by package vector.
//
// Most nested values become calls, which Spark folds: in a literal, it would take a map through a
// hash table and lose its order.
func EncodeConstant(t types.Type, value any) *pb.Expression {
	if literal := literalMessage(t, value); literal != nil {
		out := &pb.Expression{ExprType: &pb.Expression_Literal_{Literal: literal}}
		if value != nil && hasOwnFields(t) {
			return EncodeCast(out, t)
		}
		return out
	}
	name, parts := constantParts(t, value)
	return EncodeCast(EncodeCall(name, encodeEach(parts, func(part *plan.Literal) *pb.Expression {
		return EncodeConstant(part.Type, part.Value)
	})...), t)
}

// hasOwnFields reports whether t is an interval with other fields than a literal has.
func hasOwnFields(t types.Type) bool {
	switch t := t.(type) {
	case types.YearMonthInterval:
		return t.Start != types.Year || t.End != types.Month
	case types.DayTimeInterval:
		return t.Start != types.Day || t.End != types.Second
	default:
	}
	return false
}

// constantParts returns the call that builds a nested value.
func constantParts(t types.Type, value any) (function string, args []*plan.Literal) {
	if t == types.Variant {
		return variantParts(variant.Of(string(value.([]byte))))
	}
	switch t := t.(type) {
	case *types.Array:
		return "array", encodeEach(value.([]any), func(elem any) *plan.Literal { return build.Literal(t.Elem, elem) })
	case *types.Map:
		entries := value.(vector.Map)
		return "map_from_arrays", []*plan.Literal{
			{Type: &types.Array{Elem: t.Key}, Value: entries.Keys},
			{Type: &types.Array{Elem: t.Value, ContainsNull: t.ValueContainsNull}, Value: entries.Values},
		}
	case *types.Struct:
		for i, f := range t.Fields {
			args = append(args, build.Literal(f.Type, value.([]any)[i]))
		}
	default:
	}
	return "struct", args
}

// variantParts returns a call whose result can be cast to the variant, which has no literal.
func variantParts(v variant.Value) (function string, args []*plan.Literal) {
	switch kind := v.Kind(); kind {
	case variant.Null:
		return "parse_json", []*plan.Literal{build.String("null")}
	case variant.Object, variant.Array:
		items, members := v.Items(), vector.Map{Keys: []any{}, Values: []any{}}
		for i := range items.Len {
			stored, _ := new(variant.Builder).Extract(nil, items.Value(i)) // it is no larger than the whole
			if members.Values = append(members.Values, stored); kind == variant.Object {
				members.Keys = append(members.Keys, items.Key(i))
			}
		}
		if kind == variant.Array {
			return "to_variant_object", []*plan.Literal{build.Literal(types.ArrayOf(types.Variant), members.Values)}
		}
		return "to_variant_object", []*plan.Literal{build.Literal(types.MapOf(types.String, types.Variant), members)}
	default:
		return "coalesce", []*plan.Literal{build.Literal(cast.Scalar(v))}
	}
}

// literalMessage returns nil for a variant or a nested value, other than an array of booleans, numbers or strings.
func literalMessage(t types.Type, value any) *pb.Expression_Literal {
	out := new(pb.Expression_Literal)
	switch v := value.(type) {
	case nil:
		out.LiteralType = &pb.Expression_Literal_Null{Null: EncodeType(t)}
	case bool:
		out.LiteralType = &pb.Expression_Literal_Boolean{Boolean: v}
	case int8:
		out.LiteralType = &pb.Expression_Literal_Byte{Byte: int32(v)}
	case int16:
		out.LiteralType = &pb.Expression_Literal_Short{Short: int32(v)}
	case int32:
		switch t {
		case types.Int:
			out.LiteralType = &pb.Expression_Literal_Integer{Integer: v}
		case types.Date:
			out.LiteralType = &pb.Expression_Literal_Date{Date: v}
		default:
			out.LiteralType = &pb.Expression_Literal_YearMonthInterval{YearMonthInterval: v}
		}
	case int64:
		switch t {
		case types.Long:
			out.LiteralType = &pb.Expression_Literal_Long{Long: v}
		case types.Timestamp:
			out.LiteralType = &pb.Expression_Literal_Timestamp{Timestamp: v}
		case types.TimestampNTZ:
			out.LiteralType = &pb.Expression_Literal_TimestampNtz{TimestampNtz: v}
		default:
			out.LiteralType = &pb.Expression_Literal_DayTimeInterval{DayTimeInterval: v}
		}
		if t, ok := t.(types.Time); ok {
			out.LiteralType = &pb.Expression_Literal_Time_{Time: &pb.Expression_Literal_Time{Nano: v, Precision: new(int32(t.Precision))}}
		}
	case float32:
		out.LiteralType = &pb.Expression_Literal_Float{Float: v}
	case float64:
		out.LiteralType = &pb.Expression_Literal_Double{Double: v}
	case string:
		out.LiteralType = &pb.Expression_Literal_String_{String_: v}
	case []byte:
		if t == types.Variant {
			return nil
		}
		out.LiteralType = &pb.Expression_Literal_Binary{Binary: v}
	case vector.Int128:
		d := t.(types.Decimal)
		out.LiteralType = &pb.Expression_Literal_Decimal_{Decimal: &pb.Expression_Literal_Decimal{
			Value: v.Text(d.Scale), Precision: new(int32(d.Precision)), Scale: new(int32(d.Scale))}}
	case vector.Interval:
		out.LiteralType = &pb.Expression_Literal_CalendarInterval_{CalendarInterval: &pb.Expression_Literal_CalendarInterval{
			Months: v.Months, Days: v.Days, Microseconds: v.Micros}}
	default:
		return flatArray(t, value)
	}
	return out
}

func flatArray(t types.Type, value any) *pb.Expression_Literal {
	array, ok := t.(*types.Array)
	if !ok {
		return nil
	}
	if elem, ok := array.Elem.(types.Atomic); !ok || elem == types.Void || elem > types.String {
		return nil
	}
	elements := encodeEach(value.([]any), func(elem any) *pb.Expression_Literal { return literalMessage(array.Elem, elem) })
	return &pb.Expression_Literal{DataType: EncodeType(t),
		LiteralType: &pb.Expression_Literal_Array_{Array: &pb.Expression_Literal_Array{Elements: elements}}}
}

// widened returns a number as a bigint or a double, the only kinds that fill and replace take.
func widened(l *plan.Literal) *pb.Expression_Literal {
	switch v := l.Value.(type) {
	case int8:
		return literalMessage(types.Long, int64(v))
	case int16:
		return literalMessage(types.Long, int64(v))
	case int32:
		return literalMessage(types.Long, int64(v))
	case float32:
		return literalMessage(types.Double, float64(v))
	}
	return literalMessage(l.Type, l.Value)
}
