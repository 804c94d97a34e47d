package lake

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// This file decides a condition on partition columns for whole files, without reading them.

// NeedsRows says that a condition is on more than partition columns. It may name one of the others.
type NeedsRows struct{ Column string }

func (NeedsRows) Error() string { return "the condition needs the rows" }

// FilesWhere returns the files of t in which a condition holds. target is a plan that reads t.
func (j Job) FilesWhere(t *Table, target plan.Relation, condition plan.Expr) (chosen []*File, _ error) {
	all, err := t.DataFiles()
	if err != nil || condition == nil {
		ReadsOf(j.Ctx, j.Env, t.ID).add(t, table.Request{}, all)
		return all, err
	}
	defer j.Substitute(t, &oneRowPerFile{t.addressed(all), all})()
	filter := build.Filter(target, condition)
	if plain, err := j.IsPlainFilter(j.Within(filter)); err != nil {
		return nil, err
	} else if !plain {
		return nil, NeedsRows{}
	}
	var indexes []int
	err = j.Each(j.Within(build.Project(filter, address(0))), func(b *vector.Batch) error {
		for _, a := range vector.Slice[int64](b.Columns[0]) {
			indexes = append(indexes, int(a>>format.PositionBits))
		}
		return nil
	})
	slices.Sort(indexes)
	return pick(all, indexes), err
}

// addressed returns t with a hidden address for each row: its file's place in all, and its own place in the file.
func (t *Table) addressed(all []*File) *Table {
	with := *t
	with.addresses = make(map[*File]int64, len(all))
	for i, f := range all {
		with.addresses[f] = int64(i) << format.PositionBits
	}
	return &with
}

// address refers to that of the rows of the relation with an ID, or with 0, of the only table in a plan.
func address(id int64) plan.Expr {
	return field(&plan.Attr{Metadata: true, Parts: []string{"_metadata"}, PlanID: id}, "address")
}

// oneRowPerFile has only the partition columns and the address.
type oneRowPerFile struct {
	*Table
	files []*File
}

func (*oneRowPerFile) ReadsFields(int) bool { return false }

func (t *oneRowPerFile) Stats(_ context.Context, columns []int) table.Stats {
	return table.UnknownStats(columns)
}

func (t *oneRowPerFile) Scan(ctx context.Context, env table.Env, request table.Request) (table.Rows, error) {
	index := ducksql.Ident("range")
	rows := table.Rows{From: &ducksql.TableFunc{Name: "range", Args: []ducksql.Expr{ducksql.Lit(len(t.files))}}}
	partition := t.over(nil).Partition
	for _, c := range request.Columns {
		switch {
		case c == len(partition)+1:
			rows.Columns = append(rows.Columns, ducksql.Pack(ducksql.T("$1 << $2", index, ducksql.Lit(int64(format.PositionBits)))))
		case c == len(partition):
			return rows, NeedsRows{}
		case partition[c] < 0:
			return rows, NeedsRows{t.Columns.Fields[c].Name}
		default:
			values := make([]any, len(t.files))
			for i, f := range t.files {
				values[i] = f.Partition[partition[c]]
			}
			rows.Columns = append(rows.Columns, files.LookUp(values, t.Columns.Fields[c].Type, index))
		}
	}
	if request.Position {
		rows.Columns = append(rows.Columns, ducksql.As(index, types.Long))
	}
	read, err := t.mayMatch(ctx, env, t.files, request)
	ReadsOf(ctx, env, t.ID).add(t.Table, request, read)
	return rows, err
}

// keyText is the same for equal partitions.
func keyText(keys []any) string { return fmt.Sprintf("%#v", keys) }

// PartitionFolders returns the partitions that have files, in order, spelled as a=1/b=x.
func (t *Table) PartitionFolders() (folders []string, _ error) {
	all, err := t.DataFiles()
	for _, f := range all {
		var parts []string
		for i, name := range t.Constants {
			text := ""
			if value := f.Partition[i]; value != nil {
				text = cast.Style{}.Text(t.Columns.Fields[IndexOf(t.Columns.Fields, name)].Type, value)
			}
			parts = append(parts, files.PartitionFolder(name, text))
		}
		folders = append(folders, strings.Join(parts, "/"))
	}
	slices.Sort(folders)
	return slices.Compact(folders), err
}
