// Package grouping runs a function over groups of rows for the embedded engine.
//
// A [Job] has two phases, so that no thread of DuckDB's waits for another. First it takes in all
// its input. Rows with keys are dealt to buckets by hash, and go to files once the shared budget
// is used up. Then each thread takes a bucket, brings each key's rows together, runs the function,
// and writes its output straight into the vectors of the next SQL stage.
package grouping

import (
	"context"
	"slices"
	"sync"

	"github.com/iskra-data/iskra/internal/engine/memory"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Job is one Transform in one query, or with no Bound, an aggregation that runs in slices or a [Batched].
type Job struct {
	Name   string
	Origin plan.Origin
	Bound  *transform.Bound
	// Key is the one that the function sees. The rows may be grouped by another where it has no fields.
	Key        *types.Struct
	Sides      []*Side
	Zip        plan.JoinType
	Partitions int
	// InputPartitions, unless it is 0, says that the one key is an int below it. Each value gets a call, even with no rows.
	InputPartitions int
	// Wanted lists the output columns that the query reads.
	Wanted []int

	env     Env
	ctx     context.Context
	cancel  context.CancelCauseFunc
	workers sync.WaitGroup

	mu      sync.Mutex
	closers []func()
	// filled has the input partitions that have rows.
	filled sync.Map
}

// Side is an input. The other fields refer to its stored columns, which have the given Types.
type Side struct {
	Types []types.Type
	// Columns has the index of each of the function's input columns, or -1 for one that it does not read.
	Columns []int
	Keys    []int
	Presort []Order

	job *Job
	// idle tends to give a thread the collector that it had last. It may also give a busy one, or none.
	idle       sync.Pool
	collectors []*collector
	pool       *sync.Pool
}

// Order is a sort key.
type Order struct {
	Column                 int
	Descending, NullsFirst bool
}

// Env is what a Job needs from the engine.
type Env struct {
	Memory  *memory.Budget
	TempDir string
	Threads int
	// Sort starts a sort that can spill, of the batches that read gives until it returns nil.
	Sort func(ctx context.Context, columns []types.Type, orders []Order, read Batches) (sorted Batches, stop func(), err error)
	// Query starts a query whose one scan gets the batches that read gives. Its result has the given columns.
	Query func(ctx context.Context, sql ducksql.Query, columns []types.Type, read Batches) (Batches, func(), error)
	// Stream starts a query that reads its own tables.
	Stream func(ctx context.Context, sql ducksql.Query, columns []types.Type, ordered bool) (Batches, func(), error)
	// Calls has a place for each call on a large batch that may run at once, in all jobs of a query.
	Calls chan struct{}
}

// Batches gives the next batch, which lasts until the next call, or nil at the end.
type Batches func() (*vector.Batch, error)

// Start readies j for its input. It must be closed, and can then start again.
func (j *Job) Start(ctx context.Context, env Env) {
	j.env = env
	j.filled.Clear()
	j.ctx, j.cancel = context.WithCancelCause(ctx)
	for _, s := range j.Sides {
		s.job, s.pool, s.idle = j, segmentPool(s.Types), sync.Pool{}
	}
}

// Close waits for the function to return, and frees all. No reader or kernel of j may be running.
func (j *Job) Close() {
	j.cancel(nil)
	j.workers.Wait()
	for _, closer := range slices.Backward(j.closers) {
		closer()
	}
	j.closers = nil
	for _, s := range j.Sides {
		for _, c := range s.collectors {
			c.close()
		}
		s.collectors = nil
	}
}

func (j *Job) onClose(closer func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.closers = append(j.closers, closer)
}

// fail stops all threads, and returns the first error of any.
func (j *Job) fail(err error) error {
	j.cancel(j.Origin.Blame(err))
	return context.Cause(j.ctx)
}

// stopped returns the reason why j has stopped, if it has.
func (j *Job) stopped() error {
	if j.ctx.Err() != nil {
		return context.Cause(j.ctx)
	}
	return nil
}

func (j *Job) keyed() bool { return len(j.Sides[0].Keys) > 0 }

// Rows returns the number of rows that the sides have taken in.
func (j *Job) Rows() (rows int64) {
	for _, s := range j.Sides {
		rows += s.rows()
	}
	return rows
}

func (s *Side) rows() (rows int64) {
	for _, c := range s.collectors {
		rows += c.rows
	}
	return rows
}

// Add takes in a batch. Several threads may call it at once if there are keys.
func (s *Side) Add(b *vector.Batch) error {
	if s.job.InputPartitions > 0 {
		s.job.noteFilled(b.Columns[s.Keys[0]], b.Len)
	}
	c := s.takeCollector()
	defer s.idle.Put(c)
	defer c.busy.Store(false)
	return c.add(b, 0, b.Len)
}

func (s *Side) takeCollector() *collector {
	if c, ok := s.idle.Get().(*collector); ok && !c.busy.Swap(true) {
		return c
	}
	s.job.mu.Lock()
	defer s.job.mu.Unlock()
	for _, c := range s.collectors {
		if !c.busy.Swap(true) {
			return c
		}
	}
	c := &collector{Side: s}
	c.busy.Store(true)
	s.collectors = append(s.collectors, c)
	return c
}

// Finish ends the input.
func (s *Side) Finish() error {
	for _, c := range s.collectors {
		if err := c.flush(); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(s.collectors, func(c *collector) bool { return c.spill.file != nil }) {
		return nil
	}
	// Rows that come back from files need the room.
	for _, c := range s.collectors {
		if err := c.spillHeld(); err != nil {
			return err
		}
	}
	return nil
}
