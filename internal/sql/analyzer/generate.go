package analyzer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// generatedColumns returns the columns of a generator, under the given names if there are any.
func (a *analyzer) generatedColumns(call *ir.Call, names []string, outer bool) ([]*column, error) {
	fields := call.Type.(*types.Struct).Fields
	if len(names) > 0 && len(names) != len(fields) {
		return nil, sparkerr.New("UDTF_ALIAS_NUMBER_MISMATCH",
			"The generator %q has %d columns, but was given %d names.", ir.Text(call), len(fields), len(names))
	}
	columns := make([]*column, len(fields))
	for i, f := range fields {
		if len(names) > 0 {
			f.Name = names[i]
		}
		columns[i] = a.newColumn(f.Name, f.Type, f.Nullable || outer || call.Bound.Func.Has(builtin.Outer), call.Sources)
		columns[i].Metadata = f.Metadata
	}
	return columns, nil
}

func (a *analyzer) generate(input ir.Rel, e ir.Expr, names []string, outer bool) (ir.Rel, []*column, error) {
	call, ok := e.(*ir.Call)
	if !ok || call.Bound.Func.Kind != builtin.Generator {
		return nil, nil, sparkerr.New("UNSUPPORTED_GENERATOR.NOT_GENERATOR", "%q is not a generator.", ir.Text(e))
	}
	if err := forbid(call, ir.HasAggregate|ir.HasWindow, "a generator in FROM"); err != nil {
		return nil, nil, err
	}
	columns, err := a.generatedColumns(call, names, outer)
	return &ir.Generate{Input: input, Call: call, Columns: refs(columns), Outer: outer || call.Bound.Func.Has(builtin.Outer)}, columns, err
}

func (x *resolver) lateralView(r *plan.LateralView) (*scope, error) {
	call, err := x.at("LATERAL VIEW").expr(r.Call)
	if err != nil {
		return nil, err
	}
	rel, columns, err := x.generate(x.in.rel, call, r.Columns, r.Outer)
	return x.in.with(rel, slices.Concat(x.in.columns, qualify(columns, r.Name))), err
}

func (s *selection) checkOneGenerator() error {
	isGenerator := func(out *output) bool { return ir.Has(out.expr, ir.HasGenerator) }
	if i := slices.IndexFunc(s.outputs, isGenerator); i >= 0 && slices.ContainsFunc(s.outputs[i+1:], isGenerator) {
		return sparkerr.New("UNSUPPORTED_GENERATOR.MULTI_GENERATOR", "A select list that aggregates can have only one generator.")
	}
	return nil
}
