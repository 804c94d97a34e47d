package builtin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Call is one use of a function.
type Call struct {
	Func *Func
	// Name is the name or alias that the user wrote, in lower case.
	Name string
	Args []Arg
	Conf *conf.Query

	Type     types.Type
	Nullable bool
	// Safe starts as the Safe trait. Result may set it for the types at hand.
	Safe bool
	// State is for Result to leave something, such as a compiled pattern, for Lower and Display.
	State any

	// Target is the type that a cast converts to.
	Target      types.Type
	Distinct    bool
	IgnoreNulls bool
	WithinGroup []OrderArg
	// Windowed says that the call has an OVER clause.
	Windowed bool
	// Framed says that the OVER clause has an ORDER BY, or a frame short of the whole partition.
	Framed bool

	site    Site
	failure error
	// Seed, if set, is for a random function that was written without one.
	Seed *int64
}

// Arg is an argument of a call, or any other typed value.
type Arg struct {
	// Type is the type after the implicit cast, and From the one before. For a lambda they are its body's.
	Type, From types.Type
	Nullable   bool
	// Name is the name that the argument has of its own, as a column, field or alias.
	Name string
	// Metadata goes with that name into a struct.
	Metadata string
	// Literal is the argument before its cast, if the user wrote a literal or left it to its Default.
	Literal *ducksql.Literal
	// Call is the argument before its cast, if that is a call.
	Call *Call
	// Defaulted says that the user left the argument out.
	Defaulted bool
	// Fold is set for a foldable argument, and evaluates it as type t.
	Fold func(t types.Type) (any, error)
	// Text returns the argument as it shows in a column's name.
	Text func() string
	// Arity is the number of a lambda's variables, and 0 for a value.
	Arity int
	// Resolve types a lambda's body, given its variables.
	Resolve func(vars []Arg) (Arg, error)
	// fromGo says, during Lower, that a kernel computes the argument for each row.
	fromGo bool

	// SQL is set during Lower. MayFail says that evaluating it can raise an error.
	SQL     ducksql.Expr
	MayFail bool
}

// OrderArg is a key of WITHIN GROUP.
type OrderArg struct {
	Arg
	Descending, NullsFirst bool
}

// Constant returns the argument for a literal.
func Constant(l *ducksql.Literal) Arg {
	return Arg{Type: l.Type, Nullable: l.Value == nil, Literal: l, SQL: l}
}

// Bind checks c's arguments against c.Func, adds the default ones, and sets the call's type.
// Afterwards the caller casts each argument whose Type is not its From.
func Bind(c *Call) error {
	f := c.Func
	if err := c.fillArgs(); err != nil {
		return err
	}
	for i := range c.Args {
		c.Args[i].From = c.Args[i].Type
		if err := c.checkValue(i); err != nil {
			return err
		}
	}
	for i := range c.Args {
		if err := c.checkLambda(i); err != nil {
			return err
		}
	}
	c.Safe, c.Nullable = f.Has(Safe), c.nullable()
	before := c.Nullable
	t, err := f.Result(c)
	if err != nil {
		return err
	}
	c.Type = t
	if c.Nullable == before && f.Nulls != NeverNull && f.Kind == Scalar {
		// A cast that Result asked for can make an argument nullable.
		c.Nullable = c.Nullable || c.nullable()
	}
	return nil
}

func (c *Call) nullable() bool {
	switch c.Func.Nulls {
	case NeverNull:
		return false
	case MaybeNull:
		return true
	case NullIfAll:
		return !slices.ContainsFunc(c.Args, func(a Arg) bool { return !a.Nullable })
	default:
		return c.Func.Kind != Scalar || slices.ContainsFunc(c.Args, func(a Arg) bool { return a.Arity == 0 && a.Nullable })
	}
}

// Param returns the parameter that takes argument i.
func (f *Func) Param(i int) *Param { return &f.Params[min(i, len(f.Params)-1)] }

// Arity returns the least and the most arguments that f takes. The most is -1 if there is no limit.
func (f *Func) Arity() (least, most int) {
	for _, p := range f.Params {
		if !p.Optional && p.Default == nil {
			least++
		}
		if p.Variadic {
			return least, -1
		}
	}
	return least, len(f.Params)
}

func (c *Call) fillArgs() error {
	least, most := c.Func.Arity()
	switch n := len(c.Args); {
	case most < 0 && n < least:
		return c.WrongArity(fmt.Sprintf("at least %d", least))
	case most >= 0 && (n < least || n > most) && least == most:
		return c.WrongArity(fmt.Sprint(least))
	case most >= 0 && (n < least || n > most):
		return c.WrongArity(fmt.Sprintf("%d to %d", least, most))
	}
	for i := len(c.Args); i < len(c.Func.Params) && c.Func.Params[i].Default != nil; i++ {
		arg := Constant(c.Func.Params[i].Default)
		arg.Defaulted = true
		c.Args = append(c.Args, arg)
	}
	return nil
}

func (c *Call) checkValue(i int) error {
	arg, p := &c.Args[i], c.Func.Param(i)
	switch {
	case p.Lambda != nil:
		return nil
	case arg.Arity > 0:
		return sparkerr.New("INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION",
			"A lambda function cannot be argument %d of `%s`.", i+1, c.Name)
	}
	if err := c.Want(i, p.Type); err != nil || !p.Const {
		return err
	}
	_, err := c.Const(i)
	return err
}

func (c *Call) checkLambda(i int) error {
	arg, p := c.Args[i], c.Func.Param(i)
	if p.Lambda == nil {
		return nil
	}
	if arg.Arity > 0 {
		vars := p.Lambda(c, arg.Arity)
		if len(vars) != arg.Arity {
			return sparkerr.New("INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH",
				"`%s` expects a lambda function of %d arguments, but got one of %d.", c.Name, len(vars), arg.Arity)
		}
		body, err := arg.Resolve(vars)
		if err != nil {
			return err
		}
		body.Arity, body.From = arg.Arity, body.Type
		c.Args[i] = body
	}
	return c.Want(i, p.Type)
}

// Want casts argument i as w asks, or reports that it does not fit.
func (c *Call) Want(i int, w *coerce.Want) error {
	t := w.Fit(c.Args[i].Type, c.Conf.ANSI)
	if t == nil {
		return c.WrongType(i, w.Name)
	}
	c.Coerce(i, t)
	return nil
}

// Coerce has argument i cast to t. The caller has checked that Spark allows it.
func (c *Call) Coerce(i int, t types.Type) {
	arg := &c.Args[i]
	arg.Nullable = arg.Nullable || coerce.CastMayBeNull(arg.From, t)
	arg.Type = t
}

// Unify casts the arguments at the given indexes, or all of them, to their common type.
func (c *Call) Unify(indexes ...int) (types.Type, error) {
	if indexes == nil {
		for i := range c.Args {
			indexes = append(indexes, i)
		}
	}
	ts, names := make([]types.Type, len(indexes)), make([]string, len(indexes))
	for n, i := range indexes {
		ts[n], names[n] = c.Args[i].Type, Quoted(c.Args[i].Type)
	}
	common := coerce.Common(ts, c.Conf.ANSI)
	if common == nil {
		return nil, c.Mismatch("DATA_DIFF_TYPES", "Input to `%s` should all be the same type, but it's [%s].",
			c.Name, strings.Join(names, ", "))
	}
	for _, i := range indexes {
		c.Coerce(i, common)
	}
	return common, nil
}

// Const returns the value of argument i, which must be foldable.
func (c *Call) Const(i int) (any, error) {
	switch arg := c.Args[i]; {
	case arg.Literal != nil && (arg.Literal.Value == nil || coerce.SameShape(arg.Literal.Type, arg.Type)):
		return arg.Literal.Value, nil
	case arg.Fold != nil:
		return arg.Fold(arg.Type)
	}
	return nil, c.Mismatch("NON_FOLDABLE_INPUT", "The input `%s` should be a constant.", c.Func.Param(i).Name)
}

// Value returns the value of argument i, if it is there and is known before the query runs.
func (c *Call) Value(i int) (value any, known bool) {
	if i >= len(c.Args) || c.Args[i].Literal == nil && c.Args[i].Fold == nil {
		return nil, false
	}
	value, err := c.Const(i)
	return value, err == nil
}

// Known returns the value of argument i, if it is known before the query runs and is not null.
func Known[T any](c *Call, i int) (T, bool) {
	value, _ := c.Value(i)
	typed, ok := value.(T)
	return typed, ok
}

// Mismatch returns the error DATATYPE_MISMATCH with the given sub-condition.
func (c *Call) Mismatch(sub, format string, args ...any) error {
	return sparkerr.New(sparkerr.Condition("DATATYPE_MISMATCH."+sub), `Cannot resolve "%s" due to data type mismatch: %s`,
		c.describe(), fmt.Sprintf(format, args...))
}

// WrongType returns the error for an argument that is not of the wanted type.
func (c *Call) WrongType(i int, wanted string) error {
	return c.Mismatch("UNEXPECTED_INPUT_TYPE", `Parameter %d requires the %s type, however "%s" has the type %s.`,
		i+1, wanted, c.Args[i].text(), Quoted(c.Args[i].Type))
}

// WrongArity returns the error for a wrong number of arguments.
func (c *Call) WrongArity(wanted string) error {
	return sparkerr.New("WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
		"The function `%s` requires %s parameters but the actual number is %d.", c.Name, wanted, len(c.Args)).
		With("functionName", "`"+c.Name+"`")
}

// Quoted returns t as error messages show it.
func Quoted(t types.Type) string { return `"` + types.SQL(t) + `"` }
