package remote

import (
	"context"
	"runtime"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/sparkerr"
)

// lookUp leaves out the hidden views.
func (s *Session) lookUp(ctx context.Context, c *plan.Lookup) (plan.Relation, error) {
	call, name := new(pb.Catalog), plan.QuoteName(c.Name...)
	switch {
	case c.Kind == plan.ListDatabases:
		call.CatType = &pb.Catalog_ListDatabases{ListDatabases: new(pb.ListDatabases)}
	case c.Kind == plan.ListTables && c.Name == nil:
		call.CatType = &pb.Catalog_ListTables{ListTables: new(pb.ListTables)}
	case c.Kind == plan.ListTables:
		call.CatType = &pb.Catalog_ListTables{ListTables: &pb.ListTables{DbName: &name}}
	case c.Kind == plan.GetTable:
		call.CatType = &pb.Catalog_GetTable{GetTable: &pb.GetTable{TableName: name}}
	default:
		return nil, sparkerr.Unsupported("this call of the catalog on a cluster")
	}
	rows, schema, err := s.collect(ctx, &message{encoded: &pb.Relation{RelType: &pb.Relation_Catalog{Catalog: call}}})
	if err != nil {
		return nil, err
	}
	return build.Rows(schema.Fields, slices.DeleteFunc(rows, func(row []any) bool {
		return strings.HasPrefix(row[0].(string), hiddenPrefix)
	})...), nil
}

// checkpoint has the executors keep the rows until the session ends.
func (s *Session) checkpoint(ctx context.Context, c *plan.Checkpoint) (plan.Relation, error) {
	defer runtime.KeepAlive(c)
	encoded, err := s.encode(ctx, c.Input)
	if err != nil {
		return nil, err
	}
	kept := &message{Encoded: plan.Encoded{Node: plan.NewNode(c.Origin)}}
	command := &pb.Command{CommandType: &pb.Command_CheckpointCommand{
		CheckpointCommand: &pb.CheckpointCommand{Relation: encoded, Local: true, Eager: true}}}
	kept.encoded, err = s.command(ctx, command)
	return kept, s.locate(ctx, c.Input, err)
}
