package text

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/iskra-data/iskra/sparkerr"
)

func randomText(r *rand.Rand) string {
	letters, s := []rune("abé😀"), ""
	for range r.IntN(6) {
		s += string(letters[r.IntN(len(letters))])
	}
	return s
}

func plainDistance(a, b []rune) int32 {
	switch {
	case len(a) == 0 || len(b) == 0:
		return int32(len(a) + len(b))
	case a[0] == b[0]:
		return plainDistance(a[1:], b[1:])
	}
	return 1 + min(plainDistance(a[1:], b), plainDistance(a, b[1:]), plainDistance(a[1:], b[1:]))
}

func TestLevenshteinAgreesWithItsDefinition(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var editor Editor
	for range 5000 {
		a, b, limit := randomText(r), randomText(r), r.Int32N(8)-1
		want := plainDistance([]rune(a), []rune(b))
		if want > limit {
			want = -1
		}
		if got := editor.Levenshtein(a, b, limit); got != want {
			t.Fatalf("%q to %q within %d: got %d, want %d", a, b, limit, got, want)
		}
	}
}

func TestDecodeUndoesEncode(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		for _, name := range []string{"UTF-8", "UTF-16", "UTF-16BE", "UTF-16LE", "UTF-32"} {
			s := randomText(r)
			encoded, _ := Encode(nil, s, name)
			wrapped, _ := Base64(nil, encoded)
			unwrapped, _ := StrictUnbase64(nil, string(wrapped))
			if got, err := Decode(nil, unwrapped, name); err != nil || string(got) != s {
				t.Fatalf("%q in %s came back as %q, %v", s, name, got, err)
			}
		}
	}
}

func TestHugeResultsAreRefused(t *testing.T) {
	_, repeated := Repeat(nil, "ab", MaxBytes/2+1)
	_, padded := Chars.Pad(nil, "a", math.MaxInt32, "é", true)
	for _, err := range []error{repeated, padded} {
		if !errors.Is(err, sparkerr.NotSupported) {
			t.Errorf("got %v, want a refusal", err)
		}
	}
}

func TestQuickWaysAgreeWithGeneralOnes(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(7, 8)), []rune("abzAZ@[`{ 1éÉßΣσİǅж東Ⰰ😀")
	var caser Caser
	var editor Editor
	caser.load()
	next := func() string {
		text, variety := make([]rune, random.IntN(70)), 1+random.IntN(len(letters))
		for i := range text {
			text[i] = letters[random.IntN(variety)]
		}
		return string(text)
	}
	for range 5000 {
		a, b := next(), next()
		reversed, _ := Reverse(nil, a)
		runes := []rune(a)
		slices.Reverse(runes)
		// A common prefix outside ASCII leaves the distance as it is, and rules out the quick way.
		got := []any{string(caser.Upper(nil, a)), string(caser.Lower(nil, a)), string(reversed), Chars.count(a), editor.Levenshtein(a, b, 40)}
		want := []any{string(appendMapped(nil, caser.upper, a)), string(appendMapped(nil, caser.lower, a)), string(runes), int64(len(runes)),
			editor.Levenshtein("é"+a, "é"+b, 40)}
		if !slices.Equal(got, want) {
			t.Fatalf("%q and %q give\n%v, want\n%v", a, b, got, want)
		}
	}
}
