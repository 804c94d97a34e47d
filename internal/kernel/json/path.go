package json

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel/quote"
	"github.com/iskra-data/iskra/internal/vector"
)

// step is a part of a path: a field's name, or an index.
type step struct {
	name  string
	index int64
}

// The values of a step's index that are not positions.
const (
	byName = -1 - iota
	everyElement
	// everyField is written .* and never matches in Spark.
	everyField
)

var pathStep = regexp.MustCompile(`^(?:\s*(\.\*|\['\*'\])|\.\s*([^.\[\s][^.\[]*)|\s*\['\s*([^'\s][^']*)'\]|\[(\*)\]|\[\s*(\d+)\])`)

// parsePath reads a path such as $.a[0]['b c'][*].
func parsePath(text string) (path []step, ok bool) {
	text, ok = strings.CutPrefix(text, "$")
	for ok && strings.TrimLeft(text, " \t\r\n\f\v") != "" {
		m := pathStep.FindStringSubmatch(text)
		switch {
		case m == nil:
			return nil, false
		case m[1] != "":
			path = append(path, step{index: everyField})
		case m[4] != "":
			path = append(path, step{index: everyElement})
		case m[5] != "":
			index, err := strconv.ParseInt(m[5], 10, 64)
			path, ok = append(path, step{index: index}), err == nil
		default:
			path = append(path, step{name: m[2] + m[3], index: byName})
		}
		text = text[len(m[0]):]
	}
	return path, ok
}

// style says how a selected value is written.
type style uint8

const (
	bare      style = iota // a string has no quotes
	quoted                 // as JSON
	flattened              // an array's elements join the enclosing array
)

// selector writes the values that a path selects. After a fault, its output is void.
type selector struct {
	scanner
	out []byte
	// lists counts the open arrays of results, and gathering those of them that may lose their brackets.
	lists, gathering int
}

// querySyntax is that of the functions that take no options.
var querySyntax = syntax{singleQuotes: true, controlCharacters: true}

// selectFrom returns the text of what path selects in document.
func (s *selector) selectFrom(document string, path []step) (string, bool) {
	s.reset(document)
	s.out, s.lists, s.gathering = s.out[:0], 0, 0
	t := s.next()
	found := t != failed && t != end && s.visit(path, bare)
	return vector.AsString(s.out), found && s.ok() && s.outputIsValid()
}

// outputIsValid is false after half a surrogate pair was written with no escape, which fails in Spark.
func (s *selector) outputIsValid() bool { return len(s.decoded) == 0 || utf8.Valid(s.out) }

// separate puts a comma before each value of a list but the first.
func (s *selector) separate() {
	if n := len(s.out); n > 0 && s.out[n-1] != '[' && s.lists > 0 {
		s.out = append(s.out, ',')
	}
}

// visit consumes the current value, and reports whether path selects anything in it.
func (s *selector) visit(path []step, how style) bool {
	switch {
	case len(path) == 0:
		return s.write(how)
	case s.token == beginObject && path[0].index == byName:
		return s.visitField(path, how)
	case s.token != beginArray || path[0].index == byName || path[0].index == everyField:
		s.skipChildren()
		return false
	}
	thenEvery := len(path) > 1 && path[1].index == everyElement
	switch {
	case path[0].index != everyElement && thenEvery:
		return s.visitElement(path, quoted)
	case path[0].index != everyElement:
		return s.visitElement(path, how)
	case thenEvery:
		return s.writeList(path[2:], flattened) > 0
	case how == quoted:
		return s.writeList(path[1:], quoted) > 0
	}
	return s.gather(path[1:], max(how, quoted))
}

func (s *selector) ok() bool { return s.fault.Reason == "" }

func (s *selector) write(how style) bool {
	switch {
	case s.token == stringValue && how == bare:
		text, _ := s.readString()
		s.out = append(s.out, text...)
		return true
	case s.token == beginArray && how == flattened:
		return s.visitAll(nil, how) > 0
	}
	escapeFrom := rune(quote.Pairs)
	if s.gathering > 0 {
		escapeFrom = quote.Nothing
	}
	s.separate()
	s.out, _ = s.appendValue(s.out, escapeFrom)
	return true
}

func (s *selector) visitField(path []step, how style) (found bool) {
	s.each(endObject, func() bool {
		name, _ := s.name()
		if t := s.next(); t == failed {
			return false
		} else if !found && name == path[0].name && t != nullValue {
			found = s.visit(path[1:], how)
			return s.ok()
		}
		return s.skipChildren()
	})
	return found
}

func (s *selector) visitElement(path []step, how style) (found bool) {
	index := int64(-1)
	s.each(endArray, func() bool {
		index++
		if index != path[0].index {
			return s.skipChildren()
		}
		found = s.visit(path[1:], how)
		return s.ok()
	})
	return found
}

// visitAll returns the number of elements in which path selects anything.
func (s *selector) visitAll(path []step, how style) (found int) {
	s.each(endArray, func() bool {
		if s.visit(path, how) {
			found++
		}
		return s.ok()
	})
	return found
}

func (s *selector) writeList(path []step, how style) int {
	s.separate()
	if s.lists == 0 && len(s.out) > 0 {
		s.out = append(s.out, ' ') // a repeated key gave an empty list before
	}
	s.out = append(s.out, '[')
	s.lists++
	found := s.visitAll(path, how)
	s.lists--
	s.out = append(s.out, ']')
	return found
}

// gather is writeList, except that a single result has no brackets, and none leaves nothing.
func (s *selector) gather(path []step, how style) bool {
	start := len(s.out)
	s.gathering++
	found := s.writeList(path, how)
	s.gathering--
	switch found {
	case 0:
		s.out = s.out[:start]
	case 1:
		start += bytes.IndexByte(s.out[start:], '[')
		s.out = append(s.out[:start], s.out[start+1:len(s.out)-1]...)
	}
	return found > 0
}
