package value

import (
	"database/sql/driver"
	"encoding"
	"fmt"
	"strconv"
	"time"
)

// This file lets the types be arguments and results of database/sql. For a column with nulls, scan into a pointer or a sql.Null.

// Value returns the text of [Decimal.String], which loses no digit.
func (d Decimal) Value() (driver.Value, error) { return d.String(), nil }

// Scan takes text, an integer, or a float in its shortest spelling.
func (d *Decimal) Scan(src any) error {
	switch n := src.(type) {
	case int64:
		src = strconv.FormatInt(n, 10)
	case uint64:
		src = strconv.FormatUint(n, 10)
	case float64:
		src = strconv.FormatFloat(n, 'f', -1, 64)
	}
	return scanText(d, src)
}

// Value returns the text of [Date.String], which no driver shifts by a time zone.
func (d Date) Value() (driver.Value, error) { return d.String(), nil }

// Scan takes text, or the day of a time.Time in its own zone.
func (d *Date) Scan(src any) error {
	if t, ok := src.(time.Time); ok {
		*d = NewDate(t.Date())
		return nil
	}
	return scanText(d, src)
}

// Value returns the text of [TimestampNTZ.String], which no driver shifts by a time zone.
func (t TimestampNTZ) Value() (driver.Value, error) { return t.String(), nil }

// Scan takes text, or what a clock in a time.Time's own zone shows.
func (t *TimestampNTZ) Scan(src any) error {
	if clock, ok := src.(time.Time); ok {
		*t = NewTimestampNTZ(clock)
		return nil
	}
	return scanText(t, src)
}

func scanText(into encoding.TextUnmarshaler, src any) error {
	switch text := src.(type) {
	case string:
		return into.UnmarshalText([]byte(text))
	case []byte:
		return into.UnmarshalText(text)
	}
	return fmt.Errorf("cannot scan %T into %T", src, into)
}
