package url

import (
	"slices"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel/text"
	"github.com/iskra-data/iskra/sparkerr"
)

var formChars = alphanumericAnd(".-*_")

// Encode appends s in the application/x-www-form-urlencoded format.
func Encode(buf []byte, s string) ([]byte, error) {
	const digits = "0123456789ABCDEF"
	for _, b := range []byte(s) {
		switch {
		case formChars[b]:
			buf = append(buf, b)
		case b == ' ':
			buf = append(buf, '+')
		default:
			buf = append(buf, '%', digits[b>>4], digits[b&15])
		}
	}
	return buf, nil
}

// Decode undoes [Encode]. Escapes that are not UTF-8 become U+FFFD.
func Decode(buf []byte, s string) ([]byte, error) {
	start := len(buf)
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '+':
			buf = append(buf, ' ')
		case '%':
			value := escaped(s[i+1:])
			if value < 0 {
				return nil, sparkerr.New("CANNOT_DECODE_URL", "The URL '%s' has a %% without two hexadecimal digits.", s)
			}
			buf, i = append(buf, byte(value)), i+2
		default:
			buf = append(buf, s[i])
		}
	}
	if !utf8.Valid(buf[start:]) {
		buf = text.MakeValidAsJava(buf[:start], slices.Clone(buf[start:]))
	}
	return buf, nil
}

// escaped returns the value of the two characters after a %, or less than 0. Java lets them have a sign.
func escaped(s string) int {
	switch {
	case len(s) < 2:
		return -1
	case s[0] == '+' || s[:2] == "-0":
		return nibble(s[1])
	}
	return nibble(s[0])<<4 | nibble(s[1])
}

func nibble(b byte) int {
	switch {
	case b-'0' < 10:
		return int(b - '0')
	case b|0x20-'a' < 6:
		return int(b|0x20-'a') + 10
	}
	return -1
}
