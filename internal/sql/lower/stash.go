package lower

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/userfn/grouping"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// stash takes the strings, arrays and maps out of the select list of a sort, in a frugal program.
// DuckDB holds 122,880 rows of a sort for each thread, however wide they are. The list gets their
// place in a file instead, and the definitions that are returned read them back.
func (l *lowerer) stash(items []ducksql.Item) (kept []ducksql.Item, restore []def) {
	var stashed []ducksql.Expr
	row := &types.Struct{}
	kept = slices.DeleteFunc(slices.Clone(items), func(it ducksql.Item) bool {
		t := l.types[it.As.(ducksql.Column)]
		if t == nil || !vector.Shape(t).HasContent() {
			return false
		}
		stashed, row.Fields = append(stashed, ducksql.As(it.Expr, t)), append(row.Fields, types.Field{Type: t})
		restore = append(restore, def{column: it.As.(ducksql.Column)})
		return true
	})
	if stashed == nil || !l.options.Frugal {
		l.program.CanSpillMore = l.program.CanSpillMore || stashed != nil
		return items, nil
	}
	file, place, values := new(grouping.Stash), l.newColumn(), l.newColumn()
	l.program.stashes = append(l.program.stashes, file)
	for i := range restore {
		restore[i].expr = ducksql.Field(values, i)
	}
	put := &ducksql.KernelFunc{Name: "a sort", Run: file.Put, Result: grouping.Place}
	get := &ducksql.KernelFunc{Name: "a sort", Run: file.Get, Result: row}
	read := def{values, &ducksql.Kernel{KernelFunc: get, Args: []ducksql.Expr{place}}}
	kept = append(kept, ducksql.Item{Expr: &ducksql.Kernel{KernelFunc: put, Args: stashed}, As: place})
	return kept, append([]def{read}, restore...)
}
