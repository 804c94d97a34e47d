// Package repeatable decides whether a plan gives the same rows each time, for the callers that must store them if not.
// It goes by the plan alone, and so works for both engines.
package repeatable

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
)

// Is reports whether a plan is sure to give the same rows each time that it runs.
// Whatever it does not know is taken to vary.
func Is(root plan.Statement) bool {
	for node := range plan.Walk(root) {
		if !repeatableNode(node) {
			return false
		}
	}
	return true
}

// repeatableNode judges one node, without its inputs and arguments.
func repeatableNode(node plan.Statement) bool {
	switch n := node.(type) {
	case *plan.Call:
		return repeatableFunction(n.Name)
	case *plan.Attr:
		// Some functions need no parentheses.
		return !readsClock(n.Parts[0])
	case *plan.Literal:
		text, _ := n.Value.(string)
		return !meansNow(text)
	case *plan.TypedLiteral:
		return !meansNow(n.Text)
	case *plan.Star, *plan.Alias, *plan.Cast, *plan.Extract, *plan.Param, *plan.SortOrder, *plan.Subquery, *plan.Lambda:
		return true
	case *plan.Local, *plan.Range, *plan.OneRow, *plan.Values, *plan.TableFunc,
		*plan.Project, *plan.WithColumns, *plan.Rename, *plan.ToDF, *plan.Drop, *plan.As, *plan.Hint,
		*plan.Filter, *plan.Sort, *plan.Join, *plan.SetOp, *plan.FillNull, *plan.DropNull, *plan.Replace,
		*plan.Select, *plan.With, *plan.LateralView:
		return true
	case *plan.Read:
		return n.Format != plan.JDBC
	case *plan.Table:
		// In a SELECT of the script, it names an earlier step, which is judged apart. A caller's may be any view.
		return n.ID == 0
	default:
		return false
	}
}

// repeatableFunction reports whether a function's result depends on one row alone. Aggregates and
// windows are out: even a sum of doubles depends on the order in which threads finish.
func repeatableFunction(name string) bool {
	if strings.EqualFold(name, "range") {
		return true
	}
	f := builtin.Lookup(name)
	byRow := f != nil && (f.Kind == builtin.Scalar || f.Kind == builtin.Generator)
	return byRow && !f.Has(builtin.Volatile) && !readsClock(f.Name)
}

func readsClock(name string) bool {
	clocks := []string{"current_date", "current_time", "current_timestamp", "localtimestamp", "unix_timestamp"}
	return slices.Contains(clocks, strings.ToLower(name))
}

// meansNow reports whether a cast of text to a date or timestamp reads the clock.
func meansNow(text string) bool {
	return slices.Contains([]string{"now", "today", "yesterday", "tomorrow"}, strings.ToLower(strings.TrimSpace(text)))
}
