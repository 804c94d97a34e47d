//go:build cgo

package embedded

import (
	"fmt"
	"runtime"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// checkpoint stores rel's rows until no plan refers to them, since a view may outlive the frame that it was made from.
func (q *query) checkpoint(rel plan.Relation) (plan.Relation, error) {
	name := fmt.Sprintf("checkpoint%d", q.tables.Add(1))
	read, t, err := q.storeAs(rel, name)
	if in := q.instance; t != nil {
		runtime.AddCleanup(t, func(name string) { go in.dropIfOpen(name) }, name)
	}
	return read, err
}

// storeAs returns the table, even with an error, if it has been made.
func (q *query) storeAs(rel plan.Relation, name string) (plan.Relation, *storedTable, error) {
	stored, err := q.store(rel, name)
	if err != nil {
		return nil, nil, err
	}
	t := &storedTable{name: name, schema: stored.Schema()}
	read := table.ReadOf(rel.Where(), t)
	read.Sorted = new(ir.Deriver).Of(stored.Rel).Order == ir.Sorted
	count := &ducksql.Select{From: &ducksql.Table{Name: name}, Items: []ducksql.Item{{Expr: &ducksql.Aggregate{Name: "count_star"}}}}
	return read, t, q.tableEnv().Query(q.ctx, count, []types.Type{types.Long}, func(b *vector.Batch) error {
		t.rows = b.Columns[0].Get(0).(int64)
		return nil
	})
}

func (in *instance) dropIfOpen(name string) {
	for users := in.users.Load(); users > 0; users = in.users.Load() {
		if in.users.CompareAndSwap(users, users+1) {
			in.drop(name)
			_ = in.release() // there is no caller to tell
			return
		}
	}
}
