package analyzer

import (
	"math"
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file has the relations that choose and order rows, and leave the columns as they are.

// reachingBack resolves an expression of a DataFrame's filter or sort, which may use what
// earlier steps left out.
func (x *resolver) reachingBack(resolve func(*resolver) (ir.Expr, error)) (ir.Expr, error) {
	if x.in.group != nil {
		return x.aboveGroup(resolve)
	}
	inner := *x
	inner.lookup = func(_ *resolver, attr *plan.Attr) (match, error) { return x.findBelow(x.in, attr) }
	return resolve(&inner)
}

func (x *resolver) filter(r *plan.Filter) (*scope, error) {
	condition, err := x.reachingBack(func(x *resolver) (ir.Expr, error) {
		return x.condition(r.Condition, "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN")
	})
	if err != nil {
		return nil, err
	}
	return x.filtered(condition)
}

func (x *resolver) where(e plan.Expr) (*scope, error) {
	condition, err := x.condition(e, "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN")
	if err != nil {
		return nil, err
	}
	s, err := x.filtered(condition)
	return s, e.Where().Blame(err)
}

func (x *resolver) filtered(condition ir.Expr) (*scope, error) {
	if ir.Has(condition, ir.HasWindow) {
		return nil, sparkerr.New("_LEGACY_ERROR_TEMP_1034",
			"The condition %q has a window function. Compute it as a column first.", ir.Text(condition))
	} else if ir.Has(condition, ir.HasAggregate) {
		return nil, sparkerr.New("INVALID_WHERE_CONDITION",
			"The condition %q has an aggregate function. Compute it as a column first, or use HAVING.", ir.Text(condition))
	}
	return x.in.over(&ir.Filter{Input: x.in.rel, Condition: condition}), nil
}

func checkOrderable(e ir.Expr) error {
	if t := ir.TypeOf(e); !coerce.IsOrderable(t) {
		return sparkerr.New("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE",
			"Cannot sort by %q, since the type %s has no order.", ir.Text(e), builtin.Quoted(t))
	}
	return nil
}

func (x *resolver) order(o *plan.SortOrder) (ir.Order, error) {
	e, err := x.expr(o.Input)
	if err == nil {
		err = o.Blame(checkOrderable(e))
	}
	return ir.Order{Expr: e, Descending: o.Descending, NullsFirst: o.NullsFirst}, err
}

func (x *resolver) orders(orders []*plan.SortOrder) ([]ir.Order, error) {
	keys := make([]ir.Order, len(orders))
	for i, o := range orders {
		var err error
		if keys[i], err = x.order(o); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

func (x *resolver) sort(r *plan.Sort) (*scope, error) {
	var keys []ir.Order
	for _, o := range r.Orders {
		if _, isOrdinal := ordinal(o.Input); isOrdinal || len(r.Orders) == 1 && isAll(o.Input) {
			positions, err := x.sqlOrders([]*plan.SortOrder{o}, x.in.columns)
			if err != nil {
				return nil, err
			}
			keys = append(keys, positions...)
			continue
		}
		e, err := x.reachingBack(func(x *resolver) (ir.Expr, error) {
			key, err := x.at("a sort").order(o)
			return key.Expr, err
		})
		if err == nil {
			err = forbid(e, notScalar, "a sort")
		}
		if err != nil {
			return nil, err
		}
		keys = append(keys, ir.Order{Expr: e, Descending: o.Descending, NullsFirst: o.NullsFirst})
	}
	if err := x.checkSortKeys(keys); err != nil {
		return nil, err
	}
	return x.in.over(x.sortedWithin(x.in.rel, keys, r.WithinPartitions)), nil
}

func (a *analyzer) sorted(rel ir.Rel, keys []ir.Order) ir.Rel {
	return a.sortedWithin(rel, keys, false)
}

func (a *analyzer) sortedWithin(rel ir.Rel, keys []ir.Order, partitions bool) ir.Rel {
	if len(keys) == 0 {
		return rel
	}
	x := extension{analyzer: a}
	for i, key := range keys {
		keys[i].Expr = x.asRef(key.Expr)
	}
	return &ir.Sort{Input: x.on(rel), Keys: keys, WithinPartitions: partitions}
}

func (x *resolver) limit(r *plan.Limit) (*scope, error) {
	count, err := x.rowCount(r.Count, "limit", -1)
	if err != nil {
		return nil, err
	}
	offset, err := x.rowCount(r.Offset, "offset", 0)
	if err != nil {
		return nil, err
	}
	if r.SQL != "" && count+offset > math.MaxInt32 {
		return nil, sparkerr.New("SUM_OF_LIMIT_AND_OFFSET_EXCEEDS_MAX_INT", "LIMIT and OFFSET add up to more than %d.", math.MaxInt32)
	}
	return x.in.over(&ir.Limit{Input: x.in.rel, Count: count, Offset: offset, AnyRows: r.AnyRows}), nil
}

func (x *resolver) rowCount(e plan.Expr, what string, absent int64) (int64, error) {
	if e == nil {
		return absent, nil
	}
	resolved, err := x.expr(e)
	if err != nil {
		return 0, err
	}
	invalid := func(sub sparkerr.Condition, why string) (int64, error) {
		return 0, e.Where().Blame(sparkerr.New("INVALID_LIMIT_LIKE_EXPRESSION."+sub, "The %s %q %s.", what, ir.Text(resolved), why))
	}
	if ir.Has(resolved, ir.Varies) {
		return invalid("IS_UNFOLDABLE", "is not a constant")
	}
	// A Go int is a bigint, so one that comes from Go or as a parameter is allowed too.
	_, written := e.(*plan.Param)
	if t := ir.TypeOf(resolved); t != types.Int && (t != types.Long || !written && e.Where().SQL != "") {
		return invalid("DATA_TYPE", "is not an int")
	}
	value, err := x.fold(resolved)
	n, ok := value.(int64)
	if small, isInt := value.(int32); isInt {
		n, ok = int64(small), true
	}
	switch {
	case err != nil:
		return 0, err
	case !ok:
		return invalid("IS_NULL", "is null")
	case n < 0:
		return invalid("IS_NEGATIVE", "is negative")
	}
	return n, nil
}

func (x *resolver) tail(r *plan.Tail) (*scope, error) {
	count, err := x.rowCount(&plan.Literal{Type: types.Long, Value: r.Count}, "tail", 0)
	return x.in.over(&ir.Tail{Input: x.in.rel, Count: count}), err
}

func checkComparable(columns []*column) error {
	for _, c := range columns {
		if coerce.Contains(c.Type, coerce.Is[*types.Map]) {
			return sparkerr.New("UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE",
				"Rows with a map cannot be compared, and the column %s is %s.", plan.QuoteName(c.Name), builtin.Quoted(c.Type))
		} else if coerce.Has(c.Type, types.Variant) {
			return sparkerr.New("UNSUPPORTED_FEATURE.SET_OPERATION_ON_VARIANT_TYPE",
				"Rows with a variant cannot be compared, and the column %s is %s.", plan.QuoteName(c.Name), builtin.Quoted(c.Type))
		}
	}
	return nil
}

func distinct(rel ir.Rel, keys []*column) (*ir.Distinct, error) {
	return &ir.Distinct{Input: rel, Keys: refs(keys)}, checkComparable(keys)
}

func (x *resolver) deduplicate(r *plan.Deduplicate) (*scope, error) {
	keys := x.in.columns
	if len(r.Columns) > 0 {
		keys = nil
	}
	for _, name := range r.Columns {
		found := x.named(x.in.columns, name)
		if found == nil {
			return nil, sparkerr.New("UNRESOLVED_COLUMN.WITH_SUGGESTION",
				"Cannot resolve the column name %q among (%s).", name, ir.List(refs(x.in.columns)))
		}
		keys = append(keys, found...)
	}
	rel, err := distinct(x.in.rel, keys)
	rel.KeepsOthers = len(r.Columns) > 0
	return x.in.over(rel), err
}

func firstError(errs ...error) error {
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return errs[i]
	}
	return nil
}
