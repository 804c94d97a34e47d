package fugue

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
)

// This file says what is sure to give the same rows each time. All that it does not know is taken to vary.

// steadyFunction reports whether a function's result depends on one row alone. Aggregates and
// windows are out: even a sum of doubles depends on the order in which threads finish.
func steadyFunction(name string) bool {
	f := builtin.Lookup(name)
	return f != nil && (f.Kind == builtin.Scalar || f.Kind == builtin.Generator) && !f.Has(builtin.Volatile) && !readsClock(f.Name)
}

func readsClock(name string) bool {
	return slices.Contains([]string{"current_date", "current_time", "current_timestamp", "localtimestamp", "unix_timestamp"}, strings.ToLower(name))
}

// beforeParentheses holds the words of SQL that a parenthesis can follow without being a call.
var beforeParentheses = strings.Fields("SELECT FROM JOIN ON USING WHERE AND OR NOT IN EXISTS AS BY CASE WHEN THEN ELSE BETWEEN " +
	"UNION ALL DISTINCT EXCEPT INTERSECT VALUES LATERAL CAST TRY_CAST DECIMAL RANGE")

// variesAt reports whether the next token of a SELECT can make its rows differ between two runs.
func (c *cursor) variesAt() bool {
	t := c.peek(0)
	if c.isName(0) && c.is(1, "(") && !c.isSQL(0, beforeParentheses...) {
		return !steadyFunction(t.Value())
	}
	text, _ := t.value.(string)
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "now", "today", "yesterday", "tomorrow":
		return true
	}
	return c.isSQL(0, "LIMIT", "OFFSET", "TABLESAMPLE") || readsClock(t.upper)
}

// repeatable reports whether a frame that the caller gave has the same rows each time.
func repeatable(rel plan.Relation) bool {
	// Nodes are shared, so the budget keeps this quick. A plan that exceeds it is worth caching.
	w := walk{budget: 10_000}
	return w.relation(rel)
}

type walk struct{ budget int }

func (w *walk) relation(rel plan.Relation) bool {
	if w.budget--; w.budget < 0 {
		return false
	}
	steady := true
	switch r := rel.(type) {
	case *plan.Local, *plan.Range, *plan.Read, *plan.Rename, *plan.ToDF, *plan.Drop, *plan.As, *plan.Hint,
		*plan.SetOp, *plan.FillNull, *plan.DropNull, *plan.Replace:
	case *plan.Project:
		steady = w.exprs(r.Exprs...)
	case *plan.WithColumns:
		steady = !slices.ContainsFunc(r.Columns, func(column *plan.Alias) bool { return !w.exprs(column) })
	case *plan.Filter:
		steady = w.exprs(r.Condition)
	case *plan.Join:
		steady = w.exprs(r.On)
	default:
		return false
	}
	return steady && !slices.ContainsFunc(rel.Inputs(), func(input plan.Relation) bool { return !w.relation(input) })
}

func (w *walk) exprs(exprs ...plan.Expr) bool {
	return !slices.ContainsFunc(exprs, func(e plan.Expr) bool { return !w.expr(e) })
}

func (w *walk) expr(e plan.Expr) bool {
	if w.budget--; w.budget < 0 {
		return false
	}
	switch e := e.(type) {
	case nil, *plan.Literal, *plan.Attr, *plan.Star:
		return true
	case *plan.Alias:
		return w.expr(e.Input)
	case *plan.Cast:
		return w.expr(e.Input)
	case *plan.Extract:
		return w.exprs(e.Base, e.Key)
	case *plan.Call:
		return steadyFunction(e.Name) && w.exprs(e.Args...)
	default:
		return false
	}
}
