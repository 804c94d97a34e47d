package connect

import (
	"bytes"
	"context"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/iskra-data/iskra/internal/arrowconv"
	"github.com/iskra-data/iskra/internal/coerce"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/parser"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/types"
)

func (d *Request) local(m *pb.Relation, node plan.Node) plan.Relation {
	if remote := m.GetCachedRemoteRelation(); remote != nil {
		held := stored[plan.Relation](d, remote.RelationId)
		// Unlike a hint, this leaves the plan the same to the cache.
		return &plan.WithViews{Unary: plan.Unary{Node: node, Input: held}}
	}
	return must(Intern(&d.leaves, m, func() (*plan.Local, error) {
		schema, chunks := m.GetLocalRelation().GetSchema(), [][]byte(nil)
		if data := m.GetLocalRelation().GetData(); len(data) > 0 {
			chunks = append(chunks, data)
		}
		if cached := m.GetChunkedCachedLocalRelation(); cached != nil {
			chunks = each(cached.DataHashes, func(hash string) []byte { return stored[[]byte](d, "cache/"+hash) })
			if cached.SchemaHash != nil {
				schema = string(stored[[]byte](d, "cache/"+*cached.SchemaHash))
			}
		}
		rows := d.arrowRows(schema, chunks)
		rows.Node = node
		return rows, nil
	}))
}

func stored[T any](d *Request, id string) T {
	value, ok := d.Stored(id).(T)
	if !ok {
		panic(malformed("The session holds nothing under the name %s.", id))
	}
	return value
}

// arrowRows reads Arrow streams. The schema, if there is one, names the columns and decides their types.
func (d *Request) arrowRows(schemaText string, chunks [][]byte) *plan.Local {
	rows := &plan.Local{}
	if schemaText != "" {
		t := must(parser.TypeOrJSON(schemaText))
		var ok bool
		if rows.Schema, ok = t.(*types.Struct); !ok {
			rows.Schema = types.StructOf(types.Field{Name: "value", Type: t, Nullable: true})
		}
	}
	for _, chunk := range chunks {
		part := readArrow(chunk, rows.Schema)
		if rows.Schema == nil {
			rows.Schema = part.Schema
		}
		if part.Schema != rows.Schema {
			part = must(Collect(d.ctx, d.Engine, &plan.Conform{Unary: above(part), Schema: rows.Schema, Match: plan.MatchByPosition}))
		}
		rows.Batches = append(rows.Batches, part.Batches...)
	}
	if rows.Schema == nil {
		panic(malformed("Local data has neither rows nor a schema."))
	}
	return rows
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
	if local, ok := rel.(*plan.Local); ok {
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
