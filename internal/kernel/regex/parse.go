package regex

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/sparkerr"
)

// The limits on a pattern: its length, how deep groups and classes nest, and the length of its
// translation, in which each \p class is spelled out.
const (
	maxPatternBytes    = 1 << 20
	maxDepth           = 200
	maxTranslatedBytes = 16 << 20
)

type flags uint8

// The flags, in the order of flagLetters.
const (
	ignoreCase flags = 1 << iota
	unixLines
	multiline
	dotAll
	unicodeCase
	comments
	unicodeClasses
)

const (
	flagLetters = "idmsuxU"
	end         = -1
)

type parser struct {
	source string
	text   []rune
	pos    int
	flags  flags
	depth  int
	size   int
	// groups counts the groups opened so far, and total those of the whole pattern.
	groups, total int
	// farthestReference is the highest group number in a backreference.
	farthestReference int
	names             map[string]int
}

// failure unwinds the parser.
type failure struct{ error }

func (p *parser) fail(why string) {
	panic(failure{sparkerr.New("INVALID_PARAMETER_VALUE.PATTERN", "The regular expression '%s' is invalid: %s.", p.source, why)})
}

func (p *parser) refuse(what string) {
	panic(failure{sparkerr.Unsupported("%s in a regular expression", what)})
}

// translate parses a pattern in Java's syntax.
func translate(source string) (f fragment, p *parser, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.error
		default:
			panic(r)
		}
	}()
	p = &parser{source: source, names: map[string]int{}, total: unbounded}
	if len(source) > maxPatternBytes {
		p.refuse(fmt.Sprintf("more than %d bytes", maxPatternBytes))
	}
	p.text = unquote(source)
	f = p.alternatives()
	if p.peek() != end {
		p.fail("a ) closes no group")
	}
	if p.farthestReference > p.groups {
		// Java allows a reference to a group that does not exist, which only a second pass can tell.
		p = &parser{source: source, text: p.text, names: map[string]int{}, total: p.groups}
		f = p.alternatives()
	}
	return f, p, nil
}

// unquote spells each character between \Q and \E as an escape.
func unquote(source string) []rune {
	var text []rune
	escaped := false
	for source != "" {
		if quoted, found := strings.CutPrefix(source, `\Q`); found && !escaped {
			quoted, source, _ = strings.Cut(quoted, `\E`)
			for _, r := range quoted {
				text = append(text, []rune(fmt.Sprintf(`\x{%x}`, r))...)
			}
			continue
		}
		r, size := utf8.DecodeRuneInString(source)
		text, source, escaped = append(text, r), source[size:], r == '\\' && !escaped
	}
	return text
}

// at returns the character that lies ahead by n, without skipping comments.
func (p *parser) at(n int) rune {
	if p.pos+n >= len(p.text) {
		return end
	}
	return p.text[p.pos+n]
}

func (p *parser) peek() rune {
	for inComment := false; p.flags&comments != 0 && p.at(0) != end; p.pos++ {
		switch r := p.at(0); {
		case r == '\n' || p.flags&unixLines == 0 && r == '\r':
			inComment = false
		case r == '#':
			inComment = true
		case !inComment && r != ' ' && (r < '\t' || r > '\r'):
			return r
		}
	}
	return p.at(0)
}

func (p *parser) next() rune {
	r := p.peek()
	if r == end {
		p.fail("it ends too early")
	}
	p.pos++
	return r
}

func (p *parser) accept(r rune) bool {
	found := p.peek() == r
	if found {
		p.pos++
	}
	return found
}

func (p *parser) expect(r rune) {
	if !p.accept(r) {
		p.fail("a " + string(r) + " is missing")
	}
}

func (p *parser) descend() (ascend func()) {
	p.depth++
	if p.depth > maxDepth {
		p.refuse(fmt.Sprintf("more than %d levels of nesting", maxDepth))
	}
	return func() { p.depth-- }
}

func (p *parser) spend(size int) {
	p.size += size
	if p.size > maxTranslatedBytes {
		p.refuse("so many large character classes")
	}
}

func (p *parser) alternatives() fragment {
	branches := []fragment{p.sequence()}
	for p.accept('|') {
		branches = append(branches, p.sequence())
	}
	return join(branches, "|")
}

func (p *parser) sequence() fragment {
	var parts []fragment
	for r := p.peek(); r != end && r != '|' && r != ')'; r = p.peek() {
		if !p.accept('(') {
			atom := p.atom()
			p.spend(len(atom.full))
			parts = append(parts, p.quantified(atom))
		} else if group, ok := p.group(); ok {
			parts = append(parts, p.quantified(group))
		}
	}
	return join(parts, "")
}

func (p *parser) atom() fragment {
	if p.peek() == '{' {
		return fragment{} // A count with nothing before it repeats the empty string.
	}
	switch r := p.next(); r {
	case '[':
		return oneOf(p.class())
	case '\\':
		return p.escape()
	case '^':
		return lineStart(p.flags)
	case '$':
		return lineEnd(p.flags)
	case '.':
		return oneOf(p.dot())
	case '*', '+', '?':
		p.fail("nothing comes before a " + string(r))
		return fragment{}
	default:
		return oneOf(span{r, r}.matching(p.flags))
	}
}

func (p *parser) dot() set {
	switch {
	case p.flags&dotAll != 0:
		return anyChar
	case p.flags&unixLines != 0:
		return chars("\n").not()
	}
	return lineTerminators.not()
}

func (p *parser) quantified(f fragment) fragment {
	least, most := 0, unbounded
	switch {
	case p.accept('*'):
	case p.accept('+'):
		least = 1
	case p.accept('?'):
		most = 1
	case p.accept('{'):
		least = p.number(10, 1, unbounded, unbounded)
		if !p.accept(',') {
			most = least
		} else if p.peek() != '}' {
			most = p.number(10, 1, unbounded, unbounded)
		}
		p.expect('}')
		if most < least {
			p.fail("a count's range is empty")
		}
	default:
		return f
	}
	var mode rune
	if r := p.peek(); r == '?' || r == '+' {
		mode = p.next()
	}
	return f.repeat(least, most, mode)
}

// digit returns the value of the next character in the given base, or -1.
func (p *parser) digit(base int) int {
	r := p.peek()
	if r >= 'A' && r <= 'F' {
		r += 'a' - 'A'
	}
	return strings.IndexRune("0123456789abcdef"[:base], r)
}

// number reads from least to most digits.
func (p *parser) number(base, least, most, limit int) (n int) {
	count := 0
	for ; count < most && p.digit(base) >= 0; count++ {
		n = n*base + p.digit(base)
		if n > limit {
			p.fail("a number is too large")
		}
		p.pos++
	}
	if count < least {
		p.fail("a digit is missing")
	}
	return n
}

// group parses what follows a (. It reports false for a group that only sets flags.
func (p *parser) group() (fragment, bool) {
	defer p.descend()()
	outer := p.flags
	body := func() fragment {
		f := p.alternatives()
		p.expect(')')
		p.flags = outer
		return f
	}
	if p.accept('?') {
		switch {
		case p.accept('>'):
			return body().wrap("(?>", ")", needsBacktracking), true
		case p.peek() == '=' || p.peek() == '!':
			opening := "(?" + string(p.next())
			return assertion(opening+body().full+")", "", 0), true
		case !p.accept('<'):
			p.setFlags()
			if p.accept(')') {
				return fragment{}, false
			}
			p.expect(':')
			return body().wrap("(?:", ")", 0), true
		case p.peek() == '=' || p.peek() == '!':
			opening := "(?<" + string(p.next())
			f := body()
			if f.traits&unmeasured != 0 {
				p.fail("a lookbehind has no obvious greatest length")
			}
			if f.traits&overflows != 0 {
				p.refuse("a lookbehind with a lazy, possessive or second unbounded repeat")
			}
			return assertion(opening+f.full+")", "", 0), true
		}
		name := p.groupName()
		if p.names[name] != 0 {
			p.fail("two groups are named " + name)
		}
		p.names[name] = p.groups + 1
	}
	p.groups++
	return body().capture(), true
}

func (p *parser) setFlags() {
	for on := true; ; p.pos++ {
		var f flags
		switch r := p.peek(); {
		case r == '-' && on:
			on = false
		case r == 'c':
			p.refuse("the flag (?c)")
		case r == 'U':
			f = unicodeClasses | unicodeCase
		case strings.ContainsRune(flagLetters, r):
			f = 1 << strings.IndexRune(flagLetters, r)
		default:
			return
		}
		p.flags &^= f
		if on {
			p.flags |= f
		}
	}
}

func isLetter(r rune) bool { return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' }

func (p *parser) groupName() string {
	var name []rune
	for isLetter(p.peek()) || name != nil && p.digit(10) >= 0 {
		name = append(name, p.next())
	}
	p.expect('>')
	if name == nil {
		p.fail("a group's name is empty")
	}
	return string(name)
}
