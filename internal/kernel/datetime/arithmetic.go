package datetime

import (
	"math"
	"time"

	"github.com/iskra-data/iskra/internal/vector"
)

// AddMonths moves a date by months, to the last day of the month where that is too short.
func AddMonths(days, months int64) int64 {
	year, month, day := Civil(days)
	count := uint64(months + int64(year+eras)*12 + int64(month-1))
	year, month = int(count/12)-eras, int(count%12)+1
	return Days(year, month, min(day, MonthLength(year, month)))
}

// moveClock changes the wall-clock time of an instant in seconds. If clocks showed the new time
// twice, the instant keeps its offset.
func moveClock(seconds int64, zone *time.Location, move func(local int64) int64) int64 {
	offset := offsetAt(seconds, zone)
	local := move(seconds + offset)
	if offsetAt(local-offset, zone) != offset {
		offset = offsetForLocal(local, zone)
	}
	return local - offset
}

// Add moves a timestamp by months and then days on the calendar of zone, and then by elapsed time.
// It reports whether the result fits.
func Add(micros int64, by vector.Interval, zone *time.Location) (int64, bool) {
	seconds := FloorDiv(micros, Second)
	if by.Months != 0 {
		seconds = moveClock(seconds, zone, func(local int64) int64 {
			return AddMonths(FloorDiv(local, secondsPerDay), int64(by.Months))*secondsPerDay + FloorMod(local, secondsPerDay)
		})
	}
	if by.Days != 0 {
		seconds = moveClock(seconds, zone, func(local int64) int64 { return local + int64(by.Days)*secondsPerDay })
	}
	fraction := FloorMod(micros, Second) + FloorMod(by.Micros, Second)
	return Micros(seconds+FloorDiv(by.Micros, Second)+fraction/Second, fraction%Second)
}

// Unit is a step of the calendar or the clock. One of its fields is set.
type Unit vector.Interval

// Week is the one unit of days that does not start on just any day.
var Week = Unit{Days: 7}

// Times returns n units as an interval, and whether they fit one.
func (u Unit) Times(n int64) (vector.Interval, bool) {
	if u.Micros != 0 {
		return vector.Interval{Micros: n * u.Micros}, n*u.Micros/u.Micros == n
	}
	count := n * int64(u.Months+u.Days)
	return vector.Interval{Months: int32(n) * u.Months, Days: int32(n) * u.Days}, n == int64(int32(n)) && count == int64(int32(count))
}

// TruncDate returns the first day of the week, month, quarter or year that holds a date.
func TruncDate(days int32, u Unit) int32 {
	if u == Week {
		return days - int32(Weekday(int64(days))+6)%7
	}
	year, month, _ := Civil(int64(days))
	return int32(Days(year, month-(month-1)%int(u.Months), 1))
}

// Trunc returns the start of the unit in zone that holds a timestamp, and whether it fits.
func Trunc(micros int64, u Unit, zone *time.Location) (int64, bool) {
	switch size := int64(u.Days)*Day + u.Micros; {
	case u == Week || u.Months > 0:
		return StartOfDay(TruncDate(DateOf(micros, zone), u), zone)
	case size <= Second:
		start := micros - FloorMod(micros, size)
		return start, start <= micros
	default:
		return Micros(moveClock(FloorDiv(micros, Second), zone, func(local int64) int64 {
			return local - FloorMod(local, size/Second)
		}), 0)
	}
}

// Between returns the whole units from start to end by the clocks of zone, and whether they fit.
func Between(start, end int64, u Unit, zone *time.Location) (int64, bool) {
	startDay, startTime := wallClock(start, zone)
	endDay, endTime := wallClock(end, zone)
	rest := endTime - startTime
	if endDay > startDay && rest < 0 {
		endDay, rest = endDay-1, rest+Day
	} else if endDay < startDay && rest > 0 {
		endDay, rest = endDay+1, rest-Day
	}
	switch days := endDay - startDay; {
	case u.Months > 0:
		return (monthAndDay(endDay) - monthAndDay(startDay)) / 32 / int64(u.Months), true
	case u.Days > 0:
		return days / int64(u.Days), true
	default:
		perDay := Day / u.Micros
		n := days*perDay + rest/u.Micros
		return n, n/perDay == days
	}
}

// monthAndDay numbers the days as if each month had 32.
func monthAndDay(days int64) int64 {
	year, month, day := Civil(days)
	return (int64(year)*12+int64(month))*32 + int64(day)
}

// MonthsBetween returns the months from start to end. Unless both are the same day of the month,
// or both its last, the rest counts in months of 31 days.
func MonthsBetween(end, start int64, round bool, zone *time.Location) float64 {
	split := func(micros int64) (months, day int, last bool, seconds int64) {
		date := DateOf(micros, zone)
		year, month, day := Civil(int64(date))
		midnight, _ := StartOfDay(date, zone)
		return year*12 + month, day, day == MonthLength(year, month), int64(day)*secondsPerDay + (micros-midnight)/Second
	}
	endMonths, endDay, endLast, endSeconds := split(end)
	startMonths, startDay, startLast, startSeconds := split(start)
	months := float64(endMonths - startMonths)
	if endDay == startDay || endLast && startLast {
		return months
	}
	months += float64(endSeconds-startSeconds) / (31 * secondsPerDay)
	if round {
		return math.Floor(float64(months*1e8)+0.5) / 1e8
	}
	return months
}
