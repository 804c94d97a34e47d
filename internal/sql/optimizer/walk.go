package optimizer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ir"
)

// walker is where a pass stands in the tree.
type walker struct {
	fired bool
	// filtered says that DuckDB may push a condition down to the relation that is being rewritten.
	filtered bool
	// filters are those above that relation.
	filters []*ir.Filter
	// limited says that a limit above it may spare it most of its rows.
	limited bool
	// uses has the uses so far of each subplan that has several.
	uses map[*ir.Shared][]*ir.Use
	// waiting has the subplans that a top-down pass has met and not yet entered.
	waiting []*ir.Shared
	// subqueries has what each subquery's relation became, since copies of a subquery share one.
	subqueries map[ir.Rel]ir.Rel
}

// run applies the rule throughout the query, and reports whether it changed anything.
func (o *optimizer) run() bool {
	o.uses, o.subqueries = map[*ir.Shared][]*ir.Use{}, map[ir.Rel]ir.Rel{}
	o.visit(&o.query.Rel, false)
	for len(o.waiting) > 0 {
		slices.SortFunc(o.waiting, func(a, b *ir.Shared) int { return b.Order - a.Order })
		shared := o.waiting[0]
		o.waiting = o.waiting[1:]
		if o.enterShared != nil {
			o.enterShared(o, shared)
		}
		o.visit(&shared.Body, false)
	}
	if o.shares {
		orderShared(o.query.Rel)
	}
	return o.fired
}

func (o *optimizer) visit(slot *ir.Rel, filtered bool) {
	if _, ok := (*slot).(*ir.Use); ok {
		if o.seesUses {
			o.apply(slot, filtered)
		}
		o.visitUse((*slot).(*ir.Use), filtered)
		return
	}
	if o.topDown {
		o.apply(slot, filtered)
	}
	for _, e := range ir.OwnExprs(*slot) {
		o.visitSubqueries(e)
	}
	filter, isFilter := (*slot).(*ir.Filter)
	outer, limited := o.filters, o.limited
	switch (*slot).(type) {
	case *ir.Limit:
		o.limited = true
	case *ir.Sort, *ir.Aggregate, *ir.Window:
		o.limited = false
	default:
	}
	if isFilter {
		o.filters = append(outer, filter)
	}
	_, isJoin := (*slot).(*ir.Join)
	for _, input := range ir.Slots(*slot) {
		o.visit(input, filtered || isFilter || isJoin)
	}
	o.filters, o.limited = outer, limited
	if !o.topDown {
		o.apply(slot, filtered)
	}
}

func (o *optimizer) apply(slot *ir.Rel, filtered bool) {
	o.filtered = filtered
	if replacement := o.rewrite(o, *slot); replacement != nil {
		*slot, o.fired = replacement, true
	}
}

func (o *optimizer) visitUse(use *ir.Use, filtered bool) {
	shared := use.Shared
	if ir.IsOnlyUse(use) {
		o.visit(&shared.Body, filtered)
		return
	}
	o.uses[shared] = append(o.uses[shared], use)
	switch {
	case len(o.uses[shared]) > 1, shared.Recursion != nil && !o.inNested:
	case o.topDown:
		o.waiting = append(o.waiting, shared)
	default:
		o.visit(&shared.Body, filtered)
	}
}

func (o *optimizer) visitSubqueries(e ir.Expr) {
	if !ir.Has(e, ir.HasSubquery) {
		return
	}
	for node := range ir.Walk(e) {
		sub, ok := node.(*ir.Subquery)
		if !ok || len(sub.Correlated) > 0 && !o.inNested {
			continue
		}
		if before := sub.Rel; o.subqueries[before] == nil {
			o.visit(&sub.Rel, false)
			o.subqueries[before], o.subqueries[sub.Rel] = sub.Rel, sub.Rel
		}
		sub.Rel = o.subqueries[sub.Rel]
	}
}

// share returns a subplan, as yet for one use, that is computed once.
func (o *optimizer) share(body ir.Rel) *ir.Shared {
	o.shares = true
	return &ir.Shared{Body: body, Uses: 1, Stored: true}
}

// orderShared numbers the shared subplans anew, each after those that it uses.
func orderShared(root ir.Rel) {
	seen := map[ir.Rel]bool{}
	order := 0
	var visit func(ir.Rel)
	visit = func(rel ir.Rel) {
		if seen[rel] {
			return
		}
		seen[rel] = true
		switch r := rel.(type) {
		case *ir.Use:
			if !seen[r.Shared.Body] {
				visit(r.Shared.Body)
				order++
				r.Shared.Order = order
			}
		case *ir.Cached:
			visit(r.Input)
		default:
		}
		for _, sub := range ir.Subqueries(rel) {
			visit(sub.Rel)
		}
		for _, input := range ir.Slots(rel) {
			visit(*input)
		}
	}
	visit(root)
}
