// Package datetime holds Spark's rules for dates and timestamps: their texts, Java's time zones
// and patterns, and arithmetic on the proleptic Gregorian calendar.
//
// A date is a count of days since 1970 and a timestamp one of microseconds. A timestamp without
// a time zone is treated as one in [time.UTC].
package datetime

import "time"

// Lengths of time, in microseconds.
const (
	Milli  int64 = 1000
	Second       = 1000 * Milli
	Minute       = 60 * Second
	Hour         = 60 * Minute
	Day          = 24 * Hour
)

const secondsPerDay = 86400

// FloorDiv divides a by a positive b, rounding down.
func FloorDiv(a, b int64) int64 { return a/b + a%b>>63 }

// FloorMod is the remainder of FloorDiv.
func FloorMod(a, b int64) int64 {
	r := a % b
	return r + r>>63&b
}

// Civil and Days count years that start in March, so that a leap day comes last. They start so many
// eras of 400 years ago that no count is negative, and have no branch to mispredict.
const (
	eras           = 1 << 32
	daysPerEra     = 146097
	daysBefore1970 = eras*daysPerEra + 719468
)

// Civil returns the year, month and day of a date.
func Civil(days int64) (year, month, day int) {
	// From 1904 to 2099, the calendar repeats every four years.
	const start, length = -24107, 49 * 1461
	if since := uint64(days - start); since < uint64(length) {
		date := fourYears[uint32(since)%uint32(len(fourYears))]
		return 1904 + 4*int(uint32(since)/uint32(len(fourYears))) + int(date.year), int(date.month), int(date.day)
	}
	return computeCivil(days)
}

var fourYears = func() (dates [1461]struct{ year, month, day uint8 }) {
	for i := range dates {
		year, month, day := computeCivil(Days(1904, 1, 1) + int64(i))
		dates[i].year, dates[i].month, dates[i].day = uint8(year-1904), uint8(month), uint8(day)
	}
	return dates
}()

func computeCivil(days int64) (year, month, day int) {
	quarters := 4*uint64(days+daysBefore1970) + 3
	century, ofCentury := quarters/daysPerEra, uint32(quarters%daysPerEra)|3
	ofYear := ofCentury % 1461 / 4
	m := (5*ofYear + 2) / 153
	nextYear := int(m+6) >> 4 // 1 in January and February
	return int(century)*100 + int(ofCentury/1461) - 400*eras + nextYear, int(m) + 3 - 12*nextYear, int(ofYear-(153*m+2)/5) + 1
}

// Days is the inverse of Civil.
func Days(year, month, day int) int64 {
	early := (month - 3) >> 63 // -1 in January and February
	y, m := uint64(year+400*eras+early), uint32(month-3+early&12)
	return int64(y*1461/4-y/100+y/400) + int64((153*m+2)/5) + int64(day) - 1 - daysBefore1970
}

// FromJulian returns the day that has the same year, month and day as the given one has in the
// calendar that was Julian until 15 October 1582.
func FromJulian(days int64) int64 {
	const reform, julianMarchOfYear0, daysPer4Years = -141427, -719470, 1461
	if days >= reform {
		return days
	}
	quarterDays := 4*(days-julianMarchOfYear0) + 3
	return Days(int(FloorDiv(quarterDays, daysPer4Years)), 3, 1) + FloorMod(quarterDays, daysPer4Years)/4
}

// MonthLength returns the number of days in a month.
func MonthLength(year, month int) int {
	if year%4 == 0 && month == 2 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return int(shortestMonths[month])
}

// ValidDate reports whether the calendar has this day.
func ValidDate(year, month, day int) bool {
	return month >= 1 && month <= 12 && day >= 1 && (day <= int(shortestMonths[month]) || day <= MonthLength(year, month))
}

var shortestMonths = [...]uint8{1: 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// Weekday returns the day of the week of a date.
func Weekday(days int64) time.Weekday { return time.Weekday(FloorMod(days+4, 7)) }

// Micros joins seconds and a fraction from 0 to 999,999, and reports whether they fit a timestamp.
func Micros(seconds, fraction int64) (int64, bool) {
	micros := seconds*Second + fraction
	return micros, FloorDiv(micros, Second) == seconds
}

// wallClock returns what a clock in zone shows at an instant: the date and the microseconds since midnight.
func wallClock(micros int64, zone *time.Location) (days, ofDay int64) {
	if zone == time.UTC {
		return FloorDiv(micros, Day), FloorMod(micros, Day)
	}
	seconds := FloorDiv(micros, Second)
	seconds += offsetAt(seconds, zone)
	return FloorDiv(seconds, secondsPerDay), FloorMod(seconds, secondsPerDay)*Second + FloorMod(micros, Second)
}

// DateOf returns the date in zone at an instant.
func DateOf(micros int64, zone *time.Location) int32 {
	days, _ := wallClock(micros, zone)
	return int32(days)
}

// StartOfDay returns the first instant of a date in zone, and whether it fits a timestamp.
func StartOfDay(days int32, zone *time.Location) (int64, bool) {
	local := int64(days) * secondsPerDay
	offset := offsetForLocal(local, zone)
	seconds := local - offset
	if offsetAt(seconds, zone) != offset {
		// Clocks skipped midnight, so the day starts when they jumped.
		start, _ := time.Unix(seconds, 0).In(zone).ZoneBounds()
		seconds = start.Unix()
	}
	return Micros(seconds, 0)
}
