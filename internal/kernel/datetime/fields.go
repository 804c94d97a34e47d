package datetime

import (
	"sync"
	"time"
)

// DateField is a number that a date has, such as its year.
type DateField struct {
	of func(days int64) int32
	// usual has the field of each day from 1970 to 2059.
	usual func() *[1 << 15]int32
}

func newDateField(of func(days int64) int) *DateField {
	f := &DateField{of: func(days int64) int32 { return int32(of(days)) }}
	f.usual = sync.OnceValue(func() (table *[1 << 15]int32) {
		table = new([1 << 15]int32)
		for days := range table {
			table[days] = f.of(int64(days))
		}
		return table
	})
	return f
}

// Fill writes the field of each date.
func (f *DateField) Fill(results, dates []int32) {
	// So few rows do not repay filling the table.
	if len(dates) < 64 {
		for i, days := range dates {
			results[i] = f.of(int64(days))
		}
		return
	}
	table, results := f.usual(), results[:len(dates)]
	for i, days := range dates {
		if uint32(days) < uint32(len(table)) {
			results[i] = table[days]
		} else {
			results[i] = f.of(int64(days))
		}
	}
}

// The fields of a date.
var (
	Year       = newDateField(func(days int64) int { year, _, _ := Civil(days); return year })
	Quarter    = newDateField(func(days int64) int { _, month, _ := Civil(days); return (month + 2) / 3 })
	Month      = newDateField(func(days int64) int { _, month, _ := Civil(days); return month })
	DayOfMonth = newDateField(func(days int64) int { _, _, day := Civil(days); return day })
	DayOfYear  = newDateField(dayOfYear)
	// DayOfWeek counts from 1 for Sunday, ISODayOfWeek from 1 for Monday, and WeekdayFrom0 from 0 for Monday.
	DayOfWeek    = newDateField(func(days int64) int { return int(Weekday(days)) + 1 })
	ISODayOfWeek = newDateField(func(days int64) int { return sinceMonday(days) + 1 })
	WeekdayFrom0 = newDateField(sinceMonday)
	// An ISO week belongs to the year of its Thursday.
	ISOWeek = newDateField(func(days int64) int { return (dayOfYear(thursdayOf(days)) + 6) / 7 })
	ISOYear = newDateField(func(days int64) int { year, _, _ := Civil(thursdayOf(days)); return year })
)

func dayOfYear(days int64) int {
	year, _, _ := Civil(days)
	return int(days-Days(year, 1, 1)) + 1
}

func sinceMonday(days int64) int { return int(Weekday(days)+6) % 7 }

func thursdayOf(days int64) int64 {
	return days + int64(int(time.Thursday-time.Monday)-sinceMonday(days))
}

// FillClockField writes the hour, minute or second of each wall-clock time, as unit says.
func FillClockField(results []int32, times []int64, unit int64) {
	results = results[:len(times)]
	// Each case divides by constants, which is several times faster than by a variable.
	switch unit {
	case Hour:
		for i, micros := range times {
			results[i] = int32(uint64(FloorMod(micros, Day)) / uint64(Hour))
		}
	case Minute:
		for i, micros := range times {
			results[i] = int32(uint64(FloorMod(micros, Hour)) / uint64(Minute))
		}
	default:
		for i, micros := range times {
			results[i] = int32(uint64(FloorMod(micros, Minute)) / uint64(Second))
		}
	}
}
