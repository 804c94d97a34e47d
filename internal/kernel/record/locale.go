package record

import (
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Locale is how the option locale has decimals written. As in Spark, doubles and integers do not follow it.
type Locale struct {
	// DecimalMark is empty for en-US.
	DecimalMark string
	// groupMarks has the characters that can part thousands.
	groupMarks string
}

// ParseLocale reads a language tag, such as de-DE.
func ParseLocale(name string) (Locale, error) {
	if strings.EqualFold(name, "en-US") {
		return Locale{}, nil
	}
	tag, err := language.Parse(name)
	// Java would take de_DE for no language at all.
	if err != nil || strings.Contains(name, "_") {
		return Locale{}, InvalidOption("locale", name, "a language tag such as de-DE")
	}
	sample := message.NewPrinter(tag).Sprintf("%.1f", 1111111.1)
	marks := strings.FieldsFunc(sample, func(c rune) bool { return c == '1' })
	if len(marks) != 3 {
		return Locale{}, sparkerr.Unsupported("the digits of the locale %s", name)
	}
	if marks[0] == "\u00a0" {
		// Versions of Unicode's data differ on the width of this space.
		marks[0] += "\u202f"
	}
	return Locale{DecimalMark: marks[2], groupMarks: marks[0]}, nil
}

// IsDefault reports whether the locale is en-US.
func (l Locale) IsDefault() bool { return l.DecimalMark == "" }

// PlainDecimal returns a decimal with a point and no group marks, or else a text that is no number.
func (l Locale) PlainDecimal(text string) string {
	if l.IsDefault() {
		return strings.ReplaceAll(text, ",", "")
	}
	whole, fraction, hasMark := strings.Cut(text, l.DecimalMark)
	plain := strings.Map(func(c rune) rune {
		switch {
		case strings.ContainsRune(l.groupMarks, c):
			return -1
		case c == '−':
			return '-'
		case c == '.' || c == '+':
			return '?'
		}
		return c
	}, whole)
	if hasMark {
		return plain + "." + fraction
	}
	return plain
}

// DecimalType returns the precision and scale of a decimal in CSV, where in en-US a comma makes it text.
func (l Locale) DecimalType(text string) (types.Decimal, bool) {
	if !l.IsDefault() {
		text = l.PlainDecimal(text)
	}
	return number.BigDecimalType(text)
}
