// Package builtin declares each of Spark's functions and operators once: its parameters, its
// type, its column name, its DuckDB form and its documentation.
//
// The analyzer calls [Bind] to check a call and learn its type, and lowering calls [Call.Emit].
// Package fn and the function reference are generated from the same declarations.
package builtin

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/types"
)

// Func declares a function. Its zero values describe the usual case: a deterministic scalar
// function that is null where an argument is, with a column named like `name(a, b)`.
type Func struct {
	Name    string
	Aliases []string
	// GoName is the name in package fn, where that is not Name in camel case. "-" leaves it out.
	GoName string
	// Doc completes a sentence that starts with the function's name.
	Doc    string
	Kind   Kind
	Params []Param
	// Result gives the call's type, after the casts that Params ask for. It may ask for
	// further casts with [Call.Coerce], and may set the call's Nullable and State.
	// A generator's type is a struct of its columns.
	Result func(c *Call) (types.Type, error)
	Nulls  Nulls
	// Lower gives the call in DuckDB's terms. It may use an argument any number of times.
	// A generator gives a list with a struct for each row, or of plain values if it has one column.
	Lower func(c *Call) ducksql.Expr
	// Eval, where set, gives the result for boxed constants, or false if only a query can.
	Eval func(c *Call, args []any) (any, bool)
	// Display gives the column's name, from the names of the arguments.
	Display func(c *Call, args []string) string
	Traits  Traits
	// Examples are checked against Spark, and shown in the documentation.
	Examples []Example
}

// Kind says where a function may be used.
type Kind uint8

// The kinds of function. An aggregate also works over a window.
const (
	Scalar Kind = iota
	Aggregate
	Window
	Generator
)

// Nulls says when a result is nullable in Spark's schema.
type Nulls uint8

// The rules for nullability.
const (
	NullIfAny Nulls = iota // if any argument is nullable; for an aggregate or window function, always
	NullIfAll
	MaybeNull
	NeverNull
)

// Traits is a set of properties that the analyzer and lowering ask for.
type Traits uint32

// The traits.
const (
	// Safe functions never raise an error, so DuckDB may run them on rows that Spark would skip.
	Safe Traits = 1 << iota
	// Volatile functions can give different results for the same arguments.
	Volatile
	// Lazy functions evaluate the arguments after the first only on some rows.
	Lazy
	// LeftFirst operators give null where their left operand is, without evaluating the right one.
	LeftFirst
	// RightFirst operators do the same the other way round.
	RightFirst
	// OnlyOverflows operators raise no error but for a result that does not fit its type.
	OnlyOverflows
	// Bounds operators order their first argument against each of the others.
	Bounds
	// Inspects functions look into the SQL of an argument, and use it once.
	Inspects
	// NeedsRowIndex functions can read [Call.RowIndex].
	NeedsRowIndex
	// OrderSensitive aggregates and window functions depend on the order of their input rows.
	OrderSensitive
	// PrefersOrder aggregates give Spark's very result on rows in their order, and as good a one on any other.
	PrefersOrder
	// TakesIgnoreNulls functions accept IGNORE NULLS and RESPECT NULLS.
	TakesIgnoreNulls
	// TakesWithinGroup aggregates accept WITHIN GROUP (ORDER BY …).
	TakesWithinGroup
	// TakesNames functions accept named arguments, as in f(name => value).
	TakesNames
	// Frameless window functions, such as rank and lead, accept no frame but their own.
	Frameless
	// Outer generators give a row of nulls in place of no rows.
	Outer
	// Commutative operators give the same result with their two arguments swapped.
	Commutative
	// Hidden functions are reached through syntax, not by name, and are left out of the reference.
	Hidden
)

// Has reports whether f has any of the traits t.
func (f *Func) Has(t Traits) bool { return f.Traits&t != 0 }

// Param declares a parameter.
type Param struct {
	Name string
	Type *coerce.Want
	// Optional parameters come last. One with a Default gets that value, and shows in the column's name.
	Optional bool
	Default  *ducksql.Literal
	// Variadic marks the last parameter as taking one or more arguments, or with Optional any number.
	Variadic bool
	// Const arguments must be foldable, and [Call.Value] always has their value.
	Const bool
	// Lambda marks a function parameter. It gives the variables for a lambda that names arity of them.
	Lambda func(c *Call, arity int) []Arg
}

// Example is an expression or a query, and its value cast to a string.
type Example struct{ SQL, Want string }

// What parameters commonly accept.
var (
	Boolean      = coerce.To(types.Boolean)
	Int          = coerce.To(types.Int)
	Long         = coerce.To(types.Long)
	Double       = coerce.To(types.Double)
	String       = coerce.To(types.String)
	Binary       = coerce.To(types.Binary)
	Date         = coerce.To(types.Date)
	Timestamp    = coerce.To(types.Timestamp)
	TimestampNTZ = coerce.To(types.TimestampNTZ)

	Integral     = coerce.Class("INTEGRAL", coerce.IsIntegral, types.Int)
	Numeric      = coerce.Class("NUMERIC", coerce.IsNumeric, types.Double, types.String)
	AnyTimestamp = coerce.Class("TIMESTAMP", coerce.IsTimestamp, types.Timestamp, types.String, types.Date)
	AnyArray     = coerce.Class("ARRAY", coerce.Is[*types.Array], types.ArrayOf(types.Void))
	AnyMap       = coerce.Class("MAP", coerce.Is[*types.Map], types.MapOf(types.Void, types.Void))
	YearMonth    = coerce.Class("INTERVAL YEAR TO MONTH", coerce.Is[types.YearMonthInterval],
		types.YearMonthInterval{Start: types.Year, End: types.Month})
	DayTime = coerce.Class("INTERVAL DAY TO SECOND", coerce.Is[types.DayTimeInterval],
		types.DayTimeInterval{Start: types.Day, End: types.Second})
)

// Default returns a parameter's default value.
func Default[T bool | int | int64 | float64 | string](value T) *ducksql.Literal {
	return ducksql.Lit(value).(*ducksql.Literal)
}

// Always is the Result of a function whose type is fixed.
func Always(t types.Type) func(*Call) (types.Type, error) {
	return func(*Call) (types.Type, error) { return t, nil }
}

// allArgs is the Eval of a function that makes an array or a struct of its arguments.
func allArgs(_ *Call, args []any) (any, bool) { return args, true }

// TypeOf is the Result of a function whose type is that of argument i.
func TypeOf(i int) func(*Call) (types.Type, error) {
	return func(c *Call) (types.Type, error) { return c.Args[i].Type, nil }
}

// StoppingArgs returns how many of the first arguments make Spark leave out the later ones by being null.
func (f *Func) StoppingArgs() int {
	switch {
	case f.Kind != Scalar || f.Has(Lazy) || slices.ContainsFunc(f.Params, func(p Param) bool { return p.Variadic || p.Lambda != nil }):
		return 0
	case f.Nulls == NullIfAny:
		return len(f.Params)
	case f.Nulls == MaybeNull:
		return 1
	}
	return 0
}
