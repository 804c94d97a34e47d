package datetime

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/iskra-data/iskra/sparkerr"
)

// MaxPatternLength bounds a pattern, and so the nesting of its optional sections.
const MaxPatternLength = 4096

// step is one item of a pattern: a run of one letter, a literal, or an optional section.
type step struct {
	kind   stepKind
	letter byte
	count  int
	field  field
	text   string   // of a literal
	names  []string // of a named field, from the value 1
	inner  []step   // of an optional section

	// A number has from least to most digits, and leaves reserved digits for the numbers right after it.
	least, most, reserved int
	sign                  signStyle
}

type stepKind uint8

const (
	literalStep stepKind = iota
	numberStep
	nameStep
	fractionStep
	zoneStep
	optionalStep
)

type signStyle uint8

const (
	unsigned     signStyle = iota
	minusOnly              // a sign if negative
	plusIfLonger           // also a sign if longer than its least width
)

type field uint8

const (
	fieldEra field = iota // 1 is BC
	fieldYear
	fieldYearOfEra
	fieldQuarter
	fieldMonth
	fieldDay
	fieldDayOfYear
	fieldWeekday // 1 is Sunday
	fieldWeekOfMonth
	fieldJulianDay
	fieldHalfDay // 1 is AM; the first field of the time of day
	fieldHour
	fieldHourFrom1
	fieldHalfDayHour
	fieldHalfDayHourFrom1
	fieldMinute
	fieldSecond
	fieldNano
	fieldOffset
	fieldCount
)

var (
	letterFields = [256]field{
		'G': fieldEra, 'y': fieldYear, 'Q': fieldQuarter, 'q': fieldQuarter, 'M': fieldMonth, 'L': fieldMonth,
		'd': fieldDay, 'D': fieldDayOfYear, 'E': fieldWeekday, 'F': fieldWeekOfMonth, 'g': fieldJulianDay,
		'a': fieldHalfDay, 'H': fieldHour, 'k': fieldHourFrom1, 'K': fieldHalfDayHour, 'h': fieldHalfDayHourFrom1,
		'm': fieldMinute, 's': fieldSecond, 'S': fieldNano,
	}
	// fieldNames holds a field's short names and its long ones.
	fieldNames = map[field][2][]string{
		fieldEra:     {{"BC", "AD"}, {"Before Christ", "Anno Domini"}},
		fieldQuarter: {{"Q1", "Q2", "Q3", "Q4"}, {"1st quarter", "2nd quarter", "3rd quarter", "4th quarter"}},
		fieldMonth: {
			{"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"},
			{"January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November", "December"},
		},
		fieldWeekday: {
			{"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"},
			{"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"},
		},
		fieldHalfDay: {{"AM", "PM"}},
	}
)

// compiler turns one of Java's DateTimeFormatter patterns into steps.
type compiler struct {
	pattern, rest   string
	parsing, hasEra bool
}

func compile(pattern string, parsing bool) ([]step, error) {
	if len(pattern) > MaxPatternLength {
		return nil, sparkerr.Unsupported("datetime patterns of more than %d bytes", MaxPatternLength)
	}
	c := compiler{pattern: pattern, rest: pattern, parsing: parsing}
	letters := unquotedText(pattern)
	c.hasEra = strings.Contains(letters, "G")
	if i := strings.IndexAny(letters, "YWwuec"); i >= 0 {
		return nil, c.invalid(weekBased, fmt.Sprintf("the week-based letter %c is not allowed; use extract instead", letters[i]))
	}
	if i := strings.IndexAny(letters, "EFqQ"); i >= 0 && parsing {
		return nil, c.invalid(illegalLetter, fmt.Sprintf("the letter %c is only for formatting", letters[i]))
	}
	if i := strings.IndexAny(letters, "ABnNp"); i >= 0 {
		return nil, c.invalid(illegalLetter, fmt.Sprintf("the letter %c is not allowed", letters[i]))
	}
	return c.section(false)
}

// HasWords reports whether a pattern has a field that is spelled in a language, such as the name of a month.
func HasWords(pattern string) bool { return wordFields.MatchString(unquotedText(pattern)) }

var wordFields = regexp.MustCompile(`MMM|LLL|QQQ|qqq|[EGaz]`)

// unquotedText returns the parts of a pattern that are outside quotes, joined by spaces.
func unquotedText(pattern string) string {
	var parts []string
	for i, part := range strings.Split(pattern, "'") {
		if i%2 == 0 {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, " ")
}

const (
	badPattern    = "INVALID_DATETIME_PATTERN.WITH_SUGGESTION"
	illegalLetter = "INVALID_DATETIME_PATTERN.ILLEGAL_CHARACTER"
	weekBased     = "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_WEEK_BASED_PATTERN"
)

// invalid reports a bad pattern. One that Spark 2 took, with SimpleDateFormat, has a condition of its own.
func (c *compiler) invalid(condition sparkerr.Condition, reason string) error {
	letters := unquotedText(c.pattern)
	unknown := func(r rune) bool {
		return r < 0x80 && isLetter(byte(r)) && !strings.ContainsRune("GyMdkHmsSEDFwWahKzZYuXL", r)
	}
	if !strings.ContainsFunc(letters, unknown) && !strings.Contains(letters, "XXXX") && strings.Count(c.pattern, "'")%2 == 0 {
		condition = "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION"
	}
	return sparkerr.New(condition, "The datetime pattern '%s' is not valid: %s.", c.pattern, reason)
}

func isLetter(b byte) bool { return b|0x20-'a' < 26 }

// section reads up to the bracket that closes an optional section, or to the end.
func (c *compiler) section(optional bool) ([]step, error) {
	var steps []step
	for c.rest != "" {
		var s step
		var err error
		switch b := c.rest[0]; {
		case isLetter(b):
			s, err = c.letters()
		case b == '\'':
			s.text, err = c.quoted()
		case b == '[':
			c.rest, s.kind = c.rest[1:], optionalStep
			s.inner, err = c.section(true)
		case b == ']' && optional:
			c.rest = c.rest[1:]
			return reserveDigits(steps), nil
		case strings.IndexByte("]{}#", b) >= 0:
			err = c.invalid(badPattern, fmt.Sprintf("put %c in single quotes", b))
		default:
			s.text, c.rest = c.rest[:1], c.rest[1:]
		}
		if err != nil {
			return nil, err
		}
		if last := len(steps) - 1; last >= 0 && s.kind == literalStep && steps[last].kind == literalStep {
			steps[last].text += s.text
		} else {
			steps = append(steps, s)
		}
	}
	return reserveDigits(steps), nil
}

func (c *compiler) quoted() (string, error) {
	for i := 1; i < len(c.rest); i++ {
		if strings.HasPrefix(c.rest[i:], "''") {
			i++
		} else if c.rest[i] == '\'' {
			text := c.rest[1:i]
			c.rest = c.rest[i+1:]
			if text == "" {
				return "'", nil
			}
			return strings.ReplaceAll(text, "''", "'"), nil
		}
	}
	return "", c.invalid(badPattern, "a quote is not closed")
}

// reserveDigits lets a number of any width leave room for the fixed ones after it, as in yyyyMMdd.
func reserveDigits(steps []step) []step {
	var first *step
	for i := range steps {
		switch s := &steps[i]; {
		case s.kind != numberStep && (s.kind != fractionStep || s.count > 1):
			first = nil
		case first != nil && s.least == s.most && s.sign == unsigned:
			first.reserved += s.most
		default:
			if first != nil {
				first.reserved = 0
			}
			first = s
		}
	}
	return steps
}

func (c *compiler) letters() (step, error) {
	letter := c.rest[0]
	rest := strings.TrimLeft(c.rest, c.rest[:1])
	n := len(c.rest) - len(rest)
	c.rest = rest
	s := step{kind: numberStep, letter: letter, count: n, field: letterFields[letter], least: n, most: n}
	var valid bool
	switch letter {
	case 'y':
		valid = n <= 6
		if c.hasEra {
			s.field = fieldYearOfEra
		}
		if n >= 4 {
			s.most, s.sign = 19, plusIfLonger
		} else if n != 2 {
			s.most, s.sign = 19, minusOnly
		}
	case 'M', 'L', 'Q', 'q':
		valid = n <= 4
		if n >= 3 {
			s.kind = nameStep
		}
	case 'G', 'E':
		s.kind, valid = nameStep, n <= 4
	case 'a':
		s.kind, valid = nameStep, n == 1
	case 'd', 'H', 'k', 'K', 'h', 'm', 's':
		valid = n <= 2
	case 'D':
		s.most, valid = 3, n <= 3
	case 'F':
		valid = n == 1
	case 'g':
		s.most, s.sign, valid = 19, minusOnly, n <= 19
	case 'S':
		s.kind, valid = fractionStep, n <= 9
	case 'V', 'z', 'O', 'X', 'x', 'Z':
		s.kind, s.field = zoneStep, fieldOffset
		valid = strings.Contains(zoneLetterCounts[letter], fmt.Sprint(min(n, 6)))
	case 'v':
		if n == 1 || n == 4 {
			return s, sparkerr.Unsupported("the letter v in a datetime pattern")
		}
	default:
		return s, c.invalid(badPattern, fmt.Sprintf("the letter %c is not allowed; put text in single quotes", letter))
	}
	switch {
	case !valid:
		return s, c.invalid(badPattern, fmt.Sprintf("the letter %c cannot be written %d times", letter, n))
	case s.kind == nameStep:
		s.names = fieldNames[s.field][n/4]
	case s.kind == numberStep && n == 1:
		s.most, s.sign = 19, minusOnly
	}
	return s, nil
}

var zoneLetterCounts = map[byte]string{'V': "2", 'z': "1234", 'O': "14", 'X': "12345", 'x': "12345", 'Z': "12345"}

// offsetStyle is how the letters X, x and Z write an offset.
type offsetStyle struct {
	zero                            string
	colons, optionalMinute, seconds bool
}

func (s *step) offsetStyle() offsetStyle {
	style := offsetStyle{zero: "Z", colons: s.count == 3 || s.count == 5, optionalMinute: s.count == 1, seconds: s.count >= 4}
	switch {
	case s.letter == 'Z' && s.count < 4:
		return offsetStyle{zero: "+0000"}
	case s.letter != 'x':
	case style.colons:
		style.zero = "+00:00"
	case style.optionalMinute:
		style.zero = "+00"
	default:
		style.zero = "+0000"
	}
	return style
}

// localized reports whether s writes an offset after GMT.
func (s *step) localized() bool { return s.letter == 'O' || s.letter == 'Z' && s.count == 4 }
