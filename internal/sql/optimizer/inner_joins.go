package optimizer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ir"
)

// innerJoined takes apart the inner joins and filters at the top of rel.
func innerJoined(rel ir.Rel) (leaves []ir.Rel, conjuncts []ir.Expr) {
	switch r := ir.Unwrap(rel).(type) {
	case *ir.Filter:
		leaves, conjuncts = innerJoined(r.Input)
		return leaves, append(conjuncts, ir.Conjuncts(r.Condition)...)
	case *ir.Join:
		if r.Type != plan.InnerJoin && r.Type != plan.CrossJoin || r.Lateral != nil {
			break
		}
		leaves, conjuncts = innerJoined(r.Left)
		right, more := innerJoined(r.Right)
		if r.On != nil {
			more = append(more, ir.Conjuncts(r.On)...)
		}
		return append(leaves, right...), slices.Concat(conjuncts, more)
	default:
	}
	return []ir.Rel{ir.Unwrap(rel)}, nil
}

// product joins leaves with no condition. DuckDB finds the keys in a filter above.
func product(leaves []ir.Rel) ir.Rel {
	joined := leaves[0]
	for _, leaf := range leaves[1:] {
		joined = &ir.Join{Left: joined, Right: leaf, Type: plan.InnerJoin}
	}
	return joined
}
