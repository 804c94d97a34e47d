package lower

import (
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

const (
	existsText = "EXISTS $1"
	inText     = "$1 IN $2"
)

// isSubquery reports whether e is a subquery together with the syntax that cannot be parted from it.
func isSubquery(e ducksql.Expr) bool {
	if t, ok := e.(*ducksql.Template); ok && (t.Text == existsText || t.Text == inText) {
		e = t.Args[len(t.Args)-1]
	}
	_, ok := e.(*ducksql.Subquery)
	return ok
}

// isPredicate reports whether c is an AND, an OR or a NOT, or a comparison with true or false, which Spark
// simplifies to its operand or a NOT.
func isPredicate(c *ir.Call) bool {
	_, compares := comparedTruth(c)
	return compares || ir.IsLogical(c)
}

func negates(predicate *ir.Call) bool {
	if truth, ok := comparedTruth(predicate); ok {
		return !truth
	}
	return len(predicate.Args) == 1
}

// comparedTruth returns the value for which c holds, if c is = or != with a boolean constant.
func comparedTruth(c *ir.Call) (truth, ok bool) {
	equal := c.Bound.Func == builtin.Lookup("=")
	if !equal && c.Bound.Func != builtin.Lookup("!=") {
		return false, false
	}
	for _, arg := range c.Args {
		if l, isLiteral := arg.(*ir.Literal); isLiteral && l.Type == types.Boolean && l.Value != nil {
			return l.Value == equal, true
		}
	}
	return false, false
}

// twoValued lowers a predicate in which IN subqueries are never null. Spark runs them as joins,
// so that `x IN (…)` and `x NOT IN (…)` are both false where SQL has null.
func (s *step) twoValued(e ir.Expr, negated bool) ducksql.Expr {
	if call, ok := e.(*ir.Call); ok && isPredicate(call) {
		negated = negated != negates(call)
		s.conditional++
		defer func() { s.conditional-- }()
		operands := make([]builtin.Operand, len(call.Args))
		for i, arg := range call.Args {
			operands[i] = builtin.Operand{SQL: s.twoValued(arg, negated), MayFail: mayFail(arg)}
		}
		return s.emit(call, operands)
	}
	sub, ok := e.(*ir.Subquery)
	if !ok {
		return s.expr(e)
	}
	if sub.Kind != plan.InSubquery || !sub.Nullable || len(sub.Values) > 1 || s.filtering == e {
		return s.subquery(sub, negated)
	}
	unknown := ducksql.Lit(negated)
	if value := sub.Values[0]; value.Facts().Nullable && !ir.Has(value, ir.Varies) {
		// A constant null is folded before the join is made.
		unknown = ducksql.When(ducksql.T("$1 IS NOT NULL", s.expr(value)), unknown)
	}
	return ducksql.F("coalesce", s.subquery(sub, negated), unknown)
}

// subquery lowers e. An IN of several columns is never null: it is true where SQL has null if negated is set.
func (s *step) subquery(e *ir.Subquery, negated bool) ducksql.Expr {
	s.nested++
	defer func() { s.nested-- }()
	b, err := s.rel(e.Rel, request{need: setOf(e.Columns)})
	if err != nil {
		return s.fail(err)
	}
	items := make([]ducksql.Item, len(e.Columns))
	for i, c := range e.Columns {
		items[i] = item(column(c))
	}
	var outer []ducksql.Column
	for _, ref := range e.Correlated {
		outer = append(outer, s.expr(ref).(ducksql.Column))
	}
	wrap := func(q ducksql.Query) ducksql.Expr {
		sub := &ducksql.Subquery{Query: q}
		s.correlated[sub] = outer
		return sub
	}
	rows := s.selectFrom(b, items)
	switch {
	case e.Kind == plan.ScalarSubquery:
		return wrap(rows)
	case e.Kind == plan.ExistsSubquery:
		return ducksql.T(existsText, wrap(rows))
	case len(e.Values) == 1:
		return ducksql.T(inText, s.expr(e.Values[0]), wrap(rows))
	}
	// DuckDB compares rows as structs, in which two nulls are equal.
	var equal, unknown, valueIsNull, itemIsNull []ducksql.Expr
	for i, value := range e.Values {
		sql := s.expr(value)
		for c := range s.columnsIn(sql) {
			outer = append(outer, c)
		}
		equal = append(equal, ducksql.T("$1 = $2", sql, items[i].As))
		unknown = append(unknown, ducksql.T("coalesce($1, true)", equal[i]))
		if value.Facts().Nullable {
			valueIsNull = append(valueIsNull, ducksql.T("$1 IS NULL", sql))
		}
		if e.Columns[i].Nullable {
			itemIsNull = append(itemIsNull, ducksql.T("$1 IS NULL", items[i].As))
		}
	}
	exists := func(conditions []ducksql.Expr) ducksql.Expr {
		return ducksql.T(existsText, wrap(&ducksql.Select{From: &ducksql.Derived{Query: rows}, Where: conditions}))
	}
	matches := []ducksql.Expr{exists(equal)}
	// No hash join can find the rows that match but for a null, so only those with a null are paired up.
	for _, nulls := range [][]ducksql.Expr{valueIsNull, itemIsNull} {
		if negated && nulls != nil {
			matches = append(matches, exists(append(slices.Clip(unknown), ducksql.Or(nulls...))))
		}
	}
	return ducksql.Or(matches...)
}
