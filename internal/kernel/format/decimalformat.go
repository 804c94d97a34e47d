package format

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/kernel/text"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
)

// Pattern is a pattern of Java's DecimalFormat, such as #,##0.00. It rounds ties to even.
type Pattern struct {
	positive, negative affixes
	// shift is the power of ten by which % and ‰ multiply.
	shift                    int
	minWhole, maxWhole       int
	minFraction, maxFraction int
	group                    int
	// minExponent is 0 unless the pattern is scientific.
	minExponent int
	alwaysPoint bool
}

type affixes struct{ prefix, suffix string }

// Places returns the pattern with grouped thousands and n places.
func Places(n int) (Pattern, error) {
	return Pattern{negative: affixes{prefix: "-"}, minWhole: 1, minFraction: n, maxFraction: n, group: 3}, text.CheckSize(int64(n))
}

// ParsePattern parses a pattern. The empty one stands for #,##0.
func ParsePattern(source string) (Pattern, error) {
	if source == "" {
		return Places(0)
	}
	var p, ignored Pattern
	rest, ok := p.parse(source, true)
	p.negative = p.positive
	if ok && rest != "" {
		_, ok = ignored.parse(rest, false)
		p.negative = ignored.positive
	}
	if p.negative == p.positive {
		p.negative.prefix = "-" + p.negative.prefix
	}
	if !ok {
		return p, sparkerr.New("INVALID_PARAMETER_VALUE.PATTERN", "The number pattern '%s' is malformed.", source)
	}
	return p, nil
}

// shape counts the places of a pattern, whose digits run: optional, required, optional.
type shape struct{ leading, zeros, trailing, point, group int }

func (s *shape) total() int { return s.leading + s.zeros + s.trailing }

func (s *shape) add(r rune) bool {
	switch {
	case r == ',':
		s.group = 0
		return true
	case r == '.':
		first := s.point < 0
		s.point = s.total()
		return first
	case r == '0':
		s.zeros++
	case s.zeros > 0:
		s.trailing++
	default:
		s.leading++
	}
	if s.group >= 0 && s.point < 0 {
		s.group++
	}
	return r != '0' || s.trailing == 0
}

// parse reads the part of a pattern up to a semicolon. Of the negative part only the affixes count.
func (p *Pattern) parse(s string, positive bool) (rest string, ok bool) {
	places := shape{point: -1, group: -1}
	var prefix, suffix strings.Builder
	affix, quoted, inNumber := &prefix, false, false
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		afterNumber := inNumber
		s, inNumber = s[size:], !quoted && strings.ContainsRune("#0,.", r)
		doubled := strings.HasPrefix(s, string(r))
		switch {
		case inNumber:
			affix = &suffix
			if !places.add(r) && positive {
				return "", false
			}
		case r == 'E' && afterNumber && !positive:
			inNumber = true
		case r == 'E' && afterNumber:
			after := strings.TrimLeft(s, "0")
			if p.minExponent > 0 || after == s || places.leading+places.zeros == 0 {
				return "", false
			}
			p.minExponent, s = len(s)-len(after), after
		case r == '\'' && doubled:
			affix.WriteByte('\'')
			s = s[size:]
		case r == '\'':
			quoted = !quoted
		case quoted:
			affix.WriteRune(r)
		case r == ';':
			if affix == &prefix || !positive {
				return "", false
			}
			rest, s = s, ""
		case r == '¤' && doubled:
			affix.WriteString("USD")
			s = s[size:]
		case r == '¤':
			affix.WriteByte('$')
		case r == '%' || r == '‰':
			if p.shift > 0 {
				return "", false
			}
			p.shift = 2
			if r == '‰' {
				p.shift = 3
			}
			fallthrough
		default:
			affix.WriteRune(r)
		}
	}
	p.positive = affixes{prefix.String(), suffix.String()}
	return rest, !quoted && (!positive || p.setShape(places))
}

func (p *Pattern) setShape(s shape) bool {
	total := s.total()
	if s.zeros == 0 && s.leading > 0 && s.point >= 0 {
		// #.## acts as 0.##, and .## as .0#.
		s.leading, s.zeros = max(s.point, 1)-1, 1
	}
	p.alwaysPoint = s.point == 0 || s.point == total
	if s.point < 0 {
		s.point = total
	}
	p.minWhole, p.maxWhole, p.group = s.point-s.leading, s.point, max(s.group, 0)
	p.minFraction, p.maxFraction = s.leading+s.zeros-s.point, total-s.point
	return p.minWhole >= 0 && p.minFraction >= 0 && s.group != 0
}

// AppendInteger appends n.
func (p *Pattern) AppendInteger(buf []byte, n vector.Int128) []byte {
	narrow := p.forPrimitive()
	return narrow.AppendDecimal(buf, n, 0)
}

// forPrimitive returns p with the limits that Java sets for a long or a double.
func (p *Pattern) forPrimitive() Pattern {
	const maxWhole, maxFraction = 309, 340
	narrow := *p
	narrow.minWhole, narrow.minFraction = min(p.minWhole, maxWhole), min(p.minFraction, maxFraction)
	return narrow
}

// AppendDecimal appends the number n × 10^-scale.
func (p *Pattern) AppendDecimal(buf []byte, n vector.Int128, scale int) []byte {
	x := decimalDigits(n, scale)
	if x.n > 0 {
		x.point += p.shift
	}
	x.round(p.kept(&x), true)
	return p.append(buf, &x, decimal.Sign(n) < 0)
}

// AppendDouble appends f.
func (p *Pattern) AppendDouble(buf []byte, f float64) []byte {
	f *= math.Pow10(p.shift)
	switch {
	case math.IsNaN(f):
		return append(buf, "NaN"...)
	case math.IsInf(f, 0):
		sign := p.affixes(f < 0)
		return append(buf, sign.prefix+"∞"+sign.suffix...)
	}
	x := legacyDigits(f)
	// The binary value decides a tie: 0.15 is a little less than that. Java fails to look at it for
	// 0.0005 and below, and rounds a whole number half up.
	whole := f == math.Trunc(f) && math.Abs(f) < 1<<63
	if count := p.kept(&x); x.isTie(count) && !whole && (count > 0 || x.point > -3) {
		x = floatDigits(f, 40)
	}
	x.round(p.kept(&x), !whole)
	narrow := p.forPrimitive()
	return narrow.append(buf, &x, math.Signbit(f))
}

// kept returns how many of the digits of x the pattern shows.
func (p *Pattern) kept(x *digits) int {
	if p.minExponent > 0 {
		return p.maxWhole + p.maxFraction
	}
	return x.point + p.maxFraction
}

func (p *Pattern) affixes(negative bool) affixes {
	if negative {
		return p.negative
	}
	return p.positive
}

func (p *Pattern) append(buf []byte, x *digits, negative bool) []byte {
	sign := p.affixes(negative)
	buf = append(buf, sign.prefix...)
	if p.minExponent > 0 {
		return append(p.appendScientific(buf, x), sign.suffix...)
	}
	places, whole := max(p.minFraction, x.n-x.point), p.minWhole
	if places == 0 {
		whole = max(whole, 1)
	}
	buf = x.appendWhole(buf, whole, p.group)
	if places > 0 || p.alwaysPoint {
		buf = x.appendRange(append(buf, '.'), x.point, x.point+places)
	}
	return append(buf, sign.suffix...)
}

func (p *Pattern) appendScientific(buf []byte, x *digits) []byte {
	whole := p.minWhole
	if step := p.maxWhole; step > 1 && step > p.minWhole {
		// In engineering notation the exponent is a multiple of step.
		whole = 1
		if x.n > 0 {
			whole += ((x.point-1)%step + step) % step
		}
	}
	count := max(x.n, whole, p.minWhole+p.minFraction)
	buf = x.appendRange(buf, 0, whole)
	if count > whole || p.alwaysPoint {
		buf = x.appendRange(append(buf, '.'), whole, count)
	}
	exponent := 0
	if x.n > 0 {
		exponent = x.point - whole
	}
	buf = append(buf, 'E')
	if exponent < 0 {
		buf = append(buf, '-')
	}
	return appendPadded(buf, max(exponent, -exponent), p.minExponent)
}
