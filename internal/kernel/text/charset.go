package text

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/iskra-data/iskra/sparkerr"
)

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

type charset struct {
	name string
	// width is the size of a code unit, and 0 for UTF-8.
	width int
	most  rune
	order byteOrder
	// marked charsets let a byte order mark choose the order.
	marked bool
}

var charsets = []charset{
	{name: "utf-8"},
	{name: "us-ascii", width: 1, most: 0x7F},
	{name: "iso-8859-1", width: 1, most: 0xFF},
	{name: "utf-16", width: 2, most: utf8.MaxRune, order: binary.BigEndian, marked: true},
	{name: "utf-16be", width: 2, most: utf8.MaxRune, order: binary.BigEndian},
	{name: "utf-16le", width: 2, most: utf8.MaxRune, order: binary.LittleEndian},
	{name: "utf-32", width: 4, most: utf8.MaxRune, order: binary.BigEndian, marked: true},
}

const byteOrderMark = 0xFEFF

// CheckCharset refuses a name that Spark's functions do not take.
func CheckCharset(name string) error {
	_, err := findCharset(name)
	return err
}

func findCharset(name string) (charset, error) {
	for _, c := range charsets {
		if len(name) == len(c.name) && strings.EqualFold(name, c.name) {
			return c, nil
		}
	}
	return charset{}, sparkerr.New("INVALID_PARAMETER_VALUE.CHARSET",
		"The charset '%s' is none of US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE, UTF-16LE and UTF-32.", name)
}

func (c charset) malformed(verb string) error {
	return sparkerr.New("MALFORMED_CHARACTER_CODING", "Found a value that %s cannot %s.", c.name, verb)
}

// Encode appends s in the named charset.
func Encode(buf []byte, s, name string) ([]byte, error) {
	c, err := findCharset(name)
	if err != nil || c.width == 0 || s == "" {
		return append(buf, s...), err
	}
	if c.marked && c.width == 2 {
		buf = c.order.AppendUint16(buf, byteOrderMark)
	}
	for _, r := range s {
		switch {
		case r > c.most:
			return nil, c.malformed("encode")
		case c.width == 1:
			buf = append(buf, byte(r))
		case c.width == 4:
			buf = c.order.AppendUint32(buf, uint32(r))
		case r > 0xFFFF:
			high, low := utf16.EncodeRune(r)
			buf = c.order.AppendUint16(c.order.AppendUint16(buf, uint16(high)), uint16(low))
		default:
			buf = c.order.AppendUint16(buf, uint16(r))
		}
	}
	return buf, nil
}

func (c charset) unit(b []byte) rune {
	switch c.width {
	case 1:
		return rune(b[0])
	case 2:
		return rune(c.order.Uint16(b))
	}
	return rune(c.order.Uint32(b))
}

// Decode appends the text that b holds in the named charset.
func Decode(buf, b []byte, name string) ([]byte, error) {
	c, err := findCharset(name)
	switch {
	case err != nil:
		return nil, err
	case c.width == 0 && utf8.Valid(b):
		return append(buf, b...), nil
	case c.width == 0 || len(b)%c.width != 0:
		return nil, c.malformed("decode")
	case c.marked && len(b) > 0:
		c.order = binary.LittleEndian
		if c.unit(b) != byteOrderMark {
			c.order = binary.BigEndian
		}
		if c.unit(b) == byteOrderMark {
			b = b[c.width:]
		}
	}
	for ; len(b) > 0; b = b[c.width:] {
		r := c.unit(b)
		if c.width == 2 && utf16.IsSurrogate(r) && len(b) >= 4 {
			if pair := utf16.DecodeRune(r, c.unit(b[2:])); pair != utf8.RuneError {
				r, b = pair, b[2:]
			}
		}
		if r > c.most || !utf8.ValidRune(r) {
			return nil, c.malformed("decode")
		}
		buf = utf8.AppendRune(buf, r)
	}
	return buf, nil
}

// MakeValid appends b with U+FFFD for each longest start of a UTF-8 sequence that is not completed.
func MakeValid(buf, b []byte) ([]byte, error) { return repair(buf, b, false), nil }

// MakeValidAsJava is like [MakeValid], but takes the three bytes of a surrogate as one fault.
func MakeValidAsJava(buf, b []byte) []byte { return repair(buf, b, true) }

func repair(buf, b []byte, wholeSurrogates bool) []byte {
	for len(b) > 0 {
		r, size := utf8.DecodeRune(b)
		if r == utf8.RuneError && size == 1 {
			for size < len(b) && !utf8.FullRune(b[:size+1]) {
				size++
			}
			for wholeSurrogates && b[0] == 0xED && size < min(3, len(b)) && !utf8.RuneStart(b[size]) {
				size++
			}
		}
		buf, b = utf8.AppendRune(buf, r), b[size:]
	}
	return buf
}
