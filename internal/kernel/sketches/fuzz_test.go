package sketches

import (
	"testing"

	"github.com/iskra-data/iskra/internal/testkit/fuzztest"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// FuzzStored checks that any bytes are refused, or give a sketch that can be read again.
func FuzzStored(f *testing.F) {
	numbers := vector.New(types.Long, 500)
	for i := range vector.Output[int64](numbers) {
		vector.Output[int64](numbers)[i] = int64(i)
	}
	for _, n := range []int{0, 1, 5, 20, 500} {
		for _, state := range []State{NewHLL(8), NewTheta(5)} {
			must(state.AddRows(numbers, 0, n))
			f.Add(state.Bytes())
		}
	}
	f.Add([]byte("B\x01\a\b\x000070000")) // a set of 800 million values
	f.Fuzz(func(t *testing.T, stored []byte) {
		input := vector.New(types.Binary, 1)
		input.SetBytes(0, stored)
		fuzztest.Bounded(t, len(stored)+1<<16, func() {
			for _, state := range []State{&HLLUnion{AnySize: true, LgK: 6}, NewThetaUnion(4), new(ThetaIntersection)} {
				if _, err := state.AddRows(input, 0, 1); fuzztest.Accepted(t, err) {
					again := vector.New(types.Binary, 1)
					state.Write(again, 0)
					if _, err := state.AddRows(again, 0, 1); err != nil {
						t.Errorf("%T cannot read what it made of %x: %v", state, stored, err)
					}
				}
			}
		})
	})
}
