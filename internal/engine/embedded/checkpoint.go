//go:build cgo

package embedded

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// checkpoint is rows in a table of DuckDB's, where they count towards the memory limit and can spill.
type checkpoint struct {
	table  string
	schema *types.Struct
}

// checkpoint stores rel's rows until no plan refers to them, since a view may outlive the frame that it was made from.
func (q *query) checkpoint(rel plan.Relation) (plan.Relation, error) {
	table := fmt.Sprintf("checkpoint%d", q.tables.Add(1))
	schema, err := q.store(rel, table)
	if err != nil {
		return nil, err
	}
	stored, in := &checkpoint{table, schema}, q.instance
	runtime.AddCleanup(stored, func(table string) { go in.dropIfOpen(table) }, table)
	read := &plan.Read{Node: plan.NewNode(rel.Where()), Frozen: true}
	read.Pinned.Set(stored)
	return read, nil
}

func (in *instance) dropIfOpen(table string) {
	for users := in.users.Load(); users > 0; users = in.users.Load() {
		if in.users.CompareAndSwap(users, users+1) {
			in.drop(table)
			_ = in.release() // there is no caller to tell
			return
		}
	}
}

func (c *checkpoint) Schema() *types.Struct { return c.schema }

func (*checkpoint) Metadata() *types.Struct { return nil }

func (c *checkpoint) String() string { return c.table }

func (c *checkpoint) Scan(_ context.Context, env table.Env, request table.Request) (table.Rows, error) {
	if slices.Contains(request.Columns, len(c.schema.Fields)) {
		return table.Rows{}, sparkerr.Unsupported("input_file_name() on a checkpoint")
	}
	env.AtEnd(func() { runtime.KeepAlive(c) })
	rows := table.Rows{From: &ducksql.Table{Name: c.table}}
	for _, i := range request.Columns {
		rows.Columns = append(rows.Columns, ducksql.Column(i))
	}
	return rows, nil
}
