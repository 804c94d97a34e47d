package optimizer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/kernel/pack"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

// minPackedKeys is the fewest strings for which one key repays its making.
const minPackedKeys = 3

// packStringKeys groups by one short key in place of several strings, where those would otherwise be
// copied through a window's sort, or hashed twice for a DISTINCT. In a plain aggregation DuckDB
// is faster on its own.
func packStringKeys(o *optimizer, rel ir.Rel) ir.Rel {
	agg, ok := rel.(*ir.Aggregate)
	// DuckDB could push no condition through a packed key.
	if !ok || o.filtered || agg.Sets != nil || len(agg.Keys) < minPackedKeys {
		return nil
	}
	slot, above := lowestWindowInput(&agg.Input)
	if slot == nil {
		if !slices.ContainsFunc(agg.Aggs, func(d ir.Def) bool { return d.Expr.(*ir.Call).Bound.Distinct }) {
			return nil
		}
		slot, above = &agg.Input, chain{}
	}
	available := new(ir.Deriver).Of(*slot).Columns()
	var packed, others []ir.Def
	var args []ir.Expr
	var fields []types.Field
	for _, key := range agg.Keys {
		source := *key.Column
		source.ID = above.origin(key.Expr)
		if source.Type != types.String || !slices.Contains(available, source.ID) {
			others = append(others, key)
			continue
		}
		packed, args = append(packed, key), append(args, &source)
		fields = append(fields, types.Field{Name: source.Name, Type: types.String, Nullable: true})
	}
	if len(packed) < minPackedKeys {
		return nil
	}
	codec := new(pack.Codec)
	key := o.query.Define("key", kernelCall("pack", codec.Pack, types.Binary, args...))
	*slot = &ir.Extend{Input: *slot, Defs: []ir.Def{key}, Narrows: true}
	agg.Keys = append(others, ir.Def{Column: key.Column, Expr: key.Column})
	unpacked := o.query.Define("keys", kernelCall("unpack", codec.Unpack, types.StructOf(fields...), key.Column))
	defs := []ir.Def{unpacked}
	for i, key := range packed {
		defs = append(defs, ir.Def{Column: key.Column, Expr: ir.Apply("get_field", unpacked.Column, ir.Lit(types.Int, int32(i)))})
	}
	return &ir.Extend{Input: agg, Defs: defs}
}

// lowestWindowInput returns the input of the lowest window that feeds slot through steps that keep
// their input's columns, and the definitions on the way.
func lowestWindowInput(slot *ir.Rel) (input *ir.Rel, above chain) {
	var defs []ir.Def
	for {
		switch rel := ir.Unwrap(*slot).(type) {
		case *ir.Extend:
			defs, slot = append(defs, rel.Defs...), &rel.Input
		case *ir.Filter:
			slot = &rel.Input
		case *ir.Window:
			slot = &rel.Input
			input, above = slot, chain{defs: defs}
		default:
			return input, above
		}
	}
}
