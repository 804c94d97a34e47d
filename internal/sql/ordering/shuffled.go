package ordering

import (
	"slices"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

// This file puts the groups of a small input in the order that a local Spark gives them. Spark promises none, but
// the order repeats from run to run, so the tests of PySpark programs come to rely on it.

func (p *pass) followsShuffle(input ir.Rel) bool {
	return conf.LocalPartitions.In(p.Conf) > 0 && p.isSmall(input)
}

// needsSort reports whether Spark sorts by the keys to compute an aggregate, as its state has no fixed size.
func needsSort(agg ir.Def) bool {
	t := agg.Column.Type
	return slices.Contains([]string{"min", "max", "first", "last", "any_value", "min_by", "max_by"}, agg.Expr.(*ir.Call).Bound.Func.Name) &&
		(t == types.String || t == types.Binary || coerce.Is[*types.Array](t) || coerce.Is[*types.Struct](t) || coerce.Is[*types.Map](t))
}

func (p *pass) aggregateOrder(slot *ir.Rel, r *ir.Aggregate, keys []*ir.Ref) []ir.Order {
	position := p.position(&r.Input)
	if len(position) == 0 {
		return nil // there is one row at most
	}
	row := position[0].Expr
	if len(position) > 1 || !isRowNumber(position[0]) {
		row = packed(position)
	}
	first := p.query.Define("position", ir.Apply("min", row))
	r.Aggs = append(slices.Clip(r.Aggs), first)
	return p.shuffledOrder(slot, belowRowSteps(r.Input), keys, []ir.Order{{Expr: first.Column}})
}

// shuffledOrder returns the order of groups, given the position of each one's first row in the rows of source.
// A task reads each earlier task's output in turn, and within that one partition after the other.
func (p *pass) shuffledOrder(slot *ir.Rel, source ir.Rel, keys []*ir.Ref, first []ir.Order) []ir.Order {
	args := make([]ir.Expr, len(keys))
	for i, key := range keys {
		args[i] = key
	}
	hash, err := ir.Bind(&builtin.Call{Name: "hash", Conf: p.Conf}, args...)
	if err != nil {
		return first
	}
	long := func(n int64) ir.Expr { return ir.Lit(types.Long, n) }
	var order []*ir.Ref
	if start, ok := firstRowNumber(source); ok && conf.Adaptive.In(p.Conf) && len(first) == 1 && ir.TypeOf(first[0].Expr) == types.Long {
		position := ir.Apply("+", ir.Apply("-", first[0].Expr, long(start)), long(1))
		reached := ir.Apply("*", position, long(int64(conf.LocalPartitions.In(p.Conf))))
		task := ir.Apply("div", ir.Apply("-", reached, long(1)), long(max(1, p.sizes.Largest(source))))
		order = append(order, p.addColumn(slot, "task", task))
	}
	order = append(order, p.addColumn(slot, "partition", ir.Apply("pmod", hash, long(int64(max(1, conf.ShufflePartitions.In(p.Conf)))))))
	return slices.Concat(ascending(order...), first)
}

// firstRowNumber returns the position of the first row, for a relation whose positions count its rows.
func firstRowNumber(rel ir.Rel) (int64, bool) {
	if r, ok := rel.(*ir.Range); ok {
		return r.Start, r.Step == 1
	}
	_, ok := rel.(*ir.Local)
	return 0, ok
}
