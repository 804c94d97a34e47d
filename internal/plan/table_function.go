package plan

import (
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/types"
)

// TableArg is TABLE(query) as the argument of a user's table function, which is called with each of its rows.
type TableArg struct {
	Origin
	Query Relation
	TableLayout
}

// TableLayout says which rows one instance of a table function gets, and in what order.
type TableLayout struct {
	SinglePartition bool
	PartitionBy     []Expr
	OrderBy         []*SortOrder
}

// TableArgument describes an argument to a user's table function.
type TableArgument struct {
	// Name is empty unless the argument is a NamedArg.
	Name                string
	Type                types.Type
	IsTable, IsConstant bool
	Value               any
}

// TableUse is a user's table function for one list of arguments.
type TableUse struct {
	// TableLayout and Select are what the function asks of its table argument.
	TableLayout
	Select []Expr
	// Rows runs one instance of the function on each group. Its input starts with a column for each argument.
	Rows *transform.Func
	// List returns an array of the rows for one call. It is nil if the function also gives rows after its last call.
	List *Function
}
