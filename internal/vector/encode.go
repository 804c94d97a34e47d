package vector

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"reflect"
	"slices"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/iskra-data/iskra/internal/variant"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
	"github.com/iskra-data/iskra/value"
)

// Encode copies values of type g to the given rows of v, one run after the other.
// The vector is stored as g.Type, though a decimal may have other digits. Errors call it name.
func Encode[T any](g *GoType, values []T, v *Vector, runs []Run, name string) error {
	for _, run := range runs {
		if run.N == 0 {
			continue
		}
		if fault := g.encode(stridedOf(values[:run.N]), v, run.From, run.N); fault != nil {
			return fault.in(name).err()
		}
		values = values[run.N:]
	}
	return nil
}

// EncodeRows copies rows into batches. A struct gives a column for each field,
// and any other type the one column "value".
func EncodeRows[T any](rows []T) (*types.Struct, []*Batch, error) {
	g, err := GoTypeOf(reflect.TypeFor[T]())
	if err != nil {
		return nil, nil, err
	}
	if g.Type == nil {
		return nil, nil, sparkerr.New("ENCODER_NOT_FOUND", "The Go type %s does not say what types its columns have.", g.rtype)
	}
	var batches []*Batch
	for chunk := range slices.Chunk(rows, MaxRows) {
		v, name := New(g.Type, len(chunk)), "value"
		columns := []*Vector{v}
		if g.IsRecord() {
			columns, name = v.Children, ""
		}
		if err := Encode(g, chunk, v, []Run{{0, len(chunk)}}, name); err != nil {
			return nil, nil, err
		}
		if g.IsRecord() && v.HasNulls() {
			return nil, nil, g.nilRow()
		}
		batches = append(batches, &Batch{Len: len(chunk), Columns: columns})
	}
	if g.IsRecord() {
		return g.Type.(*types.Struct), batches, nil
	}
	return types.StructOf(types.Field{Name: "value", Type: g.Type, Nullable: g.Nullable}), batches, nil
}

// encodeFault is a value that cannot be stored. It learns where it is on its way out.
type encodeFault struct {
	condition sparkerr.Condition
	problem   string
	where     subject
}

func faultf(condition sparkerr.Condition, format string, args ...any) *encodeFault {
	return &encodeFault{condition: condition, problem: fmt.Sprintf(format, args...)}
}

func (f *encodeFault) in(name string) *encodeFault {
	if f != nil {
		if f.where == "" {
			f.where = subject(name)
		} else {
			f.where = subject(name).part(string(f.where))
		}
	}
	return f
}

func (f *encodeFault) err() error {
	if f == nil {
		return nil
	}
	return sparkerr.New(f.condition, "Cannot store a Go value in %s: %s.", f.where, f.problem)
}

// encode stores n values in the rows of v from row on.
func (g *GoType) encode(src strided, v *Vector, row, n int) *encodeFault {
	switch size := g.rtype.Size(); {
	case g.kind == goPlain && int(size) == v.layout.size():
		copyStrided(strided{v.data, size}.from(row), src, n, size)
	case g.kind == goStruct:
		for j, f := range g.fields {
			if fault := f.encode(src.field(f.offset), v.Children[j], row, n); fault != nil {
				return fault.in(f.name)
			}
		}
	default:
		for i := range n {
			if fault := g.encodeOne(src.from(i).base, v, row+i); fault != nil {
				return fault
			}
		}
	}
	return nil
}

func (g *GoType) encodeOne(p unsafe.Pointer, v *Vector, row int) *encodeFault {
	switch g.kind {
	case goString:
		s := *(*string)(p)
		if !utf8.ValidString(s) {
			return faultf("INVALID_UTF8_STRING", "%.40q is not valid UTF-8; use []byte for bytes, or strings.ToValidUTF8", s)
		}
		v.SetString(row, s)
	case goBytes:
		v.SetBytes(row, *(*[]byte)(p))
	case goVariant:
		return encodeVariant(*(*value.Variant)(p), v, row)
	case goTime:
		t := (*time.Time)(p)
		if t.Before(firstInstant) || t.After(lastInstant) {
			return faultf("DATETIME_OVERFLOW", "%v is out of a timestamp's range", *t)
		}
		raw[int64](v)[row] = t.UnixMicro()
	case goDuration:
		raw[int64](v)[row] = (*time.Duration)(p).Microseconds()
	case goDecimal:
		return encodeDecimal(*(*decimal)(p), v.Type.(types.Decimal), v, row)
	case goPointer, goNull:
		p = g.present(p)
		if p != nil {
			return g.elem.encode(strided{base: p}, v, row, 1)
		}
		v.SetNull(row)
	case goMapped:
		column, fault := g.unmapped(p)
		if fault != nil {
			return fault
		}
		return g.elem.encode(strided{base: column.Addr().UnsafePointer()}, v, row, 1)
	case goSlice:
		s := (*sliceHeader)(p)
		if offset := v.SetList(row, s.len); s.len > 0 {
			return g.elem.encode(strided{s.data, g.elem.rtype.Size()}, v.Children[0], offset, s.len).in("element")
		}
	case goMap:
		return g.encodeMap(reflect.NewAt(g.rtype, p).Elem(), v, row)
	default:
		return encodeInteger(reflect.NewAt(g.rtype, p).Elem(), v, row)
	}
	return nil
}

// present returns the value in the pointer or sql.Null at p, or nil for a null.
func (g *GoType) present(p unsafe.Pointer) unsafe.Pointer {
	if g.kind == goPointer {
		return *(*unsafe.Pointer)(p)
	} else if *(*bool)(unsafe.Add(p, g.validAt)) {
		return p
	}
	return nil
}

var firstInstant, lastInstant = time.UnixMicro(math.MinInt64), time.UnixMicro(math.MaxInt64)

func encodeInteger(x reflect.Value, v *Vector, row int) *encodeFault {
	var n int64
	if x.CanInt() {
		n = x.Int()
	} else {
		n = int64(x.Uint())
		if n < 0 {
			return faultf("CAST_OVERFLOW", "%d does not fit a BIGINT", x.Uint())
		}
	}
	v.setInteger(row, n)
	if v.integer(row) != n {
		return faultf("CAST_OVERFLOW", "%d does not fit the type %s", n, types.SQL(v.Type))
	}
	return nil
}

func encodeVariant(x value.Variant, v *Vector, row int) *encodeFault {
	if x.Metadata == nil && x.Value == nil {
		x = value.Variant{Metadata: []byte(variant.NoKeys), Value: []byte{0}}
	}
	stored, err := variant.Join(nil, AsString(x.Metadata), AsString(x.Value))
	if err != nil {
		return faultf("MALFORMED_VARIANT", "it is no valid variant")
	}
	v.SetBytes(row, stored)
	return nil
}

// encodeDecimal never rounds.
func encodeDecimal(d decimal, t types.Decimal, v *Vector, row int) *encodeFault {
	n, ok := rescale(d, t)
	if !ok {
		return faultf("NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION",
			"%s does not fit the type %s exactly", d.unscaled.Text(d.scale), types.SQL(t))
	}
	v.SetDecimal(row, n)
	return nil
}

// SetDecimal stores an unscaled value, which fits the precision, in row i of a decimal vector.
func (v *Vector) SetDecimal(i int, n Int128) {
	if v.layout == int128Layout {
		raw[Int128](v)[i] = n
	} else {
		v.setInteger(i, int64(n.Lo))
	}
}

func rescale(d decimal, t types.Decimal) (Int128, bool) {
	n, scale := d.unscaled, d.scale
	if scale > t.Scale {
		whole, rest := new(big.Int).QuoRem(n.Big(), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale-t.Scale)), nil), new(big.Int))
		if rest.Sign() != 0 {
			return n, false
		}
		n, scale = Int128FromBig(whole), t.Scale
	}
	if !n.within(powersOfTen[t.Precision-(t.Scale-scale)]) {
		return n, false
	}
	return n.times(powersOfTen[t.Scale-scale]), true
}

// encodeMap stores the entries in the order of their keys, so that results do not vary from run to run.
func (g *GoType) encodeMap(m reflect.Value, v *Vector, row int) *encodeFault {
	n := m.Len()
	keys, keySrc := g.key.newValues(n)
	values, valueSrc := g.elem.newValues(n)
	order := make([]int, 0, n)
	for entry := m.MapRange(); entry.Next(); {
		keys.Index(len(order)).SetIterKey(entry)
		values.Index(len(order)).SetIterValue(entry)
		order = append(order, len(order))
	}
	slices.SortFunc(order, func(a, b int) int { return compareKeys(keys.Index(a), keys.Index(b)) })
	offset, entries := v.SetList(row, n), v.Children[0].Children
	for i, from := range order {
		if fault := g.key.encode(keySrc.from(from), entries[0], offset+i, 1); fault != nil {
			return fault.in("key")
		}
		if fault := g.elem.encode(valueSrc.from(from), entries[1], offset+i, 1); fault != nil {
			return fault.in("value")
		}
	}
	if g.key.kind == goString || isIntegral(g.key.Type) {
		return nil
	}
	// Distinct in Go need not be distinct in Spark: two NaNs, or one instant in two zones.
	return checkKeys(entries[0], offset, n)
}

func checkKeys(keys *Vector, offset, n int) *encodeFault {
	if keys.HasDuplicates(offset, n) {
		return faultf("DUPLICATED_MAP_KEY", "two keys are the same %s", types.SQL(keys.Type))
	}
	return nil
}

// HasDuplicates reports whether two of the n rows from offset on are equal.
func (v *Vector) HasDuplicates(offset, n int) bool {
	seen := map[string]bool{}
	for i := offset; i < offset+n; i++ {
		if v.layout == stringLayout {
			seen[v.String(i)] = true
		} else {
			seen[fmt.Sprintf("%#v", v.Get(i))] = true
		}
	}
	return len(seen) < n
}

func compareKeys(a, b reflect.Value) int {
	switch {
	case a.Kind() == reflect.String:
		return cmp.Compare(a.String(), b.String())
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case a.Kind() == reflect.Interface && !a.IsNil() && !b.IsNil() && a.Elem().Type() == b.Elem().Type():
		return compareKeys(a.Elem(), b.Elem())
	case a.Kind() == reflect.Struct:
		return compareStructs(a, b)
	}
	return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
}

func compareStructs(a, b reflect.Value) (order int) {
	if a.CanInterface() {
		switch x := a.Interface().(type) {
		case time.Time:
			return x.Compare(b.Interface().(time.Time))
		case value.Decimal:
			return x.Cmp(b.Interface().(value.Decimal))
		}
	}
	for i := 0; i < a.NumField() && order == 0; i++ {
		order = compareKeys(a.Field(i), b.Field(i))
	}
	return order
}

var powersOfTen = func() (powers [types.MaxPrecision + 1]Int128) {
	powers[0].Lo = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1].times(Int128{Lo: 10})
	}
	return powers
}()

// times returns the low 128 bits of the product.
func (n Int128) times(m Int128) Int128 {
	hi, lo := bits.Mul64(n.Lo, m.Lo)
	return Int128{Lo: lo, Hi: int64(hi) + n.Hi*int64(m.Lo) + int64(n.Lo)*m.Hi}
}

// within reports whether the magnitude of n is below limit.
func (n Int128) within(limit Int128) bool {
	if n.Hi < 0 {
		n = n.times(Int128From(-1))
	}
	return uint64(n.Hi) < uint64(limit.Hi) || n.Hi == limit.Hi && n.Lo < limit.Lo
}
