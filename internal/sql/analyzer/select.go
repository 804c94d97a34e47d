package analyzer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
)

// selection is a select list on its way to becoming relations. Its steps run in this order:
// aggregate, plain outputs, HAVING, generators, windows, the outputs that need those, DISTINCT, sort.
// Generators come after the windows if they use one, or if there is an aggregate.
type selection struct {
	*resolver
	outputs []*output
	having  ir.Expr
	orderBy []ir.Order
	// sortsPartitions says that orderBy is a SORT BY.
	sortsPartitions bool
	distinct        bool
	// qualifies says that the last output is the condition of QUALIFY.
	qualifies bool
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
	s.sortsPartitions = r.SortsPartitions
	if err := s.resolveOrderBy(r.OrderBy); err != nil {
		return nil, err
	}
	if r.Qualify != nil {
		if err := s.resolveQualify(r.Qualify); err != nil {
			return nil, r.Qualify.Where().Blame(err)
		}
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
		out.columns, err = s.generatedColumns(call, it.names, false)
		if !s.group.active {
			s.generated = append(s.generated, out.columns...)
		}
		return err
	}
	if len(it.names) > 1 || it.listed {
		return sparkerr.New("MULTI_ALIAS_WITHOUT_GENERATOR",
			"Only a generator can have a list of aliases, and %q is none.", ir.Text(it.expr))
	}
	if ref, ok := it.expr.(*ir.Ref); ok && !it.aliased && !ref.Outer {
		if c := s.in.has(ref.ID); c != nil {
			out.columns, out.passed = []*column{{Ref: *ref, qualifier: c.qualifier}}, true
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
	if last := len(result.columns) - 1; s.qualifies {
		result.rel, result.columns = &ir.Filter{Input: result.rel, Condition: result.columns[last].ref()}, result.columns[:last]
	}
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
	result.rel = s.sortedWithin(result.rel, s.orderBy, s.sortsPartitions)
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
	rel = early.on(rel)
	if s.having != nil {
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
