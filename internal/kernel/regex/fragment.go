package regex

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"unicode"
)

const unbounded = math.MaxInt32

// fragment is a translated part of a pattern. It spells out every class and anchor, so that it
// depends on no flag or default of the engine that runs it.
type fragment struct {
	// full is in regexp2's syntax. re2 is in RE2's, and counts only if traits lacks needsBacktracking.
	full, re2 string
	traits    traits
	// least and most bound the length of a match, in characters.
	least, most int
	// cost estimates the size of RE2's program, in which counted repeats are unrolled.
	cost int
	// literal is the text that the fragment matches, unless it has the trait notLiteral.
	literal string
}

type traits uint8

const (
	needsBacktracking traits = 1 << iota
	notLiteral
	// hasLineEnd marks $, which RE2 gets right on text that ends in no line terminator.
	hasLineEnd
	// hasWordBoundary marks \b, which RE2 gets right on text without combining marks.
	hasWordBoundary
	// overflows marks a length that overflows in Java, which makes a lookbehind erratic.
	overflows
	// unmeasured marks what Java allows in no lookbehind.
	unmeasured
)

func capped(n int64) int { return int(min(n, unbounded)) }

func writeChar(b *strings.Builder, r rune) {
	if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
		b.WriteRune(r)
	} else {
		fmt.Fprintf(b, `\x{%x}`, r)
	}
}

func (s set) String() string {
	var b strings.Builder
	b.WriteByte('[')
	if len(s) == 0 || len(s) > 1 && s[0].lo == 0 && s[len(s)-1].hi == unicode.MaxRune {
		b.WriteByte('^')
		s = s.not()
	}
	for _, r := range s {
		writeChar(&b, r.lo)
		if r.hi > r.lo {
			b.WriteByte('-')
			writeChar(&b, r.hi)
		}
	}
	return b.String() + "]"
}

func oneOf(s set) fragment {
	f := fragment{full: s.String(), traits: notLiteral, least: 1, most: 1, cost: len(s)}
	switch {
	case len(s) == 0:
		f.full = `(?:(?!).)`
		f.traits |= needsBacktracking
	case len(s) == 1 && s[0].lo == s[0].hi && unicode.Is(unicode.Cs, s[0].lo):
		f.traits |= needsBacktracking
	case len(s) == 1 && s[0].lo == s[0].hi:
		f.full, f.literal, f.traits = f.full[1:len(f.full)-1], string(s[0].lo), 0
	}
	f.re2 = f.full
	return f
}

// assertion returns a fragment that consumes nothing. An empty re2 says that RE2 has no such thing.
func assertion(full, re2 string, t traits) fragment {
	if re2 == "" {
		t |= needsBacktracking
	}
	return fragment{full: full, re2: re2, traits: t | notLiteral, cost: 1}
}

// join returns parts in sequence, or with the separator | as alternatives.
func join(parts []fragment, separator string) fragment {
	if len(parts) == 1 {
		return parts[0]
	}
	var f fragment
	var full, re2, literal []string
	for i, part := range parts {
		full, re2, literal = append(full, part.full), append(re2, part.re2), append(literal, part.literal)
		f.traits |= part.traits
		f.cost = capped(int64(f.cost) + int64(part.cost))
		if separator == "" && f.most == unbounded && part.most == unbounded {
			f.traits |= overflows
		}
		if separator == "" || i == 0 {
			f.least, f.most = capped(int64(f.least)+int64(part.least)), capped(int64(f.most)+int64(part.most))
		} else {
			f.least, f.most, f.traits = min(f.least, part.least), max(f.most, part.most), f.traits|notLiteral
		}
	}
	f.full, f.re2, f.literal = strings.Join(full, separator), strings.Join(re2, separator), strings.Join(literal, "")
	return f
}

func (f fragment) wrap(before, after string, t traits) fragment {
	f.full, f.re2, f.traits = before+f.full+after, before+f.re2+after, f.traits|t
	return f
}

func (f fragment) capture() fragment { return f.wrap("(", ")", 0) }

// repeat applies a quantifier, whose mode is ? for lazy, + for possessive, or 0.
func (f fragment) repeat(least, most int, mode rune) fragment {
	count, copies := fmt.Sprintf("{%d,%d}", least, most), most
	if most == unbounded {
		count, copies = fmt.Sprintf("{%d,}", least), least+1
	}
	if strings.Trim(f.full, "(?:)") == strings.Trim(lineBreak.full, "(?:)") {
		f = f.wrap("(?>", ")", 0) // A repeated \R never gives back the \n of a \r\n.
	}
	t := notLiteral
	if f.least == 0 {
		t |= needsBacktracking // The engines differ on when an empty iteration ends a loop.
	}
	if most > 1 && (f.least != f.most || most == unbounded && f.most > 1) {
		t |= unmeasured
	}
	if most == unbounded && mode != 0 {
		t |= overflows
	}
	f.least, f.most = capped(int64(f.least)*int64(least)), capped(int64(f.most)*int64(most))
	f.cost = capped(int64(f.cost) * int64(copies))
	switch mode {
	case '?':
		return f.wrap("(?:", ")"+count+"?", t)
	case '+':
		// Java does not go back into one iteration to make room for the next.
		return f.wrap("(?>(?>", ")"+count+")", t|needsBacktracking)
	}
	return f.wrap("(?:", ")"+count, t)
}

const insideCRLF = `(?<=\r)\n`

func lineStart(f flags) fragment {
	switch {
	case f&multiline == 0:
		return assertion(`\A`, `\A`, 0)
	case f&unixLines != 0:
		return assertion(`(?<![^\n])(?!\z)`, "", 0)
	}
	return assertion(`(?<!`+lineTerminators.not().String()+`)(?!\z|`+insideCRLF+`)`, "", 0)
}

func lineEnd(f flags) fragment {
	switch f & (multiline | unixLines) {
	case multiline | unixLines:
		return assertion(`(?![^\n])`, "", 0)
	case multiline:
		return assertion(`(?!`+lineTerminators.not().String()+`|`+insideCRLF+`)`, "", 0)
	case unixLines:
		return assertion(`(?=\n?\z)`, `\z`, hasLineEnd)
	default:
	}
	return assertion(`(?=(?:\r\n|`+lineTerminators.String()+`)?\z)(?!`+insideCRLF+`)`, `\z`, hasLineEnd)
}

var (
	combiningMark = sync.OnceValue(func() string { return tables(unicode.Mn).String() })
	lineBreak     = fragment{full: `(?:\r\n|` + verticalSpace.String() + `)`, traits: notLiteral | needsBacktracking, least: 1, most: 2}
)

// wordBoundary returns \b or \B. A combining mark on any letter or digit counts as part of a word.
func (p *parser) wordBoundary(negated bool) fragment {
	const base = `[\p{L}\p{Nd}]`
	word := p.shorthand('w').String()
	before, after := word+`|`+base+`\p{Mn}+`, word+`|\p{Mn}(?<=`+base+`\p{Mn}+)`
	if negated {
		return assertion(`(?:(?<=`+before+`)(?=`+after+`)|(?<!`+before+`)(?!`+after+`))`, "", 0)
	}
	re2 := `\b`
	if p.flags&unicodeClasses != 0 {
		re2 = ""
	}
	return assertion(`(?:(?<=`+before+`)(?!`+after+`)|(?<!`+before+`)(?=`+after+`))`, re2, hasWordBoundary)
}
