// Package word works on text eight or more bytes at a time.
//
// A word is eight bytes of text, with the first in its lowest bits. A test of a word sets the top bit of each byte that passes.
package word

import (
	"encoding/binary"
	"encoding/hex"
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

// Last returns the last eight bytes of s. A shorter s is followed by zeros.
func Last(s string) uint64 {
	b, le := vector.AsBytes(s), binary.LittleEndian
	switch n := uint(len(b)); {
	case n >= 8:
		return le.Uint64(b[n-8:])
	case n >= 4:
		return uint64(le.Uint32(b)) | uint64(le.Uint32(b[n-4:]))<<(8*(n-4)&63)
	case n > 0:
		return uint64(b[0]) | uint64(b[n/2])<<(8*(n/2)&63) | uint64(b[n-1])<<(8*(n-1)&63)
	}
	return 0
}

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
	last := len(s) - 8
	if last < 0 {
		return Last(s)&Tops == 0
	}
	// Overlapping words cover the usual lengths without a loop, whose end would be mispredicted.
	all := Of(s, 0) | Of(s, min(8, last)) | Of(s, min(16, last)) | Of(s, min(24, last)) | Of(s, last)
	for i := 32; i < last; i += 16 {
		all |= Of(s, i) | Of(s, min(i+8, last))
	}
	return all&Tops == 0
}

// CountChars returns the number of characters in s, which is UTF-8.
func CountChars(s string) int {
	if IsASCII(s) {
		return len(s)
	}
	// The bytes after a character's first start with the bits 10.
	continuations := func(w uint64) int { return int((w &^ (w << 1) & Tops) >> 7 * Ones >> 56) }
	n, i := len(s), 0
	for ; i+8 < len(s); i += 8 {
		n -= continuations(Of(s, i))
	}
	last := Last(s)
	if i > 0 {
		last >>= 8 * uint(i+8-len(s)) & 63
	}
	return n - continuations(last)
}

// AppendHex is hex.AppendEncode, four bytes at a time.
func AppendHex(buf, data []byte) []byte {
	for ; len(data) >= 4; data = data[4:] {
		w := uint64(binary.LittleEndian.Uint32(data))
		w = (w | w<<16) & 0x0000ffff0000ffff
		w = (w | w<<8) & 0x00ff00ff00ff00ff
		w = (w>>4 | w<<8) & (Ones * 15)
		buf = binary.LittleEndian.AppendUint64(buf, w+Ones*'0'+(w+Ones*6)>>4&Ones*('a'-'9'-1))
	}
	return hex.AppendEncode(buf, data)
}
