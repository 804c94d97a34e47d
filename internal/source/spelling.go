package source

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/kernel/csv"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// speller recognises numbers and dates as people write them. It is safe for concurrent use.
type speller struct {
	dialect *csv.Options
	// marks and order are the readings that the user's options allow.
	marks, order    reading
	date, timestamp *datetime.Parser
}

func newSpeller(dialect *csv.Options, o options) (s *speller, err error) {
	s = &speller{dialect: dialect, order: dates}
	mark := o.get("decimalSeparator")
	if o.has("locale") {
		mark = cmp.Or(mark, dialect.DecimalMark, ".")
	}
	s.marks = map[string]reading{"": numbers, ".": point, ",": comma}[mark]
	if s.marks == 0 {
		return nil, record.InvalidOption("decimalSeparator", o.get("decimalSeparator"), `"." or ","`)
	}
	if o.has("timestampFormat") {
		s.timestamp, err = datetime.NewParser(o.get("timestampFormat"))
	}
	if err == nil && o.has("dateFormat") {
		s.date, err = datetime.NewParser(o.get("dateFormat"))
	}
	switch pattern := cmp.Or(o.get("dateFormat"), o.get("timestampFormat")); {
	case strings.HasPrefix(pattern, "d"):
		s.order = dayFirst
	case strings.HasPrefix(pattern, "M"):
		s.order = monthFirst
	}
	return s, err
}

var nullWords = [...]string{"", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "Null", `\N`}

// isNullWord reports whether text means null in a column that is otherwise numbers, dates or booleans.
func isNullWord(text string) bool {
	return text == "" || !isDigit(text[0]) && slices.Contains(nullWords[:], text)
}

// isValue reports whether text is a number, a date or a boolean, and so unlikely to be a name.
func isValue(text string) bool {
	var found survey
	(&speller{marks: numbers}).addAny(&found, text, nil)
	return found.fits() != 0
}

// add takes one more value into account.
func (s *speller) add(c *survey, field string, buf []byte) {
	if c.given != nil {
		s.addGiven(c, field, buf)
	} else {
		s.addAny(c, field, buf)
	}
}

// addGiven is add for a column whose type is known. A value that is none of that type says
// nothing about the others: the scan reports it, or with PERMISSIVE makes it null.
func (s *speller) addGiven(c *survey, field string, buf []byte) {
	text, possible := field, readingsOf(c.given)
	if possible == numbers {
		text = withoutPadding(field)
	}
	own, one := s.forType(c.given), survey{ruledOut: anyReading &^ possible, given: c.given}
	own.addAny(&one, text, buf)
	if one.isText() {
		c.traits |= untidy
		return
	}
	if text != field || one.has(fraction) && coerce.IsIntegral(c.given) {
		one.traits |= untidy
	}
	c.merge(one)
}

// forType returns s without the patterns that are not for a type.
func (s *speller) forType(t types.Type) speller {
	own := *s
	if t != types.Timestamp {
		own.timestamp = nil
	}
	if readingsOf(t) != dates {
		own.date = nil
	}
	return own
}

// withoutPadding removes the zeros before a number, which make it a code only where no schema says otherwise.
func withoutPadding(text string) string {
	digits, negative := strings.CutPrefix(text, "-")
	if !hasLeadingZero(digits) {
		return text
	}
	for hasLeadingZero(digits) {
		digits = digits[1:]
	}
	if negative {
		return "-" + digits
	}
	return digits
}

// givenRespeller is respeller for a column of a known type. It leaves any other spelling to the decoder,
// unless that would misread it: a number with other marks, or a spreadsheet's count of days as a year.
func (s speller) givenRespeller(r reading, t types.Type) respeller {
	respell, marks, whole := s.respeller(r), map[reading]string{point: ",", comma: ",."}[r], coerce.IsIntegral(t)
	return func(buf []byte, text string) ([]byte, bool) {
		if r&numbers != 0 {
			text = withoutPadding(text)
		}
		usual, ok := respell(buf, text)
		if !ok {
			_, rest := cutDigits(text)
			return append(buf, text...), !strings.ContainsAny(text, marks) && (r&dates == 0 || rest != "")
		}
		// pandas writes 3.0 in a column of integers that has a null.
		if digits, zeros, _ := bytes.Cut(usual, []byte(".")); whole && len(bytes.Trim(zeros, "0")) == 0 {
			return digits, true
		}
		return usual, true
	}
}

func (s *speller) addAny(c *survey, field string, buf []byte) {
	text := strings.TrimSpace(field)
	if isNullWord(text) {
		c.traits |= untidy
		return
	}
	fits, shown := s.classify(text, c.ruledOut, buf)
	minus := text[0] == '-'
	if fits == 0 {
		if a, ok := cutAmount(text); ok {
			fits, shown = classifyNumber(a.digits, s.marks&^c.ruledOut, buf)
			if shown, minus = shown|untidy, a.minus; a.accounting {
				shown |= accounting
			}
			c.addCurrency(a.currency)
		}
	}
	if !minus {
		shown |= unsigned
	} else if shown&accounting == 0 {
		shown |= signed
	}
	if len(text) != len(field) {
		shown |= untidy
	}
	if shown&(twofold|shortYear) != 0 && c.example == "" {
		c.example = strings.Clone(text)
	}
	c.ruledOut, c.traits = c.ruledOut|anyReading&^fits, c.traits|shown|hasValue
}

func (s *speller) classify(text string, ruledOut reading, buf []byte) (reading, traits) {
	if _, shown, ok := s.byPattern(buf, text); ok {
		return dates, shown
	}
	if ruledOut&numbers != numbers {
		if fits, shown := classifyNumber(text, s.marks&^ruledOut, buf); fits != 0 {
			return fits, shown
		}
	}
	if ruledOut&dates != dates {
		if fits, shown := classifyDate(text, buf); fits != 0 {
			return fits, shown
		}
	}
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return boolean, 0
	}
	return 0, 0
}

// byPattern appends the usual spelling of a text in one of the user's formats.
func (s *speller) byPattern(buf []byte, text string) ([]byte, traits, bool) {
	if s.timestamp != nil {
		if micros, ok := s.timestamp.Timestamp(text, s.dialect.Zone); ok {
			return append(datetime.AppendTimestamp(buf, micros, time.UTC), 'Z'), untidy | clock, true
		}
	}
	if s.date != nil {
		if days, ok := s.date.Date(text); ok {
			return datetime.AppendDate(buf, days), untidy, true
		}
	}
	return buf, 0, false
}

func (s *speller) respeller(r reading) respeller {
	return func(buf []byte, text string) (_ []byte, ok bool) {
		switch text = strings.TrimSpace(text); {
		case isNullWord(text):
			return buf, true
		case r&numbers != 0:
			if usual, ok := respellNumber(buf, text, r); ok {
				return usual, true
			}
			a, isAmount := cutAmount(text)
			if !isAmount {
				return buf, false
			}
			if a.minus {
				buf = append(buf, '-')
			}
			return respellNumber(buf, a.digits, r)
		case r == boolean:
			return append(buf, text...), true
		}
		if buf, _, ok = s.byPattern(buf, text); !ok {
			buf, _, ok = respellDate(buf, text, r)
		}
		return buf, ok
	}
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// cutDigits divides text after its leading digits.
func cutDigits(text string) (digits, rest string) {
	i := 0
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return text[:i], text[i:]
}

func hasLeadingZero(text string) bool { return len(text) > 1 && text[0] == '0' && isDigit(text[1]) }

func classifyNumber(text string, allowed reading, buf []byte) (fits reading, shown traits) {
	if _, rest := cutDigits(text); rest == "" && len(text) < 10 && !hasLeadingZero(text) {
		return allowed, 0
	}
	var wholeAs reading
	for _, r := range [...]reading{point, comma} {
		if allowed&r == 0 {
			continue
		}
		usual, ok := respellNumber(buf, text, r)
		if !ok {
			continue
		}
		if vector.AsString(usual) != text {
			shown |= untidy
		}
		n, whole := csv.ParseInt(vector.AsString(usual))
		_, rest := cutDigits(strings.TrimPrefix(vector.AsString(usual), "-"))
		switch {
		case !whole && rest == "":
			// An ID too long for a bigint stays text.
			return 0, 0
		case !whole && r == point:
			shown |= pointFraction
		case !whole:
			shown |= commaFraction
		case n > 1<<53 || n < -1<<53:
			shown |= wide | long
		case n != int64(int32(n)):
			shown |= wide
		}
		if fits |= r; whole {
			wholeAs |= r
		}
	}
	if fits == numbers && (wholeAs == point || wholeAs == comma) {
		shown |= twofold
	}
	return fits, shown
}

// respellNumber appends a number with a decimal point and no thousands separators.
// Codes such as 00501 and +4930123456 are not numbers.
func respellNumber(buf []byte, text string, r reading) ([]byte, bool) {
	mark, separators := byte('.'), [...]string{",", " ", "'", "\u00a0", "\u202f", "’"}
	if r == comma {
		mark, separators[0] = ',', "."
	}
	text, plus := strings.CutPrefix(text, "+")
	for _, minus := range [...]string{"-", "−"} {
		if rest, ok := strings.CutPrefix(text, minus); ok && !plus {
			buf, text = append(buf, '-'), rest
			break
		}
	}
	whole, rest := cutDigits(text)
	if whole == "" && (strings.EqualFold(text, "inf") || strings.EqualFold(text, "infinity")) {
		return append(buf, "Infinity"...), true
	} else if whole == "" && strings.EqualFold(text, "nan") {
		return append(buf, "NaN"...), true
	}
	if hasLeadingZero(whole) || plus && rest == "" && len(whole) > 7 {
		return buf, false
	}
	buf = append(buf, whole...)
	if rest != "" && rest[0] != mark && whole != "" && whole != "0" && len(whole) <= 3 {
		for _, separator := range separators {
			for strings.HasPrefix(rest, separator) {
				var group string
				if group, rest = cutDigits(rest[len(separator):]); len(group) != 3 || plus && separator == " " {
					return buf, false
				}
				buf = append(buf, group...)
			}
		}
	}
	var part string
	if rest != "" && rest[0] == mark {
		part, rest = cutDigits(rest[1:])
		buf = append(append(buf, '.'), part...)
	}
	if len(rest) > 1 && rest[0]|0x20 == 'e' {
		exponent, ok := csv.ParseInt(rest[1:])
		return append(buf, rest...), ok && -308 < exponent && exponent < 308 && (whole != "" || part != "")
	}
	return buf, rest == "" && (whole != "" || part != "")
}
