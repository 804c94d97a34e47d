package parser

import (
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

func literal(o plan.Origin, t types.Type, value any) *plan.Literal {
	return &plan.Literal{Origin: o, Type: t, Value: value}
}

func stringLiteral(o plan.Origin, s string) *plan.Literal { return literal(o, types.String, s) }

// constant parses a literal or a parameter marker. It returns nil, and passes nothing, at anything else.
func (p *parser) constant() plan.Expr {
	o := p.origin()
	switch t := p.peek(0); {
	case t.kind == numberToken:
		return p.number(o, p.next().text)
	case t.kind == stringToken:
		return stringLiteral(o, p.text())
	case p.peek(1).kind == numberToken && p.accept("-"):
		return p.number(o, "-"+p.next().text)
	case p.accept("NULL"):
		return literal(o, types.Void, nil)
	case p.acceptAny("TRUE", "FALSE") != "":
		return literal(o, types.Boolean, t.key == "TRUE")
	case p.accept("?"):
		p.markers++
		return p.markParam(&plan.Param{Origin: o, Index: p.markers - 1})
	case p.accept(":"):
		name := p.identifier()
		if name == "" {
			p.fail(o, syntaxError, "A parameter's name cannot be empty.")
		}
		return p.markParam(&plan.Param{Origin: o, Name: name})
	case t.key == "INTERVAL" && p.intervalUnitAt(1) > 0:
		return p.interval()
	}
	return nil
}

// text parses a string, which may be written in several adjacent parts.
func (p *parser) text() string {
	if !p.isString(0) {
		p.unexpected("a string")
	}
	var parts []string
	for p.isString(0) {
		parts = append(parts, unquote(p.next().text))
	}
	return strings.Join(parts, "")
}

func unquote(quoted string) string {
	quote, s := quoted[0], quoted[1:len(quoted)-1]
	if quote|0x20 == 'r' {
		return s[1:]
	}
	if strings.IndexByte(s, '\\') < 0 && strings.IndexByte(s, quote) < 0 {
		return s
	}
	buf := make([]byte, 0, len(s))
	for s != "" {
		switch s[0] {
		case '\\':
			buf, s = appendEscape(buf, s)
		case quote:
			buf, s = append(buf, quote), s[2:]
		default:
			buf, s = append(buf, s[0]), s[1:]
		}
	}
	return string(buf)
}

// appendEscape decodes the escape that s starts with, and returns the rest of s.
func appendEscape(buf []byte, s string) ([]byte, string) {
	if r, n := numericEscape(s); n > 0 {
		if low, m := numericEscape(s[n:]); utf16.DecodeRune(r, low) != utf8.RuneError {
			r, n = utf16.DecodeRune(r, low), n+m
		}
		if !utf8.ValidRune(r) {
			r = '?'
		}
		return utf8.AppendRune(buf, r), s[n:]
	}
	if i := strings.IndexByte("0bnrtZ", s[1]); i >= 0 {
		return append(buf, "\x00\b\n\r\t\x1a"[i]), s[2:]
	}
	if s[1] == '%' || s[1] == '_' { // LIKE needs the backslash
		buf = append(buf, '\\')
	}
	return append(buf, s[1]), s[2:]
}

// numericEscape reads an escape such as \u00e9, \U0001F600 or \101. Its length is 0 if there is none.
func numericEscape(s string) (r rune, length int) {
	start, base := 2, 16
	switch {
	case strings.HasPrefix(s, `\u`):
		length = 6
	case strings.HasPrefix(s, `\U`):
		length = 10
	case strings.HasPrefix(s, `\0`), strings.HasPrefix(s, `\1`):
		start, base, length = 1, 8, 4
	}
	if length == 0 || length > len(s) {
		return 0, 0
	}
	code, err := strconv.ParseUint(s[start:length], base, 32)
	if err != nil {
		return 0, 0
	}
	return rune(code), length
}

func (p *parser) typedLiteral() plan.Expr {
	o, name := p.origin(), p.next()
	text := unquote(p.next().text)
	switch name.key {
	case "DATE":
		return &plan.TypedLiteral{Origin: o, Type: types.Date, Text: text}
	case "TIMESTAMP", "TIMESTAMP_LTZ":
		if !datetime.HasZone(text) {
			p.noteTimestamp(name)
		}
		return &plan.TypedLiteral{Origin: o, Type: types.Timestamp, Text: text}
	case "TIMESTAMP_NTZ":
		return &plan.TypedLiteral{Origin: o, Type: types.TimestampNTZ, Text: text}
	case "INTERVAL":
		if e, err := p.unitsInterval(o, text); err == nil {
			return e
		}
	case "X":
		if value, err := hex.DecodeString("0"[:len(text)%2] + text); err == nil {
			return literal(o, types.Binary, value)
		}
	case "TIME":
		if nanos, ok := datetime.ParseTime(text); ok {
			return literal(o, types.Time{Precision: types.MaxTimePrecision}, nanos)
		}
	default:
		p.fail(o, "UNSUPPORTED_TYPED_LITERAL", "There are no literals of type %s. "+
			"A string may follow DATE, TIMESTAMP, TIMESTAMP_LTZ, TIMESTAMP_NTZ, INTERVAL or X.", name.text)
	}
	p.fail(o, "INVALID_TYPED_LITERAL", "'%s' is not a valid %s literal.", text, name.key)
	return nil
}

func (p *parser) number(o plan.Origin, text string) plan.Expr {
	text = strings.ToUpper(text)
	digits := strings.TrimRight(text, "YSLFBD")
	n, err := strconv.ParseInt(digits, 10, 64)
	var result *plan.Literal
	var fits bool
	switch suffix := text[len(digits):]; {
	case suffix == "Y":
		result, fits = literal(o, types.Byte, int8(n)), n == int64(int8(n))
	case suffix == "S":
		result, fits = literal(o, types.Short, int16(n)), n == int64(int16(n))
	case suffix == "" && err == nil && n == int64(int32(n)):
		return literal(o, types.Int, int32(n))
	case suffix == "" && err == nil, suffix == "L":
		result, fits = literal(o, types.Long, n), err == nil
	case suffix == "F":
		wide, _ := strconv.ParseFloat(digits, 64)
		f, _ := strconv.ParseFloat(digits, 32)
		result, fits = literal(o, types.Float, float32(f)), math.Abs(wide) <= math.MaxFloat32
	case suffix == "D", suffix == "" && strings.Contains(digits, "E"):
		f, err := strconv.ParseFloat(digits, 64)
		result, fits = literal(o, types.Double, f), err == nil
	default:
		return p.decimal(o, digits)
	}
	if !fits {
		p.fail(o, "INVALID_NUMERIC_LITERAL_RANGE", "The number %s is outside the range of %s.", digits, types.SQL(result.Type))
	}
	return result
}

func (p *parser) decimal(o plan.Origin, text string) plan.Expr {
	mantissa, exponent, _ := strings.Cut(text, "E")
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	shift, _ := strconv.ParseInt(exponent, 10, 32) // 0 if absent, and the nearest value if out of range
	digits, scale := strings.TrimLeft(whole+fraction, "0"), len(fraction)-int(shift)
	if digits == "" {
		digits = "0"
	}
	zeros := max(-scale, 0)
	t := types.Decimal{Precision: max(len(digits)+zeros, scale), Scale: max(scale, 0)}
	p.checkPrecision(o, t.Precision)
	unscaled, _ := new(big.Int).SetString(digits+strings.Repeat("0", zeros), 10)
	if negative {
		unscaled.Neg(unscaled)
	}
	return literal(o, t, vector.Int128FromBig(unscaled))
}

func (p *parser) checkPrecision(o plan.Origin, precision int) {
	if precision > types.MaxPrecision {
		p.fail(o, "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION",
			"A decimal has at most %d digits, but this one needs %d.", types.MaxPrecision, precision)
	}
}

// integer parses a number that is only digits.
func (p *parser) integer() int {
	n, err := strconv.Atoi(p.peek(0).text)
	if err != nil {
		p.unexpected("an integer")
	}
	p.pos++
	return n
}
