package format

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/kernel/text"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Value is an argument of [Printer.Append]. Its Type says which field holds it, and is nil for a null.
// As in Spark, a date, timestamp or ANSI interval is passed as the integer that stores it.
type Value struct {
	Type    types.Type
	Text    string
	Bool    bool
	Int     int64
	Float   float64
	Decimal vector.Int128
}

// Printer formats values as Java's Formatter does, and keeps the last format that it parsed.
// The zero value is ready for use by one goroutine.
type Printer struct {
	source  string
	specs   []spec
	caser   text.Caser
	scratch []byte
}

// spec is some plain text, and then a specifier unless verb is 0.
type spec struct {
	plain, written   string
	flags            string
	index            int
	width, precision int // -1 where not given
	verb             byte
	upper            bool
}

func (s *spec) has(flag byte) bool { return strings.IndexByte(s.flags, flag) >= 0 }

func (s *spec) invalid(why string) error {
	return sparkerr.New("INVALID_PARAMETER_VALUE.PATTERN", "The format specifier '%s' %s.", s.written, why)
}

// allowedFlags lists the flags of each conversion. A . stands for a precision.
var allowedFlags = map[byte]string{
	'b': "-<.", 's': "-<.", 'c': "-<", 'd': "-<+ 0,(", 'o': "-<+ 0(#", 'x': "-<+ 0(#",
	'e': "-<+ 0(#.", 'f': "-<+ 0,(#.", 'g': "-<+ 0,(.", 'a': "-<+ 0#.", 'h': "-<.", '%': "-", 'n': "",
}

// cutNumber reads leading digits, and gives -1 where there are none.
func cutNumber(s string) (n int, rest string) {
	rest = strings.TrimLeft(s, "0123456789")
	if rest == s {
		return -1, s
	}
	parsed, _ := strconv.ParseInt(s[:len(s)-len(rest)], 10, 32) // Too many digits give the largest value.
	return int(parsed), rest
}

// read parses what follows a %.
func (s *spec) read(source string) (rest string, err error) {
	s.index, rest = cutNumber(source)
	if s.index >= 0 && strings.HasPrefix(rest, "$") {
		rest = rest[1:]
	} else {
		s.index, rest = -1, source
	}
	s.flags = rest[:len(rest)-len(strings.TrimLeft(rest, "-#+ 0,(<"))]
	s.width, rest = cutNumber(rest[len(s.flags):])
	rest, dotted := strings.CutPrefix(rest, ".")
	s.precision, rest = cutNumber(rest)
	verb, size := utf8.DecodeRuneInString(rest)
	rest = rest[size:]
	s.written = "%" + source[:len(source)-len(rest)]
	s.verb, s.upper = byte(min(verb, 0xFF)), strings.ContainsRune("BSCXEGAH", verb)
	if s.upper {
		s.verb += 'a' - 'A'
	}
	allowed, known := allowedFlags[s.verb]
	switch {
	case verb == 't' || verb == 'T':
		return "", sparkerr.Unsupported("the format specifier %s, which depends on the time zone of Spark's JVM", s.written)
	case !known || s.index == 0 || dotted && s.precision < 0:
		return "", s.invalid("is unknown")
	case strings.Trim(s.flags, allowed) != "" || dotted && !strings.Contains(allowed, ".") || s.verb == 'n' && s.width >= 0:
		return "", s.invalid("has a flag, width or precision that its conversion does not take")
	case s.width < 0 && (s.has('-') || s.has('0')):
		return "", s.invalid("needs a width")
	case s.has('-') && s.has('0') || s.has('+') && s.has(' ') ||
		slices.ContainsFunc([]byte(s.flags), func(flag byte) bool { return strings.Count(s.flags, string(rune(flag))) > 1 }):
		return "", s.invalid("has flags that clash")
	case s.verb == 's' || s.verb == 'b' || s.verb == 'h':
		return rest, text.CheckSize(int64(s.width))
	}
	return rest, text.CheckSize(int64(max(s.width, s.precision)))
}

func parseSpecs(source string) (specs []spec, err error) {
	last, ordinary := -1, 0
	for found := true; found; {
		var s spec
		s.plain, source, found = strings.Cut(source, "%")
		if found {
			if source, err = s.read(source); err != nil {
				return nil, err
			}
		}
		if found && s.verb != '%' && s.verb != 'n' {
			switch {
			case s.has('<'):
			case s.index > 0:
				last = s.index - 1
			default:
				last, ordinary = ordinary, ordinary+1
			}
			s.index = last
		}
		specs = append(specs, s)
	}
	return specs, nil
}

// Append appends args in the given format.
func (p *Printer) Append(buf []byte, format string, args []Value) (_ []byte, err error) {
	if format != p.source {
		format = strings.Clone(format)
		specs, err := parseSpecs(format)
		if err != nil {
			return nil, err
		}
		p.source, p.specs = format, specs
	}
	for i := range p.specs {
		s := &p.specs[i]
		buf = append(buf, s.plain...)
		field := p.scratch[:0]
		switch {
		case s.verb == 0:
		case s.verb == 'n':
			field = append(field, '\n')
		case s.verb == '%':
			field = append(field, '%')
		case s.index < 0 || s.index >= len(args):
			return nil, s.invalid("has no argument")
		default:
			if field, err = s.append(field, &args[s.index]); err != nil {
				return nil, err
			}
		}
		start := len(buf)
		p.scratch = field
		if s.upper {
			buf = p.caser.Upper(buf, vector.AsString(field))
		} else {
			buf = append(buf, field...)
		}
		if s.width > 0 {
			missing := s.width - text.UTF16Len(vector.AsString(buf[start:]))
			if s.has('-') {
				start = len(buf)
			}
			buf = insertCopies(buf, start, ' ', missing)
		}
		if err := text.CheckSize(int64(len(buf))); err != nil {
			return nil, err
		}
	}
	return buf, nil
}

func insertCopies(buf []byte, at int, b byte, n int) []byte {
	if n <= 0 {
		return buf
	}
	buf = append(buf, make([]byte, n)...)
	copy(buf[at+n:], buf[at:])
	for i := range n {
		buf[at+i] = b
	}
	return buf
}

var integerBits = [...]int{types.Byte: 8, types.Short: 16, types.Int: 32, types.Long: 64, types.CalendarInterval: 0}

// append formats v into the empty buf, short of padding with spaces.
func (s *spec) append(buf []byte, v *Value) ([]byte, error) {
	bits := 0
	if t, ok := v.Type.(types.Atomic); ok {
		bits = integerBits[t]
	}
	switch {
	case s.verb == 'b':
		return s.cut(strconv.AppendBool(buf, v.Type != nil && (v.Type != types.Boolean || v.Bool))), nil
	case v.Type == nil:
		return s.cut(append(buf, "null"...)), nil
	case s.verb == 's':
		buf, err := v.append(buf, bits)
		return s.cut(buf), err
	case s.verb == 'h':
		code, err := v.hashCode(bits)
		return s.cut(strconv.AppendUint(buf, uint64(code), 16)), err
	case s.verb == 'c' && bits > 0 && bits < 64 && v.Int >= 0 && v.Int <= utf8.MaxRune:
		if utf16.IsSurrogate(rune(v.Int)) {
			return append(buf, '?'), nil
		}
		return utf8.AppendRune(buf, rune(v.Int)), nil
	case s.verb == 'd' && bits > 0:
		x := decimalDigits(vector.Int128From(v.Int), 0)
		buf = s.open(buf, v.Int < 0)
		return s.close(x.appendWhole(buf, 1, s.group()), len(buf), v.Int < 0), nil
	case (s.verb == 'x' || s.verb == 'o') && bits > 0 && !strings.ContainsAny(s.flags, "+ ("):
		base, prefix := 16, "0x"
		if s.verb == 'o' {
			base, prefix = 8, "0"
		}
		if s.has('#') {
			buf = append(buf, prefix...)
		}
		return s.close(strconv.AppendUint(buf, uint64(v.Int)<<(64-bits)>>(64-bits), base), len(buf), false), nil
	case (s.verb == 'a' || s.verb >= 'e' && s.verb <= 'g') && (v.Type == types.Double || v.Type == types.Float):
		return s.appendFloat(buf, v.Float), nil
	}
	return nil, s.invalid("cannot show this value of type " + types.SQL(v.Type))
}

func (v *Value) append(buf []byte, bits int) ([]byte, error) {
	switch t, isDecimal := v.Type.(types.Decimal); {
	case isDecimal:
		return decimal.AppendJava(buf, v.Decimal, t.Scale), nil
	case bits > 0:
		return strconv.AppendInt(buf, v.Int, 10), nil
	case v.Type == types.String:
		return append(buf, v.Text...), nil
	case v.Type == types.Boolean:
		return strconv.AppendBool(buf, v.Bool), nil
	case v.Type == types.Double:
		return number.AppendDouble(buf, v.Float), nil
	case v.Type == types.Float:
		return number.AppendFloat(buf, float32(v.Float)), nil
	}
	// Spark prints its internal objects, such as [B@1b6d3586.
	return nil, sparkerr.Unsupported("%%s on a value of type %s; cast it to a string", types.SQL(v.Type))
}

// cut keeps as many UTF-16 units as the precision allows.
func (s *spec) cut(buf []byte) []byte {
	if left := s.precision; left >= 0 {
		for i, r := range vector.AsString(buf) {
			if left == 0 {
				return buf[:i]
			}
			left -= utf16.RuneLen(r)
			if left < 0 {
				return append(buf[:i], '?')
			}
		}
	}
	return buf
}

func (s *spec) group() int {
	if s.has(',') {
		return 3
	}
	return 0
}

// open appends what goes before the digits of a number.
func (s *spec) open(buf []byte, negative bool) []byte {
	switch {
	case negative && s.has('('):
		return append(buf, '(')
	case negative:
		return append(buf, '-')
	case s.has('+'):
		return append(buf, '+')
	case s.has(' '):
		return append(buf, ' ')
	}
	return buf
}

// close ends a number whose digits begin at start, and pads it there with zeros.
func (s *spec) close(buf []byte, start int, negative bool) []byte {
	if negative && s.has('(') {
		buf = append(buf, ')')
	}
	if s.has('0') {
		return insertCopies(buf, start, '0', s.width-len(buf))
	}
	return buf
}

// appendFloat rounds the shortest decimal form of f half up, so that 1.005 becomes 1.01.
func (s *spec) appendFloat(buf []byte, f float64) []byte {
	if math.IsNaN(f) {
		return append(buf, "NaN"...)
	}
	negative := math.Signbit(f)
	buf = s.open(buf, negative)
	if math.IsInf(f, 0) {
		buf = append(buf, "Infinity"...)
		if buf[0] == '(' {
			buf = append(buf, ')')
		}
		return buf
	}
	if s.verb == 'a' {
		return s.appendHexFloat(buf, math.Abs(f))
	}
	start, x, places, scientific := len(buf), floatDigits(f, 0), s.precision, s.verb == 'e'
	if places < 0 {
		places = 6
	}
	if s.verb == 'g' {
		places = max(places, 1) - 1
		x.round(places+1, false)
		scientific = x.point < -3 || x.point > places+1
		if !scientific && x.n > 0 {
			places += 1 - x.point
		}
	}
	exponent := 0
	if scientific && x.n > 0 {
		x.round(places+1, false)
		exponent, x.point = x.point-1, 1
	}
	x.round(x.point+places, false)
	buf = x.appendWhole(buf, 1, s.group())
	if places > 0 || s.has('#') {
		buf = x.appendRange(append(buf, '.'), x.point, x.point+places)
	}
	if scientific {
		buf = append(buf, "e+"...)
		if exponent < 0 {
			buf[len(buf)-1] = '-'
		}
		buf = appendPadded(buf, max(exponent, -exponent), 2)
	}
	return s.close(buf, start, negative)
}
