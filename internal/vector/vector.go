// Package vector holds columns of values in DuckDB's memory layout, in pure Go.
//
// A Vector either owns Go memory or views memory that DuckDB owns, so kernels, readers
// and codecs run on the engine's data without a copy. A view, and every string read from
// it, is valid only until the callback or iteration that supplied it returns.
//
// Each Spark type has one Go type, which [Slice], [Vector.Get] and literals all use:
//
//	boolean, void                       bool (a void is always null)
//	tinyint, smallint, int, bigint      int8, int16, int32, int64
//	float, double                       float32, float64
//	decimal                             Int128, unscaled
//	string, binary                      string, []byte
//	date                                int32, days since 1970
//	timestamp, timestamp_ntz            int64, microseconds since 1970
//	time                                int64, nanoseconds since midnight
//	variant                             []byte, as package variant stores it
//	year-month, day-time interval       int32 months, int64 microseconds
//	calendar interval                   Interval
//	array, struct, map                  []any, []any, Map (boxed only)
package vector

import (
	"iter"
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/iskra-data/iskra/types"
)

// MaxRows is the most rows that DuckDB passes to or takes from a callback at once.
const MaxRows = 2048

// Vector is a column of Len values.
//
// Where DuckDB supplies it as a kernel's argument, Type is rebuilt from the storage type:
// an interval shows as an integer, and struct fields have no names.
type Vector struct {
	Type types.Type
	Len  int
	// Children holds a struct's fields, an array's elements, or a map's entries as one
	// struct of key and value.
	Children []*Vector
	// Stop, on a kernel's result, is set once no more rows are wanted. It may be nil.
	Stop *atomic.Bool

	layout   layout
	capacity int
	data     unsafe.Pointer
	valid    []uint64 // nil where no row is null
	foreign  Foreign  // nil where Go owns the memory
	heap     heap
	quota    *Quota // may be nil
	scratch  any
}

// Batch is a set of columns of equal length.
type Batch struct {
	Len     int
	Columns []*Vector
	// Keep, if it is set, makes a batch that would end with the next last until release is called, on any thread.
	Keep func() (release func())
}

// Foreign is the owner of a view's memory.
type Foreign interface {
	// Data and Validity return the current buffers; Validity is nil where no row is null.
	Data() unsafe.Pointer
	Validity() unsafe.Pointer
	// MakeNullable allocates the validity mask.
	MakeNullable()
	// Allocate returns size bytes that live as long as the vector. It may overwrite the given row.
	Allocate(row, size int) []byte
	Field(i int) Foreign
	// The other methods concern the elements of a list or map.
	Elements() Foreign
	ListLen() int
	Reserve(n int)
	SetListLen(n int)
}

// Stopped reports whether the query that wants v has ended.
func (v *Vector) Stopped() bool { return v.Stop != nil && v.Stop.Load() }

// New returns a vector of n zero values in Go memory.
func New(t types.Type, n int) *Vector {
	v := Shape(t)
	v.resize(n)
	return v
}

// NewBatch returns a batch of n rows of zero values.
func NewBatch(schema *types.Struct, n int) *Batch {
	b := &Batch{Len: n, Columns: make([]*Vector, len(schema.Fields))}
	for i, f := range schema.Fields {
		b.Columns[i] = New(f.Type, n)
	}
	return b
}

// Shape returns an empty vector of type t, ready for [Vector.View].
func Shape(t types.Type) *Vector {
	v := &Vector{Type: t, layout: layoutOf(t)}
	switch t := t.(type) {
	case *types.Array:
		v.Children = []*Vector{Shape(t.Elem)}
	case *types.Map:
		entry := types.StructOf(types.Field{Name: "key", Type: t.Key},
			types.Field{Name: "value", Type: t.Value, Nullable: t.ValueContainsNull})
		v.Children = []*Vector{Shape(entry)}
	case *types.Struct:
		for _, f := range t.Fields {
			v.Children = append(v.Children, Shape(f.Type))
		}
	default:
	}
	return v
}

// View points v at n rows of foreign memory.
func (v *Vector) View(f Foreign, n int) {
	v.foreign, v.heap = f, heap{}
	v.Len, v.capacity = n, n
	v.refresh()
	for i, child := range v.Children {
		if v.layout == listLayout {
			child.View(f.Elements(), f.ListLen())
		} else {
			child.View(f.Field(i), n)
		}
	}
}

func (v *Vector) refresh() {
	v.valid = nil
	if v.layout != structLayout {
		v.data = v.foreign.Data()
	}
	if mask := v.foreign.Validity(); mask != nil {
		v.valid = unsafe.Slice((*uint64)(mask), words(v.capacity))
	}
}

// Seal tells the owner of a view how many list elements were written.
func (v *Vector) Seal() {
	if v.layout == listLayout && v.foreign != nil {
		v.foreign.SetListLen(v.Children[0].Len)
	}
	for _, child := range v.Children {
		child.Seal()
	}
}

// Truncate shortens v to n rows.
func (v *Vector) Truncate(n int) {
	v.Len = n
	if v.layout == structLayout {
		for _, child := range v.Children {
			child.Truncate(n)
		}
	}
}

// Extend adds n rows to a vector in Go memory, and returns the index of the first.
func (v *Vector) Extend(n int) int {
	v.resize(v.Len + n)
	return v.Len - n
}

func (v *Vector) resize(n int) {
	if n > v.capacity {
		v.reallocate(max(n, 2*v.capacity))
	}
	v.Truncate(n)
}

// reallocate raises the capacity. A view's owner has already moved the buffers.
func (v *Vector) reallocate(capacity int) {
	old := v.capacity
	v.capacity = capacity
	if v.foreign != nil {
		v.refresh()
	} else {
		size := v.layout.size()
		data := unsafe.Pointer(unsafe.SliceData(make([]uint64, (capacity*size+7)/8)))
		copy(unsafe.Slice((*byte)(data), old*size), unsafe.Slice((*byte)(v.data), old*size))
		v.data = data
		if v.valid != nil {
			v.padValidity()
		}
	}
	if v.layout == structLayout {
		for _, child := range v.Children {
			child.reallocate(capacity)
		}
	}
}

func (v *Vector) padValidity() {
	for len(v.valid) < words(v.capacity) {
		v.valid = append(v.valid, ^uint64(0))
	}
}

func words(rows int) int { return (rows + 63) / 64 }

// IsNull reports whether row i is null.
func (v *Vector) IsNull(i int) bool {
	return v.valid != nil && v.valid[i>>6]&(1<<(i&63)) == 0
}

// Present returns the rows that are not null. Unlike a test of each row, it has no branch to mispredict.
func (v *Vector) Present() iter.Seq[int] {
	return func(yield func(int) bool) {
		for base := 0; base < v.Len; base += 64 {
			rows := ^uint64(0) >> max(0, base+64-v.Len)
			if v.valid != nil {
				rows &= v.valid[base>>6]
			}
			for ; rows != 0; rows &= rows - 1 {
				if !yield(base + bits.TrailingZeros64(rows)) {
					return
				}
			}
		}
	}
}

// AnyNull reports whether one of the n rows from offset on is null.
func (v *Vector) AnyNull(offset, n int) bool {
	for i := range n {
		if v.IsNull(offset + i) {
			return true
		}
	}
	return false
}

// HasNulls reports whether any row is null.
func (v *Vector) HasNulls() bool {
	if v.valid == nil {
		return false
	}
	for _, word := range v.valid[:v.Len/64] {
		if word != ^uint64(0) {
			return true
		}
	}
	rest := v.Len % 64
	return rest > 0 && ^v.valid[v.Len/64]<<(64-rest) != 0
}

// SetNull makes row i null. A row is written once: nothing makes it valid again.
func (v *Vector) SetNull(i int) {
	v.makeNullable()
	v.valid[i>>6] &^= 1 << (i & 63)
	switch v.layout {
	case structLayout:
		// DuckDB reads a field without looking at its parent.
		for _, child := range v.Children {
			child.SetNull(i)
		}
	case listLayout:
		raw[span](v)[i] = span{}
	case stringLayout:
		raw[text](v)[i] = text{}
	default:
	}
}

// InheritNulls makes each row null where it is null in src.
func (v *Vector) InheritNulls(src *Vector) {
	if !src.HasNulls() {
		return
	}
	v.makeNullable()
	for w := range words(v.Len) {
		v.valid[w] &= src.valid[w]
		for nulls := ^src.valid[w]; nulls != 0 && v.layout >= stringLayout; nulls &= nulls - 1 {
			if i := 64*w + bits.TrailingZeros64(nulls); i < v.Len {
				v.SetNull(i)
			}
		}
	}
}

func (v *Vector) makeNullable() {
	switch {
	case v.valid != nil:
	case v.foreign != nil:
		v.foreign.MakeNullable()
		v.refresh()
	default:
		v.padValidity()
	}
}

// span is where a list's elements lie in the child vector.
type span struct{ offset, length uint64 }

// List returns where the elements of row i of an array or map lie in Children[0].
func (v *Vector) List(i int) (offset, length int) {
	s := raw[span](v)[i]
	return int(s.offset), int(s.length)
}

// SetList gives row i of an array or map n new elements, and returns the offset in
// Children[0] at which to write them. Slices taken from the children before are stale.
func (v *Vector) SetList(i, n int) (offset int) {
	child := v.Children[0]
	offset = child.Len
	if v.quota != nil {
		v.spend(n * child.rowSize())
	}
	if need := offset + n; need > child.capacity {
		capacity := max(need, 2*child.capacity, 64)
		if v.foreign != nil {
			// DuckDB moves only the elements that it knows of.
			v.Seal()
			v.foreign.Reserve(capacity)
		}
		child.reallocate(capacity)
	}
	child.Truncate(offset + n)
	raw[span](v)[i] = span{uint64(offset), uint64(n)}
	return offset
}

func raw[T any](v *Vector) []T { return unsafe.Slice((*T)(v.data), v.Len) }
