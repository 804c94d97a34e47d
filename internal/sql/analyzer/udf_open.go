package analyzer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// openUDF resolves a call of a function that takes its arguments as they come, such as one in Python.
func (x *resolver) openUDF(f *plan.Function, args []plan.Expr, origin plan.Origin) (ir.Expr, error) {
	resolved, names, err := x.openArguments(f, args)
	if err != nil {
		return nil, err
	}
	argTypes := make([]types.Type, len(resolved))
	for i, arg := range resolved {
		argTypes[i] = ir.TypeOf(arg)
	}
	run, err := f.Open(x.ctx, argTypes, names)
	if err != nil {
		return nil, err
	}
	return ir.NewUDF(ir.UDF{Func: f, Run: run, Args: resolved, Names: names, Origin: origin}), nil
}

func (x *resolver) openArguments(f *plan.Function, args []plan.Expr) (resolved []ir.Expr, names []string, err error) {
	for _, arg := range args {
		name := ""
		if named, ok := arg.(*plan.NamedArg); ok {
			name, arg = named.Name, named.Value
		}
		switch {
		case name != "" && slices.Contains(names, name):
			return nil, nil, sparkerr.New("DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT.DOUBLE_NAMED_ARGUMENT_REFERENCE",
				"The call of %s names the parameter %s twice.", plan.QuoteName(f.Name), plan.QuoteName(name))
		case name == "" && len(names) > 0 && names[len(names)-1] != "":
			return nil, nil, sparkerr.New("UNEXPECTED_POSITIONAL_ARGUMENT",
				"The call of %s has a positional argument after a named one.", plan.QuoteName(f.Name))
		}
		items, err := x.items(arg)
		if err != nil {
			return nil, nil, err
		}
		for _, item := range items {
			if ir.Has(item.expr, ir.HasGenerator) {
				return nil, nil, sparkerr.New("UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS",
					"The generator %q cannot be part of an expression.", ir.Text(item.expr))
			}
			resolved, names = append(resolved, item.expr), append(names, name)
		}
	}
	return resolved, names, nil
}
