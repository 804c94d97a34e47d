package stats

import (
	"encoding/binary"
	"strconv"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// MomentFold returns the aggregate that gives a statistic of doubles.
func MomentFold(name string, statistic func(*Moments) (float64, bool)) *kernel.Fold {
	return &kernel.Fold{
		Name: name, Input: types.Double, Result: types.Double, Size: binary.Size(Moments{}),
		Add: func(states vector.States, input *vector.Vector) {
			for i, x := range vector.Slice[float64](input) {
				if !input.IsNull(i) {
					vector.State[Moments](states, i).Add(x)
				}
			}
		},
		Merge: func(into, from vector.States) {
			for i := range into {
				vector.State[Moments](into, i).Merge(*vector.State[Moments](from, i))
			}
		},
		Finish: func(states vector.States, out *vector.Vector, offset int) {
			results := vector.Output[float64](out)[offset:]
			for i := range states {
				var ok bool
				if results[i], ok = statistic(vector.State[Moments](states, i)); !ok {
					out.SetNull(offset + i)
				}
			}
		},
	}
}

// Fold returns the aggregate that estimates from observations. Its state has a byte for each register.
func (p HLL) Fold() *kernel.Fold {
	size := 1 << p
	return &kernel.Fold{
		Name: "hll" + strconv.Itoa(int(p)), Input: types.Long, Result: types.Long, Size: size,
		Add: func(states vector.States, input *vector.Vector) {
			for i, o := range vector.Slice[int64](input) {
				if !input.IsNull(i) {
					rank := &states.Bytes(i, size)[o>>rankBits]
					*rank = max(*rank, byte(o&rankMask))
				}
			}
		},
		Merge: func(into, from vector.States) {
			for i := range into {
				keepGreater(into.Bytes(i, size), from.Bytes(i, size))
			}
		},
		Finish: func(states vector.States, out *vector.Vector, offset int) {
			results := vector.Output[int64](out)[offset:]
			for i := range states {
				results[i] = p.estimateRanks(states.Bytes(i, size))
			}
		},
	}
}

// keepGreater raises each byte of into to that of from, eight at a time. All are below 128.
func keepGreater(into, from []byte) {
	const tops = 0x8080808080808080
	for ; len(into) >= 8 && len(from) >= 8; into, from = into[8:], from[8:] {
		a, b := binary.LittleEndian.Uint64(into), binary.LittleEndian.Uint64(from)
		keep := ((a | tops) - b) & tops >> 7 * 0xff
		binary.LittleEndian.PutUint64(into, a&keep|b&^keep)
	}
}
