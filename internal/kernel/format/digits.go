// Package format writes and reads numbers by the three pattern languages that Spark uses:
// Java's Formatter, Java's DecimalFormat, and the templates of to_char and to_number.
// All follow the conventions of US English.
package format

import (
	"bytes"
	"math"
	"math/big"
	"strconv"

	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/vector"
)

// digits is the magnitude 0.d × 10^point, where d has no zero at either end. Zero has no digits.
type digits struct {
	d        [48]byte
	n, point int
}

// parseDigits reads a number as strconv prints it, of at most 48 significant digits.
func parseDigits(text []byte) (x digits) {
	mantissa, exponent, _ := bytes.Cut(text, []byte("e"))
	fraction := false
	for _, b := range mantissa {
		switch {
		case b == '-':
		case b == '.':
			fraction = true
		case b != '0' || x.n > 0:
			x.d[x.n] = b
			x.n++
			if !fraction {
				x.point++
			}
		case fraction:
			x.point--
		}
	}
	if len(exponent) > 0 {
		shift, _ := strconv.Atoi(string(exponent))
		x.point += shift
	}
	x.trim()
	return x
}

func (x *digits) trim() {
	for x.n > 0 && x.d[x.n-1] == '0' {
		x.n--
	}
	if x.n == 0 {
		x.point = 0
	}
}

func decimalDigits(n vector.Int128, scale int) digits {
	var buf [48]byte
	return parseDigits(decimal.Append(buf[:0], n, scale))
}

// floatDigits rounds the exact value of f to count digits, or with 0 to the fewest that identify it.
func floatDigits(f float64, count int) digits {
	if count == 0 && math.Abs(f) == math.SmallestNonzeroFloat64 {
		count = 2 // Java has 4.9e-324 for Go's 5e-324
	}
	var buf [48]byte
	return parseDigits(strconv.AppendFloat(buf[:0], f, 'e', count-1, 64))
}

// legacyDigits returns the digits that DecimalFormat finds in f. Past 2^53 they are not always
// the fewest: 1e23 has those of 9.999999999999999e22.
func legacyDigits(f float64) digits {
	f = math.Abs(f)
	switch {
	case f < 1<<53:
		return floatDigits(f, 0)
	case f < 1<<63:
		x := decimalDigits(vector.Int128From(int64(f)), 0)
		x.round(x.point-int(math.Log10(max(1, math.Ldexp(1, math.Ilogb(f)-54)))), false)
		return x
	}
	exact, _ := big.NewFloat(f).Int(nil)
	halfGap, _ := big.NewFloat((f - math.Nextafter(f, 0)) / 2).Int(nil)
	for count := floatDigits(f, 0).n; ; count++ {
		x := floatDigits(f, count)
		n, _ := new(big.Int).SetString(string(x.appendRange(nil, 0, x.point)), 10)
		if n.Sub(n, exact).CmpAbs(halfGap) < 0 {
			return x
		}
	}
}

// round keeps count digits. A tie goes up, or to the even digit.
func (x *digits) round(count int, halfEven bool) {
	if count >= x.n {
		return
	}
	up := count >= 0 && x.d[count] >= '5'
	if halfEven && x.isTie(count) {
		up = x.at(count-1)%2 == 1
	}
	x.n = max(count, 0)
	if up {
		for x.n > 0 && x.d[x.n-1] == '9' {
			x.n--
		}
		if x.n == 0 {
			x.d[0], x.n = '0', 1
			x.point++
		}
		x.d[x.n-1]++
	}
	x.trim()
}

func (x *digits) isTie(count int) bool { return count == x.n-1 && x.at(count) == '5' }

// at returns digit i, which is 0 past either end.
func (x *digits) at(i int) byte {
	if i < 0 || i >= x.n {
		return '0'
	}
	return x.d[i]
}

func (x *digits) appendRange(buf []byte, from, to int) []byte {
	for i := from; i < to; i++ {
		buf = append(buf, x.at(i))
	}
	return buf
}

// appendWhole appends at least least digits before the point, in groups of the given size unless that is 0.
func (x *digits) appendWhole(buf []byte, least, group int) []byte {
	for left := max(x.point, least); left > 0; {
		buf = append(buf, x.at(x.point-left))
		left--
		if group > 0 && left > 0 && left%group == 0 {
			buf = append(buf, ',')
		}
	}
	return buf
}

// appendPadded appends n, which is not negative, with at least width digits.
func appendPadded(buf []byte, n, width int) []byte {
	x := decimalDigits(vector.Int128From(int64(n)), 0)
	return x.appendWhole(buf, width, 0)
}
