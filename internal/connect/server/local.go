package server

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"os"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/util"
	"google.golang.org/protobuf/proto"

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
	if hint := m.GetHint(); hint != nil {
		return c.readFile(ctx, hint, node)
	}
	rows, err := connect.Intern(&c.locals, m, func() (*plan.Local, error) {
		rows := &plan.Local{Node: node}
		err := c.readLocal(ctx, rows, m)
		if err == nil && rows.Schema == nil {
			err = sparkerr.New(connect.InvalidPlan, "Local data has neither rows nor a schema.")
		}
		return rows, err
	})
	if err != nil {
		return nil, err
	}
	return rows, nil
}

// readFile serves a [connect.RowsHint].
func (c *session) readFile(ctx context.Context, hint *pb.Hint, node plan.Node) (_ plan.Relation, err error) {
	if len(hint.Parameters) != 2 {
		return nil, sparkerr.New(connect.InvalidPlan, "The hint %s takes a schema and a path.", hint.Name)
	}
	rows := &plan.Local{Node: node}
	if rows.Schema, err = connect.DecodeSchemaText(hint.Parameters[0].GetLiteral().GetString_()); err != nil {
		return nil, err
	}
	file, err := os.Open(hint.Parameters[1].GetLiteral().GetString_())
	if err != nil {
		return nil, sparkerr.New(connect.InvalidPlan, "Local data cannot be read: %w", err)
	}
	defer file.Close()
	return rows, c.addStream(ctx, rows, bufio.NewReader(file))
}

func (c *session) readLocal(ctx context.Context, rows *plan.Local, m *pb.Relation) (err error) {
	inline, chunked := m.GetLocalRelation(), m.GetChunkedCachedLocalRelation()
	if whole := m.GetCachedLocalRelation(); whole != nil { // from a client before 4.1
		inline = new(pb.LocalRelation)
		data, err := c.uploaded("cache/" + whole.Hash)
		if err != nil {
			return err
		} else if err := proto.Unmarshal(data, inline); err != nil {
			return sparkerr.New(connect.InvalidPlan, "Uploaded local data is damaged: %w", err)
		}
	}
	schemaText := inline.GetSchema()
	if chunked != nil && chunked.SchemaHash != nil {
		text, err := c.uploaded("cache/" + *chunked.SchemaHash)
		if err != nil {
			return err
		}
		schemaText = string(text)
	}
	if rows.Schema, err = localSchema(c.spellType(ctx, schemaText)); err != nil {
		return err
	}
	if data := inline.GetData(); len(data) > 0 {
		return c.addStream(ctx, rows, bytes.NewReader(data))
	}
	for _, hash := range chunked.GetDataHashes() {
		data, err := c.uploaded("cache/" + hash)
		if err = cmp.Or(context.Cause(ctx), err); err != nil {
			return err
		}
		if err := c.addStream(ctx, rows, bytes.NewReader(data)); err != nil {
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

// addStream appends an Arrow stream. The rows' schema, if they have one, names its columns and decides their types.
func (c *session) addStream(ctx context.Context, rows *plan.Local, stream io.Reader) error {
	reader, err := ipc.NewReader(stream)
	if err != nil {
		return sparkerr.New(connect.InvalidPlan, "Local data is not an Arrow stream: %w", err)
	}
	defer reader.Release()
	schema, err := arrowconv.ImportSchema(reader.Schema())
	if err != nil {
		return err
	}
	if rows.Schema != nil && coerce.SameShape(schema, rows.Schema) {
		schema = rows.Schema
	}
	part, size := &plan.Local{Schema: schema}, int64(0)
	for reader.Next() {
		batches, err := arrowconv.Import(schema, reader.RecordBatch())
		part.Batches, size = append(part.Batches, batches...), size+util.TotalRecordSize(reader.RecordBatch())
		if err == nil && size >= maxPart {
			err = c.addPart(ctx, rows, part)
			part, size = &plan.Local{Schema: schema}, 0
		}
		if err != nil {
			return err
		}
	}
	if err := reader.Err(); err != nil {
		return sparkerr.New(connect.InvalidPlan, "Local data is a damaged Arrow stream: %w", err)
	}
	return c.addPart(ctx, rows, part)
}

// maxPart is how many bytes of a stream are decoded before they are spooled.
const maxPart = 16 << 20

func (c *session) addPart(ctx context.Context, rows, part *plan.Local) (err error) {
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
