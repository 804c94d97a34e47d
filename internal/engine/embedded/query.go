//go:build cgo

package embedded

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/iskra-data/iskra/internal/catalog"
	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/sql/lower"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// query is the scope of one action. It owns that action's context, settings and cached tables.
type query struct {
	*session
	catalog.Action
	ctx  context.Context
	conf *conf.Query
	// cleanups run in reverse when the action ends.
	cleanups []func()
	// fingerprints asks the analyzer for them even while nothing is cached.
	fingerprints bool
	// readsCatalog says that an analysis has met a table or a permanent view.
	readsCatalog bool
	// filling holds the cache entries that this action is computing, and so must not read.
	filling []*cacheEntry
	// opening is what the analysis under way opens its reads with.
	opening *table.Env
	// reads are those that the action has opened.
	reads []*plan.Read
	// damageChecks look for a damaged file among those that the action reads.
	damageChecks []func(context.Context) error
	// shared is what providers keep for the action.
	shared sync.Map
	// onlyChecks says that no rows will be read, so that a table's older version will do.
	onlyChecks bool
	substitute substitution
	// lowered is the plan whose statements are running.
	lowered ir.Rel
	// profiler is set for EXPLAIN ANALYZE.
	profiler *profiler
	// ownPlans counts the calls of unrestricted that are in force.
	ownPlans int
	usage    *engine.Usage
	// copied counts the rows that have gone to a writer.
	copied atomic.Int64
}

func (s *session) begin(ctx context.Context) (*query, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return nil, errClosed
	}
	s.users.Add(1)
	settings := new(*s.settings)
	settings.Salt = s.salt
	settings.Now, settings.Threads = time.Now(), s.threads
	s.catalog.SetCurrent(settings)
	ctx, cancel := context.WithCancelCause(conf.NewContext(ctx, settings))
	stop := context.AfterFunc(s.life, func() { cancel(errClosed) })
	q := &query{session: s, ctx: ctx, conf: settings, usage: engine.UsageOf(ctx), cleanups: []func(){func() {
		stop()
		cancel(nil)
		// The session has reported its own closing, and has no caller left to tell.
		_ = s.release()
	}}}
	q.Action = s.catalog.Begin(ctx, q.tableEnv(), q)
	return q, nil
}

func (q *query) end() {
	for _, cleanup := range slices.Backward(q.cleanups) {
		cleanup()
	}
	q.cleanups = nil
}

// each runs a query, and passes each batch to visit.
func (q *query) each(analyzed *ir.Query, visit func(*vector.Batch) error) error {
	r, err := q.start(analyzed)
	if err != nil {
		return err
	}
	defer r.close()
	return q.translate(r.each(visit))
}

func (q *query) tableEnv() table.Env {
	return table.Env{Conf: q.conf, Threads: q.threads, TempDir: q.tempDir, Shared: &q.shared, OnlyChecks: q.onlyChecks,
		AtEnd:          func(cleanup func()) { q.cleanups = append(q.cleanups, cleanup) },
		AddDamageCheck: func(check func(context.Context) error) { q.damageChecks = append(q.damageChecks, check) },
		Query: func(ctx context.Context, sql ducksql.Query, columns []types.Type, visit func(*vector.Batch) error) error {
			return q.stream(ctx, &lower.Program{Ordered: true}, sql, columns, visit)
		}}
}
