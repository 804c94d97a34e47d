package connect

import (
	"bytes"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/vector/arrowconv"
	"github.com/iskra-data/iskra/internal/vector/spool"
	"github.com/iskra-data/iskra/types"
)

func (d *Request) local(m *pb.Relation, node plan.Node) plan.Relation {
	if remote := m.GetCachedRemoteRelation(); remote != nil {
		held := stored[plan.Relation](d, remote.RelationId)
		// Unlike a hint, this leaves the plan the same to the cache.
		return &plan.WithViews{Unary: plan.Unary{Node: node, Input: held}}
	}
	rows := must(Intern(&d.leaves, m, func() (*localRows, error) {
		rows := &localRows{Local: plan.Local{Node: node}}
		rows.Schema = localSchema(m.GetLocalRelation().GetSchema())
		if data := m.GetLocalRelation().GetData(); len(data) > 0 {
			d.addChunk(rows, data)
		}
		if cached := m.GetChunkedCachedLocalRelation(); cached != nil {
			d.readUploads(rows, cached)
		}
		if rows.Schema == nil {
			panic(malformed("Local data has neither rows nor a schema."))
		}
		return rows, nil
	}))
	return &rows.Local
}

// localRows is the rows of a createDataFrame, and the names of the uploads that they came from.
type localRows struct {
	plan.Local
	uploads []string
}

// maxInMemory is the size in bytes from which local rows are spooled. Views and caches can hold any number of them.
const maxInMemory = 64 << 10

// Forget lets go of the rows that were decoded from an upload which the client has released.
func (c *Client) Forget(upload string) {
	c.leaves.release(func(value any) bool {
		rows, ok := value.(*localRows)
		return ok && slices.Contains(rows.uploads, upload)
	})
}

func (d *Request) readUploads(rows *localRows, m *pb.ChunkedCachedLocalRelation) {
	if m.SchemaHash != nil {
		rows.Schema = localSchema(string(must(stored[Upload](d, "cache/"+*m.SchemaHash).Bytes())))
	}
	rows.uploads = each(m.DataHashes, func(hash string) string { return "cache/" + hash })
	for _, name := range rows.uploads {
		check(context.Cause(d.ctx))
		d.addChunk(rows, must(stored[Upload](d, name).Bytes()))
	}
}

func stored[T any](d *Request, id string) T {
	value, ok := d.Stored(id).(T)
	if !ok {
		panic(malformed("The session holds nothing under the name %s.", id))
	}
	return value
}

// localSchema returns nil for no text.
func localSchema(text string) *types.Struct {
	if text == "" {
		return nil
	}
	t := must(parser.TypeOrJSON(text))
	if schema, ok := t.(*types.Struct); ok {
		return schema
	}
	return types.StructOf(types.Field{Name: "value", Type: t, Nullable: true})
}

// addChunk appends an Arrow stream. The rows' schema, if they have one, names its columns and decides their types.
func (d *Request) addChunk(rows *localRows, chunk []byte) {
	part := readArrow(chunk, rows.Schema)
	if rows.Schema == nil {
		rows.Schema = part.Schema
	}
	if part.Schema != rows.Schema {
		conformed := &plan.Conform{Unary: build.Over(part), Schema: rows.Schema, Match: plan.MatchByPosition}
		part = must(Collect(d.ctx, d.Engine, conformed))
	}
	rows.Batches = append(rows.Batches, part.Batches...)
	var size int64
	for _, batch := range rows.Batches {
		size += batch.Size()
	}
	if rows.Spooled == nil && size >= maxInMemory {
		rows.Spooled = must(spool.New(d.TempDir))
	}
	if rows.Spooled != nil {
		check(rows.Spooled.Append(rows.Batches))
		rows.Batches = nil
	}
}

// readArrow returns the rows under the wanted schema if they need no cast, and else under their own.
func readArrow(data []byte, want *types.Struct) *plan.Local {
	reader, err := ipc.NewReader(bytes.NewReader(data))
	if err != nil {
		panic(malformed("Local data is not an Arrow stream: %w", err))
	}
	defer reader.Release()
	rows := &plan.Local{Schema: must(arrowconv.ImportSchema(reader.Schema()))}
	if want != nil && coerce.SameShape(rows.Schema, want) {
		rows.Schema = want
	}
	for reader.Next() {
		rows.Batches = append(rows.Batches, must(arrowconv.Import(rows.Schema, reader.RecordBatch()))...)
	}
	if err := reader.Err(); err != nil {
		panic(malformed("Local data is a damaged Arrow stream: %w", err))
	}
	return rows
}

// Collect returns rel's rows, in memory.
func Collect(ctx context.Context, e engine.Engine, rel plan.Relation) (*plan.Local, error) {
	if local, ok := rel.(*plan.Local); ok && local.Spooled == nil {
		return local, nil
	}
	stream, err := e.Query(ctx, rel)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	rows := &plan.Local{Schema: stream.Schema()}
	for {
		batch, err := stream.Next()
		if batch == nil {
			return rows, err
		}
		rows.Batches = append(rows.Batches, batch.Clone())
	}
}

// Boxed returns the values of a few rows.
func Boxed(local *plan.Local) (rows [][]any) {
	for _, batch := range local.Batches {
		for i := range batch.Len {
			row := make([]any, len(batch.Columns))
			for j, column := range batch.Columns {
				row[j] = column.Get(i)
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func (d *Request) rows(rel plan.Relation) [][]any { return Boxed(must(Collect(d.ctx, d.Engine, rel))) }

// run executes a command and returns what it reports.
func (d *Request) run(statement plan.Statement) [][]any {
	return d.rows(must(d.Engine.Execute(d.ctx, statement)))
}

func (d *Request) setting(key string) string { return d.run(&plan.Set{Key: key})[0][1].(string) }
