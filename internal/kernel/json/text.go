package json

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/kernel/quote"
	"github.com/iskra-data/iskra/internal/kernel/word"
	"github.com/iskra-data/iskra/internal/vector"
)

// readString returns the current string token's content.
func (s *scanner) readString() (string, bool) {
	ok := !s.unread || s.finishString(true)
	return s.text, ok
}

func (s *scanner) finishString(keep bool) bool {
	s.unread = false
	return s.scanString('"', keep)
}

// skipPlain returns the first index from i on at which a string could end, or has an escape or a
// control character. It tests eight bytes at a time, and so stops short of the last few.
func skipPlain(src string, i int, closer byte) int {
	for ; i+8 <= len(src); i += 8 {
		if found := word.MayHave(word.Of(src, i), closer, '\\'); found != 0 {
			return i + word.First(found)
		}
	}
	return i
}

// scanString consumes a string up to its closing quote. With keep, it sets s.text.
func (s *scanner) scanString(closer byte, keep bool) bool {
	src, first, run := s.src, len(s.decoded), s.pos
	s.loneSurrogate = false
	for i := skipPlain(src, s.pos, closer); i < len(src); i = skipPlain(src, i+1, closer) {
		switch c := src[i]; {
		case c == closer:
			s.pos, s.text = i+1, src[run:i]
			if len(s.decoded) > first {
				s.decoded = append(s.decoded, s.text...)
				s.text = vector.AsString(s.decoded[first:])
			}
			return true
		case c == '\\':
			s.pos = i + 1
			r, ok := s.escape()
			if !ok {
				return false
			}
			if keep {
				s.decoded = s.appendRune(append(s.decoded, src[run:i]...), r)
			}
			i, run = s.pos-1, s.pos
		case c < ' ' && !s.controlCharacters:
			s.pos = i + 1
			s.fail("a string holds a control character")
			return false
		}
	}
	s.pos = len(src)
	s.fail(unexpectedEnd)
	return false
}

// escape reads what follows a backslash.
func (s *scanner) escape() (rune, bool) {
	r, size := utf8.DecodeRuneInString(s.src[s.pos:])
	s.pos += size
	if at := strings.IndexRune(`"\/bfnrt`, r); at >= 0 {
		return rune("\"\\/\b\f\n\r\t"[at]), true
	}
	if r != 'u' {
		ok := size > 0 && (s.anyEscape || r == '\'' && s.singleQuotes)
		if !ok {
			s.fail("a string holds an unknown escape")
		}
		return r, ok
	}
	r, n := hexDigits(s.src[s.pos:])
	s.pos += n
	if n < 4 {
		_, size = utf8.DecodeRuneInString(s.src[s.pos:])
		s.pos += size
		s.fail("an escape lacks a hexadecimal digit")
		return 0, false
	}
	if rest, ok := strings.CutPrefix(s.src[s.pos:], `\u`); ok && utf16.IsSurrogate(r) {
		if low, n := hexDigits(rest); n == 4 && utf16.DecodeRune(r, low) != utf8.RuneError {
			s.pos += len(`\u0000`)
			return utf16.DecodeRune(r, low), true
		}
	}
	return r, true
}

// hexDigits reads up to four hexadecimal digits.
func hexDigits(text string) (r rune, n int) {
	for ; n < min(4, len(text)); n++ {
		switch c := text[n]; {
		case c-'0' <= 9:
			r = r<<4 | rune(c-'0')
		case c|0x20-'a' <= 5:
			r = r<<4 | rune(c|0x20-'a'+10)
		default:
			return r, n
		}
	}
	return r, n
}

func (s *scanner) appendRune(buf []byte, r rune) []byte {
	if !utf16.IsSurrogate(r) {
		return utf8.AppendRune(buf, r)
	}
	s.loneSurrogate = true
	return append(buf, 0xed, 0x80|byte(r>>6)&0x3f, 0x80|byte(r)&0x3f)
}

// valid returns text with ? for each half of a surrogate pair, as Java encodes it.
func valid(text string) string {
	if strings.IndexByte(text, 0xed) < 0 || utf8.ValidString(text) {
		return text
	}
	var buf []byte
	for text != "" {
		r, size := quote.DecodeRune(text)
		text = text[size:]
		if utf16.IsSurrogate(r) {
			r = '?'
		}
		buf = utf8.AppendRune(buf, r)
	}
	return string(buf)
}

// parseFloat reads the text of a number token. One that is too large is an infinity.
func parseFloat(text string, bits int) float64 {
	f, _ := strconv.ParseFloat(text, bits)
	return f
}

// appendValue appends the current value in Jackson's spelling: with no white space, with numbers
// as Java prints them, and with double quotes.
func (s *scanner) appendValue(buf []byte, escapeFrom rune) ([]byte, bool) {
	depth, comma := 0, false
	for t := s.token; ; t = s.next() {
		if comma && t != endObject && t != endArray {
			buf = append(buf, ',')
		}
		comma = true
		switch t {
		case end, failed:
			return buf, false
		case beginObject, beginArray:
			buf, depth, comma = append(buf, "{}[]"[t-beginObject]), depth+1, false
		case endObject, endArray:
			buf, depth = append(buf, "{}[]"[t-beginObject]), depth-1
		case fieldName:
			name, _ := s.name()
			buf, comma = append(quote.Append(buf, name, escapeFrom), ':'), false
		case stringValue:
			text, ok := s.readString()
			if !ok {
				return buf, false
			}
			buf = quote.Append(buf, text, escapeFrom)
		case intValue:
			digits := strings.TrimLeft(s.text, "-0")
			if digits == "" {
				digits = "0"
			} else if s.text[0] == '-' {
				buf = append(buf, '-')
			}
			buf = append(buf, digits...)
		case floatValue:
			buf = quote.AppendFloat(buf, parseFloat(s.text, 64), number.AppendDouble)
		default:
			buf = append(buf, s.text...)
		}
		if depth <= 0 {
			return buf, depth == 0
		}
	}
}
