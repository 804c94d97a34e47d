package connect

import (
	"errors"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file decodes Delta Connect, the extension that Python's DeltaTable sends.

func unpack[M proto.Message](packed *anypb.Any, m M) M {
	if !packed.MessageIs(m) {
		panic(unsupported("the extension %s of Spark Connect", packed.MessageName()))
	} else if err := proto.Unmarshal(packed.GetValue(), m); err != nil {
		panic(malformed("A %s is damaged.", packed.MessageName()))
	}
	checkKnown(m.ProtoReflect())
	return m
}

func deltaTable(m *pb.DeltaTable, node plan.Node) plan.Relation {
	if path := m.GetPath(); path != nil {
		return &plan.Read{Node: node, Format: "delta", Paths: []string{path.GetPath()}, Options: lowerKeys(path.GetHadoopConf())}
	}
	return &plan.Table{Node: node, Name: tableName(m.GetTableOrViewName())}
}

// pathName returns the name of the table at a path, which must not look like a plain name.
func pathName(path string) []string {
	if !strings.ContainsAny(path, "/.") {
		path = "./" + path
	}
	return []string{"delta", path}
}

func deltaName(m *pb.DeltaTable) []string {
	if path := m.GetPath(); path != nil {
		return pathName(path.GetPath())
	}
	return tableName(m.GetTableOrViewName())
}

func maintain(kind plan.MaintainKind, table *pb.DeltaTable) *plan.Maintain {
	return &plan.Maintain{Kind: kind, Table: deltaTable(table, plan.Node{})}
}

// deltaRelation decodes those that change nothing.
func (d *Request) deltaRelation(m *pb.DeltaRelation, node plan.Node) plan.Relation {
	var rows plan.Relation
	switch r := m.GetRelationType().(type) {
	case *pb.DeltaRelation_Scan:
		return deltaTable(r.Scan.GetTable(), node)
	case *pb.DeltaRelation_DescribeHistory:
		rows = must(d.Report(d.ctx, maintain(plan.DescribeHistory, r.DescribeHistory.GetTable())))
	case *pb.DeltaRelation_DescribeDetail:
		rows = must(d.Report(d.ctx, maintain(plan.DescribeDetail, r.DescribeDetail.GetTable())))
	case *pb.DeltaRelation_IsDeltaTable:
		_, err := d.Report(d.ctx, &plan.Maintain{Kind: plan.DescribeDetail, Table: &plan.Table{Name: pathName(r.IsDeltaTable.GetPath())}})
		if !errors.Is(err, sparkerr.Condition("PATH_NOT_FOUND")) && !errors.Is(err, sparkerr.Condition("DELTA_MISSING_DELTA_TABLE")) {
			check(err)
		}
		rows = build.Rows([]types.Field{{Name: "value", Type: types.Boolean}}, []any{err == nil})
	default:
		panic(unsupported("Delta's %s in an analysis, or as the input of another step", Variant(m, "relation_type")))
	}
	return &plan.WithViews{Unary: plan.Unary{Node: node, Input: rows}}
}

// DeltaChange returns the command for a relation that changes a Delta table, or nil for any other relation.
func (d *Request) DeltaChange(m *pb.Relation) (_ plan.Command, err error) {
	defer catch(&err)
	if m.GetExtension() == nil {
		return nil, nil
	}
	change := func(target *pb.Relation, condition *pb.Expression, clause plan.MergeClause) *plan.Merge {
		clause.When, clause.Condition = plan.NotMatchedBySource, d.optionalExpr(condition)
		return &plan.Merge{Target: d.relation(target), Clauses: []plan.MergeClause{clause}}
	}
	switch r := unpack(m.GetExtension(), new(pb.DeltaRelation)).GetRelationType().(type) {
	case *pb.DeltaRelation_DeleteFromTable:
		return change(r.DeleteFromTable.GetTarget(), r.DeleteFromTable.GetCondition(), plan.MergeClause{Action: plan.DeleteRow}), nil
	case *pb.DeltaRelation_UpdateTable:
		u := r.UpdateTable
		return change(u.GetTarget(), u.GetCondition(),
			plan.MergeClause{Action: plan.UpdateRow, Set: d.deltaAssignments(u.GetAssignments())}), nil
	case *pb.DeltaRelation_MergeIntoTable:
		return d.deltaMerge(r.MergeIntoTable), nil
	case *pb.DeltaRelation_RestoreTable:
		restore := maintain(plan.Restore, r.RestoreTable.GetTable())
		restore.AsOf = &plan.AsOf{Version: fmt.Sprint(r.RestoreTable.GetVersion())}
		if moment, ok := r.RestoreTable.GetVersionOrTimestamp().(*pb.RestoreTable_Timestamp); ok {
			restore.AsOf = &plan.AsOf{Timestamp: build.String(moment.Timestamp)}
		}
		return restore, nil
	case *pb.DeltaRelation_OptimizeTable:
		optimize := maintain(plan.Optimize, r.OptimizeTable.GetTable())
		optimize.ZOrder = r.OptimizeTable.GetZorderColumns()
		optimize.Filters = each(r.OptimizeTable.GetPartitionFilters(), func(text string) plan.Expr { return &plan.ExprText{Text: text} })
		return optimize, nil
	case *pb.DeltaRelation_ConvertToDelta:
		convert := &plan.Maintain{Kind: plan.Convert, Table: namedTable(r.ConvertToDelta.GetIdentifier())}
		if text := r.ConvertToDelta.GetPartitionSchemaString(); text != "" {
			convert.Partitions = must(DecodeSchemaText(text))
		} else if schema := r.ConvertToDelta.GetPartitionSchemaStruct(); schema != nil {
			convert.Partitions = must(DecodeSchema(schema))
		}
		return convert, nil
	}
	return nil, nil
}

func (d *Request) deltaAssignments(set []*pb.Assignment) []plan.Assignment {
	return each(set, func(a *pb.Assignment) plan.Assignment { return d.assignment(a.GetField(), a.GetValue()) })
}

func (d *Request) deltaMerge(m *pb.MergeIntoTable) plan.Command {
	merge := &plan.Merge{Target: d.relation(m.GetTarget()), Source: d.relation(m.GetSource()),
		On: d.expr(m.GetCondition()), Evolve: m.GetWithSchemaEvolution()}
	for when, actions := range [][]*pb.MergeIntoTable_Action{
		plan.Matched: m.MatchedActions, plan.NotMatched: m.NotMatchedActions, plan.NotMatchedBySource: m.NotMatchedBySourceActions,
	} {
		for _, a := range actions {
			clause := plan.MergeClause{When: plan.MergeCase(when), Condition: d.optionalExpr(a.GetCondition()),
				All: a.GetUpdateStarAction() != nil || a.GetInsertStarAction() != nil}
			switch {
			case a.GetDeleteAction() != nil:
				clause.Action = plan.DeleteRow
			case a.GetInsertAction() != nil || a.GetInsertStarAction() != nil:
				clause.Action, clause.Set = plan.InsertRow, d.deltaAssignments(a.GetInsertAction().GetAssignments())
			default:
				clause.Set = d.deltaAssignments(a.GetUpdateAction().GetAssignments())
			}
			merge.Clauses = append(merge.Clauses, clause)
		}
	}
	return checkedMerge(merge)
}

func deltaCommand(m *pb.DeltaCommand) plan.Command {
	switch c := m.GetCommandType().(type) {
	case *pb.DeltaCommand_CreateDeltaTable:
		return createDeltaTable(c.CreateDeltaTable)
	case *pb.DeltaCommand_VacuumTable:
		vacuum := maintain(plan.Vacuum, c.VacuumTable.GetTable())
		vacuum.RetainHours = c.VacuumTable.RetentionHours
		return vacuum
	case *pb.DeltaCommand_Generate:
		if mode := c.Generate.GetMode(); !strings.EqualFold(mode, "symlink_format_manifest") {
			panic(rejected("DELTA_MODE_NOT_SUPPORTED", "The mode of generate is symlink_format_manifest, and not %s.", mode))
		}
		return maintain(plan.GenerateManifest, c.Generate.GetTable())
	case *pb.DeltaCommand_UpgradeTableProtocol:
		u := c.UpgradeTableProtocol
		return &plan.AlterTable{Name: deltaName(u.GetTable()), NoteChanges: plan.NoteChanges{SetProperties: map[string]string{
			"delta.minReaderVersion": fmt.Sprint(u.GetReaderVersion()), "delta.minWriterVersion": fmt.Sprint(u.GetWriterVersion())}}}
	case *pb.DeltaCommand_AddFeatureSupport:
		feature := "delta.feature." + c.AddFeatureSupport.GetFeatureName()
		return &plan.AlterTable{Name: deltaName(c.AddFeatureSupport.GetTable()),
			NoteChanges: plan.NoteChanges{SetProperties: map[string]string{feature: "supported"}}}
	}
	panic(unsupported("Delta's %s", Variant(m, "command_type")))
}

func createDeltaTable(m *pb.CreateDeltaTable) plan.Command {
	create := &plan.CreateTable{Name: pathName(m.GetLocation()), Format: "delta",
		Design: plan.Design{PartitionBy: m.GetPartitioningColumns(),
			Layout: plan.Layout{ClusterBy: m.GetClusteringColumns()},
			Notes:  plan.Notes{Comment: m.GetComment(), Properties: m.GetProperties()}}}
	if m.TableName != nil {
		create.Name, create.Location = tableName(m.GetTableName()), m.GetLocation()
	} else if m.GetLocation() == "" {
		panic(rejected("DELTA_CREATE_TABLE_MISSING_TABLE_NAME_OR_LOCATION", "A table needs a name or a location."))
	}
	switch m.GetMode() {
	case pb.CreateDeltaTable_MODE_UNSPECIFIED, pb.CreateDeltaTable_MODE_CREATE:
	case pb.CreateDeltaTable_MODE_CREATE_IF_NOT_EXISTS:
		create.Mode = plan.Ignore
	case pb.CreateDeltaTable_MODE_REPLACE, pb.CreateDeltaTable_MODE_CREATE_OR_REPLACE:
		create.Mode, create.Replace, create.MustExist = plan.Overwrite, true, m.GetMode() == pb.CreateDeltaTable_MODE_REPLACE
	}
	if len(m.GetColumns()) > 0 {
		create.Schema, create.Generated = types.StructOf(), map[string]plan.Generated{}
	}
	for _, c := range m.GetColumns() {
		field := types.Field{Name: c.GetName(), Type: must(DecodeType(c.GetDataType())), Nullable: c.GetNullable()}
		if c.Comment != nil {
			field.Metadata = parser.CommentMetadata(c.GetComment())
		}
		if id := c.GetIdentityInfo(); id != nil {
			create.Generated[field.Name] = plan.Generated{Start: id.GetStart(),
				Step: id.GetStep(), TakesValues: id.GetAllowExplicitInsert()}
		} else if c.GetGeneratedAlwaysAs() != "" {
			create.Generated[field.Name] = plan.Generated{SQL: c.GetGeneratedAlwaysAs()}
		}
		create.Schema.Fields = append(create.Schema.Fields, field)
	}
	return create
}
