package optimizer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/kernel/collection"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

// minPivotValues is about where the filters on one aggregate cost as much as a second aggregation.
const minPivotValues = 8

// pivotInTwoSteps groups by the pivot column too, and then lays each group's results side by side.
// Otherwise DuckDB tests each row against each value, and copies all columns for each test.
func pivotInTwoSteps(o *optimizer, rel ir.Rel) ir.Rel {
	agg, ok := rel.(*ir.Aggregate)
	if !ok {
		return nil
	}
	p := pivotOf(agg)
	if p == nil {
		return nil
	}
	slots := collection.NewSlots(ir.TypeOf(p.column), p.values)
	slot := o.query.Define("slot", kernelCall("pivot", slots.Find, types.Int, p.column))
	// The rows of other values stay, as their groups must show, but no call sees them.
	listed := ir.Apply("isnotnull", slot.Column)
	cells := &ir.Aggregate{
		Input: &ir.Extend{Input: agg.Input, Defs: []ir.Def{slot}},
		Keys:  append(slices.Clip(agg.Keys), ir.Def{Column: slot.Column, Expr: slot.Column}),
	}
	cells.Order = agg.Order
	fields := []ir.Expr{slot.Column}
	for _, c := range p.calls {
		cell := o.query.Define("cell", restricted(c, listed))
		cells.Aggs, fields = append(cells.Aggs, cell), append(fields, cell.Column)
	}

	gathered := o.query.Define("cells", ir.Apply("collect_list", ir.Apply("struct", fields...)))
	rows := &ir.Aggregate{Input: cells, Aggs: []ir.Def{gathered}}
	for _, key := range agg.Keys {
		rows.Keys = append(rows.Keys, ir.Def{Column: key.Column, Expr: key.Column})
	}
	var defs []ir.Def
	for i, c := range p.calls {
		defs = append(defs, o.query.Define("row", kernelCall("pivot", slots.Scatter(1+i), types.ArrayOf(c.Type), gathered.Column)))
	}
	for i, d := range agg.Aggs {
		result := ir.Apply("get", defs[p.callOf[i]].Column, ir.Lit(types.Int, slots.Of(i)))
		if c := p.calls[p.callOf[i]]; !c.Nullable {
			result = ir.Apply("coalesce", result, onNoRows(c))
		}
		defs = append(defs, ir.Def{Column: d.Column, Expr: result})
	}
	return &ir.Extend{Input: rows, Defs: defs}
}

// pivoted is an aggregation whose calls each see the rows in which one column has some constant.
type pivoted struct {
	column ir.Expr
	// calls are the distinct calls, less that condition.
	calls []*ir.Call
	// values and callOf have an entry for each call as it was.
	values []any
	callOf []int
}

// pivotOf returns nil for an aggregation that is not one, or has too few values to gain.
func pivotOf(agg *ir.Aggregate) *pivoted {
	p := new(pivoted)
	for _, d := range agg.Aggs {
		c := *d.Expr.(*ir.Call)
		if c.Filter == nil || ir.Has(&c, ir.Volatile|ir.HasSubquery) || !c.Nullable && onNoRows(&c) == nil {
			return nil
		}
		conditions := ir.Conjuncts(c.Filter)
		test, ok := conditions[0].(*ir.Call)
		if !ok || test.Bound.Func != builtin.Lookup("<=>") {
			return nil
		}
		if p.column == nil {
			p.column = test.Args[0]
		}
		value, ok := test.Args[1].(*ir.Literal)
		if !ok || !coerce.SameShape(value.Type, ir.TypeOf(p.column)) || !ir.Equal(test.Args[0], p.column) {
			return nil
		}
		c.Filter = ir.Conjunction(conditions[1:]...)
		bare := ir.NewCall(c)
		at := slices.IndexFunc(p.calls, func(known *ir.Call) bool { return ir.Equal(known, bare) })
		if at < 0 {
			at, p.calls = len(p.calls), append(p.calls, bare)
		}
		p.values, p.callOf = append(p.values, value.Value), append(p.callOf, at)
		if len(p.calls)*minPivotValues > len(agg.Aggs) {
			return nil
		}
	}
	if p.column == nil || agg.Sets != nil {
		return nil
	}
	return p
}

// onNoRows returns the result over no rows of an aggregate that is never null, or nil if that is not known.
func onNoRows(c *ir.Call) ir.Expr {
	switch {
	case c.Type == types.Long:
		return ir.Lit(c.Type, int64(0))
	case coerce.Is[*types.Array](c.Type):
		return ir.Lit(c.Type, []any{})
	}
	return nil
}
