package word

import (
	"encoding/binary"
	"math/bits"
)

// BlockSize is how many bytes one mask describes. The first has its lowest bit.
const BlockSize = 64

// Masks describes a block.
type Masks struct {
	// A, B and C mark the first three of the wanted bytes.
	A, B, C uint64
	// Rest marks the fourth, control characters, and all bytes outside ASCII.
	Rest uint64
}

// Classify fills out with the Masks of the first blocks of text.
func Classify(out []Masks, text []byte, wanted *[4]byte) {
	if len(out) > 0 {
		classify(out, text[:len(out)*BlockSize], wanted)
	}
}

// Mark fills bitmap with a bit for each of the first bytes of text. It marks a, b, control characters,
// and all bytes outside ASCII. The bitmap has whole blocks.
func Mark(bitmap, text []byte, a, b byte) {
	if len(bitmap) >= 8 {
		mark(bitmap[:len(bitmap)&^7], text[:len(bitmap)*8], a, b)
	}
}

// Positions writes the offsets of the bytes that masks mark, where the first block is at base, and returns their number.
// out must have room for every byte.
func Positions(out []int32, masks []uint64, base int) int {
	if len(masks) == 0 {
		return 0
	}
	return positions(out[:len(masks)*BlockSize], masks, int32(base))
}

func positionsInTurn(out []int32, masks []uint64, base int32) (n int) {
	for block, mask := range masks {
		for ; mask != 0; mask &= mask - 1 {
			out[n] = base + int32(block*BlockSize+bits.TrailingZeros64(mask))
			n++
		}
	}
	return n
}

// gather returns a bit for each byte that has passed a test. The product collects them in its highest byte.
func gather(passed uint64) uint64 { return passed * 0x0002040810204081 >> 56 }

func unprintable(w uint64) uint64 { return Between(w, ' ', 0x7f) ^ Tops }

func classifyWords(out []Masks, text []byte, wanted *[4]byte) {
	for block := range out {
		var m Masks
		for i := 0; i < BlockSize; i += 8 {
			w := Load(text, block*BlockSize+i)
			m.A |= gather(Equal(w, wanted[0])) << i
			m.B |= gather(Equal(w, wanted[1])) << i
			m.C |= gather(Equal(w, wanted[2])) << i
			m.Rest |= gather(Equal(w, wanted[3])|unprintable(w)) << i
		}
		out[block] = m
	}
}

func markWords(bitmap, text []byte, a, b byte) {
	for i := range bitmap {
		w := binary.LittleEndian.Uint64(text[8*i:])
		bitmap[i] = byte(gather(Equal(w, a) | Equal(w, b) | unprintable(w)))
	}
}
