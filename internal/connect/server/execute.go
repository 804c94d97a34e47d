package server

import (
	"bytes"
	"context"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/arrow/util"

	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/repeatable"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/internal/vector/arrowconv"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

const (
	// PySpark makes a call for each response, so batches are joined until they reach one of these.
	responseBytes = 2 << 20
	responseRows  = 1 << 17
	// chunkBytes keeps a batch of huge values under the client's limit on a message.
	chunkBytes = 8 << 20
)

// execution computes an operation's responses.
type execution struct {
	*session
	ctx                   context.Context
	op                    *operation
	reattachable, chunked bool
	metrics               []*pb.ExecutePlanResponse_ObservedMetrics
	// cached has the observed frames that are cached for this action alone.
	cached []plan.Relation
}

func (x *execution) send(response *pb.ExecutePlanResponse) error {
	response.SessionId, response.ServerSideSessionId = x.id, x.serverID
	return x.op.emit(x.ctx, response)
}

func (x *execution) run(p *pb.Plan) (err error) {
	request := x.NewRequest(x.ctx)
	defer x.uncache()
	switch {
	case p.GetCompressedOperation() != nil:
		return sparkerr.Unsupported("compressed plans")
	case p.GetCommand() != nil:
		err = x.command(request, p.GetCommand())
	default:
		err = x.query(request, p.GetRoot())
	}
	if err == nil && x.metrics != nil {
		err = x.send(&pb.ExecutePlanResponse{ObservedMetrics: x.metrics})
	}
	if err != nil || !x.reattachable {
		return err
	}
	return x.send(&pb.ExecutePlanResponse{
		ResponseType: &pb.ExecutePlanResponse_ResultComplete_{ResultComplete: &pb.ExecutePlanResponse_ResultComplete{}}})
}

func (x *execution) command(request *connect.Request, m *pb.Command) error {
	switch c := m.CommandType.(type) {
	case *pb.Command_CheckpointCommand:
		return x.checkpoint(request, c.CheckpointCommand.GetRelation())
	case *pb.Command_RemoveCachedRemoteRelationCommand:
		x.free(c.RemoveCachedRemoteRelationCommand.GetRelation().GetRelationId())
		return nil
	}
	statement, err := request.Command(m)
	if err == nil && m.GetCreateDataframeView() == nil {
		err = x.observe(request)
	}
	if err != nil {
		return err
	}
	result, err := x.Engine.Execute(x.ctx, statement)
	if err != nil || m.GetSqlCommand() == nil {
		return err
	}
	// The client builds on what it gets back: a command's report, or a query's own text.
	rel := connect.SQLInput(m.GetSqlCommand())
	if report, ok := result.(*plan.Local); ok && report.Spooled == nil {
		w := newBatchWriter(report.Schema)
		for _, batch := range report.Batches {
			if err := w.add(batch); err != nil {
				return err
			}
		}
		data, err := w.flush()
		if err != nil {
			return err
		}
		rel = &pb.Relation{RelType: &pb.Relation_LocalRelation{LocalRelation: &pb.LocalRelation{Data: data}}}
	}
	return x.send(&pb.ExecutePlanResponse{ResponseType: &pb.ExecutePlanResponse_SqlCommandResult_{
		SqlCommandResult: &pb.ExecutePlanResponse_SqlCommandResult{Relation: rel}}})
}

func (x *execution) checkpoint(request *connect.Request, m *pb.Relation) error {
	rel, err := request.Relation(m)
	if err == nil {
		rel, err = x.Engine.Execute(x.ctx, &plan.Checkpoint{Input: rel})
	}
	if err != nil {
		return err
	}
	id := newUUID()
	x.store(id, rel)
	return x.send(&pb.ExecutePlanResponse{ResponseType: &pb.ExecutePlanResponse_CheckpointCommandResult{
		CheckpointCommandResult: &pb.CheckpointCommandResult{Relation: &pb.CachedRemoteRelation{RelationId: id}}}})
}

// observe runs before the action itself, which may change what the metrics are about.
func (x *execution) observe(request *connect.Request) error {
	for _, o := range request.Observations {
		if err := x.computeOnce(o.Metrics.Input); err != nil {
			return err
		}
		rows, err := engine.Collect(x.ctx, x.Engine, o.Metrics)
		if err != nil {
			return err
		}
		metrics, err := o.Encode(rows.Schema, rows.Rows()[0])
		if err != nil {
			return err
		}
		x.metrics = append(x.metrics, metrics)
	}
	return nil
}

// computeOnce caches rows until the action ends, if a second run could give others or would call a user's function again.
func (x *execution) computeOnce(rows plan.Relation) error {
	if repeatable.Is(rows) {
		return nil
	}
	state, err := x.report(x.ctx, &plan.Inspect{Input: rows})
	if err != nil || state[0][1] == true {
		return err
	}
	x.cached = append(x.cached, rows)
	_, err = x.Engine.Execute(x.ctx, &plan.Cache{Input: rows})
	return err
}

func (x *execution) uncache() {
	for _, rows := range x.cached {
		// If this fails, the rows go with the session.
		_, _ = x.Engine.Execute(context.WithoutCancel(x.ctx), &plan.Uncache{Input: rows})
	}
}

func (x *execution) query(request *connect.Request, m *pb.Relation) error {
	var rel plan.Relation
	change, err := request.DeltaChange(m)
	if err == nil && change == nil {
		rel, err = x.decode(x.ctx, request, m)
	}
	if err == nil {
		err = x.observe(request)
	}
	if err == nil && change != nil {
		rel, err = x.Engine.Execute(x.ctx, change)
	}
	if err != nil {
		return err
	}
	if local, ok := rel.(*plan.Local); ok && local.Spooled == nil {
		batches := local.Batches
		return x.sendRows(local.Schema, func() (batch *vector.Batch, _ error) {
			if len(batches) > 0 {
				batch, batches = batches[0], batches[1:]
			}
			return batch, nil
		})
	}
	stream, err := x.Engine.Query(x.ctx, rel)
	if err != nil {
		return err
	}
	defer stream.Close()
	return x.sendRows(stream.Schema(), stream.Next)
}

// sendRows sends the schema, and at least one batch.
func (x *execution) sendRows(schema *types.Struct, next func() (*vector.Batch, error)) error {
	if err := x.send(&pb.ExecutePlanResponse{Schema: connect.EncodeType(schema)}); err != nil {
		return err
	}
	w := newBatchWriter(schema)
	for offset := int64(0); ; {
		batch, err := next()
		if batch != nil {
			err = w.add(batch)
		}
		if err != nil {
			return err
		}
		if rows := w.rows; w.bytes >= responseBytes || rows >= responseRows || batch == nil && (rows > 0 || offset == 0) {
			if err := x.sendBatch(w, offset); err != nil {
				return err
			}
			offset += rows
		}
		if batch == nil {
			return nil
		}
	}
}

func (x *execution) sendBatch(w *batchWriter, offset int64) error {
	rows := w.rows
	data, err := w.flush()
	if err != nil {
		return err
	}
	chunks := [][]byte{data}
	if x.chunked {
		chunks = slices.Collect(slices.Chunk(data, chunkBytes))
	}
	for i, chunk := range chunks {
		batch := &pb.ExecutePlanResponse_ArrowBatch{RowCount: rows, Data: chunk, StartOffset: &offset}
		if x.chunked {
			batch.ChunkIndex, batch.NumChunksInBatch = new(int64(i)), new(int64(len(chunks)))
		}
		if err := x.send(&pb.ExecutePlanResponse{ResponseType: &pb.ExecutePlanResponse_ArrowBatch_{ArrowBatch: batch}}); err != nil {
			return err
		}
	}
	return nil
}

// batchWriter joins batches into an Arrow stream of one record.
type batchWriter struct {
	types       *types.Struct
	schema      *arrow.Schema
	records     []arrow.RecordBatch
	rows, bytes int64
}

func newBatchWriter(schema *types.Struct) *batchWriter {
	return &batchWriter{types: schema, schema: arrowconv.ExportSchema(types.StructOf(mapFields(schema.Fields, false)...))}
}

// mapFields numbers the nested fields that share a name, as clients expect: Arrow's Python
// values cannot hold them, and the client takes the true names from the schema.
func mapFields(fields []types.Field, nested bool) []types.Field {
	total, seen := map[string]int{}, map[string]int{}
	for _, f := range fields {
		total[f.Name]++
	}
	fields = slices.Clone(fields)
	for i, f := range fields {
		fields[i].Type = withDistinctNames(f.Type)
		if nested && total[f.Name] > 1 {
			fields[i].Name += "_" + strconv.Itoa(seen[f.Name])
			seen[f.Name]++
		}
	}
	return fields
}

func withDistinctNames(t types.Type) types.Type {
	switch t := t.(type) {
	case *types.Struct:
		return types.StructOf(mapFields(t.Fields, true)...)
	case *types.Array:
		return &types.Array{Elem: withDistinctNames(t.Elem), ContainsNull: t.ContainsNull}
	case *types.Map:
		return &types.Map{Key: withDistinctNames(t.Key), Value: withDistinctNames(t.Value), ValueContainsNull: t.ValueContainsNull}
	default:
		return t
	}
}

func (w *batchWriter) add(batch *vector.Batch) error {
	record, err := arrowconv.Export(w.schema, batch)
	if err == nil {
		w.records, w.rows, w.bytes = append(w.records, record), w.rows+record.NumRows(), w.bytes+util.TotalRecordSize(record)
	}
	return err
}

func (w *batchWriter) flush() (_ []byte, err error) {
	if len(w.records) == 0 {
		if err := w.add(vector.NewBatch(w.types, 0)); err != nil {
			return nil, err
		}
	}
	record := w.records[0]
	if len(w.records) > 1 {
		columns, parts := make([]arrow.Array, record.NumCols()), make([]arrow.Array, len(w.records))
		for j := range columns {
			for i, r := range w.records {
				parts[i] = r.Column(j)
			}
			if columns[j], err = array.Concatenate(parts, memory.DefaultAllocator); err != nil {
				return nil, err
			}
		}
		record = array.NewRecordBatch(w.schema, columns, w.rows)
	}
	buffer := bytes.NewBuffer(make([]byte, 0, w.bytes+1024))
	w.records, w.rows, w.bytes = nil, 0, 0
	writer := ipc.NewWriter(buffer, ipc.WithSchema(w.schema))
	if err := writer.Write(record); err != nil {
		return nil, err
	}
	err = writer.Close()
	return buffer.Bytes(), err
}
