package ir

import (
	"cmp"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
)

// Text returns e as Spark shows it in the name of a column.
func Text(e Expr) string {
	switch e := e.(type) {
	case *Literal:
		return cmp.Or(e.Shown, builtin.LiteralText(e.Type, e.Value, cmp.Or(e.Zone, time.UTC)))
	case *Ref:
		if e.Outer {
			return "outer(" + e.Name + ")"
		}
		return e.Name
	case *Var:
		return "namedlambdavariable()"
	case *Lambda:
		return "lambdafunction(" + Text(e.Body) + ", " + List(e.Vars) + ")"
	case *Call:
		return callText(e)
	case *UDF:
		if e.Shown != "" {
			return e.Shown
		}
		return e.Func.Name + "(" + NamedList(e.Args, e.Names) + ")"
	case *Subquery:
		return subqueryText(e)
	case *Grouping:
		if e.All {
			return "grouping_id(" + List(e.Args) + ")"
		}
		return "grouping(" + List(e.Args) + ")"
	}
	return ""
}

// List returns the Text of each expression, joined by commas.
func List[E Expr](exprs []E) string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = Text(e)
	}
	return strings.Join(texts, ", ")
}

// NamedList is List for a call's arguments, of which some may have names.
func NamedList(args []Expr, names []string) string {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = Text(arg)
		if i < len(names) && names[i] != "" {
			texts[i] = names[i] + " => " + texts[i]
		}
	}
	return strings.Join(texts, ", ")
}

func callText(c *Call) string {
	if c.Implicit {
		return Text(c.Args[0])
	}
	text := c.Bound.String()
	if c.Filter != nil {
		text += " FILTER (WHERE " + Text(c.Filter) + ")"
	}
	if c.Over != nil {
		text += " OVER (" + c.Over.Text + ")"
	}
	return text
}

func subqueryText(s *Subquery) string {
	outer := "(" + List(s.Correlated) + ")"
	switch {
	case s.Kind == plan.ScalarSubquery:
		return "scalarsubquery" + outer
	case s.Kind == plan.ExistsSubquery:
		return "exists" + outer
	case len(s.Values) == 1:
		return "(" + Text(s.Values[0]) + " IN (listquery" + outer + "))"
	}
	fields := make([]string, len(s.Values))
	for i, value := range s.Values {
		fields[i] = "'" + Text(value) + "', " + Text(value)
	}
	return "(named_struct(" + strings.Join(fields, ", ") + ") IN (listquery" + outer + "))"
}

// String returns the key as Spark shows it.
func (o Order) String() string {
	direction, nulls := " ASC", " NULLS LAST"
	if o.Descending {
		direction = " DESC"
	}
	if o.NullsFirst {
		nulls = " NULLS FIRST"
	}
	return Text(o.Expr) + direction + nulls
}

// ShortText names a column that only Explain and error messages show.
func ShortText(e Expr) string {
	if e.Facts().Depth > 20 {
		return "expression"
	}
	return Text(e)
}
