package datetime

import (
	"time"

	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Formatter prints by one of Java's patterns. It is safe for concurrent use.
type Formatter struct {
	steps []step
	// layout stands for the steps before rest.
	layout   layout
	rest     []step
	dateOnly bool
	// legacy, if set, takes the place of the rest.
	legacy *legacyPattern
}

// NewFormatter compiles a pattern for values of type t: a date, or either timestamp.
// Optional sections that need a field that t lacks are left out.
func NewFormatter(pattern string, t types.Type) (*Formatter, error) {
	steps, err := compile(pattern, false)
	if err != nil {
		return nil, err
	}
	limit := fieldCount
	switch t {
	case types.Date:
		limit = fieldHalfDay
	case types.TimestampNTZ:
		limit = fieldOffset
	}
	steps, missing := flatten(steps, limit)
	if missing != 0 {
		return nil, sparkerr.New("INVALID_DATETIME_PATTERN.ILLEGAL_CHARACTER",
			"The letter %c of the pattern '%s' does not apply to the type %s.", missing, pattern, types.SQL(t))
	}
	_, timeLetter := flatten(steps, fieldHalfDay)
	f := &Formatter{steps: steps, dateOnly: timeLetter == 0}
	f.layout, f.rest = layoutOf(steps)
	return f, nil
}

// DateOnly reports whether f prints every time of a day alike.
func (f *Formatter) DateOnly() bool { return f.dateOnly }

// flatten resolves optional sections, or returns a letter whose field is not below limit.
func flatten(steps []step, limit field) (flat []step, missing byte) {
	for _, s := range steps {
		switch {
		case s.kind == optionalStep:
			inner, _ := flatten(s.inner, limit)
			flat = append(flat, inner...)
		case s.field >= limit:
			return nil, s.letter
		default:
			flat = append(flat, s)
		}
	}
	return flat, 0
}

// moment is a wall-clock time.
type moment struct {
	days, ofDay      int64
	year, month, day int
}

// AppendDate appends a date.
func (f *Formatter) AppendDate(buf []byte, days int32) []byte {
	return f.append(buf, moment{days: int64(days)}, 0, time.UTC)
}

// Append appends a timestamp as clocks in zone show it.
func (f *Formatter) Append(buf []byte, micros int64, zone *time.Location) []byte {
	days, ofDay := wallClock(micros, zone)
	return f.append(buf, moment{days: days, ofDay: ofDay}, FloorDiv(micros, Second), zone)
}

func (f *Formatter) append(buf []byte, m moment, seconds int64, zone *time.Location) []byte {
	m.year, m.month, m.day = Civil(m.days)
	if f.legacy != nil {
		return f.legacy.append(buf, m, seconds, zone)
	}
	steps := f.steps
	if uint(m.year) <= 9999 {
		buf, steps = f.layout.append(buf, &m), f.rest
	}
	for i := range steps {
		switch s := &steps[i]; s.kind {
		case numberStep:
			buf = s.appendNumber(buf, m.get(s.field))
		case nameStep:
			buf = append(buf, s.names[m.get(s.field)-1]...)
		case fractionStep:
			buf = appendPadded(buf, m.get(fieldNano)/powersOf10[9-s.count], s.count)
		case zoneStep:
			buf = s.appendZone(buf, seconds, zone)
		default:
			buf = append(buf, s.text...)
		}
	}
	return buf
}

var powersOf10 = [...]int{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

func (m *moment) get(f field) int {
	switch hour := int(m.ofDay / Hour); f {
	case fieldEra:
		return min(max(m.year, 0), 1) + 1
	case fieldYear:
		return m.year
	case fieldYearOfEra:
		return max(m.year, 1-m.year)
	case fieldQuarter:
		return (m.month + 2) / 3
	case fieldMonth:
		return m.month
	case fieldDay:
		return m.day
	case fieldDayOfYear:
		return int(m.days-Days(m.year, 1, 1)) + 1
	case fieldWeekday:
		return int(Weekday(m.days)) + 1
	case fieldWeekOfMonth:
		return (m.day + 6) / 7
	case fieldJulianDay:
		return int(m.days) + julianDayOf1970
	case fieldHalfDay:
		return hour/12 + 1
	case fieldHour:
		return hour
	case fieldHourFrom1:
		return (hour+23)%24 + 1
	case fieldHalfDayHour:
		return hour % 12
	case fieldHalfDayHourFrom1:
		return (hour+11)%12 + 1
	case fieldMinute:
		return int(m.ofDay / Minute % 60)
	case fieldSecond:
		return int(m.ofDay / Second % 60)
	default:
		return int(m.ofDay%Second) * 1000
	}
}

// julianDayOf1970 is in the modified count, which starts in 1858.
const julianDayOf1970 = 40587

func (s *step) twoDigitYear() bool { return s.letter == 'y' && s.count == 2 }

func (s *step) appendNumber(buf []byte, n int) []byte {
	switch {
	case s.twoDigitYear():
		n = max(n, -n) % 100
	case n < 0:
		buf, n = append(buf, '-'), -n
	case s.sign == plusIfLonger && n >= powersOf10[s.least]:
		buf = append(buf, '+')
	}
	return appendPadded(buf, n, s.least)
}

func (s *step) appendZone(buf []byte, seconds int64, zone *time.Location) []byte {
	switch s.letter {
	case 'V':
		return append(buf, ZoneID(zone)...)
	case 'z':
		return append(buf, zoneName(zone, seconds, s.count == 4)...)
	}
	if zone == time.UTC && s.letter == 'X' {
		return append(buf, 'Z')
	}
	offset, style, hourWidth := offsetAt(seconds, zone), s.offsetStyle(), 2
	if s.localized() {
		buf, style = append(buf, "GMT"...), offsetStyle{colons: true, optionalMinute: s.count == 1, seconds: true}
		hourWidth = min(s.count, 2)
	}
	if !style.seconds {
		offset -= offset % 60
	}
	if offset == 0 {
		return append(buf, style.zero...)
	}
	buf, offset = appendSign(buf, offset)
	buf = appendPadded(buf, int(offset/3600), hourWidth)
	if !style.optionalMinute || offset%3600 != 0 {
		buf = style.appendPart(buf, offset/60%60)
	}
	if offset%60 != 0 {
		buf = style.appendPart(buf, offset%60)
	}
	return buf
}

func (style offsetStyle) appendPart(buf []byte, n int64) []byte {
	if style.colons {
		buf = append(buf, ':')
	}
	return append2(buf, int(n))
}
