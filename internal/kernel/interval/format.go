// Package interval parses and prints Spark's three interval types.
package interval

import (
	"strconv"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// The lengths of the day-time units, in microseconds.
const (
	MicrosPerSecond = 1_000_000
	MicrosPerMinute = 60 * MicrosPerSecond
	MicrosPerHour   = 60 * MicrosPerMinute
	MicrosPerDay    = 24 * MicrosPerHour
)

var units = [...]struct {
	name string
	size uint64 // in months or microseconds
	// separator comes before the unit's field, unless that is the first.
	separator byte
}{
	types.Year:   {"YEAR", 12, 0},
	types.Month:  {"MONTH", 1, '-'},
	types.Day:    {"DAY", MicrosPerDay, 0},
	types.Hour:   {"HOUR", MicrosPerHour, ' '},
	types.Minute: {"MINUTE", MicrosPerMinute, ':'},
	types.Second: {"SECOND", MicrosPerSecond, ':'},
}

// Size returns the length of u: in months for a year or month, and otherwise in microseconds.
func Size(u types.Unit) int64 { return int64(units[u].size) }

// AppendYearMonth appends a text such as INTERVAL '1-2' YEAR TO MONTH.
func AppendYearMonth(buf []byte, months int32, t types.YearMonthInterval) []byte {
	return appendLiteral(buf, int64(months), t.Start, t.End)
}

// AppendDayTime appends a text such as INTERVAL '1 02:03' DAY TO MINUTE.
func AppendDayTime(buf []byte, micros int64, t types.DayTimeInterval) []byte {
	return appendLiteral(buf, micros, t.Start, t.End)
}

func appendLiteral(buf []byte, value int64, start, end types.Unit) []byte {
	buf, rest := appendSign(append(buf, "INTERVAL '"...), value)
	for u := start; u <= end; u++ {
		if u > start {
			buf = append(buf, units[u].separator)
		}
		field := rest / units[u].size
		if u >= types.Hour && field < 10 {
			buf = append(buf, '0')
		}
		buf, rest = strconv.AppendUint(buf, field, 10), rest%units[u].size
	}
	if end == types.Second {
		buf = appendFraction(buf, rest)
	}
	buf = append(append(buf, "' "...), units[start].name...)
	if end != start {
		buf = append(append(buf, " TO "...), units[end].name...)
	}
	return buf
}

func appendSign(buf []byte, value int64) (_ []byte, magnitude uint64) {
	if value < 0 {
		return append(buf, '-'), -uint64(value)
	}
	return buf, uint64(value)
}

func appendFraction(buf []byte, micros uint64) []byte {
	if micros > 0 {
		buf = append(buf, '.')
	}
	for place := uint64(MicrosPerSecond / 10); micros > 0; place /= 10 {
		buf, micros = append(buf, byte('0'+micros/place)), micros%place
	}
	return buf
}

// AppendCalendar appends a text such as "1 years 2 days 3.5 seconds".
func AppendCalendar(buf []byte, v vector.Interval) []byte {
	if v == (vector.Interval{}) {
		return append(buf, "0 seconds"...)
	}
	field := func(n int64, name string) {
		if n != 0 {
			buf = append(strconv.AppendInt(buf, n, 10), name...)
		}
	}
	field(int64(v.Months/12), " years ")
	field(int64(v.Months%12), " months ")
	field(int64(v.Days), " days ")
	field(v.Micros/MicrosPerHour, " hours ")
	field(v.Micros%MicrosPerHour/MicrosPerMinute, " minutes ")
	if v.Micros%MicrosPerMinute == 0 {
		return buf[:len(buf)-1]
	}
	buf, micros := appendSign(buf, v.Micros%MicrosPerMinute)
	buf = strconv.AppendUint(buf, micros/MicrosPerSecond, 10)
	return append(appendFraction(buf, micros%MicrosPerSecond), " seconds"...)
}
