package analyzer

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// timeWindow is a call of window or session_window. It changes the rows, so it is computed
// below the select list or grouping that has it, where each use of it reads column.
type timeWindow struct {
	call   *ir.Call
	column *column
}

func isTimeWindow(name string) bool {
	return strings.EqualFold(name, "window") || strings.EqualFold(name, "session_window")
}

// useTimeWindow returns the column for a call of window or session_window.
func (x *resolver) useTimeWindow(call *ir.Call) (ir.Expr, error) {
	switch w := x.in.timeWindow; {
	case w == nil:
		return nil, sparkerr.Unsupported("%s other than as a grouping key or a selected column", call.Bound.Name)
	case w.call == nil:
		w.call = call
		return call, nil
	case !ir.Equal(w.call, call):
		return nil, sparkerr.Unsupported("two different time windows in one step")
	default:
		return w.column.ref(), nil
	}
}

// findTimeWindow returns the call that e is, or names, casts or takes a part of, and its resolver.
func (x *resolver) findTimeWindow(e plan.Expr) (*resolver, *plan.Call) {
	for {
		switch node := e.(type) {
		case *plan.Alias:
			e = node.Input
		case *plan.Cast:
			e = node.Input
		case *plan.Extract:
			e = node.Base
		case *plan.ExprText:
			var err error
			if !strings.Contains(strings.ToLower(node.Text), "window") {
				return nil, nil
			} else if x, e, err = x.parse(node); err != nil {
				e = nil // resolving it reports the error
			}
		case *plan.Call:
			if isTimeWindow(node.Name) && x.catalog.Function(strings.ToLower(node.Name)) == nil {
				return x, node
			} else if !strings.EqualFold(node.Name, "window_time") || len(node.Args) != 1 {
				return nil, nil
			}
			e = node.Args[0]
		default:
			return nil, nil
		}
	}
}

// groupKeys lists the keys of a select block, with each ordinal replaced by its item.
func groupKeys(r *plan.Select) []plan.Expr {
	if r.Group == nil {
		return nil
	}
	keys := slices.Clone(r.Group.Extra)
	for _, item := range r.Group.Items {
		keys = append(keys, slices.Concat(item.Sets...)...)
	}
	for i, key := range keys {
		if n, ok := ordinal(key); ok && n >= 1 && n <= len(r.Items) {
			keys[i] = r.Items[n-1]
		}
	}
	return keys
}

// withTimeWindow returns x over an input that has the time window among keys or items, if there is one.
func (x *resolver) withTimeWindow(keys, items []plan.Expr) (*resolver, error) {
	for i, e := range slices.Concat(keys, items) {
		at, call := x.findTimeWindow(e)
		if call == nil {
			continue
		}
		w, probe, result := &timeWindow{}, *at, *x
		result.in = x.in.over(x.in.rel)
		probe.in, result.in.timeWindow = result.in, w
		if _, err := probe.expr(call); err != nil {
			return nil, err
		}
		err := forbid(w.call, ir.HasAggregate|ir.HasWindow, "a time window")
		switch {
		case err != nil:
		case w.call.Bound.Name == "window":
			err = result.addWindows(w)
		case i < len(keys) || len(keys) == 0:
			err = result.addSessions(w, keys)
		default:
			err = sparkerr.Unsupported("grouping by a session_window through an alias or ALL")
		}
		if len(keys) > 0 {
			result.in.hidden = append(slices.Clip(x.in.hidden), w.column)
		}
		return &result, call.Blame(err)
	}
	return x, nil
}

// addWindows gives each row of x.in once for each window that holds it.
func (x *resolver) addWindows(w *timeWindow) error {
	b, args := builder{analyzer: x.analyzer}, w.call.Args
	rel := ir.Rel(&ir.Filter{Input: x.in.rel, Condition: b.call("isnotnull", args[0])})
	if len(args) == 2 || ir.Equal(args[1], args[2]) {
		added := extension{analyzer: x.analyzer}
		w.column = added.define("window", w.call)
		x.in.rel = added.on(rel)
		return b.err
	}
	each := b.call("explode", b.call("time_windows", args...))
	if b.err != nil {
		return b.err
	}
	rel, columns, err := x.generate(rel, each, []string{"window"}, false)
	if err == nil {
		x.in.rel, w.column = rel, columns[0]
	}
	return err
}

// addSessions gives each row of x.in its session. Sessions that touch and have the same keys merge.
func (x *resolver) addSessions(w *timeWindow, keys []plan.Expr) error {
	b, added := builder{analyzer: x.analyzer}, extension{analyzer: x.analyzer}
	w.column = added.define("session_window", w.call)
	start, end := b.keep(x.field(w.column.ref(), 0)), b.keep(x.field(w.column.ref(), 1))
	x.in.rel = &ir.Filter{Input: added.on(x.in.rel), Condition: b.call(">", end, start)}
	if len(keys) == 0 {
		return b.err
	}
	var others []ir.Expr
	for _, key := range keys {
		if _, call := x.findTimeWindow(key); call == nil {
			others = append(others, b.keep(x.expr(key)))
		}
	}
	latest := func(e ir.Expr, over ir.Over) ir.Expr {
		return b.keep(x.bind(&builtin.Call{Name: "max", Windowed: true}, []operand{{expr: e}}, ir.Call{Over: &over}))
	}
	upTo := func(byValue bool, upper ir.Bound) ir.Over {
		frame := &ir.Frame{Range: byValue, Lower: ir.Bound{Kind: plan.UnboundedPreceding}, Upper: upper}
		return ir.Over{PartitionBy: others, OrderBy: []ir.Order{{Expr: start}}, Frame: frame}
	}
	// A row opens a session unless an earlier one reaches it.
	reach := latest(end, upTo(false, ir.Bound{Kind: plan.Preceding, Offset: ir.Lit(types.Long, int64(1))}))
	opens := b.call("when", b.call("<=", start, reach), ir.Lit(types.Void, nil), start)
	windows := windowSet{analyzer: x.analyzer}
	first := windows.extract(latest(opens, upTo(true, ir.Bound{Kind: plan.CurrentRow})))
	whole := &ir.Frame{Lower: ir.Bound{Kind: plan.UnboundedPreceding}, Upper: ir.Bound{Kind: plan.UnboundedFollowing}}
	last := windows.extract(latest(end, ir.Over{PartitionBy: append(slices.Clip(others), first), Frame: whole}))
	merged := extension{analyzer: x.analyzer}
	w.column = merged.define("session_window", b.pack([]string{"start", "end"}, []ir.Expr{first, last}))
	x.in.rel = merged.on(windows.on(x.in.rel))
	return b.err
}
