//go:build cgo

package embedded

import (
	"fmt"
	"runtime"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/table/providers"
)

// checkpoint stores rel's rows until no plan refers to them, since a view may outlive the frame that it was made from.
func (q *query) checkpoint(rel plan.Relation) (plan.Relation, error) {
	name := fmt.Sprintf("checkpoint%d", q.tables.Add(1))
	schema, err := q.store(rel, name)
	if err != nil {
		return nil, err
	}
	stored, in := &storedTable{name: name, schema: schema}, q.instance
	runtime.AddCleanup(stored, func(name string) { go in.dropIfOpen(name) }, name)
	return providers.ReadOf(rel.Where(), stored), nil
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
