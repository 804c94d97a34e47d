package analyzer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
)

// This file refuses the subqueries that Spark cannot turn into joins. DuckDB could run them,
// but a query that works here must also work on a cluster.

func unsupportedSubquery(sub sparkerr.Condition, format string, args ...any) error {
	return sparkerr.New("UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY."+sub, format, args...)
}

// correlations counts the uses so far of the outer query's columns. Comparing two counts shows
// whether what was analyzed between them is correlated.
func (e env) correlations() int {
	if e.outer == nil {
		return 0
	}
	return e.outer.count
}

// outerUses is the length of the list that names the subquery after its outer columns.
func (e env) outerUses() int {
	if e.outer == nil {
		return 0
	}
	return len(e.outer.used)
}

// listFirst moves the uses since mark ahead of those since start. Spark lists a step's before its input's.
func (e env) listFirst(start, mark int) {
	if start < mark && mark < e.outerUses() {
		used := e.outer.used
		copy(used[start:], slices.Concat(used[mark:], used[start:mark]))
	}
}

func correlatedInput(where string) error {
	return unsupportedSubquery("ACCESSING_OUTER_QUERY_COLUMN_IS_NOT_ALLOWED",
		"A subquery cannot use the columns of the outer query %s.", where)
}

// checkUncorrelated checks the input of the relation being analyzed.
func (x *resolver) checkUncorrelated(where string) error {
	if x.env.correlations() > x.env.correlationsBefore {
		return correlatedInput(where)
	}
	return nil
}

// checkJoinSides takes whether each side is correlated. One whose rows may be missing must not be.
func checkJoinSides(t plan.JoinType, left, right bool) error {
	if left && !t.FiltersLeft() || right && !t.FiltersRight() {
		return correlatedInput("on the optional side of a join")
	}
	return nil
}

func isOuter(e ir.Expr) bool {
	ref, ok := e.(*ir.Ref)
	return ok && ref.Outer
}

func (x *resolver) forbidOuter(e ir.Expr, clause string) error {
	if x.env.outer == nil {
		return nil
	}
	for node := range ir.Walk(e) {
		if isOuter(node) {
			return unsupportedSubquery("CORRELATED_REFERENCE",
				"A subquery cannot use %q, of the outer query, in %s.", ir.Text(node), clause)
		}
	}
	return nil
}

func (x *resolver) checkCall(f *builtin.Func, call ir.Expr, windowed bool) error {
	if f.Has(builtin.Volatile) {
		x.volatiles++
	}
	switch {
	case windowed:
		return x.checkWindowOuter(call)
	case f.Kind == builtin.Generator:
		return x.checkGenerator(call)
	case ir.Has(call, ir.HasSubquery) && slices.ContainsFunc(f.Params, func(p builtin.Param) bool { return p.Lambda != nil }):
		return unsupportedSubquery("HIGHER_ORDER_FUNCTION", "A subquery cannot be an argument of a higher-order function.")
	}
	return nil
}

// checkWindowOuter allows an outer column inside a larger expression, which Spark computes first.
func (x *resolver) checkWindowOuter(call ir.Expr) error {
	args := ir.Args(call)
	if i := slices.IndexFunc(args, isOuter); i >= 0 {
		return x.forbidOuter(args[i], "a window")
	}
	return nil
}

// checkGenerator allows an outer column only where there is no FROM.
func (x *resolver) checkGenerator(call ir.Expr) error {
	if err := forbidSubqueries(call, "a generator"); err != nil {
		return err
	}
	if values, ok := ir.Unwrap(x.in.rel).(*ir.Values); ok && len(values.Columns) == 0 {
		return nil
	}
	return x.forbidOuter(call, "a generator over a table")
}

// subqueries returns those in e, but for the ones in other subqueries.
func subqueries(e ir.Expr) (found []*ir.Subquery) {
	if !ir.Has(e, ir.HasSubquery) {
		return nil
	}
	for node := range ir.Walk(e) {
		if sub, ok := node.(*ir.Subquery); ok {
			found = append(found, sub)
		}
	}
	return found
}

func isCorrelatedScalar(sub *ir.Subquery) bool {
	return sub.Kind == plan.ScalarSubquery && len(sub.Correlated) > 0
}

func misplacedScalar(clause string) error {
	return unsupportedSubquery("UNSUPPORTED_CORRELATED_SCALAR_SUBQUERY",
		"A correlated scalar subquery cannot be used in %s. Select it as a column first.", clause)
}

// forbidSubqueries allows only scalar subqueries that are not correlated.
func forbidSubqueries(e ir.Expr, clause string) error {
	for _, sub := range subqueries(e) {
		if isCorrelatedScalar(sub) {
			return misplacedScalar(clause)
		} else if sub.Kind != plan.ScalarSubquery {
			return unsupportedSubquery("UNSUPPORTED_IN_EXISTS_SUBQUERY",
				"An IN or EXISTS subquery cannot be used in %s. Select it as a column first.", clause)
		}
	}
	return nil
}

func (x *resolver) checkSortKeys(keys []ir.Order) error {
	for _, key := range keys {
		if err := firstError(x.forbidOuter(key.Expr, "ORDER BY"), forbidSubqueries(key.Expr, "ORDER BY")); err != nil {
			return err
		}
	}
	return nil
}

func checkJoinSubqueries(on ir.Expr, left, right *scope) error {
	for _, sub := range subqueries(on) {
		reads := func(side *scope) bool {
			refs := slices.Clone(sub.Correlated)
			for node := range ir.Walk(sub) {
				if ref, ok := node.(*ir.Ref); ok {
					refs = append(refs, ref)
				}
			}
			return slices.ContainsFunc(refs, func(ref *ir.Ref) bool { return side.has(ref.ID) != nil })
		}
		if isCorrelatedScalar(sub) {
			return misplacedScalar("a join's condition")
		} else if reads(left) && reads(right) {
			return unsupportedSubquery("UNSUPPORTED_CORRELATED_EXPRESSION_IN_JOIN_CONDITION",
				"A subquery in a join's condition cannot use both sides.")
		}
	}
	return nil
}

// checkGroupCorrelation checks the keys and the select list of an aggregation.
func (s *selection) checkGroupCorrelation() error {
	var selected []*ir.Subquery
	for _, out := range s.outputs {
		if err := s.forbidOuter(out.expr, "the select list of an aggregation"); err != nil && !ir.Has(out.expr, ir.HasWindow) {
			return out.origin.Blame(err)
		}
		selected = append(selected, subqueries(out.expr)...)
	}
	for _, key := range s.group.node.Keys {
		if err := s.forbidOuter(key.Expr, "GROUP BY"); err != nil {
			return err
		}
		for _, sub := range subqueries(key.Expr) {
			if isCorrelatedScalar(sub) && !slices.ContainsFunc(selected, func(other *ir.Subquery) bool { return ir.Equal(sub, other) }) {
				return unsupportedSubquery("MUST_AGGREGATE_CORRELATED_SCALAR_SUBQUERY",
					"A correlated scalar subquery in GROUP BY must also be selected.")
			}
		}
	}
	return nil
}
