package json

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The limits past which a document is malformed, as it is for Spark.
const (
	MaxDepth        = 1000
	maxNumberDigits = 1000
)

type token uint8

const (
	end token = iota // of the document
	failed
	beginObject
	endObject
	beginArray
	endArray
	fieldName
	stringValue
	intValue
	floatValue
	trueValue
	falseValue
	nullValue
)

// Fault says why a document is malformed. It is valid until the next document is read.
type Fault struct {
	// Offset is a byte offset in the document.
	Offset int
	// Field is the name of the innermost field at that place, if there is one.
	Field  string
	Reason string
}

func (f *Fault) Error() string {
	if f.Field != "" {
		return fmt.Sprintf("%s, in the field %.100q at byte %d", f.Reason, f.Field, f.Offset+1)
	}
	return fmt.Sprintf("%s, at byte %d", f.Reason, f.Offset+1)
}

// scanner splits a document into tokens.
//
// Spark carries on after a fault inside a field's value, and what it then makes of the rest shows
// in its partial results. So the scanner consumes what Jackson does at each fault, and like it reads
// the start of a value together with its name, and a string's content only on demand.
type scanner struct {
	syntax
	src string
	pos int
	// token is the last token read without a fault, and afterName the one that follows a fieldName.
	token, afterName token
	// start is where the last value starts.
	start int
	// text is the last number, or the last string once it is read.
	text   string
	unread bool
	// loneSurrogate says that the last string or name has half a surrogate pair, encoded like a rune.
	loneSurrogate bool
	scopes        []scope
	// decoded holds the document's strings that differ from their source.
	decoded []byte
	// fault is the document's first.
	fault Fault
}

// scope is an open object or array, or the document itself.
type scope struct {
	closer         byte
	started, named bool
	name           string
}

func (s *scanner) reset(src string) {
	*s = scanner{syntax: s.syntax, src: src, scopes: append(s.scopes[:0], scope{}), decoded: s.decoded[:0]}
}

// Consumed returns the length of the part of the last document that was read.
func (s *scanner) Consumed() int { return s.pos }

func (s *scanner) fail(reason string) token {
	if s.fault.Reason == "" {
		s.fault = Fault{Offset: max(s.pos-1, 0), Reason: reason}
		for _, scope := range s.scopes {
			if scope.named {
				s.fault.Field = scope.name
			}
		}
	}
	return failed
}

const unexpectedEnd = "the text ends too early"

// name returns the name of the field that the current token belongs to.
func (s *scanner) name() (string, bool) {
	at := len(s.scopes) - 1
	if (s.token == beginObject || s.token == beginArray) && at > 0 {
		at--
	}
	return s.scopes[at].name, s.scopes[at].named
}

// next reads a token.
func (s *scanner) next() token {
	if s.token == fieldName {
		t := s.afterName
		s.afterName = end
		return s.enter(t)
	}
	if s.unread && !s.finishString(false) {
		return failed
	}
	top := &s.scopes[len(s.scopes)-1]
	c, ok := s.significant()
	switch {
	case !ok && top.closer == 0 && s.fault.Reason == unexpectedEnd && s.pos >= len(s.src):
		s.fault = Fault{}
		return s.enter(end)
	case !ok:
		return failed
	case c == ']' || c == '}':
		if c != top.closer {
			return s.fail("a bracket does not match")
		}
		s.scopes = s.scopes[:len(s.scopes)-1]
		if c == ']' {
			return s.enter(endArray)
		}
		return s.enter(endObject)
	case top.started && top.closer != 0:
		if c != ',' {
			return s.fail("a comma is missing")
		}
		if c, ok = s.significant(); !ok {
			return failed
		}
	}
	top.started = true
	if top.closer == '}' {
		return s.field(c, top)
	}
	if t := s.value(c); t != failed {
		return s.enter(t)
	}
	return failed
}

func (s *scanner) enter(t token) token {
	s.token = t
	switch t {
	case beginObject:
		s.scopes = append(s.scopes, scope{closer: '}'})
	case beginArray:
		s.scopes = append(s.scopes, scope{closer: ']'})
	default:
		return t
	}
	if len(s.scopes) > MaxDepth+1 {
		s.pos = len(s.src)
		return s.fail(fmt.Sprintf("values are nested more than %d deep", MaxDepth))
	}
	return t
}

// significant consumes white space, comments and one more character, whose first byte it returns.
func (s *scanner) significant() (byte, bool) {
	for s.pos < len(s.src) {
		c := s.src[s.pos]
		s.pos++
		switch {
		case c > '/' && c < utf8.RuneSelf || c > ' ' && c < '/':
			return c, true
		case c == ' ' || c == '\n' || c == '\r' || c == '\t':
		case c >= utf8.RuneSelf:
			for s.pos < len(s.src) && !utf8.RuneStart(s.src[s.pos]) {
				s.pos++
			}
			return c, true
		case c != '/' || !s.skipComment():
			s.fail("a character is out of place")
			return 0, false
		}
	}
	s.fail(unexpectedEnd)
	return 0, false
}

func (s *scanner) skipComment() bool {
	rest := s.src[s.pos:]
	switch {
	case !s.comments || rest == "":
		return false
	case rest[0] == '/':
		n := strings.IndexAny(rest, "\r\n")
		if n < 0 {
			n = len(rest)
		}
		s.pos += n
		return true
	case rest[0] == '*':
		_, after, closed := strings.Cut(rest[1:], "*/")
		s.pos = len(s.src) - len(after)
		return closed
	}
	s.pos++
	return false
}

// lastRune returns the character that significant consumed, and where it starts.
func (s *scanner) lastRune() (r rune, start int) {
	r, size := utf8.DecodeLastRuneInString(s.src[:s.pos])
	return r, s.pos - size
}

func (s *scanner) field(c byte, top *scope) token {
	switch {
	case c == '"' || c == '\'' && s.singleQuotes:
		if !s.scanString(c, true) {
			return failed
		}
	case s.unquotedNames:
		r, start := s.lastRune()
		if !isNameRune(r) {
			return s.fail("a field's name is missing")
		}
		s.skipWhile(isNameRune)
		s.text, s.loneSurrogate = s.src[start:s.pos], false
	default:
		return s.fail("a field's name in quotes is missing")
	}
	top.name, top.named, s.token = s.text, true, fieldName
	c, ok := s.significant()
	if ok && c != ':' {
		return s.fail("a colon is missing")
	}
	if ok {
		c, ok = s.significant()
	}
	if !ok {
		return failed
	}
	t := s.value(c)
	if t == failed {
		return failed
	}
	s.afterName = t
	return fieldName
}

// isWordRune is Java's test for a part of an identifier.
func isWordRune(r rune) bool {
	return r <= 0xffff && (unicode.In(r, unicode.L, unicode.Nd, unicode.Nl, unicode.Sc, unicode.Pc, unicode.Mn, unicode.Mc, unicode.Cf) ||
		unicode.IsControl(r) && (r < '\t' || r > '\r' && r < 0x1c || r > ' '))
}

func isNameRune(r rune) bool { return isWordRune(r) || strings.ContainsRune("@#*+-", r) }

func (s *scanner) skipWhile(match func(rune) bool) {
	s.pos = len(s.src) - len(strings.TrimLeftFunc(s.src[s.pos:], match))
}

// value reads the start of a value, whose first character is consumed.
func (s *scanner) value(c byte) token {
	s.start = s.pos - 1
	switch c {
	case '"':
		s.unread = true
		return stringValue
	case '{':
		return beginObject
	case '[':
		return beginArray
	case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9', '-', '+':
		return s.number()
	case 't':
		return s.word("true", trueValue)
	case 'f':
		return s.word("false", falseValue)
	case 'n':
		return s.word("null", nullValue)
	case 'N':
		return s.word("NaN", floatValue)
	case 'I':
		return s.word("Infinity", floatValue)
	}
	if c == '\'' && s.singleQuotes {
		if !s.scanString(c, true) {
			return failed
		}
		return stringValue
	}
	if r, _ := s.lastRune(); isWordRune(r) {
		s.skipWhile(isWordRune)
	}
	return s.fail("a value is missing or misspelled")
}

// word reads a value that is spelled out, from s.start on.
func (s *scanner) word(want string, t token) token {
	if rest, ok := strings.CutPrefix(s.src[s.start:], want); ok {
		s.pos, s.text = len(s.src)-len(rest), want
		if r, _ := utf8.DecodeRuneInString(rest); r < '0' || r == ']' || r == '}' || !isWordRune(r) {
			if t == floatValue && !s.nonNumbers {
				return s.fail("the option allowNonNumericNumbers is off")
			}
			return t
		}
	}
	s.skipWhile(isWordRune)
	return s.fail("a value is misspelled")
}

// digits consumes digits, and returns how many there are.
func (s *scanner) digits() int {
	i := s.pos
	for i < len(s.src) && s.src[i]-'0' <= 9 {
		i++
	}
	n := i - s.pos
	s.pos = i
	return n
}

func (s *scanner) accept(a, b byte) bool {
	if s.pos < len(s.src) && (s.src[s.pos] == a || s.src[s.pos] == b) {
		s.pos++
		return true
	}
	return false
}

// badNumber consumes the character that should have been a digit.
func (s *scanner) badNumber() token {
	_, size := utf8.DecodeRuneInString(s.src[s.pos:])
	s.pos += size
	return s.fail("a number lacks a digit")
}

// badFloat is badNumber for a fraction or an exponent. Jackson consumes the character only if the first digit is 0.
func (s *scanner) badFloat(firstDigit int) token {
	if s.src[firstDigit] == '0' {
		return s.badNumber()
	}
	return s.fail("a number lacks a digit")
}

func (s *scanner) number() token {
	sign := s.src[s.start]
	if sign >= '0' {
		s.pos--
	} else if rest := s.src[s.pos:]; strings.HasPrefix(rest, "IN") {
		return s.word(pickSign(sign, "+INF", "-INF"), floatValue)
	} else if strings.HasPrefix(rest, "In") {
		return s.word(pickSign(sign, "+Infinity", "-Infinity"), floatValue)
	}
	if sign == '+' {
		return s.badNumber()
	}
	first, t := s.pos, intValue
	n := s.digits()
	switch {
	case n == 0:
		return s.badNumber()
	case n > 1 && s.src[first] == '0' && !s.leadingZeros:
		s.pos = first + 1
		return s.fail("a number starts with a zero")
	}
	if s.accept('.', '.') {
		fraction := s.digits()
		t, n = floatValue, n+fraction
		if fraction == 0 {
			return s.badFloat(first)
		}
	}
	if s.accept('e', 'E') {
		s.accept('+', '-')
		exponent := s.digits()
		t, n = floatValue, n+exponent
		if exponent == 0 {
			return s.badFloat(first)
		}
	}
	s.text = s.src[s.start:s.pos]
	switch {
	case n > maxNumberDigits:
		return s.fail(fmt.Sprintf("a number has more than %d digits", maxNumberDigits))
	case len(s.scopes) == 1 && s.pos < len(s.src) && !s.accept(' ', '\t') && !s.accept('\r', '\n'):
		return s.fail("a number runs into other text")
	}
	return t
}

func pickSign(sign byte, plus, minus string) string {
	if sign == '+' {
		return plus
	}
	return minus
}

// skipChildren moves to the end of the object or array that the current token begins, if it does.
func (s *scanner) skipChildren() bool {
	if s.token != beginObject && s.token != beginArray {
		return true
	}
	for depth := len(s.scopes); len(s.scopes) >= depth; {
		if t := s.next(); t == failed || t == end {
			return false
		}
	}
	return true
}
