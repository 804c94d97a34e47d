package optimizer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
)

// foldJoinIntoWindow rewrites t.Join(t.GroupBy(k).Agg(…), k) where t already has a window partitioned
// by k. That window computes the aggregates too, so t is read once and the join goes.
// With no such window the join is the faster form.
func foldJoinIntoWindow(_ *optimizer, rel ir.Rel) ir.Rel {
	join, ok := rel.(*ir.Join)
	if !ok || join.Type != plan.InnerJoin || join.On == nil || join.Lateral != nil {
		return nil
	}
	if folded := foldSide(join.Left, join.Right, join.On); folded != nil {
		return folded
	}
	return foldSide(join.Right, join.Left, join.On)
}

// fold is the parts of a join that foldSide has matched.
type fold struct {
	rows, totals, body chain
	rowsUse, totalsUse *ir.Use
	aggregate          *ir.Aggregate
	window             *ir.Window
}

func foldSide(rows, totals ir.Rel, on ir.Expr) ir.Rel {
	f := fold{rows: chainOf(rows), totals: chainOf(totals)}
	var ok bool
	if f.aggregate, ok = f.totals.base.(*ir.Aggregate); !ok || f.aggregate.Sets != nil {
		return nil
	}
	f.rowsUse, _ = f.rows.base.(*ir.Use)
	f.totalsUse, _ = ir.Unwrap(f.aggregate.Input).(*ir.Use)
	if f.rowsUse == nil || f.totalsUse == nil || f.rowsUse.Shared != f.totalsUse.Shared || f.rowsUse.Shared.Recursion != nil {
		return nil
	}
	f.body = chainOf(f.rowsUse.Shared.Body)
	if f.window, ok = f.body.base.(*ir.Window); !ok {
		return nil
	}
	keys, partition := f.matchKeys(ir.Conjuncts(on))
	over := f.sameWindow(partition)
	// A volatile total is drawn once for each group, which a definition on each row would change.
	if over == nil || f.totals.isVolatile() {
		return nil
	}
	windowed := f.windowed(over)
	if len(windowed) != len(f.aggregate.Aggs) {
		return nil
	}
	f.window.Defs = append(f.window.Defs, windowed...)
	f.rowsUse.Shared.Uses--
	for _, d := range windowed {
		if f.rowsUse.Renamed != nil {
			f.rowsUse.Renamed[d.Column.ID] = d.Column.ID
		}
	}
	for _, key := range keys {
		// The join drops the rows with a null key.
		rows = &ir.Filter{Input: rows, Condition: ir.Apply("isnotnull", key.Expr)}
	}
	return &ir.Extend{Input: rows, Defs: slices.Concat(keys, f.totals.defs)}
}

// matchKeys checks that the join is on exactly the aggregate's keys, each equal to itself.
// It returns each key defined by the other side's column, and the window's input columns that they are.
func (f *fold) matchKeys(conjuncts []ir.Expr) (keys []ir.Def, partition []ir.ID) {
	if len(conjuncts) != len(f.aggregate.Keys) {
		return nil, nil
	}
	for _, key := range f.aggregate.Keys {
		source := f.totalsUse.InBody(chain{}.origin(key.Expr))
		matches := func(own, other ir.Expr) bool {
			return f.totals.origin(own) == key.Column.ID && f.rowsUse.InBody(f.rows.origin(other)) == source
		}
		found := len(keys)
		for _, conjunct := range conjuncts {
			left, right, ok := ir.Equality(conjunct)
			if ok && matches(left, right) {
				left, right = right, left
			}
			if ok && source != 0 && conjunct.(*ir.Call).Bound.Func.Nulls != builtin.NeverNull && matches(right, left) {
				keys = append(keys[:found], ir.Def{Column: key.Column, Expr: left})
			}
		}
		// Grouping changes -0.0 to 0.0, so a floating-point key is not just its column.
		if len(keys) == found || coerce.Contains(key.Column.Type, coerce.IsFloating) {
			return nil, nil
		}
		partition = append(partition, f.body.origin(&ir.Ref{ID: source}))
	}
	return keys, partition
}

// sameWindow returns a window over whole partitions that shares its sort with an existing one.
func (f *fold) sameWindow(partition []ir.ID) *ir.Over {
	for _, d := range f.window.Defs {
		over := *d.Expr.(*ir.Call).Over
		var own []ir.ID
		for _, key := range over.PartitionBy {
			own = append(own, chain{}.origin(key))
		}
		if len(own) > 0 && slices.Equal(slices.Sorted(slices.Values(own)), slices.Sorted(slices.Values(partition))) {
			over.Frame = &ir.Frame{Upper: ir.Bound{Kind: plan.UnboundedFollowing}}
			over.Text = "PARTITION BY " + ir.List(over.PartitionBy)
			return &over
		}
	}
	return nil
}

// windowed returns those of the aggregates that can run over the window, on its input's columns.
func (f *fold) windowed(over *ir.Over) []ir.Def {
	available := new(ir.Deriver).Of(f.window.Input).Columns()
	var defs []ir.Def
	for _, agg := range f.aggregate.Aggs {
		call := *agg.Expr.(*ir.Call)
		bound := *call.Bound
		fits := call.Filter == nil && !bound.Distinct &&
			!bound.Func.Has(builtin.OrderSensitive|builtin.TakesWithinGroup) && !ir.Has(&call, ir.HasSubquery|ir.HasUDF)
		var translate func(ir.Expr) ir.Expr
		translate = func(e ir.Expr) ir.Expr {
			if ref, ok := e.(*ir.Ref); ok {
				inner := *ref
				inner.ID = f.body.origin(&ir.Ref{ID: f.totalsUse.InBody(ref.ID)})
				fits = fits && slices.Contains(available, inner.ID)
				return &inner
			}
			return ir.MapArgs(e, translate)
		}
		call = *ir.MapArgs(&call, translate).(*ir.Call)
		if fits {
			bound.Windowed = true
			call.Bound, call.Over = &bound, over
			defs = append(defs, ir.Def{Column: agg.Column, Expr: ir.NewCall(call)})
		}
	}
	return defs
}
