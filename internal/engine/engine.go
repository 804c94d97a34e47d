// Package engine says what a Session needs from the thing that runs its plans.
package engine

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Engine runs plans. It owns a session's settings, views and cache, and is safe for concurrent use.
type Engine interface {
	// Schema returns the columns of rel.
	Schema(ctx context.Context, rel plan.Relation) (*types.Struct, error)
	// Query starts rel and returns its rows, which the caller must close.
	Query(ctx context.Context, rel plan.Relation) (Stream, error)
	// Execute runs a command, and returns what it reports. A *plan.SQL is run as Spark's sql()
	// runs it: a command takes effect, and a query is checked and bound to the views of this moment.
	Execute(ctx context.Context, statement plan.Statement) (plan.Relation, error)
	// NewSession returns an engine with its own settings and views, that shares this one's
	// threads and memory.
	NewSession(ctx context.Context) (Engine, error)
	// Restrict returns an engine that can only query these views, by their lower-case names.
	Restrict(views map[string]plan.Relation) (Engine, error)
	// Memory returns what the engine holds now.
	Memory(ctx context.Context) (Memory, error)
	// Close stops the running queries and frees what the session holds.
	Close() error
}

// Memory is in bytes.
type Memory struct{ Used, Limit, Spilled int64 }

// Report is the underlying type of iskra.QueryReport.
type Report struct {
	Text, Caller            string
	Start                   time.Time
	Elapsed                 time.Duration
	Rows                    int64
	Files                   []string
	BytesRead, BytesSpilled int64
	Err                     error
}

// Stream is the rows of a running query.
type Stream interface {
	Schema() *types.Struct
	// Next returns the next batch, which is valid until the next call, or nil at the end.
	Next() (*vector.Batch, error)
	// Close stops the query.
	Close()
}

// Options configures an engine.
type Options struct {
	// Remote is a Spark Connect connection string, or empty for the embedded engine.
	Remote string
	// WorkerProgram is the file that a cluster's executors run, or empty for this program.
	WorkerProgram string
	// Threads and MemoryLimit, in bytes, take the machine's measure where they are 0.
	Threads     int
	MemoryLimit int64
	// Warehouse says that SetWarehouse has been called.
	Warehouse bool
	// Settings holds initial values by Spark's keys.
	Settings map[string]string
	// Hooks are for package observed.
	Hooks []func(context.Context, Report)
}

type progressKey struct{}

// WithProgress returns a context whose queries call report, several times a second, with the
// share of their work that is done. The share is negative where it is unknown.
func WithProgress(ctx context.Context, report func(done float64)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// Progress returns the function that WithProgress stored, or nil.
func Progress(ctx context.Context) func(done float64) {
	report, _ := ctx.Value(progressKey{}).(func(float64))
	return report
}

// SetWarehouse asks for the catalog that lasts in a folder.
func (o *Options) SetWarehouse(dir string) {
	if full, err := filepath.Abs(dir); err == nil && dir != "" && !strings.Contains(dir, ":/") {
		dir = full
	}
	o.Settings[conf.Warehouse.Key], o.Settings[conf.CatalogKind.Key] = dir, "hive"
	o.Warehouse = true
}
