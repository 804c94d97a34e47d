package worker

import (
	"cmp"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/userfn/guard"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Groups describes a transform, and the one stream of rows in which a worker gets all its inputs.
// The rows of a key are together, and among them those of each input, in the order of the inputs.
type Groups struct {
	Inputs         []Schema
	Key            Schema
	Schema, Params string
	CaseSensitive  bool

	// Stream has the columns of the stream, to which the following refer.
	Stream Schema
	KeyAt  []int
	// ColumnsAt has each input's columns, with -1 for one that is left out.
	ColumnsAt [][]int
	// InputAt, if there are several inputs or Single is set, is an int column that says whose row it is.
	// A row with a negative number is nobody's.
	InputAt int

	Zip plan.JoinType
	// EachRow makes each row a group.
	EachRow bool
	// Single makes the stream one group, which gets its call even if it has no rows.
	Single bool
	// Unblamed leaves it to the parent to name the function and the key in an error.
	Unblamed bool
}

// NewGroups returns a Groups whose stream has no columns yet.
func NewGroups(s transform.Signature) *Groups {
	g := &Groups{Key: Schema{s.Key}, Schema: s.Schema, Params: s.Params, CaseSensitive: s.CaseSensitive,
		Stream: Schema{columns()}, Zip: plan.FullJoin}
	for _, input := range s.Inputs {
		g.Inputs = append(g.Inputs, Schema{input})
	}
	return g
}

// Add adds a column to the stream, and returns its index.
func (g *Groups) Add(t types.Type) int {
	n := len(g.Stream.Fields)
	g.Stream.Fields = append(g.Stream.Fields, column(n, t))
	return n
}

// AddInput adds the columns of the next input that b reads.
func (g *Groups) AddInput(b *transform.Bound) {
	input := len(g.ColumnsAt)
	at := make([]int, len(g.Inputs[input].Fields))
	for i, f := range g.Inputs[input].Fields {
		at[i] = -1
		if b.Reads == nil || b.Reads[input][i] {
			at[i] = g.Add(f.Type)
		}
	}
	g.ColumnsAt = append(g.ColumnsAt, at)
}

func groupsTask(d *description) (task, error) {
	f, err := find[*transform.Func](d)
	if err != nil {
		return nil, err
	}
	g := d.Groups
	signature := transform.Signature{Key: g.Key.Struct, Schema: g.Schema, Params: g.Params}
	signature.CaseSensitive = g.CaseSensitive
	for _, input := range g.Inputs {
		signature.Inputs = append(signature.Inputs, input.Struct)
	}
	bound, err := f.Bind(signature)
	return func(c *call) error {
		runner, err := bound.Open(c.ctx)
		if err != nil {
			return err
		}
		defer runner.Close()
		in, out := newCutter(g, c, bound.RowWise), &outbox{call: c, schema: bound.Schema}
		return guard.Goexit(func() error { return runGroups(d.Shown, runner, in, out) }, func(err error) error {
			return g.blame(d.Shown, &in.group, err)
		})
	}, err
}

func runGroups(name string, runner transform.Runner, in *cutter, out *outbox) error {
	emit := out.add
	for {
		group, err := in.nextGroup()
		if err != nil {
			return err
		} else if group == nil {
			return out.flush()
		}
		if err := runGroup(runner, group, emit); err != nil {
			return in.blame(name, group, err)
		}
		// A function may have swallowed it.
		if err := cmp.Or(in.err, out.err); err != nil {
			return err
		}
	}
}

func runGroup(runner transform.Runner, group *transform.Group, emit func(transform.Rows) error) (err error) {
	defer guard.Recover(&err)
	return runner.Run(group, emit)
}

func (g *Groups) blame(name string, group *transform.Group, err error) error {
	if g.Unblamed {
		return err
	}
	return transform.Blame(name, g.Key.Struct, group, err)
}

// outboxRows is the size of Spark's own batches.
const outboxRows = 10_000

// outbox gathers a function's rows, so that small groups do not each cost a frame.
type outbox struct {
	call   *call
	schema *types.Struct
	batch  *vector.Batch
	filled int
	err    error
}

func (o *outbox) add(rows transform.Rows) error {
	for from, total := 0, rows.Len(); from < total && o.err == nil; {
		if o.batch == nil {
			o.batch = vector.NewBatch(o.schema, outboxRows)
		}
		n := min(total-from, outboxRows-o.filled, vector.MaxRows)
		o.err = rows.Write(o.batch.Columns, o.filled, from, n)
		from, o.filled = from+n, o.filled+n
		if o.filled == outboxRows && o.err == nil {
			o.err = o.flush()
		}
	}
	return o.err
}

func (o *outbox) flush() error {
	batch := o.batch
	if batch == nil {
		return nil
	}
	batch.Len, o.batch, o.filled = o.filled, nil, 0
	for _, v := range batch.Columns {
		v.Truncate(batch.Len)
	}
	return o.call.send(o.schema, batch)
}
