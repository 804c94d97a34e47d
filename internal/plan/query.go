package plan

// Select is one SELECT block of SQL. Its Input is the FROM clause, or OneRow.
type Select struct {
	Unary
	Distinct bool
	Items    []Expr
	Filter   Expr
	Group    *Grouping
	Having   Expr
	Qualify  Expr
	Windows  []NamedWindow
	// OrderBy is here, and not in a Sort above, because it may use the block's aggregates.
	// An ordinal is an int Literal, and ORDER BY ALL is the Attr "all".
	OrderBy []*SortOrder
	// SortsPartitions says that OrderBy was written as SORT BY.
	SortsPartitions bool
	// Piped marks |> SELECT and |> EXTEND, which may not aggregate.
	Piped bool
}

// NamedWindow is an entry of the WINDOW clause.
type NamedWindow struct {
	Name string
	Spec WindowSpec
}

// Grouping is a GROUP BY clause. Its sets are the cross product of its items' sets.
// An ordinal is an int Literal, and GROUP BY ALL is the Attr "all".
type Grouping struct {
	Items []GroupItem
	// Extra holds the keys a, b of `GROUP BY a, b GROUPING SETS (…)`, which no set need use.
	Extra []Expr
}

// GroupItem is one plain key, or a ROLLUP, CUBE or GROUPING SETS over Sets.
type GroupItem struct {
	Kind GroupKind
	Sets [][]Expr
}

// OneRow is the input of a SELECT with no FROM.
type OneRow struct{ Node }

// Values is an inline table. Its columns are col1, col2 and so on.
type Values struct {
	Node
	Rows [][]Expr
}

// TableFunc is a function in FROM, such as range or explode.
type TableFunc struct {
	Node
	Call *Call
	// Func is set for a user's function that is not called by a registered name.
	Func   *Function
	Pinned Pin
}

// LateralView joins each row to the rows that a generator makes of it.
type LateralView struct {
	Unary
	Call    *Call
	Outer   bool
	Name    string
	Columns []string
}

// Pivot is SQL's PIVOT clause. It groups by every column that it does not use.
type Pivot struct {
	Unary
	Aggs []Expr
	// Column is a struct call where the clause lists several. A value may be an Alias.
	Column Expr
	Values []Expr
}

// With makes its CTEs visible in Input, and each in those after it.
type With struct {
	Unary
	CTEs []CTE
}

// CTE is a named query.
type CTE struct {
	Origin
	Name    string
	Columns []string
	Query   Relation
	// Recursive marks one in a WITH RECURSIVE clause that reads itself.
	Recursive bool
	// MaxLevel is the MAX RECURSION LEVEL, or 0.
	MaxLevel int
}
