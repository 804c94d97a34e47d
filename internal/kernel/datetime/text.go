package datetime

import (
	"encoding/binary"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/kernel/number"
)

func isDigit(b byte) bool { return b-'0' <= 9 }

func isSign(b byte) bool { return b == '+' || b == '-' }

func twoDigits(s string) (int, bool) {
	if len(s) < 2 || !isDigit(s[0]) || !isDigit(s[1]) {
		return 0, false
	}
	return int(s[0]-'0')*10 + int(s[1]-'0'), true
}

// scanner reads a text from the left. Once it has failed, it stays so.
type scanner struct {
	rest   string
	failed bool
}

func (s *scanner) skip(b byte) bool {
	if s.rest == "" || s.rest[0] != b {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) number(least, most int) int {
	n, i := 0, 0
	for ; i < len(s.rest) && isDigit(s.rest[i]); i++ {
		n = n*10 + int(s.rest[i]-'0')
	}
	s.rest, s.failed = s.rest[i:], s.failed || i < least || i > most
	return n
}

// date reads [+-]yyyy[-m[-d]]. Only after the day may anything follow.
func (s *scanner) date(yearDigits int) int64 {
	negative := s.skip('-')
	if !negative {
		s.skip('+')
	}
	year, month, day, whole := s.number(4, yearDigits), 1, 1, false
	if negative {
		year = -year
	}
	if s.skip('-') {
		month = s.number(1, 2)
		whole = s.skip('-')
		if whole {
			day = s.number(1, 2)
		}
	}
	s.failed = s.failed || !whole && s.rest != "" || !ValidDate(year, month, day)
	return Days(year, month, day)
}

// clock reads h[:m[:s[.fraction]]] as microseconds. Only after the seconds may anything follow.
func (s *scanner) clock() int64 {
	hour, minute, second, fraction, whole := s.number(1, 2), 0, 0, int64(0), false
	if s.skip(':') {
		minute = s.number(1, 2)
		whole = s.skip(':')
		if whole {
			second = s.number(1, 2)
		}
	}
	if whole && s.skip('.') {
		for unit := Second / 10; s.rest != "" && isDigit(s.rest[0]); unit /= 10 {
			fraction, s.rest = fraction+int64(s.rest[0]-'0')*unit, s.rest[1:]
		}
	}
	s.failed = s.failed || !whole && s.rest != "" || hour > 23 || minute > 59 || second > 59
	return int64(hour*3600+minute*60+second)*Second + fraction
}

// ParseDate reads a date as a cast does: yyyy, yyyy-m or yyyy-m-d, and after the last
// a space or T and anything at all.
func ParseDate(text string) (int32, bool) {
	if days, ok := ScanDate(text); ok {
		return days, true
	}
	s := scanner{rest: number.Trim(text)}
	days := s.date(7)
	if s.failed || s.rest != "" && s.rest[0] != ' ' && s.rest[0] != 'T' || days != int64(int32(days)) {
		return 0, false
	}
	return int32(days), true
}

// stamp is the parts of a timestamp's text.
type stamp struct {
	days, ofDay int64
	timeOnly    bool
	zone        *time.Location // nil if the text names none
}

func scanTimestamp(text string) (t stamp, ok bool) {
	s := scanner{rest: number.Trim(text)}
	// Spark takes a leading T only as the very first byte, before trimming.
	t.timeOnly = text != "" && text[0] == 'T' && s.skip('T') || len(s.rest) > 2 && (s.rest[1] == ':' || s.rest[2] == ':')
	if !t.timeOnly {
		t.days = s.date(6)
		if s.rest == "" {
			return t, !s.failed
		}
		if !s.skip(' ') && !s.skip('T') {
			return t, false
		}
	}
	t.ofDay = s.clock()
	if s.failed || s.rest == "" {
		return t, !s.failed
	}
	if s.rest == "Z" {
		t.zone = time.UTC
	} else {
		t.zone = findZone(number.Trim(s.rest))
	}
	return t, t.zone != nil
}

// ParseTimestamp reads a timestamp as a cast does, in zone unless the text names its own.
// A time with no date is today's.
func ParseTimestamp(text string, zone *time.Location) (int64, bool) {
	if micros, ok := ScanTimestamp(text, zone); ok {
		return micros, true
	}
	t, ok := scanTimestamp(text)
	if !ok {
		return 0, false
	}
	if t.zone != nil {
		zone = t.zone
	}
	if t.timeOnly {
		t.days = int64(DateOf(time.Now().UnixMicro(), zone))
	}
	return Instant(t.days, t.ofDay, zone)
}

// ParseTimestampNTZ reads a timestamp without a time zone as a cast does. It ignores a zone in the text.
func ParseTimestampNTZ(text string) (int64, bool) {
	if micros, _, ok := ScanClock(text); ok {
		return micros, true
	}
	t, ok := scanTimestamp(text)
	if !ok || t.timeOnly {
		return 0, false
	}
	return Instant(t.days, t.ofDay, time.UTC)
}

// HasZone reports whether text is a timestamp that names its zone.
func HasZone(text string) bool {
	if _, utc, ok := ScanClock(text); ok {
		return utc
	}
	t, ok := scanTimestamp(text)
	return ok && t.zone != nil
}

// Special returns the instant for the words epoch, now, today, yesterday and tomorrow,
// which a literal may hold. All but now may be followed by a zone, which has no effect.
func Special(text string, now time.Time, zone *time.Location) (int64, bool) {
	word, rest, ok := specialWord(text)
	switch today := DateOf(now.UnixMicro(), zone); {
	case !ok:
	case word == "now":
		return now.UnixMicro(), rest == ""
	case word == "epoch":
		return 0, true
	case word == "today":
		return StartOfDay(today, zone)
	case word == "yesterday":
		return StartOfDay(today-1, zone)
	case word == "tomorrow":
		return StartOfDay(today+1, zone)
	}
	return 0, false
}

// SpecialDate is Special for a date.
func SpecialDate(text string, now time.Time, zone *time.Location) (int32, bool) {
	micros, ok := Special(text, now, zone)
	if micros == 0 {
		return 0, ok
	}
	return DateOf(micros, zone), ok
}

// SpecialNTZ is Special for a timestamp without a time zone.
func SpecialNTZ(text string, now time.Time, zone *time.Location) (int64, bool) {
	if word, rest, _ := specialWord(text); word == "now" {
		return ToLocal(now.UnixMicro(), zone), rest == ""
	}
	days, ok := SpecialDate(text, now, zone)
	return int64(days) * Day, ok
}

func specialWord(text string) (word, rest string, ok bool) {
	text = number.Trim(text)
	i := 0
	for i < len(text) && text[i]|0x20-'a' < 26 {
		i++
	}
	word, rest = strings.ToLower(text[:i]), number.Trim(text[i:])
	return word, rest, i > 0 && (rest == "" || findZone(rest) != nil)
}

func append2(buf []byte, n int) []byte { return append(buf, byte('0'+n/10), byte('0'+n%10)) }

// appendPadded appends n, which is not negative, with at least width digits.
func appendPadded(buf []byte, n, width int) []byte {
	switch {
	case width == 2 && n < 100:
		return append2(buf, n)
	case width == 4 && n < 10000:
		return append2(append2(buf, n/100), n%100)
	}
	for rest := n / 10; width > 1; rest, width = rest/10, width-1 {
		if rest == 0 {
			buf = append(buf, '0')
		}
	}
	return strconv.AppendInt(buf, int64(n), 10)
}

// triple returns a word such as 23:59:59.
func triple(a, b, c int, separator uint64) uint64 {
	return uint64(digitPairs[a&127]) | uint64(digitPairs[b&127])<<24 | uint64(digitPairs[c&127])<<48 | separator*(1<<16|1<<40)
}

// AppendDate appends a date as a cast prints it.
func AppendDate(buf []byte, days int32) []byte {
	year, month, day := Civil(int64(days))
	if uint(year) <= 9999 {
		le := binary.LittleEndian
		buf = le.AppendUint16(buf, digitPairs[year/100])
		return le.AppendUint64(buf, triple(year%100, month, day, '-'))
	}
	if year < 0 {
		buf, year = append(buf, '-'), -year
	} else {
		buf = append(buf, '+')
	}
	buf = append(appendPadded(buf, year, 4), '-')
	return append2(append(append2(buf, month), '-'), day)
}

// AppendTimestamp appends a timestamp as a cast prints it, with no trailing zeros in the fraction.
func AppendTimestamp(buf []byte, micros int64, zone *time.Location) []byte {
	days, ofDay := wallClock(micros, zone)
	seconds, fraction := int(ofDay/Second), int(ofDay%Second)
	buf = binary.LittleEndian.AppendUint64(append(AppendDate(buf, int32(days)), ' '), triple(seconds/3600, seconds/60%60, seconds%60, ':'))
	if fraction == 0 {
		return buf
	}
	buf = append2(append2(append2(append(buf, '.'), fraction/10000), fraction/100%100), fraction%100)
	for buf[len(buf)-1] == '0' {
		buf = buf[:len(buf)-1]
	}
	return buf
}
