//go:build cgo

package embedded

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/engine/duck"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/sql/lower"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// This file runs a lowered program on DuckDB.

// connectionSetup returns the statements that ready a connection for a program.
func (q *query) connectionSetup(program *lower.Program) []string {
	// Spark reads GeoParquet's geometries as the bytes that they are.
	setup := []string{"SET SESSION enable_geoparquet_conversion = false"}
	if !program.Ordered {
		setup = append(setup, "SET SESSION preserve_insertion_order = false")
	}
	// Each thread fills an array of its own, and the limit is meant for two. DuckDB's default is 12.
	if n := program.IndexBits - bits.Len(uint(q.threads-1)/2); n > 12 {
		setup = append(setup, fmt.Sprint("SET SESSION perfect_ht_threshold = ", n))
	}
	if program.CutsBatches {
		// A filter would put small batches together again.
		setup = append(setup, "SET SESSION enable_caching_operators = false")
	}
	if program.Frugal {
		// The reader would hold a whole row group as it is in the file, beside the decoded values.
		setup = append(setup, "SET SESSION disable_parquet_prefetching = true")
	}
	if q.measures() {
		setup = append(setup, duck.Measuring)
	}
	return setup
}

func (q *query) measures() bool { return q.usage != nil && q.usage.Measures && q.profiler == nil }

// connect returns a connection on which the program's stages have run.
func (q *query) connect(ctx context.Context, program *lower.Program) (*duck.Conn, error) {
	conn, err := q.db.Connect(ctx, engine.Progress(ctx), q.connectionSetup(program)...)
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
	if q.measures() {
		conn.Measure(func(read, spilled int64) {
			q.usage.BytesRead.Add(read)
			q.usage.BytesSpilled.Store(max(spilled, q.usage.BytesSpilled.Load()))
		})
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
	ready = err == nil
	if !ready {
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
	err = conn.Exec(print(conn))
	q.copied.Add(conn.RowsChanged)
	return q.translate(err)
}

// running is a query whose rows are being read.
type running struct {
	conn *duck.Conn
	rows *duck.Rows
	// attempts, unless it is nil, can start the query over. That ends with the first batch.
	attempts *attempts
}

// lower returns a program that is ready to run: its files are fetched, and the caches that it reads are filled.
func (q *query) lower(optimized *ir.Query, options lower.Options) (*lower.Program, error) {
	// Filling a cache runs another plan first.
	defer func() { q.lowered = optimized.Rel }()
	if q.profiler != nil {
		return q.profiler.lower(q, optimized)
	}
	program, err := lower.Lower(optimized, options)
	if err != nil {
		return nil, err
	}
	return program, program.OpenInputs(q.ctx, q.tableEnv())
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
	opened, err := q.open(q.ctx, program, ducksql.ByPosition(program.Query), columns, program.FewRows)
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

func (q *query) open(
	ctx context.Context, program *lower.Program, sql ducksql.Query, columns []types.Type, whole bool,
) (r *running, err error) {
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

func (q *query) stream(
	ctx context.Context, program *lower.Program, sql ducksql.Query, columns []types.Type, visit func(*vector.Batch) error,
) error {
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
