package number

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/iskra-data/iskra/internal/kernel/word"
)

// eightDigits returns the values of the digits of n, which is below 1e8, as a word. It divides all its parts at once.
func eightDigits(n uint64) uint64 {
	high := n / 1e4
	w := high | (n-high*1e4)<<32
	high = w * 10486 >> 20 & 0x0000007f0000007f
	w = high | (w-high*100)<<16
	high = w * 103 >> 10 & 0x000f000f000f000f
	return high | (w-high*10)<<8
}

// appendWord appends the first n digits of a word of their values.
func appendWord(buf []byte, digits uint64, n int) []byte {
	buf = slices.Grow(buf, 8)
	binary.LittleEndian.PutUint64(buf[len(buf):len(buf)+8], digits|word.Ones*'0')
	return buf[:len(buf)+n]
}

// appendUnsigned is strconv.AppendUint, at a third of its cost.
func appendUnsigned(buf []byte, n uint64) []byte {
	if n >= 1e8 {
		return appendWord(appendUnsigned(buf, n/1e8), eightDigits(n%1e8), 8)
	}
	digits := eightDigits(n)
	zeros := bits.TrailingZeros64(digits|1<<56) >> 3
	return appendWord(buf, digits>>(8*zeros&63), 8-zeros)
}

// AppendInt appends n. Like the other functions here, it may overwrite the spare capacity of buf.
func AppendInt(buf []byte, n int64) []byte {
	if n < 0 {
		return appendUnsigned(append(buf, '-'), -uint64(n))
	}
	return appendUnsigned(buf, uint64(n))
}

// AppendScaled appends a decimal whose scale is from 1 to 8.
func AppendScaled(buf []byte, unscaled int64, scale int) []byte {
	n := uint64(unscaled)
	if unscaled < 0 {
		buf, n = append(buf, '-'), -n
	}
	unit := powersOfTen[scale]
	return appendWord(append(appendUnsigned(buf, n/unit), '.'), eightDigits(n%unit*powersOfTen[8-scale]), scale)
}

// appendShortDouble appends a size from 0.001 to below 1e7 if eight places are enough to identify it.
// That makes 15 digits at most, and no shorter text can have the same double.
func appendShortDouble(buf []byte, size float64) (_ []byte, ok bool) {
	n := uint64(int64(size*1e8 + 0.5))
	if float64(int64(n))/1e8 != size {
		return buf, false
	}
	fraction := eightDigits(n % 1e8)
	return appendWord(append(appendUnsigned(buf, n/1e8), '.'), fraction, 8-bits.LeadingZeros64(fraction|1)>>3), true
}
