// Package value holds Go types for the Spark values that Go has no type for.
//
// They work wherever iskra takes or gives Go values: in struct fields, in the signatures of
// Go functions, and as literals.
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

func (d Date) String() string { return d.Time().Format(time.DateOnly) }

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

func (t TimestampNTZ) String() string { return t.Time().Format("2006-01-02 15:04:05.999999") }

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

func (r Row) String() string {
	parts := make([]string, len(r.Values))
	for i, v := range r.Values {
		if parts[i] = fmt.Sprint(v); v == nil {
			parts[i] = "NULL"
		}
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// Map is a map in a [Row]. Unlike Go's maps, it keeps its entries in order and takes any keys.
type Map struct{ Keys, Values []any }
