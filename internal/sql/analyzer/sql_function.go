package analyzer

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file puts the body of a SQL function in the place of its call, and a variable's value in the place of its name.

// arguments are those of the call whose body is being analyzed.
type arguments struct {
	*plan.Function
	values []ir.Expr
	uses   []int
	// level is that of the call.
	level int
}

// maxCallDepth bounds functions within functions, which may have been replaced so as to call each other.
const maxCallDepth = 50

// bindArguments matches a call's arguments to the parameters, by position and by name.
func (x *resolver) bindArguments(f *plan.Function, given []plan.Expr) (*arguments, error) {
	params := f.SQL.Params
	exprs := make([]plan.Expr, len(params))
	arity := sparkerr.New("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "The function %s has %d parameters, and is given %d arguments.",
		plan.QuoteName(f.Name), len(params), len(given)).With("functionName", plan.QuoteName(f.Name))
	for i, arg := range given {
		name, value := splitName(arg)
		if name != "" {
			i = slices.IndexFunc(params, func(p plan.SQLParam) bool { return x.conf.SameName(p.Name, name) })
		}
		switch {
		case i < 0:
			return nil, sparkerr.New("UNRECOGNIZED_PARAMETER_NAME", "The function %s has no parameter `%s`.", plan.QuoteName(f.Name), name)
		case i >= len(params):
			return nil, arity
		case exprs[i] != nil:
			return nil, sparkerr.New("DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT", "The parameter `%s` is given twice.", params[i].Name)
		}
		exprs[i] = value
	}
	args := &arguments{Function: f, values: make([]ir.Expr, len(params)), uses: make([]int, len(params)), level: x.env.level}
	for i, p := range params {
		in := x
		if exprs[i] == nil && p.Default == nil {
			return nil, arity
		} else if exprs[i] == nil {
			in, exprs[i] = x.constants(env{level: x.env.level}), p.Default
		}
		value, err := in.expr(exprs[i])
		if err == nil {
			args.values[i], err = x.castAt(value, p.Type, exprs[i].Where())
		}
		if err != nil {
			return nil, err
		}
	}
	return args, nil
}

// enterBody returns what the body of a function can see: its arguments, and none of the caller's names.
func (x *resolver) enterBody(f *plan.Function, given []plan.Expr) (_ env, leave func(), _ error) {
	args, err := x.bindArguments(f, given)
	x.callDepth++
	if x.callDepth > maxCallDepth {
		err = sparkerr.New("USER_DEFINED_FUNCTIONS.CYCLIC_FUNCTION_REFERENCE", "The function %s calls itself.", plan.QuoteName(f.Name))
	}
	return env{arguments: args, bound: &plan.WithViews{Views: f.SQL.Views}, level: x.env.level}, func() { x.callDepth-- }, err
}

func (x *resolver) sqlFunction(f *plan.Function, c *plan.Call) (ir.Expr, error) {
	inside, leave, err := x.enterBody(f, c.Args)
	defer leave()
	if err != nil {
		return nil, err
	}
	body, err := parser.Expr(f.SQL.Body)
	if err != nil {
		return nil, err
	}
	in := x.constants(inside)
	in.clause = x.clause
	value, err := in.expr(body)
	if err != nil {
		return nil, err
	}
	// An aggregate may come in as an argument, but not from the body.
	if brought := ir.HasAggregate | ir.HasWindow | ir.HasGenerator; ir.Has(value, brought) &&
		!slices.ContainsFunc(inside.arguments.values, func(arg ir.Expr) bool { return ir.Has(arg, brought) }) {
		return nil, sparkerr.New("USER_DEFINED_FUNCTIONS.CANNOT_CONTAIN_COMPLEX_FUNCTIONS",
			"The body of %s has an aggregate, a window or a generator.", plan.QuoteName(f.Name))
	}
	if f.SQL.Result != nil {
		if value, err = x.castAt(value, coerce.AsNullable(f.SQL.Result), c.Origin); err != nil {
			return nil, err
		}
	}
	shown := make([]string, len(c.Args))
	for i := range shown {
		shown[i] = ir.Text(uncast(inside.arguments.values[i]))
	}
	return x.shownAs(value, f.Name+"("+strings.Join(shown, ", ")+")")
}

func uncast(e ir.Expr) ir.Expr {
	if c, ok := e.(*ir.Call); ok && c.Bound.Func.Name == "cast" {
		return c.Args[0]
	}
	return e
}

// shownAs gives an expression another text in the names of columns.
func (a *analyzer) shownAs(e ir.Expr, text string) (ir.Expr, error) {
	return a.apply("shown as", e, ir.Lit(types.String, text))
}

func (x *resolver) sqlTableFunction(f *plan.Function, c *plan.Call) (*scope, error) {
	inside, leave, err := x.enterBody(f, c.Args)
	defer leave()
	if err != nil {
		return nil, err
	}
	statement, err := parser.Statement(f.SQL.Body)
	if err != nil {
		return nil, err
	}
	s, err := x.sealed(statement.(plan.Relation), inside)
	declared, _ := f.SQL.Result.(*types.Struct)
	if err != nil {
		return nil, err
	} else if declared == nil {
		return &scope{rel: s.rel, columns: qualify(s.columns, strings.Split(f.Name, ".")...)}, nil
	} else if len(declared.Fields) != len(s.columns) {
		return nil, sparkerr.New("USER_DEFINED_FUNCTIONS.RETURN_COLUMN_COUNT_MISMATCH",
			"The function %s declares %d columns, and its query has %d.", plan.QuoteName(f.Name), len(declared.Fields), len(s.columns))
	}
	b, casts := builder{analyzer: x.analyzer}, extension{analyzer: x.analyzer}
	columns := make([]*column, len(s.columns))
	for i, field := range declared.Fields {
		value := b.cast(s.columns[i].ref(), coerce.AsNullable(field.Type))
		if b.err != nil {
			return nil, b.err
		}
		columns[i] = casts.define(field.Name, value)
	}
	return &scope{rel: casts.on(s.rel), columns: qualify(columns, strings.Split(f.Name, ".")...)}, nil
}

// argument returns nil for a name that is no parameter of the function whose body this is.
func (x *resolver) argument(parts []string) (ir.Expr, error) {
	args := x.env.arguments
	if args == nil {
		return nil, nil
	} else if len(parts) > 1 && x.conf.SameName(parts[0], args.Name[strings.LastIndexByte(args.Name, '.')+1:]) {
		parts = parts[1:]
	}
	i := slices.IndexFunc(args.SQL.Params, func(p plan.SQLParam) bool { return x.conf.SameName(p.Name, parts[0]) })
	if i < 0 {
		return nil, nil
	}
	value, depth := args.values[i], x.env.level-args.level
	isOuter := false
	var outward func(ir.Expr) ir.Expr
	outward = func(e ir.Expr) ir.Expr {
		ref, ok := e.(*ir.Ref)
		if !ok {
			return ir.MapArgs(e, outward)
		}
		x.correlate(ref)
		marked := *ref
		isOuter, marked.Outer = isOuter || ref.Outer, true
		return &marked
	}
	args.uses[i]++
	if ir.Has(value, ir.Volatile) && (args.uses[i] > 1 || depth > 0) {
		return nil, sparkerr.Unsupported("a random argument that the function %s uses more than once", plan.QuoteName(args.Name))
	} else if depth > 0 && ir.Has(value, ir.Varies) {
		value = outward(value)
		if isOuter || depth > 1 || ir.Has(value, ir.HasAggregate|ir.HasWindow|ir.HasSubquery) {
			return nil, sparkerr.Unsupported("this argument of %s, which would reach through two levels of subquery",
				plan.QuoteName(args.Name))
		}
	}
	return x.fields(value, parts[1:])
}

// variable returns nil for a name that is no variable's.
func (x *resolver) variable(parts []string) (ir.Expr, error) {
	for n := min(len(parts), 3); n > 0 && !x.isConfined() && x.env.arguments == nil; n-- {
		key := plan.ViewName(parts[:n])
		var value *plan.Literal
		if x.env.bound != nil {
			value = x.env.bound.Variables[key]
		}
		if value == nil {
			value = x.catalog.Variable(parts[:n])
			if value == nil {
				continue
			} else if x.viewDepth == 0 {
				x.variables[key] = value
			}
		}
		x.dependsOn([]any{value.Type.String(), value.Value})
		l := ir.Lit(value.Type, value.Value)
		l.Zone = x.conf.Zone
		l.Shown = "variablereference(system.session." + strings.ToLower(parts[n-1]) + "=" + ir.Text(l) + ")"
		return x.fields(l, parts[n:])
	}
	return nil, nil
}

// namesValue reports whether a name that is no column's is an argument's or a variable's, and not a function's.
func (x *resolver) namesValue(attr *plan.Attr) bool {
	_, isFunction, _ := x.bareFunction(attr)
	return len(attr.Parts) > 1 || !isFunction
}
