package analyzer

import (
	"errors"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file resolves the clauses that come after a select list.

func (s *selection) findOutput(attr *plan.Attr) (match, error) {
	if attr.PlanID != 0 {
		return match{}, nil
	}
	return s.find(s.columns(), attr.Parts)
}

// after returns the resolver for HAVING or ORDER BY, which see both the outputs and the input.
func (s *selection) after(clause string) *resolver {
	x := s.at(clause)
	x.lookup = func(at *resolver, attr *plan.Attr) (match, error) {
		if at.within == withinGrouping && s.group.node.Sets != nil {
			return s.findForGrouping(attr)
		}
		find := s.findForOrder
		if clause == havingClause {
			find = s.findForHaving
		}
		m, err := find(at.within, attr)
		if m.column != nil && at.within == withinAggregate && s.group.active && s.in.has(m.column.ID) == nil {
			return match{}, sparkerr.New("MISSING_ATTRIBUTES",
				"In %s, %s is an alias of the select list, which an aggregate function cannot take. "+
					"Use the alias alone, or qualify the column with its table.",
				clause, plan.QuoteName(attr.Parts...))
		}
		return m, err
	}
	return x
}

func (s *selection) findForGrouping(attr *plan.Attr) (match, error) {
	m, err := s.findOutput(attr)
	if m.column == nil && err == nil {
		err = sparkerr.New("UNRESOLVED_COLUMN.WITH_SUGGESTION",
			"In HAVING and ORDER BY, grouping() can only take a column of the select list, and %s is none.", plan.QuoteName(attr.Parts...))
	}
	return m, err
}

// findForHaving prefers the input's column inside an aggregate, or where a key uses it.
func (s *selection) findForHaving(within string, attr *plan.Attr) (match, error) {
	in, inErr := s.findIn(s.in, attr)
	if in.column != nil && (within == withinAggregate || s.group.uses(in.column.ID)) {
		return in, nil
	}
	out, err := s.findOutput(attr)
	switch {
	case out.column != nil && in.column != nil && within == withinSubquery:
		return match{}, unsupportedSubquery("CORRELATED_COLUMN_NOT_FOUND",
			"In a subquery, %s means the input's column, which is not in GROUP BY.", plan.QuoteName(attr.Parts...))
	case out.column != nil || err != nil:
		return out, err
	case s.env.outer != nil && within == "":
		return match{}, asUnresolved(inErr) // the outer query may have the name
	}
	return in, asUnresolved(inErr)
}

// findForOrder takes the first place in which the whole name, with its fields, resolves.
func (s *selection) findForOrder(within string, attr *plan.Attr) (match, error) {
	places := []func() (match, error){func() (match, error) { return s.findOutput(attr) }}
	if within != withinSubquery {
		places = append(places, func() (match, error) { return s.findIn(s.in, attr) })
	}
	if s.group.node.Sets != nil {
		places = append(places, func() (match, error) { return s.find(s.group.keyColumns(), attr.Parts) })
	}
	var failure error
	for _, find := range places {
		m, err := find()
		if m.column != nil {
			if _, err = s.matched(m, false); err == nil {
				return m, nil
			}
		}
		failure = firstError(failure, err)
	}
	return match{}, asUnresolved(failure)
}

func (s *selection) resolveHaving(e plan.Expr) (err error) {
	x := s.after(havingClause)
	// Unlike WHERE, HAVING casts its condition.
	if s.having, err = x.expr(e); err == nil {
		s.having, err = x.castAt(s.having, types.Boolean, e.Where())
	}
	if err != nil {
		return err
	}
	if ir.Has(s.having, ir.HasWindow) {
		return sparkerr.New("_LEGACY_ERROR_TEMP_1034", "A window function cannot be used in HAVING.")
	}
	// HAVING runs before the windows and generators.
	late, windowed := map[ir.ID]bool{}, s.selects(ir.HasWindow)
	for _, out := range s.outputs {
		if windowed && s.usesAlias(out.expr) {
			return sparkerr.New("UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_AGGREGATE_WITH_WINDOW_AND_HAVING",
				"A select list with a window cannot use its own aliases where there is a HAVING.")
		}
		for _, c := range out.columns {
			if ir.Has(out.expr, ir.HasWindow|ir.HasGenerator) {
				late[c.ID] = true
			}
		}
	}
	for node := range ir.Walk(s.having) {
		if ref, ok := node.(*ir.Ref); ok && late[ref.ID] {
			return e.Where().Blame(unresolved(&plan.Attr{Parts: []string{ref.Name}}, s.in.columns))
		}
	}
	return forbid(s.having, ir.HasGenerator, "HAVING")
}

// selects reports whether an output has any of the flags.
func (s *selection) selects(flags ir.Flags) bool {
	return slices.ContainsFunc(s.outputs, func(out *output) bool { return ir.Has(out.expr, flags) })
}

func (s *selection) resolveOrderBy(orders []*plan.SortOrder) error {
	if orders == nil {
		return nil
	}
	var err error
	s.orderBy, err = s.after("ORDER BY").sqlOrders(orders, s.columns())
	for _, o := range s.orderBy {
		if err == nil {
			err = forbid(o.Expr, ir.HasWindow|ir.HasGenerator, "ORDER BY")
		}
		if err == nil && !s.group.active {
			err = forbid(o.Expr, ir.HasAggregate, "ORDER BY without GROUP BY")
		}
	}
	return err
}

// sqlOrders resolves sort keys that may be ordinals, or the word ALL.
func (x *resolver) sqlOrders(orders []*plan.SortOrder, columns []*column) ([]ir.Order, error) {
	var keys []ir.Order
	for _, o := range orders {
		targets := columns
		if n, ok := ordinal(o.Input); ok {
			if n < 1 || n > len(columns) {
				return nil, o.Blame(sparkerr.New("ORDER_BY_POS_OUT_OF_RANGE",
					"ORDER BY position %d is not in the select list, which has %d.", n, len(columns)))
			}
			targets = columns[n-1 : n]
		} else if len(orders) > 1 || !isAll(o.Input) || x.named(slices.Concat(columns, x.in.columns), "all") != nil {
			key, err := x.order(o)
			if err != nil {
				return nil, err
			}
			keys = append(keys, key)
			continue
		}
		for _, c := range targets {
			if err := checkOrderable(c.ref()); err != nil {
				return nil, o.Blame(err)
			}
			keys = append(keys, ir.Order{Expr: c.ref(), Descending: o.Descending, NullsFirst: o.NullsFirst})
		}
	}
	return keys, nil
}

func ordinal(e plan.Expr) (int, bool) {
	l, ok := e.(*plan.Literal)
	if !ok || l.Type != types.Int || l.Value == nil {
		return 0, false
	}
	return int(l.Value.(int32)), true
}

func isAll(e plan.Expr) bool {
	attr, ok := e.(*plan.Attr)
	return ok && attr.SQL != "" && len(attr.Parts) == 1 && strings.EqualFold(attr.Parts[0], "all")
}

// checkOrderUsesOutputs checks the sort keys of a SELECT DISTINCT, which cannot reach its input.
func (s *selection) checkOrderUsesOutputs() error {
	outputs := &scope{columns: s.columns()}
	for _, o := range s.orderBy {
		for node := range ir.Walk(o.Expr) {
			if ref, ok := node.(*ir.Ref); ok && !ref.Outer && outputs.has(ref.ID) == nil {
				return unresolved(&plan.Attr{Parts: []string{ref.Name}}, outputs.columns)
			}
		}
		if err := forbid(o.Expr, ir.HasAggregate, "the ORDER BY of a SELECT DISTINCT"); err != nil {
			return err
		}
	}
	return nil
}

// resolveQualify adds the condition as an output. A name in it is an input's column, or else an alias.
func (s *selection) resolveQualify(e plan.Expr) error {
	condition, err := s.expr(e)
	if errors.Is(err, sparkerr.Condition("UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_WINDOW")) {
		if condition, err = s.after(havingClause).expr(e); err == nil && s.selects(ir.HasWindow) {
			err = sparkerr.Unsupported("an alias inside a window of QUALIFY, beside a window in the select list")
		}
	}
	switch {
	case err != nil:
		return err
	case ir.TypeOf(condition) != types.Boolean:
		return sparkerr.New("DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN", "The condition of QUALIFY must be a boolean.")
	case !ir.Has(condition, ir.HasWindow) && !s.selects(ir.HasWindow):
		return sparkerr.New("UNSUPPORTED_EXPR_FOR_OPERATOR", "QUALIFY needs a window function, in its condition or in the select list.")
	}
	s.qualifies = true
	return firstError(forbid(condition, ir.HasGenerator, "QUALIFY"),
		s.add(item{expr: condition, names: []string{"qualify"}, origin: e.Where()}))
}
