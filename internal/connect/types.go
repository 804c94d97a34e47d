// Package connect translates between iskra's plans, types and errors and Spark Connect's messages.
// It does no I/O: the cluster engine and the server carry the messages.
package connect

import (
	"cmp"
	"fmt"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// EncodeType returns the message for t.
func EncodeType(t types.Type) *pb.DataType {
	switch t := t.(type) {
	case types.Atomic:
		return encodeAtomic(t)
	case types.Decimal:
		return &pb.DataType{Kind: &pb.DataType_Decimal_{Decimal: &pb.DataType_Decimal{
			Precision: new(int32(t.Precision)), Scale: new(int32(t.Scale))}}}
	case types.Time:
		return &pb.DataType{Kind: &pb.DataType_Time_{Time: &pb.DataType_Time{Precision: new(int32(t.Precision))}}}
	case types.YearMonthInterval:
		return &pb.DataType{Kind: &pb.DataType_YearMonthInterval_{YearMonthInterval: &pb.DataType_YearMonthInterval{
			StartField: new(int32(t.Start)), EndField: new(int32(t.End))}}}
	case types.DayTimeInterval:
		return &pb.DataType{Kind: &pb.DataType_DayTimeInterval_{DayTimeInterval: &pb.DataType_DayTimeInterval{
			StartField: new(int32(t.Start - types.Day)), EndField: new(int32(t.End - types.Day))}}}
	case *types.Array:
		return &pb.DataType{Kind: &pb.DataType_Array_{Array: &pb.DataType_Array{
			ElementType: EncodeType(t.Elem), ContainsNull: t.ContainsNull}}}
	case *types.Map:
		return &pb.DataType{Kind: &pb.DataType_Map_{Map: &pb.DataType_Map{
			KeyType: EncodeType(t.Key), ValueType: EncodeType(t.Value), ValueContainsNull: t.ValueContainsNull}}}
	case *types.Struct:
		fields := make([]*pb.DataType_StructField, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = &pb.DataType_StructField{Name: f.Name, DataType: EncodeType(f.Type), Nullable: f.Nullable}
			if f.Metadata != "" {
				fields[i].Metadata = &f.Metadata
			}
		}
		return &pb.DataType{Kind: &pb.DataType_Struct_{Struct: &pb.DataType_Struct{Fields: fields}}}
	}
	return nil
}

func encodeAtomic(t types.Atomic) *pb.DataType {
	out := &pb.DataType{}
	switch t {
	case types.Void:
		out.Kind = &pb.DataType_Null{Null: &pb.DataType_NULL{}}
	case types.Boolean:
		out.Kind = &pb.DataType_Boolean_{Boolean: &pb.DataType_Boolean{}}
	case types.Byte:
		out.Kind = &pb.DataType_Byte_{Byte: &pb.DataType_Byte{}}
	case types.Short:
		out.Kind = &pb.DataType_Short_{Short: &pb.DataType_Short{}}
	case types.Int:
		out.Kind = &pb.DataType_Integer_{Integer: &pb.DataType_Integer{}}
	case types.Long:
		out.Kind = &pb.DataType_Long_{Long: &pb.DataType_Long{}}
	case types.Float:
		out.Kind = &pb.DataType_Float_{Float: &pb.DataType_Float{}}
	case types.Double:
		out.Kind = &pb.DataType_Double_{Double: &pb.DataType_Double{}}
	case types.String:
		out.Kind = &pb.DataType_String_{String_: &pb.DataType_String{Collation: defaultCollation}}
	case types.Binary:
		out.Kind = &pb.DataType_Binary_{Binary: &pb.DataType_Binary{}}
	case types.Date:
		out.Kind = &pb.DataType_Date_{Date: &pb.DataType_Date{}}
	case types.Timestamp:
		out.Kind = &pb.DataType_Timestamp_{Timestamp: &pb.DataType_Timestamp{}}
	case types.TimestampNTZ:
		out.Kind = &pb.DataType_TimestampNtz{TimestampNtz: &pb.DataType_TimestampNTZ{}}
	case types.Variant:
		out.Kind = &pb.DataType_Variant_{Variant: &pb.DataType_Variant{}}
	case types.CalendarInterval:
		out.Kind = &pb.DataType_CalendarInterval_{CalendarInterval: &pb.DataType_CalendarInterval{}}
	}
	return out
}

const defaultCollation = "UTF8_BINARY"

// DecodeType returns the type that t describes. It refuses those that iskra lacks.
func DecodeType(t *pb.DataType) (types.Type, error) {
	switch k := t.GetKind().(type) {
	case *pb.DataType_Null:
		return types.Void, nil
	case *pb.DataType_Boolean_:
		return types.Boolean, nil
	case *pb.DataType_Byte_:
		return types.Byte, nil
	case *pb.DataType_Short_:
		return types.Short, nil
	case *pb.DataType_Integer_:
		return types.Int, nil
	case *pb.DataType_Long_:
		return types.Long, nil
	case *pb.DataType_Float_:
		return types.Float, nil
	case *pb.DataType_Double_:
		return types.Double, nil
	case *pb.DataType_String_:
		if c := k.String_.GetCollation(); c != "" && c != defaultCollation {
			return nil, sparkerr.Unsupported("the collation %s", c)
		}
		return types.String, nil
	case *pb.DataType_Binary_:
		return types.Binary, nil
	case *pb.DataType_Date_:
		return types.Date, nil
	case *pb.DataType_Timestamp_:
		return types.Timestamp, nil
	case *pb.DataType_TimestampNtz:
		return types.TimestampNTZ, nil
	case *pb.DataType_CalendarInterval_:
		return types.CalendarInterval, nil
	case *pb.DataType_Variant_:
		return types.Variant, nil
	case *pb.DataType_Time_:
		return decodeTime(k.Time.Precision)
	case *pb.DataType_Char_:
		return parser.Type(fmt.Sprintf("CHAR(%d)", k.Char.GetLength()))
	case *pb.DataType_VarChar_:
		return parser.Type(fmt.Sprintf("VARCHAR(%d)", k.VarChar.GetLength()))
	case *pb.DataType_Unparsed_:
		return parser.Type(k.Unparsed.GetDataTypeString())
	case *pb.DataType_Decimal_:
		precision := int32(10)
		if k.Decimal.Precision != nil {
			precision = *k.Decimal.Precision
		}
		return parser.Type(fmt.Sprintf("DECIMAL(%d,%d)", precision, k.Decimal.GetScale()))
	case *pb.DataType_YearMonthInterval_:
		start, end, err := decodeUnits(k.YearMonthInterval.StartField, k.YearMonthInterval.EndField, types.Year, types.Month)
		return types.YearMonthInterval{Start: start, End: end}, err
	case *pb.DataType_DayTimeInterval_:
		start, end, err := decodeUnits(k.DayTimeInterval.StartField, k.DayTimeInterval.EndField, types.Day, types.Second)
		return types.DayTimeInterval{Start: start, End: end}, err
	case *pb.DataType_Array_:
		elem, err := DecodeType(k.Array.GetElementType())
		return &types.Array{Elem: elem, ContainsNull: k.Array.GetContainsNull()}, err
	case *pb.DataType_Map_:
		key, err := DecodeType(k.Map.GetKeyType())
		if err != nil {
			return nil, err
		}
		value, err := DecodeType(k.Map.GetValueType())
		return &types.Map{Key: key, Value: value, ValueContainsNull: k.Map.GetValueContainsNull()}, err
	case *pb.DataType_Struct_:
		return DecodeSchema(t)
	}
	return nil, sparkerr.Unsupported("the type %s", Variant(t, "kind"))
}

func decodeTime(precision *int32) (types.Type, error) {
	return parser.Type(fmt.Sprintf("TIME(%d)", *cmp.Or(precision, new(int32(types.MaxTimePrecision)))))
}

// DecodeSchema is DecodeType for a type that must be a struct.
func DecodeSchema(t *pb.DataType) (*types.Struct, error) {
	if t.GetStruct() == nil {
		return nil, sparkerr.Unsupported("a schema of the type %s", Variant(t, "kind"))
	}
	out := &types.Struct{Fields: make([]types.Field, len(t.GetStruct().Fields))}
	for i, f := range t.GetStruct().Fields {
		ft, err := DecodeType(f.GetDataType())
		if err != nil {
			return nil, err
		}
		out.Fields[i] = types.Field{Name: f.GetName(), Type: ft, Nullable: f.GetNullable()}
		if out.Fields[i].Metadata, err = parser.Metadata(f.GetMetadata()); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// decodeUnits reads an interval's fields, which count from first. A start alone is also the end.
func decodeUnits(start, end *int32, first, last types.Unit) (types.Unit, types.Unit, error) {
	from, to := int32(0), int32(last-first)
	if start != nil {
		from, to = *start, *start
	}
	if end != nil {
		to = *end
	}
	if from < 0 || from > to || to > int32(last-first) {
		return 0, 0, sparkerr.Unsupported("an interval with the fields %d to %d", from, to)
	}
	return first + types.Unit(from), first + types.Unit(to), nil
}
