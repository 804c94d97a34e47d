package text

import (
	"encoding/binary"
	"slices"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel/word"
)

// Translator replaces characters by a table, which it keeps while from and to stay the same.
// The zero value is ready for use by one goroutine.
type Translator struct {
	from, to string
	ascii    [utf8.RuneSelf]rune // 0 keeps a character
	others   map[rune]rune
}

const deleted = -1

// Translate appends s with each character of from replaced by its counterpart in to.
// One whose counterpart is missing or NUL is dropped.
func (t *Translator) Translate(buf []byte, s, from, to string) []byte {
	if from != t.from || to != t.to {
		t.build(from, to)
	}
	for _, r := range s {
		switch mapped := t.lookup(r); mapped {
		case 0:
			buf = utf8.AppendRune(buf, r)
		case deleted:
		default:
			buf = utf8.AppendRune(buf, mapped)
		}
	}
	return buf
}

func (t *Translator) lookup(r rune) rune {
	if r < utf8.RuneSelf {
		return t.ascii[r]
	}
	return t.others[r]
}

func (t *Translator) build(from, to string) {
	*t = Translator{from: from, to: to, others: map[rune]rune{}}
	for _, r := range from {
		mapped, size := utf8.DecodeRuneInString(to)
		to = to[size:]
		if size == 0 || mapped == 0 {
			mapped = deleted
		}
		switch {
		case t.lookup(r) != 0:
		case r < utf8.RuneSelf:
			t.ascii[r] = mapped
		default:
			t.others[r] = mapped
		}
	}
}

// Mask holds what replaces each kind of character. An empty string keeps that kind.
type Mask struct{ Upper, Lower, Digit, Other string }

// Append appends s, masked. Like Java, it takes a character past U+FFFF as two of the other kind.
func (m Mask) Append(buf []byte, s string) ([]byte, error) {
	for _, r := range s {
		with := m.Other
		switch {
		case utf16.RuneLen(r) == 2:
			buf = append(buf, with...)
		case unicode.IsUpper(r):
			with = m.Upper
		case unicode.IsLower(r):
			with = m.Lower
		case unicode.IsDigit(r):
			with = m.Digit
		}
		if with == "" {
			buf = utf8.AppendRune(buf, r)
		}
		buf = append(buf, with...)
	}
	return buf, nil
}

// Reverse appends the code points of s, last first.
func Reverse(buf []byte, s string) ([]byte, error) {
	if len(s) >= 8 && word.IsASCII(s) {
		buf = slices.Grow(buf, len(s))
		reversed, last := buf[len(buf):len(buf)+len(s)], len(s)-8
		for i := 0; i < len(s); i += 8 {
			binary.BigEndian.PutUint64(reversed[min(i, last):], word.Of(s, last-min(i, last)))
		}
		return buf[:len(buf)+len(s)], nil
	}
	for s != "" {
		r, size := utf8.DecodeLastRuneInString(s)
		buf, s = utf8.AppendRune(buf, r), s[:len(s)-size]
	}
	return buf, nil
}

// Digit returns the value of what Java takes as a decimal digit, in any script, or -1.
func Digit(r rune) int {
	if r >= '0' && r <= '9' {
		return int(r - '0')
	}
	if r > 0xFFFF || !unicode.IsDigit(r) {
		return -1
	}
	zero := r
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return int(r-zero) % 10
}

// IsWhitespace is Java's Character.isWhitespace, which leaves out the no-break spaces.
func IsWhitespace(r rune) bool {
	return r >= '\t' && r <= '\r' || r >= 0x1C && r <= ' ' ||
		r > 0xA0 && r != 0x2007 && r != 0x202F && unicode.Is(unicode.Z, r)
}

// UTF16Len returns the length that Java gives s.
func UTF16Len(s string) (n int) {
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}
