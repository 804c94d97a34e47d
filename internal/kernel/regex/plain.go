package regex

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// finder returns the bounds of the first match in s from a given byte on, or -1. No match is empty.
type finder func(s string, from int) (start, end int)

// IsPlain reports whether p is a text, or a class such as [^a-z] or (\d+). A loop finds those many times faster than an engine.
func (p *Pattern) IsPlain() bool { return p.find != nil }

func (p *Pattern) plainFinder() finder {
	if p.whole.traits&needsBacktracking != 0 {
		return nil
	} else if p.whole.class != nil {
		return classFinder(p.whole.class, p.whole.most > 1)
	}
	literal, ok := p.Literal()
	if !ok || p.groups > 0 {
		return nil
	}
	return func(s string, from int) (start, end int) {
		start = strings.Index(s[from:], literal)
		if start < 0 {
			return -1, -1
		}
		return from + start, from + start + len(literal)
	}
}

func classFinder(class set, isRun bool) finder {
	var ascii [utf8.RuneSelf]bool
	for c := range ascii {
		ascii[c] = class.holds(rune(c))
	}
	// skip returns where the characters end that are in the class, or that are not.
	skip := func(s string, i int, members bool) int {
		for i < len(s) {
			if c := s[i]; c < utf8.RuneSelf {
				if ascii[c] != members {
					break
				}
				i++
			} else if r, size := utf8.DecodeRuneInString(s[i:]); class.holds(r) == members {
				i += size
			} else {
				break
			}
		}
		return i
	}
	return func(s string, from int) (start, end int) {
		start = skip(s, from, false)
		if start == len(s) {
			return -1, -1
		} else if isRun {
			return start, skip(s, start, true)
		}
		_, size := utf8.DecodeRuneInString(s[start:])
		return start, start + size
	}
}

func (s set) holds(c rune) bool {
	i, _ := slices.BinarySearchFunc(s, c, func(r span, c rune) int { return int(r.hi - c) })
	return i < len(s) && s[i].lo <= c
}
