package vector

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
	"github.com/iskra-data/iskra/value"
)

// GoType is what reflection found out about a Go type. Decoders and encoders work from it
// a column at a time, on values that lie a fixed stride apart.
type GoType struct {
	// Type is the Spark type that values are encoded as. It is nil where only a value can tell,
	// as for any and value.Row.
	Type types.Type
	// Nullable reports whether the Go type can hold a null.
	Nullable bool
	// Partial reports whether a struct in the type has fields that are not columns.
	Partial bool

	rtype     reflect.Type
	kind      goKind
	key, elem *GoType
	fields    []goField
	mapping   *mapping
	validAt   uintptr // the offset of a sql.Null's Valid
}

type goField struct {
	*GoType
	name   string
	tagged bool
	offset uintptr
}

type goKind uint8

const (
	goPlain goKind = iota // lies in Go memory as it does in a vector
	goUnsigned
	goString
	goBytes
	goTime
	goDuration
	goDecimal
	goVariant
	goPointer
	goNull
	goSlice
	goMap
	goStruct
	goDynamic
	goMapped // is converted to its elem
)

// decimal has the layout of value.Decimal.
type decimal struct {
	unscaled Int128
	scale    int
}

// strided is Go values that lie a fixed number of bytes apart, such as one field of each struct in a slice.
type strided struct {
	base   unsafe.Pointer
	stride uintptr
}

func stridedOf[T any](values []T) strided {
	return strided{unsafe.Pointer(unsafe.SliceData(values)), unsafe.Sizeof(*new(T))}
}

func (s strided) from(i int) strided {
	return strided{unsafe.Add(s.base, uintptr(i)*s.stride), s.stride}
}

func (s strided) field(offset uintptr) strided { return strided{unsafe.Add(s.base, offset), s.stride} }

func at[T any](s strided, i int) *T { return (*T)(unsafe.Add(s.base, uintptr(i)*s.stride)) }

// sliceHeader has the layout of any slice.
type sliceHeader struct {
	data     unsafe.Pointer
	len, cap int
}

// newValues allocates n zero values of the type.
func (g *GoType) newValues(n int) (reflect.Value, strided) {
	values := reflect.MakeSlice(reflect.SliceOf(g.rtype), n, n)
	return values, strided{values.UnsafePointer(), g.rtype.Size()}
}

var goTypes sync.Map

// GoTypeOf describes t, or says why it has no Spark type.
func GoTypeOf(t reflect.Type) (*GoType, error) {
	if g, ok := goTypes.Load(t); ok {
		return g.(*GoType), nil
	}
	g, err := describe(t, types.Decimal{Precision: 38, Scale: 18}, nil)
	if err != nil {
		return nil, sparkerr.New("ENCODER_NOT_FOUND", "The Go type %s has no Spark type: %v.", t, err)
	}
	goTypes.Store(t, g)
	return g, nil
}

// IsRecord reports whether a value of the type is a whole row, and not one column of it.
func (g *GoType) IsRecord() bool {
	return g.kind == goStruct || g.rtype == rowType || g.kind == goPointer && g.elem.IsRecord()
}

var (
	rowType = reflect.TypeFor[value.Row]()
	mapType = reflect.TypeFor[value.Map]()

	dayTime   = types.DayTimeInterval{Start: types.Day, End: types.Second}
	yearMonth = types.YearMonthInterval{Start: types.Year, End: types.Month}
)

var basicTypes = map[reflect.Kind]GoType{
	reflect.Bool:    {Type: types.Boolean},
	reflect.Int8:    {Type: types.Byte},
	reflect.Int16:   {Type: types.Short},
	reflect.Int32:   {Type: types.Int},
	reflect.Int64:   {Type: types.Long},
	reflect.Int:     {Type: types.Long},
	reflect.Uint8:   {Type: types.Short, kind: goUnsigned},
	reflect.Uint16:  {Type: types.Int, kind: goUnsigned},
	reflect.Uint32:  {Type: types.Long, kind: goUnsigned},
	reflect.Uint64:  {Type: types.Long, kind: goUnsigned},
	reflect.Uint:    {Type: types.Long, kind: goUnsigned},
	reflect.Float32: {Type: types.Float},
	reflect.Float64: {Type: types.Double},
	reflect.String:  {Type: types.String, kind: goString},
}

// describeLeaf knows the types that have no parts. A type defined as a struct with
// unexported fields, such as time.Time, counts as that struct.
func describeLeaf(t reflect.Type, dec types.Decimal) (GoType, bool) {
	like := func(model reflect.Type) bool { return t.Kind() == reflect.Struct && t.ConvertibleTo(model) }
	switch {
	case t == reflect.TypeFor[time.Duration]():
		return GoType{Type: dayTime, kind: goDuration}, true
	case t == reflect.TypeFor[value.Months]():
		return GoType{Type: yearMonth}, true
	case t == reflect.TypeFor[value.Interval]():
		return GoType{Type: types.CalendarInterval}, true
	case t == rowType || t == mapType:
		return GoType{kind: goDynamic}, true
	case t.Kind() == reflect.Interface && t.NumMethod() == 0:
		return GoType{kind: goDynamic, Nullable: true}, true
	case like(reflect.TypeFor[time.Time]()):
		return GoType{Type: types.Timestamp, kind: goTime}, true
	case like(reflect.TypeFor[value.Date]()):
		return GoType{Type: types.Date}, true
	case like(reflect.TypeFor[value.TimestampNTZ]()):
		return GoType{Type: types.TimestampNTZ}, true
	case like(reflect.TypeFor[value.TimeOfDay]()):
		return GoType{Type: types.Time{Precision: types.MaxTimePrecision}}, true
	case t == reflect.TypeFor[value.Variant]():
		return GoType{Type: types.Variant, kind: goVariant}, true
	case like(reflect.TypeFor[value.Decimal]()):
		return GoType{Type: dec, kind: goDecimal}, true
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return GoType{Type: types.Binary, kind: goBytes}, true
	}
	g, ok := basicTypes[t.Kind()]
	return g, ok
}

// describe gives decimals the type dec. The types in open are those that t is a part of.
func describe(t reflect.Type, dec types.Decimal, open []reflect.Type) (*GoType, error) {
	g, ok := describeLeaf(t, dec)
	g.rtype, g.mapping = t, mappingOf(t)
	if ok && g.mapping == nil {
		return &g, nil
	}
	if slices.Contains(open, t) {
		return nil, fmt.Errorf("%s contains itself", t)
	}
	open = append(open, t)
	var elem reflect.Type
	switch kind := t.Kind(); {
	case g.mapping != nil:
		g.kind, elem = goMapped, g.mapping.column
	case kind == reflect.Pointer:
		g.kind, elem = goPointer, t.Elem()
	case kind == reflect.Slice:
		g.kind, elem = goSlice, t.Elem()
	case kind == reflect.Map:
		g.kind, elem = goMap, t.Elem()
	case kind != reflect.Struct:
		return nil, fmt.Errorf("a column cannot hold a %s", t)
	case isSQLNull(t):
		g.kind, elem, g.validAt = goNull, t.Field(0).Type, t.Field(1).Offset
	default:
		return &g, g.describeStruct(open)
	}
	var err error
	if g.elem, err = describe(elem, dec, open); err != nil {
		return nil, err
	}
	g.Partial = g.elem.Partial
	switch g.kind {
	case goMap:
		return &g, g.describeMap(dec, open)
	case goMapped:
		g.Type, g.Nullable = g.elem.Type, g.elem.Nullable
	case goSlice:
		if g.elem.Type != nil {
			g.Type = &types.Array{Elem: g.elem.Type, ContainsNull: g.elem.Nullable}
		}
	default:
		g.Type, g.Nullable = g.elem.Type, true
	}
	return &g, nil
}

// isSQLNull recognizes sql.Null[T], and the older types such as sql.NullString.
func isSQLNull(t reflect.Type) bool {
	return t.PkgPath() == "database/sql" && strings.HasPrefix(t.Name(), "Null") && t.NumField() == 2
}

func (g *GoType) describeMap(dec types.Decimal, open []reflect.Type) (err error) {
	if g.key, err = describe(g.rtype.Key(), dec, open); err != nil {
		return err
	}
	if g.key.Nullable || g.key.Type == nil {
		return fmt.Errorf("a map's key cannot be a %s", g.key.rtype)
	}
	g.Partial = g.Partial || g.key.Partial
	if g.elem.Type != nil {
		g.Type = &types.Map{Key: g.key.Type, Value: g.elem.Type, ValueContainsNull: g.elem.Nullable}
	}
	return nil
}

func (g *GoType) describeStruct(open []reflect.Type) error {
	g.kind = goStruct
	if err := g.addFields(g.rtype, 0, open); err != nil {
		return err
	}
	if len(g.fields) == 0 && g.rtype.NumField() > 0 {
		return fmt.Errorf("%s has no exported fields", g.rtype)
	}
	schema := &types.Struct{}
	for _, f := range g.fields {
		if f.Type == nil {
			return nil
		}
		schema.Fields = append(schema.Fields, types.Field{Name: f.name, Type: f.Type, Nullable: f.Nullable})
	}
	g.Type = schema
	return nil
}

// addFields adds the fields of t, which lies at offset, and those of the structs that it embeds.
func (g *GoType) addFields(t reflect.Type, offset uintptr, open []reflect.Type) error {
	for f := range t.Fields() {
		name := f.Tag.Get("iskra")
		_, leaf := describeLeaf(f.Type, types.Decimal{})
		if f.Anonymous && name == "" && f.Type.Kind() == reflect.Struct && !leaf && !isSQLNull(f.Type) && mappingOf(f.Type) == nil {
			if err := g.addFields(f.Type, offset+f.Offset, open); err != nil {
				return err
			}
			continue
		}
		if f.Anonymous && name != "-" && !f.IsExported() && f.Type.Kind() == reflect.Pointer && promotesFields(f.Type.Elem()) {
			return fmt.Errorf(`the fields of the embedded %s would be lost; embed it by value, or skip it with the tag iskra:"-"`, f.Type)
		}
		if name == "-" || !f.IsExported() {
			g.Partial = true
			continue
		}
		dec, err := decimalTag(f)
		if err != nil {
			return err
		}
		field := goField{name: name, tagged: name != "", offset: offset + f.Offset}
		if !field.tagged {
			field.name = f.Name
		}
		if field.GoType, err = describe(f.Type, dec, open); err != nil {
			return fmt.Errorf("in the field %s, %w", f.Name, err)
		}
		if slices.ContainsFunc(g.fields, func(other goField) bool { return other.name == field.name }) {
			return fmt.Errorf("two fields have the name %s", field.name)
		}
		g.fields, g.Partial = append(g.fields, field), g.Partial || field.Partial
	}
	return nil
}

func promotesFields(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported)
}

func decimalTag(f reflect.StructField) (types.Decimal, error) {
	dec := types.Decimal{Precision: 38, Scale: 18}
	if tag, ok := f.Tag.Lookup("decimal"); ok {
		_, err := fmt.Sscanf(tag+"\n", "%d,%d\n", &dec.Precision, &dec.Scale)
		if err != nil || dec.Precision < 1 || dec.Precision > types.MaxPrecision || dec.Scale < 0 || dec.Scale > dec.Precision {
			return dec, fmt.Errorf(`the field %s has the tag decimal:%q, where a precision and a scale such as "10,2" belong`, f.Name, tag)
		}
	}
	return dec, nil
}

func isIntegral(t types.Type) bool {
	return t == types.Byte || t == types.Short || t == types.Int || t == types.Long
}

// sameKind reports whether a and b differ at most in their digits or an interval's units.
func sameKind(a, b types.Type) bool {
	switch a.(type) {
	case types.Decimal, types.Time, types.YearMonthInterval, types.DayTimeInterval:
		return reflect.TypeOf(a) == reflect.TypeOf(b)
	default:
	}
	return a == b
}

// subject names a column, or a part of one, in a message.
type subject string

func (s subject) part(name string) subject {
	if s == "" {
		return subject(name)
	}
	return s + "." + subject(name)
}

func (s subject) String() string {
	if s == "" {
		return "the row"
	}
	return "`" + string(s) + "`"
}

// asStruct views the columns of b as the fields of one vector.
func (b *Batch) asStruct() *Vector {
	return &Vector{Len: b.Len, Children: b.Columns, layout: structLayout, capacity: b.Len}
}
