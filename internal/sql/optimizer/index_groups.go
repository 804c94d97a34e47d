package optimizer

import (
	"math/bits"
	"slices"

	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

// maxIndexBits keeps the array near the size of a processor's cache.
const maxIndexBits = 20

// indexGroups lets DuckDB find a group by indexing an array with its integer keys, where those span up to an eighth
// as many values as the table has rows. That takes little over half the time of hashing.
func indexGroups(o *optimizer, rel ir.Rel) ir.Rel {
	agg, ok := rel.(*ir.Aggregate)
	isOther := func(key ir.Def) bool { return !coerce.IsIntegral(key.Column.Type) && key.Column.Type != types.Date }
	if !ok || len(agg.Keys) == 0 || agg.Sets != nil || slices.ContainsFunc(agg.Keys, isOther) || !o.sizes.IsCounted(agg.Input) {
		return nil
	}
	rows := o.sizes.Largest(agg.Input)
	n := min(bits.Len64(uint64(rows/minRowsPerKey)), maxIndexBits)
	if rows <= ir.SmallRows || n <= o.query.IndexBits {
		return nil
	}
	o.query.IndexBits = n
	return rel
}
