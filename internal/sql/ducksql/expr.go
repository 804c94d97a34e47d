// Package ducksql is a tree of DuckDB's SQL, and its printer.
//
// The printer is the only code that quotes. Function names and templates are constants of
// the program; whatever a user wrote goes in a [Literal] or an [Ident]. Columns, variables and
// struct fields have generated names, since DuckDB's ignore case and must be unique.
package ducksql

import (
	"strconv"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/types"
)

// Expr is a SQL expression. Nodes are never changed once built.
type Expr interface{ print(p *printer) }

// Column is the generated column with this number.
type Column int

// Position is the column at this place in the FROM clause, counted from 1.
type Position int

// Ident is a name that DuckDB did not get from us, such as that of a file's column.
type Ident string

// Literal is a constant of a Spark type, with a Value as package vector boxes it.
type Literal struct {
	Type  types.Type
	Value any
}

// Lit returns the literal for a bool, int32, int64, float64, string or []byte. An int is an INTEGER.
func Lit[T bool | int | int32 | int64 | float64 | string | []byte](value T) Expr {
	switch v := any(value).(type) {
	case bool:
		return &Literal{types.Boolean, v}
	case int:
		return &Literal{types.Int, int32(v)}
	case int32:
		return &Literal{types.Int, v}
	case int64:
		return &Literal{types.Long, v}
	case float64:
		return &Literal{types.Double, v}
	case string:
		return &Literal{types.String, v}
	}
	return &Literal{types.Binary, value}
}

// Null returns the null of type t.
func Null(t types.Type) Expr { return &Literal{Type: t} }

// Template is SQL text with the holes $1, $2 and so on. It is printed in parentheses.
type Template struct {
	Text string
	Args []Expr
}

// T returns a Template. The text may name lambda variables as it likes, except c0, v0 and so on.
func T(text string, args ...Expr) Expr { return &Template{text, args} }

// Call is a call of one of DuckDB's scalar functions.
type Call struct {
	Name string
	Args []Expr
}

// F returns a Call.
func F(name string, args ...Expr) Expr { return &Call{name, args} }

// Chain is Args joined by an operator such as AND.
type Chain struct {
	Op   string
	Args []Expr
}

// And joins conditions; with none it is true.
func And(args ...Expr) Expr { return chain("AND", args, true) }

// Or joins conditions; with none it is false.
func Or(args ...Expr) Expr { return chain("OR", args, false) }

func chain(op string, args []Expr, empty bool) Expr {
	switch len(args) {
	case 0:
		return Lit(empty)
	case 1:
		return args[0]
	}
	return &Chain{op, args}
}

// Case is CASE WHEN Args[0] THEN Args[1] …, with an ELSE if one argument is left over.
type Case struct{ Args []Expr }

// When returns a Case.
func When(args ...Expr) Expr { return &Case{args} }

// In is Args[0] IN (Args[1:]).
type In struct{ Args []Expr }

// Cast is DuckDB's own cast to the storage of a Spark type.
type Cast struct {
	Input Expr
	Type  types.Type
	Try   bool
	// Naming is that of the fields of any struct in Type.
	Naming Naming
}

// Naming says what the fields of a struct are called.
type Naming uint8

const (
	ByIndex Naming = iota // as in storage
	Unnamed
	AsInType // as in a file
)

// Renamed gives other names to the fields of the structs in e. DuckDB casts by name, unless one side has none.
func Renamed(e Expr, t types.Type, naming Naming) Expr {
	return &Cast{Input: &Cast{Input: e, Type: t, Naming: Unnamed}, Type: t, Naming: naming}
}

// As returns a Cast.
func As(e Expr, t types.Type) Expr { return &Cast{Input: e, Type: t} }

// Struct builds a struct. Its fields are named by position, unless it has Names for a file.
type Struct struct {
	Args  []Expr
	Names []string
}

// Pack returns a Struct.
func Pack(fields ...Expr) Expr { return &Struct{Args: fields} }

// Field returns the field of a struct at index i, counted from 0.
func Field(e Expr, i int) Expr { return T("struct_extract_at($1, "+strconv.Itoa(i+1)+")", e) }

// Var is a lambda's variable.
type Var struct{ _ byte } // not empty, so that each has its own address

// Lambda is the function argument of list_transform and its kin.
type Lambda struct {
	Params []*Var
	Body   Expr
}

// Lambda1 returns a Lambda with a fresh variable.
func Lambda1(body func(x Expr) Expr) Expr {
	x := new(Var)
	return &Lambda{[]*Var{x}, body(x)}
}

// Lambda2 returns a Lambda with two fresh variables.
func Lambda2(body func(x, y Expr) Expr) Expr {
	x, y := new(Var), new(Var)
	return &Lambda{[]*Var{x, y}, body(x, y)}
}

// Kernel calls Go.
type Kernel struct {
	*KernelFunc
	Args []Expr
}

// KernelFunc is the Go side of a Kernel.
type KernelFunc struct {
	Name   string
	Run    kernel.Func
	Result types.Type
	// Volatile keeps DuckDB from folding, merging or repeating calls.
	Volatile bool
	// Once marks a call that must not be repeated for a row, though it may move. Lowering makes it Volatile in a select list.
	Once bool
}

// Order is a sort key.
type Order struct {
	Expr       Expr
	Descending bool
	NullsFirst bool
}

// Aggregate is a call of one of DuckDB's aggregate or window functions, or of a Fold or a Holder.
type Aggregate struct {
	Name        string
	Fold        *kernel.Fold
	Holder      *kernel.Holder
	Args        []Expr
	Distinct    bool
	IgnoreNulls bool
	OrderBy     []Order
	Filter      Expr
	Over        *Window
}

// Window is an OVER clause. Frame is a Template such as "ROWS BETWEEN $1 PRECEDING AND CURRENT ROW".
type Window struct {
	PartitionBy []Expr
	OrderBy     []Order
	Frame       *Template
}

// Subquery is a query in parentheses.
type Subquery struct{ Query Query }

// SortKey returns a binary value that sorts as the keys do.
func SortKey(keys []Order) Expr {
	var args []Expr
	for _, key := range keys {
		args = append(args, key.Expr, Lit(pick(key.Descending, "DESC", "ASC")+pick(key.NullsFirst, " NULLS FIRST", " NULLS LAST")))
	}
	return F("create_sort_key", args...)
}
