package number

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Why a text is not a value of a decimal type.
var (
	ErrSyntax  = errors.New("not a number")
	ErrRange   = errors.New("too large for the decimal type")
	ErrTooLong = errors.New("too large for any decimal type")
)

// ParseDecimal reads a number such as -1.50 or 2e3, and rounds it half up to the type t.
func ParseDecimal(s string, t types.Decimal) (vector.Int128, error) {
	if len(s) <= maxPlainDigits && t.Precision <= maxPlainDigits {
		var room [maxPlainDigits + Padding]byte
		if p, ok := ScanPlain(append(room[:0], s...)); ok {
			if n, exact := p.Decimal(t.Precision, t.Scale); exact {
				return vector.Int128From(n), nil
			}
		}
	}
	s, negative := CutSign(asciiDigits(javaTrim(s)))
	rest := skipDigits(s)
	whole, fraction := s[:len(s)-len(rest)], ""
	if after, ok := strings.CutPrefix(rest, "."); ok {
		rest = skipDigits(after)
		fraction = after[:len(after)-len(rest)]
	}
	exponent, ok := parseExponent(rest)
	if !ok || whole == "" && fraction == "" {
		return vector.Int128{}, ErrSyntax
	}
	// From here on the digits are whole then fraction, with no leading zero, and point of them precede the point.
	whole = strings.TrimLeft(whole, "0")
	point := int64(len(whole)) + exponent
	if whole == "" {
		significant := strings.TrimLeft(fraction, "0")
		point, fraction = point-int64(len(fraction)-len(significant)), significant
	}
	zero := whole == "" && fraction == ""
	switch {
	case point > types.MaxPrecision || zero && point == types.MaxPrecision:
		return vector.Int128{}, ErrTooLong
	case zero || point < int64(-t.Scale):
		return vector.Int128{}, nil
	case point > int64(t.Precision-t.Scale):
		return vector.Int128{}, ErrRange
	}
	n := roundedDigits(whole, fraction, int(point)+t.Scale)
	if !decimal.Fits(n, t.Precision) {
		return vector.Int128{}, ErrRange
	}
	if negative {
		n = decimal.Neg(n)
	}
	return n, nil
}

func parseExponent(s string) (int64, bool) {
	if s == "" {
		return 0, true
	}
	exponent, err := strconv.ParseInt(s[1:], 10, 32)
	return exponent, s[0]|0x20 == 'e' && err == nil && exponent != math.MinInt32
}

// roundedDigits returns the first count digits of a followed by b and zeros, rounded on the next.
func roundedDigits(a, b string, count int) vector.Int128 {
	digit := func(i int) uint64 {
		switch {
		case i < len(a):
			return uint64(a[i] - '0')
		case i-len(a) < len(b):
			return uint64(b[i-len(a)] - '0')
		}
		return 0
	}
	var n vector.Int128
	for i := range count {
		n = decimal.MulAdd(n, 10, digit(i))
	}
	return decimal.MulAdd(n, 1, digit(count)/5)
}

// asciiDigits replaces the digits of other scripts, which Java's BigDecimal accepts.
func asciiDigits(s string) string {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return strings.Map(asciiDigit, s)
		}
	}
	return s
}

func asciiDigit(r rune) rune {
	for _, block := range unicode.Nd.R16 {
		if r >= rune(block.Lo) && r <= rune(block.Hi) {
			return '0' + (r-rune(block.Lo))%10
		}
	}
	return r
}

// RoundScaled returns the shortest decimal form of f, times a power of ten, rounded half up. It reports false where
// only the digits can tell.
func RoundScaled(f, power float64) (float64, bool) {
	scaled := float64(f * power)
	whole := math.RoundToEven(scaled)
	// Far from a tie, the rounding errors of the product cannot change the result.
	if math.Abs(scaled-whole) < 0.499 {
		return whole, math.Abs(scaled) < 1e12
	}
	// The tie has under 15 digits, so if f is the double nearest to it, that is the shortest form of f.
	tie := math.Floor(scaled) + 0.5
	return tie + math.Copysign(0.5, tie), tie/power == f && math.Abs(scaled) < 1e12 && power <= 1e22
}

// DoubleToDecimal rounds the shortest decimal form of f half up to the type t, so that 0.285 is
// 0.29 although the double lies below it. It reports false for NaN, an infinity or an overflow.
func DoubleToDecimal(f float64, t types.Decimal) (vector.Int128, bool) {
	if rounded, ok := RoundScaled(f, math.Pow10(t.Scale)); ok {
		n := vector.Int128From(int64(rounded))
		return n, decimal.Fits(n, t.Precision)
	}
	var buf [32]byte
	n, err := ParseDecimal(vector.AsString(strconv.AppendFloat(buf[:0], f, 'e', -1, 64)), t)
	return n, err == nil
}
