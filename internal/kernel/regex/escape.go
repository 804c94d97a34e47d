package regex

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

// escape parses what follows a backslash outside a class.
func (p *parser) escape() fragment {
	if s, ok := p.classEscape(); ok {
		return oneOf(s)
	}
	r := p.at(0)
	p.pos++
	switch r {
	case 'A':
		return lineStart(0)
	case 'Z':
		return lineEnd(p.flags &^ multiline)
	case 'z':
		return assertion(`\z`, `\z`, 0)
	case 'G':
		return assertion(`\G`, "", 0)
	case 'b', 'B':
		if p.at(0) == '{' && p.at(1) == 'g' {
			p.refuse(`\b{g}`)
		}
		return p.wordBoundary(r == 'B')
	case 'R':
		return lineBreak
	case 'X':
		return fragment{full: `\X`, traits: notLiteral | needsBacktracking, least: 1, most: unbounded}
	case 'k':
		p.expect('<')
		name := p.groupName()
		if p.names[name] == 0 {
			p.fail("no group is named " + name)
		}
		return p.backreference(p.names[name])
	case '1', '2', '3', '4', '5', '6', '7', '8', '9':
		n := int(r - '0')
		for ; p.digit(10) >= 0 && 10*n+p.digit(10) <= p.groups; p.pos++ {
			n = 10*n + p.digit(10)
		}
		return p.backreference(n)
	}
	p.pos--
	r = p.charEscape()
	return oneOf(span{r, r}.matching(p.flags))
}

func (p *parser) backreference(n int) fragment {
	p.farthestReference = max(p.farthestReference, n)
	f := fragment{full: fmt.Sprintf(`\k<%d>`, n), traits: notLiteral | needsBacktracking | unmeasured, most: unbounded}
	switch {
	case n > p.total:
		f.full = `(?!)`
	case p.flags&ignoreCase != 0:
		f.full = `(?i:` + f.full + `)`
	}
	return f
}

// classEscape parses what follows a backslash, if that stands for a set of characters.
func (p *parser) classEscape() (s set, ok bool) {
	r := p.at(0)
	if !strings.ContainsRune("dswhvpDSWHVP", r) {
		return nil, false
	}
	p.pos++
	switch letter := unicode.ToLower(r); {
	case letter != 'p':
		s = p.shorthand(letter)
	case p.accept('{'):
		start := p.pos
		for p.next() != '}' {
		}
		s = p.property(string(p.text[start : p.pos-1]))
	default:
		s = p.property(string(p.next()))
	}
	p.spend(len(s))
	if unicode.IsUpper(r) {
		s = s.not()
	}
	return s, true
}

// charEscape parses what follows a backslash, as one character.
func (p *parser) charEscape() rune {
	r := p.at(0)
	p.pos++
	if i := strings.IndexRune("aefnrtv", r); i >= 0 {
		return rune("\a\x1b\f\n\r\t\v"[i])
	}
	switch {
	case r == '0' && p.digit(4) >= 0:
		return rune(p.number(8, 1, 3, 0xFF))
	case r == '0':
		return rune(p.number(8, 1, 2, 0xFF))
	case r == 'c':
		return p.next() ^ 64
	case r == 'x' && p.accept('{'):
		defer p.expect('}')
		return rune(p.number(16, 1, unbounded, unicode.MaxRune))
	case r == 'x':
		return rune(p.number(16, 2, 2, 0xFF))
	case r == 'u':
		return p.utf16Escape()
	case r == 'N':
		p.refuse(`\N{name}`)
	case r == end:
		p.fail("it ends with a backslash")
	case isLetter(r) || r >= '1' && r <= '9':
		p.fail(`\` + string(r) + " means nothing here")
	}
	return r
}

func (p *parser) utf16Escape() rune {
	r := rune(p.number(16, 4, 4, 0xFFFF))
	if back := p.pos; utf16.IsSurrogate(r) && p.at(0) == '\\' && p.at(1) == 'u' {
		p.pos += 2
		if pair := utf16.DecodeRune(r, rune(p.number(16, 4, 4, 0xFFFF))); pair != unicode.ReplacementChar {
			return pair
		}
		p.pos = back
	}
	return r
}

// class parses what follows a [. A ^ negates the whole of it, intersections included.
func (p *parser) class() set {
	defer p.descend()()
	negated := p.at(0) == '^'
	if negated {
		p.pos++
	}
	var result, members set
	started, filled, intersecting := false, false, false
	intersect := func() {
		members = union(members)
		switch {
		case filled && intersecting:
			result = result.and(members)
		case filled:
			result, intersecting = members, true
		}
		members, filled = nil, false
	}
	for ; !started || !p.accept(']'); started = true {
		switch {
		case p.accept('['):
			members, filled = append(members, p.class()...), true
		case p.peek() == '&' && p.at(1) == '&':
			p.pos += 2
			if p.peek() == ']' || p.peek() == '&' {
				p.refuse("a && with nothing after it") // Java then uses whichever member came last.
			}
			intersect()
		case p.peek() == '&' && intersecting:
			p.refuse("an unescaped & after &&")
		default:
			members, filled = append(members, p.classMember()...), true
		}
	}
	intersect()
	if negated {
		return result.not()
	}
	return result
}

func (p *parser) classMember() set {
	lo := p.next()
	if lo == '\\' {
		// At the start of a range, \v is the vertical tab.
		if p.at(0) != 'v' || p.at(1) != '-' {
			if s, ok := p.classEscape(); ok {
				return s
			}
		}
		lo = p.charEscape()
	}
	hi := lo
	if p.peek() == '-' && p.at(1) != '[' && p.at(1) != ']' {
		p.pos++
		hi = p.next()
		if hi == '\\' {
			hi = p.charEscape()
		}
		if hi < lo {
			p.fail("a range of characters is empty")
		}
	}
	return span{lo, hi}.matching(p.flags)
}
