package profile

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/internal/vector"
)

// Functions counts what users' functions do. The uses of one name add up.
// It is filled on one goroutine, and its wrappers then run on any.
type Functions struct{ counters []*counter }

type counter struct {
	name, kind string

	in, out, calls, time atomic.Int64
}

func (f *Functions) counter(name, kind string) *counter {
	i := slices.IndexFunc(f.counters, func(c *counter) bool { return c.name == name && c.kind == kind })
	if i < 0 {
		i, f.counters = len(f.counters), append(f.counters, &counter{name: name, kind: kind})
	}
	return f.counters[i]
}

func (c *counter) add(in, out, calls int, spent time.Duration) {
	c.in.Add(int64(in))
	c.out.Add(int64(out))
	c.calls.Add(int64(calls))
	c.time.Add(int64(spent))
}

// Scalar returns run with counters round it.
func (f *Functions) Scalar(name string, run kernel.Func) kernel.Func {
	c := f.counter(name, "function")
	return func(args []*vector.Vector, out *vector.Vector) error {
		start := time.Now()
		err := run(args, out)
		c.add(out.Len, out.Len, 1, time.Since(start))
		return err
	}
}

// Aggregate is Scalar for a kernel whose argument has an array for each group.
func (f *Functions) Aggregate(name string, run kernel.Func) kernel.Func {
	c := f.counter(name, "aggregate")
	return func(args []*vector.Vector, out *vector.Vector) error {
		rows := 0
		for group := range out.Len {
			if !args[0].IsNull(group) {
				_, n := args[0].List(group)
				rows += n
			}
		}
		start := time.Now()
		err := run(args, out)
		c.add(rows, out.Len, out.Len, time.Since(start))
		return err
	}
}

// Transform returns b with counters around its runners.
func (f *Functions) Transform(name string, b *transform.Bound) *transform.Bound {
	c, counted := f.counter(name, "transform"), *b
	counted.Open = func(ctx context.Context) (transform.Runner, error) {
		start := time.Now()
		r, err := b.Open(ctx)
		if err != nil {
			return nil, err
		}
		c.add(0, 0, 0, time.Since(start))
		return &runner{Runner: r, counter: c}, nil
	}
	return &counted
}

type runner struct {
	transform.Runner
	*counter
	// waited is the time that the current group has spent in the engine, which gets its input and takes its output.
	waited atomic.Int64
}

func (r *runner) Run(g *transform.Group, emit func(transform.Rows) error) error {
	counted := *g
	counted.Inputs = make([]transform.Reader, len(g.Inputs))
	for i, input := range g.Inputs {
		counted.Inputs[i] = reader{input, r}
	}
	start := time.Now()
	err := r.Runner.Run(&counted, func(rows transform.Rows) error {
		defer r.wait(time.Now())
		r.out.Add(int64(rows.Len()))
		return emit(rows)
	})
	// A Python function's input and output overlap, so the waits can add up to more than the whole.
	r.add(0, 0, 1, max(0, time.Since(start)-time.Duration(r.waited.Swap(0))))
	return err
}

func (r *runner) wait(since time.Time) { r.waited.Add(int64(time.Since(since))) }

type reader struct {
	transform.Reader
	runner *runner
}

func (r reader) Next() (transform.Span, error) {
	defer r.runner.wait(time.Now())
	span, err := r.Reader.Next()
	r.runner.in.Add(int64(span.N))
	return span, err
}

// String returns a table of the functions that were called, or "" for none.
func (f *Functions) String() string {
	rows := [][]string{{"rows in", "rows out", "calls", "time", "your code"}}
	for _, c := range f.counters {
		if calls := c.calls.Load(); calls > 0 {
			rows = append(rows, []string{count(c.in.Load()), count(c.out.Load()), count(calls),
				duration(time.Duration(c.time.Load())), c.name + " (" + c.kind + ")"})
		}
	}
	if len(rows) == 1 {
		return ""
	}
	return table(rows)
}
