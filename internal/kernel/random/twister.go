package random

import (
	"encoding/binary"
	"sync/atomic"

	"github.com/iskra-data/iskra/internal/kernel/word"
)

const (
	twisterWords = 624
	wordsPerUUID = 4
	// blocksPerMark is the distance between remembered states.
	blocksPerMark   = 256
	blocksPerUpdate = 8
)

// twister is a block of the Mersenne Twister MT19937, before tempering.
type twister [twisterWords]uint32

// newTwister returns the first block for the key made of the seed's two halves.
func newTwister(seed int64) (t twister) {
	t[0] = 19650218
	spread := func(i int) uint32 { return t[i-1] ^ t[i-1]>>30 }
	for i := 1; i < twisterWords; i++ {
		t[i] = 1812433253*spread(i) + uint32(i)
	}
	key, i := [2]uint32{uint32(seed >> 32), uint32(seed)}, 1
	for step := range 2*twisterWords - 1 {
		if step < twisterWords {
			t[i] = t[i] ^ spread(i)*1664525 + key[step%2] + uint32(step%2)
		} else {
			t[i] = t[i] ^ spread(i)*1566083941 - uint32(i)
		}
		i++
		if i == twisterWords {
			t[0], i = t[twisterWords-1], 1
		}
	}
	t[0] = 1 << 31
	t.advance()
	return t
}

func (t *twister) advance() {
	const shift = 397
	next := func(own, following, far uint32) uint32 {
		y := own&(1<<31) | following&^(1<<31)
		return far ^ y>>1 ^ y&1*0x9908b0df
	}
	for i := range twisterWords - shift {
		t[i] = next(t[i], t[i+1], t[i+shift])
	}
	for i := twisterWords - shift; i < twisterWords-1; i++ {
		t[i] = next(t[i], t[i+1], t[i+shift-twisterWords])
	}
	t[twisterWords-1] = next(t[twisterWords-1], t[0], t[shift-1])
}

func temper(y uint32) uint32 {
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

// Twister draws from MT19937 in turn.
type Twister struct {
	block twister
	next  int
}

// NewTwister returns the generator for a seed.
func NewTwister(seed int64) Twister { return Twister{block: newTwister(seed)} }

// IntN returns a number from 0 up to but not including n, as Java's generators do.
func (t *Twister) IntN(n int32) int32 {
	for {
		if t.next == twisterWords {
			t.block.advance()
			t.next = 0
		}
		bits := int32(temper(t.block[t.next]) >> 1)
		t.next++
		if n&-n == n {
			return int32(int64(n) * int64(bits) >> 31)
		} else if value := bits % n; bits-value+(n-1) >= 0 {
			return value
		}
	}
}

// UUIDs is a sequence of UUIDs of version 4.
type UUIDs struct {
	marks *marks[twister]
	// latest is a recent state, near which the next batch most likely starts.
	latest atomic.Pointer[position]
}

type position struct {
	state twister
	block int64
}

// NewUUIDs returns the sequence for a seed.
func NewUUIDs(seed int64) *UUIDs {
	first := newTwister(seed)
	u := &UUIDs{marks: newMarks(first, blocksPerMark, (*twister).advance)}
	u.latest.Store(&position{state: first})
	return u
}

// Appender returns the function that appends a row's UUID, for one thread.
//
//go:noinline
func (u *UUIDs) Appender() func(buf []byte, row int64) []byte {
	const perBlock = twisterWords / wordsPerUUID
	last := u.latest.Load()
	state, held := last.state, last.block
	return func(buf []byte, row int64) []byte {
		block := row / perBlock
		if block < held || block-held > blocksPerMark {
			state, held = u.marks.at(block/blocksPerMark), block-block%blocksPerMark
		}
		for held < block {
			state.advance()
			held++
			if held%blocksPerUpdate == 0 {
				u.latest.Store(&position{state, held})
			}
		}
		var id [16]byte
		for i, y := range state[row%perBlock*wordsPerUUID:][:wordsPerUUID] {
			binary.BigEndian.PutUint32(id[4*i:], temper(y))
		}
		id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
		var room [32]byte
		digits := word.AppendHex(room[:0], id[:])
		text := [36]byte{8: '-', 13: '-', 18: '-', 23: '-'}
		*(*[8]byte)(text[:]), *(*[4]byte)(text[9:]), *(*[4]byte)(text[14:]) = [8]byte(digits), [4]byte(digits[8:]), [4]byte(digits[12:])
		*(*[4]byte)(text[19:]), *(*[12]byte)(text[24:]) = [4]byte(digits[16:]), [12]byte(digits[20:])
		return append(buf, text[:]...)
	}
}
