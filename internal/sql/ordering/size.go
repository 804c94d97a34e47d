package ordering

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ir"
)

// maxSortedPairs keeps a cross join of small inputs from being sorted, if it is far from small itself.
const maxSortedPairs = 10_000_000

// isSmall reports whether all the inputs of rel are small, so that its result comes in canonical order.
func (p *pass) isSmall(rel ir.Rel) bool {
	small, known := p.small[rel]
	if known {
		return small
	}
	p.small[rel] = true // for a recursive CTE, which reads itself
	switch rel.(type) {
	case *ir.Scan, *ir.Local, *ir.Range:
		small = p.sizes.Largest(rel) <= ir.SmallRows
	default:
		small = !p.isLargeProduct(rel) && !slices.ContainsFunc(inputSlots(rel), func(input *ir.Rel) bool { return !p.isSmall(*input) })
	}
	p.small[rel] = small
	return small
}

func (p *pass) isLargeProduct(rel ir.Rel) bool {
	join, ok := rel.(*ir.Join)
	if !ok || join.AsOf || join.On != nil && slices.ContainsFunc(ir.Conjuncts(join.On), ir.IsJoinKey) {
		return false
	}
	pairs := p.properties.Of(join).MaxRows
	return pairs != ir.Unbounded && pairs > maxSortedPairs
}

// isLargeScan reports whether rel reads one large table that is cheap to read twice.
func (p *pass) isLargeScan(rel ir.Rel) bool {
	scan, ok := belowRowSteps(rel).(*ir.Scan)
	return ok && p.sizes.IsCounted(scan) && !p.isSmall(scan)
}
