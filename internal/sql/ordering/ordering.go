// Package ordering makes the order of rows, and their partitions, explicit wherever a query can see them.
//
// Every relation has one canonical order, which depends only on the data: that of a table's files, then of a
// sort's keys, a group's keys, or a join's left and right rows. DuckDB does not keep it, so Apply gives each step
// that depends on order, such as a limit, a row ID or first, the columns that spell it out (see position).
// Those columns are computed only if lowering finds that the step is needed.
//
// The pass runs between the analyzer and the optimizer, and changes the tree in place.
package ordering

import (
	"context"
	"slices"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/ir"
)

// Options says what becomes of a query's rows.
type Options struct {
	Conf *conf.Query
	// ForFiles asks for the query's Partition, if the user has made several.
	ForFiles bool
}

type pass struct {
	Options
	ctx   context.Context
	query *ir.Query
	// properties is asked only for what the pass does not change: where the user has sorted or partitioned.
	properties ir.Deriver
	sizes      *ir.Sizes
	err        error

	visited    map[ir.Rel]bool
	stabilized map[ir.Rel]bool
	small      map[ir.Rel]bool
	positions  map[ir.Rel][]ir.Order
	partitions map[ir.Rel]partitioning
	// repartitions says that the tree has a Repartition.
	repartitions bool
}

// Apply changes q so that it gives the same values whatever the number of threads.
func Apply(ctx context.Context, q *ir.Query, options Options) error {
	p := &pass{
		Options: options, ctx: ctx, query: q, sizes: ir.NewSizes(ctx),
		visited: map[ir.Rel]bool{}, stabilized: map[ir.Rel]bool{}, small: map[ir.Rel]bool{},
		positions: map[ir.Rel][]ir.Order{}, partitions: map[ir.Rel]partitioning{},
	}
	p.bottomUp(&q.Rel, p.visit)
	if options.ForFiles && p.properties.Of(q.Rel).Partitions != nil {
		// Nothing can tell whether a large write deals its rows in the same way twice.
		q.Partition = p.partitioning(&q.Rel, p.isSmall(q.Rel)).number
		if q.Partition != nil {
			q.Columns = append(slices.Clip(q.Columns), q.Partition)
		}
	}
	if !p.isStored(q.Rel) && p.isSmall(q.Rel) {
		p.stabilize(&q.Rel)
	}
	if p.repartitions {
		clear(p.visited)
		p.bottomUp(&q.Rel, func(slot *ir.Rel) {
			if r, ok := (*slot).(*ir.Repartition); ok {
				*slot = r.Input
			}
		})
	}
	return p.err
}

// isStored spares a plain scan the question of its size.
func (p *pass) isStored(rel ir.Rel) bool {
	switch r := belowRowSteps(rel).(type) {
	case *ir.Scan, *ir.Local, *ir.Range, *ir.Values, *ir.Cached:
		return true
	default:
		return p.properties.Of(r).MaxRows <= 1
	}
}

// belowRowSteps returns what is left of rel without the filters and new columns on top.
func belowRowSteps(rel ir.Rel) ir.Rel {
	switch r := ir.Unwrap(rel).(type) {
	case *ir.Extend, *ir.Filter:
		return belowRowSteps(ir.Inputs(r)[0])
	default:
		return r
	}
}

// bottomUp calls visit once for each relation, after its inputs and subqueries.
func (p *pass) bottomUp(slot *ir.Rel, visit func(*ir.Rel)) {
	rel := *slot
	if p.visited[rel] {
		return
	}
	p.visited[rel] = true
	for _, input := range inputSlots(rel) {
		p.bottomUp(input, visit)
	}
	for _, sub := range ir.Subqueries(rel) {
		p.bottomUp(&sub.Rel, visit)
	}
	visit(slot)
}

// inputSlots is ir.Slots that also enters a shared subplan and what a cache stands for.
func inputSlots(rel ir.Rel) []*ir.Rel {
	switch r := rel.(type) {
	case *ir.Use:
		return []*ir.Rel{&r.Shared.Body}
	case *ir.Cached:
		return []*ir.Rel{&r.Input}
	default:
		return ir.Slots(rel)
	}
}

// visit gives a relation what it needs to know of its input's order and partitions.
func (p *pass) visit(slot *ir.Rel) {
	if slices.ContainsFunc(ir.OwnExprs(*slot), func(e ir.Expr) bool { return ir.Has(e, ir.Volatile) }) {
		p.resolvePartitionIDs(*slot)
		p.orderDraws(*slot)
	}
	if p.repartitions {
		p.partitionBatches(*slot)
	}
	switch r := (*slot).(type) {
	case *ir.Aggregate:
		if p.needsOrder(r.Aggs, r.Input, isOrderSensitive) {
			r.Order = p.position(&r.Input)
		}
	case *ir.Window:
		if p.needsOrder(r.Defs, r.Input, (*ir.Call).ShowsTies) {
			r.Ties = p.position(&r.Input)
		}
	case *ir.Distinct:
		if r.KeepsOthers {
			r.Order, r.Rescans = p.position(&r.Input), p.isLargeScan(r.Input)
		}
	case *ir.Limit:
		if !r.AnyRows {
			p.stabilize(&r.Input)
		}
	case *ir.Tail:
		p.stabilize(&r.Input)
	case *ir.Sort:
		if r.WithinPartitions {
			p.sortPartitions(r)
		}
	case *ir.Transform:
		p.partitionTransform(r)
		p.orderTransform(r)
	case *ir.Repartition:
		p.repartitions = true
	case *ir.Scan, *ir.Local, *ir.Range, *ir.Values, *ir.Cached, *ir.Use, *ir.Extend, *ir.Filter, *ir.Generate, *ir.Join, *ir.SetOp:
	}
}

func isOrderSensitive(c *ir.Call) bool { return c.Bound.Func.Has(builtin.OrderSensitive) }

func (p *pass) needsOrder(defs []ir.Def, input ir.Rel, showsOrder func(*ir.Call) bool) bool {
	return slices.ContainsFunc(defs, func(d ir.Def) bool {
		c := d.Expr.(*ir.Call)
		costly := c.ForGo || c.Bound.Func.Has(builtin.PrefersOrder)
		return showsOrder(c) && (!costly || p.affordsOrder(input))
	})
}

// affordsOrder reports whether a Go function over groups, or a sketch, gets its rows in order. That would take a good
// part of a quick function's time, and a sketch would have to hold them, so a large input gets it only after a sort.
func (p *pass) affordsOrder(input ir.Rel) bool {
	return p.properties.Of(input).Order == ir.Sorted || p.isSmall(input)
}

func (p *pass) orderTransform(r *ir.Transform) {
	for i := range r.Sides {
		side := &r.Sides[i]
		switch {
		case r.Bound.RowWise && len(side.Keys) == 0:
		case !r.Bound.WantsOrder && !p.affordsOrder(side.Rel):
		case len(side.Keys) > 0:
			side.Presort = slices.Concat(side.Presort, p.position(&side.Rel))
		case p.properties.Of(side.Rel).Order == ir.Sorted || p.isSmall(side.Rel):
			p.stabilize(&side.Rel)
		}
	}
}
