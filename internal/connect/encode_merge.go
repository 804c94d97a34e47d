package connect

import (
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
)

// Merge returns the message for a MERGE whose target is a table's name.
func (e *Encoder) Merge(merge *plan.Merge) *pb.MergeIntoTableCommand {
	m := &pb.MergeIntoTableCommand{TargetTableName: plan.QuoteName(merge.Target.(*plan.Table).Name...),
		SourceTablePlan: e.Relation(merge.Source), MergeCondition: e.Expr(merge.On), WithSchemaEvolution: merge.Evolve}
	lists := [...]*[]*pb.Expression{
		plan.Matched: &m.MatchActions, plan.NotMatched: &m.NotMatchedActions, plan.NotMatchedBySource: &m.NotMatchedBySourceActions,
	}
	for _, c := range merge.Clauses {
		action := &pb.MergeAction{Condition: e.Expr(c.Condition)}
		for kind, model := range mergeActions {
			if model.Action == c.Action && model.All == c.All {
				action.ActionType = kind
			}
		}
		for _, a := range c.Set {
			action.Assignments = append(action.Assignments,
				&pb.MergeAction_Assignment{Key: e.Expr(&plan.Attr{Parts: a.Field}), Value: e.Expr(a.Value)})
		}
		*lists[c.When] = append(*lists[c.When], &pb.Expression{ExprType: &pb.Expression_MergeAction{MergeAction: action}})
	}
	return m
}
