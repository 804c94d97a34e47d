package remote

import (
	"bytes"
	"context"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/internal/vector/arrowconv"
	"github.com/iskra-data/iskra/types"
)

// rows is the result of a query. Without an execution, it has all its batches from the start.
type rows struct {
	x       *execution
	schema  *types.Struct
	batches []*vector.Batch
	count   int64
	// rel keeps the plan's hidden views in use.
	rel plan.Relation
}

// Query returns once Spark has analyzed rel.
func (s *Session) Query(ctx context.Context, rel plan.Relation) (engine.Stream, error) {
	if local, ok := rel.(*plan.Local); ok && s.life.Err() == nil {
		return &rows{schema: local.Schema, batches: local.Batches}, nil
	}
	encoded, err := s.encode(ctx, rel)
	if err != nil {
		return nil, err
	}
	r := &rows{rel: rel}
	if r.x, err = s.start(ctx, rootPlan(encoded)); err != nil {
		return nil, err
	}
	for r.schema == nil {
		more, err := r.fetch()
		if !more && err == nil {
			err = protocolError("it has no schema")
		}
		if err != nil {
			r.Close()
			return nil, s.locate(ctx, rel, err)
		}
	}
	return r, nil
}

func (r *rows) Schema() *types.Struct { return r.schema }

func (r *rows) Next() (*vector.Batch, error) {
	for len(r.batches) == 0 || r.batches[0].Len == 0 {
		if len(r.batches) > 0 {
			r.batches = r.batches[1:]
		} else if r.x == nil {
			return nil, nil
		} else if more, err := r.fetch(); !more {
			return nil, err
		}
	}
	batch := r.batches[0]
	r.batches = r.batches[1:]
	return batch, nil
}

// fetch takes in one response.
func (r *rows) fetch() (more bool, err error) {
	response, err := r.x.next()
	if response == nil {
		return false, err
	}
	if response.Schema != nil && r.schema == nil {
		if r.schema, err = connect.DecodeSchema(response.Schema); err != nil {
			return false, err
		}
	}
	batch := response.GetArrowBatch()
	if batch == nil {
		return true, nil
	}
	if r.schema == nil || batch.StartOffset != nil && *batch.StartOffset != r.count {
		return false, protocolError("a batch of rows is out of order")
	}
	before := r.count
	if err := r.decode(batch.Data); err != nil {
		return false, err
	}
	if r.count-before != batch.RowCount {
		return false, protocolError("a batch has %d rows, and should have %d", r.count-before, batch.RowCount)
	}
	return true, nil
}

func (r *rows) decode(data []byte) error {
	reader, err := ipc.NewReader(bytes.NewReader(data))
	if err != nil {
		return protocolError("%w", err)
	}
	defer reader.Release()
	if reader.Schema().NumFields() != len(r.schema.Fields) {
		return protocolError("a batch does not have the query's columns")
	}
	// Some of Spark's functions give a null where their type says that they cannot.
	nullable := coerce.AsNullable(r.schema).(*types.Struct)
	for reader.Next() {
		batches, err := arrowconv.Import(nullable, reader.RecordBatch())
		if err != nil {
			return err
		}
		r.batches, r.count = append(r.batches, batches...), r.count+reader.RecordBatch().NumRows()
	}
	if reader.Err() != nil {
		return protocolError("%w", reader.Err())
	}
	return nil
}

func (r *rows) Close() {
	if r.x != nil {
		r.x.close()
	}
}

// collect returns all of rel's rows, boxed. It is for the engine's own small queries.
func (s *Session) collect(ctx context.Context, rel plan.Relation) (all [][]any, schema *types.Struct, err error) {
	stream, err := s.Query(ctx, rel)
	if err != nil {
		return nil, nil, err
	}
	defer stream.Close()
	for {
		batch, err := stream.Next()
		if batch == nil {
			return all, stream.Schema(), err
		}
		for i := range batch.Len {
			row := make([]any, len(batch.Columns))
			for j, column := range batch.Columns {
				row[j] = column.Get(i)
			}
			all = append(all, row)
		}
	}
}
