package vector

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/iskra-data/iskra/internal/variant"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
	"github.com/iskra-data/iskra/value"
)

// dynamicDecoder decodes into any, value.Row or value.Map.
func dynamicDecoder[T any](t types.Type, name subject) decodeFunc {
	return func(v *Vector, from, n int, dst strided, _ *arena) error {
		for i := range n {
			x, err := v.dynamic(from+i, t)
			if err != nil {
				return sparkerr.New("CAST_OVERFLOW", "A value of %s %v.", name, err)
			}
			if x != nil {
				*at[T](dst, i) = x.(T)
			}
		}
		return nil
	}
}

var errLongInterval = errors.New("is too long for a time.Duration")

// dynamic returns row i in the form that value.Row documents. A view may not know its Spark type t.
func (v *Vector) dynamic(i int, t types.Type) (any, error) {
	if v.IsNull(i) {
		return nil, nil
	}
	switch t := t.(type) {
	case *types.Array:
		return v.dynamicList(i, v.Children[0], t.Elem)
	case *types.Map:
		keys, keyErr := v.dynamicList(i, v.Children[0].Children[0], t.Key)
		values, err := v.dynamicList(i, v.Children[0].Children[1], t.Value)
		return value.Map{Keys: keys, Values: values}, cmp.Or(keyErr, err)
	case *types.Struct:
		row := value.Row{Schema: t, Values: make([]any, len(t.Fields))}
		for j, f := range t.Fields {
			var err error
			if row.Values[j], err = v.Children[j].dynamic(i, f.Type); err != nil {
				return nil, err
			}
		}
		return row, nil
	case types.Decimal:
		d := decimal{scale: t.Scale}
		if v.layout == int128Layout {
			d.unscaled = raw[Int128](v)[i]
		} else {
			d.unscaled = Int128From(v.integer(i))
		}
		return *(*value.Decimal)(unsafe.Pointer(&d)), nil
	case types.Time:
		return raw[value.TimeOfDay](v)[i], nil
	case types.YearMonthInterval:
		return raw[value.Months](v)[i], nil
	case types.DayTimeInterval:
		micros := raw[int64](v)[i]
		if micros < math.MinInt64/1000 || micros > math.MaxInt64/1000 {
			return nil, errLongInterval
		}
		return time.Duration(micros * 1000), nil
	case types.Atomic:
	}
	switch t {
	case types.Date:
		return raw[value.Date](v)[i], nil
	case types.Timestamp:
		return time.UnixMicro(raw[int64](v)[i]).UTC(), nil
	case types.TimestampNTZ:
		return raw[value.TimestampNTZ](v)[i], nil
	case types.Variant:
		return variantOf([]byte(v.String(i))), nil
	case types.CalendarInterval:
		return raw[value.Interval](v)[i], nil
	}
	return v.getScalar(i), nil
}

func variantOf(stored []byte) value.Variant {
	metadata, _ := variant.Split(AsString(stored))
	return value.Variant{Metadata: stored[:len(metadata):len(metadata)], Value: stored[len(metadata):]}
}

func (v *Vector) dynamicList(i int, child *Vector, t types.Type) (values []any, err error) {
	offset, n := v.List(i)
	values = make([]any, n)
	for j := 0; j < n && err == nil; j++ {
		values[j], err = child.dynamic(offset+j, t)
	}
	return values, err
}

// EncodeDynamic copies rows of Go values into batches of the given schema.
func EncodeDynamic(schema *types.Struct, rows [][]any) ([]*Batch, error) {
	var batches []*Batch
	for chunk := range slices.Chunk(rows, MaxRows) {
		v := New(schema, len(chunk))
		for i, row := range chunk {
			if fault := v.setFields(i, row); fault != nil {
				return nil, fault.err()
			}
		}
		batches = append(batches, &Batch{Len: len(chunk), Columns: v.Children})
	}
	return batches, nil
}

// Box returns the Spark type of a Go value, and the value as [Vector.Get] boxes it.
// A decimal gets just the digits that it needs.
func Box(x any) (types.Type, any, error) {
	if x == nil {
		return types.Void, nil, nil
	}
	g, err := GoTypeOf(reflect.TypeOf(x))
	if err != nil {
		return nil, nil, err
	} else if g.kind == goMapped {
		column, fault := g.unmapped(addressOf(reflect.ValueOf(x)))
		if fault != nil {
			return nil, nil, fault.in("literal").err()
		}
		return Box(column.Interface())
	}
	t := g.Type
	switch x := x.(type) {
	case value.Row:
		if x.Schema != nil {
			t = x.Schema
		}
	case value.Decimal:
		digits := len(new(big.Int).Abs(x.Unscaled()).String())
		t = types.Decimal{Precision: min(max(digits, x.Scale()), types.MaxPrecision), Scale: min(x.Scale(), types.MaxPrecision)}
	}
	if t == nil {
		return nil, nil, sparkerr.New("ENCODER_NOT_FOUND", "The Go type %T does not say what Spark type it is.", x)
	}
	v := New(t, 1)
	if fault := v.setDynamic(0, x, true); fault != nil {
		return nil, nil, fault.in("literal").err()
	}
	return t, v.Get(0), nil
}

// setDynamic stores a Go value in a vector that knows its Spark type.
func (v *Vector) setDynamic(i int, x any, nullable bool) *encodeFault {
	fault := v.setValue(i, reflect.ValueOf(x))
	if fault == nil && !nullable && v.IsNull(i) {
		return faultf("NOT_NULL_ASSERT_VIOLATION", "it cannot be null")
	}
	return fault
}

func (v *Vector) setValue(i int, x reflect.Value) *encodeFault {
	if !x.IsValid() {
		v.SetNull(i)
		return nil
	}
	g, err := GoTypeOf(x.Type())
	if err != nil {
		return faultf("ENCODER_NOT_FOUND", "the Go type %s has no Spark type", x.Type())
	} else if g.kind == goMapped {
		column, fault := g.unmapped(addressOf(x))
		if fault != nil {
			return fault
		}
		return v.setValue(i, column)
	}
	switch t := v.Type.(type) {
	case *types.Array:
		if g.kind == goSlice {
			return setElements(v.Children[0], v.SetList(i, x.Len()), Elements(x), t.ContainsNull).in("element")
		}
	case *types.Map:
		if g.kind == goMap || g.rtype == mapType {
			return v.setEntries(i, Entries(x), t)
		}
	case *types.Struct:
		if fields, ok := g.fieldValues(x, t); ok {
			return v.setFields(i, fields)
		}
	default:
	}
	switch dec, isDecimal := v.Type.(types.Decimal); {
	case g.kind == goPointer:
		return v.setValue(i, x.Elem())
	case g.kind == goNull && x.Field(1).Bool():
		return v.setValue(i, reflect.ValueOf(x.Field(0).Interface()))
	case g.kind == goNull:
		v.SetNull(i)
	case isIntegral(g.Type) && isIntegral(v.Type):
		return encodeInteger(x, v, i)
	case g.kind == goDecimal && isDecimal:
		return encodeDecimal(*(*decimal)(addressOf(x)), dec, v, i)
	case g.Type == types.Float && v.Type == types.Double:
		raw[float64](v)[i] = x.Float()
	case sameKind(g.Type, v.Type):
		return g.encode(strided{base: addressOf(x)}, v, i, 1)
	default:
		return faultf("INVALID_EXTERNAL_TYPE", "a %s is not a value of the type %s", x.Type(), types.SQL(v.Type))
	}
	return nil
}

func addressOf(x reflect.Value) unsafe.Pointer {
	p := reflect.New(x.Type())
	p.Elem().Set(x)
	return p.UnsafePointer()
}

// Elements returns the elements of any slice.
func Elements(slice reflect.Value) []any {
	values := make([]any, slice.Len())
	for i := range values {
		values[i] = slice.Index(i).Interface()
	}
	return values
}

// Entries returns a value.Map as it is, and a Go map in the order of its keys.
func Entries(x reflect.Value) (m value.Map) {
	if m, ok := x.Interface().(value.Map); ok {
		return m
	}
	var pairs [][2]reflect.Value
	for key, value := range x.Seq2() {
		pairs = append(pairs, [2]reflect.Value{key, value})
	}
	slices.SortFunc(pairs, func(a, b [2]reflect.Value) int { return compareKeys(a[0], b[0]) })
	for _, pair := range pairs {
		m.Keys, m.Values = append(m.Keys, pair[0].Interface()), append(m.Values, pair[1].Interface())
	}
	return m
}

// fieldValues returns the fields of a Go struct, a value.Row or a []any in the order of t's. They go
// by position, unless a Go struct has all of t's names.
func (g *GoType) fieldValues(x reflect.Value, t *types.Struct) (fields []any, ok bool) {
	switch x := x.Interface().(type) {
	case value.Row:
		return x.Values, true
	case []any:
		return x, true
	}
	p, byName, found := addressOf(x), make([]any, len(t.Fields)), map[int]bool{}
	for _, f := range g.fields {
		field := reflect.NewAt(f.rtype, unsafe.Add(p, f.offset)).Elem().Interface()
		fields = append(fields, field)
		if i, err := f.find(t, ""); err == nil {
			byName[i], found[i] = field, true
		}
	}
	if len(found) == len(fields) && len(found) == len(byName) {
		fields = byName
	}
	return fields, g.kind == goStruct
}

func setElements(v *Vector, offset int, values []any, nullable bool) *encodeFault {
	for j, x := range values {
		if fault := v.setDynamic(offset+j, x, nullable); fault != nil {
			return fault
		}
	}
	return nil
}

func (v *Vector) setEntries(i int, m value.Map, t *types.Map) *encodeFault {
	if len(m.Keys) != len(m.Values) {
		return faultf("INVALID_EXTERNAL_TYPE", "the map has %d keys and %d values", len(m.Keys), len(m.Values))
	}
	offset, entries := v.SetList(i, len(m.Keys)), v.Children[0].Children
	return cmp.Or(
		setElements(entries[0], offset, m.Keys, false).in("key"),
		setElements(entries[1], offset, m.Values, t.ValueContainsNull).in("value"),
		checkKeys(entries[0], offset, len(m.Keys)))
}

func (v *Vector) setFields(i int, values []any) *encodeFault {
	fields := v.Type.(*types.Struct).Fields
	if len(values) != len(fields) {
		return faultf("STRUCT_ARRAY_LENGTH_MISMATCH", "it has %d values for %d fields", len(values), len(fields))
	}
	for j, f := range fields {
		if fault := v.Children[j].setDynamic(i, values[j], f.Nullable); fault != nil {
			return fault.in(f.Name)
		}
	}
	return nil
}
