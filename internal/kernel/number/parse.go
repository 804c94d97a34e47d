package number

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/word"
)

// Trim removes the spaces and control characters that a cast to an integer, boolean, date or timestamp ignores.
func Trim(s string) string {
	for s != "" && (s[0] <= ' ' || s[0] == 0x7f) {
		s = s[1:]
	}
	for s != "" && (s[len(s)-1] <= ' ' || s[len(s)-1] == 0x7f) {
		s = s[:len(s)-1]
	}
	return s
}

// javaTrim differs from Trim in keeping DEL.
func javaTrim(s string) string {
	for s != "" && s[0] <= ' ' {
		s = s[1:]
	}
	for s != "" && s[len(s)-1] <= ' ' {
		s = s[:len(s)-1]
	}
	return s
}

// CutSign removes a leading + or -.
func CutSign(s string) (rest string, negative bool) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[1:], s[0] == '-'
	}
	return s, false
}

func skipDigits(s string) string {
	for s != "" && s[0]-'0' <= 9 {
		s = s[1:]
	}
	return s
}

// ParseInt reads an integer of the given width in bits, as a cast does in ANSI mode.
func ParseInt(s string, bits int) (int64, bool) { return parseInt(s, bits, false) }

// ParseTruncatedInt is ParseInt with ANSI mode off, where "2.7" is 2.
func ParseTruncatedInt(s string, bits int) (int64, bool) { return parseInt(s, bits, true) }

func parseInt(s string, bits int, fraction bool) (int64, bool) {
	if n, ok := parseShortInt(s); ok && bits >= 32 {
		return n, true
	}
	s, negative := CutSign(Trim(s))
	if s == "" {
		return 0, false
	}
	var n uint64
	for i := range len(s) {
		digit := s[i] - '0'
		if digit > 9 || n > math.MaxInt64/10 {
			if fraction && s[i] == '.' && skipDigits(s[i+1:]) == "" {
				break
			}
			return 0, false
		}
		n = n*10 + uint64(digit)
	}
	if negative {
		return -int64(n), n <= 1<<(bits-1)
	}
	return int64(n), n < 1<<(bits-1)
}

// parseShortInt reads an optional minus and digits, in up to eight bytes.
func parseShortInt(s string) (int64, bool) {
	w, minus := word.Last(s), 0
	if byte(w) == '-' {
		minus = 1
	}
	w >>= 8 * minus
	n := word.Digits(w)
	return (int64(word.Number(w, n)) ^ -int64(minus)) + int64(minus), n > 0 && n+minus == len(s)
}

// ParseBool reads t, true, y, yes or 1, or their opposites, in any letter case.
func ParseBool(s string) (value, ok bool) {
	s = Trim(s)
	value = isWord(s, "true", "t", "yes", "y", "1")
	return value, value || isWord(s, "false", "f", "no", "n", "0")
}

func isWord(s string, words ...string) bool {
	for _, word := range words {
		// Equal lengths keep out letters that only fold to ASCII.
		if len(s) == len(word) && strings.EqualFold(s, word) {
			return true
		}
	}
	return false
}

// ParseDouble reads a double as a cast does: Java's forms, and inf, infinity and nan in any letter case.
func ParseDouble(s string) (float64, bool) { return parseFloat(s, 64) }

// ParseFloat is ParseDouble for a float.
func ParseFloat(s string) (float32, bool) {
	f, ok := parseFloat(s, 32)
	return float32(f), ok
}

func parseFloat(s string, bits int) (float64, bool) {
	if f, ok := ParseJavaFloat(s, bits); ok {
		return f, true
	}
	s = javaTrim(s)
	switch {
	case isWord(s, "inf", "+inf", "infinity", "+infinity"):
		return math.Inf(1), true
	case isWord(s, "-inf", "-infinity"):
		return math.Inf(-1), true
	}
	return math.NaN(), isWord(s, "nan")
}

// ParseJavaFloat reads what Java's Double.parseDouble does, such as 1e3, 2.5f, 0x1p4 and -Infinity,
// and rounds it to 32 or 64 bits.
func ParseJavaFloat(s string, bits int) (float64, bool) {
	if bits == 64 && len(s) <= maxPlainDigits {
		var room [maxPlainDigits + Padding]byte
		if p, ok := ScanPlain(append(room[:0], s...)); ok {
			if f, exact := p.Double(); exact {
				return f, true
			}
		}
	}
	s = javaTrim(s)
	body, _ := CutSign(s)
	switch {
	case body == "NaN":
		return math.NaN(), true
	case body == "Infinity":
	case body == "" || body[0] != '.' && body[0]-'0' > 9 || strings.IndexByte(body, '_') >= 0:
		return 0, false
	case s[len(s)-1]|0x20 == 'd' || s[len(s)-1]|0x20 == 'f':
		s = s[:len(s)-1]
	}
	f, err := strconv.ParseFloat(s, bits)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}
