// Package optimizer makes a typed tree cheaper to run, in ways that need a view of the whole plan.
//
// Every rewrite keeps the result as it is. Whatever DuckDB's optimizer does is left to it.
// The tree is changed in place, since each action analyzes its own.
package optimizer

import (
	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
)

// Apply rewrites q.
func Apply(q *ir.Query) {
	r := rewriter{query: q, seen: map[*ir.Shared]bool{}, subqueries: map[ir.Rel]ir.Rel{}}
	r.visit(&q.Rel, false)
}

type rewriter struct {
	query *ir.Query
	seen  map[*ir.Shared]bool
	// subqueries has what each relation became, since copies of a subquery share one.
	subqueries map[ir.Rel]ir.Rel
}

// visit rewrites the relation in slot, inputs first.
// filtered says that DuckDB may push a condition down to the relation.
func (r *rewriter) visit(slot *ir.Rel, filtered bool) {
	below := filtered
	switch rel := (*slot).(type) {
	case *ir.Use:
		if !r.seen[rel.Shared] && rel.Shared.Recursion == nil {
			r.seen[rel.Shared] = true
			r.visit(&rel.Shared.Body, filtered)
		}
	case *ir.Filter, *ir.Join:
		below = true
	default:
	}
	for _, e := range ir.OwnExprs(*slot) {
		r.visitSubqueries(e)
	}
	union, _ := (*slot).(*ir.SetOp)
	unionAll := union != nil && union.Kind == plan.Union && union.All
	if unionAll {
		// Flattening from the top visits a long chain of unions once.
		union.Operands = ir.Operands(union)
	}
	for _, input := range ir.Slots(*slot) {
		r.visit(input, below)
	}
	var replacement ir.Rel
	switch rel := (*slot).(type) {
	case *ir.SetOp:
		if unionAll {
			replacement = mergeScans(rel)
		}
	case *ir.Filter:
		replacement = r.keepVerdicts(rel, filtered)
	case *ir.Join:
		replacement = foldIntoWindow(rel)
	case *ir.Aggregate:
		// No condition passes through a packed key.
		if replacement = r.pivotInTwoSteps(rel); replacement == nil && !filtered {
			replacement = r.packKeys(rel)
		}
	default:
	}
	if replacement != nil {
		*slot = replacement
	}
}

// visitSubqueries leaves those that are correlated as they are.
func (r *rewriter) visitSubqueries(e ir.Expr) {
	if !ir.Has(e, ir.HasSubquery) {
		return
	}
	for node := range ir.Walk(e) {
		sub, ok := node.(*ir.Subquery)
		if !ok || len(sub.Correlated) > 0 {
			continue
		}
		if before := sub.Rel; r.subqueries[before] == nil {
			r.visit(&sub.Rel, false)
			r.subqueries[before], r.subqueries[sub.Rel] = sub.Rel, sub.Rel
		}
		sub.Rel = r.subqueries[sub.Rel]
	}
}

// define returns a new column that holds e.
func (r *rewriter) define(name string, e ir.Expr) ir.Def {
	r.query.LastID++
	facts := e.Facts()
	info := ir.Info{Type: facts.Type, Nullable: facts.Nullable, Flags: ir.Varies, Sources: facts.Sources}
	return ir.Def{Column: &ir.Ref{Info: info, ID: r.query.LastID, Name: name}, Expr: e}
}

// call applies a built-in function that needs no cast of these arguments, and no setting.
func call(name string, args ...ir.Expr) ir.Expr {
	bound := &builtin.Call{Func: builtin.Lookup(name), Name: name, Conf: conf.Default()}
	for _, e := range args {
		arg := builtin.Arg{Type: ir.TypeOf(e), Nullable: e.Facts().Nullable, Text: func() string { return ir.Text(e) }}
		if l, ok := e.(*ir.Literal); ok {
			arg.Literal = &ducksql.Literal{Type: l.Type, Value: l.Value}
		}
		bound.Args = append(bound.Args, arg)
	}
	if err := builtin.Bind(bound); err != nil {
		panic(err)
	}
	return ir.NewCall(ir.Call{Bound: bound, Args: args})
}
