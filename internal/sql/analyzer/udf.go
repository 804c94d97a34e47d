package analyzer

import (
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/userfn/worker"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func (x *resolver) udf(f *plan.Function, args []plan.Expr, origin plan.Origin) (ir.Expr, error) {
	if f.SQL != nil {
		return x.sqlFunction(f, &plan.Call{Origin: origin, Args: args})
	} else if f.Aggregate {
		return x.aggregateUDF(f, plan.Call{Origin: origin, Args: args}, nil)
	}
	if f.Open != nil {
		return x.openUDF(f, args, origin)
	}
	var resolved []ir.Expr
	for _, arg := range args {
		items, err := x.items(arg)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			resolved = append(resolved, item.expr)
		}
	}
	return x.bindUDF(f, resolved, origin)
}

func (a *analyzer) bindUDF(f *plan.Function, args []ir.Expr, origin plan.Origin) (ir.Expr, error) {
	if len(args) != len(f.Params) {
		return nil, sparkerr.New("WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
			"The function %s requires %d parameters but the actual number is %d.", plan.QuoteName(f.Name), len(f.Params), len(args)).
			With("functionName", plan.QuoteName(f.Name))
	}
	// A value that does not fit its Go type is an error, even with ANSI mode off.
	strict := *a.conf
	strict.ANSI = true
	argTypes := make([]types.Type, len(args))
	for i, arg := range args {
		if ir.Has(arg, ir.HasGenerator) {
			return nil, sparkerr.New("UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS",
				"The generator %q cannot be part of an expression.", ir.Text(arg))
		}
		from, to := ir.TypeOf(arg), f.Params[i]
		switch {
		case to == nil:
			to = from
		case !coerce.Passes(from, to, a.conf.SameName):
			return nil, sparkerr.New("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
				"Parameter %d of %s requires the %s type, however %q has the type %s. Cast it, or change the function's signature.",
				i+1, plan.QuoteName(f.Name), builtin.Quoted(to), ir.Text(arg), builtin.Quoted(from))
		case !coerce.SameShape(from, to):
			cast := &builtin.Call{Name: "cast", Target: to, Conf: &strict}
			var err error
			if args[i], err = a.bind(cast, []operand{{expr: arg}}, ir.Call{Implicit: true, Origin: origin}); err != nil {
				return nil, err
			}
		}
		argTypes[i] = to
	}
	run, err := worker.BindFunction(a.ctx, a.conf, f, argTypes)
	if err != nil {
		return nil, err
	}
	call := ir.NewUDF(ir.UDF{Func: f, Run: run, Args: args, Origin: origin})
	if f.SnakeCase != nil && conf.SnakeCase.In(a.conf) {
		return a.bind(&builtin.Call{Name: "cast", Target: f.SnakeCase, Conf: a.conf}, []operand{{expr: call}}, ir.Call{Implicit: true})
	}
	return call, nil
}

// registered returns the user's function that a lower-case name stands for, or nil.
func (x *resolver) registered(name string) (f *plan.Function, err error) {
	if x.isConfined() {
		return nil, nil
	} else if x.env.bound != nil {
		f = x.env.bound.Functions[name]
	}
	if f == nil {
		f = x.catalog.Function(name)
		if f != nil {
			x.functions[name] = f
		} else {
			f, err = x.storedFunction(name)
			if f == nil {
				return nil, err
			}
		}
	}
	if f.SQL != nil {
		x.dependsOn(f.SQL.Definition)
	} else {
		x.dependsOn(f)
	}
	return f, err
}

// storedFunction binds a name to its database as a table's is bound, so that it keeps its meaning after USE.
func (x *resolver) storedFunction(name string) (*plan.Function, error) {
	key, parts := name+"()", strings.Split(name, ".")
	if builtin.Lookup(name) != nil {
		return nil, nil
	} else if x.env.bound != nil && x.env.bound.Views[key] != nil {
		parts = x.env.bound.Views[key].(*plan.Table).Name
	}
	f, err := x.catalog.StoredFunction(parts)
	if f != nil && len(parts) < 3 {
		x.views[key] = &plan.Table{Name: strings.Split(f.Name, ".")}
	}
	return f, err
}
