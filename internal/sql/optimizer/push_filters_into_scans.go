package optimizer

import (
	"cmp"
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ir"
)

// condition is a conjunct that a filter above asks of a relation's rows.
type condition struct {
	ir.Expr
	// besideRandom says that its filter also draws random numbers, so that skipping rows would change the draws.
	// Spark still skips whole partitions then.
	besideRandom bool
}

// pushFiltersIntoScans tells each table which of its rows the filters above it will drop, so that it can
// skip partitions and row groups. The filters stay where they are.
func pushFiltersIntoScans(o *optimizer, rel ir.Rel) ir.Rel {
	conditions := o.conditions[rel]
	delete(o.conditions, rel)
	if filter, ok := rel.(*ir.Filter); ok {
		random := ir.Has(filter.Condition, ir.Volatile)
		if random {
			conditions = nil
		}
		// The list is kept in the reverse of the order in which the conjuncts apply.
		for _, part := range slices.Backward(ir.Conjuncts(filter.Condition)) {
			if !ir.Has(part, ir.Volatile|ir.HasSubquery|ir.HasUDF) {
				conditions = append(conditions, condition{part, random})
			}
		}
	}
	if _, isJoin := rel.(*ir.Join); len(conditions) == 0 && !isJoin {
		return nil
	}
	switch r := rel.(type) {
	case *ir.Scan:
		return advise(r, conditions)
	case *ir.Extend:
		if !slices.ContainsFunc(r.Defs, func(d ir.Def) bool { return ir.Has(d.Expr, ir.Volatile) }) {
			o.handDown(r.Input, restated(conditions, renames(r)))
		}
	case *ir.Filter, *ir.Sort, *ir.Generate, *ir.Repartition:
		o.handDown(ir.Inputs(r)[0], conditions)
	case *ir.Join:
		o.handToSides(r, conditions)
	case *ir.SetOp:
		for _, operand := range r.Operands {
			own := map[ir.ID]*ir.Ref{}
			for i, c := range r.Columns {
				own[c.ID] = operand.Columns[i]
			}
			if r.IsUnionAll() {
				o.handDown(operand.Rel, slices.Clip(restated(conditions, own)))
			}
		}
	case *ir.Local, *ir.Range, *ir.Values, *ir.Cached, *ir.Use,
		*ir.Aggregate, *ir.Window, *ir.Distinct, *ir.Limit, *ir.Tail, *ir.Transform:
	}
	return nil
}

// handToSides also gives the join's own condition to a side whose rows only count where they meet it.
func (o *optimizer) handToSides(join *ir.Join, above []condition) {
	var on, left, right []condition
	if join.On != nil && join.Lateral == nil && !ir.Has(join.On, ir.Volatile) {
		for _, part := range slices.Backward(ir.Conjuncts(join.On)) {
			if !ir.Has(part, ir.HasSubquery|ir.HasUDF) {
				on = append(on, condition{Expr: part})
			}
		}
	}
	if join.Type.FiltersLeft() {
		left = above
	}
	if join.Type.FiltersRight() {
		right = above
	}
	if join.Type != plan.LeftJoin && join.Type != plan.AntiJoin && join.Type != plan.FullJoin {
		left = slices.Concat(left, on)
	}
	if join.Type != plan.RightJoin && join.Type != plan.FullJoin {
		right = slices.Concat(right, on)
	}
	o.handDown(join.Left, slices.Clip(left))
	o.handDown(join.Right, slices.Clip(right))
}

func (o *optimizer) handDown(input ir.Rel, conditions []condition) {
	o.conditions[ir.Unwrap(input)] = conditions
}

// renames returns the input column behind each definition that only gives one a new name.
func renames(extend *ir.Extend) map[ir.ID]*ir.Ref {
	sources := map[ir.ID]*ir.Ref{}
	for _, d := range extend.Defs {
		if ref, ok := d.Expr.(*ir.Ref); ok && !ref.Outer {
			sources[d.Column.ID] = cmp.Or(sources[ref.ID], ref)
		}
	}
	return sources
}

func restated(conditions []condition, columns map[ir.ID]*ir.Ref) []condition {
	if len(columns) == 0 {
		return conditions
	}
	conditions = slices.Clone(conditions)
	for i, c := range conditions {
		conditions[i].Expr = ir.Substitute(c.Expr, columns)
	}
	return conditions
}

// advise gives a scan the conditions that its table can use, and returns nil if there are none.
func advise(scan *ir.Scan, conditions []condition) ir.Rel {
	fields, partitionColumns := scan.Table.Schema().Fields, scan.Table.PartitionColumns()
	indexOf := func(ref *ir.Ref) int {
		return slices.IndexFunc(scan.Columns[:len(fields)], func(c *ir.Ref) bool { return c.ID == ref.ID })
	}
	onPartitions := func(e ir.Expr) bool {
		for node := range ir.Walk(e) {
			if ref, ok := node.(*ir.Ref); ok && (indexOf(ref) < 0 || !slices.Contains(partitionColumns, fields[indexOf(ref)].Name)) {
				return false
			}
		}
		return len(partitionColumns) > 0
	}
	for _, c := range slices.Backward(conditions) {
		if onPartitions(c.Expr) {
			scan.PartitionFilters = append(scan.PartitionFilters, c.Expr)
		} else if call, ok := c.Expr.(*ir.Call); ok && !c.besideRandom {
			scan.Where = append(scan.Where, predicatesOf(call, indexOf)...)
		}
	}
	if scan.PartitionFilters == nil && scan.Where == nil {
		return nil
	}
	return scan
}
