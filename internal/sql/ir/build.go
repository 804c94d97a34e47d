package ir

import (
	"slices"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/types"
)

// This file builds the expressions that passes after the analyzer add to a tree.

// Define returns a new column that holds e.
func (q *Query) Define(name string, e Expr) Def {
	q.LastID++
	facts := e.Facts()
	info := Info{Type: facts.Type, Nullable: facts.Nullable, Flags: Varies, Sources: facts.Sources}
	return Def{Column: &Ref{Info: info, ID: q.LastID, Name: name}, Expr: e}
}

// Apply applies a built-in function that takes these arguments whatever the settings.
func Apply(name string, args ...Expr) Expr {
	c, err := Bind(&builtin.Call{Name: name, Conf: conf.Default()}, args...)
	if err != nil {
		panic(err)
	}
	return c
}

// Bind completes a call of a built-in function, with the casts that its arguments need.
func Bind(bound *builtin.Call, args ...Expr) (*Call, error) {
	bound.Func, args = builtin.Lookup(bound.Name), slices.Clone(args)
	for _, e := range args {
		arg := builtin.Arg{Type: TypeOf(e), Nullable: e.Facts().Nullable, Text: func() string { return Text(e) }}
		if l, ok := e.(*Literal); ok {
			arg.Literal = &ducksql.Literal{Type: l.Type, Value: l.Value}
		}
		bound.Args = append(bound.Args, arg)
	}
	if err := builtin.Bind(bound); err != nil {
		return nil, err
	}
	for i, e := range args {
		if want := bound.Args[i].Type; !coerce.SameShape(TypeOf(e), want) {
			cast, err := Bind(&builtin.Call{Name: "cast", Target: want, Conf: bound.Conf}, e)
			if err != nil {
				return nil, err
			}
			cast.Implicit, args[i] = true, cast
		}
	}
	return NewCall(Call{Bound: bound, Args: args}), nil
}

// NewColumn returns a column that a relation is yet to declare.
func (q *Query) NewColumn(name string, t types.Type) *Ref {
	q.LastID++
	return &Ref{Info: Info{Type: t, Flags: Varies}, ID: q.LastID, Name: name}
}
