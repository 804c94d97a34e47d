package analyzer

import (
	"math"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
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
		if r.ByNumber {
			node.Kind = ir.ByNumber
			if !coerce.IsIntegral(ir.TypeOf(key)) && ir.TypeOf(key) != types.Void {
				return nil, sparkerr.New("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
					"A partition's number must be an integer, unlike %q.", ir.Text(key))
			}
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

// inSlices cuts a range into runs of about one length, as Spark does.
func (a *analyzer) inSlices(r *ir.Range, columns []*column, partitions int) (*scope, error) {
	b, keys := builder{analyzer: a}, extension{analyzer: a}
	long := func(n int64) ir.Expr { return ir.Lit(types.Long, n) }
	// Partition i starts at row i * rows / partitions.
	row := b.call("div", b.call("-", r.Column, long(r.Start)), long(r.Step))
	reached := b.call("*", b.call("+", row, long(1)), long(int64(partitions)))
	number := b.call("div", b.call("-", reached, long(1)), long(int64(max(1, min(r.Rows(), math.MaxInt64)))))
	if b.err != nil {
		return nil, b.err
	}
	by := []ir.Order{{Expr: keys.asRef(number)}}
	return &scope{rel: &ir.Repartition{Input: keys.on(r), Kind: ir.ByNumber, Count: partitions, By: by}, columns: columns}, nil
}
