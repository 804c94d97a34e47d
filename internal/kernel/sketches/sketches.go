// Package sketches keeps the HLL and theta sketches of Apache DataSketches, in the bytes that Spark has for them.
//
// Each exported type is the state of one group of an aggregate. A scalar function is such a state with two inputs.
package sketches

import (
	"encoding/binary"
	"math"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// State is a sketch that is being built.
type State interface {
	kernel.RowState
	Bytes() []byte
}

// updater is a sketch that takes values. Its errors say no more than that a value changed nothing.
type updater struct {
	long  func(int64) error
	bytes func([]byte) error
}

// add passes the rows that are neither null nor empty, as Java's sketches would see them.
func (u updater) add(input *vector.Vector, from, to int) {
	switch input.Type {
	case types.Int:
		each(input, from, to, func(n int32) { _ = u.long(int64(n)) })
	case types.Long:
		each(input, from, to, func(n int64) { _ = u.long(n) })
	case types.Float:
		each(input, from, to, func(f float32) { _ = u.long(canonical(float64(f))) })
	case types.Double:
		each(input, from, to, func(f float64) { _ = u.long(canonical(f)) })
	case types.String, types.Binary:
		for i := from; i < to; i++ {
			if !input.IsNull(i) && len(input.Bytes(i)) > 0 {
				_ = u.bytes(input.Bytes(i))
			}
		}
	default:
		var buf []byte
		for i := from; i < to; i++ {
			if buf = appendArray(buf[:0], input, i); len(buf) > 0 {
				_ = u.bytes(buf)
			}
		}
	}
}

func each[T vector.Scalar](input *vector.Vector, from, to int, visit func(T)) {
	for i, value := range vector.Slice[T](input)[from:to] {
		if !input.IsNull(from + i) {
			visit(value)
		}
	}
}

// canonical returns one set of bits for both zeros, and one for all NaNs.
func canonical(f float64) int64 {
	if f == 0 {
		return 0
	} else if f != f {
		return 0x7ff8 << 48
	}
	return int64(math.Float64bits(f))
}

// appendArray appends the ints or bigints of an array, with 0 for a null.
func appendArray(buf []byte, arrays *vector.Vector, row int) []byte {
	if arrays.IsNull(row) {
		return buf
	}
	offset, n := arrays.List(row)
	items := arrays.Children[0]
	for i := offset; i < offset+n; i++ {
		first := len(buf)
		if items.Type == types.Int {
			buf = binary.LittleEndian.AppendUint32(buf, uint32(vector.Slice[int32](items)[i]))
		} else {
			buf = binary.LittleEndian.AppendUint64(buf, uint64(vector.Slice[int64](items)[i]))
		}
		if items.IsNull(i) {
			clear(buf[first:])
		}
	}
	return buf
}

// eachSketch visits the rows that are not null. The library checks few of the lengths in a sketch, so a panic means invalid.
func eachSketch(input *vector.Vector, from, to int, invalid func() error, visit func(stored []byte) error) (err error) {
	defer func() {
		if recover() != nil {
			err = invalid()
		}
	}()
	for i := from; i < to && err == nil; i++ {
		if !input.IsNull(i) {
			err = visit(input.Bytes(i))
		}
	}
	return err
}

// must is for the library's calls that only a fault of ours can make fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
