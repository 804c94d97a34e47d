package vector

import (
	"math"
	"reflect"
	"unsafe"

	"github.com/zeebo/xxh3"
)

// Digest stores a number for field j of each row in digests. Equal values get the same number, whatever their width.
func (r *Record[T]) Digest(j int, rows []T, digests []uint64) {
	f := &r.fields[j]
	if !r.indirect {
		f.digest(stridedOf(rows).field(f.offset), digests[:len(rows)])
		return
	}
	clear(digests)
	for i := range rows {
		if p := *at[unsafe.Pointer](stridedOf(rows), i); p != nil {
			f.digest(strided{base: p}.field(f.offset), digests[i:i+1])
		}
	}
}

// DigestColumn is [Record.Digest] for slice j of a columnar value, from index from on.
func (r *Record[T]) DigestColumn(j int, columns *T, from int, digests []uint64) {
	f, s := &r.fields[j], r.slice(j, columns)
	f.digest(strided{s.data, f.rtype.Size()}.from(from), digests[:min(len(digests), s.len-from)])
}

func (g *GoType) digest(src strided, digests []uint64) {
	switch kind, size := g.rtype.Kind(), g.rtype.Size(); {
	case g.kind == goPlain && size == 8:
		for i := range digests {
			digests[i] = *at[uint64](src, i)
		}
	case g.kind == goPlain && size == 4 && kind != reflect.Float32:
		for i := range digests {
			digests[i] = uint64(*at[int32](src, i))
		}
	case g.kind == goString:
		for i := range digests {
			digests[i] = xxh3.HashString(*at[string](src, i))
		}
	case g.kind == goMapped:
		for i := range digests {
			column, _ := g.unmapped(src.from(i).base) // encoding reports a failure
			g.elem.digest(strided{base: column.Addr().UnsafePointer()}, digests[i:i+1])
		}
	case g.kind == goPointer || g.kind == goNull:
		for i := range digests {
			if p := g.present(src.from(i).base); p != nil {
				g.elem.digest(strided{base: p}, digests[i:i+1])
			} else {
				digests[i] = nullDigest
			}
		}
	default:
		for i := range digests {
			digests[i] = digestOf(reflect.NewAt(g.rtype, src.from(i).base).Elem())
		}
	}
}

// digestOf leaves out the content of maps, and the zone of a time.
func digestOf(v reflect.Value) (n uint64) {
	switch kind := v.Kind(); {
	case v.CanInt():
		return uint64(v.Int())
	case v.CanUint():
		return v.Uint()
	case v.CanFloat():
		return math.Float64bits(v.Float())
	case kind == reflect.Bool && v.Bool():
		return 1
	case kind == reflect.String:
		return xxh3.HashString(v.String())
	case (kind == reflect.Pointer && v.CanInterface() || kind == reflect.Interface) && !v.IsNil():
		return digestOf(v.Elem())
	case kind == reflect.Struct:
		for j := range v.NumField() {
			n = mix(n+1, digestOf(v.Field(j)))
		}
	case kind == reflect.Slice:
		for i := range v.Len() {
			n = mix(n+1, digestOf(v.Index(i)))
		}
	}
	return n
}
