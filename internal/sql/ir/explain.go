package ir

import (
	"fmt"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
)

// Explain returns the query as an indented tree, in the user's names.
// A subplan that is used several times is shown once, under a number.
func Explain(q *Query) string { return new(explainer).query(q) }

// ExplainInDetail is Explain that also shows what each scan has been told to skip, and the rules that fired.
func ExplainInDetail(q *Query) string {
	text := (&explainer{detailed: true}).query(q)
	if len(q.Rules) > 0 {
		text += "Rules applied: " + strings.Join(q.Rules, ", ") + "\n"
	}
	return text
}

func (x *explainer) query(q *Query) string {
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
	shared   []*Shared
	detailed bool
}

// maxIndent keeps the text of a long chain linear in its length.
const maxIndent = 40

func (x *explainer) line(depth int, text string) {
	x.WriteString(strings.Repeat("  ", min(depth, maxIndent)) + text + "\n")
}

func (x *explainer) rel(rel Rel, depth int) {
	rel = Unwrap(rel)
	if isImplicit(rel) && !x.detailed {
		x.rel(Inputs(rel)[0], depth)
		return
	}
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
	for _, input := range Slots(rel) {
		x.rel(*input, depth+1)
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
		if x.detailed {
			return r.describe(), nil
		}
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
		return x.describeDefs("Compute ", r.Defs)
	case *Window:
		text, exprs := x.describeDefs("Window ", r.Defs)
		return text + x.inOrder(", ties by ", r.Ties), exprs
	case *Aggregate:
		keys, _ := x.describeDefs("", r.Keys)
		text, exprs := x.describeDefs("Aggregate by ["+keys+"] ", r.Aggs)
		return text + x.inOrder(", in order of ", r.Order), exprs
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
		return "Distinct " + List(r.Keys) + x.inOrder(", first by ", r.Order), nil
	case *Sort:
		return "Sort " + strings.Trim(fmt.Sprint(r.Keys), "[]") + x.inOrder(", then by ", r.Ties), nil
	case *Repartition:
		return fmt.Sprintf("Repartition %d", r.Count), nil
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

func (x *explainer) describeDefs(prefix string, defs []Def) (string, []Expr) {
	texts, exprs := make([]string, len(defs)), make([]Expr, len(defs))
	for i, def := range defs {
		texts[i], exprs[i] = Text(def.Expr), def.Expr
		if c, ok := def.Expr.(*Call); ok && c.Narrow && x.detailed {
			texts[i] += " in 64 bits"
		}
		if texts[i] != def.Column.Name {
			texts[i] += " AS " + def.Column.Name
		}
	}
	return prefix + strings.Join(texts, ", "), exprs
}

func (s *Scan) describe() string {
	text := "Scan " + s.Table.String()
	for _, f := range s.Fields {
		text += ", field " + f.Column.Name
	}
	if len(s.PartitionFilters) > 0 {
		text += ", partitions where " + List(s.PartitionFilters)
	}
	var bounded []string
	for _, p := range s.Where {
		if name := s.Columns[p.Column].Name; !slices.Contains(bounded, name) {
			bounded = append(bounded, name)
		}
	}
	if bounded != nil {
		text += ", bounds on " + strings.Join(bounded, " and ")
	}
	if s.Limit > 0 {
		text += fmt.Sprintf(", first %d rows", s.Limit)
	}
	return text
}

// isImplicit reports whether rel only serves to put rows in order or in partitions.
func isImplicit(rel Rel) bool {
	sort, isSort := rel.(*Sort)
	extend, isExtend := rel.(*Extend)
	return isSort && sort.Implicit || isExtend && extend.Implicit
}

func (x *explainer) inOrder(prefix string, keys []Order) string {
	if !x.detailed || len(keys) == 0 {
		return ""
	}
	names := make([]Expr, len(keys))
	for i, key := range keys {
		names[i] = key.Expr
	}
	return prefix + List(names)
}
