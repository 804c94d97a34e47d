package maths

import (
	"math"
	"math/bits"
	"strconv"
	"strings"
)

// digitValue returns the value of a digit or letter, or else 36.
func digitValue(char byte) uint64 {
	switch lower := char | 0x20; {
	case '0' <= char && char <= '9':
		return uint64(char - '0')
	case 'a' <= lower && lower <= 'z':
		return uint64(lower-'a') + 10
	}
	return 36
}

// Conv appends the number that text starts with, converted between two bases from 2 to 36.
// The result is unsigned unless to is negative. On overflow it has all 64 bits set.
func Conv(buf []byte, text string, from, to int) (result []byte, overflow bool) {
	text, negative := strings.CutPrefix(text, "-")
	var n uint64
	for i := 0; i < len(text) && digitValue(text[i]) < uint64(from); i++ {
		high, low := bits.Mul64(n, uint64(from))
		var carry uint64
		n, carry = bits.Add64(low, digitValue(text[i]), 0)
		if high|carry != 0 {
			n, overflow = math.MaxUint64, true
			break
		}
	}
	switch signBit := n > math.MaxInt64; {
	case to < 0 && signBit:
		n, buf = -n, append(buf, '-')
	case to < 0 && negative:
		buf = append(buf, '-')
	case negative && signBit:
		n = math.MaxUint64
	case negative:
		n = -n
	}
	start := len(buf)
	buf = strconv.AppendUint(buf, n, max(to, -to))
	for i := start; i < len(buf); i++ {
		if buf[i] >= 'a' {
			buf[i] -= 'a' - 'A'
		}
	}
	return buf, overflow
}

// Unhex appends the bytes that text spells, and reports whether it is all hexadecimal digits.
// An odd number of digits counts as having a leading zero.
func Unhex(buf []byte, text string) ([]byte, bool) {
	var pending byte
	for i := range len(text) {
		digit := digitValue(text[i])
		if digit >= 16 {
			return buf, false
		}
		pending = pending<<4 | byte(digit)
		if (len(text)-i)%2 == 1 {
			buf = append(buf, pending)
		}
	}
	return buf, true
}
