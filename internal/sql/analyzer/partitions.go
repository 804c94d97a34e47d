package analyzer

import (
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
)

func (x *resolver) repartition(r *plan.Repartition) (*scope, error) {
	if r.Count < 0 {
		return nil, sparkerr.New("INVALID_PARAMETER_VALUE", "The number of partitions must be positive, not %d.", r.Count)
	}
	node, keys := &ir.Repartition{Count: r.Count}, extension{analyzer: x.analyzer}
	if !r.Shuffle {
		node.Kind = ir.Coalesce
	}
	for _, e := range r.By {
		order, byRange := e.(*plan.SortOrder)
		if byRange {
			node.Kind = ir.ByRange
		} else {
			node.Kind, order = ir.ByHash, &plan.SortOrder{Input: e}
		}
		key, err := x.reachingBack(func(x *resolver) (ir.Expr, error) { return x.expr(order.Input) })
		if err == nil {
			err = forbid(key, notScalar, "DISTRIBUTE BY")
		}
		if err != nil {
			return nil, err
		}
		node.By = append(node.By, ir.Order{Expr: keys.asRef(key), Descending: order.Descending, NullsFirst: order.NullsFirst})
	}
	node.Input = keys.on(x.in.rel)
	return x.in.over(node), nil
}

// hint follows the hints that make partitions. The others only advise Spark's planner.
func (x *resolver) hint(r *plan.Hint) (*scope, error) {
	name := strings.ToLower(r.Name)
	if name != "coalesce" && name != "repartition" && name != "repartition_by_range" || len(r.Args) == 0 {
		return x.in.over(x.in.rel), nil
	}
	step := &plan.Repartition{Shuffle: name != "coalesce"}
	for _, arg := range r.Args {
		if literal, ok := arg.(*plan.Literal); ok {
			switch value := literal.Value.(type) {
			case int32:
				step.Count = int(value)
			case int64:
				step.Count = int(value)
			case string:
				arg = build.Named(value)
			}
		}
		if _, isCount := arg.(*plan.Literal); isCount {
			continue
		}
		if _, isOrder := arg.(*plan.SortOrder); name == "repartition_by_range" && !isOrder {
			arg = build.Ascending(arg)
		}
		step.By = append(step.By, arg)
	}
	return x.repartition(step)
}
