// Package rewrite makes a typed tree cheaper to run, in ways that need a view of the whole plan.
//
// Every rewrite keeps the result as it is. Whatever DuckDB's optimizer does is left to it.
// The tree is changed in place, since each action analyzes its own.
package rewrite

import (
	"github.com/iskra-data/iskra/internal/builtin"
	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/ducksql"
	"github.com/iskra-data/iskra/internal/ir"
	"github.com/iskra-data/iskra/internal/plan"
)

// Apply rewrites q.
func Apply(q *ir.Query) {
	r := rewriter{query: q, seen: map[*ir.Shared]bool{}}
	r.visit(&q.Rel, false)
}

type rewriter struct {
	query *ir.Query
	seen  map[*ir.Shared]bool
}

// visit rewrites the relation in slot, inputs first. It does not enter subqueries.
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
