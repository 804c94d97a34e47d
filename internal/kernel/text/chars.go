package text

import (
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/transform"

	"github.com/iskra-data/iskra/internal/vector"
)

// IsASCII reports whether s has only ASCII characters.
func IsASCII(s string) bool {
	var all byte
	for i := range len(s) {
		all |= s[i]
	}
	return all < utf8.RuneSelf
}

// Caser maps letter case by Unicode's full rules, in which ß becomes SS and a final Σ becomes ς.
// The zero value is ready for use by one goroutine.
type Caser struct {
	upper, lower, title transform.Transformer
	scratch             []byte
}

func (c *Caser) load() {
	if c.upper == nil {
		c.upper, c.lower, c.title = cases.Upper(language.Und), cases.Lower(language.Und), cases.Title(language.Und)
	}
}

func appendMapped(buf []byte, t transform.Transformer, s string) []byte {
	buf, _, _ = transform.Append(t, buf, vector.AsBytes(s)) // Case mappings have no errors.
	return buf
}

// appendFlipped appends ASCII text with the case flipped of the 26 letters from first on.
func appendFlipped(buf []byte, s string, first byte) []byte {
	buf = append(buf, s...)
	added := buf[len(buf)-len(s):]
	for i, b := range added {
		if b-first < 26 {
			b ^= 'a' - 'A'
		}
		added[i] = b
	}
	return buf
}

// Upper appends s in upper case.
func (c *Caser) Upper(buf []byte, s string) []byte {
	if IsASCII(s) {
		return appendFlipped(buf, s, 'a')
	}
	c.load()
	return appendMapped(buf, c.upper, s)
}

// Lower appends s in lower case.
func (c *Caser) Lower(buf []byte, s string) []byte {
	if IsASCII(s) {
		return appendFlipped(buf, s, 'A')
	}
	c.load()
	return appendMapped(buf, c.lower, s)
}

// InitCap appends s in lower case, but for a title-case letter at the start and after each space.
func (c *Caser) InitCap(buf []byte, s string) []byte {
	for word := range strings.SplitAfterSeq(s, " ") {
		_, size := utf8.DecodeRuneInString(word)
		if size <= 1 {
			buf = c.Upper(buf, word[:size])
		} else {
			c.load()
			buf = appendMapped(buf, c.title, word[:size])
		}
		// The whole word is lowered, since its first letter decides whether a Σ is final.
		skip := len(c.Lower(c.scratch[:0], word[:size]))
		c.scratch = c.Lower(c.scratch[:0], word)
		buf = append(buf, c.scratch[skip:]...)
	}
	return buf
}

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
