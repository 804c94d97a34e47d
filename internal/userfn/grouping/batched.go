package grouping

import (
	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file calls functions on batches larger than DuckDB's, while a query of its own reads on. No more than a few batches are held.

// BatchCall is a function of some of a query's columns.
type BatchCall struct {
	Run    kernel.Func
	Args   []int
	Result types.Type
}

// Batched is a query, and calls on its rows.
type Batched struct {
	Query   ducksql.Query
	Columns []types.Type
	// Passed is how many of the first Columns come out again, ahead of the results of Calls.
	Passed  int
	Calls   []BatchCall
	Ordered bool
}

// batcher is one pass over a Batched.
type batcher struct {
	*Job
	Batched
	rows int
	next Batches
	// rest is what is left of the query's last batch, and done how many rows of running[0] have been read.
	rest    transform.Span
	ended   bool
	running []*largeBatch
	done    int
}

type largeBatch struct {
	*vector.Batch
	// ready is closed once the results have been added to the batch, or err is set.
	ready chan struct{}
	err   error
}

// ScanBatched starts b. Its rows keep the query's order.
func (j *Job) ScanBatched(b Batched) (ducksql.ScanReader, error) {
	next, stop, err := j.env.Stream(j.ctx, b.Query, b.Columns, b.Ordered)
	if err != nil {
		return nil, err
	}
	j.onClose(stop)
	return (&batcher{Job: j, Batched: b, next: next, rows: conf.FromContext(j.ctx).PythonBatchRows()}).read, nil
}

func (r *batcher) read(out []*vector.Vector) (int, error) {
	for !r.ended && len(r.running) <= r.env.Threads {
		if err := r.start(); err != nil {
			return 0, err
		}
	}
	if len(r.running) == 0 {
		return 0, nil
	}
	b := r.running[0]
	<-b.ready
	if b.err != nil {
		return 0, b.err
	}
	from, n := r.done, min(vector.MaxRows, b.Len-r.done)
	r.done += n
	if r.done == b.Len {
		r.running[0], r.running, r.done = nil, r.running[1:], 0
	}
	return n, transform.Span{Batch: b.Batch}.Write(out, 0, from, n)
}

// start gathers the next batch, if there are rows left, and starts the calls on it.
func (r *batcher) start() error {
	b := &largeBatch{Batch: &vector.Batch{}, ready: make(chan struct{})}
	for _, t := range r.Columns {
		v := vector.New(t, min(r.rows, segmentRows))
		v.Reset(0)
		b.Columns = append(b.Columns, v)
	}
	for b.Len < r.rows && (b.Len == 0 || b.Size() < segmentBytes) {
		if r.rest.N == 0 {
			next, err := r.next()
			if err != nil {
				return err
			} else if next == nil {
				r.ended = true
				break
			}
			r.rest = transform.Span{Batch: next, N: next.Len}
		}
		r.rest.MoveTo(b.Batch, r.rows)
	}
	if b.Len > 0 {
		r.running = append(r.running, b)
		r.workers.Go(func() { r.call(b) })
	}
	return nil
}

func (r *batcher) call(b *largeBatch) {
	defer close(b.ready)
	defer func() {
		if p := recover(); p != nil {
			b.err = sparkerr.Internal("%v", p)
		}
	}()
	r.env.Calls <- struct{}{}
	defer func() { <-r.env.Calls }()
	columns := b.Columns[:r.Passed:r.Passed]
	for _, call := range r.Calls {
		result := vector.New(call.Result, b.Len)
		if b.err = call.Run(transform.Pick(b.Batch, call.Args).Columns, result); b.err != nil {
			return
		}
		columns = append(columns, result)
	}
	b.Columns = columns
}
