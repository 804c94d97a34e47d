package detect

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/kernel/csv"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Normalizer recognises numbers and dates as people write them. It is safe for concurrent use.
type Normalizer struct {
	dialect *csv.Options
	// marks and order are the readings that the user's options allow.
	marks, order    Reading
	date, timestamp *datetime.Parser
}

func NewNormalizer(dialect *csv.Options, o format.Options) (s *Normalizer, err error) {
	s = &Normalizer{dialect: dialect, order: dates}
	mark := o.Get("decimalSeparator")
	if o.Has("locale") {
		mark = cmp.Or(mark, dialect.DecimalMark, ".")
	}
	s.marks = map[string]Reading{"": Numbers, ".": Point, ",": Comma}[mark]
	if s.marks == 0 {
		return nil, record.InvalidOption("decimalSeparator", o.Get("decimalSeparator"), `"." or ","`)
	}
	if o.Has("timestampFormat") {
		s.timestamp, err = datetime.NewParser(o.Get("timestampFormat"))
	}
	if err == nil && o.Has("dateFormat") {
		s.date, err = datetime.NewParser(o.Get("dateFormat"))
	}
	switch pattern := cmp.Or(o.Get("dateFormat"), o.Get("timestampFormat")); {
	case strings.HasPrefix(pattern, "d"):
		s.order = DayFirst
	case strings.HasPrefix(pattern, "M"):
		s.order = MonthFirst
	}
	return s, err
}

var NullWords = [...]string{"", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "Null", `\N`}

// isNullWord reports whether text means null in a column that is otherwise numbers, dates or booleans.
func isNullWord(text string) bool {
	return text == "" || !isDigit(text[0]) && slices.Contains(NullWords[:], text)
}

// isValue reports whether text is a number, a date or a boolean, and so unlikely to be a name.
func isValue(text string) bool {
	var found Survey
	(&Normalizer{marks: Numbers}).addAny(&found, text, nil)
	return found.Fits() != 0
}

// Add takes one more value into account.
func (s *Normalizer) Add(c *Survey, field string, buf []byte) {
	if c.Given != nil {
		s.addGiven(c, field, buf)
	} else {
		s.addAny(c, field, buf)
	}
}

// AddBlock is Add for each value of a field.
func (s *Normalizer) AddBlock(c *Survey, b *csv.Block, field int, buf []byte) {
	b.EachNew(field, &c.seen, func(value string, shape csv.Shapes) bool {
		s.Add(c, value, buf)
		if !s.hasPatterns() {
			c.seen |= shape
		}
		return !c.IsText()
	})
}

func (s *Normalizer) hasPatterns() bool { return s.date != nil || s.timestamp != nil }

// KeepsUsual reports whether the values of a settled column that have their usual spelling need no respelling.
func (s *Normalizer) KeepsUsual(c Survey) bool { return c.RuledOut&Comma != 0 && !s.hasPatterns() }

// addGiven is add for a column whose type is known. A value that is none of that type says
// nothing about the others: the scan reports it, or with PERMISSIVE makes it null.
func (s *Normalizer) addGiven(c *Survey, field string, buf []byte) {
	text, possible := field, readingsOf(c.Given)
	if possible == Numbers {
		text = withoutPadding(field)
	}
	own, one := s.forType(c.Given), Survey{RuledOut: AnyReading &^ possible, Given: c.Given}
	own.addAny(&one, text, buf)
	if one.IsText() {
		c.traits |= Untidy
		return
	}
	if text != field || one.Has(fraction) && coerce.IsIntegral(c.Given) {
		one.traits |= Untidy
	}
	c.Merge(one)
}

// forType returns s without the patterns that are not for a type.
func (s *Normalizer) forType(t types.Type) Normalizer {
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
	if !HasLeadingZero(digits) {
		return text
	}
	for HasLeadingZero(digits) {
		digits = digits[1:]
	}
	if negative {
		return "-" + digits
	}
	return digits
}

// givenRespeller is respeller for a column of a known type. It leaves any other spelling to the decoder,
// unless that would misread it: a number with other marks, or a spreadsheet's count of days as a year.
func (s Normalizer) givenRespeller(r Reading, t types.Type) Rewriter {
	respell, marks, whole := s.respeller(r), map[Reading]string{Point: ",", Comma: ",."}[r], coerce.IsIntegral(t)
	return func(buf []byte, text string) ([]byte, bool) {
		if r&Numbers != 0 {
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

func (s *Normalizer) addAny(c *Survey, field string, buf []byte) {
	text := strings.TrimSpace(field)
	if isNullWord(text) {
		c.traits |= Untidy
		return
	}
	fits, shown := s.classify(text, c.RuledOut, buf)
	minus := text[0] == '-'
	if fits == 0 {
		if a, ok := cutAmount(text); ok {
			fits, shown = classifyNumber(a.digits, s.marks&^c.RuledOut, buf)
			shown, minus = shown|Untidy, a.minus
			if a.accounting {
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
		shown |= Untidy
	}
	if shown&(Twofold|shortYear) != 0 && c.example == "" {
		c.example = strings.Clone(text)
	}
	c.RuledOut, c.traits = c.RuledOut|AnyReading&^fits, c.traits|shown|HasValue
}

func (s *Normalizer) classify(text string, ruledOut Reading, buf []byte) (Reading, traits) {
	if _, shown, ok := s.byPattern(buf, text); ok {
		return dates, shown
	}
	if ruledOut&Numbers != Numbers {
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
		return Boolean, 0
	}
	return 0, 0
}

// byPattern appends the usual spelling of a text in one of the user's formats.
func (s *Normalizer) byPattern(buf []byte, text string) ([]byte, traits, bool) {
	if s.timestamp != nil {
		if micros, ok := s.timestamp.Timestamp(text, s.dialect.Zone); ok {
			return append(datetime.AppendTimestamp(buf, micros, time.UTC), 'Z'), Untidy | clock, true
		}
	}
	if s.date != nil {
		if days, ok := s.date.Date(text); ok {
			return datetime.AppendDate(buf, days), Untidy, true
		}
	}
	return buf, 0, false
}

func (s *Normalizer) respeller(r Reading) Rewriter {
	return func(buf []byte, text string) (_ []byte, ok bool) {
		text = strings.TrimSpace(text)
		switch {
		case isNullWord(text):
			return buf, true
		case r&Numbers != 0:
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
		case r == Boolean:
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

func HasLeadingZero(text string) bool { return len(text) > 1 && text[0] == '0' && isDigit(text[1]) }

func classifyNumber(text string, allowed Reading, buf []byte) (fits Reading, shown traits) {
	if _, rest := cutDigits(text); rest == "" && len(text) < 10 && !HasLeadingZero(text) {
		return allowed, 0
	}
	var wholeAs Reading
	for _, r := range [...]Reading{Point, Comma} {
		if allowed&r == 0 {
			continue
		}
		usual, ok := respellNumber(buf, text, r)
		if !ok {
			continue
		}
		if vector.AsString(usual) != text {
			shown |= Untidy
		}
		n, whole := csv.ParseInt(vector.AsString(usual))
		_, rest := cutDigits(strings.TrimPrefix(vector.AsString(usual), "-"))
		switch {
		case !whole && rest == "":
			// An ID too long for a bigint stays text.
			return 0, 0
		case !whole && r == Point:
			shown |= pointFraction
		case !whole:
			shown |= commaFraction
		case n > 1<<53 || n < -1<<53:
			shown |= wide | long
		case n != int64(int32(n)):
			shown |= wide
		}
		fits |= r
		if whole {
			wholeAs |= r
		}
	}
	if fits == Numbers && (wholeAs == Point || wholeAs == Comma) {
		shown |= Twofold
	}
	return fits, shown
}

// respellNumber appends a number with a decimal point and no thousands separators.
// Codes such as 00501 and +4930123456 are not numbers.
func respellNumber(buf []byte, text string, r Reading) ([]byte, bool) {
	mark, separators := byte('.'), [...]string{",", " ", "'", "\u00a0", "\u202f", "’"}
	if r == Comma {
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
	if HasLeadingZero(whole) || plus && rest == "" && len(whole) > 7 {
		return buf, false
	}
	buf = append(buf, whole...)
	if rest != "" && rest[0] != mark && whole != "" && whole != "0" && len(whole) <= 3 {
		for _, separator := range separators {
			for strings.HasPrefix(rest, separator) {
				var group string
				group, rest = cutDigits(rest[len(separator):])
				if len(group) != 3 || plus && separator == " " {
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
