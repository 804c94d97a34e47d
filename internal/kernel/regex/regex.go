// Package regex runs regular expressions with Java's syntax and meaning.
//
// A pattern is translated once, into regexp2's syntax and, where the meaning survives, into RE2's
// for DuckDB to run. Most patterns also become a program, which is faster than either.
// regexp2 backtracks as Java does, so its searches have limits on time and memory.
package regex

import (
	"errors"
	"regexp/syntax"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"github.com/iskra-data/iskra/internal/kernel/word"
	"github.com/iskra-data/iskra/sparkerr"
)

const (
	maxSearchTime = 10 * time.Second
	maxStackSlots = 1 << 24
	// maxRE2Cost keeps a program well inside RE2's memory limit.
	maxRE2Cost = 5000
	// The cache is emptied when its translations reach maxCacheBytes. Each counts as at least entryBytes.
	maxCacheBytes    = 4 << 20
	entryBytes       = 4 << 10
	instructionBytes = 600
)

// Pattern is a translated regular expression. It is safe for concurrent use.
type Pattern struct {
	source string
	whole  fragment
	groups int
	names  map[string]int
	// program is nil unless the pattern is simple enough.
	program *program
	engine  func() (*regexp2.Regexp, error)
	// splitsPairs reports whether the pattern matches the empty string inside a surrogate pair.
	splitsPairs func() bool
}

var cache struct {
	sync.Mutex
	patterns map[string]*Pattern
	bytes    int
}

// Compile translates a pattern, or finds it among the recent ones. It does not keep source.
func Compile(source string) (*Pattern, error) {
	cache.Lock()
	p := cache.patterns[source]
	cache.Unlock()
	if p != nil {
		return p, nil
	}
	p, err := compile(strings.Clone(source))
	if err != nil {
		return nil, err
	}
	cache.Lock()
	defer cache.Unlock()
	if cache.patterns == nil || cache.bytes > maxCacheBytes {
		cache.patterns, cache.bytes = map[string]*Pattern{}, 0
	}
	cache.patterns[p.source] = p
	cache.bytes += max(len(p.whole.full), entryBytes)
	if p.program != nil {
		cache.bytes += len(p.program.code) * instructionBytes
	}
	return p, nil
}

func compile(source string) (*Pattern, error) {
	whole, parsed, err := translate(source)
	if err != nil {
		return nil, err
	}
	p := &Pattern{source: source, whole: whole, groups: parsed.groups, names: parsed.names}
	if tree := p.parseRE2(); tree != nil {
		p.program = newProgram(tree)
	}
	p.engine = sync.OnceValues(func() (*regexp2.Regexp, error) {
		re, err := regexp2.Compile(whole.full, regexp2.OptionMaxBacktrackingStackSize(maxStackSlots))
		if err != nil {
			return nil, sparkerr.Unsupported("the regular expression '%s'", source)
		}
		re.MatchTimeout = maxSearchTime
		return re, nil
	})
	p.splitsPairs = sync.OnceValue(func() bool {
		re, _ := p.engine() // It is called only after a match.
		m, _ := re.FindRunesMatchStartingAt([]rune{0xD83D, 0xDE00}, 1)
		return m != nil && m.RuneIndex == 1 && m.RuneLength == 0
	})
	return p, nil
}

func (p *Pattern) searchError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, regexp2.ErrMatchTimeout):
		return sparkerr.Unsupported("a search for the regular expression '%s' that takes more than %v", p.source, maxSearchTime)
	}
	return sparkerr.Unsupported("a search for the regular expression '%s' that backtracks so deeply", p.source)
}

// Groups returns the number of capturing groups.
func (p *Pattern) Groups() int { return p.groups }

// Literal returns the one text that p matches, if it is that simple and the text is not empty.
func (p *Pattern) Literal() (string, bool) {
	return p.whole.literal, p.whole.traits&notLiteral == 0 && p.whole.literal != ""
}

// MatchesEmpty reports whether a match can be empty. Engines differ on where the next search then starts.
func (p *Pattern) MatchesEmpty() bool { return p.whole.least == 0 }

// parseRE2 returns nil if RE2 cannot run the pattern. Go's parser has the same limits on counts.
func (p *Pattern) parseRE2() *syntax.Regexp {
	if p.whole.traits&needsBacktracking != 0 || p.whole.cost > maxRE2Cost {
		return nil
	}
	tree, _ := syntax.Parse(p.whole.re2, syntax.Perl)
	return tree
}

// BeatsRE2 reports whether a Matcher is the faster way to find p. With positions false, only a match's existence
// counts, which RE2 finds without backtracking.
func (p *Pattern) BeatsRE2(positions bool) bool {
	return p.program != nil && (positions || p.program.ambiguities <= 1)
}

// runsOn reports whether the program finds in s what Java does.
func (p *Pattern) runsOn(s string) bool {
	if p.program == nil {
		return false
	}
	if p.whole.traits&hasLineEnd != 0 && s != "" && (s[len(s)-1] < ' ' || s[len(s)-1] >= utf8.RuneSelf) {
		if last, _ := utf8.DecodeLastRuneInString(s); lineTerminators.holds(last) {
			return false
		}
	}
	marks, pairs := p.whole.traits&hasWordBoundary != 0, p.MatchesEmpty()
	return !marks && !pairs || word.IsASCII(s) ||
		!strings.ContainsFunc(s, func(r rune) bool { return marks && unicode.Is(unicode.Mn, r) || pairs && r > 0xFFFF })
}

// RE2 returns a pattern in RE2's syntax that finds the same first match, with the same groups.
// If unless is not empty, that holds only for texts in which the pattern unless finds nothing.
func (p *Pattern) RE2() (pattern, unless string, ok bool) {
	f := p.whole
	if p.parseRE2() == nil {
		return "", "", false
	}
	var exceptions []string
	if f.traits&hasLineEnd != 0 {
		exceptions = append(exceptions, lineTerminators.String()+`\z`)
	}
	if f.traits&hasWordBoundary != 0 {
		exceptions = append(exceptions, combiningMark())
	}
	return f.re2, strings.Join(exceptions, "|"), true
}
