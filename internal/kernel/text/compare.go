package text

import (
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel/word"
	"github.com/iskra-data/iskra/sparkerr"
)

// Editor measures edit distances. The zero value is ready for use by one goroutine.
type Editor struct {
	target []rune
	row    []int32
	// places has a bit for each place of a character in the shorter text. It is all zero between calls.
	places [utf8.RuneSelf]uint64
}

// Levenshtein returns the edit distance of a and b in characters, or -1 if it exceeds limit.
// It visits only the cells within limit of the diagonal.
func (e *Editor) Levenshtein(a, b string, limit int32) int32 {
	if len(a) > len(b) {
		a, b = b, a
	}
	if 0 < len(a) && len(a) <= 64 && word.IsASCII(a) {
		if distance := e.inParallel(a, b); distance <= limit {
			return distance
		}
		return -1
	}
	e.target, e.row = e.target[:0], append(e.row[:0], 0)
	for _, r := range b {
		e.target, e.row = append(e.target, r), append(e.row, int32(len(e.row)))
	}
	n, m := utf8.RuneCountInString(a), len(e.target)
	band := min(int(limit), max(n, m))
	if max(n-m, m-n) > band {
		return -1
	}
	row, i := e.row, 0
	for _, r := range a {
		i++
		first := max(1, i-band)
		diagonal := row[first-1]
		row[first-1] = int32(i)
		for j := first; j <= min(m, i+band); j++ {
			if e.target[j-1] != r {
				diagonal = 1 + min(diagonal, row[j], row[j-1])
			}
			diagonal, row[j] = row[j], diagonal
		}
	}
	if row[m] > limit {
		return -1
	}
	return row[m]
}

// inParallel is Myers' algorithm, which keeps a column of the table as the bits of its steps up and down.
func (e *Editor) inParallel(short, long string) int32 {
	for i := range len(short) {
		e.places[short[i]&0x7f] |= 1 << (i & 63)
	}
	up, down, columns := ^uint64(0), uint64(0), 0
	for _, r := range long {
		var equal uint64
		if r < utf8.RuneSelf {
			equal = e.places[r&0x7f]
		}
		level := (equal&up + up) ^ up | equal | down
		rises, falls := (down|^(level|up))<<1|1, (level&up)<<1
		up, down, columns = falls|^(level|rises), level&rises, columns+1
	}
	for i := range len(short) {
		e.places[short[i]&0x7f] = 0
	}
	unused := 64 - len(short)
	return int32(columns + bits.OnesCount64(up<<unused) - bits.OnesCount64(down<<unused))
}

// soundexCode returns the class of a letter: '0' parts equal neighbours, and '-' does not.
func soundexCode(b byte) (code byte, isLetter bool) {
	if i := b | 0x20 - 'a'; i < 26 {
		return "0123012-02245501262301-202"[i], true
	}
	return '0', false
}

// Soundex appends the American Soundex code of s, or s itself if it starts with no ASCII letter.
func Soundex(buf []byte, s string) ([]byte, error) {
	if s == "" {
		return buf, nil
	}
	last, isLetter := soundexCode(s[0])
	if !isLetter {
		return append(buf, s...), nil
	}
	result, n := [4]byte{s[0] &^ 0x20, '0', '0', '0'}, 1
	for i := 1; i < len(s) && n < len(result); i++ {
		code, _ := soundexCode(s[i])
		if code == '-' {
			continue
		}
		if code != '0' && code != last {
			result[n] = code
			n++
		}
		last = code
	}
	return append(buf, result[:]...), nil
}

// Luhn reports whether s is a string of digits with a valid Luhn checksum.
func Luhn(s string) bool {
	sum, doubled := 0, utf8.RuneCountInString(s)%2 == 0
	for _, r := range s {
		digit := Digit(r)
		if digit < 0 {
			return false
		}
		if doubled {
			digit = 2*digit%10 + digit/5
		}
		sum, doubled = sum+digit, !doubled
	}
	return s != "" && sum%10 == 0
}

// LikePattern checks a LIKE pattern, and appends the same pattern with \ as its escape character.
func LikePattern(buf []byte, pattern string, escape rune) ([]byte, error) {
	escaped := false
	for _, r := range pattern {
		switch {
		case escaped && r != escape && r != '%' && r != '_':
			return nil, sparkerr.New("INVALID_FORMAT.ESC_IN_THE_MIDDLE",
				"The pattern '%s' is invalid: its escape character cannot come before '%c'.", pattern, r)
		case !escaped && r == escape:
			escaped = true
			continue
		case r == '\\' || escaped && strings.ContainsRune("%_", r):
			buf = append(buf, '\\')
		}
		buf, escaped = utf8.AppendRune(buf, r), false
	}
	if escaped {
		return nil, sparkerr.New("INVALID_FORMAT.ESC_AT_THE_END",
			"The pattern '%s' is invalid: it ends with its escape character.", pattern)
	}
	return buf, nil
}
