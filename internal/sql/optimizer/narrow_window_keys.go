package optimizer

import (
	"math"
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

// narrowWindowKeys has a window sort by an int where statistics show that a bigint fits one. DuckDB does that
// for ORDER BY only, and its sort takes twice as long once the keys of a row pass 24 bytes.
func narrowWindowKeys(o *optimizer, rel ir.Rel) (changed ir.Rel) {
	window, ok := rel.(*ir.Window)
	if !ok || o.sizes.Largest(window.Input) <= ir.SmallRows {
		return nil
	}
	for _, d := range window.Defs {
		// An offset has the type of its key, and all calls must keep one sort.
		if f := d.Expr.(*ir.Call).Over.Frame; f != nil && f.Range && (f.Lower.Offset != nil || f.Upper.Offset != nil) {
			return nil
		}
	}
	narrowed := func(keys []ir.Order) []ir.Order {
		keys = slices.Clone(keys)
		for i, key := range keys {
			if ref, ok := key.Expr.(*ir.Ref); ok && ref.Type == types.Long && o.fitsInt(ref, window.Input) {
				keys[i].Expr, changed = ir.Apply("int", ref), rel
			}
		}
		return keys
	}
	for i, d := range window.Defs {
		call, over := *d.Expr.(*ir.Call), *d.Expr.(*ir.Call).Over
		over.OrderBy, call.Over = narrowed(over.OrderBy), &over
		window.Defs[i].Expr = ir.NewCall(call)
	}
	window.Ties = narrowed(window.Ties)
	return changed
}

func (o *optimizer) fitsInt(column *ir.Ref, rel ir.Rel) bool {
	if scan, ok := chainOf(rel).base.(*ir.Scan); ok && scan.Position != nil && scan.Position.ID == column.ID {
		return len(scan.Table.Files()) == 1 && o.sizes.IsCounted(scan) && o.sizes.Largest(scan) < math.MaxInt32
	}
	return o.columnMagnitude(column.ID, rel) < math.MaxInt32
}
