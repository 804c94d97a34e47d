package regex

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/iskra-data/iskra/sparkerr"
)

// FuzzTranslate checks that regexp2 takes every translation, and that RE2's finds the same first match.
func FuzzTranslate(f *testing.F) {
	for _, source := range []string{
		`(a|b)*c`, `[b-c]+`, `\s`, `^\w+$`, `(?i)[a-f&&[^c]]{2,3}?`, `\bé\b`, `(?<n>.)\k<n>\2`, `(?x) a # b`, `\Q[\E\p{Lu}++`,
		`(?<=a{1,2})\R\X`, `(?mU)^\d$`, `[^\x{0}-\x{10ffff}]|\ud83d\ude00|\0101\cA`,
	} {
		f.Add(source, "abc é\r\nA😀")
	}
	f.Fuzz(func(t *testing.T, source, s string) {
		if !utf8.ValidString(source) || !utf8.ValidString(s) {
			t.Skip()
		}
		p, err := compile(source)
		if err != nil {
			if !errors.As(err, new(*sparkerr.Error)) {
				t.Fatalf("%q: %v", source, err)
			}
			return
		}
		engine, err := p.engine()
		if err != nil {
			t.Fatalf("%q became %q: %v", source, p.whole.full, err)
		}
		engine.MatchTimeout = 200 * time.Millisecond
		m := Matcher{pattern: p, engine: engine, bounds: make([]int, 2*p.groups+2)}
		var got []string
		err = m.each(s, func(_, _ int) bool {
			for group := range p.groups + 1 {
				got = append(got, m.group(s, group))
			}
			return false
		})
		re2, unless, ok := p.RE2()
		if err != nil || !ok || unless != "" && regexp.MustCompile(unless).MatchString(s) {
			return
		}
		if want := regexp.MustCompile(re2).FindStringSubmatch(s); !slices.Equal(got, want) {
			t.Errorf("%q in %q: regexp2 finds %q, and RE2 %q", source, s, got, want)
		}
	})
}

func randomPattern(r *rand.Rand, depth int) (pattern string) {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	for range 1 + r.IntN(4) {
		atom := pick("a", "a", "b", "ab", ",", "é", "😀", ".", "[^a]", `\w`, `\s`, `\p{L}`, "[aé]", "[Aa]", "(?i:ab)", "^", "$", `\b`)
		if depth > 0 && r.IntN(3) == 0 {
			atom = pick("(", "(", "(?:") + randomPattern(r, depth-1) + pick("", "", "|", "|"+randomPattern(r, depth-1)) + ")"
		}
		pattern += atom + pick("", "", "", "", "+", "*", "?", "+?", "*?", "??", "{2}", "{1,3}", "{0,2}?", "{2,}")
	}
	return pattern
}

func TestProgramsMatchAsOnTheEngine(t *testing.T) {
	random, letters, programs := rand.New(rand.NewPCG(1, 2)), []rune("aaabbA1 ,\nÉé😀\u0301"), 0
	for range 3000 {
		p, err := compile(randomPattern(random, 2))
		if err != nil || p.program == nil {
			continue
		}
		programs++
		engine, _ := p.engine()
		general := *p
		general.program = nil
		for n := range 20 {
			text := make([]rune, random.IntN(12))
			for i := range text {
				text[i] = letters[random.IntN(len(letters)-n%6)]
			}
			s, m := string(text), Matcher{pattern: &general, engine: engine, bounds: make([]int, 2*p.groups+2)}
			describe := func() (groups string) {
				for group := range p.groups + 1 {
					groups += m.group(s, group) + "|"
				}
				return fmt.Sprint(m.bounds[0], groups)
			}
			var got, want []string
			if err := m.each(s, func(_, _ int) bool { want = append(want, describe()); return true }); err != nil || !p.runsOn(s) {
				continue
			}
			m.search.start(p.program, s, m.bounds)
			m.search.budget = []int{1000, 3, -1}[n%3]
			for from := 0; m.search.next(from); from = max(m.bounds[1], m.bounds[0]+1) {
				got = append(got, describe())
			}
			for _, with := range []string{"", "-"} {
				replaced, _ := m.Replace(nil, s, with, 1)
				quick := Matcher{pattern: p, engine: engine, bounds: m.bounds}
				alike, _ := quick.Replace(nil, s, with, 1)
				got, want = append(got, string(alike)), append(want, string(replaced))
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%s in %q: found %q, want %q", p.source, s, got, want)
			}
		}
	}
	if programs < 500 {
		t.Errorf("only %d patterns became programs", programs)
	}
}

// Plain backtracking would take years on each of these.
func TestProgramsTakeLinearTime(t *testing.T) {
	for _, source := range []string{`(.*),(.*),(.*)x`, `,[a,]*x`, `a?.*?,.*?,.*?x`, `(a|a,)(,|a|,a)?\w*,*[a,]+x`} {
		var m Matcher
		if err := m.Use(source); err != nil || m.pattern.program == nil {
			t.Fatalf("%s is no program: %v", source, err)
		}
		if found, err := m.Matches(strings.Repeat("a,", 200_000)); found || err != nil {
			t.Errorf("%s gives %v, %v", source, found, err)
		}
	}
}

func TestEverydayPatternsRunOnRE2(t *testing.T) {
	for source, want := range map[string]bool{
		`^https?://(?:www\.)?([^/]+)/.*$`: true, `(?i)\bfoo\b`: true, `\p{L}+ \d{4}`: true,
		`(?<=a)b`: false, `(a)\1`: false, `a++`: false, `(a*)*`: false, `a{1001}`: false, `(?m)^a`: false, `\p{L}{100}`: false,
	} {
		p, err := Compile(source)
		if err != nil {
			t.Fatal(err)
		}
		if _, _, got := p.RE2(); got != want {
			t.Errorf("%s: runs on RE2 is %v, want %v", source, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, source := range []string{
		strings.Repeat("(", maxDepth+1), strings.Repeat("[", maxDepth+1), strings.Repeat("a", maxPatternBytes+1),
		strings.Repeat(`\pL`, 5000), `(?c)a`, `\N{SPACE}`, `\p{InOgham}`, `[a&&]`, `(?<=a*b*)`,
	} {
		if _, err := Compile(source); !errors.Is(err, sparkerr.NotSupported) {
			t.Errorf("%.20s: got %.100v, want a refusal", source, err)
		}
	}
}

func TestRunawaySearchFails(t *testing.T) {
	p, err := compile(`^(a|aa)+\1$`)
	if err != nil {
		t.Fatal(err)
	}
	engine, _ := p.engine()
	if engine.MatchTimeout != maxSearchTime {
		t.Fatalf("the time limit is %v", engine.MatchTimeout)
	}
	engine.MatchTimeout = time.Millisecond
	m := Matcher{pattern: p, engine: engine}
	if _, err := m.Matches(strings.Repeat("a", 100) + "b"); !errors.Is(err, sparkerr.NotSupported) {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestCacheIsBounded(t *testing.T) {
	const most = maxCacheBytes/entryBytes + 1
	for i := range 3 * most {
		if _, err := Compile(fmt.Sprint(i)); err != nil {
			t.Fatal(err)
		}
	}
	if n := len(cache.patterns); n > most {
		t.Errorf("the cache holds %d patterns", n)
	}
}
