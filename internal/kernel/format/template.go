package format

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/kernel/text"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Template is a format of to_number and to_char, such as S$999,990.00.
type Template struct {
	source string
	// signs holds S, M for MI, P for PR, or 0: before the number, and after it.
	before, after byte
	dollar, point bool
	// groups holds the runs of digits before the point, and whole their total length.
	groups          []run
	whole, fraction int
}

// run is a number of digits. A run that starts with 0 has exactly so many.
type run struct {
	length int
	exact  bool
}

// ParseTemplate parses a format, in either letter case.
func ParseTemplate(source string) (*Template, error) {
	t := &Template{source: source}
	// One byte for each element; a stray M or P must not pass for one.
	s := strings.NewReplacer("MI", "M", "PR", "P", "M", "?", "P", "?", "G", ",", "D", ".").Replace(strings.ToUpper(source))
	if err := t.check(s); err != nil {
		return nil, err
	}
	take := func(anyOf string) (taken byte) {
		if s != "" && strings.IndexByte(anyOf, s[0]) >= 0 {
			taken, s = s[0], s[1:]
		}
		return taken
	}
	takeRun := func() (r run) {
		for r.exact = strings.HasPrefix(s, "0"); take("09") != 0; {
			r.length++
		}
		return r
	}
	t.before, t.dollar = take("SM"), take("$") != 0
	for r := takeRun(); r.length > 0; r = takeRun() {
		t.groups, t.whole = append(t.groups, r), t.whole+r.length
		take(",")
	}
	t.point, t.fraction = take(".") != 0, takeRun().length
	t.after = take("SMP")
	if s != "" {
		return nil, t.invalid("UNEXPECTED_TOKEN", "its order must be sign, $, digits, point, digits, sign")
	}
	return t, nil
}

func (t *Template) invalid(condition sparkerr.Condition, why string) error {
	return sparkerr.New("INVALID_FORMAT."+condition, "The number format '%s' is invalid: %s.", t.source, why)
}

func (t *Template) check(s string) error {
	whole, fraction, _ := strings.Cut(s, ".")
	firstDigit, dollar := strings.IndexAny(s, "09,"), strings.IndexByte(s, '$')
	switch {
	case s == "":
		return t.invalid("EMPTY", "it is empty")
	case firstDigit < 0:
		return t.invalid("WRONG_NUM_DIGIT", "it has no digit")
	case firstDigit < dollar:
		return t.invalid("CUR_MUST_BEFORE_DIGIT", "$ must come before the digits")
	case len(whole) < dollar:
		return t.invalid("CUR_MUST_BEFORE_DEC", "$ must come before the point")
	}
	for number := range strings.FieldsFuncSeq(whole, func(r rune) bool { return !strings.ContainsRune("09,", r) }) {
		if slices.Contains(strings.Split(number, ","), "") {
			return t.invalid("CONT_THOUSANDS_SEPS", "a thousands separator needs a digit on each side")
		}
	}
	if strings.Contains(fraction, ",") {
		return t.invalid("THOUSANDS_SEPS_MUST_BEFORE_DEC", "a thousands separator cannot follow the point")
	}
	for _, element := range ".SM$P" {
		if strings.Count(s, string(element)) > 1 {
			return t.invalid("WRONG_NUM_TOKEN", "a point, sign or $ is repeated")
		}
	}
	return nil
}

// Type returns the type of the numbers that t reads. Its precision can be past what a decimal holds.
func (t *Template) Type() types.Decimal {
	return types.Decimal{Precision: t.whole + t.fraction, Scale: t.fraction}
}

// Mismatch returns the error for an input that [Template.Parse] rejects.
func (t *Template) Mismatch(input string) error {
	return sparkerr.New("INVALID_FORMAT.MISMATCH_INPUT", "The input '%s' does not match the number format '%s'.", input, t.source)
}

// ErrMismatch is what [Template.Parse] gives for a text that does not have the template's form.
var ErrMismatch = errors.New("mismatch")

// reader consumes the text of a number.
type reader struct {
	rest     string
	value    vector.Int128
	digits   int
	negative bool
}

func (r *reader) accept(s string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, s)
	return found
}

func (r *reader) sign(kind byte) {
	if kind == 'S' && r.accept("+") {
		return
	}
	if (kind == 'S' || kind == 'M') && r.accept("-") {
		r.negative = !r.negative
	}
}

// run reads digits, among which white space is ignored, and returns their number.
func (r *reader) run() (count int) {
	for r.rest != "" {
		c, size := utf8.DecodeRuneInString(r.rest)
		if digit := text.Digit(c); digit >= 0 {
			r.value, count = decimal.MulAdd(r.value, 10, uint64(digit)), count+1
		} else if !text.IsWhitespace(c) {
			break
		}
		r.rest = r.rest[size:]
	}
	r.digits += count
	return count
}

// groups reads runs of digits, which line up with the wanted ones from the right.
func (r *reader) groups(want []run) bool {
	sizes := append(make([]int, 0, 8), r.run())
	for len(sizes) <= len(want) && r.accept(",") {
		sizes = append(sizes, r.run())
	}
	missing := len(want) - len(sizes)
	for i, w := range want {
		size := 0
		if i >= missing {
			size = sizes[i-missing]
		}
		if size > w.length || w.exact && size < w.length {
			return false
		}
	}
	return missing >= 0
}

// Parse reads s as an unscaled value of [Template.Type].
func (t *Template) Parse(s string) (vector.Int128, error) {
	r := reader{rest: s}
	opened := t.after == 'P' && r.accept("<")
	r.sign(t.before)
	ok := (!t.dollar || r.accept("$")) && (t.whole == 0 || r.groups(t.groups))
	pointed, places := t.point && r.accept("."), 0
	if t.fraction > 0 {
		places = r.run()
	}
	r.sign(t.after)
	if opened {
		ok, r.negative = ok && r.accept(">"), !r.negative
	}
	switch {
	case !ok || r.rest != "" || r.digits == 0 || places > t.fraction:
		return r.value, ErrMismatch
	case !pointed && places > 0 && decimal.Sign(r.value) != 0:
		// A format such as .99 takes digits without a point as a whole number, which cannot fit.
		return r.value, sparkerr.New("NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION", "%s does not fit the number format '%s'.", s, t.source)
	}
	for ; places < t.fraction; places++ {
		r.value = decimal.MulAdd(r.value, 10, 0)
	}
	if r.negative {
		return decimal.Neg(r.value), nil
	}
	return r.value, nil
}

// Append appends the number n × 10^-scale, with # for each digit if it does not fit.
func (t *Template) Append(buf []byte, n vector.Int128, scale int) []byte {
	x, negative := decimalDigits(n, scale), decimal.Sign(n) < 0
	overflow := x.point > t.whole || x.n-x.point > t.fraction
	out := line(buf[len(buf):])
	if t.after == 'P' && negative {
		out = append(out, '<')
	}
	out = out.sign(t.before, negative)
	if t.dollar {
		out = append(out, '$')
	}
	i := x.point - t.whole
	for g, group := range t.groups {
		if g > 0 && out[len(out)-1]-'0' < 10 {
			out = append(out, ',')
		} else if g > 0 {
			out = out.blank()
		}
		for range group.length {
			switch {
			case overflow:
				out = append(out, '#')
			case i >= 0 || group.exact:
				out = append(out, x.at(i))
			default:
				out = out.blank()
			}
			i++
		}
	}
	if t.point {
		if last := len(out) - 1; last >= 0 && out[last] == ' ' {
			out[last] = '0'
		}
		out = append(out, '.')
	}
	for place := range t.fraction {
		out = append(out, x.at(x.point+place))
		if overflow {
			out[len(out)-1] = '#'
		}
	}
	return append(buf, out.sign(t.after, negative).dropLonePoint()...)
}

// line is the text of a number in the making. Signs stay next to the digits, and blanks go outside.
type line []byte

func (l line) blank() line {
	return slices.Insert(l, len(bytes.TrimRight(l, "+-<")), ' ')
}

func (l line) sign(kind byte, negative bool) line {
	mark := byte('-')
	switch {
	case kind == 0:
		return l
	case kind == 'M' && !negative:
		return append(l, ' ')
	case kind == 'P' && !negative:
		return append(l, "  "...)
	case kind == 'P':
		mark = '>'
	case !negative:
		mark = '+'
	}
	l = l.dropLonePoint()
	return slices.Insert(l, len(bytes.TrimRight(l, " ")), mark)
}

func (l line) dropLonePoint() line {
	if i := bytes.IndexByte(l, '.'); i >= 0 && (i == len(l)-1 || l[i+1] == ' ') {
		l[i] = ' '
	}
	return l
}
