package text

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// The boundaries are those of Java's BreakIterator, which predate Unicode's own rules.
// Format characters, Cf, are invisible to both patterns.
var (
	sentenceEnd = sync.OnceValue(func() *regexp.Regexp {
		const (
			hidden  = `\p{Cf}\p{Mn}\p{Me}`
			space   = `[\t\r\f\n\x{2028}\p{Zs}` + hidden + `]`
			closing = `.．\p{Pe}\p{Pf}"'` + hidden
			period  = `[.．][` + closing + `]*`
			opening = `[^\pL\pN\t\r\f\n\pZ\p{Pe}\p{Pf}!?。！？.．,` + hidden + `]`
		)
		// What the one matching group holds belongs to the next sentence.
		return regexp.MustCompile(`\x{2029}()|[।॥]` + space + `*()` +
			`|[!?。！？][!?。！？` + closing + `]*` + space + `*\x{2029}?()` +
			`|` + period + space + `*[\t\r\f\n\x{2028}\p{Zs}]\p{Cf}*([\p{Lu}\p{Lt}\p{Lm}\p{Lo}])` +
			`|` + period + space + `*(` + opening + `(?:` + opening + `|[` + hidden + `])*\pL)` +
			`|` + period + space + `*` + space + space + `([\pL\p{Ps}\p{Pi}"'])`)
	})
	wordToken = sync.OnceValue(func() *regexp.Regexp {
		const (
			kanji    = `\x{3005}\x{4e00}-\x{9fa5}\x{f900}-\x{fa2d}`
			katakana = `\x{30a1}-\x{30fa}\x{30fd}\x{30fe}`
			hiragana = `\x{3041}-\x{3094}\x{309d}\x{309e}`
			voicing  = `\x{3099}-\x{309c}\x{30fb}\x{30fc}`
			marks    = `[\p{Mn}\p{Me}\p{Cf}]*`
			letters  = `(?:[^\pN\pP\pS\pZ\pC\p{Mn}\p{Me}` + kanji + katakana + hiragana + voicing + `]` + marks + `)+`
			digits   = `(?:\pN` + marks + `)+`
			word     = `(?:` + letters + `(?:[\p{Pd}\p{Pc}\x{ad}\x{2027}"'.]\p{Cf}*` + letters + `)*[।॥]?)`
			number   = `(?:` + digits + `(?:["',\x{66b}.]\p{Cf}*` + digits + `)*)`
			prefix   = `(?:[#.]|[^\P{Sc}¢])`
		)
		re := regexp.MustCompile(`^(?:(?:` + word + `|` + prefix + `)?(?:` + number + word + `)*(?:` + number + `[%&¢\x{66a}‰‱]?)?` +
			`|[\p{Cf}` + katakana + voicing + `]+|[\p{Cf}` + hiragana + voicing + `]+|[\p{Cf}` + kanji + `]+|(?s:.)` + marks + `)\p{Cf}*`)
		re.Longest()
		return re
	})
)

// Sentences splits s into sentences, and those into the words that start with a letter or digit.
func Sentences(s string) [][]string {
	var sentences [][]string
	for s != "" {
		end := len(s)
		match := sentenceEnd().FindStringSubmatchIndex(s)
		for i := 2; i < len(match); i += 2 {
			if match[i] >= 0 {
				end = match[i]
			}
		}
		sentences, s = append(sentences, words(s[:end])), s[end:]
	}
	return sentences
}

func words(s string) (words []string) {
	for s != "" {
		token := wordToken().FindString(s)
		if r, _ := utf8.DecodeRuneInString(token); r <= 0xFFFF && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			words = append(words, token)
		}
		s = strings.TrimPrefix(s, token)
	}
	return words
}
