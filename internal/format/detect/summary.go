package detect

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// What the option summaryRows says of a row of units under the header, and of rows of totals.
const (
	SkipSummaries = "skip"
	KeepSummaries = "keep"
)

func SummaryRow(path, kind, record string) error {
	return ambiguous("In %s, the row %.100q seems to hold %s, and not data. Set the option summaryRows to skip or keep.",
		path, record, kind)
}

var totalsWords = [...]string{"total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "totaal", "totale", "totalt"}

// MayStartTotals reports whether a row of totals can start with c, other than as a separator.
func MayStartTotals(c byte) bool {
	return c == ' ' || c == '"' || c == ':' || slices.ContainsFunc(totalsWords[:], func(word string) bool { return word[0] == c|0x20 })
}

// IsTotals reports whether the first field of a record that is not empty is a word for a total, and a digit follows.
func IsTotals(record, sep string) bool {
	around := func(c byte) bool { return c == ' ' || c == '"' || c == ':' }
	for record != "" && (around(record[0]) || strings.IndexByte(sep, record[0]) >= 0) {
		record = record[1:]
	}
	for _, word := range totalsWords {
		if len(record) > len(word) && record[0]|0x20 == word[0] && strings.EqualFold(record[:len(word)], word) {
			if rest := record[len(word):]; strings.HasPrefix(strings.TrimLeft(rest, ` ":`), sep) {
				return strings.ContainsAny(rest, "0123456789")
			}
		}
	}
	return false
}

// StartsWithUnits reports whether the first of some rows has no value where the others have, and words in
// their place. One such word in a row that also has a name is more likely data, such as "unknown".
func StartsWithUnits(rows []Row) bool {
	if len(rows) < 3 || slices.ContainsFunc(rows[0].Fields, isValue) {
		return false
	}
	units, names := 0, 0
	for i, cell := range rows[0].Fields {
		values, others := 0, 0
		for _, row := range rows[1:] {
			if i < len(row.Fields) && isValue(row.Fields[i]) {
				values++
			} else if i < len(row.Fields) && !isNullWord(row.Fields[i]) && !IsTotals(row.Fields[i]+",0", ",") {
				others++
			}
		}
		if values > 1 && others == 0 && !isNullWord(cell) {
			units++
		} else if !isNullWord(cell) && cell != "-" {
			names++
		}
	}
	return units > 1 || units == 1 && names == 0
}

// amount is a number as accounts have it: with a currency, or negative by brackets or by a minus at its end.
type amount struct {
	digits   string
	currency rune
	// minus says that the number is negative, and accounting that no leading minus shows it.
	minus, accounting bool
}

// cutAmount reports false for a text with no such marks, or with more than one of a kind.
func cutAmount(text string) (a amount, ok bool) {
	for a.digits = text; a.digits != ""; a.digits = strings.TrimSpace(a.digits) {
		first, head := utf8.DecodeRuneInString(a.digits)
		last, tail := utf8.DecodeLastRuneInString(a.digits)
		switch end := len(a.digits); {
		case a.currency == 0 && unicode.Is(unicode.Sc, first):
			a.digits, a.currency = a.digits[head:], first
		case a.currency == 0 && unicode.Is(unicode.Sc, last):
			a.digits, a.currency = a.digits[:end-tail], last
		case !a.minus && first == '(' && last == ')':
			a.digits, a.minus, a.accounting = a.digits[1:end-1], true, true
		case !a.minus && (first == '-' || first == '−'):
			a.digits, a.minus = a.digits[head:], true
		case !a.minus && last == '-':
			a.digits, a.minus, a.accounting = a.digits[:end-1], true, true
		default:
			return a, (a.currency != 0 || a.accounting) && isDigit(a.digits[0])
		}
	}
	return a, false
}
