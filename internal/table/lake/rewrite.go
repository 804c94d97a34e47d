package lake

import (
	"maps"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/table/files"
)

// This file has the last step of a MERGE, UPDATE or DELETE: the new files.

// copyBytes is the size of the old files that are copied in one query. Large files are copied alone, which keeps
// their ranges of values apart for later queries to skip.
const copyBytes = 32 << 20

// rowsIn returns a plan for some of the table's old rows.
func (m *merger) rowsIn(set rowSet) plan.Relation {
	var chosen []*File
	var selections []files.Selection
	for _, i := range slices.Sorted(maps.Keys(set)) {
		chosen, selections = append(chosen, m.files[i]), append(selections, files.Selection{Rows: set[i], Only: true})
	}
	return read(m.table.only(chosen, selections))
}

func withChangeType(rows plan.Relation, changeType string) plan.Relation {
	return build.Project(rows, &plan.Star{}, build.As(build.String(changeType), ChangeType))
}

func unionOf(operands []plan.Relation) plan.Relation {
	if len(operands) == 1 {
		return operands[0]
	}
	return &plan.SetOp{Kind: plan.Union, All: true, Operands: operands}
}

func (m *merger) apply(changes plan.Relation) (err error) {
	var added, withClause plan.Relation
	if m.inserted > 0 || len(m.updated) > 0 {
		if withClause, err = m.newRows(changes); err != nil {
			return err
		}
		if m.rules.FeedDir != "" && len(m.Pending.Generated) > 0 {
			// The feed must have the very values that the table gets.
			if withClause, err = m.Store(withClause); err != nil {
				return err
			}
		}
		if added, err = m.checked(&plan.Drop{Unary: build.Over(withClause), Names: []string{clauseColumn}}); err != nil {
			return err
		}
	}
	copies, err := m.dropRows()
	if err != nil {
		return err
	}
	if last := len(copies) - 1; added != nil && last >= 0 && size(copies[last].part.files) < copyBytes {
		added, copies = unionOf([]plan.Relation{read(copies[last]), added}), copies[:last]
	}
	// The new rows come first, since they may break a constraint.
	if added != nil {
		if _, err := m.add(added); err != nil {
			return err
		}
	}
	for _, kept := range copies {
		if _, err := m.add(read(kept)); err != nil {
			return err
		}
	}
	return m.feed(withClause)
}

func size(chosen []*File) (bytes int64) {
	for _, f := range chosen {
		bytes += f.Size
	}
	return bytes
}

// dropRows takes the updated and deleted rows out of their files, and returns what has to be copied for that.
func (m *merger) dropRows() (copies []*Table, _ error) {
	places := slices.Concat(slices.Collect(maps.Keys(m.updated)), slices.Collect(maps.Keys(m.deleted)))
	slices.Sort(places)
	places = slices.Compact(places)
	partition := map[int]string{}
	for _, i := range places {
		partition[i] = keyText(m.table.Keys(m.files[i]))
	}
	slices.SortStableFunc(places, func(a, b int) int { return strings.Compare(partition[a], partition[b]) })
	selections, err := m.table.Selections(m.Ctx, m.Env, pick(m.files, places))
	if err != nil {
		return nil, err
	}
	counts, err := m.table.RowCounts(m.Ctx, m.Env, pick(m.files, places))
	if err != nil {
		return nil, err
	}
	m.Pending.Marked = map[*File]*roaring64.Bitmap{}
	filled := int64(copyBytes)
	for n, i := range places {
		f, gone := m.files[i], roaring64.New()
		for _, rows := range []*roaring64.Bitmap{selections[n].Rows, m.updated[i], m.deleted[i]} {
			if rows != nil {
				gone.Or(rows)
			}
		}
		emptied := int64(gone.GetCardinality()) == counts[n]
		if m.rules.MarksDeletes && !emptied {
			m.Pending.Marked[f] = gone
			continue
		}
		m.Pending.Removed = append(m.Pending.Removed, f)
		if emptied {
			continue
		}
		if filled >= copyBytes || f.Size >= copyBytes {
			copies, filled = append(copies, m.table.only(nil, nil)), 0
		}
		p := copies[len(copies)-1].part
		p.files, p.selections, filled = append(p.files, f), append(p.selections, files.Selection{Rows: gone}), filled+f.Size
	}
	return copies, nil
}

// feed records the changes, unless they are only inserts, which a reader of the feed finds in the new files.
func (m *merger) feed(newRows plan.Relation) error {
	if m.rules.FeedDir == "" || len(m.updated)+len(m.deleted) == 0 {
		return nil
	}
	operands := []plan.Relation{withChangeType(m.rowsIn(m.deleted), "delete"), withChangeType(m.rowsIn(m.updated), "update_preimage")}
	if newRows != nil {
		var changeType plan.Expr = build.String("update_postimage")
		if inserts := m.clausesWhere(func(_ int, c plan.MergeClause) bool { return c.Action == plan.InsertRow }); inserts != nil {
			changeType = build.Call("when", clauseIn(inserts...), build.String("insert"), changeType)
		}
		operands = append(operands,
			&plan.WithColumns{Unary: build.Over(newRows), Columns: []*plan.Alias{build.As(changeType, clauseColumn)}})
	}
	return m.record(unionOf(operands))
}
