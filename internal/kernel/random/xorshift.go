// Package random gives each row the random numbers that Spark gives it in partition 0.
// Rows may be asked for in any order and from several threads.
package random

import (
	"math/bits"
	"sync"

	"github.com/iskra-data/iskra/internal/kernel/hash"
)

// State is the state of Spark's xorshift generator.
type State uint64

// Seed returns the state that a seed starts from.
func Seed(seed int64) State {
	const arraySeed = 0x3c074a61 // Scala's, for hashing the seed's big-endian bytes
	bigEndian := bits.ReverseBytes64(uint64(seed))
	low := hash.Murmur3{}.Long(arraySeed, bigEndian)
	return State(hash.Murmur3{}.Long(low, bigEndian)<<32 | low)
}

func (s *State) next() uint64 {
	x := *s ^ *s<<21
	x ^= x >> 35
	*s = x ^ x<<4
	return uint64(*s)
}

// DoubleSteps is how far Double moves a State.
const DoubleSteps = 2

// Double returns a number in [0, 1).
func (s *State) Double() float64 {
	high := s.next() & (1<<26 - 1)
	return float64(int64(high<<27|s.next()&(1<<27-1))) / (1 << 53)
}

// AppendText appends n letters and digits, and takes a step for each.
func (s *State) AppendText(buf []byte, n int) []byte {
	const alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	for range n {
		i := int32(s.next()) % int32(len(alphabet))
		buf = append(buf, alphabet[max(i, -i)])
	}
	return buf
}

// matrix is a linear map on states, as the images of the 64 single bits.
type matrix [64]State

func (m *matrix) apply(s State) (image State) {
	for ; s != 0; s &= s - 1 {
		image ^= m[bits.TrailingZeros64(uint64(s))]
	}
	return image
}

// jumps holds at k the map for 2^k steps. It exists because a step is linear over the bits.
var jumps = sync.OnceValue(func() *[64]matrix {
	var powers [64]matrix
	for bit := range 64 {
		powers[0][bit] = 1 << bit
		powers[0][bit].next()
	}
	for k := 1; k < 64; k++ {
		for bit, image := range powers[k-1] {
			powers[k][bit] = powers[k-1].apply(image)
		}
	}
	return &powers
})

func (s *State) skip(steps uint64) {
	const walked = 32
	for range steps % walked {
		s.next()
	}
	for steps -= steps % walked; steps != 0; steps &= steps - 1 {
		*s = jumps()[bits.TrailingZeros64(steps)].apply(*s)
	}
}

// Cursor finds each row's State, where every row takes the same number of steps. It is for one thread.
type Cursor struct {
	first, state State
	steps        uint64
	row          int64 // the row that state is ready for
}

// NewCursor returns a Cursor whose row 0 starts at first.
func NewCursor(first State, stepsPerRow int) *Cursor {
	return &Cursor{first: first, state: first, steps: uint64(stepsPerRow)}
}

// At returns the state for a row. The caller takes that row's steps from it.
func (c *Cursor) At(row int64) *State {
	if row != c.row {
		c.seek(row)
	}
	c.row++
	return &c.state
}

func (c *Cursor) seek(row int64) {
	if row < c.row {
		c.state, c.row = c.first, 0
	}
	c.state.skip(uint64(row-c.row) * c.steps)
	c.row = row
}
