package csv

import (
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel/word"
	"github.com/iskra-data/iskra/internal/vector"
)

// Splitter cuts records into fields.
type Splitter struct {
	o      *Options
	fields []string
	// unescaped holds the fields that are not plain slices of the record.
	unescaped []byte
	unclosed  bool
	problem   string
}

// NewSplitter returns a Splitter.
func NewSplitter(o *Options) *Splitter { return &Splitter{o: o} }

// Split returns the fields of record, which are valid until the next call.
// A field that equals Options.Null is null.
func (s *Splitter) Split(record string) []string {
	o := s.o
	s.fields, s.unescaped, s.unclosed, s.problem = s.fields[:0], s.unescaped[:0], false, ""
	// The fields before the one with the first quote are plain.
	plain := len(record)
	if len(o.Sep) > 1 {
		plain = -1
	} else if quote := strings.IndexByte(record, o.Quote); quote >= 0 {
		plain = strings.LastIndexByte(record[:quote], o.Sep[0])
	}
	if plain >= 0 {
		s.fields = splitPlain(s.fields, record[:plain], o.Sep[0])
		if o.Null != "" || o.trimLeftIn || o.trimRightIn {
			for i, field := range s.fields {
				if field == "" || field[0] <= ' ' || field[len(field)-1] <= ' ' {
					s.fields[i] = s.bare(field)
				}
			}
		}
	}
	if plain < len(record) {
		s.splitQuoted(record[plain+1:])
	}
	if o.maxChars >= 0 {
		for _, field := range s.fields {
			if utf8.RuneCountInString(field) > o.maxChars {
				s.problem = tooLong
			}
		}
	}
	if 0 <= o.maxColumns && o.maxColumns < len(s.fields) {
		s.problem = tooWide
	}
	return s.fields
}

const tooLong, tooWide = "a value is longer than maxCharsPerColumn", "the record has more fields than maxColumns"

// WellQuoted reports whether the last record closed its quotes, and had none that the options forbid.
func (s *Splitter) WellQuoted() bool { return !s.unclosed && s.problem == "" }

// EndsInQuotes reports whether a line ends inside quotes, given whether it starts inside them.
func (s *Splitter) EndsInQuotes(line string, inside bool) bool {
	if strings.IndexByte(line, s.o.Quote) < 0 {
		return inside
	}
	s.fields, s.unescaped, s.unclosed = s.fields[:0], s.unescaped[:0], false
	if inside {
		_, rest := s.quoted(line)
		line, inside = strings.CutPrefix(rest, s.o.Sep)
		if !inside {
			return s.unclosed
		}
	}
	s.splitQuoted(line)
	return s.unclosed
}

// splitPlain looks at eight bytes at a time, which beats IndexByte on fields of the usual length.
func splitPlain(fields []string, record string, sep byte) []string {
	b := vector.AsBytes(record)
	start, i := 0, 0
	for ; i+8 <= len(b); i += 8 {
		for hits := word.Equal(word.Load(b, i), sep); hits != 0; hits &= hits - 1 {
			end := i + word.First(hits)
			fields, start = append(fields, record[start:end]), end+1
		}
	}
	for ; i < len(b); i++ {
		if b[i] == sep {
			fields, start = append(fields, record[start:i]), i+1
		}
	}
	return append(fields, record[start:])
}

// bare returns the value of a field that has no quotes.
func (s *Splitter) bare(field string) string {
	if s.o.trimLeftIn {
		field = trimLeft(field)
	}
	if s.o.trimRightIn {
		field = trimRight(field)
	}
	if field == "" {
		return s.o.Null
	}
	return field
}

func (s *Splitter) splitQuoted(rest string) {
	o := s.o
	for {
		if o.trimLeftIn {
			rest = s.skipSpace(rest)
		}
		var field string
		if rest != "" && rest[0] == o.Quote {
			field, rest = s.quoted(rest[1:])
		} else {
			field, rest = s.untilSep(rest)
			field = s.bare(field)
		}
		s.fields = append(s.fields, field)
		if rest == "" {
			return
		}
		rest = rest[len(o.Sep):]
	}
}

func (s *Splitter) atEnd(rest string) bool {
	return rest == "" || rest[0] == s.o.Sep[0] && strings.HasPrefix(rest, s.o.Sep)
}

func (s *Splitter) skipSpace(rest string) string {
	for !s.atEnd(rest) && rest[0] <= ' ' {
		rest = rest[1:]
	}
	return rest
}

func (s *Splitter) untilSep(text string) (field, rest string) {
	if i := strings.Index(text, s.o.Sep); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

// quoted reads the field whose opening quote precedes text. What is left is empty or starts with the separator.
func (s *Splitter) quoted(text string) (field, rest string) {
	o := s.o
	if i := strings.IndexByte(text, o.Quote); i > 0 && s.atEnd(text[i+1:]) &&
		(o.escapeEscape == 0 || o.escapeEscape == o.Escape) && strings.IndexByte(text[:i], o.Escape) < 0 {
		return text[:i], text[i+1:]
	}
	start := len(s.unescaped)
	rest = s.unescape(text)
	field = vector.AsString(s.unescaped[start:])
	if field == "" {
		field = o.emptyIn
	}
	return field, rest
}

// unescape appends the value of a quoted field to s.unescaped.
func (s *Splitter) unescape(text string) (rest string) {
	o, start := s.o, len(s.unescaped)
	if text == "" && !o.MultiLine {
		// Spark keeps a lone quote at the end of a record.
		s.unescaped = append(s.unescaped, o.Quote)
	}
	for i := 0; i < len(text); i++ {
		c, more := text[i], i+1 < len(text)
		switch {
		case c == o.Escape && more && text[i+1] == o.Quote, c == o.escapeEscape && c != 0 && more && text[i+1] == o.Escape:
			i++
			s.unescaped = append(s.unescaped, text[i])
		case c == o.Escape && c != o.Quote && !more:
		case c != o.Quote, more && text[i+1] == o.Quote:
			s.unescaped = append(s.unescaped, c)
		default:
			rest = s.skipSpace(text[i+1:])
			if s.atEnd(rest) {
				return rest
			}
			if o.stray == stopAtClosingQuote {
				s.unescaped = append(s.unescaped, c)
				continue
			}
			return s.strayQuote(start, text[i:])
		}
	}
	s.unclosed = true
	return ""
}

// strayQuote ends a field at the next separator, and keeps its quotes: "a"b is read as it stands.
func (s *Splitter) strayQuote(start int, text string) (rest string) {
	tail, rest := s.untilSep(text)
	if s.o.stray == skipValue {
		s.unescaped = append(s.unescaped[:start], s.o.Null...)
		return rest
	}
	if s.o.stray == raiseError {
		s.problem = "a quote inside a quoted value is not escaped"
	}
	if s.o.trimRightIn {
		tail = trimRight(tail)
	}
	s.unescaped = append(s.unescaped, 0)
	copy(s.unescaped[start+1:], s.unescaped[start:])
	s.unescaped[start] = s.o.Quote
	s.unescaped = append(s.unescaped, tail...)
	return rest
}
