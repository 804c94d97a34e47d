package random

import (
	"encoding/binary"
	"encoding/hex"
)

const (
	twisterWords = 624
	wordsPerUUID = 4
	// blocksPerMark is the distance between remembered states.
	blocksPerMark = 256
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
	for i := range t {
		y := t[i]&(1<<31) | t[(i+1)%twisterWords]&^(1<<31)
		t[i] = t[(i+397)%twisterWords] ^ y>>1 ^ y&1*0x9908b0df
	}
}

func temper(y uint32) uint32 {
	y ^= y >> 11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}

// UUIDs is a sequence of UUIDs of version 4.
type UUIDs struct{ marks *marks[twister] }

// NewUUIDs returns the sequence for a seed.
func NewUUIDs(seed int64) *UUIDs {
	return &UUIDs{newMarks(newTwister(seed), blocksPerMark, (*twister).advance)}
}

// Appender returns the function that appends a row's UUID, for one thread.
func (u *UUIDs) Appender() func(buf []byte, row int64) []byte {
	const perBlock = twisterWords / wordsPerUUID
	state, held := u.marks.at(0), int64(0)
	return func(buf []byte, row int64) []byte {
		block := row / perBlock
		if block < held || block-held > blocksPerMark {
			state, held = u.marks.at(block/blocksPerMark), block-block%blocksPerMark
		}
		for ; held < block; held++ {
			state.advance()
		}
		var id [16]byte
		for i, word := range state[row%perBlock*wordsPerUUID:][:wordsPerUUID] {
			binary.BigEndian.PutUint32(id[4*i:], temper(word))
		}
		id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
		for _, part := range [][]byte{id[:4], id[4:6], id[6:8], id[8:10]} {
			buf = append(hex.AppendEncode(buf, part), '-')
		}
		return hex.AppendEncode(buf, id[10:])
	}
}
