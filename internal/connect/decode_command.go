package connect

import (
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
)

// Command returns the statement for m. For sql() that is a *plan.SQL.
func (d *Request) Command(m *pb.Command) (_ plan.Statement, err error) {
	defer catch(&err)
	checkKnown(m.ProtoReflect())
	switch c := m.GetCommandType().(type) {
	case *pb.Command_SqlCommand:
		return d.relation(SQLInput(c.SqlCommand)), nil
	case *pb.Command_RegisterFunction:
		return d.python(c.RegisterFunction).Register(d.ctx, c.RegisterFunction)
	case *pb.Command_RegisterTableFunction:
		return &plan.RegisterFunction{Name: c.RegisterTableFunction.GetFunctionName(), Func: d.tableFunction(c.RegisterTableFunction)}, nil
	case *pb.Command_CreateDataframeView:
		v := c.CreateDataframeView
		name := tableName(v.GetName())
		if len(name) != 1 {
			panic(rejected("TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", "A temporary view's name has one part, unlike %s.", v.GetName()))
		}
		return &plan.CreateView{Name: name[0], Input: d.relation(v.Input), Replace: v.Replace, Global: v.IsGlobal}, nil
	case *pb.Command_WriteOperation:
		return d.write(c.WriteOperation), nil
	case *pb.Command_WriteOperationV2:
		return d.writeTo(c.WriteOperationV2), nil
	}
	panic(lacking(m, Variant(m, "command_type")))
}

// SQLInput returns the statement of a sql() call as a relation.
//
//nolint:staticcheck // Clients before 4.0 send the text and arguments in the command itself.
func SQLInput(m *pb.SqlCommand) *pb.Relation {
	if m.GetInput() != nil {
		return m.Input
	}
	return &pb.Relation{RelType: &pb.Relation_Sql{Sql: &pb.SQL{
		Query: m.GetSql(), Args: m.GetArgs(), PosArgs: m.GetPosArgs(),
		NamedArguments: m.GetNamedArguments(), PosArguments: m.GetPosArguments(),
	}}}
}

var decodedModes = map[pb.WriteOperation_SaveMode]plan.SaveMode{
	pb.WriteOperation_SAVE_MODE_UNSPECIFIED: plan.ErrorIfExists, pb.WriteOperation_SAVE_MODE_ERROR_IF_EXISTS: plan.ErrorIfExists,
	pb.WriteOperation_SAVE_MODE_APPEND: plan.Append, pb.WriteOperation_SAVE_MODE_OVERWRITE: plan.Overwrite,
	pb.WriteOperation_SAVE_MODE_IGNORE: plan.Ignore,
}

func (d *Request) write(m *pb.WriteOperation) plan.Command {
	mode, ok := decodedModes[m.GetMode()]
	switch {
	case !ok:
		panic(malformed("%s is not a save mode.", m.GetMode()))
	case m.GetBucketBy() != nil && len(m.BucketBy.BucketColumnNames) == 0:
		panic(malformed("bucketBy has no columns."))
	case m.GetBucketBy() == nil && len(m.GetSortColumnNames()) > 0:
		panic(rejected("SORT_BY_WITHOUT_BUCKETING", "sortBy needs bucketBy."))
	case m.GetBucketBy() != nil && m.GetTable().GetSaveMethod() != pb.WriteOperation_SaveTable_TABLE_SAVE_METHOD_SAVE_AS_TABLE:
		panic(rejected("_LEGACY_ERROR_TEMP_1312", "bucketBy works only with saveAsTable."))
	}
	w := &plan.Write{Input: d.relation(m.GetInput()), Format: formatName(m.GetSource()), Path: m.GetPath(), Mode: mode,
		Options: lowerKeys(m.Options), PartitionBy: m.PartitioningColumns}
	if path, ok := w.Options["path"]; ok {
		if w.Path != "" {
			panic(rejected(plan.IllegalArgument, "A write has both a path and the option path."))
		}
		w.Path = path
		delete(w.Options, "path")
	}
	if m.GetTable() != nil {
		return d.writeTable(m, w)
	}
	// Spark has nowhere to record clusterBy for a path, and writes the same files without it.
	if w.Path == "" && w.Format != "noop" {
		panic(rejected(plan.IllegalArgument, "A write in the format %s needs a path.", w.Format))
	}
	return w
}
