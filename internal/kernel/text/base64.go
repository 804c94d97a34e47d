package text

import (
	"encoding/base64"
	"encoding/hex"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
)

// Base64 appends b in MIME's base64, which has a CRLF after each 76 characters.
func Base64(buf, b []byte) ([]byte, error) {
	const line = 76 / 4 * 3
	for ; len(b) > line; b = b[line:] {
		buf = append(base64.StdEncoding.AppendEncode(buf, b[:line]), "\r\n"...)
	}
	return base64.StdEncoding.AppendEncode(buf, b), nil
}

// sextet returns the value of a base64 digit, or -1.
func sextet(r rune) int {
	switch {
	case r >= 'A' && r <= 'Z':
		return int(r - 'A')
	case r >= 'a' && r <= 'z':
		return int(r-'a') + 26
	case r >= '0' && r <= '9':
		return int(r-'0') + 52
	case r == '+':
		return 62
	case r == '/':
		return 63
	}
	return -1
}

func cannotConvert(s, format string) error {
	return sparkerr.New("CONVERSION_INVALID_INPUT",
		"The value '%s' is not valid %s. Use `try_to_binary` to get NULL instead.", s, format)
}

// Unbase64 appends the bytes that s encodes. Like a MIME decoder it skips foreign characters,
// and it needs no padding.
func Unbase64(buf []byte, s string) ([]byte, error) {
	bits, digits, padded := 0, 0, false
	for i, r := range s {
		value := sextet(r)
		switch {
		case value >= 0 && padded:
			return nil, cannotConvert(s, "base64")
		case value >= 0:
			bits, digits = bits<<6&0xFFF|value, (digits+1)%4
			if digits != 1 {
				buf = append(buf, byte(bits>>(2*((4-digits)%4))))
			}
		case r == '=' && !padded:
			if digits == 0 || digits == 2 && (i+1 == len(s) || s[i+1] != '=') {
				return nil, cannotConvert(s, "base64")
			}
			padded = true
		}
	}
	if digits == 1 {
		return nil, cannotConvert(s, "base64")
	}
	return buf, nil
}

// StrictUnbase64 is like [Unbase64], but skips only white space, and allows no spare padding.
func StrictUnbase64(buf []byte, s string) ([]byte, error) {
	digits, padding := 0, 0
	for _, r := range s {
		switch {
		case sextet(r) >= 0:
			digits++
		case r == '=':
			padding++
		case !IsWhitespace(r):
			return nil, cannotConvert(s, "base64")
		}
	}
	if padding > 2 || padding > 0 && (digits+padding)%4 != 0 {
		return nil, cannotConvert(s, "base64")
	}
	return Unbase64(buf, s)
}

// StrictUnhex appends the bytes that s spells in hexadecimal. An odd digit count implies a leading 0.
func StrictUnhex(buf []byte, s string) ([]byte, error) {
	var err error
	odd := len(s) % 2
	if odd == 1 {
		buf, err = hex.AppendDecode(buf, []byte{'0', s[0]})
	}
	if err == nil {
		buf, err = hex.AppendDecode(buf, vector.AsBytes(s[odd:]))
	}
	if err != nil {
		return nil, cannotConvert(s, "hex")
	}
	return buf, nil
}
