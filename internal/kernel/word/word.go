// Package word works on text eight or more bytes at a time.
//
// A word is eight bytes of text, with the first in its lowest bits. A test of a word sets the top bit of each byte that passes.
package word

import (
	"encoding/binary"
	"math/bits"

	"github.com/iskra-data/iskra/internal/vector"
)

// Ones and Tops have the lowest and the highest bit of each byte.
const (
	Ones = 0x0101010101010101
	Tops = 0x8080808080808080
)

// Load returns the word at b[i]. It may reach past the length of b, into its capacity.
func Load(b []byte, i int) uint64 { return binary.LittleEndian.Uint64(b[i : i+8]) }

// Of returns the word at s[i].
func Of(s string, i int) uint64 { return binary.LittleEndian.Uint64(vector.AsBytes(s[i : i+8])) }

// Equal tests for the byte c.
func Equal(w uint64, c byte) uint64 {
	w ^= Ones * uint64(c)
	return ^(w&^Tops + ^uint64(Tops) | w) & Tops
}

// MayHave tests for control characters and the ASCII characters a and b. Only the first byte that passes is sure to be one.
func MayHave(w uint64, a, b byte) uint64 {
	return (((w ^ Ones*uint64(a)) - Ones) | ((w ^ Ones*uint64(b)) - Ones) | (w - Ones*' ')) &^ w & Tops
}

// Between tests for the ASCII characters from low to high.
func Between(w uint64, low, high byte) uint64 {
	ascii := w &^ Tops
	return (ascii + Ones*uint64(0x80-low)) &^ (ascii + Ones*uint64(0x7f-high)) &^ w & Tops
}

// First returns the index of the first byte that has passed a test, or 8.
func First(passed uint64) int { return bits.TrailingZeros64(passed) >> 3 }

// Digits returns how many digits w starts with.
func Digits(w uint64) int {
	// A carry spoils only the bytes after the first that is not a digit.
	w ^= Ones * '0'
	return First((w + Ones*(0x7f-9) | w) & Tops)
}

// toTop moves the first n bytes of a word to its end. That is cheaper than a shift that may be by 64.
var toTop = [16]uint64{0, 1 << 56, 1 << 48, 1 << 40, 1 << 32, 1 << 24, 1 << 16, 1 << 8, 1}

// Number returns the value of the first n bytes of w, which are digits.
func Number(w uint64, n int) uint64 {
	w = w & (Ones * 15) * toTop[n&15]
	w = (w * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff
	w = (w * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff
	return w * (10000<<32 + 1) >> 32
}

// IsASCII reports whether s has only ASCII characters.
func IsASCII(s string) bool {
	if len(s) < 8 {
		var all byte
		for i := range len(s) {
			all |= s[i]
		}
		return all < 0x80
	}
	all := Of(s, len(s)-8)
	for i := 0; i+8 < len(s); i += 8 {
		all |= Of(s, i)
	}
	return all&Tops == 0
}
