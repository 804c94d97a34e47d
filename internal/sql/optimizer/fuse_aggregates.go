package optimizer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/table"
)

// fuseAggregates computes in one pass the totals that a query takes of the same tables under different filters,
// wherever they are in it. Each call gets its own filter as a FILTER clause.
func fuseAggregates(o *optimizer, rel ir.Rel) ir.Rel {
	agg, _ := rel.(*ir.Aggregate)
	f := o.fusions[agg]
	if f == nil || len(f.totals) == 1 {
		return nil
	}
	if f.shared == nil {
		f.shared = o.share(f.fuse(o.query))
		f.shared.Uses = len(f.totals)
	}
	use := &ir.Use{Shared: f.shared, Renamed: map[ir.ID]ir.ID{}}
	for _, d := range agg.Aggs {
		use.Renamed[d.Column.ID] = d.Column.ID
	}
	return use
}

// total is an aggregation with no keys, of tables or shared subplans that are joined and filtered.
type total struct {
	*ir.Aggregate
	leaves    []ir.Rel
	conjuncts []ir.Expr
}

// fusion is totals with the same leaves and join keys. All are stated in the columns of the first.
type fusion struct {
	totals []total
	shared *ir.Shared
}

// findTotals sorts the query's totals into fusions.
func findTotals(o *optimizer, rel ir.Rel) {
	agg, ok := rel.(*ir.Aggregate)
	if !ok || len(agg.Keys) > 0 || agg.Sets != nil || agg.Order != nil {
		return
	}
	leaves, conjuncts := innerJoined(agg.Input)
	t := total{agg, leaves, conjuncts}
	// A condition will see the rows of the other totals, so it must not fail. An argument is guarded by its FILTER.
	if !isSelfContained(t.conjuncts, ir.MayFail) || !isSelfContained(ir.OwnExprs(agg), 0) {
		return
	}
	kind := kindOf(leaves[0])
	if kind == nil {
		return
	}
	for _, f := range o.fusionsOf[kind] {
		if f.admit(t) {
			o.fusions[agg] = f
			return
		}
	}
	o.fusions[agg] = &fusion{totals: []total{t}}
	o.fusionsOf[kind] = append(o.fusionsOf[kind], o.fusions[agg])
}

// kindOf returns a value that is equal for leaves that may have the same rows, or nil.
func kindOf(leaf ir.Rel) any {
	switch r := leaf.(type) {
	case *ir.Use:
		return r.Shared
	case *ir.Scan:
		return r.Table.Version()
	default:
		return nil
	}
}

// sameRows reports whether two leaves have the same rows, and if so adds to ids what a calls each column of b.
func sameRows(a, b ir.Rel, ids map[ir.ID]ir.ID) bool {
	if kindOf(a) == nil || kindOf(a) != kindOf(b) {
		return false
	}
	if use, ok := a.(*ir.Use); ok {
		for _, id := range new(ir.Deriver).Of(use.Shared.Body).Columns() {
			ids[b.(*ir.Use).Shown(id)] = use.Shown(id)
		}
		return true
	}
	x, y := a.(*ir.Scan), b.(*ir.Scan)
	files, ok := x.Table.(table.Concatenator)
	if !ok || !files.CanConcat(y.Table) || len(x.Columns) != len(y.Columns) || !slices.Equal(x.Table.Files(), y.Table.Files()) {
		return false
	}
	for i, c := range y.Columns {
		ids[c.ID] = x.Columns[i].ID
	}
	return true
}

// maxFused keeps the FILTER clauses, each of which copies the batch, cheaper than the scans that they save.
const maxFused = 32

// admit adds t, if it belongs.
func (f *fusion) admit(t total) bool {
	first, ids := f.totals[0], map[ir.ID]ir.ID{}
	if len(f.totals) == maxFused || !slices.EqualFunc(first.leaves, t.leaves, func(a, b ir.Rel) bool { return sameRows(a, b, ids) }) {
		return false
	}
	restated := total{Aggregate: new(ir.Aggregate), leaves: t.leaves}
	for _, e := range t.conjuncts {
		restated.conjuncts = append(restated.conjuncts, ir.Renumber(e, ids))
	}
	if slices.ContainsFunc(slices.Concat(without(first.conjuncts, restated.conjuncts), without(restated.conjuncts, first.conjuncts)),
		ir.IsJoinKey) {
		return false
	}
	for _, d := range t.Aggs {
		restated.Aggs = append(restated.Aggs, ir.Def{Column: d.Column, Expr: ir.Renumber(d.Expr, ids)})
	}
	f.totals = append(f.totals, restated)
	return true
}

func (f *fusion) fuse(q *ir.Query) ir.Rel {
	common := f.totals[0].conjuncts
	for _, t := range f.totals[1:] {
		common = without(common, without(common, t.conjuncts))
		for _, leaf := range t.leaves {
			if use, ok := leaf.(*ir.Use); ok {
				use.Shared.Uses--
			}
		}
	}
	input := product(f.totals[0].leaves)
	var tests, calls []ir.Def
	var wanted []ir.Expr
	wantsAll := false
	for _, t := range f.totals {
		own := ir.Conjunction(without(t.conjuncts, common)...)
		if own == nil {
			calls, wantsAll = append(calls, t.Aggs...), true
			continue
		}
		at := slices.IndexFunc(wanted, func(e ir.Expr) bool { return ir.Equal(e, own) })
		if at < 0 {
			at, wanted, tests = len(wanted), append(wanted, own), append(tests, q.Define("wanted", own))
		}
		for _, d := range t.Aggs {
			calls = append(calls, ir.Def{Column: d.Column, Expr: restricted(d.Expr.(*ir.Call), tests[at].Column)})
		}
	}
	if !wantsAll {
		common = append(slices.Clip(common), ir.Disjunction(wanted...))
	}
	if len(common) > 0 {
		input = &ir.Filter{Input: input, Condition: ir.Conjunction(common...)}
	}
	return &ir.Aggregate{Input: &ir.Extend{Input: input, Defs: tests}, Aggs: calls}
}
