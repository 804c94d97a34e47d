// Package worker runs a program's Go functions in another process of that program. It is pure Go.
//
// The parent is shim.py on one of Spark's executors, or pool.go beside the embedded engine. The two
// exchange frames over a pair of pipes: a tag, a length in eight little-endian bytes, and a payload.
// After a call frame the parent speaks only when the worker asks, so neither blocks on a full pipe:
//
//	parent                                 worker
//	call: a job's key, and a time zone
//	                                       wantJob, unless it has the job from an earlier call
//	job: JSON
//	                                       wantRows
//	rows: an Arrow IPC stream, or end
//	                                       rows; then more of either, and last end or failure
//
// A worker exits when its parent closes the pipe, even in the middle of a call, and when it has been idle for long.
package worker

import (
	"bytes"
	"encoding/binary"
	"io"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/internal/vector/arrowconv"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

const (
	tagCall     = 'C'
	tagWantJob  = 'j'
	tagJob      = 'J'
	tagWantRows = 'r'
	tagRows     = 'R'
	tagEnd      = 'E'
	tagFailure  = 'F'
)

// pipesVariable makes a process a worker. It holds the numbers of the descriptors to read and to write.
const pipesVariable = "ISKRA_WORKER_PIPES"

// maxFrame is far above Spark's batches, and stops a garbled length from taking all memory.
const maxFrame = 1 << 34

type frame struct {
	tag     byte
	payload []byte
}

func readFrame(r io.Reader) (frame, error) {
	var header [9]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return frame{}, err
	}
	size := binary.LittleEndian.Uint64(header[1:])
	if size > maxFrame {
		return frame{}, sparkerr.Unsupported("a batch of %d bytes for a Go function", size)
	}
	f := frame{header[0], make([]byte, size)}
	_, err := io.ReadFull(r, f.payload)
	return f, err
}

func writeFrame(w io.Writer, tag byte, payload []byte) error {
	_, err := w.Write(binary.LittleEndian.AppendUint64([]byte{tag}, uint64(len(payload))))
	if err == nil && len(payload) > 0 {
		_, err = w.Write(payload)
	}
	return err
}

// encodeRows returns the batches as an Arrow IPC stream.
func encodeRows(schema *types.Struct, batches ...*vector.Batch) ([]byte, error) {
	var stream bytes.Buffer
	exported := arrowconv.ExportSchema(schema)
	w := ipc.NewWriter(&stream, ipc.WithSchema(exported))
	for _, b := range batches {
		record, err := arrowconv.Export(exported, b)
		if err == nil {
			err = w.Write(record)
		}
		if err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return stream.Bytes(), err
}

// decodeRows is the inverse of encodeRows. With a nil schema it takes the stream's own.
func decodeRows(schema *types.Struct, stream []byte) (*types.Struct, []*vector.Batch, error) {
	r, err := ipc.NewReader(bytes.NewReader(stream))
	if err != nil {
		return nil, nil, err
	}
	defer r.Release()
	if schema == nil {
		return arrowconv.ReadAll(r)
	}
	if got := r.Schema().NumFields(); got != len(schema.Fields) {
		return nil, nil, sparkerr.Internal("a worker got %d columns for %s", got, schema)
	}
	var batches []*vector.Batch
	for r.Next() {
		more, err := arrowconv.Import(schema, r.RecordBatch())
		if err != nil {
			return nil, nil, err
		}
		batches = append(batches, more...)
	}
	return schema, batches, r.Err()
}

// columns returns a schema for columns that are known by position.
func columns(of ...types.Type) *types.Struct {
	schema := &types.Struct{Fields: make([]types.Field, len(of))}
	for i, t := range of {
		schema.Fields[i] = column(i, t)
	}
	return schema
}

func column(i int, t types.Type) types.Field {
	return types.Field{Name: "c" + strconv.Itoa(i), Type: t, Nullable: true}
}
