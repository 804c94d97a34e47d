package python

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/internal/vector/arrowconv"
	"github.com/iskra-data/iskra/types"
)

func takesPartitions(evalType int32) bool {
	return evalType == pandasMap || evalType == arrowMap || evalType == rddStage
}

func (p *Pool) newTransform(u udf, f *program) *transform.Func {
	shape := "group"
	if takesPartitions(u.EvalType) {
		shape = "stream"
	}
	return &transform.Func{Name: u.Name, Bind: func(sig transform.Signature) (*transform.Bound, error) {
		return p.bind(f, spec{Kind: u.EvalType, Shape: shape}, sig, u.Result.(*types.Struct)), nil
	}}
}

func (p *Pool) bind(f *program, s spec, sig transform.Signature, result *types.Struct) *transform.Bound {
	if sig.Key == nil {
		sig.Key = new(types.Struct)
	}
	s.Keys, s.Params, s.Result = len(sig.Key.Fields), sig.Params, encodeSchema(result)
	var inputs []*arrow.Schema
	for _, input := range sig.Inputs {
		s.Inputs, inputs = append(s.Inputs, encodeSchema(input)), append(inputs, arrowconv.ExportSchema(input))
	}
	return &transform.Bound{Schema: result, WantsOrder: true, Open: func(ctx context.Context) (transform.Runner, error) {
		return &runner{task: p.newTask(ctx, f, s), streams: s.Shape == "stream", batchRows: conf.FromContext(ctx).PythonBatchRows(),
			sig: sig, key: arrowconv.ExportSchema(sig.Key), inputs: inputs, result: result}, nil
	}}
}

// runner sends a group whole, or lets the function pull a partition's batches.
type runner struct {
	*task
	streams   bool
	batchRows int
	sig       transform.Signature
	key       *arrow.Schema
	inputs    []*arrow.Schema
	result    *types.Struct
}

func (r *runner) Close() { r.fail(nil) }

func (r *runner) Run(g *transform.Group, emit func(transform.Rows) error) (err error) {
	x := &exchange{output: func(stream []byte) error {
		batches, err := decode(r.result, stream)
		for i := 0; i < len(batches) && err == nil; i++ {
			err = emit(transform.Span{Batch: batches[i], N: batches[i].Len})
		}
		return err
	}}
	if r.streams {
		x.pull = r.batches(0, g.Inputs[0])
		if len(r.sig.Key.Fields) == 0 && g.Key.Batch != nil && g.Key.Batch.Columns[0].Type == types.Int {
			// A key that the function does not see is the partition's number.
			x.input = [][]byte{fmt.Append(nil, g.Key.Batch.Columns[0].Get(g.Key.From))}
		}
	} else if x.input, err = r.whole(g); err != nil {
		return err
	}
	return r.call(x)
}

// whole returns the key, and then each input's batches followed by an empty part.
func (r *runner) whole(g *transform.Group) ([][]byte, error) {
	key := vector.NewBatch(r.sig.Key, 1)
	for i, column := range key.Columns {
		column.Copy(0, g.Key.Batch.Columns[i], g.Key.From, 1)
	}
	part, err := encode(r.key, key)
	parts := [][]byte{part}
	for side, rows := range g.Inputs {
		for next, more := r.batches(side, rows), true; more && err == nil; more = part != nil {
			part, err = next()
			parts = append(parts, part)
		}
	}
	return parts, err
}

// maxBatchBytes is Spark's limit too.
const maxBatchBytes int64 = 64 << 20

// batches returns a function that encodes the next batchRows rows, and gives nil at the end.
func (r *runner) batches(side int, rows transform.Reader) func() ([]byte, error) {
	var rest transform.Span
	var width int64 // of rest's rows
	ended := false
	return func() (_ []byte, err error) {
		b := vector.NewBatch(r.sig.Inputs[side], 0)
		for room := maxBatchBytes; b.Len < r.batchRows && room > 0 && !ended; {
			if rest.N == 0 {
				if rest, err = rows.Next(); err != nil {
					return nil, err
				}
				ended = rest.N == 0
				if !ended {
					width = rest.Batch.Size()/int64(rest.Batch.Len) + 1
				}
				continue
			}
			before := b.Len
			rest.MoveTo(b, min(r.batchRows, b.Len+int(room/width)+1))
			room -= int64(b.Len-before) * width
		}
		if b.Len == 0 {
			return nil, nil
		}
		return encode(r.inputs[side], b)
	}
}
