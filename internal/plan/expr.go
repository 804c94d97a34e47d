package plan

import (
	"context"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/userfn/declarations"
	"github.com/iskra-data/iskra/types"
)

// Expr is an unresolved expression.
//
//sumtype:decl
type Expr interface {
	Where() Origin
	isExpr()
}

// Literal is a constant, with a Value as package vector boxes it.
type Literal struct {
	Origin
	Type  types.Type
	Value any
}

// TypedLiteral is DATE '…' or one of the TIMESTAMP forms, whose value depends on the session.
// TIME '…' has no Type.
type TypedLiteral struct {
	Origin
	Type types.Type
	Text string
}

// Attr names a column or lambda variable, with any qualifiers before and fields after it.
type Attr struct {
	Origin
	// Metadata asks for the hidden column of files with this name, even if the files have a column that is named so.
	Metadata bool
	Parts    []string
	// PlanID, unless zero, is the relation that df.Col took the name from.
	PlanID int64
	// Frame, if set, is that relation. The name then means what it does in classic Spark, and not in Spark Connect.
	Frame Relation
}

// Star stands for all columns, or for those of one relation or struct.
type Star struct {
	Origin
	Target []string
	Except [][]string
	// Pattern, if set, keeps the columns whose whole name matches a regular expression of Java's.
	Pattern string
	// PlanID and Frame are as in an Attr.
	PlanID int64
	Frame  Relation
}

// Call applies a function or an operator, under the name that Spark Connect gives it:
//
//	a + b, a div b, a <=> b    "+", "div", "<=>", and so on for each symbol
//	-a, +a, NOT a, a != b      "-" and "+" of one argument, "not", "not" of "="
//	a AND b, a OR b, a || b    "and", "or", "concat"
//	CASE                       "when": condition, value, …, and the ELSE value if there is one
//	IN list, BETWEEN           "in", "between"
//	IS NULL, IS NOT NULL       "isnull", "isnotnull"
//	LIKE, ILIKE, RLIKE         "like", "ilike" (an escape character comes third), "rlike"
//	(a, b)                     "struct"
type Call struct {
	Origin
	Name        string
	Args        []Expr
	Distinct    bool
	Filter      Expr
	Nulls       NullTreatment
	WithinGroup []*SortOrder
	// ByName marks a call that SQL text spells as name(…), and not with an operator or other syntax.
	ByName bool
}

// NullTreatment is a call's IGNORE NULLS or RESPECT NULLS clause.
type NullTreatment uint8

// The null treatments.
const (
	DefaultNulls NullTreatment = iota
	IgnoreNulls
	RespectNulls
)

// NamedArg is the argument `name => value`.
type NamedArg struct {
	Origin
	Name  string
	Value Expr
}

// Cast converts a value. With Try, a failure gives null.
type Cast struct {
	Origin
	Input Expr
	Type  types.Type
	Try   bool
	// Into, if set, is the column that is to store the value. Structs then match by name, and a failure is an error in any mode.
	Into string
	// Metadata is that column's, which may limit the lengths of texts.
	Metadata string
	// Partial lets such a struct lack fields.
	Partial bool
}

// Alias names a column, or the columns of a generator.
type Alias struct {
	Origin
	Input Expr
	Names []string
	// Listed marks AS (a, …), which only a generator takes.
	Listed bool
	// Metadata, if set, is the column's, in place of what it would take from Input.
	Metadata *string
}

// SortOrder is a sort key.
type SortOrder struct {
	Origin
	Input      Expr
	Descending bool
	NullsFirst bool
}

// Extract is base[key], or base.field with a string literal as the key.
type Extract struct {
	Origin
	Base, Key Expr
}

// UpdateField adds or replaces a struct's field, or drops it where Value is nil.
type UpdateField struct {
	Origin
	Base  Expr
	Path  []string
	Value Expr
}

// Lambda is an argument of a higher-order function. Its body names the Params with Attr.
type Lambda struct {
	Origin
	Params []string
	Body   Expr
}

// Window is `Func OVER Spec`.
type Window struct {
	Origin
	Func Expr
	Spec WindowSpec
}

// WindowSpec describes a window, or with Name refers to one in the WINDOW clause.
type WindowSpec struct {
	Name        string
	PartitionBy []Expr
	OrderBy     []*SortOrder
	Frame       *Frame
}

// Frame is a window's ROWS or RANGE clause.
type Frame struct {
	Range        bool
	Lower, Upper Bound
}

// Bound is an end of a frame. Offset is set for Preceding and Following.
type Bound struct {
	Kind   BoundKind
	Offset Expr
}

// BoundKind says where a Bound lies.
type BoundKind uint8

// The kinds of bound, in frame order.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// Subquery is a relation used as a value.
type Subquery struct {
	Origin
	Kind  SubqueryKind
	Query Relation
	// Values is the left side of IN.
	Values []Expr
}

// SubqueryKind says how a Subquery is used.
type SubqueryKind uint8

// The kinds of subquery.
const (
	ScalarSubquery SubqueryKind = iota
	ExistsSubquery
	InSubquery
)

// ExprText is an expression in SQL, which only the embedded engine parses.
type ExprText struct {
	Origin
	Text   string
	Params Params
}

// Params holds the values of the parameter markers in SQL text.
type Params struct {
	Named      map[string]Expr
	Positional []Expr
}

// Param is the marker :Name, or with no name the ? at Index, counted from 0.
type Param struct {
	Origin
	Name  string
	Index int
}

// UDF calls a user's function.
type UDF struct {
	Origin
	Func *Function
	Args []Expr
}

// Function is a user's scalar or aggregate function.
type Function struct {
	Name string
	// Params are the types that the arguments are cast to. A nil type takes the argument as it is.
	Params []types.Type
	Result types.Type
	// SnakeCase, if set, is Result under the setting of that name.
	SnakeCase types.Type
	// Site is the file and line of a function that has no name of its own.
	Site     string
	Volatile bool
	// Pure is the user's word that calls may be left out or repeated.
	Pure bool
	// ByRow says that each result comes from a call of its own, which sees no other row.
	ByRow bool
	// Vectorized says that a call costs so much that it should get more rows than a batch of the engine has.
	Vectorized bool
	// Aggregate makes it a function of a group's rows. Its kernel has one argument, which is never
	// null: an array with a struct for each row, whose fields are the arguments of the call.
	Aggregate bool
	// Bind returns the kernel for arguments of the given types.
	Bind func(args []types.Type) (kernel.Func, error)
	// Open replaces Params and Bind for a function that takes any arguments, or runs in another
	// process. The context ends with the query. An argument's name is empty unless it is a NamedArg.
	Open func(ctx context.Context, args []types.Type, names []string) (kernel.Func, error)
	// Table makes it a table function, which needs no other field but its Name.
	Table func(ctx context.Context, args []TableArgument) (*TableUse, error)
	// SQL makes it one that CREATE FUNCTION has made, which needs no other field but its Name.
	SQL *SQLFunction
	// Ref is how a worker process finds the function.
	Ref declarations.Ref
}

// Invalid stands for an expression that could not be built. Its error surfaces at the first action.
type Invalid struct {
	Origin
	Err error
}

func (*TableArg) isExpr()     {}
func (*Literal) isExpr()      {}
func (*TypedLiteral) isExpr() {}
func (*Attr) isExpr()         {}
func (*Star) isExpr()         {}
func (*Call) isExpr()         {}
func (*NamedArg) isExpr()     {}
func (*Cast) isExpr()         {}
func (*Alias) isExpr()        {}
func (*SortOrder) isExpr()    {}
func (*Extract) isExpr()      {}
func (*UpdateField) isExpr()  {}
func (*Lambda) isExpr()       {}
func (*Window) isExpr()       {}
func (*Subquery) isExpr()     {}
func (*ExprText) isExpr()     {}
func (*Param) isExpr()        {}
func (*UDF) isExpr()          {}
func (*Invalid) isExpr()      {}
