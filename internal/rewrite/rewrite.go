// Package rewrite makes a typed tree cheaper to run, in ways that need a view of the whole plan.
//
// Every rewrite keeps the result as it is. Whatever DuckDB's optimizer does is left to it.
// The tree is changed in place, since each action analyzes its own.
package rewrite

import (
	"github.com/iskra-data/iskra/internal/ir"
	"github.com/iskra-data/iskra/internal/plan"
)

// Apply rewrites q.
func Apply(q *ir.Query) {
	r := rewriter{seen: map[*ir.Shared]bool{}}
	r.visit(&q.Rel)
}

type rewriter struct {
	seen map[*ir.Shared]bool
}

// visit rewrites the relation in slot, inputs first. It does not enter subqueries.
func (r *rewriter) visit(slot *ir.Rel) {
	if use, ok := (*slot).(*ir.Use); ok {
		if !r.seen[use.Shared] && use.Shared.Recursion == nil {
			r.seen[use.Shared] = true
			r.visit(&use.Shared.Body)
		}
		return
	}
	union, _ := (*slot).(*ir.SetOp)
	unionAll := union != nil && union.Kind == plan.Union && union.All
	if unionAll {
		// Flattening from the top visits a long chain of unions once.
		union.Operands = ir.Operands(union)
	}
	for _, input := range ir.Slots(*slot) {
		r.visit(input)
	}
	if unionAll {
		*slot = mergeScans(union)
	}
	if join, ok := (*slot).(*ir.Join); ok {
		if folded := foldIntoWindow(join); folded != nil {
			*slot = folded
		}
	}
}
