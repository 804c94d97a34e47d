package remote

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"weak"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/internal/vector/arrowconv"
	"github.com/iskra-data/iskra/types"
)

const (
	// inlineLimit is the size up to which rows travel in each plan. More are uploaded once, in parts of about partSize.
	inlineLimit = 1 << 20
	partSize    = 8 << 20
)

// local returns the message for rows in memory. That of uploaded rows is kept while r is alive.
func (s *Session) local(ctx context.Context, r *plan.Local) (*pb.Relation, error) {
	key := weak.Make(r)
	if known, ok := s.uploaded.Load(key); ok {
		return known.(*pb.Relation), nil
	}
	cached := new(pb.ChunkedCachedLocalRelation)
	for batches := r.Batches; ; {
		part, rest, err := arrowPart(r.Schema, batches)
		if err != nil {
			return nil, err
		}
		if len(part) <= inlineLimit && cached.DataHashes == nil {
			return withTypes(&pb.Relation{RelType: &pb.Relation_LocalRelation{LocalRelation: &pb.LocalRelation{Data: part}}}, r.Schema), nil
		}
		hash := fmt.Sprintf("%x", sha256.Sum256(part))
		if err := s.upload(ctx, "cache/"+hash, func() ([]byte, error) { return part, nil }); err != nil {
			return nil, err
		}
		cached.DataHashes, batches = append(cached.DataHashes, hash), rest
		if len(rest) == 0 {
			break
		}
	}
	out := withTypes(&pb.Relation{RelType: &pb.Relation_ChunkedCachedLocalRelation{ChunkedCachedLocalRelation: cached}}, r.Schema)
	s.uploaded.Store(key, out)
	runtime.AddCleanup(r, func(key any) { s.uploaded.Delete(key) }, any(key))
	return out, nil
}

// arrowPart returns an Arrow stream of the first batches, and those that are left.
func arrowPart(schema *types.Struct, batches []*vector.Batch) ([]byte, []*vector.Batch, error) {
	if len(batches) == 0 {
		batches = []*vector.Batch{vector.NewBatch(schema, 0)}
	}
	var part bytes.Buffer
	exported := arrowconv.ExportSchema(portable(schema).(*types.Struct))
	w := ipc.NewWriter(&part, ipc.WithSchema(exported))
	for ; len(batches) > 0 && part.Len() < partSize; batches = batches[1:] {
		record, err := arrowconv.Export(exported, batches[0])
		if err == nil {
			err = w.Write(record)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	err := w.Close()
	return part.Bytes(), batches, err
}

// portable returns t as it travels in Arrow, where a struct cannot have a name twice and an interval has all its fields.
func portable(t types.Type) types.Type {
	switch t := t.(type) {
	case types.YearMonthInterval:
		return types.YearMonthInterval{Start: types.Year, End: types.Month}
	case types.DayTimeInterval:
		return types.DayTimeInterval{Start: types.Day, End: types.Second}
	case *types.Array:
		return &types.Array{Elem: portable(t.Elem), ContainsNull: t.ContainsNull}
	case *types.Map:
		return &types.Map{Key: portable(t.Key), Value: portable(t.Value), ValueContainsNull: t.ValueContainsNull}
	case *types.Struct:
		out, seen := &types.Struct{Fields: make([]types.Field, len(t.Fields))}, map[string]bool{}
		for _, f := range t.Fields {
			seen[strings.ToLower(f.Name)] = true
		}
		for i, f := range t.Fields {
			f.Type = portable(f.Type)
			if len(seen) < len(t.Fields) {
				f.Name = strconv.Itoa(i)
			}
			out.Fields[i] = f
		}
		return out
	case types.Atomic, types.Decimal, types.Time:
	}
	return t
}

// withTypes undoes portable.
func withTypes(rel *pb.Relation, schema *types.Struct) *pb.Relation {
	sent := portable(schema).(*types.Struct)
	if types.Equal(sent, schema) {
		return rel
	}
	var columns []plan.Expr
	for i, f := range schema.Fields {
		cast := build.Cast(build.Column(sent.Fields[i].Name), f.Type)
		columns = append(columns, &plan.Alias{Input: cast, Names: []string{f.Name}})
	}
	return &pb.Relation{RelType: &pb.Relation_Project{Project: &pb.Project{Input: rel, Expressions: new(connect.Encoder).Exprs(columns)}}}
}
