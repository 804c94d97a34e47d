package ducksql

import (
	"slices"
)

// Query is a SELECT, or several combined.
type Query interface{ printQuery(p *printer) }

// Item is an entry of a select list. As is a Column or an Ident.
type Item struct {
	Expr Expr
	As   Expr
}

// Select is one SELECT block. With no Items it selects a placeholder, so that rows still count.
type Select struct {
	Distinct bool
	Items    []Item
	From     From
	Where    []Expr
	GroupBy  []Expr
	// Sets, if not nil, replaces GroupBy with GROUPING SETS.
	Sets    [][]Expr
	OrderBy []Order
	Limit   Expr
	Offset  Expr
}

// OnlyProjects reports whether s has no clause but its list and FROM.
func (s *Select) OnlyProjects() bool {
	return !s.Distinct && s.Sets == nil && s.Limit == nil && s.Offset == nil &&
		len(s.Where)+len(s.GroupBy)+len(s.OrderBy) == 0
}

// ByPosition returns q without a last SELECT that only renames, for a reader that needs no names.
func ByPosition(q Query) Query {
	outer, ok := q.(*Select)
	if !ok || !outer.OnlyProjects() {
		return q
	}
	if from, ok := outer.From.(*Derived); ok {
		inner, ok := from.Query.(*Select)
		if ok && slices.EqualFunc(outer.Items, inner.Items, func(a, b Item) bool { return a.Expr == b.As }) {
			return inner
		}
	}
	return q
}

// SetOp joins queries by an operator such as UNION ALL, from left to right.
type SetOp struct {
	Op       string
	Operands []Query
}

// With defines CTEs for Body.
type With struct {
	CTEs []*CTE
	Body Query
}

// CTE is a named query. A From refers to it by its address.
type CTE struct {
	// Stored keeps DuckDB from putting the query in the place of its only use.
	Stored    bool
	Query     Query
	Recursive bool
}

// From is a FROM clause.
type From interface{ printFrom(p *printer) }

// Derived is a query in FROM.
type Derived struct{ Query Query }

// Table is a stored table with a generated name.
type Table struct{ Name string }

// TableFunc calls one of DuckDB's table functions.
type TableFunc struct {
	Name    string
	Args    []Expr
	Options []Option
}

// Option is a named argument of a TableFunc, or an option of COPY.
type Option struct {
	Name  string
	Value Expr
}

// Values is literal rows.
type Values struct {
	Rows    [][]Expr
	Columns []Column
}

// Join is two sides joined by a keyword such as "LEFT JOIN". On is nil for CROSS and POSITIONAL.
type Join struct {
	Keyword     string
	Left, Right From
	On          Expr
}
