package csv

import (
	"math"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// The parsers here are stricter than casts: " 1" is not an int, nor "yes" a boolean.

func parseBool(s string) (value, ok bool) {
	value = strings.EqualFold(s, "true")
	return value, value || strings.EqualFold(s, "false")
}

// ParseInt reads an optional sign and digits that fit 64 bits.
func ParseInt(s string) (int64, bool) {
	digits := s
	if s != "" && (s[0] == '-' || s[0] == '+') {
		digits = s[1:]
	}
	var n int64
	for i := range len(digits) {
		digit := digits[i] - '0'
		if digit > 9 {
			return 0, false
		}
		n = n*10 + int64(digit)
	}
	switch {
	case digits == "":
		return 0, false
	case len(digits) > 18:
		return number.ParseInt(s, 64)
	case s[0] == '-':
		return -n, true
	}
	return n, true
}

func parseNarrow[T int8 | int16 | int32](s string) (T, bool) {
	n, ok := ParseInt(s)
	return T(n), ok && int64(T(n)) == n
}

func (o *Options) parseFloat(s string, bits int) (float64, bool) {
	switch s {
	case o.nan:
		return math.NaN(), true
	case o.positiveInf:
		return math.Inf(1), true
	case o.negativeInf:
		return math.Inf(-1), true
	}
	return number.ParseJavaFloat(s, bits)
}

func (o *Options) parseDecimal(s string, t types.Decimal) (vector.Int128, bool) {
	if s == "" || s[0] <= ' ' || s[len(s)-1] <= ' ' {
		return vector.Int128{}, false
	}
	n, err := number.ParseDecimal(o.PlainDecimal(s), t)
	return n, err == nil
}
