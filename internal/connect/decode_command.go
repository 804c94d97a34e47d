package connect

import (
	"cmp"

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
	case *pb.Command_MergeIntoTableCommand:
		return d.mergeInto(c.MergeIntoTableCommand), nil
	case *pb.Command_Extension:
		return deltaCommand(unpack(c.Extension, new(pb.DeltaCommand))), nil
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
		Options: lowerKeys(m.Options), PartitionBy: m.PartitioningColumns, ClusterBy: m.ClusteringColumns}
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
	if w.Path == "" && w.Format != "noop" && w.Format != plan.JDBC {
		panic(rejected(plan.IllegalArgument, "A write in the format %s needs a path.", w.Format))
	}
	return w
}

var mergeActions = map[pb.MergeAction_ActionType]plan.MergeClause{
	pb.MergeAction_ACTION_TYPE_DELETE:      {Action: plan.DeleteRow},
	pb.MergeAction_ACTION_TYPE_INSERT:      {Action: plan.InsertRow},
	pb.MergeAction_ACTION_TYPE_INSERT_STAR: {Action: plan.InsertRow, All: true},
	pb.MergeAction_ACTION_TYPE_UPDATE:      {Action: plan.UpdateRow},
	pb.MergeAction_ACTION_TYPE_UPDATE_STAR: {Action: plan.UpdateRow, All: true},
}

func (d *Request) mergeInto(m *pb.MergeIntoTableCommand) plan.Command {
	merge := &plan.Merge{Target: namedTable(m.GetTargetTableName()), Source: d.relation(m.GetSourceTablePlan()),
		On: d.expr(m.GetMergeCondition()), Evolve: m.GetWithSchemaEvolution()}
	for when, actions := range [][]*pb.Expression{
		plan.Matched: m.MatchActions, plan.NotMatched: m.NotMatchedActions, plan.NotMatchedBySource: m.NotMatchedBySourceActions,
	} {
		for _, e := range actions {
			action := e.GetMergeAction()
			clause, known := mergeActions[action.GetActionType()]
			if !known {
				panic(malformed("A clause of a merge has no action."))
			}
			clause.When, clause.Condition = plan.MergeCase(when), d.optionalExpr(action.GetCondition())
			for _, a := range action.GetAssignments() {
				clause.Set = append(clause.Set, d.assignment(a.GetKey(), a.GetValue()))
			}
			merge.Clauses = append(merge.Clauses, clause)
		}
	}
	return checkedMerge(merge)
}

func (d *Request) optionalExpr(m *pb.Expression) plan.Expr {
	if m.GetExprType() == nil {
		return nil
	}
	return d.expr(m)
}

func (d *Request) assignment(field, value *pb.Expression) plan.Assignment {
	name := cmp.Or(field.GetUnresolvedAttribute().GetUnparsedIdentifier(), field.GetExpressionString().GetExpression())
	return plan.Assignment{Field: must(plan.SplitName(name)), Value: d.expr(value)}
}

func checkedMerge(merge *plan.Merge) plan.Command {
	if merge.Clauses == nil {
		panic(rejected("NO_MERGE_ACTION_SPECIFIED", "A merge needs at least one clause."))
	}
	for _, c := range merge.Clauses {
		if (c.When == plan.NotMatched) != (c.Action == plan.InsertRow) || c.All && c.When == plan.NotMatchedBySource {
			panic(malformed("A clause of a merge has an action that its kind cannot have."))
		}
	}
	return merge
}
