package optimizer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

// This file builds the expressions that rules add.

// define returns a new column that holds e.
func (o *optimizer) define(name string, e ir.Expr) ir.Def {
	o.query.LastID++
	facts := e.Facts()
	info := ir.Info{Type: facts.Type, Nullable: facts.Nullable, Flags: ir.Varies, Sources: facts.Sources}
	return ir.Def{Column: &ir.Ref{Info: info, ID: o.query.LastID, Name: name}, Expr: e}
}

// call applies a built-in function that takes these arguments whatever the settings.
func call(name string, args ...ir.Expr) ir.Expr {
	c, err := bind(&builtin.Call{Name: name, Conf: conf.Default()}, args...)
	if err != nil {
		panic(err)
	}
	return c
}

// bind completes a call of a built-in function, with the casts that its arguments need.
func bind(bound *builtin.Call, args ...ir.Expr) (*ir.Call, error) {
	bound.Func, args = builtin.Lookup(bound.Name), slices.Clone(args)
	for _, e := range args {
		arg := builtin.Arg{Type: ir.TypeOf(e), Nullable: e.Facts().Nullable, Text: func() string { return ir.Text(e) }}
		if l, ok := e.(*ir.Literal); ok {
			arg.Literal = &ducksql.Literal{Type: l.Type, Value: l.Value}
		}
		bound.Args = append(bound.Args, arg)
	}
	if err := builtin.Bind(bound); err != nil {
		return nil, err
	}
	for i, e := range args {
		if want := bound.Args[i].Type; !coerce.SameShape(ir.TypeOf(e), want) {
			cast, err := bind(&builtin.Call{Name: "cast", Target: want, Conf: bound.Conf}, e)
			if err != nil {
				return nil, err
			}
			cast.Implicit, args[i] = true, cast
		}
	}
	return ir.NewCall(ir.Call{Bound: bound, Args: args}), nil
}

func conjunction(conditions ...ir.Expr) ir.Expr {
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0]
	}
	return call("and", conditions...)
}

func kernelCall(name string, run kernel.Func, result types.Type, args ...ir.Expr) ir.Expr {
	return ir.NewUDF(ir.UDF{Func: &plan.Function{Name: name, Result: result}, Run: run, Args: args})
}
