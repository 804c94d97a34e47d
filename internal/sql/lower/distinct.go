package lower

import (
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
)

func (l *lowerer) distinct(rel *ir.Distinct, r request) (*block, error) {
	s := l.newStep(request{need: r.need.clone()})
	var keys []ducksql.Expr
	normal := map[ducksql.Expr]ducksql.Expr{}
	for _, key := range rel.Keys {
		if normal[column(key)] == nil {
			normal[column(key)] = s.key(key)
			keys = append(keys, normal[column(key)])
		}
	}
	if keys == nil {
		return l.limit(&ir.Limit{Input: rel.Input, Count: 1}, r)
	}
	keepsKeys := !slices.ContainsFunc(rel.Keys, func(key *ir.Ref) bool { return normal[column(key)] != ducksql.Expr(column(key)) })
	if rel.Rescans && keepsKeys && l.nested == 0 && l.properties.Of(rel.Input).IsCheap() && !r.need.within(setOf(rel.Keys)) {
		return l.rel(l.firstByPosition(rel), r)
	}
	order := s.orders(rel.Order)
	b, err := s.input(rel.Input)
	if err != nil {
		return nil, err
	}
	if l.nested > 0 {
		b = l.flat(b, s.need) // as for an aggregation
	}
	items := b.items(r.need)
	for i, it := range items {
		if key := normal[it.Expr]; key != nil {
			items[i].Expr = key
			continue
		}
		// DuckDB's DISTINCT ON would sort its result, or without an order let a later filter move ahead of it.
		first := &ducksql.Aggregate{Name: "first", Args: []ducksql.Expr{it.Expr}}
		inOrderOf(first, order, rel.Order)
		items[i].Expr = first
	}
	return l.close(b, items, append(orderExprs(order), keys...), func(q *ducksql.Select) { q.GroupBy = keys }), nil
}

// firstByPosition finds the position of each key's first row, and then reads those rows. That is quicker
// than carrying every column through the aggregation.
func (l *lowerer) firstByPosition(rel *ir.Distinct) ir.Rel {
	names := ir.Query{LastID: l.lastID}
	position := rel.Order[0].Expr
	first := names.Define("first", ir.Apply("min", position))
	firsts := &ir.Aggregate{Input: rel.Input, Aggs: []ir.Def{first}}
	for _, key := range rel.Keys {
		firsts.Keys = append(firsts.Keys, names.Define(key.Name, key))
	}
	l.lastID = names.LastID
	return &ir.Join{Left: rel.Input, Right: firsts, Type: plan.SemiJoin, On: ir.Apply("=", position, first.Column)}
}
