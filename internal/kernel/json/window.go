package json

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel/word"
	"github.com/iskra-data/iskra/internal/vector"
)

// windowSize is a power of two, so that masking an index proves it to be in bounds.
const (
	windowSize = 1 << 15
	// maxWindowText leaves room for zeros after the text, which end every loop.
	maxWindowText = windowSize - 2*word.BlockSize
)

// window is a copy of some JSON text. Each of its methods that finds the end of something gives 0 where the text is not regular.
type window struct {
	text [windowSize + word.BlockSize]byte
	// stops has a bit for each byte at which the plain part of a string ends.
	stops [windowSize/8 + 8]byte
	// lines says that a line end is not white space, since it ends a record.
	lines bool
}

// fill copies as much of text as fits.
func (w *window) fill(text string, lines bool) {
	n := copy(w.text[:maxWindowText], text)
	*(*[word.BlockSize]byte)(w.text[n:]) = [word.BlockSize]byte{}
	word.Mark(w.stops[:(n/word.BlockSize+1)*8], w.text[:], '"', '\\')
	w.lines = lines
}

func (w *window) at(i int) byte { return w.text[i&(windowSize-1)] }

func (w *window) word(i int) uint64 {
	i &= windowSize - 1
	return binary.LittleEndian.Uint64(w.text[i : i+8])
}

func (w *window) from(i int) string { return vector.AsString(w.text[i:]) }

func (w *window) skipSpace(i int) int {
	for c := w.at(i); c <= ' ' && (c == ' ' || c == '\t' || !w.lines && (c == '\n' || c == '\r')); c = w.at(i) {
		i++
	}
	return i
}

// nextStop returns the first stop from i on. If there is none nearby, it returns a place before it.
func (w *window) nextStop(i int) int {
	at := i & (windowSize - 1) >> 3
	return i + bits.TrailingZeros64(binary.LittleEndian.Uint64(w.stops[at:at+8])>>(i&7)|1<<56)
}

// stringEnd reads a string from within it.
func (w *window) stringEnd(i int) (int, token) {
	for t := stringValue; ; {
		i = w.nextStop(i)
		switch c := w.at(i); {
		case c == '"':
			return i + 1, t
		case c >= utf8.RuneSelf:
			for w.at(i) >= utf8.RuneSelf {
				_, size := utf8.DecodeRuneInString(w.from(i))
				if size == 1 {
					return 0, failed
				}
				i += size
			}
		case c == '\\':
			if _, n := hexDigits(w.from(i + 2)); strings.IndexByte(`"\/bfnrt`, w.at(i+1)) < 0 && (w.at(i+1) != 'u' || n < 4) {
				return 0, failed
			}
			i, t = i+2, escapedString
		case c < ' ':
			return 0, failed
		}
	}
}

func (w *window) digitsEnd(i int) int {
	for n := 8; n == 8; i += n {
		n = word.Digits(w.word(i))
	}
	return i
}

func (w *window) numberEnd(start int) (int, token) {
	if w.at(start) == '-' {
		start++
	}
	i, t := w.digitsEnd(start), intValue
	switch n := i - start; {
	case n == 0 || n > 1 && w.at(start) == '0':
		return 0, failed
	case n > 19 || n == 19 && w.at(start) == '9':
		t = hugeInt
	}
	if w.at(i) == '.' {
		i, t = w.digitsEnd(i+1), floatValue
	}
	if w.at(i)|0x20 == 'e' && w.at(i-1) != '.' {
		if w.at(i+1) == '+' || w.at(i+1) == '-' {
			i++
		}
		i, t = w.digitsEnd(i+1), floatValue
	}
	if w.at(i-1)-'0' > 9 || i-start > maxNumberDigits {
		return 0, failed
	}
	return i, t
}

func (w *window) wordEnd(start int) (int, token) {
	switch text := w.text[start : start+5]; {
	case string(text[:4]) == "null":
		return start + 4, nullValue
	case string(text[:4]) == "true":
		return start + 4, trueValue
	case string(text) == "false":
		return start + 5, falseValue
	}
	return 0, failed
}
