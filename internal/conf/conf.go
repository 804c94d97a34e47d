// Package conf holds the settings that decide what a query means.
package conf

import "time"

// Query is a snapshot of a session's settings, taken when a query is analyzed.
type Query struct {
	ANSI bool
	// Zone is the session's time zone. Its String is the name that the user set.
	Zone          *time.Location
	CaseSensitive bool
	// Now is the instant that current_timestamp gives throughout the query.
	Now time.Time
	// Values holds every setting that the user has set, by Spark's key.
	Values map[string]string
}

// Default returns Spark's default settings, in UTC.
func Default() *Query { return &Query{ANSI: true, Zone: time.UTC, Now: time.Now()} }
