//go:build cgo

package embedded

import (
	"context"
	"runtime"
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// storedTable is a checkpoint's or a cache's rows. They are in a table of DuckDB's, where they
// count towards the memory limit and can spill.
type storedTable struct {
	name   string
	schema *types.Struct
	// rows is negative where it is not known.
	rows int64
	// fill, if set, must be called before the table is read.
	fill func() error
}

func (t *storedTable) String() string           { return t.name }
func (t *storedTable) Schema() *types.Struct    { return t.schema }
func (*storedTable) Metadata() *types.Struct    { return nil }
func (*storedTable) PartitionColumns() []string { return nil }
func (*storedTable) Files() []table.File        { return nil }
func (t *storedTable) Version() string          { return t.name }

func (t *storedTable) Latest(context.Context, table.Env) (table.Table, error) { return t, nil }

func (t *storedTable) Stats(_ context.Context, columns []int) table.Stats {
	stats := table.UnknownStats(columns)
	stats.Rows = t.rows
	return stats
}

func (t *storedTable) Scan(_ context.Context, env table.Env, request table.Request) (table.Rows, error) {
	if slices.Contains(request.Columns, len(t.schema.Fields)) {
		return table.Rows{}, sparkerr.Unsupported("input_file_name() on a checkpoint")
	}
	if t.fill != nil {
		if err := t.fill(); err != nil {
			return table.Rows{}, err
		}
	}
	// A checkpoint's table is dropped once t is garbage.
	env.AtEnd(func() { runtime.KeepAlive(t) })
	rows := table.Rows{From: &ducksql.Table{Name: t.name}}
	for _, i := range request.Columns {
		rows.Columns = append(rows.Columns, ducksql.Column(i))
	}
	if request.Position {
		rows.Columns = append(rows.Columns, ducksql.Ident("rowid"))
	}
	return rows, nil
}
