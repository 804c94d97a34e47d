package iskra

import (
	"math"
	"slices"
	"time"

	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/types"
)

// WindowSpec says which rows a window function sees for each row.
type WindowSpec struct{ spec plan.WindowSpec }

// Window returns the window of all rows, for its methods to narrow.
func Window() WindowSpec { return WindowSpec{} }

// The special ends of a frame. Any other is an offset from the current row, negative for those before it.
const (
	UnboundedPreceding int64 = math.MinInt64
	CurrentRow         int64 = 0
	UnboundedFollowing int64 = math.MaxInt64
)

// PartitionBy confines the window to the rows that have the current row's keys.
func (w WindowSpec) PartitionBy(keys ...Column) WindowSpec {
	w.spec.PartitionBy = opaque.Exprs(plan.Caller(), keys)
	return w
}

// OrderBy orders the window. Unless a frame is given, the window then ends at the last row that
// sorts equal to the current one.
func (w WindowSpec) OrderBy(keys ...Column) WindowSpec {
	w.spec.OrderBy = sortOrders(plan.Caller(), keys)
	return w
}

// RowsBetween gives the frame by position: (-1, CurrentRow) is the row before and this one.
func (w WindowSpec) RowsBetween(start, end int64) WindowSpec { return w.frame(false, start, end) }

// RangeBetween gives the frame by the sort key's value: (-10, CurrentRow) reaches back to keys 10 less. An end is a number,
// or for a date or a timestamp, a time.Duration or value.Months. Each 24 hours is a day of the session's time zone.
func (w WindowSpec) RangeBetween(start, end any) WindowSpec { return w.frame(true, start, end) }

func (w WindowSpec) frame(byRange bool, start, end any) WindowSpec {
	o := plan.Caller()
	// Only an interval of days alone suits a date, and both ends must have one type.
	inDays := !slices.ContainsFunc([]any{start, end}, func(offset any) bool {
		span, _ := offset.(time.Duration)
		return span%(24*time.Hour) != 0
	})
	w.spec.Frame = &plan.Frame{Range: byRange, Lower: boundOf(o, start, inDays), Upper: boundOf(o, end, inDays)}
	return w
}

func boundOf(o plan.Origin, offset any, inDays bool) plan.Bound {
	switch offset := offset.(type) {
	case int:
		return bound(o, int64(offset))
	case int64:
		return bound(o, offset)
	case time.Duration:
		if inDays {
			days := types.DayTimeInterval{Start: types.Day, End: types.Day}
			return plan.Bound{Kind: plan.Following, Offset: &plan.Literal{Origin: o, Type: days, Value: offset.Microseconds()}}
		}
	}
	return plan.Bound{Kind: plan.Following, Offset: opaque.Literal(o, offset)}
}

func bound(o plan.Origin, offset int64) plan.Bound {
	kind := plan.Following
	switch {
	case offset == UnboundedPreceding:
		return plan.Bound{Kind: plan.UnboundedPreceding}
	case offset == UnboundedFollowing:
		return plan.Bound{Kind: plan.UnboundedFollowing}
	case offset == CurrentRow:
		return plan.Bound{Kind: plan.CurrentRow}
	case offset < 0:
		kind, offset = plan.Preceding, -offset
	}
	if offset <= math.MaxInt32 {
		return plan.Bound{Kind: kind, Offset: opaque.Literal(o, int32(offset))}
	}
	return plan.Bound{Kind: kind, Offset: opaque.Literal(o, offset)}
}

// Over computes an aggregate or a window function over each row's window.
func (c Column) Over(w WindowSpec) Column {
	o := plan.Caller()
	return column(&plan.Window{Origin: o, Func: c.expr(o), Spec: w.spec})
}
