package iskra

import (
	"context"
	"maps"
	"slices"

	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
)

// Merger describes a MERGE of a DataFrame, the source, into a Delta or Iceberg table, the target.
//
// A clause applies to a row that meets all its conditions, if it has any. Of the clauses of one kind, a row gets the first that applies.
type Merger struct {
	source  DataFrame
	table   string
	on      Column
	clauses []mergeClause
	evolve  bool
}

type mergeClause struct {
	plan.MergeClause
	set        map[string]Column
	conditions []Column
}

// MergeInto starts a MERGE into the table or view with this name. The condition says which rows match.
// The table's name qualifies its columns, and [DataFrame.As] gives df one for its own.
func (df DataFrame) MergeInto(table string, on Column) Merger {
	return Merger{source: df, table: table, on: on}
}

func (m Merger) with(when plan.MergeCase, action plan.MergeAction, all bool, set map[string]Column, conditions []Column) Merger {
	clause := mergeClause{plan.MergeClause{When: when, Action: action, All: all}, maps.Clone(set), slices.Clone(conditions)}
	m.clauses = append(slices.Clip(m.clauses), clause)
	return m
}

// WhenMatchedUpdateAll gives each column of a matched row the value of the source's column of its name.
func (m Merger) WhenMatchedUpdateAll(conditions ...Column) Merger {
	return m.with(plan.Matched, plan.UpdateRow, true, nil, conditions)
}

// WhenMatchedUpdate gives some columns of a matched row new values.
func (m Merger) WhenMatchedUpdate(set map[string]Column, conditions ...Column) Merger {
	return m.with(plan.Matched, plan.UpdateRow, false, set, conditions)
}

// WhenMatchedDelete deletes a matched row.
func (m Merger) WhenMatchedDelete(conditions ...Column) Merger {
	return m.with(plan.Matched, plan.DeleteRow, false, nil, conditions)
}

// WhenNotMatchedInsertAll inserts a source row that has no match, by the names of its columns.
func (m Merger) WhenNotMatchedInsertAll(conditions ...Column) Merger {
	return m.with(plan.NotMatched, plan.InsertRow, true, nil, conditions)
}

// WhenNotMatchedInsert inserts a row with these values for a source row that has no match.
func (m Merger) WhenNotMatchedInsert(values map[string]Column, conditions ...Column) Merger {
	return m.with(plan.NotMatched, plan.InsertRow, false, values, conditions)
}

// WhenNotMatchedBySourceUpdate gives new values to a target row that has no match.
func (m Merger) WhenNotMatchedBySourceUpdate(set map[string]Column, conditions ...Column) Merger {
	return m.with(plan.NotMatchedBySource, plan.UpdateRow, false, set, conditions)
}

// WhenNotMatchedBySourceDelete deletes a target row that has no match.
func (m Merger) WhenNotMatchedBySourceDelete(conditions ...Column) Merger {
	return m.with(plan.NotMatchedBySource, plan.DeleteRow, false, nil, conditions)
}

// WithSchemaEvolution adds to the table those of the source's columns that it lacks and a clause assigns.
func (m Merger) WithSchemaEvolution() Merger {
	m.evolve = true
	return m
}

// Merge makes the changes, all in one commit. It fails if several source rows match one of the target's.
func (m Merger) Merge(ctx context.Context) error {
	o := plan.Caller()
	name, err := plan.SplitName(m.table)
	if err != nil {
		return o.Blame(err)
	} else if m.clauses == nil {
		return o.Blame(opaque.Misuse("A merge needs at least one clause, such as WhenMatchedUpdateAll."))
	}
	merge := &plan.Merge{Origin: o, Target: &plan.Table{Node: plan.NewNode(o), Name: name},
		Source: m.source.plan(o), On: m.on.expr(o), Evolve: m.evolve}
	for _, c := range m.clauses {
		for i, condition := range c.conditions {
			if i == 0 {
				c.Condition = condition.expr(o)
			} else {
				c.Condition = build.Call("and", c.Condition, condition.expr(o))
			}
		}
		for _, column := range slices.Sorted(maps.Keys(c.set)) {
			field, err := plan.SplitName(column)
			if err != nil {
				return o.Blame(err)
			}
			c.Set = append(c.Set, plan.Assignment{Field: field, Value: c.set[column].expr(o)})
		}
		merge.Clauses = append(merge.Clauses, c.MergeClause)
	}
	return m.source.session.run(ctx, merge)
}
