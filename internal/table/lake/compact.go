package lake

import (
	"fmt"
	"strconv"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/types"
)

// Compact rewrites the small ones of some files, and those with deleted rows, into files of the usual size. With
// columns to cluster by it rewrites them all, so that rows with like values share a file. It returns the partitions that it changed.
func (c *Change) Compact(candidates []*File, clusterBy []string) (partitions int, err error) {
	if err := c.loadRules(); err != nil {
		return 0, err
	}
	base := c.Base()
	groups, order := map[string][]*File{}, []string{}
	for _, f := range candidates {
		if key := keyText(base.Keys(f)); clusterBy != nil || f.HasDeletes || f.Size < c.rules.FileBytes/2 {
			if groups[key] == nil {
				order = append(order, key)
			}
			groups[key] = append(groups[key], f)
		}
	}
	var chosen []*File
	for _, key := range order {
		if group := groups[key]; clusterBy != nil || len(group) > 1 || group[0].HasDeletes {
			chosen, partitions = append(chosen, group...), partitions+1
		}
	}
	selections, err := base.Selections(c.Ctx, c.Env, chosen)
	if err != nil || chosen == nil {
		return 0, err
	}
	rows := read(base.only(chosen, selections))
	if clusterBy != nil {
		rowCount, err := c.countRows(chosen)
		if err != nil {
			return 0, err
		}
		// Sorted rows are cut into files by their number.
		if bytes := size(chosen); bytes > c.rules.FileBytes {
			limit := int64(float64(rowCount) * float64(c.rules.FileBytes) / float64(bytes))
			c.options = WithOptions(c.options, map[string]string{"maxrecordsperfile": strconv.FormatInt(limit, 10)})
		}
		rows = inZOrder(rows, clusterBy)
	}
	c.Pending.Removed, c.Pending.Rearranges = chosen, true
	_, err = c.add(rows)
	return partitions, err
}

// inZOrder sorts rows by a number whose bits are those of their ranks in each column, in turn.
func inZOrder(rows plan.Relation, columns []string) plan.Relation {
	if len(columns) == 1 {
		return build.Sort(rows, build.Ascending(build.Named(columns[0])))
	}
	bits := max(1, min(10, 62/len(columns)))
	ranked, drop := &plan.WithColumns{Unary: build.Over(rows)}, new(plan.Drop)
	var key plan.Expr = build.Literal(types.Long, int64(0))
	for i, name := range columns {
		rank := "_iskra_rank_" + strconv.Itoa(i)
		share := &plan.Window{Func: build.Call("percent_rank"),
			Spec: plan.WindowSpec{OrderBy: []*plan.SortOrder{build.Ascending(build.Named(name))}}}
		value := build.Cast(build.Call("*", share, build.Int(1<<bits-1)), types.Long)
		ranked.Columns, drop.Names = append(ranked.Columns, build.As(value, rank)), append(drop.Names, rank)
		for bit := range bits {
			key = build.Call("|", key, build.SQL(fmt.Sprintf("shiftleft(shiftright(%s, %d) & 1, %d)", rank, bit, bit*len(columns)+i)))
		}
	}
	drop.Input = build.Sort(ranked, build.Ascending(key))
	return drop
}
