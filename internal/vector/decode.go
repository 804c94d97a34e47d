package vector

import (
	"math"
	"reflect"
	"strings"
	"time"
	"unsafe"

	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
	"github.com/iskra-data/iskra/value"
)

// Decoder copies a column's values into Go values, which stay valid for as long as they are kept.
// It accepts only types that lose nothing, and is safe for concurrent use.
type Decoder[T any] struct {
	goType *GoType
	decode decodeFunc
	record bool
}

// decodeFunc stores n rows of v, from row from on, in dst, which holds zero values.
type decodeFunc func(v *Vector, from, n int, dst strided, a *arena) error

// NewDecoder returns a decoder for a column of type t. Its errors call the column name.
func NewDecoder[T any](t types.Type, name string) (*Decoder[T], error) {
	g, err := GoTypeOf(reflect.TypeFor[T]())
	if err != nil {
		return nil, err
	}
	decode, err := g.decoder(t, subject(name))
	return &Decoder[T]{goType: g, decode: decode}, err
}

// NewRowDecoder returns a decoder for whole rows. Unless T is a struct, there must be one column.
func NewRowDecoder[T any](schema *types.Struct) (*Decoder[T], error) {
	g, err := GoTypeOf(reflect.TypeFor[T]())
	switch {
	case err != nil:
		return nil, err
	case g.IsRecord():
		decode, err := g.decoder(schema, "")
		return &Decoder[T]{goType: g, decode: decode, record: true}, err
	case len(schema.Fields) != 1:
		return nil, sparkerr.New("UNSUPPORTED_DESERIALIZER.FIELD_NUMBER_MISMATCH",
			"A Go %s takes one column, but there are %d. Select one, or use a struct or value.Row.", g.rtype, len(schema.Fields))
	}
	return NewDecoder[T](schema.Fields[0].Type, schema.Fields[0].Name)
}

// DecodeBatch fills dst, which holds b.Len zero values, for a decoder from [NewRowDecoder].
func (d *Decoder[T]) DecodeBatch(b *Batch, dst []T) error {
	if d.record {
		return d.Decode(b.asStruct(), []Run{{0, b.Len}}, dst)
	}
	return d.Decode(b.Columns[0], []Run{{0, b.Len}}, dst)
}

// Run is N consecutive rows.
type Run struct{ From, N int }

// Decode fills dst, which holds zero values, with the given rows of v, one run after the other.
func (d *Decoder[T]) Decode(v *Vector, runs []Run, dst []T) error {
	var a arena
	for _, run := range runs {
		if run.N == 0 {
			continue
		}
		if err := d.decode(v, run.From, run.N, stridedOf(dst[:run.N]), &a); err != nil {
			return err
		}
		dst = dst[run.N:]
	}
	return nil
}

// Direct returns v's own memory as Go values of type g, if the two lie alike.
func Direct[T any](g *GoType, v *Vector) ([]T, bool) {
	if g.kind != goPlain || layoutOf(g.Type) != v.layout || int(unsafe.Sizeof(*new(T))) != v.layout.size() {
		return nil, false
	}
	return raw[T](v), true
}

// ValidRuns appends the runs of rows in which v is not null.
func (v *Vector) ValidRuns(runs []Run) []Run {
	_ = v.eachValidRun(0, v.Len, func(from, n int) error {
		runs = append(runs, Run{from, n})
		return nil
	})
	return runs
}

func (v *Vector) eachValidRun(from, n int, visit func(from, n int) error) error {
	for end := from + n; from < end; {
		next := v.nextNull(from, end)
		if next > from {
			if err := visit(from, next-from); err != nil {
				return err
			}
		}
		from = next + 1
	}
	return nil
}

// nextNull returns the first null row in [from, end), or end.
func (v *Vector) nextNull(from, end int) int {
	if v.valid == nil {
		return end
	}
	for from < end && !v.IsNull(from) {
		if v.valid[from>>6] == math.MaxUint64 {
			from |= 63
		}
		from++
	}
	return min(from, end)
}

// arena hands out the bytes of decoded strings, from few allocations.
type arena struct {
	free []byte
	used int
}

func (a *arena) take(n int) []byte {
	if n > len(a.free) || a.free == nil {
		a.free = make([]byte, max(n, min(a.used, 32<<10)))
	}
	b := a.free[:n:n]
	a.free, a.used = a.free[n:], a.used+n
	return b
}

func (g *GoType) decoder(t types.Type, name subject) (decodeFunc, error) {
	switch {
	case g.kind == goPointer || g.kind == goNull:
		return g.nullableDecoder(t, name)
	case g.kind == goMapped:
		return g.mappedDecoder(t, name)
	case g.kind == goDynamic && g.Nullable:
		return dynamicDecoder[any](t, name), nil
	}
	decode, err := g.valueDecoder(t, name)
	if err != nil {
		return nil, err
	}
	if decode == nil && t != types.Void {
		return nil, sparkerr.New("CANNOT_UP_CAST_DATATYPE",
			"Cannot read %s, of type %s, into a Go %s without the risk of loss. Cast the column, or change the Go type.",
			name, types.SQL(t), g.rtype)
	}
	return func(v *Vector, from, n int, dst strided, a *arena) error {
		if v.nextNull(from, from+n) < from+n || t == types.Void {
			return sparkerr.New("NOT_NULL_ASSERT_VIOLATION",
				"There is a null in %s, which a Go %s cannot hold. Use *%[2]s or sql.Null[%[2]s], or fill the nulls.", name, g.rtype)
		}
		return decode(v, from, n, dst, a)
	}, nil
}

func (g *GoType) nullableDecoder(t types.Type, name subject) (decodeFunc, error) {
	elem, err := g.elem.decoder(t, name)
	return func(v *Vector, first, count int, dst strided, a *arena) error {
		values := dst
		if g.kind == goPointer {
			_, values = g.elem.newValues(count)
		}
		return v.eachValidRun(first, count, func(from, n int) error {
			for i := from - first; i < from-first+n; i++ {
				if g.kind == goPointer {
					*at[unsafe.Pointer](dst, i) = values.from(i).base
				} else {
					*at[bool](dst.field(g.validAt), i) = true
				}
			}
			return elem(v, from, n, values.from(from-first), a)
		})
	}, err
}

// valueDecoder returns the decoder for rows that are not null, or nil if t does not fit g.
func (g *GoType) valueDecoder(t types.Type, name subject) (decodeFunc, error) {
	switch t := t.(type) {
	case *types.Array:
		if g.kind == goSlice {
			return g.sliceDecoder(t, name)
		}
	case *types.Map:
		if g.kind == goMap {
			return g.mapDecoder(t, name)
		} else if g.rtype == mapType {
			return dynamicDecoder[value.Map](t, name), nil
		}
	case *types.Struct:
		if g.kind == goStruct {
			return g.structDecoder(t, name)
		} else if g.rtype == rowType {
			return dynamicDecoder[value.Row](t, name), nil
		}
	default:
		return g.leafDecoder(t, name), nil
	}
	return nil, nil
}

func (g *GoType) leafDecoder(t types.Type, name subject) decodeFunc {
	switch same := sameKind(g.Type, t); {
	case g.kind == goUnsigned && isIntegral(t), isIntegral(g.Type) && isIntegral(t) && layoutOf(t) <= layoutOf(g.Type):
		return g.integerDecoder(t, name)
	case g.kind == goPlain && same:
		return decodePlain
	case g.kind == goPlain && g.Type == types.Double && t == types.Float:
		return convert(func(f float32) float64 { return float64(f) })
	case g.kind == goPlain && g.Type == types.Double && isIntegral(t) && t != types.Long:
		return fromInteger(func(n int64) float64 { return float64(n) })
	case g.kind == goPlain && g.Type == types.Float && (t == types.Byte || t == types.Short):
		return fromInteger(func(n int64) float32 { return float32(n) })
	case g.kind == goString && same:
		return decodeTexts(AsString)
	case g.kind == goBytes && (same || t == types.String):
		return decodeTexts(func(b []byte) []byte { return b })
	case g.kind == goVariant && same:
		return decodeTexts(variantOf)
	case g.kind == goTime && (same || t == types.TimestampNTZ):
		return convert(func(micros int64) time.Time { return time.UnixMicro(micros).UTC() })
	case g.kind == goTime && t == types.Date:
		return convert(func(days int32) time.Time { return time.Unix(int64(days)*24*60*60, 0).UTC() })
	case g.kind == goDuration && same:
		return checked(g, name, math.MinInt64/1000, math.MaxInt64/1000, fromInteger(func(micros int64) int64 { return micros * 1000 }))
	case g.kind == goDecimal && (same || isIntegral(t)):
		dec, _ := t.(types.Decimal)
		if layoutOf(t) == int128Layout {
			return convert(func(n Int128) decimal { return decimal{n, dec.Scale} })
		}
		return fromInteger(func(n int64) decimal { return decimal{Int128From(n), dec.Scale} })
	}
	return nil
}

func (g *GoType) integerDecoder(t types.Type, name subject) decodeFunc {
	size := int(g.rtype.Size())
	decode := decodePlain
	if size != layoutOf(t).size() {
		decode = map[int]decodeFunc{
			1: fromInteger(func(n int64) int8 { return int8(n) }),
			2: fromInteger(func(n int64) int16 { return int16(n) }),
			4: fromInteger(func(n int64) int32 { return int32(n) }),
			8: fromInteger(func(n int64) int64 { return n }),
		}[size]
	}
	most := int64(math.MaxInt64) >> (64 - 8*size)
	switch {
	case g.kind == goUnsigned:
		return checked(g, name, 0, most<<1&math.MaxInt64|1, decode)
	case size < layoutOf(t).size(): // an int on a 32-bit machine
		return checked(g, name, ^most, most, decode)
	}
	return decode
}

// checked refuses integers outside [least, most] before it decodes.
func checked(g *GoType, name subject, least, most int64, decode decodeFunc) decodeFunc {
	return func(v *Vector, from, n int, dst strided, a *arena) error {
		for i := range n {
			if x := v.integer(from + i); x < least || x > most {
				return sparkerr.New("CAST_OVERFLOW", "A value of %s, stored as %d, does not fit a Go %s.", name, x, g.rtype)
			}
		}
		return decode(v, from, n, dst, a)
	}
}

func decodePlain(v *Vector, from, n int, dst strided, _ *arena) error {
	size := uintptr(v.layout.size())
	copyStrided(dst, strided{v.data, size}.from(from), n, size)
	return nil
}

// copyStrided copies n values of the given size, which hold no pointers.
func copyStrided(dst, src strided, n int, size uintptr) {
	switch {
	case dst.stride == size && src.stride == size:
		copy(unsafe.Slice((*byte)(dst.base), n*int(size)), unsafe.Slice((*byte)(src.base), n*int(size)))
	case size == 1:
		copyEach[[1]byte](dst, src, n)
	case size == 2:
		copyEach[[2]byte](dst, src, n)
	case size == 4:
		copyEach[[4]byte](dst, src, n)
	case size == 8:
		copyEach[[8]byte](dst, src, n)
	default:
		copyEach[[16]byte](dst, src, n)
	}
}

func copyEach[T any](dst, src strided, n int) {
	for i := range n {
		*at[T](dst, i) = *at[T](src, i)
	}
}

func convert[S, T any](f func(S) T) decodeFunc {
	return func(v *Vector, from, n int, dst strided, _ *arena) error {
		for i, x := range raw[S](v)[from : from+n] {
			*at[T](dst, i) = f(x)
		}
		return nil
	}
}

//go:noinline
func fromInteger[T any](f func(int64) T) decodeFunc {
	return func(v *Vector, from, n int, dst strided, _ *arena) error {
		for i := range n {
			*at[T](dst, i) = f(v.integer(from + i))
		}
		return nil
	}
}

//go:noinline
func decodeTexts[T any](view func([]byte) T) decodeFunc {
	return func(v *Vector, from, n int, dst strided, a *arena) error {
		texts, total := raw[text](v)[from:from+n], 0
		for i := range texts {
			total += int(texts[i].length)
		}
		free := a.take(total)
		for i := range texts {
			size := copy(free, texts[i].string())
			*at[T](dst, i) = view(free[:size:size])
			free = free[size:]
		}
		return nil
	}
}

// decodeElements decodes the elements of n lists into one new slice, list after list.
// The vector child is v's elements, or the keys or values of its entries.
func (g *GoType) decodeElements(decode decodeFunc, v, child *Vector, from, n int, a *arena) (reflect.Value, error) {
	lists, total := raw[span](v)[from:from+n], 0
	for _, list := range lists {
		total += int(list.length)
	}
	values, dst := g.newValues(total)
	for done := 0; done < total; {
		run := lists[0]
		for lists = lists[1:]; len(lists) > 0 && lists[0].offset == run.offset+run.length; lists = lists[1:] {
			run.length += lists[0].length
		}
		if run.length > 0 {
			if err := decode(child, int(run.offset), int(run.length), dst.from(done), a); err != nil {
				return values, err
			}
		}
		done += int(run.length)
	}
	return values, nil
}

func (g *GoType) sliceDecoder(t *types.Array, name subject) (decodeFunc, error) {
	elem, err := g.elem.decoder(t.Elem, name.part("element"))
	return func(v *Vector, from, n int, dst strided, a *arena) error {
		values, err := g.elem.decodeElements(elem, v, v.Children[0], from, n, a)
		all, done := strided{values.UnsafePointer(), g.elem.rtype.Size()}, 0
		for i := range n {
			_, length := v.List(from + i)
			// An empty slice must not point past the end of the allocation.
			*at[sliceHeader](dst, i) = sliceHeader{all.from(done * min(length, 1)).base, length, length}
			done += length
		}
		return err
	}, err
}

func (g *GoType) mapDecoder(t *types.Map, name subject) (decodeFunc, error) {
	key, err := g.key.decoder(t.Key, name.part("key"))
	if err != nil {
		return nil, err
	}
	elem, err := g.elem.decoder(t.Value, name.part("value"))
	return func(v *Vector, from, n int, dst strided, a *arena) error {
		entries := v.Children[0].Children
		keys, err := g.key.decodeElements(key, v, entries[0], from, n, a)
		if err != nil {
			return err
		}
		values, err := g.elem.decodeElements(elem, v, entries[1], from, n, a)
		if err != nil {
			return err
		}
		for i, done := 0, 0; i < n; i++ {
			_, length := v.List(from + i)
			m := reflect.MakeMapWithSize(g.rtype, length)
			for end := done + length; done < end; done++ {
				m.SetMapIndex(keys.Index(done), values.Index(done))
			}
			if m.Len() < length {
				return sparkerr.New("DUPLICATED_MAP_KEY", "Two keys of %s are the same Go %s. Use value.Map.", name, g.key.rtype)
			}
			*at[unsafe.Pointer](dst, i) = m.UnsafePointer()
		}
		return nil
	}, err
}

func (g *GoType) structDecoder(t *types.Struct, name subject) (decodeFunc, error) {
	sources, decoders := make([]int, len(g.fields)), make([]decodeFunc, len(g.fields))
	for i, f := range g.fields {
		var err error
		if sources[i], err = f.find(t, name); err != nil {
			return nil, err
		}
		source := t.Fields[sources[i]]
		if decoders[i], err = f.decoder(source.Type, name.part(source.Name)); err != nil {
			return nil, err
		}
	}
	return func(v *Vector, from, n int, dst strided, a *arena) error {
		for i, decode := range decoders {
			if err := decode(v.Children[sources[i]], from, n, dst.field(g.fields[i].offset), a); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

var separators = strings.NewReplacer("_", "", " ", "")

// find returns the column for f: the one of exactly its name, or else of its name in another
// case, or else, for a field with no tag, of its name with underscores or spaces put in.
func (f goField) find(t *types.Struct, name subject) (int, error) {
	for _, matches := range []func(column string) bool{
		func(column string) bool { return column == f.name },
		func(column string) bool { return strings.EqualFold(column, f.name) },
		func(column string) bool { return !f.tagged && strings.EqualFold(separators.Replace(column), f.name) },
	} {
		found := -1
		for i, column := range t.Fields {
			if matches(column.Name) {
				if found >= 0 {
					return 0, sparkerr.New("AMBIGUOUS_REFERENCE",
						"More than one column of %s matches the Go field %s. Rename one.", name, f.name)
				}
				found = i
			}
		}
		if found >= 0 {
			return found, nil
		}
	}
	return 0, sparkerr.New("UNRESOLVED_COLUMN.WITH_SUGGESTION",
		"No column of %s matches the Go field %s. The columns are [`%s`]; "+
			"name one in the field's tag, or skip the field with `iskra:\"-\"`.",
		name, f.name, strings.Join(t.Names(), "`, `"))
}
