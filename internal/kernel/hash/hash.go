// Package hash computes Spark's hash and xxhash64 of values of any type but map, bit for bit.
//
// The hash of each value is the seed for the next, and a null leaves the seed as it is.
package hash

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Algorithm is a seeded hash function.
type Algorithm interface {
	Int(seed uint64, n uint32) uint64
	Long(seed, n uint64) uint64
	Bytes(seed uint64, b []byte) uint64
}

const firstSeed = 42

// Kernel hashes each row of arguments of the given types. constant says that they are all constants,
// for which Spark also hashes the days of a calendar interval; its generated code leaves them out.
func Kernel[R int32 | int64](a Algorithm, argTypes []types.Type, constant bool) kernel.Func {
	h := hasher{a, constant}
	return func(args []*vector.Vector, out *vector.Vector) error {
		// A column at a time, since the rows' hashes do not wait for each other.
		seeds := slices.Repeat([]uint64{firstSeed}, out.Len)
		for j, arg := range args {
			row := h.present(arg, argTypes[j])
			for i := range arg.Present() {
				seeds[i] = row(seeds[i], i)
			}
		}
		results := vector.Output[R](out)
		for i, seed := range seeds {
			results[i] = R(seed)
		}
		vector.Commit(out, results)
		return nil
	}
}

type hasher struct {
	Algorithm
	withDays bool
}

type rowHash func(seed uint64, i int) uint64

func (h hasher) fields(vs []*vector.Vector, ts []types.Type) rowHash {
	fields := make([]rowHash, len(vs))
	for j, v := range vs {
		fields[j] = h.column(v, ts[j])
	}
	if len(fields) == 1 {
		return fields[0]
	}
	return func(seed uint64, i int) uint64 {
		for _, field := range fields {
			seed = field(seed, i)
		}
		return seed
	}
}

func (h hasher) column(v *vector.Vector, t types.Type) rowHash {
	present := h.present(v, t)
	if !v.HasNulls() {
		return present
	}
	return func(seed uint64, i int) uint64 {
		if v.IsNull(i) {
			return seed
		}
		return present(seed, i)
	}
}

func (h hasher) present(v *vector.Vector, t types.Type) rowHash {
	switch t := t.(type) {
	case *types.Struct:
		ts := make([]types.Type, len(t.Fields))
		for j, f := range t.Fields {
			ts[j] = f.Type
		}
		return h.fields(v.Children[:len(ts)], ts)
	case *types.Array:
		return elements(v, h.column(v.Children[0], t.Elem))
	case types.Decimal:
		if t.Precision > 18 {
			return h.wideDecimals(vector.Slice[vector.Int128](v))
		}
	case types.YearMonthInterval:
		return ints[int32](h, v)
	case types.Atomic:
		if t != types.Long && t != types.Timestamp && t != types.TimestampNTZ {
			return h.atomic(v, t)
		}
	case types.DayTimeInterval, types.Time, *types.Map:
	}
	values := vector.Slice[int64](v)
	return func(seed uint64, i int) uint64 { return h.Long(seed, uint64(values[i])) }
}

func (h hasher) atomic(v *vector.Vector, t types.Atomic) rowHash {
	switch t {
	case types.Void, types.Boolean:
		values := vector.Slice[bool](v)
		return func(seed uint64, i int) uint64 {
			if values[i] {
				return h.Int(seed, 1)
			}
			return h.Int(seed, 0)
		}
	case types.Byte:
		return ints[int8](h, v)
	case types.Short:
		return ints[int16](h, v)
	case types.Int, types.Date:
		return ints[int32](h, v)
	case types.Float:
		values := vector.Slice[float32](v)
		return func(seed uint64, i int) uint64 {
			if math.IsNaN(float64(values[i])) {
				return h.Int(seed, 0x7fc00000)
			}
			return h.Int(seed, math.Float32bits(values[i]+0)) // -0.0 + 0 is 0.0
		}
	case types.Double:
		values := vector.Slice[float64](v)
		return func(seed uint64, i int) uint64 {
			if math.IsNaN(values[i]) {
				return h.Long(seed, 0x7ff8000000000000)
			}
			return h.Long(seed, math.Float64bits(values[i]+0))
		}
	case types.CalendarInterval:
		values := vector.Slice[vector.Interval](v)
		return func(seed uint64, i int) uint64 {
			seed = h.Long(seed, uint64(values[i].Micros))
			if h.withDays {
				seed = h.Int(seed, uint32(values[i].Days))
			}
			return h.Int(seed, uint32(values[i].Months))
		}
	default:
		return func(seed uint64, i int) uint64 { return h.Bytes(seed, v.Bytes(i)) }
	}
}

//go:noinline
func ints[T int8 | int16 | int32](a Algorithm, v *vector.Vector) rowHash {
	values := vector.Slice[T](v)
	return func(seed uint64, i int) uint64 { return a.Int(seed, uint32(values[i])) }
}

func elements(v *vector.Vector, element rowHash) rowHash {
	return func(seed uint64, i int) uint64 {
		offset, n := v.List(i)
		for j := range n {
			seed = element(seed, offset+j)
		}
		return seed
	}
}

// wideDecimals hashes the shortest big-endian two's complement, as Java's BigInteger gives it.
func (h hasher) wideDecimals(values []vector.Int128) rowHash {
	buf := make([]byte, 0, 16)
	return func(seed uint64, i int) uint64 {
		b := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(buf, uint64(values[i].Hi)), values[i].Lo)
		for len(b) > 1 && int8(b[0]) == int8(b[1])>>7 {
			b = b[1:]
		}
		return h.Bytes(seed, b)
	}
}
