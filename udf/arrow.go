package udf

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/internal/vector/arrowconv"
	"github.com/iskra-data/iskra/types"
)

// Arrow is [Stream] for a function over Arrow batches, which have all the input's columns. Retain
// one to keep it past its turn. Yield copies a batch, and does not release it. The output has the
// columns of [iskra.OutputSchema], or else the input's, and takes them from each batch by name.
func Arrow(f func(ctx context.Context, batches iter.Seq[arrow.RecordBatch], yield func(arrow.RecordBatch) bool) error) iskra.Transformer {
	return declare(f, 1, func(b *binding) (opener, error) {
		if b.Keep != transform.KeepNothing {
			return nil, opaque.Misuse("A function of Arrow batches has no columns of its own. Give it an OutputSchema.")
		}
		schema, err := transform.ParseSchema(cmp.Or(b.Signature.Schema, "*"), b.Inputs[0], b.Names)
		if err != nil {
			return nil, err
		}
		b.Bound.Schema, b.Reads = coerce.AsNullable(schema).(*types.Struct), nil
		exported := arrowconv.ExportSchema(b.Inputs[0])
		return func(c *groupContext) runFunc {
			out := &arrowOutput{result: result{context: c}, schema: b.Bound.Schema}
			out.store = out.copy
			batches := func(visit func(arrow.RecordBatch) bool) {
				for span := range c.spans {
					own := vector.NewBatch(b.Inputs[0], span.N)
					c.fail(span.Write(own.Columns, 0, 0, span.N))
					record, err := arrowconv.Export(exported, own)
					if c.fail(err) {
						return
					}
					more := visit(record)
					record.Release()
					if !more {
						return
					}
				}
			}
			return func(_ *transform.Group, emit func(transform.Rows) error) error {
				return c.outcome(f(c, batches, func(record arrow.RecordBatch) bool {
					return c.failure == nil && !c.fail(out.emit(emit, record))
				}))
			}
		}, nil
	})
}

// arrowOutput holds a part of a batch that a function gave.
type arrowOutput struct {
	result
	schema *types.Struct
	// seen is the schema of the last batch, for which own and the sources hold.
	seen  *arrow.Schema
	own   *types.Struct
	batch *vector.Batch
}

func (out *arrowOutput) copy(field int, v *vector.Vector, at, from, n int) error {
	v.Copy(at, out.batch.Columns[field], from, n)
	return nil
}

func (out *arrowOutput) emit(emit func(transform.Rows) error, record arrow.RecordBatch) error {
	if record == nil {
		return errors.New("it gave a nil batch")
	}
	if out.seen == nil || !out.seen.Equal(record.Schema()) {
		if err := out.match(record.Schema()); err != nil {
			return err
		}
		out.seen = record.Schema()
	}
	batches, err := arrowconv.Import(out.own, record)
	for i := 0; i < len(batches) && err == nil; i++ {
		out.batch = batches[i]
		err = out.send(emit, out.batch.Len)
	}
	return err
}

func (out *arrowOutput) match(given *arrow.Schema) error {
	own, err := arrowconv.ImportSchema(given)
	if err != nil {
		return err
	}
	out.own, out.sources = coerce.AsNullable(own).(*types.Struct), make([]source, len(out.schema.Fields))
	for i, column := range out.schema.Fields {
		if j := findColumn(out.context.Signature, own, column.Name); j >= 0 {
			if out.sources[i], err = sourceOf(fromResult, out.own, j, column); err != nil {
				return err
			}
		}
	}
	return passThrough(out.context.Signature, out.schema, out.sources, false)
}
