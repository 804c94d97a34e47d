//go:build cgo

package embedded

import (
	"context"
	"slices"
	"time"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/engine/duck"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/analyzer"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/sql/lower"
	"github.com/iskra-data/iskra/internal/sql/optimizer"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// query is the scope of one action. It owns that action's context, settings and cached tables.
type query struct {
	*session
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
	// suspects look for a damaged file among those that the action reads.
	suspects []func(context.Context) error
	// lowered is the plan whose statements are running.
	lowered ir.Rel
	// profiler is set for EXPLAIN ANALYZE.
	profiler *profiler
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
	settings.Now, settings.Database, settings.Threads = time.Now(), s.database, s.threads
	ctx, cancel := context.WithCancelCause(conf.NewContext(ctx, settings))
	stop := context.AfterFunc(s.life, func() { cancel(errClosed) })
	return &query{session: s, ctx: ctx, conf: settings, cleanups: []func(){func() {
		stop()
		cancel(nil)
		// The session has reported its own closing, and has no caller left to tell.
		_ = s.release()
	}}}, nil
}

func (q *query) end() {
	for _, cleanup := range slices.Backward(q.cleanups) {
		cleanup()
	}
	q.cleanups = nil
}

// analyze returns rel as it will run.
func (q *query) analyze(rel plan.Relation) (*analyzer.Result, error) {
	analyzed, err := q.resolve(rel)
	if err == nil {
		optimizer.Apply(&analyzed.Query)
	}
	return analyzed, err
}

// resolve returns rel as it was written, which is enough to check or describe it.
func (q *query) resolve(rel plan.Relation) (*analyzer.Result, error) {
	q.refreshCache()
	if q.profiler == nil && q.opening == nil { // a profiler times each read apart
		env, stop := files.OpenAhead(q.ctx, q.sourceEnv(), readsIn(rel, map[plan.Relation]bool{}, nil))
		q.opening = &env
		defer func() { stop(); q.opening = nil }()
	}
	return analyzer.Analyze(q.ctx, rel, q.conf, q)
}

// readsIn appends the reads among rel and its inputs.
func readsIn(rel plan.Relation, seen map[plan.Relation]bool, reads []*plan.Read) []*plan.Read {
	if rel == nil || seen[rel] {
		return reads
	}
	seen[rel] = true
	if read, ok := rel.(*plan.Read); ok {
		return append(reads, read)
	}
	for _, input := range rel.Inputs() {
		reads = readsIn(input, seen, reads)
	}
	return reads
}

func (q *query) View(name string) plan.Relation {
	views, unlock := q.viewsFor(name)
	defer unlock()
	return views[name]
}

func (q *query) Function(name string) *plan.Function {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.functions[name]
}

func (q *query) Open(ctx context.Context, read *plan.Read) (table.Table, error) {
	if q.profiler != nil {
		if _, err := q.profiler.open(q, read); err != nil {
			return nil, err
		}
	}
	env := q.opening
	if env == nil {
		env = new(q.sourceEnv())
	}
	table, err := files.Pinned(ctx, *env, read)
	if err != nil {
		return nil, err
	}
	if read.Frozen {
		return table, nil
	}
	q.reads = append(q.reads, read)
	return q.history.Current(ctx, *env, read, table)
}

func (q *query) Run(_ context.Context, analyzed *ir.Query, visit func(*vector.Batch) error) error {
	r, err := q.start(analyzed)
	if err != nil {
		return err
	}
	defer r.close()
	return q.translate(r.each(visit))
}

func (q *query) sourceEnv() table.Env {
	return table.Env{Conf: q.conf, Threads: q.threads, TempDir: q.tempDir,
		AtEnd:   func(cleanup func()) { q.cleanups = append(q.cleanups, cleanup) },
		Suspect: func(check func(context.Context) error) { q.suspects = append(q.suspects, check) },
		Query: func(ctx context.Context, sql ducksql.Query, columns []types.Type, visit func(*vector.Batch) error) error {
			return q.stream(ctx, &lower.Program{Ordered: true}, sql, columns, visit)
		}}
}

// connect returns a connection on which the program's stages have run.
func (q *query) connect(ctx context.Context, program *lower.Program) (*duck.Conn, error) {
	// Spark reads GeoParquet's geometries as the bytes that they are.
	setup := []string{"SET SESSION enable_geoparquet_conversion = false"}
	if !program.Ordered {
		setup = append(setup, "SET SESSION preserve_insertion_order = false")
	}
	if program.CutsBatches {
		// A filter would put small batches together again.
		setup = append(setup, "SET SESSION enable_caching_operators = false")
	}
	if program.Frugal {
		// The reader would hold a whole row group as it is in the file, beside the decoded values.
		setup = append(setup, "SET SESSION disable_parquet_prefetching = true")
	}
	conn, err := q.db.Connect(ctx, engine.Progress(ctx), setup...)
	if err != nil {
		return nil, q.translate(err)
	}
	ready := false
	defer func() {
		if !ready {
			conn.Close()
		}
	}()
	if program.Repeatable && program.BatchRows > 1 {
		conn.PreferSmallBatches()
	}
	q.startJobs(conn, program.Jobs)
	if q.profiler != nil {
		err = q.profiler.watch(q, conn, program)
	}
	for _, stage := range program.Stages {
		if err == nil {
			err = runStage(conn, stage)
		}
	}
	if ready = err == nil; !ready {
		return nil, q.translate(err)
	}
	return conn, nil
}

// exec runs the program's stages, and then the statement that print returns.
func (q *query) exec(ctx context.Context, program *lower.Program, print func(ducksql.Linker) string) error {
	conn, err := q.connect(ctx, program)
	if err != nil {
		return err
	}
	defer conn.Close()
	return q.translate(conn.Exec(print(conn)))
}

// running is a query whose rows are being read.
type running struct {
	conn *duck.Conn
	rows *duck.Rows
	// attempts, unless it is nil, can start the query over. That ends with the first batch.
	attempts *attempts
}

func (q *query) lower(analyzed *ir.Query, options lower.Options) (*lower.Program, error) {
	// Lowering can fill a cache, which runs another plan first.
	defer func() { q.lowered = analyzed.Rel }()
	if q.profiler != nil {
		return q.profiler.lower(q, analyzed)
	}
	return lower.Lower(q.ctx, analyzed, q.sourceEnv(), options)
}

func (q *query) start(analyzed *ir.Query) (*running, error) {
	r := &running{attempts: q.attempt(analyzed)}
	return r, r.attempts.run(r.open)
}

// open starts the program of an attempt.
func (r *running) open(program *lower.Program) error {
	q, analyzed := r.attempts.query, r.attempts.analyzed
	columns := make([]types.Type, len(analyzed.Columns))
	for i, c := range analyzed.Columns {
		columns[i] = c.Type
	}
	opened, err := q.open(q.ctx, program, ducksql.ByPosition(program.Query), columns, ir.FewRows(analyzed.Rel))
	if err == nil {
		r.conn, r.rows = opened.conn, opened.rows
	}
	return err
}

// next returns the next batch, or nil at the end.
func (r *running) next() (batch *vector.Batch, err error) {
	batch, err = r.rows.Next()
	for r.attempts != nil && r.attempts.adapt(err) {
		if err = r.restart(); err != nil {
			break
		}
		batch, err = r.rows.Next()
	}
	r.attempts = nil
	return batch, err
}

func (r *running) restart() (err error) {
	defer recoverBug(&err)
	r.close()
	return r.attempts.run(r.open)
}

func (r *running) close() {
	if r.conn != nil {
		r.conn.Close()
		r.conn = nil
	}
}

func (q *query) open(ctx context.Context, program *lower.Program, sql ducksql.Query, columns []types.Type, whole bool) (r *running, err error) {
	conn, err := q.connect(ctx, program)
	if err != nil {
		return nil, err
	}
	defer func() {
		if r == nil {
			conn.Close()
		}
	}()
	rows, err := conn.Query(ducksql.Print(sql, conn), columns, whole)
	if err != nil {
		return nil, q.translate(err)
	}
	return &running{conn: conn, rows: rows}, nil
}

func (q *query) stream(ctx context.Context, program *lower.Program, sql ducksql.Query, columns []types.Type, visit func(*vector.Batch) error) error {
	r, err := q.open(ctx, program, sql, columns, false)
	if err != nil {
		return err
	}
	defer r.close()
	return q.translate(r.each(visit))
}

func (r *running) each(visit func(*vector.Batch) error) error {
	for {
		batch, err := r.next()
		if batch == nil {
			return translate(err)
		}
		if err := visit(batch); err != nil {
			return err
		}
	}
}

// stream is a query's rows as the caller of the engine reads them.
type stream struct {
	query   *query
	running *running // nil once closed
	schema  *types.Struct
	origin  plan.Origin
	err     error
}

func (s *stream) Schema() *types.Struct { return s.schema }

func (s *stream) Next() (*vector.Batch, error) {
	if s.running == nil {
		return nil, s.err
	}
	batch, err := s.running.next()
	if batch == nil {
		s.err = s.origin.Blame(s.query.translate(err))
		s.Close()
	}
	return batch, s.err
}

func (s *stream) Close() {
	if s.running != nil {
		s.running.close()
		s.running = nil
		s.query.end()
	}
}
