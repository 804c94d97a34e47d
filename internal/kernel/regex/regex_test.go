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

func TestPlainPatternsMatchAsOnTheEngine(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(1, 2)), []rune("aab1 ,\nÉé😀")
	for source, plain := range map[string]bool{
		`,`: true, `aa`: true, `é😀`: true, `[^a-z]`: true, `\s+`: true, `(\d+)`: true, `((?<n>\p{L}))`: true, `.`: true, `(?iu)é+`: true,
		`[😀-😎a]+`: true, `(\w)+`: false, `(aa)`: false, `a+?`: false,
		`a*`: false, `a++`: false, `\ud83d`: false, `(a)|(b)`: false, ``: false,
	} {
		p, err := compile(source)
		if err != nil || p.IsPlain() != plain {
			t.Fatalf("%s: plain should be %v: %v", source, plain, err)
		}
		engine, _ := p.engine()
		general := *p
		general.find = nil
		for range 200 {
			text := make([]rune, random.IntN(8))
			for i := range text {
				text[i] = letters[random.IntN(len(letters))]
			}
			position := 1 + random.Int32N(3)
			replaced := func(p *Pattern) string {
				m := Matcher{pattern: p, engine: engine, bounds: make([]int, 2*p.groups+2)}
				found, _ := m.Matches(string(text))
				result, err := m.Replace(nil, string(text), fmt.Sprintf("<$0$%d>", p.groups), position)
				return fmt.Sprint(found, string(result), err)
			}
			if got, want := replaced(p), replaced(&general); got != want {
				t.Fatalf("%s in %q from %d: got %q, want %q", source, string(text), position, got, want)
			}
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
