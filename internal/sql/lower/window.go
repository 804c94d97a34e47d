package lower

import (
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

func (l *lowerer) window(rel *ir.Window, r request) (*block, error) {
	s := l.newStep(request{need: r.need.clone(), ordered: r.ordered})
	var items, spread []ducksql.Item
	var pinned, inputs, keys []ducksql.Expr
	var results []def
	for _, d := range rel.Defs {
		if !r.need.has(column(d.Column)) {
			continue
		}
		call := d.Expr.(*ir.Call)
		over := &ducksql.Window{OrderBy: s.orders(call.Over.OrderBy), Frame: s.frame(call.Over)}
		for _, key := range call.Over.PartitionBy {
			over.PartitionBy = append(over.PartitionBy, s.key(key))
		}
		if call.ShowsTies() {
			ties := s.orders(rel.Ties)
			over.OrderBy, inputs = append(over.OrderBy, ties...), append(inputs, orderExprs(ties)...)
		}
		if f := call.Over.Frame; f != nil && (f.Lower.Micros != nil || f.Upper.Micros != nil) {
			inputs = append(inputs, over.Frame)
		}
		s.ordered = s.ordered && len(over.OrderBy)+len(over.PartitionBy) == 0
		keys = append(append(keys, over.PartitionBy...), orderExprs(over.OrderBy)...)
		bulky := false
		result := s.aggregateCall(call, &items, func(a *ducksql.Aggregate) {
			a.Over, bulky = over, bulky || a.Name == "list" || a.Name == "bitstring_agg" || a.Holder != nil
			if len(a.Args) > 0 && ir.Has(call, ir.HasUDF) {
				// A user's aggregate reduces its lists ahead of this window, which would store them for each row.
				inputs = append(inputs, a.Args[0])
			}
		})
		if bulky && call.Over.IsWhole() && callsKernel(result) {
			once, all := s.oncePerPartition(result, over, &items)
			results, pinned = append(results, once), append(pinned, once.column)
			spread = append(spread, ducksql.Item{Expr: all, As: column(d.Column)})
		} else {
			results = append(results, def{column(d.Column), result})
		}
	}
	b, err := s.input(rel.Input)
	if err != nil || items == nil {
		return b, err
	}
	// DuckDB takes a volatile value in a key only as a column. Other keys stay in its sight, so that equal ones share a pass.
	inKeys := l.dependencies(b.defs, keys)
	for _, d := range b.defs {
		if inKeys.has(d.column) && (ducksql.Volatile(d.expr) || callsOnce(d.expr)) {
			inputs = append(inputs, d.column)
		}
	}
	if below, ok := ir.Unwrap(rel.Input).(*ir.Extend); ok && below.Narrows {
		for _, d := range below.Defs {
			inputs = append(inputs, column(d.Column))
		}
	}
	b = l.close(b, append(b.items(r.need), items...), inputs, nil)
	b.defs = results
	if spread != nil {
		// Pinning reduces the lists ahead of the second window, which would store them for each row.
		b = l.close(b, append(b.items(r.need), spread...), pinned, nil)
	}
	return b, nil
}

func callsKernel(e ducksql.Expr) bool {
	for node := range ducksql.Walk(e) {
		if _, ok := node.(*ducksql.Kernel); ok {
			return true
		}
	}
	return false
}

// oncePerPartition returns a column that evaluates result on one row of each partition, and a
// second window call that gives it to all. A kernel would otherwise get a copy of the partition's
// list for each row. The columns that the two need are added to items.
func (s *step) oncePerPartition(result ducksql.Expr, over *ducksql.Window, items *[]ducksql.Item) (once def, all ducksql.Expr) {
	keep := func(e ducksql.Expr) ducksql.Expr {
		c := s.newColumn()
		*items = append(*items, ducksql.Item{Expr: e, As: c})
		return c
	}
	again := &ducksql.Window{Frame: over.Frame}
	for _, key := range over.OrderBy {
		key.Expr = keep(key.Expr)
		again.OrderBy = append(again.OrderBy, key)
	}
	for _, key := range over.PartitionBy {
		again.PartitionBy = append(again.PartitionBy, keep(key))
	}
	first := ducksql.T("$1 = 1", keep(&ducksql.Aggregate{Name: "row_number", Over: over}))
	once = def{s.newColumn(), ducksql.When(first, result)}
	return once, &ducksql.Aggregate{Name: "any_value", Args: []ducksql.Expr{once.column}, Over: again}
}

var boundWords = map[plan.BoundKind]string{
	plan.UnboundedPreceding: "UNBOUNDED PRECEDING", plan.Preceding: " PRECEDING", plan.CurrentRow: "CURRENT ROW",
	plan.Following: " FOLLOWING", plan.UnboundedFollowing: "UNBOUNDED FOLLOWING",
}

func (s *step) frame(over *ir.Over) *ducksql.Template {
	f := over.Frame
	if f == nil {
		return nil
	}
	t := &ducksql.Template{Text: "ROWS BETWEEN ", Args: make([]ducksql.Expr, 2)}
	if f.Range {
		t.Text = "RANGE BETWEEN "
	}
	for i, bound := range []ir.Bound{f.Lower, f.Upper} {
		t.Text += []string{"", " AND "}[i]
		if bound.Offset != nil {
			t.Text += []string{"$1", "$2"}[i]
			t.Args[i] = &ducksql.Literal{Type: bound.Offset.Type, Value: bound.Offset.Value}
			if bound.Micros != nil {
				t.Args[i] = ducksql.F("to_microseconds", s.key(bound.Micros))
			} else if f.Range && coerce.IsDatetime(ir.TypeOf(over.OrderBy[0].Expr)) {
				t.Args[i] = asInterval(t.Args[i], bound.Offset.Type)
			}
		}
		t.Text += boundWords[bound.Kind]
	}
	return t
}

func asInterval(e ducksql.Expr, t types.Type) ducksql.Expr {
	switch t.(type) {
	case types.YearMonthInterval:
		return ducksql.F("to_months", e)
	case types.DayTimeInterval:
		return ducksql.F("to_microseconds", e)
	default:
	}
	return e
}
