package python

import (
	"bytes"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/internal/vector/arrowconv"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// encode returns an IPC stream of one batch, or for nil of the schema alone.
func encode(schema *arrow.Schema, b *vector.Batch) ([]byte, error) {
	var stream bytes.Buffer
	w := ipc.NewWriter(&stream, ipc.WithSchema(schema))
	if b != nil {
		record, err := arrowconv.Export(schema, b)
		if err != nil {
			return nil, err
		}
		if err := w.Write(record); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return stream.Bytes(), err
}

func encodeSchema(schema *types.Struct) []byte {
	stream, _ := encode(arrowconv.ExportSchema(schema), nil) // every Spark type has an Arrow type
	return stream
}

// decode reads a function's output. As in Spark, columns match by position, and extra ones are ignored.
func decode(want *types.Struct, stream []byte) ([]*vector.Batch, error) {
	r, err := ipc.NewReader(bytes.NewReader(stream))
	if err != nil {
		return nil, err
	}
	defer r.Release()
	got, err := arrowconv.ImportSchema(r.Schema())
	if err != nil {
		return nil, err
	}
	for i, f := range want.Fields {
		if i >= len(got.Fields) || !storedAlike(got.Fields[i].Type, f.Type) {
			return nil, sparkerr.New("ARROW_TYPE_MISMATCH", "The function returned %s, but its schema is %s.", got, want)
		}
	}
	if !r.Next() {
		return nil, errors.Join(errors.New("its Python worker sent no batch"), r.Err())
	}
	return arrowconv.Import(want, r.RecordBatch())
}

// storedAlike ignores what an Arrow type cannot say, such as an interval's units.
func storedAlike(got, want types.Type) bool {
	schema, err := arrowconv.ImportSchema(arrowconv.ExportSchema(types.StructOf(types.Field{Type: want})))
	return err == nil && coerce.SameShape(got, schema.Fields[0].Type)
}
