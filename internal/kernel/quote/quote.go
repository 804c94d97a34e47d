// Package quote writes JSON's strings and numbers as Spark does.
package quote

import (
	"math"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel/word"
)

// The characters from which Append writes escapes.
const (
	NonASCII = utf8.RuneSelf
	Pairs    = 0x10000
	Nothing  = utf8.MaxRune + 1
)

// Append appends text as a JSON string.
func Append(buf []byte, text string, escapeFrom rune) []byte {
	buf = append(buf, '"')
	run, i := 0, 0
	// Words with nothing to escape are passed over whole.
	for ; len(text) >= 8 && i < len(text); i += 8 {
		w := word.Of(text, min(i, len(text)-8))
		if word.MayHave(w, '"', '\\') != 0 || escapeFrom != Nothing && w&word.Tops != 0 {
			break
		}
	}
	for i < len(text) {
		r, size := rune(text[i]), 1
		if r >= utf8.RuneSelf {
			r, size = DecodeRune(text[i:])
		}
		if r < ' ' || r == '"' || r == '\\' || r >= escapeFrom || escapeFrom == Pairs && utf16.IsSurrogate(r) {
			buf, run = appendEscape(append(buf, text[run:i]...), r), i+size
		}
		i += size
	}
	return append(append(buf, text[run:]...), '"')
}

func appendEscape(buf []byte, r rune) []byte {
	if r >= Pairs {
		high, low := utf16.EncodeRune(r)
		return appendEscape(appendEscape(buf, high), low)
	}
	if r < utf8.RuneSelf {
		if at := strings.IndexByte("\"\\\b\f\n\r\t", byte(r)); at >= 0 {
			return append(buf, '\\', `"\bfnrt`[at])
		}
	}
	const digits = "0123456789ABCDEF"
	return append(buf, '\\', 'u', digits[r>>12], digits[r>>8&15], digits[r>>4&15], digits[r&15])
}

// DecodeRune is utf8.DecodeRuneInString for a text that may hold half a surrogate pair.
func DecodeRune(text string) (rune, int) {
	if len(text) >= 3 && text[0] == 0xed && text[1] >= 0xa0 {
		return 0xd000 | rune(text[1]&0x3f)<<6 | rune(text[2]&0x3f), 3
	}
	return utf8.DecodeRuneInString(text)
}

// AppendFloat appends a float or double, in quotes if it is not finite.
func AppendFloat[T float32 | float64](buf []byte, f T, format func([]byte, T) []byte) []byte {
	if math.IsNaN(float64(f)) || math.IsInf(float64(f), 0) {
		return append(format(append(buf, '"'), f), '"')
	}
	return format(buf, f)
}
