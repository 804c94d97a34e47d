package datetime

import (
	"encoding/binary"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/word"
)

// layout is a pattern in which everything has a fixed place, such as dd/MM/yyyy HH:mm. Most patterns are.
// It prints by filling in a template, and reads by comparing with it.
type layout struct {
	// template has zeros in place of digits.
	template string
	// limits has a byte for each of the template's that, added to the difference from it, overflows into the top bit unless the text fits.
	limits string
	pairs  []pairAt
	// The fraction of a second has so many digits, from fractionAt on.
	fractionAt, fractionDigits int
}

// pairAt is the place of two digits.
type pairAt struct {
	offset int
	part   part
}

type part uint8

const (
	centuryPart part = iota
	yearPart
	monthPart
	dayPart
	hourPart
	minutePart
	secondPart
)

var pairParts = map[field]part{fieldMonth: monthPart, fieldDay: dayPart,
	fieldHour: hourPart, fieldMinute: minutePart, fieldSecond: secondPart}

// layoutOf returns the layout of as many of the first steps as have one, and the other steps.
func layoutOf(steps []step) (l layout, rest []step) {
	var seen [fieldCount]bool
	for i, s := range steps {
		part, isPair := pairParts[s.field]
		switch at, number := len(l.template), s.kind == numberStep && !seen[s.field]; {
		case s.kind == literalStep && !strings.ContainsAny(s.text, "0123456789"):
			l.template, l.limits = l.template+s.text, l.limits+strings.Repeat("\x7f", len(s.text))
			continue
		case number && isPair && s.count == 2:
			l.pairs = append(l.pairs, pairAt{at, part})
		case number && s.field == fieldYear && s.count == 4:
			l.pairs = append(l.pairs, pairAt{at, centuryPart}, pairAt{at + 2, yearPart})
		case s.kind == fractionStep && s.count <= 6 && l.fractionDigits == 0 && i > 0 && steps[i-1].kind == literalStep:
			l.fractionAt, l.fractionDigits = at, s.count
		default:
			return l, steps[i:]
		}
		seen[s.field] = true
		l.template, l.limits = l.template+strings.Repeat("0", s.count), l.limits+strings.Repeat("\x76", s.count)
	}
	return l, nil
}

// append is for the years from 0 to 9999.
func (l *layout) append(buf []byte, m *moment) []byte {
	year, seconds := uint32(m.year), uint32(uint64(m.ofDay)/uint64(Second))
	values := [8]uint32{year / 100, year % 100, uint32(m.month), uint32(m.day), seconds / 3600, seconds / 60 % 60, seconds % 60}
	buf = append(buf, l.template...)
	text := buf[len(buf)-len(l.template):]
	for _, p := range l.pairs {
		binary.LittleEndian.PutUint16(text[p.offset:p.offset+2], digitPairs[values[p.part&7]&127])
	}
	if fraction := int(m.ofDay % Second); fraction != 0 && l.fractionDigits > 0 {
		appendPadded(text[:l.fractionAt], fraction/powersOf10[6-l.fractionDigits], l.fractionDigits)
	}
	return buf
}

var digitPairs = func() (pairs [128]uint16) {
	for n := range 100 {
		pairs[n] = binary.LittleEndian.Uint16(append2(nil, n))
	}
	return pairs
}()

// read returns a wall-clock time, or false if text is not valid or has any other spelling.
func (l *layout) read(text string) (days, ofDay int64, ok bool) {
	if len(text) != len(l.template) || len(text) < 8 {
		return 0, 0, false
	}
	var misfits uint64
	for i := 0; i < len(text); i += 8 {
		at := min(i, len(text)-8)
		difference := word.Of(text, at) ^ word.Of(l.template, at)
		misfits |= difference + word.Of(l.limits, at) | difference
	}
	values := [8]int{centuryPart: 19, yearPart: 70, monthPart: 1, dayPart: 1}
	for _, p := range l.pairs {
		values[p.part&7] = int(text[p.offset]&15)*10 + int(text[p.offset+1]&15)
	}
	ofDay = int64(values[hourPart]*3600+values[minutePart]*60+values[secondPart]) * Second
	for i := range l.fractionDigits {
		ofDay += int64(text[l.fractionAt+i]&15) * int64(powersOf10[5-i])
	}
	year, month, day := values[centuryPart]*100+values[yearPart], values[monthPart], values[dayPart]
	return Days(year, month, day), ofDay,
		misfits&word.Tops == 0 && ValidDate(year, month, day) && values[hourPart] < 24 && values[minutePart] < 60 && values[secondPart] < 60
}
