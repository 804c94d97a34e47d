package word

import (
	"math/bits"

	"golang.org/x/sys/cpu"
)

func classify(out []Masks, text []byte, wanted *[4]byte) {
	if cpu.X86.HasAVX2 {
		classifyAVX2(out, text, wanted)
	} else {
		classifyWords(out, text, wanted)
	}
}

func mark(bitmap, text []byte, a, b byte) {
	if cpu.X86.HasAVX2 {
		markAVX2(bitmap, text, a, b)
	} else {
		markWords(bitmap, text, a, b)
	}
}

//go:noescape
func classifyAVX2(out []Masks, text []byte, wanted *[4]byte)

//go:noescape
func markAVX2(bitmap, text []byte, a, b byte)

//go:noescape
func positionsAVX2(out []int32, masks []uint64, base int32, table *[256][8]byte) int

func positions(out []int32, masks []uint64, base int32) int {
	if cpu.X86.HasAVX2 {
		return positionsAVX2(out, masks, base, &bitsOfBytes)
	}
	return positionsInTurn(out, masks, base)
}

// bitsOfBytes has the positions of the bits of each byte.
var bitsOfBytes = func() (table [256][8]byte) {
	for b := range table {
		for i, rest := 0, uint8(b); rest != 0; i, rest = i+1, rest&(rest-1) {
			table[b][i] = byte(bits.TrailingZeros8(rest))
		}
	}
	return table
}()
