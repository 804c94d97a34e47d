package analyzer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
)

// groupBy resolves SQL's GROUP BY, whose keys may be ordinals, aliases or the word ALL.
func (s *selection) groupBy(clause *plan.Grouping) error {
	if sets := clause.Items; len(sets) == 1 && sets[0].Kind == plan.GroupBy && len(sets[0].Sets) == 1 && len(sets[0].Sets[0]) == 1 &&
		isAll(sets[0].Sets[0][0]) && s.named(slices.Concat(s.in.columns, s.aliases), "all") == nil {
		return s.groupByAll()
	}
	x := s.at("GROUP BY")
	x.lookup = func(_ *resolver, attr *plan.Attr) (match, error) {
		if m, err := s.findIn(s.in, attr); m.column != nil || err != nil {
			return m, err
		}
		// Of two aliases with one name, Spark takes the first.
		if found := s.named(s.aliases, attr.Parts[0]); len(found) > 1 && len(attr.Parts) == 1 {
			return s.find(found[:1], attr.Parts)
		}
		m, err := s.findOutput(attr)
		if m.column != nil && s.definition(m.column.ID) == nil {
			return match{}, nil // a generator's column comes after the aggregation
		}
		return m, err
	}
	return s.group.setKeys(s.analyzer, clause, func(e plan.Expr) ([]ir.Expr, error) {
		if n, ok := ordinal(e); ok {
			key, err := s.keyAt(n)
			return []ir.Expr{key}, err
		}
		key, err := x.expr(e)
		if err != nil {
			return nil, err
		}
		for node := range ir.Walk(key) {
			if ref, ok := node.(*ir.Ref); ok && s.usesAlias(s.definition(ref.ID)) {
				return nil, aliasInGroupBy()
			}
		}
		return []ir.Expr{s.expandAliases(key)}, nil
	})
}

// usesAlias reports whether e, which may be nil, refers to another item of the select list.
func (s *selection) usesAlias(e ir.Expr) bool {
	if e == nil || len(s.aliases) == 0 {
		return false
	}
	for node := range ir.Walk(e) {
		if ref, ok := node.(*ir.Ref); ok && s.definition(ref.ID) != nil {
			return true
		}
	}
	return false
}

func aliasInGroupBy() error {
	return sparkerr.New("UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_GROUP_BY",
		"GROUP BY cannot take an item of the select list that uses the alias of another.")
}

func (s *selection) expandAliases(e ir.Expr) ir.Expr {
	if ref, ok := e.(*ir.Ref); ok {
		if def := s.definition(ref.ID); def != nil {
			return s.expandAliases(def)
		}
	}
	return ir.MapArgs(e, s.expandAliases)
}

func (s *selection) keyAt(n int) (ir.Expr, error) {
	switch {
	case slices.ContainsFunc(s.outputs, func(out *output) bool { return out.starred }):
		return nil, sparkerr.New("STAR_GROUP_BY_POS", "A * cannot be in the select list when GROUP BY uses a position.")
	case n < 1 || n > len(s.outputs):
		return nil, sparkerr.New("GROUP_BY_POS_OUT_OF_RANGE",
			"GROUP BY position %d is not in the select list, which has %d.", n, len(s.outputs))
	case ir.Has(s.outputs[n-1].expr, ir.HasAggregate):
		return nil, sparkerr.New("GROUP_BY_POS_AGGREGATE",
			"GROUP BY %d refers to %q, which has an aggregate function.", n, ir.Text(s.outputs[n-1].expr))
	case s.usesAlias(s.outputs[n-1].expr):
		return nil, aliasInGroupBy()
	}
	return s.outputs[n-1].expr, nil
}

func (s *selection) groupByAll() error {
	for _, out := range s.outputs {
		keys := []ir.Expr{out.expr}
		if ir.Has(out.expr, ir.HasGenerator) {
			keys = ir.Args(out.expr)
		}
		for _, key := range keys {
			if ir.Has(key, ir.HasAggregate) {
				continue
			} else if s.usesAlias(key) {
				return aliasInGroupBy()
			}
			if _, err := s.group.addKey(s.analyzer, key, false); err != nil {
				return err
			}
		}
	}
	if len(s.group.node.Keys) > 0 {
		return nil
	}
	probe := s.regrouper(&grouping{input: s.in})
	for _, out := range s.outputs {
		probe.rewrite(out.expr)
		if probe.err != nil && !ir.IsAggregate(out.expr) {
			return sparkerr.New("UNRESOLVED_ALL_IN_GROUP_BY",
				"GROUP BY ALL cannot tell the grouping columns from this select list. Name them.")
		}
	}
	return nil
}

func (s *selection) regrouper(g *grouping) *regrouper {
	return &regrouper{builder: builder{analyzer: s.analyzer}, grouping: g, ungrouped: func(ref *ir.Ref) error {
		if len(g.node.Keys) == 0 && g.node.Sets == nil {
			return sparkerr.New("MISSING_GROUP_BY",
				"The query aggregates but has no GROUP BY, so %s must be inside an aggregate function.", plan.QuoteName(ref.Name))
		}
		return sparkerr.New("MISSING_AGGREGATION",
			"The column %s is neither grouped nor aggregated. Add it to GROUP BY, or use any_value() if any of its values will do.",
			plan.QuoteName(ref.Name)).
			With("expression", `"`+ref.Name+`"`)
	}}
}

// checkOrderAggregates refuses an aggregate in ORDER BY where Spark has put a projection between the
// sort and the aggregation: for a window, a generator, or a HAVING that needs more than what is selected.
func (s *selection) checkOrderAggregates() error {
	for _, o := range s.orderBy {
		for node := range ir.Walk(o.Expr) {
			if !ir.IsAggregate(node) || !s.selects(ir.HasWindow|ir.HasGenerator) && (s.having == nil || s.isSelected(s.having)) {
				continue
			}
			condition := sparkerr.Condition("UNSUPPORTED_EXPR_FOR_OPERATOR")
			if slices.ContainsFunc(ir.Args(node), func(arg ir.Expr) bool { return !s.isSelected(arg) }) {
				condition = "UNRESOLVED_COLUMN.WITH_SUGGESTION"
			}
			return sparkerr.New(condition,
				"ORDER BY cannot compute %q after a window, a generator, or a HAVING that uses more than the select list. "+
					"Select it with an alias, and order by that.", ir.Text(node))
		}
	}
	return nil
}

// isSelected reports whether e can be computed from the select list alone.
func (s *selection) isSelected(e ir.Expr) bool {
	if slices.ContainsFunc(s.outputs, func(out *output) bool { return ir.Equal(out.expr, e) }) {
		return true
	}
	switch e := e.(type) {
	case *ir.Ref:
		return e.Outer || s.in.has(e.ID) == nil
	case *ir.Grouping:
		return true
	default:
		return !ir.IsAggregate(e) && !slices.ContainsFunc(ir.Args(e), func(arg ir.Expr) bool { return !s.isSelected(arg) })
	}
}

// applyGrouping rewrites the outputs, HAVING and ORDER BY in terms of the keys and aggregates.
func (s *selection) applyGrouping() error {
	r := s.regrouper(s.group)
	r.selecting, r.retyped = true, map[ir.ID]*ir.Ref{}
	rewritten := make([]ir.Expr, len(s.outputs))
	for i, out := range s.outputs {
		rewritten[i] = r.rewrite(s.asKey(out.expr))
		if r.err != nil {
			return out.origin.Blame(r.err)
		}
		if c := out.columns[0]; !out.passed && s.group.node.Sets != nil && !ir.Has(out.expr, ir.HasGenerator) {
			c.Type, c.Nullable, r.retyped[c.ID] = ir.TypeOf(rewritten[i]), rewritten[i].Facts().Nullable, c.ref()
		}
	}
	r.selecting = false
	r.ungrouped = func(ref *ir.Ref) error { return unresolved(&plan.Attr{Parts: []string{ref.Name}}, s.columns()) }
	if s.having != nil {
		r.shadowing = s.aliases
		s.having, r.shadowing = r.rewrite(s.having), nil
	}
	for i, o := range s.orderBy {
		s.orderBy[i].Expr = r.rewrite(o.Expr)
	}
	for i, out := range s.outputs {
		out.expr = rewritten[i]
		if ir.Has(out.expr, ir.HasGenerator) {
			for _, c := range out.columns {
				c.Nullable = c.Nullable || s.group.node.Sets != nil
			}
			continue
		}
		c := out.columns[0]
		if ref, ok := out.expr.(*ir.Ref); out.passed && (!ok || ref.ID != c.ID) {
			out.columns[0], out.passed = s.columnFor(c.Name, out.expr), false
			out.columns[0].qualifier, out.columns[0].Metadata = c.qualifier, c.Metadata
		}
	}
	return r.err
}

// asKey returns e with its aliases expanded, if that makes it a key.
func (s *selection) asKey(e ir.Expr) ir.Expr {
	if len(s.aliases) > 0 && len(s.group.node.Keys) > 0 && e.Facts().Depth < 8 && !ir.Has(e, ir.HasAggregate) {
		if expanded := s.expandAliases(e); s.group.keyIndex(expanded) >= 0 {
			return expanded
		}
	}
	return e
}

// aggregate resolves df.GroupBy(…).Agg(…).
func (x *resolver) aggregate(r *plan.Aggregate) (*scope, error) {
	x, err := x.withTimeWindow(r.Keys, nil)
	if err != nil {
		return nil, err
	}
	s := x.newSelection()
	clause := &plan.Grouping{Extra: r.Keys, Items: []plan.GroupItem{{Kind: r.Kind, Sets: r.Sets}}}
	if r.Kind != plan.GroupingSets {
		for _, key := range r.Keys {
			clause.Items[0].Sets = append(clause.Items[0].Sets, []plan.Expr{key})
		}
	}
	// Each key is resolved once, so that one with rand() is the same as its output.
	resolved := map[plan.Expr][]item{}
	err = s.group.setKeys(x.analyzer, clause, func(e plan.Expr) (keys []ir.Expr, err error) {
		if n, ok := ordinal(e); ok && r.Piped {
			if n < 1 || n > len(x.in.columns) {
				return nil, sparkerr.New("GROUP_BY_POS_OUT_OF_RANGE",
					"GROUP BY position %d is not in the input, which has %d columns.", n, len(x.in.columns))
			}
			resolved[e] = columnItems(x.in.columns[n-1 : n])
		} else if resolved[e] == nil {
			resolved[e], err = x.items(e)
		}
		for _, it := range resolved[e] {
			keys = append(keys, it.expr)
		}
		return keys, err
	})
	if err != nil {
		return nil, err
	}
	for _, key := range r.Keys {
		for _, it := range resolved[key] {
			if err := s.add(it); err != nil {
				return nil, err
			}
		}
	}
	keys := len(s.outputs)
	if r.Pivot != nil {
		err = s.framePivot(r)
	} else {
		err = s.addAll(r.Aggs)
	}
	if err != nil {
		return nil, err
	}
	for _, out := range s.outputs[keys:] {
		if r.Piped && !ir.Has(out.expr, ir.HasAggregate) {
			return nil, out.origin.Blame(sparkerr.New("PIPE_OPERATOR_AGGREGATE_EXPRESSION_CONTAINS_NO_AGGREGATE_FUNCTION",
				"%q follows |> AGGREGATE, but has no aggregate function.", ir.Text(out.expr)))
		}
	}
	return s.build()
}

// aboveGroup resolves an expression of a filter or sort that directly follows an aggregation.
// Spark lets it use that aggregation's keys, and further aggregates of its input.
func (x *resolver) aboveGroup(resolve func(*resolver) (ir.Expr, error)) (ir.Expr, error) {
	group, inner := x.in.group, *x
	inner.lookup = func(at *resolver, attr *plan.Attr) (match, error) {
		out, err := x.findIn(x.in, attr)
		if at.within == withinAggregate || at.within == withinGrouping || out.column == nil && err == nil {
			return x.findIn(group.input, attr)
		}
		return out, err
	}
	e, err := resolve(&inner)
	if err != nil {
		return nil, err
	}
	r := regrouper{builder: builder{analyzer: x.analyzer}, grouping: group,
		ungrouped: func(ref *ir.Ref) error { return unresolved(&plan.Attr{Parts: []string{ref.Name}}, x.in.columns) }}
	grouped := r.rewrite(e)
	return grouped, r.err
}
