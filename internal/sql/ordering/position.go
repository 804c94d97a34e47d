package ordering

import (
	"fmt"
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/types"
)

// These keep the keys of a long chain of steps from piling up. Numbering the rows in their place keeps filters
// from moving below, which costs a join more than many keys do.
const (
	maxPositionKeys = 8
	maxJoinKeys     = 64
)

// position returns sort keys that put the rows of the relation in slot in canonical order, and leave
// only equal rows tied. It adds the columns that this takes. Each key is a *ir.Ref.
func (p *pass) position(slot *ir.Rel) []ir.Order {
	slot = unwrap(slot)
	keys, known := p.positions[*slot]
	if !known {
		keys = slices.Clip(p.derivePosition(slot))
		p.positions[*slot] = keys
	}
	return keys
}

// unwrap is ir.Unwrap for the place that holds a relation.
func unwrap(slot *ir.Rel) *ir.Rel {
	for {
		use, ok := (*slot).(*ir.Use)
		if !ok || !ir.IsOnlyUse(use) {
			return slot
		}
		slot = &use.Shared.Body
	}
}

func (p *pass) derivePosition(slot *ir.Rel) []ir.Order {
	switch r := (*slot).(type) {
	case *ir.Scan:
		return p.newPosition(&r.Position)
	case *ir.Local:
		return p.newPosition(&r.Position)
	case *ir.Cached:
		return p.newPosition(&r.Position)
	case *ir.Range:
		return []ir.Order{{Expr: r.Column, Descending: r.Step < 0}}
	case *ir.Values:
		if len(r.Rows) <= 1 {
			return nil
		}
		return p.number(slot)
	case *ir.Use:
		if r.Shared.Recursion != nil {
			return p.number(slot)
		}
		keys := slices.Clone(p.shortPosition(&r.Shared.Body))
		for i, key := range keys {
			keys[i].Expr = p.throughUse(r, key.Expr.(*ir.Ref))
		}
		return keys
	case *ir.Extend, *ir.Filter, *ir.Limit, *ir.Tail, *ir.Repartition:
		return p.position(ir.Slots(r)[0])
	case *ir.Generate:
		return slices.Concat(p.shortPosition(&r.Input), p.newPosition(&r.Position))
	case *ir.Sort:
		if r.Implicit {
			return r.Keys
		}
		return distinctKeys(r.Keys, p.shortPosition(&r.Input))
	case *ir.Window:
		return p.windowPosition(r)
	case *ir.Join:
		if !r.Type.ShowsRight() || r.AsOf {
			return p.position(&r.Left)
		}
		return slices.Concat(orNull(p.shortPosition(&r.Left), !r.Type.FiltersLeft()),
			orNull(p.shortPosition(&r.Right), !r.Type.FiltersRight()))
	case *ir.Aggregate:
		var columns []*ir.Ref
		for _, key := range r.Keys {
			columns = append(columns, key.Column)
		}
		if r.Sets != nil {
			columns = append(columns, r.GroupingID)
		} else if p.followsShuffle(r.Input) && len(columns) > 0 && !slices.ContainsFunc(r.Aggs, needsSort) {
			return p.aggregateOrder(slot, r, columns)
		}
		return ascending(columns...)
	case *ir.Distinct:
		if r.KeepsOthers {
			return r.Order
		} else if p.followsShuffle(r.Input) && len(r.Keys) > 0 {
			r.KeepsOthers, r.Order = true, p.position(&r.Input)
			return p.shuffledOrder(slot, belowRowSteps(r.Input), r.Keys, r.Order)
		}
		return distinctKeys(ascending(r.Keys...))
	case *ir.SetOp:
		if r.IsUnionAll() {
			return p.unionPosition(r)
		}
		return ascending(r.Columns...)
	case *ir.Transform:
		if len(r.Sides[0].Keys) == 0 {
			return p.number(slot)
		}
		return ascending(p.numberOutput(r)...)
	}
	panic(fmt.Sprintf("no position for %T", *slot))
}

// newPosition asks a relation to number its own rows. Last is where an outer join puts the rows that lack one.
func (p *pass) newPosition(column **ir.Ref) []ir.Order {
	if *column == nil {
		*column = p.query.NewColumn("position", types.Long)
	}
	return []ir.Order{{Expr: *column}}
}

func ascending(columns ...*ir.Ref) (keys []ir.Order) {
	for _, c := range columns {
		keys = append(keys, ir.Order{Expr: c, NullsFirst: true})
	}
	return keys
}

// distinctKeys joins lists of keys. A column that comes again can break no tie.
func distinctKeys(lists ...[]ir.Order) (keys []ir.Order) {
	seen := map[ir.ID]bool{}
	for _, key := range slices.Concat(lists...) {
		if id := key.Expr.(*ir.Ref).ID; !seen[id] {
			keys, seen[id] = append(keys, key), true
		}
	}
	return keys
}

// orNull makes keys nullable, if they are those of the side that an outer join makes up.
func orNull(keys []ir.Order, nullable bool) []ir.Order {
	keys = slices.Clone(keys)
	for i, key := range keys {
		column := *key.Expr.(*ir.Ref)
		column.Nullable, keys[i].Expr = column.Nullable || nullable, &column
	}
	return keys
}

// shortPosition is position for a step that adds keys of its own.
func (p *pass) shortPosition(slot *ir.Rel) []ir.Order {
	keys := p.position(slot)
	_, isJoin := belowRowSteps(*slot).(*ir.Join)
	if len(keys) <= maxPositionKeys || isJoin && (len(keys) <= maxJoinKeys || hasProduct(*slot)) {
		return keys
	}
	return p.oneKey(slot)
}

// oneKey returns a single column that orders the rows. For a large input it packs the keys, which needs no sort.
// Keys that are packed again and again would grow, so those get numbered.
func (p *pass) oneKey(slot *ir.Rel) []ir.Order {
	position := p.position(slot)
	if slices.ContainsFunc(position, func(key ir.Order) bool { return ir.TypeOf(key.Expr) == types.Binary }) || p.isSmall(*slot) {
		return p.number(slot)
	}
	keys := []ir.Order{{Expr: p.addColumn(slot, "position", packed(position))}}
	p.positions[*slot] = keys
	return keys
}

// packed returns one value that sorts as keys do.
func packed(keys []ir.Order) ir.Expr {
	var args []ir.Expr
	for _, key := range keys {
		args = append(args, key.Expr, ir.Lit(types.Boolean, key.Descending), ir.Lit(types.Boolean, key.NullsFirst))
	}
	return ir.Apply("sort_key", args...)
}

// hasProduct reports whether rel has a join with no key. The key may be in a filter further up, as in FROM a, b WHERE a.k = b.k.
func hasProduct(rel ir.Rel) bool {
	join, ok := belowRowSteps(rel).(*ir.Join)
	return ok &&
		(join.On == nil || !slices.ContainsFunc(ir.Conjuncts(join.On), ir.IsJoinKey) || hasProduct(join.Left) || hasProduct(join.Right))
}

// number puts a relation in canonical order, and returns a column that counts its rows from 0. DuckDB counts on one thread.
func (p *pass) number(slot *ir.Rel) []ir.Order {
	p.stabilize(slot)
	keys := []ir.Order{{Expr: p.addColumn(slot, "position", ir.Apply("monotonically_increasing_id"))}}
	p.positions[*slot] = keys
	return keys
}

// addColumn puts a step that computes e above the relation in slot.
func (p *pass) addColumn(slot *ir.Rel, name string, e ir.Expr) *ir.Ref {
	def := p.query.Define(name, e)
	*slot = &ir.Extend{Input: *slot, Defs: []ir.Def{def}, Implicit: true}
	return def.Column
}

// throughUse returns a column of a shared subplan as one use of it sees it.
func (p *pass) throughUse(use *ir.Use, column *ir.Ref) *ir.Ref {
	if use.Renamed == nil || column == nil {
		return column
	}
	if use.Renamed[column.ID] == 0 {
		use.Renamed[column.ID] = p.query.NewColumn("", column.Type).ID
	}
	own := *column
	own.ID = use.Renamed[column.ID]
	return &own
}

// windowPosition is the order in which Spark leaves the rows. It sorts for each window in turn, and keeps ties in their order.
func (p *pass) windowPosition(r *ir.Window) []ir.Order {
	keys := p.shortPosition(&r.Input)
	var defs []ir.Def
	asColumn := func(e ir.Expr) ir.Expr {
		if ref, ok := e.(*ir.Ref); ok && !ref.Outer {
			return ref
		}
		i := slices.IndexFunc(defs, func(d ir.Def) bool { return ir.Equal(d.Expr, e) })
		if i < 0 {
			i, defs = len(defs), append(defs, p.query.Define(ir.ShortText(e), e))
		}
		return defs[i].Column
	}
	var sorts [][]ir.Order
	for i, d := range r.Defs {
		// The window reads the same columns, so that a key is computed once.
		call, over := *d.Expr.(*ir.Call), *d.Expr.(*ir.Call).Over
		over.PartitionBy, over.OrderBy = slices.Clone(over.PartitionBy), slices.Clone(over.OrderBy)
		var sort []ir.Order
		for k, key := range over.PartitionBy {
			over.PartitionBy[k] = asColumn(key)
			sort = append(sort, ir.Order{Expr: over.PartitionBy[k], NullsFirst: true})
		}
		for k, key := range over.OrderBy {
			over.OrderBy[k].Expr = asColumn(key.Expr)
		}
		sort = append(sort, over.OrderBy...)
		call.Over = &over
		r.Defs[i].Expr = ir.NewCall(call)
		if !slices.ContainsFunc(sorts, func(other []ir.Order) bool { return slices.EqualFunc(sort, other, sameKey) }) {
			sorts, keys = append(sorts, sort), distinctKeys(sort, keys)
		}
	}
	if defs != nil {
		r.Input = &ir.Extend{Input: r.Input, Defs: defs, Implicit: true}
	}
	return keys
}

func sameKey(a, b ir.Order) bool {
	return a.Descending == b.Descending && a.NullsFirst == b.NullsFirst && ir.Equal(a.Expr, b.Expr)
}

// unionPosition adds columns to a union: the number of a row's operand, and its position there, as a number or as packed keys.
func (p *pass) unionPosition(r *ir.SetOp) []ir.Order {
	r.Operands = ir.Operands(r)
	added := []*ir.Ref{p.query.NewColumn("operand", types.Int), p.query.NewColumn("position", types.Long)}
	within := make([]ir.Expr, len(r.Operands))
	for i := range r.Operands {
		slot := &r.Operands[i].Rel
		if keys := p.position(slot); len(keys) == 1 && isRowNumber(keys[0]) {
			within[i] = keys[0].Expr
		} else if len(keys) > 0 {
			within[i] = p.oneKey(slot)[0].Expr
		}
		if within[i] != nil && ir.TypeOf(within[i]) == types.Binary && len(added) == 2 {
			added = append(added, p.query.NewColumn("position", types.Binary))
		}
	}
	for i := range r.Operands {
		operand := &r.Operands[i]
		values := []ir.Expr{ir.Lit(types.Int, int32(i)), ir.Lit(types.Long, int64(0)), ir.Lit(types.Binary, []byte{})}
		operand.Columns = slices.Clip(operand.Columns)
		for n, column := range added {
			if within[i] != nil && ir.TypeOf(within[i]) == column.Type {
				values[n] = within[i]
			}
			operand.Columns = append(operand.Columns, p.addColumn(&operand.Rel, column.Name, values[n]))
		}
	}
	r.Columns = slices.Concat(r.Columns, added)
	return ascending(added...)
}

func isRowNumber(key ir.Order) bool {
	return ir.TypeOf(key.Expr) == types.Long && !key.Descending && !key.Expr.Facts().Nullable
}

// numberOutput has a Transform with keys also give each row's key, and its place in the output for that key.
func (p *pass) numberOutput(r *ir.Transform) []*ir.Ref {
	keys := r.Sides[0].Keys
	if !r.Bound.Numbered {
		var keyTypes []types.Type
		for _, key := range keys {
			keyTypes = append(keyTypes, key.Type)
			column := p.query.NewColumn(key.Name, key.Type)
			column.Nullable, r.Columns = true, append(slices.Clip(r.Columns), column)
		}
		r.Bound, r.Columns = transform.Numbered(r.Bound, keyTypes), append(r.Columns, p.query.NewColumn("position", types.Long))
	}
	return r.Columns[len(r.Columns)-len(keys)-1:]
}

// stabilize has the rows of the relation in slot really come in canonical order, where lowering finds that this shows.
func (p *pass) stabilize(slot *ir.Rel) {
	slot = unwrap(slot)
	if p.stabilized[*slot] {
		return
	}
	inputs, keepsOrder := ir.Slots(*slot), true
	switch r := (*slot).(type) {
	case *ir.Scan, *ir.Local, *ir.Range, *ir.Values, *ir.Cached:
	case *ir.Extend, *ir.Filter, *ir.Generate, *ir.Limit, *ir.Tail, *ir.Repartition:
	case *ir.Use:
		if r.Shared.Recursion == nil {
			inputs = inputSlots(r)
		}
	case *ir.Sort:
		inputs = nil
		if !r.Implicit {
			r.Ties = p.position(slot)[len(distinctKeys(r.Keys)):]
		}
	case *ir.SetOp:
		keepsOrder = r.IsUnionAll()
	case *ir.Transform:
		keepsOrder = len(r.Sides[0].Keys) == 0
	case *ir.Aggregate, *ir.Window, *ir.Distinct, *ir.Join:
		keepsOrder = false
	}
	if keepsOrder {
		for _, input := range inputs {
			p.stabilize(input)
		}
	} else if keys := p.position(slot); len(keys) > 0 {
		*slot = &ir.Sort{Input: *slot, Keys: keys, Implicit: true}
	}
	p.stabilized[*slot] = true
}
