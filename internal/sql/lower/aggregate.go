package lower

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/arith"
	"github.com/iskra-data/iskra/internal/kernel/collection"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// aggregateCall lowers a call whose function is built from DuckDB's aggregates. Each of those is
// passed to decorate and added to items, and the returned expression is over their columns.
func (s *step) aggregateCall(c *ir.Call, items *[]ducksql.Item, decorate func(*ducksql.Aggregate)) ducksql.Expr {
	var filter ducksql.Expr
	if c.Filter != nil {
		filter = s.storable(s.top(c.Filter), types.Boolean)
	}
	operands := make([]builtin.Operand, len(c.Args))
	for i, arg := range c.Args {
		// DuckDB evaluates the argument on the rows that FILTER rejects, too.
		guarded := filter != nil && ir.Has(arg, ir.MayFail)
		if guarded {
			s.conditional++
			operands[i].SQL = ducksql.When(filter, s.top(arg))
			s.conditional--
		} else if c.Narrow && !s.slicing { // a job stores the argument as its type says
			operands[i].SQL = s.narrow(arg)
		} else {
			operands[i].SQL = withSign(s.top(arg), c, i)
		}
		if ir.Has(arg, ir.Varies) {
			operands[i].SQL = s.storable(operands[i].SQL, ir.TypeOf(arg))
		}
	}
	s.aggregate = func(own *ducksql.Aggregate) ducksql.Expr {
		a := *own
		if filter != nil && a.Filter != nil {
			a.Filter = inOrder([]ducksql.Expr{filter, a.Filter})
		} else if filter != nil {
			a.Filter = filter
		}
		if a.Distinct || a.Name == "mode" {
			for _, arg := range c.Args {
				s.checkKey(ir.TypeOf(arg))
			}
		}
		decorate(&a)
		result := s.newColumn()
		s.trace.aggregated(result, c)
		*items = append(*items, ducksql.Item{Expr: &a, As: result})
		if k := a.Holder; k != nil && k.OverLists != nil && (a.Over != nil || a.OrderBy != nil) {
			// A window merges one state into many, and DuckDB's ORDER BY does not pass the C API a state for each row.
			a.Name, a.Holder = "list", nil
			reduce := &ducksql.KernelFunc{Name: k.Name, Run: k.OverLists, Result: k.Result}
			return &ducksql.Kernel{KernelFunc: reduce, Args: []ducksql.Expr{result}}
		}
		return result
	}
	return s.emit(c, operands)
}

func (l *lowerer) aggregate(rel *ir.Aggregate, r request) (*block, error) {
	s := l.newStep(request{})
	// A stage cannot leave a subquery, and with grouping sets a row is in several groups.
	sliceable := len(rel.Keys) > 0 && rel.Sets == nil && l.nested == 0
	s.slicing = sliceable && l.options.Frugal
	var items []ducksql.Item
	var keys []ducksql.Expr
	for i, key := range rel.Keys {
		keys = append(keys, s.key(key.Expr))
		value := keys[i]
		if rel.Sets != nil && !inAnySet(rel.Sets, i) {
			value = ducksql.Null(key.Column.Type)
		}
		items = append(items, ducksql.Item{Expr: value, As: column(key.Column)})
	}
	var results []def
	width, hashed, holds := 0, len(keys) > 0, false
	for _, agg := range rel.Aggs {
		if !r.need.has(column(agg.Column)) {
			continue
		}
		call := agg.Expr.(*ir.Call)
		var order []ducksql.Order
		if call.Bound.Func.Has(builtin.OrderSensitive) {
			order = s.orders(rel.Order)
		}
		if len(order) == 0 && call.Bound.Func.Has(builtin.PrefersOrder) && l.properties.Of(rel.Input).Order != ir.Sorted {
			s.ordered = true
		}
		result := s.aggregateCall(call, &items, func(a *ducksql.Aggregate) {
			inOrderOf(a, order, rel.Order)
			s.gatherInGo(a, call, order, rel.Order)
			width, hashed = width+stateBytes(a), hashed || a.Fold != nil || a.Holder != nil
			holds = holds || holdsValues(a)
		})
		// A plain cast goes in the aggregation's own list, which often spares DuckDB a SELECT.
		if cast, ok := result.(*ducksql.Cast); ok && len(items) > 0 && cast.Input == items[len(items)-1].As {
			last := &items[len(items)-1]
			last.Expr, last.As = &ducksql.Cast{Input: last.Expr, Type: cast.Type, Try: cast.Try}, column(agg.Column)
		} else {
			results = append(results, def{column(agg.Column), result})
		}
	}
	if hashed && width > maxStateBytes {
		return nil, sparkerr.Unsupported("%d aggregates at once, whose state for one group passes %d KB", len(rel.Aggs), maxStateBytes/1000)
	}
	if len(keys) > 0 {
		l.groupBytes += int64(width)
	}
	// One thread finishes all the groups of an array, which is too slow for lists.
	l.holdsValues = l.holdsValues || holds
	if holds && s.slicing {
		return s.slicedAggregate(rel, r.need, keys, items, results)
	}
	l.program.CanSpillMore = l.program.CanSpillMore || holds && sliceable
	b, err := s.input(rel.Input)
	if err != nil {
		return nil, err
	}
	if l.nested > 0 {
		// DuckDB would hand an aggregate of an outer column to the outer query.
		b = l.flat(b, s.need)
	}
	rows := l.newColumn()
	hasTotal := slices.ContainsFunc(rel.Sets, func(set []int) bool { return len(set) == 0 })
	if len(items) == 0 || hasTotal {
		items = append(items, ducksql.Item{Expr: &ducksql.Aggregate{Name: "count_star"}, As: rows})
	}
	if rel.Sets != nil && r.need.has(column(rel.GroupingID)) {
		items = append(items, ducksql.Item{Expr: groupingID(rel.Sets, keys), As: column(rel.GroupingID)})
	}
	b = l.close(b, items, keys, func(q *ducksql.Select) {
		q.GroupBy = keys
		for _, set := range rel.Sets {
			members := make([]ducksql.Expr, len(set))
			for i, key := range set {
				members[i] = keys[key]
			}
			q.Sets = append(q.Sets, members)
		}
	})
	if hasTotal {
		// On no rows DuckDB still gives the grand total, and Spark does not.
		b.where = append(b.where, ducksql.T("$1 > 0", rows))
	}
	b.defs = results
	return b, nil
}

// maxStateBytes keeps a row of DuckDB's hash table within one block, past which the process would crash.
const maxStateBytes = 250_000

// stateBytes estimates what a takes in that row.
func stateBytes(a *ducksql.Aggregate) int {
	switch {
	case a.Fold != nil:
		return a.Fold.Size
	case a.Holder != nil:
		return a.Holder.RefSize
	case strings.HasPrefix(a.Name, "regr_") || strings.HasPrefix(a.Name, "covar_"):
		return 40
	}
	return 24
}

func inAnySet(sets [][]int, key int) bool {
	return slices.ContainsFunc(sets, func(set []int) bool { return slices.Contains(set, key) })
}

func groupingID(sets [][]int, keys []ducksql.Expr) ducksql.Expr {
	bits := []ducksql.Expr{ducksql.Lit(int64(0))}
	for i, key := range keys {
		bit := ducksql.Lit(int64(1) << (len(keys) - 1 - i))
		if inAnySet(sets, i) {
			bit = ducksql.T("grouping($1) * $2", key, bit)
		}
		bits = append(bits, bit)
	}
	return &ducksql.Chain{Op: "+", Args: bits}
}

// key returns a column that holds e in the form in which Spark groups it.
func (s *step) key(e ir.Expr) ducksql.Expr {
	s.checkKey(ir.TypeOf(e))
	sql := normalize(s.top(e), ir.TypeOf(e))
	if ref, ok := e.(*ir.Ref); ok && ref.Outer {
		sql = ducksql.T("$1", sql)
	}
	return s.storable(sql, ir.TypeOf(e))
}

func (s *step) checkKey(t types.Type) {
	if err := unfitKey(t); err != nil {
		s.fail(err)
	}
}

// unfitKey refuses the types whose values DuckDB does not tell apart as Spark does. It takes 30 days for a month,
// and one variant can be stored in many ways.
func unfitKey(t types.Type) error {
	if coerce.Has(t, types.Variant) {
		return sparkerr.New("GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE",
			"Variants cannot be compared, so they cannot be a key. Cast them first.")
	} else if coerce.Contains(t, func(t types.Type) bool { return t == types.CalendarInterval }) {
		return sparkerr.Unsupported("grouping by a calendar interval, or finding the distinct ones; cast it to a string")
	}
	return nil
}

// normalize turns -0.0 into 0.0, and sorts a map's entries.
func normalize(e ducksql.Expr, t types.Type) ducksql.Expr {
	if !coerce.Contains(t, func(t types.Type) bool { return coerce.IsFloating(t) || coerce.Is[*types.Map](t) }) {
		return e
	}
	each := func(list ducksql.Expr, elem types.Type) ducksql.Expr {
		return ducksql.F("list_transform", list, ducksql.Lambda1(func(x ducksql.Expr) ducksql.Expr { return normalize(x, elem) }))
	}
	switch t := t.(type) {
	case *types.Array:
		return each(e, t.Elem)
	case *types.Map:
		entry := types.StructOf(types.Field{Type: t.Key}, types.Field{Type: t.Value})
		return ducksql.F("map_from_entries", ducksql.F("list_sort", each(ducksql.F("map_entries", e), entry)))
	case *types.Struct:
		return ducksql.Let(e, func(e ducksql.Expr) ducksql.Expr {
			fields := make([]ducksql.Expr, len(t.Fields))
			for i, f := range t.Fields {
				fields[i] = normalize(ducksql.Field(e, i), f.Type)
			}
			return ducksql.When(ducksql.T("$1 IS NOT NULL", e), ducksql.Pack(fields...))
		})
	default:
	}
	return ducksql.T("$1 + $2", e, ducksql.As(ducksql.Lit(0), t))
}

func (s *step) orders(keys []ir.Order) []ducksql.Order {
	orders := make([]ducksql.Order, len(keys))
	for i, key := range keys {
		sql, t := s.top(key.Expr), ir.TypeOf(key.Expr)
		if s.slicing {
			sql = builtin.OrderKey(s.storable(sql, t), t)
		} else {
			sql = s.hoist(builtin.OrderKey(sql, t))
		}
		orders[i] = ducksql.Order{Expr: sql, Descending: key.Descending, NullsFirst: key.NullsFirst}
	}
	return orders
}

func orderExprs(orders []ducksql.Order) []ducksql.Expr {
	exprs := make([]ducksql.Expr, len(orders))
	for i, o := range orders {
		exprs[i] = o.Expr
	}
	return exprs
}

// narrow lowers decimal arithmetic that the optimizer has found to fit 64 bits.
func (s *step) narrow(e ir.Expr) ducksql.Expr {
	if ir.TypeOf(e).(types.Decimal).Precision <= arith.NarrowDigits {
		return s.top(e)
	}
	call := e.(*ir.Call)
	return ducksql.T("$1 "+call.Bound.Func.Name+" $2", s.narrow(call.Args[0]), s.narrow(call.Args[1]))
}

// inOrderOf has a take its rows in an order, unless it has its own. keys is what that was lowered from.
func inOrderOf(a *ducksql.Aggregate, order []ducksql.Order, keys []ir.Order) {
	picksOne := a.Name == "first" || a.Name == "last"
	if picksOne {
		a.Distinct = false // it changes nothing, but DuckDB would lose the order
	}
	switch {
	case a.OrderBy != nil || a.Distinct || len(order) == 0:
	case picksOne && len(keys) == 1 && ir.TypeOf(keys[0].Expr) == types.Long && !keys[0].Expr.Facts().Nullable:
		// This spares DuckDB making a sort key of each row.
		least := (a.Name == "first") != keys[0].Descending
		a.Name, a.Args = "arg_max_null", []ducksql.Expr{a.Args[0], order[0].Expr}
		if least {
			a.Name = "arg_min_null"
		}
	default:
		a.OrderBy = order
	}
}

// gatherInGo has Go make a list that has an order. ties is the input's order, and keys what that was lowered from.
func (s *step) gatherInGo(a *ducksql.Aggregate, call *ir.Call, ties []ducksql.Order, keys []ir.Order) {
	t := ir.TypeOf(call.Args[0])
	if a.Name != "list" || a.OrderBy == nil || a.Distinct || a.Holder != nil || s.options.Frugal || coerce.Contains(t, isVoid) {
		return
	}
	own := len(call.Bound.WithinGroup) > 0
	if !own && len(keys) == 1 && ir.TypeOf(keys[0].Expr) == types.Long && !keys[0].Expr.Facts().Nullable && !keys[0].Descending {
		a.Holder, a.Args = collection.Gather(t, types.Long), []ducksql.Expr{ducksql.As(a.Args[0], t), ties[0].Expr}
	} else {
		if own {
			ties = slices.Concat(a.OrderBy, ties)
		}
		a.Holder, a.Args = collection.Gather(t, types.Binary), []ducksql.Expr{ducksql.As(a.Args[0], t), ducksql.SortKey(ties)}
	}
	a.OrderBy = nil
}

func isVoid(t types.Type) bool { return t == types.Void }
