package ir

import (
	"fmt"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
)

// Explain returns the query as an indented tree, in the user's names.
// A subplan that is used several times is shown once, under a number.
func Explain(q *Query) string {
	var x explainer
	x.line(0, "Output "+List(q.Columns))
	x.rel(q.Rel, 1)
	for i := 0; i < len(x.shared); i++ {
		x.line(0, fmt.Sprintf("Subplan %d", i+1))
		x.rel(x.shared[i].Body, 1)
	}
	return x.String()
}

type explainer struct {
	strings.Builder
	shared []*Shared
}

// maxIndent keeps the text of a long chain linear in its length.
const maxIndent = 40

func (x *explainer) line(depth int, text string) {
	x.WriteString(strings.Repeat("  ", min(depth, maxIndent)) + text + "\n")
}

func (x *explainer) rel(rel Rel, depth int) {
	rel = Unwrap(rel)
	text, exprs := x.describe(rel)
	x.line(depth, text)
	for _, e := range exprs {
		for node := range Walk(e) {
			if sub, ok := node.(*Subquery); ok {
				x.line(depth+1, "Subquery "+List(sub.Columns))
				x.rel(sub.Rel, depth+2)
			}
		}
	}
	for _, input := range Inputs(rel) {
		x.rel(input, depth+1)
	}
}

var (
	joinNames = map[plan.JoinType]string{
		plan.InnerJoin: "Inner", plan.CrossJoin: "Cross", plan.LeftJoin: "Left", plan.RightJoin: "Right",
		plan.FullJoin: "Full", plan.SemiJoin: "Semi", plan.AntiJoin: "Anti",
	}
	setNames = map[plan.SetKind]string{plan.Union: "Union", plan.Intersect: "Intersect", plan.Except: "Except"}
)

// describe returns rel's line, and the expressions in it.
func (x *explainer) describe(rel Rel) (string, []Expr) {
	switch r := rel.(type) {
	case *Scan:
		return "Scan " + r.Table.String(), nil
	case *Local:
		return "Local " + List(r.Columns), nil
	case *Range:
		return fmt.Sprintf("Range %d to %d by %d", r.Start, r.End, r.Step), nil
	case *Values:
		return strings.TrimSpace("Values " + List(r.Columns)), nil
	case *Cached:
		return "Cached " + List(r.Columns), nil
	case *Extend:
		return describeDefs("Compute ", r.Defs)
	case *Window:
		return describeDefs("Window ", r.Defs)
	case *Aggregate:
		keys, _ := describeDefs("", r.Keys)
		return describeDefs("Aggregate by ["+keys+"] ", r.Aggs)
	case *Filter:
		return "Filter " + Text(r.Condition), []Expr{r.Condition}
	case *Generate:
		return "Generate " + Text(r.Call) + " AS " + List(r.Columns), []Expr{r.Call}
	case *Join:
		if r.On == nil {
			return joinNames[r.Type] + " join", nil
		}
		return joinNames[r.Type] + " join on " + Text(r.On), []Expr{r.On}
	case *SetOp:
		if r.All {
			return setNames[r.Kind] + " all", nil
		}
		return setNames[r.Kind], nil
	case *Distinct:
		return "Distinct " + List(r.Keys), nil
	case *Sort:
		return "Sort " + strings.Trim(fmt.Sprint(r.Keys), "[]"), nil
	case *Limit:
		return fmt.Sprintf("Limit %d offset %d", r.Count, r.Offset), nil
	case *Transform:
		return r.describe(), nil
	case *Tail:
		return fmt.Sprintf("Tail %d", r.Count), nil
	case *Use:
		if !slices.Contains(x.shared, r.Shared) {
			x.shared = append(x.shared, r.Shared)
		}
		return fmt.Sprintf("Use subplan %d", slices.Index(x.shared, r.Shared)+1), nil
	}
	return fmt.Sprintf("%T", rel), nil
}

func describeDefs(prefix string, defs []Def) (string, []Expr) {
	texts, exprs := make([]string, len(defs)), make([]Expr, len(defs))
	for i, def := range defs {
		texts[i], exprs[i] = Text(def.Expr), def.Expr
		if texts[i] != def.Column.Name {
			texts[i] += " AS " + def.Column.Name
		}
	}
	return prefix + strings.Join(texts, ", "), exprs
}
