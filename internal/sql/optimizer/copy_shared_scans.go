package optimizer

import (
	"cmp"

	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

// copySharedScans gives each use of a table, with any filters and projections on it, a scan of its own. It would be
// read for each use anyway, and the rules that follow can then have each skip the partitions and fields that it does not need.
func copySharedScans(o *optimizer, rel ir.Rel) ir.Rel {
	use, ok := rel.(*ir.Use)
	if !ok || ir.IsOnlyUse(use) || !o.properties.Of(use).IsCheap() || !readsScan(use) {
		return nil
	}
	return o.copyOf(use, nil, 0)
}

// readsScan reports whether the leaf of a cheap relation is a scan.
func readsScan(rel ir.Rel) bool {
	switch r := rel.(type) {
	case *ir.Use:
		return readsScan(r.Shared.Body)
	case *ir.Extend, *ir.Filter:
		return readsScan(*ir.Slots(r)[0])
	default:
		_, isScan := rel.(*ir.Scan)
		return isScan
	}
}

// copyOf copies a cheap relation, with the columns that ids has given other IDs. Lowering orders two
// filters only if their columns have one source, so all get the given one, unless that is 0.
func (o *optimizer) copyOf(rel ir.Rel, ids map[ir.ID]ir.ID, source uint64) ir.Rel {
	declare := func(c *ir.Ref) *ir.Ref {
		own := *c
		own.ID, own.Sources = cmp.Or(ids[c.ID], c.ID), cmp.Or(source, c.Sources)
		return &own
	}
	var restate func(ir.Expr) ir.Expr
	restate = func(e ir.Expr) ir.Expr {
		if ref, ok := e.(*ir.Ref); ok {
			return declare(ref)
		}
		return ir.MapArgs(e, restate)
	}
	switch r := rel.(type) {
	case *ir.Use:
		inner := map[ir.ID]ir.ID{}
		for _, id := range o.properties.Of(r.Shared.Body).Columns() {
			shown := r.Shown(id)
			if shown == 0 {
				shown = o.query.NewColumn("", types.Void).ID
			}
			inner[id] = cmp.Or(ids[shown], shown)
		}
		body := o.copyOf(r.Shared.Body, inner, cmp.Or(source, r.Source))
		// The name stays for EXPLAIN ANALYZE.
		return &ir.Use{Shared: &ir.Shared{Body: body, Uses: 1, Name: r.Shared.Name, Order: r.Shared.Order}}
	case *ir.Filter:
		return &ir.Filter{Input: o.copyOf(r.Input, ids, source), Condition: restate(r.Condition)}
	case *ir.Extend:
		extend := &ir.Extend{Input: o.copyOf(r.Input, ids, source), Implicit: r.Implicit}
		for _, d := range r.Defs {
			extend.Defs = append(extend.Defs, ir.Def{Column: declare(d.Column), Expr: restate(d.Expr)})
		}
		return extend
	default:
		scan := *rel.(*ir.Scan)
		scan.Columns = nil
		for _, c := range rel.(*ir.Scan).Columns {
			scan.Columns = append(scan.Columns, declare(c))
		}
		if scan.Position != nil {
			scan.Position = declare(scan.Position)
		}
		return &scan
	}
}
