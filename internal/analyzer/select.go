package analyzer

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/builtin"
	"github.com/iskra-data/iskra/internal/ir"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// selection is a select list on its way to becoming relations. Its steps run in this order:
// aggregate, plain outputs, HAVING, generators, windows, the outputs that need those, DISTINCT, sort.
// Generators come after the windows if they use one, or if there is an aggregate.
type selection struct {
	*resolver
	outputs  []*output
	having   ir.Expr
	orderBy  []ir.Order
	distinct bool
}

// output is an item and the columns that it becomes.
type output struct {
	item
	columns []*column
	// passed says that the column is one of the input's, so nothing computes it.
	passed bool
}

func (x *resolver) newSelection() *selection {
	inner := *x
	inner.group = &grouping{input: x.in}
	return &selection{resolver: &inner}
}

func (x *resolver) selectBlock(r *plan.Select) (*scope, error) {
	mark := x.env.outerUses()
	endClause := func() {
		x.env.listFirst(x.env.outerUsesBefore, mark)
		mark = x.env.outerUses()
	}
	if r.Filter != nil {
		filtered, err := x.where(r.Filter)
		if err != nil {
			return nil, err
		}
		endClause()
		x = &resolver{analyzer: x.analyzer, env: x.env, in: filtered}
	}
	x, err := x.withTimeWindow(groupKeys(r), r.Items)
	if err != nil {
		return nil, err
	}
	if r.Group != nil && slices.ContainsFunc(r.Group.Items, func(it plan.GroupItem) bool { return it.Kind != plan.GroupBy }) {
		if err := x.checkUncorrelated("under grouping sets"); err != nil {
			return nil, err
		}
	}
	s := x.newSelection()
	s.windows, s.distinct = r.Windows, r.Distinct
	s.group.active = r.Group != nil || r.Having != nil
	if err := s.addAll(r.Items); err != nil {
		return nil, err
	}
	endClause()
	if r.Piped && s.group.active {
		return nil, sparkerr.New("PIPE_OPERATOR_CONTAINS_AGGREGATE_FUNCTION", "After |>, only AGGREGATE can have an aggregate function.")
	}
	if r.Group != nil {
		if err := s.groupBy(r.Group); err != nil {
			return nil, err
		}
	}
	if r.Having != nil {
		if err := s.resolveHaving(r.Having); err != nil {
			return nil, err
		}
		endClause()
	}
	if err := s.resolveOrderBy(r.OrderBy); err != nil {
		return nil, err
	}
	return s.build()
}

func (s *selection) addAll(exprs []plan.Expr) error {
	for _, e := range exprs {
		items, err := s.items(e)
		if err != nil {
			return err
		}
		for _, it := range items {
			if err := s.add(it); err != nil {
				return it.origin.Blame(err)
			}
		}
	}
	return nil
}

func (s *selection) add(it item) error {
	out := &output{item: it}
	s.outputs = append(s.outputs, out)
	s.group.active = s.group.active || ir.Has(it.expr, ir.HasAggregate)
	if call, ok := it.expr.(*ir.Call); ok && call.Bound.Func.Kind == builtin.Generator {
		var err error
		if out.columns, err = s.generatedColumns(call, it.names, false); !s.group.active {
			s.generated = append(s.generated, out.columns...)
		}
		return err
	}
	if len(it.names) > 1 || it.listed {
		return sparkerr.New("MULTI_ALIAS_WITHOUT_GENERATOR", "Only a generator can have a list of aliases, and %q is none.", ir.Text(it.expr))
	}
	if ref, ok := it.expr.(*ir.Ref); ok && !it.aliased && !ref.Outer {
		if c := s.in.has(ref.ID); c != nil {
			out.columns, out.passed = []*column{{*ref, c.qualifier}}, true
			return nil
		}
	}
	out.columns = []*column{s.columnFor(it.name(), it.expr)}
	out.columns[0].Metadata = it.metadata()
	if it.aliased {
		s.aliases = append(s.aliases, out.columns[0])
	}
	return nil
}

func (s *selection) columns() []*column {
	columns := make([]*column, 0, len(s.outputs))
	for _, out := range s.outputs {
		columns = append(columns, out.columns...)
	}
	return columns
}

// definition returns the expression that the output column with this ID holds, or nil.
func (s *selection) definition(id ir.ID) ir.Expr {
	for _, out := range s.outputs {
		if !out.passed && !ir.Has(out.expr, ir.HasGenerator) && out.columns[0].ID == id {
			return out.expr
		}
	}
	return nil
}

func (s *selection) findOutput(attr *plan.Attr) (match, error) {
	if attr.PlanID != 0 {
		return match{}, nil
	}
	return s.find(s.columns(), attr.Parts)
}

// after returns the resolver for HAVING or ORDER BY, which see both the outputs and the input.
// Where a name is in both, HAVING takes a column that a key uses, and ORDER BY the output.
func (s *selection) after(clause string) *resolver {
	x := s.at(clause)
	x.lookup = func(at *resolver, attr *plan.Attr) (match, error) {
		out, outErr := s.findOutput(attr)
		in, inErr := s.findIn(s.in, attr)
		switch missing := out.column == nil && outErr == nil; {
		case missing && at.within == withinGrouping && s.group.node.Sets != nil:
			return match{}, sparkerr.New("UNRESOLVED_COLUMN.WITH_SUGGESTION",
				"In %s, grouping() can only take a column of the select list, and %s is none.", clause, plan.QuoteName(attr.Parts...))
		case missing && in.column == nil && inErr == nil && s.group.node.Sets != nil:
			return s.find(s.group.keyColumns(), attr.Parts)
		case missing:
			return in, asUnresolved(inErr)
		case in.column == nil:
		case at.within == withinAggregate || at.within == withinGrouping, clause == havingClause && s.group.uses(in.column.ID), outErr != nil:
			return in, nil
		case out.fields != nil:
			if _, err := s.matched(out, false); err != nil {
				return in, nil
			}
		}
		if clause == havingClause {
			return out, outErr
		}
		return out, asUnresolved(outErr)
	}
	return x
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
	late, windowed := map[ir.ID]bool{}, s.hasWindow()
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

func (s *selection) hasWindow() bool {
	return slices.ContainsFunc(s.outputs, func(out *output) bool { return ir.Has(out.expr, ir.HasWindow) })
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
				return nil, o.Blame(sparkerr.New("ORDER_BY_POS_OUT_OF_RANGE", "ORDER BY position %d is not in the select list, which has %d.", n, len(columns)))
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

func (s *selection) build() (*scope, error) {
	result := s.in.with(s.in.rel, nil)
	if s.distinct {
		if err := s.checkOrderUsesOutputs(); err != nil {
			return nil, err
		}
	}
	if s.group.active {
		if err := firstError(s.checkOneGenerator(), s.checkGroupCorrelation(), s.checkOrderAggregates(), s.skipEmptyGroup()); err != nil {
			return nil, err
		}
		if err := s.applyGrouping(); err != nil {
			return nil, err
		}
		result.rel, result.hidden, result.seesInput, result.group = s.group.rel(), nil, false, s.group
	}
	result.rel, result.columns = s.compute(result.rel), s.columns()
	if s.distinct {
		var err error
		if result.rel, err = distinct(result.rel, result.columns); err != nil {
			return nil, err
		}
		result.hidden, result.seesInput, result.group = nil, false, nil
	}
	if err := s.checkSortKeys(s.orderBy); err != nil {
		return nil, err
	}
	result.rel = s.sorted(result.rel, s.orderBy)
	return result, nil
}

// compute adds the outputs and HAVING to rel.
func (s *selection) compute(rel ir.Rel) ir.Rel {
	early, late, windows := extension{analyzer: s.analyzer}, extension{analyzer: s.analyzer}, windowSet{analyzer: s.analyzer}
	var generators []*output
	isLate, windowsFirst := map[ir.ID]bool{}, s.group.active
	for _, out := range s.outputs {
		if out.passed {
			continue
		}
		windowed := ir.Has(out.expr, ir.HasWindow)
		out.expr = windows.extract(out.expr)
		if ir.Has(out.expr, ir.HasGenerator) {
			generators, windowsFirst = append(generators, out), windowsFirst || windowed
			for _, c := range out.columns {
				isLate[c.ID] = true
			}
			continue
		}
		def := ir.Def{Column: out.columns[0].ref(), Expr: out.expr}
		// A volatile output comes after the generators, so that it differs on each of their rows.
		if windowed || uses(out.expr, isLate) || ir.Has(out.expr, ir.Volatile) && s.having == nil {
			late.defs, isLate[def.Column.ID] = append(late.defs, def), true
			continue
		}
		early.defs = append(early.defs, def)
	}
	if rel = early.on(rel); s.having != nil {
		rel = &ir.Filter{Input: rel, Condition: s.having}
	}
	if windowsFirst {
		rel = windows.on(rel)
	}
	for _, out := range generators {
		call := out.expr.(*ir.Call)
		rel = &ir.Generate{Input: rel, Call: call, Columns: refs(out.columns), Outer: call.Bound.Func.Has(builtin.Outer)}
	}
	if !windowsFirst {
		rel = windows.on(rel)
	}
	return late.on(rel)
}

// uses reports whether e refers to any of the columns.
func uses(e ir.Expr, ids map[ir.ID]bool) bool {
	if len(ids) == 0 {
		return false
	}
	for node := range ir.Walk(e) {
		if ref, ok := node.(*ir.Ref); ok && ids[ref.ID] {
			return true
		}
	}
	return false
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
