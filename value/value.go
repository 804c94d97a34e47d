// Package value holds Go types for the Spark values that Go has no type for.
//
// They work wherever iskra takes or gives Go values: in struct fields, in the signatures of
// Go functions, and as literals. In JSON, a [Date], [TimestampNTZ], [TimeOfDay] or [Decimal] is its text in quotes.
package value

import (
	"fmt"
	"strings"
	"time"

	"github.com/iskra-data/iskra/types"
)

// Date is a value of the date type. The zero Date is 1970-01-01.
type Date struct{ days int32 }

const secondsPerDay = 24 * 60 * 60

// NewDate returns the given day. Like [time.Date], it takes October 32 for November 1.
func NewDate(year int, month time.Month, day int) Date {
	return Date{int32(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)}
}

// Time returns the start of the day in UTC.
func (d Date) Time() time.Time { return time.Unix(int64(d.days)*secondsPerDay, 0).UTC() }

// String returns the day as in "2024-01-31".
func (d Date) String() string { return d.Time().Format(time.DateOnly) }

// MarshalText returns the text of [Date.String].
func (d Date) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads a day such as "2024-01-31".
func (d *Date) UnmarshalText(text []byte) error {
	t, err := time.Parse(time.DateOnly, string(text))
	if err == nil {
		*d = NewDate(t.Date())
	}
	return err
}

// TimestampNTZ is a value of the timestamp_ntz type: a date and a time of day, in no time zone.
// The zero TimestampNTZ is the start of 1970.
type TimestampNTZ struct{ micros int64 }

// NewTimestampNTZ returns what a clock in t's time zone shows at t, to the microsecond.
func NewTimestampNTZ(t time.Time) TimestampNTZ {
	_, offset := t.Zone()
	return TimestampNTZ{t.UnixMicro() + int64(offset)*1e6}
}

// Time returns the instant at which a clock in UTC shows t.
func (t TimestampNTZ) Time() time.Time { return time.UnixMicro(t.micros).UTC() }

// String returns the date and time as in "2024-01-31 09:05:00.25".
func (t TimestampNTZ) String() string { return t.Time().Format(time.DateTime + ".999999") }

// MarshalText returns the text of [TimestampNTZ.String].
func (t TimestampNTZ) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads a date and time such as "2024-01-31 09:05:00.25", with a space or a T between them.
func (t *TimestampNTZ) UnmarshalText(text []byte) error {
	clock, err := time.Parse(time.DateTime, strings.Replace(string(text), "T", " ", 1))
	if err == nil {
		*t = NewTimestampNTZ(clock)
	}
	return err
}

// TimeOfDay is a value of the time type. The zero TimeOfDay is midnight.
type TimeOfDay struct{ nanos int64 }

// NewTimeOfDay returns what a clock in t's time zone shows at t, to the microsecond.
func NewTimeOfDay(t time.Time) TimeOfDay {
	hour, minute, second := t.Clock()
	return TimeOfDay{int64(hour*3600+minute*60+second)*1e9 + int64(t.Nanosecond()/1000*1000)}
}

// Duration returns the time since midnight.
func (t TimeOfDay) Duration() time.Duration { return time.Duration(t.nanos) }

// String returns the time as in "09:05:00.25".
func (t TimeOfDay) String() string {
	return time.Unix(0, t.nanos).UTC().Format(time.TimeOnly + ".999999")
}

// MarshalText returns the text of [TimeOfDay.String].
func (t TimeOfDay) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads a time such as "09:05:00.25".
func (t *TimeOfDay) UnmarshalText(text []byte) error {
	clock, err := time.Parse(time.TimeOnly, string(text))
	if err == nil {
		*t = NewTimeOfDay(clock)
	}
	return err
}

// Months is a value of a year-month interval type. A day-time interval is a [time.Duration].
type Months int32

// Interval is a value of the calendar interval type.
type Interval struct {
	Months, Days int32
	Micros       int64
}

// Row is a row or struct whose type is not known until the program runs. Its values have these types:
//
//	null                               nil
//	boolean, string, binary            bool, string, []byte
//	tinyint, smallint, int, bigint     int8, int16, int32, int64
//	float, double, decimal             float32, float64, Decimal
//	date, timestamp, timestamp_ntz     Date, time.Time, TimestampNTZ
//	time, variant                      TimeOfDay, Variant
//	the intervals                      Months, time.Duration, Interval
//	array, map, struct                 []any, Map, Row
type Row struct {
	Schema *types.Struct
	Values []any
}

// Get returns the value of the first column with exactly this name, and whether there is one.
func (r Row) Get(name string) (any, bool) {
	if r.Schema != nil {
		for i, f := range r.Schema.Fields {
			if f.Name == name && i < len(r.Values) {
				return r.Values[i], true
			}
		}
	}
	return nil, false
}

// String returns the values as in "{1, north, NULL}".
func (r Row) String() string {
	parts := make([]string, len(r.Values))
	for i, v := range r.Values {
		parts[i] = fmt.Sprint(v)
		if v == nil {
			parts[i] = "NULL"
		}
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// Map is a map in a [Row]. Unlike Go's maps, it keeps its entries in order and takes any keys.
type Map struct{ Keys, Values []any }
