package builtin

import (
	"slices"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Site is the place in a query at which a call is lowered.
type Site interface {
	// Aggregate adds the call's FILTER or OVER clause to a, and returns the column that holds it.
	Aggregate(a *ducksql.Aggregate) ducksql.Expr
	// RowIndex returns the number of the input row, from 0.
	RowIndex() ducksql.Expr
	// ExpectWidth tells that the call makes values of about this many bytes.
	ExpectWidth(bytes int64)
	// Blame gives an error that the call raises the call's position.
	Blame(err error) error
}

// Operand is a lowered argument. That of a lambda is a *ducksql.Lambda.
type Operand struct {
	SQL     ducksql.Expr
	MayFail bool
}

// Emit lowers a bound call. Its operands, already cast, are those of Args and then of WithinGroup.
func (c *Call) Emit(site Site, operands []Operand) (ducksql.Expr, error) {
	call := *c
	call.site, call.Args, call.WithinGroup = site, slices.Clone(c.Args), slices.Clone(c.WithinGroup)
	var vars []*ducksql.Var
	var values []ducksql.Expr
	for i, operand := range operands {
		var arg *Arg
		if i < len(call.Args) {
			arg = &call.Args[i]
		} else {
			arg = &call.WithinGroup[i-len(call.Args)].Arg
		}
		arg.SQL, arg.MayFail, arg.fromGo = operand.SQL, operand.MayFail, isKernel(operand.SQL) && !arg.constant()
		if c.bindsAhead(i, arg) {
			v := new(ducksql.Var)
			vars, values, arg.SQL = append(vars, v), append(values, operand.SQL), v
		}
	}
	sql := c.Func.Lower(&call)
	if call.failure != nil {
		return nil, site.Blame(call.failure)
	}
	if !hasType(sql, c.Type) && c.Func.Kind != Generator {
		sql = ducksql.As(sql, c.Type)
	}
	if len(vars) == 0 {
		return sql, nil
	}
	return ducksql.Bind(vars, values, sql), nil
}

func isKernel(sql ducksql.Expr) bool {
	if cast, ok := sql.(*ducksql.Cast); ok {
		sql = cast.Input
	}
	_, ok := sql.(*ducksql.Kernel)
	return ok
}

// bindsAhead reports whether argument i may be evaluated once, ahead of the call.
func (c *Call) bindsAhead(i int, arg *Arg) bool {
	switch sql := arg.SQL.(type) {
	case ducksql.Column, *ducksql.Var, *ducksql.Literal, *ducksql.Lambda:
		return false
	case *ducksql.Cast:
		if _, ofColumn := sql.Input.(ducksql.Column); ofColumn {
			return false
		}
	}
	if c.Func.Kind == Aggregate || c.Func.Kind == Window || c.Func.Has(Inspects) {
		return false
	}
	return i == 0 || !c.Func.Has(Lazy) || !arg.MayFail
}

// hasType reports whether sql is sure to have the storage of t. Other results get a cast,
// since DuckDB's functions choose their own widths.
func hasType(sql ducksql.Expr, t types.Type) bool {
	switch sql := sql.(type) {
	case *ducksql.Kernel:
		return coerce.SameShape(sql.Result, t)
	case *ducksql.Cast:
		return coerce.SameShape(sql.Type, t)
	case *ducksql.Literal:
		return coerce.SameShape(sql.Type, t)
	}
	return t == types.Boolean
}

// SQL returns argument i during Lower.
func (c *Call) SQL(i int) ducksql.Expr { return c.Args[i].SQL }

// AllSQL returns all arguments during Lower.
func (c *Call) AllSQL() []ducksql.Expr {
	args := make([]ducksql.Expr, len(c.Args))
	for i, arg := range c.Args {
		args[i] = arg.SQL
	}
	return args
}

// T returns a template whose holes are the call's arguments, and after them extra.
func (c *Call) T(text string, extra ...ducksql.Expr) ducksql.Expr {
	return ducksql.T(text, append(c.AllSQL(), extra...)...)
}

// Strict makes sql null where an argument is, for DuckDB's functions that skip nulls.
func (c *Call) Strict(sql ducksql.Expr) ducksql.Expr {
	var present []ducksql.Expr
	for _, arg := range c.Args {
		if arg.Nullable && arg.Arity == 0 {
			present = append(present, ducksql.T("$1 IS NOT NULL", arg.SQL))
		}
	}
	if present == nil {
		return sql
	}
	return ducksql.When(ducksql.And(present...), sql)
}

// Apply returns the result of the lambda at index i on the given values. It ignores the values
// for which the lambda has no variable.
func (c *Call) Apply(i int, values ...ducksql.Expr) ducksql.Expr {
	lambda, ok := c.SQL(i).(*ducksql.Lambda)
	if !ok {
		return c.SQL(i) // Spark takes a plain value as a lambda that ignores its variables.
	}
	return ducksql.Bind(lambda.Params, values[:len(lambda.Params)], lambda.Body)
}

// Go returns a call of a kernel whose result has type t.
func (c *Call) Go(run kernel.Func, t types.Type, args ...ducksql.Expr) ducksql.Expr {
	site := c.site
	blamed := func(args []*vector.Vector, out *vector.Vector) error {
		if err := run(args, out); err != nil {
			return site.Blame(err)
		}
		return nil
	}
	return &ducksql.Kernel{
		KernelFunc: &ducksql.KernelFunc{Name: c.Name, Run: blamed, Result: t, Volatile: c.Func.Has(Volatile)},
		Args:       args,
	}
}

// Kernel returns a call of a kernel on all arguments, that gives the call's result.
func (c *Call) Kernel(run kernel.Func) ducksql.Expr { return c.Go(run, c.Type, c.AllSQL()...) }

// Raise returns an expression of type t that fails on each row that reaches it.
// makeError gets the boxed values of args.
func (c *Call) Raise(t types.Type, makeError func(args []any) error, args ...ducksql.Expr) ducksql.Expr {
	return c.Go(kernel.BoxedNullable(func(args []any) (any, error) { return nil, makeError(args) }), t, args...)
}

// Refuse fails the query before it runs. Lower returns its result.
func (c *Call) Refuse(err error) ducksql.Expr {
	if c.failure == nil {
		c.failure = err
	}
	return ducksql.Null(c.Type)
}

// Agg returns one of DuckDB's aggregate or window functions, with the call's DISTINCT, FILTER and OVER.
func (c *Call) Agg(name string, args ...ducksql.Expr) ducksql.Expr {
	return c.Aggregate(&ducksql.Aggregate{Name: name, Args: args, Distinct: c.Distinct})
}

// Aggregate is Agg for a function with an order, a filter or a null treatment of its own.
func (c *Call) Aggregate(a *ducksql.Aggregate) ducksql.Expr { return c.site.Aggregate(a) }

// RowIndex returns the number of the input row, from 0, for a function with that trait.
func (c *Call) RowIndex() ducksql.Expr { return c.site.RowIndex() }

// Typed returns sql as a nullable value of type t, for Invoke and Cast.
func Typed(sql ducksql.Expr, t types.Type) Arg {
	if l, ok := sql.(*ducksql.Literal); ok && coerce.SameShape(l.Type, t) {
		return Constant(&ducksql.Literal{Type: t, Value: l.Value})
	}
	return Arg{Type: t, Nullable: true, SQL: sql, MayFail: !ducksql.Cheap(sql)}
}

// Invoke lowers a call of another function, with its implicit casts.
func (c *Call) Invoke(name string, args ...Arg) Arg {
	f := Lookup(name)
	if f == nil {
		return Typed(c.Refuse(sparkerr.Internal("%s calls the unknown function %s", c.Name, name)), c.Type)
	}
	return c.invoke(&Call{Func: f, Name: name, Args: slices.Clone(args), Distinct: c.Distinct && f.Kind == Aggregate})
}

// Cast lowers Spark's cast of a value to type t.
func (c *Call) Cast(arg Arg, t types.Type) Arg {
	if coerce.SameShape(arg.Type, t) {
		arg.Type = t
		return arg
	}
	return c.invoke(&Call{Func: Lookup("cast"), Name: "cast", Args: []Arg{arg}, Target: t})
}

func (c *Call) invoke(call *Call) Arg {
	call.Conf, call.Windowed = c.Conf, c.Windowed
	for i, arg := range call.Args {
		if arg.Literal != nil && !coerce.SameShape(arg.Literal.Type, arg.Type) {
			call.Args[i].Literal = nil
		}
	}
	if err := Bind(call); err != nil {
		return Typed(c.Refuse(err), c.Type)
	}
	result := Arg{Type: call.Type, Nullable: call.Nullable, MayFail: !call.Safe}
	operands := make([]Operand, len(call.Args))
	for i, arg := range call.Args {
		wanted := arg.Type
		arg.Type = arg.From
		arg = c.Cast(arg, wanted)
		operands[i], result.MayFail = Operand{arg.SQL, arg.MayFail}, result.MayFail || arg.MayFail
	}
	var err error
	if result.SQL, err = call.Emit(c.site, operands); err != nil {
		result.SQL = c.Refuse(err)
	}
	return result
}

// Native is the Lower of a function for which DuckDB's own gives Spark's answer.
func Native(name string) func(*Call) ducksql.Expr {
	return func(c *Call) ducksql.Expr {
		if c.Func.Kind == Aggregate || c.Func.Kind == Window {
			return c.Agg(name, c.AllSQL()...)
		}
		return ducksql.F(name, c.AllSQL()...)
	}
}

// SQL is the Lower of a function that one template covers.
func SQL(text string) func(*Call) ducksql.Expr {
	return func(c *Call) ducksql.Expr { return c.T(text) }
}

// Kernel is the Lower of a function that one kernel covers.
func Kernel(run kernel.Func) func(*Call) ducksql.Expr {
	return func(c *Call) ducksql.Expr { return c.Kernel(run) }
}
