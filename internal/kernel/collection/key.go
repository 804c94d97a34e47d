// Package collection holds Spark's algorithms on arrays and maps.
//
// Its kernels read and write vectors directly, whatever the type of the elements: they choose
// elements by their keys or their order, and copy them.
package collection

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// An encoder appends bytes that are the same for two rows exactly when Spark takes them as equal.
type encoder func(buf []byte, i int) []byte

// A comparer orders row i of one vector and row j of another.
type comparer func(i, j int) int

// integers returns a reader of a vector that is stored as integers of at most 64 bits, or nil.
func integers(v *vector.Vector) func(int) int64 {
	switch t := v.Type.(type) {
	case types.YearMonthInterval:
		return widened[int32](v)
	case types.DayTimeInterval, types.Time:
		return widened[int64](v)
	case types.Decimal:
		switch {
		case t.Precision <= 4:
			return widened[int16](v)
		case t.Precision <= 9:
			return widened[int32](v)
		case t.Precision <= 18:
			return widened[int64](v)
		}
	default:
	}
	switch v.Type {
	case types.Void, types.Boolean:
		values := vector.Slice[bool](v)
		return func(i int) int64 {
			if values[i] {
				return 1
			}
			return 0
		}
	case types.Byte:
		return widened[int8](v)
	case types.Short:
		return widened[int16](v)
	case types.Int, types.Date:
		return widened[int32](v)
	case types.Long, types.Timestamp, types.TimestampNTZ:
		return widened[int64](v)
	}
	return nil
}

func widened[T int8 | int16 | int32 | int64](v *vector.Vector) func(int) int64 {
	values := vector.Slice[T](v)
	return func(i int) int64 { return int64(values[i]) }
}

// floats returns a reader of a float or double vector, or nil.
func floats(v *vector.Vector) func(int) float64 {
	switch v.Type {
	case types.Float:
		values := vector.Slice[float32](v)
		return func(i int) float64 { return float64(values[i]) }
	case types.Double:
		values := vector.Slice[float64](v)
		return func(i int) float64 { return values[i] }
	}
	return nil
}

// keysOf returns the encoder of v. With signedZero, a float's -0.0 is not 0.0, as in Spark's
// set functions; nested floats are always compared as numbers.
func keysOf(v *vector.Vector, signedZero bool) encoder {
	value := valueKeys(v, signedZero)
	return func(buf []byte, i int) []byte {
		if v.IsNull(i) {
			return append(buf, 0)
		}
		return value(append(buf, 1), i)
	}
}

func valueKeys(v *vector.Vector, signedZero bool) encoder {
	put := binary.LittleEndian.AppendUint64
	if read := integers(v); read != nil {
		return func(buf []byte, i int) []byte { return put(buf, uint64(read(i))) }
	}
	if read := floats(v); read != nil {
		return func(buf []byte, i int) []byte {
			f := read(i)
			if math.IsNaN(f) {
				f = math.NaN()
			} else if f == 0 && !signedZero {
				f = 0
			}
			return put(buf, math.Float64bits(f))
		}
	}
	switch v.Type.(type) {
	case types.Decimal:
		values := vector.Slice[vector.Int128](v)
		return func(buf []byte, i int) []byte { return put(put(buf, values[i].Lo), uint64(values[i].Hi)) }
	case *types.Array, *types.Map:
		element := keysOf(v.Children[0], false)
		return func(buf []byte, i int) []byte {
			offset, n := v.List(i)
			buf = binary.AppendUvarint(buf, uint64(n))
			for j := range n {
				buf = element(buf, offset+j)
			}
			return buf
		}
	case *types.Struct:
		fields := make([]encoder, len(v.Children))
		for j, child := range v.Children {
			fields[j] = keysOf(child, false)
		}
		return func(buf []byte, i int) []byte {
			for _, field := range fields {
				buf = field(buf, i)
			}
			return buf
		}
	default:
	}
	if v.Type == types.CalendarInterval {
		values := vector.Slice[vector.Interval](v)
		return func(buf []byte, i int) []byte {
			return put(put(put(buf, uint64(values[i].Months)), uint64(values[i].Days)), uint64(values[i].Micros))
		}
	}
	return func(buf []byte, i int) []byte {
		s := v.String(i)
		return append(binary.AppendUvarint(buf, uint64(len(s))), s...)
	}
}

// orderOf returns Spark's order of two vectors of one orderable type: null is least, and NaN greatest.
func orderOf(a, b *vector.Vector) comparer {
	values := valueOrder(a, b)
	return func(i, j int) int {
		switch x, y := a.IsNull(i), b.IsNull(j); {
		case x && y:
			return 0
		case x:
			return -1
		case y:
			return 1
		}
		return values(i, j)
	}
}

func valueOrder(a, b *vector.Vector) comparer {
	if x, y := integers(a), integers(b); x != nil {
		return func(i, j int) int { return cmp.Compare(x(i), y(j)) }
	}
	if x, y := floats(a), floats(b); x != nil {
		// cmp.Compare puts NaN first, so the order of the negations, reversed, puts it last.
		return func(i, j int) int { return cmp.Compare(-y(j), -x(i)) }
	}
	switch a.Type.(type) {
	case types.Decimal:
		x, y := vector.Slice[vector.Int128](a), vector.Slice[vector.Int128](b)
		return func(i, j int) int { return cmp.Or(cmp.Compare(x[i].Hi, y[j].Hi), cmp.Compare(x[i].Lo, y[j].Lo)) }
	case *types.Array:
		elements := orderOf(a.Children[0], b.Children[0])
		return func(i, j int) int {
			x, m := a.List(i)
			y, n := b.List(j)
			for k := range min(m, n) {
				if order := elements(x+k, y+k); order != 0 {
					return order
				}
			}
			return cmp.Compare(m, n)
		}
	case *types.Struct:
		fields := make([]comparer, len(a.Children))
		for k := range fields {
			fields[k] = orderOf(a.Children[k], b.Children[k])
		}
		return func(i, j int) int {
			for _, field := range fields {
				if order := field(i, j); order != 0 {
					return order
				}
			}
			return 0
		}
	default:
	}
	return func(i, j int) int { return strings.Compare(a.String(i), b.String(j)) }
}

// index numbers distinct keys in order of arrival. Unlike a Go map, it is emptied and
// refilled for each row without allocating.
type index struct {
	keys  []byte
	ends  []int
	slots []int32 // a key's number plus one
}

var seed = maphash.MakeSeed()

// reset empties x, and makes room for n keys.
func (x *index) reset(n int) {
	size := 1 << bits.Len(uint(2*n))
	x.keys, x.ends, x.slots = x.keys[:0], append(x.ends[:0], 0), slices.Grow(x.slots[:0], size)[:size]
	clear(x.slots)
}

func (x *index) slot(key []byte) *int32 {
	mask := uint64(len(x.slots) - 1)
	for at := maphash.Bytes(seed, key); ; at++ {
		slot := &x.slots[at&mask]
		if *slot == 0 || bytes.Equal(x.keys[x.ends[*slot-1]:x.ends[*slot]], key) {
			return slot
		}
	}
}

// add returns the number of the key of row i, and whether it is new.
func (x *index) add(encode encoder, i int) (id int, added bool) {
	start := len(x.keys)
	x.keys = encode(x.keys, i)
	slot := x.slot(x.keys[start:])
	added = *slot == 0
	if added {
		*slot, x.ends = int32(len(x.ends)), append(x.ends, len(x.keys))
	} else {
		x.keys = x.keys[:start]
	}
	return int(*slot) - 1, added
}

// find returns the number of a key, or -1.
func (x *index) find(key []byte) int { return int(*x.slot(key)) - 1 }
