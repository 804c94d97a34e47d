package build

import (
	"fmt"
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/types"
)

// This file has the steps of an as-of join. They keep both inputs in reach of DataFrame.Col, which a union would not.

func withColumns(input plan.Relation, columns ...*plan.Alias) plan.Relation {
	return &plan.WithColumns{Unary: Over(input), Columns: columns}
}

// LastOfEach keeps, of the right rows that have the same keys and time, the last.
func LastOfEach(right plan.Relation, m *plan.Closest) plan.Relation {
	const place, rank = "_iskra_place", "_iskra_rank"
	window := plan.WindowSpec{PartitionBy: append(slices.Clip(m.RightKeys), m.RightTime),
		OrderBy: []*plan.SortOrder{Descending(Column(place))}}
	ranked := withColumns(withColumns(right, As(Call("monotonically_increasing_id"), place)),
		As(&plan.Window{Func: Call("row_number"), Spec: window}, rank))
	return &plan.Drop{Unary: Over(Filter(ranked, Call("=", Column(rank), Int(1)))), Names: []string{place, rank}}
}

// AsOfBySorting spells an as-of join in steps that any engine has. It sorts the left rows among the right side's times
// to find each one's match, and then joins on that. Spark's own as-of join compares every pair of rows that have the same keys.
func AsOfBySorting(j *plan.Join) plan.Relation {
	const leftID, rightID, time, match = "_iskra_left", "_iskra_right", "_iskra_time", "_iskra_match"
	m := j.Match
	temporary, items := []string{leftID, rightID, time}, []plan.Expr{As(m.RightTime, time)}
	var keys []plan.Expr
	for i, key := range m.RightKeys {
		name := fmt.Sprint("_iskra_key", i)
		temporary, items, keys = append(temporary, name), append(items, As(key, name)),
			append(keys, Call("coalesce", m.LeftKeys[i], Column(name)))
	}
	id := Call("monotonically_increasing_id")
	// No IDs are equal, so this has each row of either side once.
	both := &plan.Join{Left: withColumns(j.Left, As(id, leftID)), Type: plan.FullJoin, On: Call("=", Column(leftID), Column(rightID)),
		Right: Project(j.Right, append(items, As(Call("-", Int(-1), id), rightID))...)}
	nearest := func(forward bool) plan.Expr {
		return &plan.Window{Func: Call("last", Column(time), Literal(types.Boolean, true)), Spec: plan.WindowSpec{PartitionBy: keys,
			Frame: &plan.Frame{Upper: plan.Bound{Kind: plan.CurrentRow}}, OrderBy: []*plan.SortOrder{
				{Input: Call("coalesce", m.LeftTime, Column(time)), Descending: forward, NullsFirst: true},
				{Input: Call("isnull", Column(rightID)), Descending: m.Strict}}}}
	}
	found := nearest(m.Forward)
	if later := nearest(true); m.Nearest {
		closer := Call("<", Call("-", later, m.LeftTime), Call("-", m.LeftTime, found))
		found = Call("when", closer, later, Call("coalesce", found, later))
	}
	if m.Tolerance != nil {
		within := map[bool]string{false: "<=", true: "<"}[m.Strict]
		found = Call("when", Call("and", Call(within, Call("-", m.LeftTime, m.Tolerance), found),
			Call(within, found, Call("+", m.LeftTime, m.Tolerance))), found)
	}
	left := &plan.Drop{Unary: Over(Filter(withColumns(both, As(found, match)), Call("isnull", Column(rightID)))), Names: temporary}
	last := &plan.Join{Left: left, Right: LastOfEach(j.Right, m), Type: j.Type}
	if j.Using != nil {
		last.Right, last.Using = withColumns(last.Right, As(m.RightTime, match)), append(slices.Clip(j.Using), match)
	} else {
		last.On = Call("=", Column(match), m.RightTime)
		for i, key := range m.LeftKeys {
			last.On = Call("and", last.On, Call("=", key, m.RightKeys[i]))
		}
	}
	return &plan.Drop{Unary: plan.Unary{Node: j.Node, Input: last}, Names: []string{match}}
}
