package server

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/vector/arrowconv"
	"github.com/iskra-data/iskra/internal/vector/spool"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file turns the rows that a client sends, with createDataFrame, into a plan.

// localRows is the rows of a createDataFrame, and the names of the uploads that they came from.
type localRows struct {
	plan.Local
	uploads []string
}

// uploadedData is what a client has sent ahead of its plans.
type uploadedData interface{ Bytes() ([]byte, error) }

// maxInMemory is the size in bytes from which local rows are spooled. Views and caches can hold any number of them.
const maxInMemory = 64 << 10

// local is the session's [connect.Client.Local].
func (c *session) local(ctx context.Context, m *pb.Relation, node plan.Node) (plan.Relation, error) {
	if remote := m.GetCachedRemoteRelation(); remote != nil {
		held, err := stored[plan.Relation](c, remote.RelationId)
		// Unlike a hint, this leaves the plan the same to the cache.
		return &plan.WithViews{Unary: plan.Unary{Node: node, Input: held}}, err
	}
	rows, err := connect.Intern(&c.locals, m, func() (*localRows, error) {
		rows := &localRows{Local: plan.Local{Node: node}}
		err := c.readLocal(ctx, rows, m)
		if err == nil && rows.Schema == nil {
			err = sparkerr.New(connect.InvalidPlan, "Local data has neither rows nor a schema.")
		}
		return rows, err
	})
	if err != nil {
		return nil, err
	}
	return &rows.Local, nil
}

// forget lets go of the rows that were decoded from an upload which the client has released.
func (c *session) forget(upload string) {
	c.locals.Release(func(value any) bool { return slices.Contains(value.(*localRows).uploads, upload) })
}

func (c *session) readLocal(ctx context.Context, rows *localRows, m *pb.Relation) (err error) {
	schemaText, chunked := m.GetLocalRelation().GetSchema(), m.GetChunkedCachedLocalRelation()
	if chunked != nil && chunked.SchemaHash != nil {
		text, err := c.uploaded("cache/" + *chunked.SchemaHash)
		if err != nil {
			return err
		}
		schemaText = string(text)
	}
	if rows.Schema, err = localSchema(schemaText); err != nil {
		return err
	}
	if data := m.GetLocalRelation().GetData(); len(data) > 0 {
		return c.addChunk(ctx, rows, data)
	}
	for _, hash := range chunked.GetDataHashes() {
		rows.uploads = append(rows.uploads, "cache/"+hash)
		data, err := c.uploaded("cache/" + hash)
		if err = cmp.Or(context.Cause(ctx), err); err != nil {
			return err
		}
		if err := c.addChunk(ctx, rows, data); err != nil {
			return err
		}
	}
	return nil
}

func (c *session) uploaded(name string) ([]byte, error) {
	data, err := stored[uploadedData](c, name)
	if err != nil {
		return nil, err
	}
	return data.Bytes()
}

func stored[T any](c *session, id string) (T, error) {
	value, ok := c.load(id).(T)
	if !ok {
		return value, sparkerr.New(connect.InvalidPlan, "The session holds nothing under the name %s.", id)
	}
	return value, nil
}

// localSchema returns nil for no text.
func localSchema(text string) (*types.Struct, error) {
	if text == "" {
		return nil, nil
	}
	t, err := parser.TypeOrJSON(text)
	if schema, ok := t.(*types.Struct); ok || err != nil {
		return schema, err
	}
	return types.StructOf(types.Field{Name: "value", Type: t, Nullable: true}), nil
}

// addChunk appends an Arrow stream. The rows' schema, if they have one, names its columns and decides their types.
func (c *session) addChunk(ctx context.Context, rows *localRows, chunk []byte) error {
	part, err := readArrow(chunk, rows.Schema)
	if err != nil {
		return err
	}
	rows.Schema = cmp.Or(rows.Schema, part.Schema)
	if part.Schema != rows.Schema {
		conformed := &plan.Conform{Unary: build.Over(part), Schema: rows.Schema, Match: plan.MatchByPosition}
		if part, err = engine.Collect(ctx, c.Engine, conformed); err != nil {
			return err
		}
	}
	rows.Batches = append(rows.Batches, part.Batches...)
	var size int64
	for _, batch := range rows.Batches {
		size += batch.Size()
	}
	if rows.Spooled == nil && size >= maxInMemory {
		if rows.Spooled, err = spool.New(c.TempDir); err != nil {
			return err
		}
	}
	if rows.Spooled != nil {
		err = rows.Spooled.Append(rows.Batches)
		rows.Batches = nil
	}
	return err
}

// readArrow returns the rows under the wanted schema if they need no cast, and else under their own.
func readArrow(data []byte, want *types.Struct) (*plan.Local, error) {
	reader, err := ipc.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, sparkerr.New(connect.InvalidPlan, "Local data is not an Arrow stream: %w", err)
	}
	defer reader.Release()
	rows := new(plan.Local)
	if rows.Schema, err = arrowconv.ImportSchema(reader.Schema()); err != nil {
		return nil, err
	}
	if want != nil && coerce.SameShape(rows.Schema, want) {
		rows.Schema = want
	}
	for reader.Next() {
		batches, err := arrowconv.Import(rows.Schema, reader.RecordBatch())
		if err != nil {
			return nil, err
		}
		rows.Batches = append(rows.Batches, batches...)
	}
	if err := reader.Err(); err != nil {
		return nil, sparkerr.New(connect.InvalidPlan, "Local data is a damaged Arrow stream: %w", err)
	}
	return rows, nil
}
