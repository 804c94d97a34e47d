package analyzer

import (
	"time"

	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

// inZone gives a RANGE bound of days or months its length for each row, since in a time zone a day may have 23 or 25 hours.
func (x *resolver) inZone(bound *ir.Bound, over *ir.Over) error {
	if bound.Offset == nil || ir.TypeOf(over.OrderBy[0].Expr) != types.Timestamp || datetime.IsUTC(x.conf.Zone) {
		return nil
	} else if span, ok := bound.Offset.Type.(types.DayTimeInterval); ok && span.Start != types.Day ||
		!coerce.IsANSIInterval(bound.Offset.Type) &&
			bound.Offset.Type != types.CalendarInterval {
		return nil
	} else if micros, ok := bound.Offset.Value.(int64); ok && micros < (24*time.Hour).Microseconds() {
		return nil
	}
	b, key := builder{analyzer: x.analyzer}, over.OrderBy[0]
	step, furthest := "+", "max"
	if (bound.Kind == plan.Preceding) != key.Descending {
		step = "-"
	}
	if key.Descending {
		furthest = "min"
	}
	// Spark's frames only move on, even in the hour that a clock repeats.
	soFar := &ir.Over{PartitionBy: over.PartitionBy, OrderBy: over.OrderBy,
		Frame: &ir.Frame{Range: true, Upper: ir.Bound{Kind: plan.CurrentRow}}}
	end, err := x.bind(&builtin.Call{Name: furthest, Func: builtin.Lookup(furthest), Conf: x.conf},
		[]operand{{expr: b.call("unix_micros", b.call(step, key.Expr, bound.Offset))}}, ir.Call{Over: soFar})
	if err != nil || b.err != nil {
		return firstError(b.err, err)
	}
	bound.Micros = b.call("coalesce", b.call("abs", b.call("-", end, b.call("unix_micros", key.Expr))), ir.Lit(types.Long, int64(0)))
	return b.err
}
