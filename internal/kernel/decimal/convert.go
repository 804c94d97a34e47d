package decimal

import (
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/iskra-data/iskra/internal/vector"
)

// appendDigits appends the magnitude of n.
func appendDigits(buf []byte, n vector.Int128) []byte {
	n = Abs(n)
	if n.Hi == 0 {
		return strconv.AppendUint(buf, n.Lo, 10)
	}
	high, low := bits.Div64(uint64(n.Hi), n.Lo, 1e19)
	buf = strconv.AppendUint(buf, high, 10)
	start := len(buf)
	return padDigits(strconv.AppendUint(buf, low, 10), start, 19)
}

// padDigits puts zeros before the digits from start on, until there are width of them.
func padDigits(buf []byte, start, width int) []byte {
	const zeros = "000000000000000000000000000000000000000"
	if missing := width - (len(buf) - start); missing > 0 {
		buf = append(buf, zeros[:missing]...)
		copy(buf[start+missing:], buf[start:])
		copy(buf[start:], zeros[:missing])
	}
	return buf
}

// Append appends n in plain notation, with scale digits after the point.
func Append(buf []byte, n vector.Int128, scale int) []byte {
	if n.Hi < 0 {
		buf = append(buf, '-')
	}
	start := len(buf)
	buf = appendDigits(buf, n)
	if scale == 0 {
		return buf
	}
	buf = padDigits(buf, start, scale+1)
	return slices.Insert(buf, len(buf)-scale, '.')
}

// AppendJava appends n as Java's BigDecimal prints it, which below 0.000001 is in the form 1.5E-7.
func AppendJava(buf []byte, n vector.Int128, scale int) []byte {
	if scale <= 6 || !Fits(n, scale-6) {
		return Append(buf, n, scale)
	}
	places := Digits(n) - 1
	return strconv.AppendInt(append(Append(buf, n, places), 'E'), int64(places-scale), 10)
}

// Float64 returns the double nearest to n.
func Float64(n vector.Int128, scale int) float64 {
	if small, ok := n.Int64(); ok && scale <= 22 && small > -1<<53 && small < 1<<53 {
		return float64(small) / math.Pow10(scale) // both are exact, so there is one rounding
	}
	return nearest(n, scale, 64)
}

// Float32 returns the float nearest to n.
func Float32(n vector.Int128, scale int) float32 {
	if small, ok := n.Int64(); ok && scale <= 10 && small > -1<<24 && small < 1<<24 {
		return float32(small) / float32(math.Pow10(scale))
	}
	return float32(nearest(n, scale, 32))
}

func nearest(n vector.Int128, scale, width int) float64 {
	var buf [48]byte
	f, _ := strconv.ParseFloat(vector.AsString(Append(buf[:0], n, scale)), width) // any decimal is in range
	return f
}
