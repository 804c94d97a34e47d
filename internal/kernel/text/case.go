package text

import (
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/transform"

	"github.com/iskra-data/iskra/internal/kernel/word"
	"github.com/iskra-data/iskra/internal/vector"
)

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
	// With too little room the transformer would stop part way, and forget that a Σ is in a word.
	buf, _, _ = transform.Append(t, slices.Grow(buf, 3*len(s)), vector.AsBytes(s)) // Case mappings have no errors.
	return buf
}

// caseTable maps each character of two bytes to another. It has 0 for one that needs the full rules.
type caseTable [0x800]uint16

func newCaseTable(caser cases.Caser) *caseTable {
	table := new(caseTable)
	for r := rune(utf8.RuneSelf); r < rune(len(table)); r++ {
		if mapped := caser.String(string(r)); len(mapped) == 2 && mapped[0] >= utf8.RuneSelf && r != 'Σ' {
			table[r] = uint16(mapped[0]) | uint16(mapped[1])<<8
		}
	}
	return table
}

var (
	upperTable = sync.OnceValue(func() *caseTable { return newCaseTable(cases.Upper(language.Und)) })
	lowerTable = sync.OnceValue(func() *caseTable { return newCaseTable(cases.Lower(language.Und)) })
)

// appendFlipped appends s with the case flipped of the 26 letters from first on, and with other letters as in the table.
// It reports false if that does not cover s.
func appendFlipped(buf []byte, s string, first byte, table func() *caseTable) (_ []byte, ok bool) {
	start := len(buf)
	buf = slices.Grow(buf, len(s)+8)[:start+len(s)]
	added, all := buf[start:], uint64(0)
	flip := func(i int, w uint64) {
		all |= w
		binary.LittleEndian.PutUint64(added[i:i+8], w^word.Between(w, first, first+25)>>2)
	}
	for i := 0; i+8 < len(s); i += 8 {
		flip(i, word.Of(s, i))
	}
	flip(max(0, len(s)-8), word.Last(s))
	if all&word.Tops == 0 {
		return buf, true
	}
	mapping := table()
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c < 0xc0:
		case c < 0xe0 && mapping[uint(c&0x1f)<<6|uint(s[i+1]&0x3f)] != 0:
			binary.LittleEndian.PutUint16(added[i:], mapping[uint(c&0x1f)<<6|uint(s[i+1]&0x3f)])
		case c < 0xe3 || c > 0xe9: // from U+3000 to U+9FFF, no character has case
			return buf[:start], false
		}
	}
	return buf, true
}

// Upper appends s in upper case.
func (c *Caser) Upper(buf []byte, s string) []byte {
	buf, ok := appendFlipped(buf, s, 'a', upperTable)
	if ok {
		return buf
	}
	c.load()
	return appendMapped(buf, c.upper, s)
}

// Lower appends s in lower case.
func (c *Caser) Lower(buf []byte, s string) []byte {
	buf, ok := appendFlipped(buf, s, 'A', lowerTable)
	if ok {
		return buf
	}
	c.load()
	return appendMapped(buf, c.lower, s)
}

// InitCap appends s in lower case, but for a title-case letter at the start and after each space.
func (c *Caser) InitCap(buf []byte, s string) []byte {
	if word.IsASCII(s) {
		start := len(buf)
		buf = c.Lower(buf, s)
		for i := range len(s) {
			if (i == 0 || s[i-1] == ' ') && buf[start+i]-'a' < 26 {
				buf[start+i] -= 'a' - 'A'
			}
		}
		return buf
	}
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
