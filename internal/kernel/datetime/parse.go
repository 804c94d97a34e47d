package datetime

import (
	"strings"
	"time"
)

// Parser reads by one of Java's patterns: strictly, but in any letter case. Fields that the
// pattern lacks are those of 1970-01-01 00:00:00. It is safe for concurrent use.
type Parser struct {
	pattern string
	steps   []step
	// layout is empty unless it stands for all the steps.
	layout layout
	// legacy, if set, takes the place of both.
	legacy *legacyPattern
}

// NewParser compiles a pattern.
func NewParser(pattern string) (*Parser, error) {
	steps, err := compile(pattern, true)
	if err != nil {
		return nil, err
	}
	p := &Parser{pattern: pattern, steps: steps}
	if l, rest := layoutOf(steps); rest == nil {
		p.layout = l
	}
	return p, nil
}

// String returns the pattern.
func (p *Parser) String() string { return p.pattern }

// Date reads a date. It ignores a time and a zone.
func (p *Parser) Date(text string) (int32, bool) {
	if days, _, ok := p.layout.read(text); ok {
		return int32(days), true
	} else if p.legacy != nil {
		micros, ok := p.legacy.read(text, time.UTC)
		return DateOf(micros, time.UTC), ok
	}
	var r reading
	days, _, ok := r.all(p.steps, text)
	return int32(days), ok && days == int64(int32(days))
}

// Timestamp reads a timestamp, in zone unless the text names its own.
func (p *Parser) Timestamp(text string, zone *time.Location) (int64, bool) {
	if days, ofDay, ok := p.layout.read(text); ok {
		return FromLocal(days*Day+ofDay, zone), true
	} else if p.legacy != nil {
		return p.legacy.read(text, zone)
	}
	var r reading
	days, ofDay, ok := r.all(p.steps, text)
	switch {
	case !ok:
		return 0, false
	case r.zone != nil:
		zone = r.zone
	case r.has(fieldOffset):
		return Micros(days*secondsPerDay+ofDay/Second-int64(r.values[fieldOffset]), ofDay%Second)
	}
	return Instant(days, ofDay, zone)
}

// TimestampNTZ reads a timestamp without a time zone. It ignores a zone in the text.
func (p *Parser) TimestampNTZ(text string) (int64, bool) {
	if days, ofDay, ok := p.layout.read(text); ok {
		return days*Day + ofDay, true
	}
	var r reading
	days, ofDay, ok := r.all(p.steps, text)
	if !ok {
		return 0, false
	}
	return Instant(days, ofDay, time.UTC)
}

// HasZone reports whether text fits the pattern and names a zone or an offset.
func (p *Parser) HasZone(text string) bool {
	var r reading
	_, _, ok := r.all(p.steps, text)
	return ok && (r.zone != nil || r.has(fieldOffset))
}

// reading is the state of one parse.
type reading struct {
	rest   string
	seen   uint32
	values [fieldCount]int
	zone   *time.Location
}

func (r *reading) has(f field) bool { return r.seen&(1<<f) != 0 }

// set fails if the field already has another value.
func (r *reading) set(f field, value int) bool {
	if r.has(f) {
		return r.values[f] == value
	}
	r.seen, r.values[f] = r.seen|1<<f, value
	return true
}

func (r *reading) or(f field, fallback int) int {
	if r.has(f) {
		return r.values[f]
	}
	return fallback
}

// agrees reports whether f is absent or has this value.
func (r *reading) agrees(f field, value int) bool { return r.or(f, value) == value }

func (r *reading) all(steps []step, text string) (days, ofDay int64, ok bool) {
	r.rest = text
	if !r.run(steps) || r.rest != "" {
		return 0, 0, false
	}
	days, validDate := r.date()
	ofDay, validTime := r.clock()
	offset := r.values[fieldOffset]
	return days, ofDay, validDate && validTime && max(offset, -offset) <= maxOffset
}

func (r *reading) run(steps []step) bool {
	for i := range steps {
		ok := true
		switch s := &steps[i]; s.kind {
		case literalStep:
			ok = r.skip(s.text)
		case numberStep:
			ok = r.number(s)
		case nameStep:
			ok = r.name(s)
		case fractionStep:
			n := r.countDigits(s.count)
			ok = n > 0 && r.set(fieldNano, r.take(n)*powersOf10[9-n])
		case zoneStep:
			ok = r.zoneOrOffset(s)
		case optionalStep:
			if before := *r; !r.run(s.inner) {
				*r = before
			}
		}
		if !ok {
			return false
		}
	}
	return true
}

func (r *reading) skip(text string) bool {
	n := len(text)
	if len(r.rest) < n || r.rest[:n] != text && !strings.EqualFold(r.rest[:n], text) {
		return false
	}
	r.rest = r.rest[n:]
	return true
}

func (r *reading) countDigits(most int) int {
	n := 0
	for n < most && n < len(r.rest) && isDigit(r.rest[n]) {
		n++
	}
	return n
}

// take reads n digits. A number too large for any field stays too large.
func (r *reading) take(n int) int {
	value := 0
	for i := range n {
		value = min(value*10+int(r.rest[i]-'0'), 1e12)
	}
	r.rest = r.rest[n:]
	return value
}

// sign reads a sign as 1 or -1, or returns 0.
func (r *reading) sign() int {
	if r.rest == "" || !isSign(r.rest[0]) {
		return 0
	}
	sign := ',' - int(r.rest[0]) // the comma lies between + and - in ASCII
	r.rest = r.rest[1:]
	return sign
}

func (r *reading) number(s *step) bool {
	sign := r.sign()
	n := r.countDigits(s.most + s.reserved)
	if n < s.least || sign < 0 && s.sign == unsigned || sign > 0 && s.sign != plusIfLonger {
		return false
	}
	n = max(s.least, n-s.reserved)
	switch value := r.take(n); {
	case sign < 0:
		return value != 0 && r.set(s.field, -value)
	case s.sign == plusIfLonger && (sign > 0) != (n > s.least):
		return false
	case s.twoDigitYear():
		return r.set(s.field, 2000+value)
	default:
		return r.set(s.field, value)
	}
}

func (r *reading) name(s *step) bool {
	for i, name := range s.names {
		if r.skip(name) {
			return r.set(s.field, i+1)
		}
	}
	return false
}

func (r *reading) zoneOrOffset(s *step) bool {
	var offset int
	var ok bool
	switch {
	case s.letter == 'V':
		return r.namedZone(zoneIDs)
	case s.letter == 'z':
		return r.namedZone(shortZoneNames + s.count/4)
	case s.localized():
		offset, ok = r.localizedOffset(s.count == 1)
	default:
		style := s.offsetStyle()
		if ok = r.skip(style.zero); !ok {
			offset, ok = r.offset(style, 2)
		}
	}
	return ok && r.set(fieldOffset, offset)
}

// offset reads a sign, an hour of hourWidth or two digits, and the parts that style has.
func (r *reading) offset(style offsetStyle, hourWidth int) (int, bool) {
	sign := r.sign()
	n := r.countDigits(2)
	if sign == 0 || n < hourWidth {
		return 0, false
	}
	offset := r.take(n) * 3600
	minute, ok := r.offsetPart(style)
	if ok && style.seconds {
		second, _ := r.offsetPart(style)
		offset += second
	}
	return sign * (offset + minute*60), ok || style.optionalMinute
}

func (r *reading) offsetPart(style offsetStyle) (int, bool) {
	rest, ok := r.rest, true
	if style.colons {
		rest, ok = strings.CutPrefix(rest, ":")
	}
	n, digits := twoDigits(rest)
	if !ok || !digits || n > 59 {
		return 0, false
	}
	r.rest = rest[2:]
	return n, true
}

func (r *reading) localizedOffset(short bool) (int, bool) {
	switch {
	case !r.skip("GMT"):
		return 0, false
	case r.rest == "" || !isSign(r.rest[0]):
		return 0, true
	case short:
		return r.offset(offsetStyle{colons: true, optionalMinute: true, seconds: true}, 1)
	}
	return r.offset(offsetStyle{colons: true, seconds: true}, 2)
}

func (r *reading) namedZone(kind int) bool {
	if r.skip("GMT0") {
		r.zone = time.UTC
		return true
	}
	prefixed := r.skip("UTC") || r.skip("UT") || r.skip("GMT")
	start := r.rest
	if _, ok := r.offset(offsetStyle{colons: true, seconds: true}, 2); ok {
		r.zone = findZone(start[:len(start)-len(r.rest)])
		return r.zone != nil
	}
	r.rest, r.zone = start, time.UTC
	if prefixed {
		return true
	}
	if zone, n := matchRegion(r.rest, kind); zone != nil {
		r.rest, r.zone = r.rest[n:], zone
		return true
	}
	return r.skip("Z")
}

func (r *reading) date() (int64, bool) {
	if r.has(fieldYearOfEra) && r.has(fieldEra) {
		year := r.values[fieldYearOfEra]
		if year < 1 {
			return 0, false
		}
		if r.values[fieldEra] == 1 {
			year = 1 - year
		}
		r.set(fieldYear, year)
	}
	m := moment{year: r.or(fieldYear, 1970), month: r.or(fieldMonth, 1), day: r.or(fieldDay, 1)}
	switch {
	case max(m.year, -m.year) >= 1e9 || !r.has(fieldJulianDay) && !ValidDate(m.year, m.month, m.day):
		return 0, false
	case r.has(fieldJulianDay):
		m.days = int64(r.values[fieldJulianDay] - julianDayOf1970)
	case r.has(fieldDayOfYear):
		m.days = Days(m.year, 1, r.values[fieldDayOfYear])
	default:
		return Days(m.year, m.month, m.day), true
	}
	m.year, m.month, m.day = Civil(m.days)
	return m.days, r.agrees(fieldYear, m.year) && r.agrees(fieldMonth, m.month) && r.agrees(fieldDay, m.day) &&
		r.agrees(fieldDayOfYear, m.get(fieldDayOfYear))
}

// fromOne moves an hour that counts from 1 to limit into the field that counts from 0.
func (r *reading) fromOne(from, to field, limit int) bool {
	hour := r.values[from]
	return !r.has(from) || hour >= 1 && hour <= limit && r.set(to, hour%limit)
}

func (r *reading) clock() (int64, bool) {
	if !r.fromOne(fieldHourFrom1, fieldHour, 24) || !r.fromOne(fieldHalfDayHourFrom1, fieldHalfDayHour, 12) {
		return 0, false
	}
	ofHalfDay, minute, second := r.values[fieldHalfDayHour], r.values[fieldMinute], r.values[fieldSecond]
	hour := r.or(fieldHour, (r.or(fieldHalfDay, 1)-1)*12+ofHalfDay)
	ok := uint(hour) < 24 && uint(ofHalfDay) < 12 && uint(minute) < 60 && uint(second) < 60 &&
		r.agrees(fieldHalfDay, hour/12+1) && r.agrees(fieldHalfDayHour, hour%12)
	return int64(hour*3600+minute*60+second)*Second + int64(r.values[fieldNano]/1000), ok
}
