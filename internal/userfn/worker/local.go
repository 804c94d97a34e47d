package worker

import (
	"cmp"
	"context"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/userfn/resultcache"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// BindFunction is f.Bind, but follows [conf.LocalWorkers].
func BindFunction(ctx context.Context, c *conf.Query, f *plan.Function, args []types.Type) (kernel.Func, error) {
	run, err := resultcache.Bind(f, args)
	if f.ByRow {
		run = kernel.Spread(cmp.Or(f.Site, f.Name), run, c.Threads)
	}
	if err != nil || !conf.LocalWorkers.In(c) || f.Ref.Declaration == nil {
		return run, err
	}
	job, err := NewJob(cmp.Or(f.Site, f.Name), f.Ref, nil)
	given, result, env := columns(args...), columns(f.Result), localVariables(c.Values)
	return func(args []*vector.Vector, out *vector.Vector) error {
		at := 0
		next := func() ([]byte, error) { return encodeRows(given, &vector.Batch{Len: out.Len, Columns: args}) }
		return runLocally(ctx, env, job, c.Zone.String(), next, func(rows []byte) error {
			_, batches, err := decodeRows(result, rows)
			for _, b := range batches {
				out.Copy(at, b.Columns[0], 0, b.Len)
				at += b.Len
			}
			return err
		})
	}, err
}

// BindTransform is f.Bind, but follows [conf.LocalWorkers].
func BindTransform(c *conf.Query, f *transform.Func, signature transform.Signature) (*transform.Bound, error) {
	bound, err := f.Bind(signature)
	if err != nil || !conf.LocalWorkers.In(c) || f.Ref.Declaration == nil {
		return bound, err
	}
	g := NewGroups(signature)
	g.InputAt, g.Single, g.Unblamed = g.Add(types.Int), true, true
	for _, key := range signature.Key.Fields {
		g.KeyAt = append(g.KeyAt, g.Add(key.Type))
	}
	for range signature.Inputs {
		g.AddInput(bound)
	}
	job, err := NewJob(cmp.Or(f.Site, f.Name), f.Ref, g)
	return &transform.Bound{Schema: bound.Schema, Reads: bound.Reads, RowWise: bound.RowWise,
		Open: func(ctx context.Context) (transform.Runner, error) {
			return &localRunner{ctx, g, localVariables(c.Values), job, bound.Schema}, nil
		}}, err
}

// localRunner makes a call of each group.
type localRunner struct {
	ctx context.Context
	*Groups
	env    []string
	job    *Job
	result *types.Struct
}

func (r *localRunner) Close() {}

func (r *localRunner) Run(g *transform.Group, emit func(transform.Rows) error) error {
	input := 0
	next := func() ([]byte, error) {
		for ; input < len(g.Inputs); input++ {
			if rows, err := g.Inputs[input].Next(); err != nil {
				return nil, err
			} else if rows.N > 0 {
				return encodeRows(r.Stream.Struct, r.layOut(g.Key, input, rows))
			}
		}
		return nil, nil
	}
	return runLocally(r.ctx, r.env, r.job, "", next, func(rows []byte) error {
		_, batches, err := decodeRows(r.result, rows)
		for i := 0; i < len(batches) && err == nil; i++ {
			err = emit(transform.Span{Batch: batches[i], N: batches[i].Len})
		}
		return err
	})
}

// layOut returns one input's rows with the columns of the stream.
func (r *localRunner) layOut(key transform.Span, input int, rows transform.Span) *vector.Batch {
	b := vector.NewBatch(r.Stream.Struct, rows.N)
	for row := range rows.N {
		vector.Output[int32](b.Columns[r.InputAt])[row] = int32(input)
		for i, at := range r.KeyAt {
			b.Columns[at].Copy(row, key.Batch.Columns[i], key.From, 1)
		}
	}
	for other, columnsAt := range r.ColumnsAt {
		for i, at := range columnsAt {
			if at >= 0 && other == input {
				b.Columns[at].Copy(0, rows.Batch.Columns[i], rows.From, rows.N)
			} else if at >= 0 {
				for row := range rows.N {
					b.Columns[at].SetNull(row)
				}
			}
		}
	}
	return b
}
