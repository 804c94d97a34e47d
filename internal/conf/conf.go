// Package conf holds the settings that decide what a query means.
package conf

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/sparkerr"
)

// Query is a snapshot of a session's settings, taken when a query is analyzed.
type Query struct {
	Names
	ANSI bool
	// Zone is the session's time zone. Its String is the name that the user set.
	Zone *time.Location
	// Catalog and Database are the current ones, or empty for spark_catalog and for a catalog's default.
	Catalog, Database string
	// Threads is how many the engine has, or 0 if it has not said.
	Threads int
	// Salt differs between sessions. With a frame's ID, it makes the seeds of that frame's random functions.
	Salt uint64
	// Now is the instant that current_timestamp gives throughout the query.
	Now time.Time
	// Values holds every setting that the user has set, by Spark's key. Read one with [Setting.In].
	Values map[string]string
}

// Default returns Spark's default settings, in UTC.
func Default() *Query { return &Query{ANSI: true, Zone: time.UTC, Now: time.Now()} }

// New returns the settings with the given values, which it keeps. See [Check] for the values that are supported.
func New(values map[string]string) (*Query, error) {
	q := &Query{Values: values, Now: time.Now()}
	q.ANSI, q.CaseSensitive = ANSI.In(q), CaseSensitive.In(q)
	name, _ := q.Lookup(TimeZone.Key)
	var err error
	if q.Zone, err = datetime.LoadZone(name); err != nil {
		return nil, sparkerr.New("INVALID_CONF_VALUE.TIME_ZONE", "The value %q of %s is not a time zone.", name, TimeZone.Key)
	}
	return q, nil
}

// Lookup returns the text of any setting that is set or has a default.
func (q *Query) Lookup(key string) (string, bool) {
	if value, ok := q.Values[key]; ok {
		return value, true
	}
	if key == TimeZone.Key {
		return localZone(), true
	}
	if d := declared[key]; d != nil && strings.HasPrefix(key, "spark.sql.") {
		return d.Default, true
	}
	return "", false
}

// localZone returns the name of the machine's time zone, which is Spark's default too.
// Go's time.Local does not tell its name.
func localZone() string {
	name, set := os.LookupEnv("TZ")
	if !set {
		name, _ = os.Readlink("/etc/localtime")
	}
	if _, region, isPath := strings.Cut(name, "zoneinfo/"); isPath {
		name = region
	}
	name = strings.TrimPrefix(name, ":")
	if name != "" {
		if _, err := datetime.LoadZone(name); err == nil {
			return name
		}
	}
	if _, offset := time.Now().Zone(); offset != 0 {
		return time.Now().Format("-07:00")
	}
	return "UTC"
}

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
