// Package fn has Spark's built-in functions, and the ways to start a column: [Col], [Lit] and [Expr].
//
// Each function is named as in SQL, in Go's spelling: date_trunc is [DateTrunc]. An argument of type any is
// a Column, or a Go value as for [Lit]: Lpad(code, 5, "0"). A string is text, and never a column's name. Optional
// arguments are a trailing variadic parameter. docs/functions.md lists them all.
package fn

//go:generate go run ../internal/sql/fngen ..

import (
	"math/rand/v2"
	"slices"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
)

func column(e plan.Expr) iskra.Column { return iskra.Column(opaque.Wrap(e)) }

// Col returns the column with this name. "*" is all columns, and "a.b" is the field b of the
// struct a, or the column b of the frame named a. Put a name that has a dot in backticks.
func Col(name string) iskra.Column { return column(plan.Named(plan.Caller(), name, 0)) }

// Cols is [Col] for each name, as in df.Select(fn.Cols("a", "b")...).
func Cols(names ...string) []iskra.Column {
	columns := make([]iskra.Column, len(names))
	for i, name := range names {
		columns[i] = Col(name)
	}
	return columns
}

// Lit returns a constant with a copy of a Go value, of any type that [iskra.FromSlice] takes.
// A slice gives an array, a map a map, and nil or a nil pointer a null.
// An int is an INT if it fits one, as a number is in SQL.
func Lit(value any) iskra.Column { return column(opaque.Literal(plan.Caller(), value)) }

// Expr returns an expression written in SQL. The args are the values of its ? markers, or as
// sql.Named those of its :name markers. Each is anything that [Lit] takes, or a constant Column.
func Expr(text string, args ...any) iskra.Column {
	return column(opaque.Text(plan.Caller(), text, args))
}

// When starts a CASE, which gives value where condition is true.
// Go on with [iskra.Column.When] and [iskra.Column.Otherwise].
func When(condition iskra.Column, value any) iskra.Column { return Call("when", condition, Lit(value)) }

// Trim removes spaces, or the optional characters, from both ends of str.
func Trim(str iskra.Column, characters ...any) iskra.Column {
	return trim("trim", str, characters)
}

// Ltrim is [Trim] for the start of str alone.
func Ltrim(str iskra.Column, characters ...any) iskra.Column {
	return trim("ltrim", str, characters)
}

// Rtrim is [Trim] for the end of str alone.
func Rtrim(str iskra.Column, characters ...any) iskra.Column {
	return trim("rtrim", str, characters)
}

// trim puts the characters first, where SQL has them.
func trim(name string, str iskra.Column, characters []any) iskra.Column {
	return Call(name, append(lits(characters), str)...)
}

// InputFileName returns the URI of the file that a row was read from.
// Call it before any join, union, sort, limit or aggregation.
func InputFileName() iskra.Column { return Call("input_file_name") }

// Broadcast hints that df is small enough to send whole to every worker of a join.
func Broadcast(df iskra.DataFrame) iskra.DataFrame { return df.Hint("broadcast") }

// Call applies the built-in or registered function that has this name in SQL.
func Call(name string, args ...iskra.Column) iskra.Column { return column(newCall(name, args)) }

func newCall(name string, args []iskra.Column) *plan.Call {
	o := plan.Caller()
	return &plan.Call{Origin: o, Name: name, Args: opaque.Exprs(o, args)}
}

func callDistinct(name string, args ...iskra.Column) iskra.Column {
	call := newCall(name, args)
	call.Distinct = true
	return column(call)
}

// then returns the arguments first and, after them, rest.
func then(rest []iskra.Column, first ...iskra.Column) []iskra.Column {
	return slices.Concat(first, rest)
}

// seeded picks a seed if there is none, so that each action on a DataFrame sees the same values.
func seeded(seed []iskra.Column) []iskra.Column {
	if len(seed) > 0 {
		return seed
	}
	return []iskra.Column{Lit(rand.Int64())}
}

func lits[T any](values []T) []iskra.Column {
	columns := make([]iskra.Column, len(values))
	for i, value := range values {
		columns[i] = Lit(value)
	}
	return columns
}
