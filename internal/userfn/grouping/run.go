package grouping

import (
	"sync"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/userfn/guard"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/internal/vector"
)

// Open starts a pass over the function's output, once all sides are finished.
// Parallel says that DuckDB will read it on all its threads.
func (j *Job) Open(pass ducksql.ScanPass, parallel bool) (ducksql.ScanReaders, error) {
	workers := j.env.Threads
	if j.Partitions > 0 {
		workers = min(j.Partitions, maxWorkers)
	}
	var newSource func() source
	if !j.keyed() {
		r := j.newRanges()
		newSource, workers = func() source { return j.claiming(r.source()) }, int(min(int64(workers), r.count))
		if j.Bound.Whole && j.Partitions > 0 {
			workers = min(workers, j.fitAtOnce(r.count))
		}
	} else if d := j.newDealer(); workers > j.env.Threads {
		newSource = d.byGroup
	} else {
		newSource = d.byBucket
	}
	if j.InputPartitions > 0 {
		newSource = j.withEmptyPartitions(newSource)
	}
	if !j.Bound.Whole || !parallel || j.Partitions > 0 && workers != j.env.Threads {
		return j.inBackground(newSource, workers, pass), nil
	}
	return func() ducksql.ScanReader {
		return (&inline{caller: j.newCaller(), next: newSource()}).read
	}, nil
}

// caller runs the function on one thread.
type caller struct {
	*Job
	runner transform.Runner
	group  *transform.Group
	// out has a vector for each of the function's columns that is wanted.
	out []*vector.Vector
	// result is what a function that is Whole has emitted.
	result transform.Rows
	hold   func(transform.Rows) error
}

func (j *Job) newCaller() *caller {
	c := &caller{Job: j, out: make([]*vector.Vector, len(j.Bound.Schema.Fields))}
	c.hold = func(rows transform.Rows) error {
		c.result = rows
		return nil
	}
	return c
}

func (c *caller) aim(wanted []*vector.Vector) {
	for n, i := range c.Wanted {
		c.out[i] = wanted[n]
	}
}

func (c *caller) call(g *transform.Group, emit func(transform.Rows) error) (err error) {
	if err := c.stopped(); err != nil {
		return err
	}
	if c.runner == nil {
		if c.runner, err = c.Bound.Open(c.ctx); err != nil {
			return err
		}
		c.onClose(c.runner.Close)
	}
	c.group = g
	return transform.Call(c.Name, c.Key, c.runner, g, emit)
}

// whole calls a function that is Whole, and returns the number of rows in c.result.
func (c *caller) whole(g *transform.Group) (int, error) {
	c.result = nil
	if err := c.call(g, c.hold); err != nil || c.result == nil {
		return 0, err
	}
	return c.result.Len(), nil
}

func (c *caller) write(at, from, n int) error {
	return c.blame(c.result.Write(c.out, at, from, n))
}

func (c *caller) blame(err error) error { return transform.Blame(c.Name, c.Key, c.group, err) }

// onDuckDBThread runs the calls of the function for a batch of rows, and stops the job if they fail.
func (c *caller) onDuckDBThread(calls func() error) error {
	if err := guard.Goexit(calls, c.blame); err != nil {
		return c.fail(err)
	}
	return nil
}

// inline runs a function that is Whole on one of DuckDB's threads, as that asks for rows.
type inline struct {
	*caller
	next       source
	done, rows int
}

func (r *inline) read(out []*vector.Vector) (n int, err error) {
	r.aim(out)
	err = r.onDuckDBThread(func() (err error) {
		n, err = r.fill()
		return err
	})
	return n, err
}

func (r *inline) fill() (at int, _ error) {
	for at < vector.MaxRows {
		if r.done == r.rows {
			g, err := r.next()
			if g == nil && err == nil {
				break
			}
			r.done = 0
			if err == nil {
				r.rows, err = r.whole(g)
			}
			if err != nil {
				return 0, err
			}
			continue
		}
		n := min(vector.MaxRows-at, r.rows-r.done)
		if err := r.write(at, r.done, n); err != nil {
			return 0, err
		}
		at, r.done = at+n, r.done+n
	}
	return at, nil
}

// Kernel runs a function that is Whole and RowWise on each batch of its one side, as the rows pass.
// The batch's first result is an array of all its output, as structs, and the others are empty.
func (j *Job) Kernel() kernel.Func {
	type thread struct {
		*caller
		*cursor
	}
	var mu sync.Mutex
	var idle []thread
	run := func(t thread, args []*vector.Vector, out *vector.Vector) error {
		t.single[0] = transform.Span{Batch: transform.Pick(&vector.Batch{Len: out.Len, Columns: args}, j.Sides[0].Columns), N: out.Len}
		t.readers[0] = t.single
		n, err := t.whole(&t.Group)
		if err != nil {
			return err
		}
		at := out.SetList(0, n)
		for i := 1; i < out.Len; i++ {
			out.SetList(i, 0)
		}
		if n == 0 {
			return nil
		}
		t.aim(out.Children[0].Children)
		return t.write(at, 0, n)
	}
	return func(args []*vector.Vector, out *vector.Vector) error {
		mu.Lock()
		if len(idle) == 0 {
			idle = append(idle, thread{j.newCaller(), newCursor(1)})
			j.onClose(func() { idle = nil })
		}
		t := idle[len(idle)-1]
		idle = idle[:len(idle)-1]
		mu.Unlock()
		if err := t.onDuckDBThread(func() error { return run(t, args, out) }); err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		idle = append(idle, t)
		return nil
	}
}
