package detect

import (
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/kernel/csv"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/vector"
)

func classifyDate(text string, buf []byte) (fits Reading, shown traits) {
	if len(text) >= len("yyyy-MM-dd") && text[4] == '-' && text[7] == '-' {
		if _, ok := datetime.ParseTimestampNTZ(text); ok && len(text) > len("yyyy-MM-dd") {
			return dates, clock
		} else if ok {
			return dates, 0
		}
	}
	first, shown, ok := respellDate(buf, text, DayFirst)
	if ok {
		fits = DayFirst
	}
	second, also, ok := respellDate(first[len(first):], text, MonthFirst)
	if ok {
		fits, shown = fits|MonthFirst, shown|also
		if fits == dates && string(first) != string(second) {
			shown |= Twofold
		}
	}
	return fits, shown | Untidy
}

// datePart is a number or the name of a month.
type datePart struct {
	value  int
	digits int // 0 for a name
}

// cutDate reads three parts such as 31/1/2024 or Jan 31st, 2024. It returns the first character between them.
func cutDate(text string) (parts [3]datePart, between byte, rest string, ok bool) {
	if day, after := cutLetters(text); len(day) >= 3 && nameIndex(day, 0, 7, func(i int) string { return time.Weekday(i).String() }) >= 0 {
		text = strings.TrimLeft(after, ", ")
	}
	for i := range parts {
		if i > 0 {
			after := strings.TrimLeft(text, "/-., ")
			if len(after) == len(text) || parts[0].digits > 0 && parts[1].digits > 0 && text[0] != between {
				return parts, 0, "", false
			}
			if i == 1 {
				between = text[0]
			}
			text = after
		}
		var digits, word string
		digits, text = cutDigits(text)
		if digits == "" {
			word, text = cutLetters(text)
			parts[i].value = nameIndex(word, 1, 13, func(i int) string { return time.Month(i).String() })
			if parts[i].value < 0 {
				return parts, 0, "", false
			}
			continue
		}
		n, _ := csv.ParseInt(digits)
		parts[i] = datePart{int(n), len(digits)}
		if word, after := cutLetters(text); word == "st" || word == "nd" || word == "rd" || word == "th" {
			text = after
		}
	}
	return parts, between, text, true
}

func cutLetters(text string) (word, rest string) {
	i := 0
	for i < len(text) && text[i]|0x20-'a' < 26 {
		i++
	}
	return text[:i], text[i:]
}

// nameIndex returns the number whose name starts with word, of three letters or more, or -1.
func nameIndex(word string, from, to int, name func(int) string) int {
	for i := from; i < to && len(word) >= 3; i++ {
		if full := name(i); len(word) <= len(full) && strings.EqualFold(word, full[:len(word)]) {
			return i
		}
	}
	return -1
}

// respellDate appends a date, with its time if it has one, in the form that a cast reads.
func respellDate(buf []byte, text string, order Reading) (_ []byte, shown traits, ok bool) {
	parts, between, rest, ok := cutDate(text)
	day, month, year := parts[0], parts[1], parts[2]
	named := parts[0].digits == 0 || parts[1].digits == 0
	switch {
	case !ok || !named && (between == ' ' || between == ','):
		return buf, 0, false
	case parts[0].digits == 4:
		year, day = day, year
	case parts[0].digits == 0, !named && order == MonthFirst && between != '.':
		day, month = month, day
	}
	// 1.2.10 and 12-10-11 are more often versions and codes.
	if year.digits == 2 && (named || between == '/' || between == '.' && day.digits == 2 && month.digits == 2) {
		year, shown = datePart{2000 + year.value, 4}, shortYear
	}
	if year.digits != 4 || day.digits == 0 || day.digits > 2 || month.digits > 2 ||
		!datetime.ValidDate(year.value, month.value, day.value) {
		return buf, 0, false
	}
	start := len(buf)
	buf = datetime.AppendDate(buf, int32(datetime.Days(year.value, month.value, day.value)))
	if rest == "" {
		return buf, shown, true
	}
	if buf, ok = appendClock(append(buf, ' '), strings.TrimLeft(rest, "T, ")); ok {
		_, ok = datetime.ParseTimestampNTZ(vector.AsString(buf[start:]))
	}
	return buf, shown | clock, ok
}

// appendClock appends a time such as 9:05 PM with 24 hours and with seconds, and then any zone.
func appendClock(buf []byte, text string) ([]byte, bool) {
	digits, text := cutDigits(text)
	hour, ok := csv.ParseInt(digits)
	zone := strings.TrimLeft(text, "0123456789:.")
	minutes := text[:len(text)-len(zone)]
	zone = strings.TrimLeft(zone, " \u202f")
	if half, after := cutLetters(zone); strings.EqualFold(half, "am") || strings.EqualFold(half, "pm") {
		ok = ok && hour <= 12
		hour, zone = hour%12, after
		if half[0]|0x20 == 'p' {
			hour += 12
		}
	}
	buf = append(append(buf, byte('0'+hour/10%10), byte('0'+hour%10)), minutes...)
	if len(minutes) == len(":00") {
		buf = append(buf, ":00"...)
	}
	return append(buf, zone...), ok && hour < 24 && strings.HasPrefix(minutes, ":")
}
