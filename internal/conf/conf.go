// Package conf holds the settings that decide what a query means.
package conf

import (
	"context"
	"time"
)

// Query is a snapshot of a session's settings, taken when a query is analyzed.
type Query struct {
	ANSI bool
	// Zone is the session's time zone. Its String is the name that the user set.
	Zone          *time.Location
	CaseSensitive bool
	// Database is the current one, or empty for the default.
	Database string
	// Threads is how many the engine has, or 0 if it has not said.
	Threads int
	// Now is the instant that current_timestamp gives throughout the query.
	Now time.Time
	// Values holds every setting that the user has set, by Spark's key.
	Values map[string]string
}

// Default returns Spark's default settings, in UTC.
func Default() *Query { return &Query{ANSI: true, Zone: time.UTC, Now: time.Now()} }

type contextKey struct{}

// NewContext returns a query's context, which carries its settings to users' functions.
func NewContext(ctx context.Context, q *Query) context.Context {
	return context.WithValue(ctx, contextKey{}, q)
}

// FromContext returns the settings that ctx carries, or else the defaults.
func FromContext(ctx context.Context) *Query {
	if q, ok := ctx.Value(contextKey{}).(*Query); ok {
		return q
	}
	return Default()
}

// SparkVersion is the version of Spark whose answers iskra gives.
const SparkVersion = "4.1.2"
