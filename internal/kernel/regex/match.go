package regex

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"github.com/iskra-data/iskra/internal/kernel/text"
	"github.com/iskra-data/iskra/sparkerr"
)

// Matcher searches texts for a pattern, and reuses its buffers. The zero value is ready for
// [Matcher.Use] by one goroutine. A slice that it returns is valid until its next call.
type Matcher struct {
	pattern *Pattern
	engine  *regexp2.Regexp
	search  search
	runes   []rune
	// offsets holds the byte offset of each rune, and is empty for ASCII.
	offsets []int
	// bounds holds the start and end in bytes of each group of the current match.
	bounds []int
	parts  []string
	// halved says that the search starts in the middle of the text's first character.
	halved bool

	replacement Replacement
}

// Use sets the pattern for the calls that follow.
func (m *Matcher) Use(source string) error {
	if m.pattern != nil && m.pattern.source == source {
		return nil
	}
	p, err := Compile(source)
	if err != nil {
		return err
	}
	engine, err := p.engine()
	if err == nil {
		m.pattern, m.engine, m.bounds, m.replacement = p, engine, make([]int, 2*p.groups+2), Replacement{}
	}
	return err
}

func (m *Matcher) load(s string) {
	m.runes, m.offsets = m.runes[:0], m.offsets[:0]
	for _, r := range s {
		m.runes = append(m.runes, r)
	}
	if len(m.runes) < len(s) {
		for i := range s {
			m.offsets = append(m.offsets, i)
		}
		m.offsets = append(m.offsets, len(s))
	}
	if m.halved {
		_, m.runes[0] = utf16.EncodeRune(m.runes[0])
		m.offsets[0], m.halved = 2, false
	}
}

func (m *Matcher) offset(index int) int {
	if len(m.offsets) == 0 {
		return index
	}
	return m.offsets[index]
}

// each sets m.bounds and calls found for each match, while found returns true.
//
// After an empty match Java moves on by one UTF-16 unit, and so can match again between the
// halves of a character past U+FFFF. Such a match lies in the middle of the character's four bytes.
func (m *Matcher) each(s string, found func(start, end int) bool) error {
	if !m.halved && m.pattern.runsOn(s) {
		m.search.start(m.pattern.program, s, m.bounds)
		for from := 0; m.search.next(from) && found(m.bounds[0], m.bounds[1]); {
			from = m.bounds[1]
			if from == m.bounds[0] {
				from++
			}
		}
		return nil
	}
	m.load(s)
	return m.pattern.searchError(m.engine.FindRunesMatches(m.runes, 0, func(view regexp2.MatchView) bool {
		for group := range m.pattern.groups + 1 {
			index, length, _ := view.GroupRange(group)
			m.bounds[2*group], m.bounds[2*group+1] = m.offset(index), m.offset(index+length)
		}
		start, end := m.bounds[0], m.bounds[1]
		if !found(start, end) {
			return false
		}
		if start == end && start < len(s) && s[start] >= 0xF0 && m.pattern.splitsPairs() {
			return found(start+2, start+2)
		}
		return true
	}))
}

// between returns s[start:end], with a ? for half a character, as Java encodes it.
func between(s string, start, end int) string {
	switch {
	case start == end:
		return ""
	case !utf8.RuneStart(s[start]):
		return "?" + between(s, start+2, end)
	case end < len(s) && !utf8.RuneStart(s[end]):
		return s[start:end-2] + "?"
	}
	return s[start:end]
}

func (m *Matcher) group(s string, n int) string { return between(s, m.bounds[2*n], m.bounds[2*n+1]) }

// Matches reports whether s has a match.
func (m *Matcher) Matches(s string) (bool, error) {
	if m.pattern.runsOn(s) {
		m.search.start(m.pattern.program, s, m.bounds)
		return m.search.next(0), nil
	}
	found, err := m.engine.MatchString(s)
	return found, m.pattern.searchError(err)
}

// Position returns where the first match starts, in UTF-16 units from 1, or 0.
func (m *Matcher) Position(s string) (position int32, err error) {
	err = m.each(s, func(start, _ int) bool {
		position = int32(text.UTF16Len(s[:start])) + 1
		return false
	})
	return position, err
}

// Count returns the number of matches.
func (m *Matcher) Count(s string) (n int32, err error) {
	err = m.each(s, func(_, _ int) bool {
		n++
		return true
	})
	return n, err
}

// Extract returns a group of the first match. It is empty if there is none.
func (m *Matcher) Extract(s string, group int32) (string, error) {
	parts, err := m.extract(s, int(group), false)
	if len(parts) == 0 {
		return "", err
	}
	return parts[0], err
}

// ExtractAll returns a group of each match.
func (m *Matcher) ExtractAll(s string, group int32) ([]string, error) {
	return m.extract(s, int(group), true)
}

func (m *Matcher) extract(s string, group int, all bool) ([]string, error) {
	m.parts = m.parts[:0]
	if group < 0 || group > m.pattern.groups {
		if found, err := m.Matches(s); !found {
			return nil, err
		}
		return nil, sparkerr.New("INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX",
			"The group index must be from 0 to %d, but is %d.", m.pattern.groups, group)
	}
	err := m.each(s, func(_, _ int) bool {
		m.parts = append(m.parts, m.group(s, group))
		return all
	})
	return m.parts, err
}

// Split returns the parts of s between matches, and at most limit of them if that is positive.
// The empty pattern splits s into its characters.
func (m *Matcher) Split(s string, limit int32) ([]string, error) {
	m.parts = m.parts[:0]
	from := 0
	cut := func(start, end int) bool {
		if len(m.parts)+1 == int(limit) {
			return false
		}
		if end > 0 {
			m.parts, from = append(m.parts, between(s, from, start)), end
		}
		return true
	}
	var err error
	if m.pattern.source != "" {
		err = m.each(s, cut)
	} else {
		for i := range s {
			cut(i, i)
		}
	}
	m.parts = append(m.parts, between(s, from, len(s)))
	return m.parts, err
}

// Replace appends s with each match from position on replaced. The position counts UTF-16 units from 1.
func (m *Matcher) Replace(buf []byte, s, replacement string, position int32) ([]byte, error) {
	if position > 1 {
		skip, kept := int(position)-1, -1
		for i, r := range s {
			if skip < utf16.RuneLen(r) {
				kept, m.halved = i, skip == 1
				break
			}
			skip -= utf16.RuneLen(r)
		}
		if kept < 0 {
			return append(buf, s...), nil
		}
		buf, s = append(buf, s[:kept]...), s[kept:]
	}
	if m.replacement.source != replacement {
		m.replacement = m.pattern.Replacement(strings.Clone(replacement))
	}
	if class := m.pattern.program.asClass(); class != nil && m.replacement.isShort() && !m.halved {
		return class.replace(buf, s, m.replacement.text()), nil
	}
	var failure error
	from := 0
	err := m.each(s, func(start, end int) bool {
		buf, from, failure = append(buf, between(s, from, start)...), end, m.replacement.err
		for _, piece := range m.replacement.pieces {
			buf = append(buf, piece.text...)
			if piece.group >= 0 {
				buf = append(buf, m.group(s, piece.group)...)
			}
			if failure == nil {
				failure = text.CheckSize(int64(len(buf)))
			}
			if failure != nil {
				break
			}
		}
		return failure == nil
	})
	if failure != nil {
		return nil, failure
	}
	return append(buf, between(s, from, len(s))...), err
}
