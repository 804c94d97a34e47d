package lake

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// MERGE, UPDATE and DELETE take three steps:
//
//  1. One query finds the changes: for each row, its address in the table, the clause that applies, and the values that
//     the clause assigns. It alone evaluates the user's source and expressions, so they run once.
//  2. The addresses say which rows of which files go.
//  3. The changes become new rows, and the files that lose rows are copied without them, or get a deletion vector.

// The first columns of the changes. A clause is numbered from 1, and 0 stands for a match that no clause takes.
const (
	addressColumn = "_iskra_address"
	clauseColumn  = "_iskra_clause"
)

// merger is one MERGE, UPDATE or DELETE.
type merger struct {
	*Change
	*plan.Merge
	// table has addresses, which go by the places in files.
	table *Table
	files []*File
	// values has, for each clause, the value of each column, or nil where it assigns none.
	values [][]plan.Expr
	// target and source are the command's, under IDs that only this package's references have.
	target, source plan.Relation

	updated, deleted rowSet
	inserted         int64
}

// rowSet has the indexes of some rows, by the place of their file.
type rowSet map[int]*roaring64.Bitmap

// add reports whether the row is new to the set.
func (s rowSet) add(address int64) bool {
	file := int(address >> format.PositionBits)
	if s[file] == nil {
		s[file] = roaring64.New()
	}
	return s[file].CheckedAdd(uint64(address) & (1<<format.PositionBits - 1))
}

func (s rowSet) count() (n int64) {
	for _, rows := range s {
		n += int64(rows.GetCardinality())
	}
	return n
}

// Merge runs a MERGE, UPDATE or DELETE on t, which its Target reads, and reports how many rows it changed.
func (j Job) Merge(t *Table, s *plan.Merge) (plan.Relation, error) {
	var updated, deleted, inserted int64
	err := j.Change(t.Format, t.Location, t.Options, func(c *Change) error {
		if c.Base() == nil {
			return sparkerr.New("TABLE_OR_VIEW_NOT_FOUND", "The table %s cannot be found.", t.Location)
		}
		if err := c.loadRules(); err != nil {
			return err
		}
		if s.Source == nil && s.Clauses[0].Action == plan.DeleteRow {
			if done, err := c.deleteFiles(s, &deleted); done || err != nil {
				return err
			}
		}
		m, err := c.merge(s)
		if err == nil {
			updated, deleted, inserted = m.updated.count(), m.deleted.count(), m.inserted
			m.report(updated, deleted)
		}
		return err
	})
	names, counts := []string{"num_affected_rows"}, []any{updated + deleted + inserted}
	if s.Source != nil {
		names, counts = append(names, "num_updated_rows", "num_deleted_rows", "num_inserted_rows"),
			append(counts, updated, deleted, inserted)
	}
	var fields []types.Field
	for _, name := range names {
		fields = append(fields, types.Field{Name: name, Type: types.Long, Nullable: true})
	}
	return build.Rows(fields, counts), err
}

// deleteFiles runs a DELETE that takes whole partitions, and reports whether s is one.
func (c *Change) deleteFiles(s *plan.Merge, deleted *int64) (done bool, err error) {
	base := c.Base()
	c.Pending.Removed, err = c.FilesWhere(base, s.Target, s.Clauses[0].Condition)
	if errors.As(err, new(NeedsRows)) {
		return false, nil
	} else if err != nil || len(c.Pending.Removed) == 0 {
		return true, err
	}
	if *deleted, err = c.countRows(c.Pending.Removed); err == nil {
		(&merger{Change: c, Merge: s}).report(0, *deleted)
	}
	return true, err
}

// countRows reads only the files that the log has no exact count for.
func (c *Change) countRows(files []*File) (count int64, _ error) {
	var unknown []*File
	counts, err := c.Base().RowCounts(c.Ctx, c.Env, files)
	for i, n := range counts {
		if n < 0 || files[i].HasDeletes {
			unknown = append(unknown, files[i])
		} else {
			count += n
		}
	}
	if unknown == nil || err != nil {
		return count, err
	}
	selections, err := c.Base().Selections(c.Ctx, c.Env, unknown)
	if err != nil {
		return 0, err
	}
	rows, err := c.Rows(build.Aggregate(read(c.Base().only(unknown, selections)), nil, build.SQL("count(*)")))
	if err != nil {
		return 0, err
	}
	return count + rows[0][0].(int64), nil
}

// report names the operation, unless it has changed nothing.
func (m *merger) report(updated, deleted int64) {
	p := &m.Pending
	if updated+deleted+m.inserted == 0 && (m.rules.Schema.String() == m.Base().Columns.String()) {
		return
	}
	condition, rows, prefix := m.Clauses[0].Condition, m.Target, "num"
	switch {
	case m.Source != nil:
		condition, rows, prefix = m.On, &plan.Join{Left: m.Target, Right: m.Source}, "numTarget"
		p.Operation = "MERGE"
		p.Metrics["numTargetRowsUpdated"], p.Metrics["numTargetRowsDeleted"], p.Metrics["numTargetRowsInserted"] = updated,
			deleted, m.inserted
		p.Metrics["numTargetFilesAdded"], p.Metrics["numTargetFilesRemoved"] = int64(len(p.Added)), int64(len(p.Removed))
	case m.Clauses[0].Action == plan.UpdateRow:
		p.Operation, p.Metrics["numUpdatedRows"] = "UPDATE", updated
	default:
		p.Operation, p.Metrics["numDeletedRows"] = "DELETE", deleted
	}
	if m.Source == nil {
		p.Metrics["numAddedFiles"], p.Metrics["numRemovedFiles"] = int64(len(p.Added)), int64(len(p.Removed))
	}
	p.Metrics[prefix+"DeletionVectorsAdded"] = int64(len(p.Marked))
	var predicates []string
	if condition != nil {
		predicates = append(predicates, m.Describe(rows, condition))
	}
	p.Parameters["predicate"] = JSONList(predicates)
}

func (c *Change) merge(s *plan.Merge) (_ *merger, err error) {
	m := &merger{Change: c, Merge: s, updated: rowSet{}, deleted: rowSet{}, target: underNewID(s.Target)}
	if s.Source != nil {
		m.source = underNewID(s.Source)
	}
	if m.files, err = c.Base().DataFiles(); err != nil {
		return nil, err
	}
	m.table = c.Base().addressed(m.files)
	changes, err := m.findChanges()
	if err != nil {
		return nil, c.blameCheck(err)
	}
	// From here on, the old rows have any columns that the command has added.
	if m.table, err = m.table.withColumns(c.Ctx, c.Env, c.rules.Schema, c.rules.Stored); err != nil {
		return nil, err
	}
	m.table = m.table.addressed(m.files)
	return m, m.apply(changes)
}

func underNewID(rel plan.Relation) plan.Relation {
	return &plan.Hint{Unary: plan.Unary{Node: plan.NewNode(plan.Origin{}), Input: rel}, Name: "iskra.merge"}
}

func columnOf(rel plan.Relation, name string) plan.Expr {
	return &plan.Attr{Parts: []string{name}, PlanID: rel.PlanID()}
}

// findChanges takes the first two steps. It returns nil if the command makes no rows.
func (m *merger) findChanges() (changes plan.Relation, err error) {
	defer m.Substitute(m.Base(), m.table)()
	if err := m.resolveClauses(); err != nil {
		return nil, err
	}
	union := &plan.SetOp{Kind: plan.Union, All: true}
	for _, when := range []plan.MergeCase{plan.Matched, plan.NotMatchedBySource, plan.NotMatched} {
		if branch := m.branch(when); branch != nil {
			union.Operands = append(union.Operands, branch)
		}
	}
	changes = m.Within(union)
	if len(union.Operands) == 1 {
		changes = m.Within(union.Operands[0])
	}
	if !slices.ContainsFunc(m.Clauses, func(c plan.MergeClause) bool { return c.Action != plan.DeleteRow }) {
		return nil, m.tally(changes)
	}
	if changes, err = m.Store(changes); err != nil {
		return nil, err
	}
	return changes, m.tally(changes)
}

func valueColumn(column int) string { return "_iskra_value_" + strconv.Itoa(column) }

// branch returns the changes of one kind of clause, or nil if there is none.
func (m *merger) branch(when plan.MergeCase) plan.Relation {
	var numbers []int
	for i, c := range m.Clauses {
		if c.When == when {
			numbers = append(numbers, i)
		}
	}
	if numbers == nil {
		return nil
	}
	rows, rowAddress := m.target, address(m.target.PlanID())
	switch {
	case when == plan.Matched:
		rows = &plan.Join{Left: m.target, Right: m.source, On: m.On}
	case when == plan.NotMatched:
		rows, rowAddress = &plan.Join{Left: m.source, Right: m.target, On: m.On, Type: plan.AntiJoin}, build.Literal(types.Long, nil)
	case m.source != nil:
		rows = &plan.Join{Left: m.target, Right: m.source, On: m.On, Type: plan.AntiJoin}
	}
	rows = m.withClause(rows, when, numbers)
	items := []plan.Expr{build.As(rowAddress, addressColumn), build.Column(clauseColumn)}
	for column, f := range m.rules.Schema.Fields {
		value := build.Call("when")
		for _, n := range numbers {
			if assigned := m.values[n][column]; assigned != nil {
				value.Args = append(value.Args, clauseIn(n), assigned)
			}
		}
		var item plan.Expr = value
		if value.Args == nil {
			item = build.Cast(build.Literal(types.Void, nil), coerce.AsNullable(f.Type))
		} else if len(numbers) == 1 && (when != plan.Matched || m.Clauses[numbers[0]].Condition == nil) {
			item = value.Args[1]
		}
		items = append(items, build.As(item, valueColumn(column)))
	}
	return build.Project(rows, items...)
}

// withClause adds the number of the first clause that applies to each row.
func (m *merger) withClause(rows plan.Relation, when plan.MergeCase, numbers []int) plan.Relation {
	add := func(rows plan.Relation, clause plan.Expr) plan.Relation {
		return &plan.WithColumns{Unary: build.Over(rows), Columns: []*plan.Alias{build.As(clause, clauseColumn)}}
	}
	// A match counts towards the limit of one for each row, even if no clause takes it.
	if first := m.Clauses[numbers[0]].Condition; first == nil || len(numbers) == 1 && when != plan.Matched {
		if first != nil {
			rows = build.Filter(rows, first)
		}
		return add(rows, build.Int(int32(numbers[0]+1)))
	}
	clause := build.Call("when")
	for _, n := range numbers {
		condition := m.Clauses[n].Condition
		if condition == nil {
			condition = build.Literal(types.Boolean, true)
		}
		clause.Args = append(clause.Args, condition, build.Int(int32(n+1)))
	}
	clause.Args = append(clause.Args, build.Int(0))
	if when == plan.Matched {
		return add(rows, clause)
	}
	return build.Filter(add(rows, clause), build.Call(">", build.Column(clauseColumn), build.Int(0)))
}

// clauseIn takes places in the command's list. It returns nil for none.
func clauseIn(clauses ...int) plan.Expr {
	if clauses == nil {
		return nil
	}
	in := build.Call("in", build.Column(clauseColumn))
	for _, n := range clauses {
		in.Args = append(in.Args, build.Int(int32(n+1)))
	}
	return in
}

func (m *merger) clausesWhere(test func(n int, c plan.MergeClause) bool) (clauses []int) {
	for n, c := range m.Clauses {
		if test(n, c) {
			clauses = append(clauses, n)
		}
	}
	return clauses
}

// tally notes which rows go, and checks that none has two matches.
func (m *merger) tally(changes plan.Relation) error {
	matched := m.clausesWhere(func(_ int, c plan.MergeClause) bool { return c.When == plan.Matched })
	// To delete a row twice is to delete it.
	mayRepeat := len(matched) == 1 && m.Clauses[matched[0]].Action == plan.DeleteRow && m.Clauses[matched[0]].Condition == nil
	seen := rowSet{}
	return m.Each(build.Project(changes, build.Column(addressColumn), build.Column(clauseColumn)), func(b *vector.Batch) error {
		addresses := vector.Slice[int64](b.Columns[0])
		for row, clause := range vector.Slice[int32](b.Columns[1]) {
			switch {
			case b.Columns[0].IsNull(row):
				m.inserted++
			case matched != nil && !seen.add(addresses[row]) && !mayRepeat:
				return sparkerr.New(m.kind.condition("DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE",
					"MERGE_CARDINALITY_VIOLATION"),
					"Cannot perform MERGE, as multiple source rows matched the same row of %s. Leave one source row for each key.", m.table)
			case clause == 0:
			case m.Clauses[clause-1].Action == plan.DeleteRow:
				m.deleted.add(addresses[row])
			default:
				m.updated.add(addresses[row])
			}
		}
		return nil
	})
}

// newRows returns the updated and inserted rows, with the table's columns and then the clause.
func (m *merger) newRows(changes plan.Relation) (plan.Relation, error) {
	rows := build.Filter(changes, clauseIn(m.clausesWhere(func(_ int, c plan.MergeClause) bool { return c.Action != plan.DeleteRow })...))
	var items, kept []plan.Expr
	for column, f := range m.rules.Schema.Fields {
		value := build.Column(valueColumn(column))
		keeping := m.clausesWhere(func(n int, c plan.MergeClause) bool { return c.Action == plan.UpdateRow && m.values[n][column] == nil })
		if keeping != nil && len(m.updated) > 0 {
			old := strings.Replace(valueColumn(column), "value", "old", 1)
			kept, value = append(kept, build.As(build.Column(f.Name), old)),
				build.Call("when", clauseIn(keeping...), build.Column(old), value)
		}
		items = append(items, build.As(value, f.Name))
	}
	if kept != nil {
		// Only now, and only for the rows that need them, are the columns read that an update leaves alone.
		old := build.Project(m.rowsIn(m.updated), append(kept, build.As(address(0), addressColumn))...)
		rows = &plan.Join{Left: rows, Right: old, Using: []string{addressColumn}, Type: plan.LeftJoin}
	}
	return m.generated(build.Project(rows, append(items, build.Column(clauseColumn))...), func(column int) (plan.Expr, error) {
		return clauseIn(m.clausesWhere(func(n int, c plan.MergeClause) bool {
			computed := c.Action == plan.UpdateRow && m.rules.Generators[column].Kind == Computed
			return m.values[n][column] == nil && (c.Action == plan.InsertRow || computed)
		})...), nil
	})
}
