package analyzer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

// This file evaluates constant expressions.

// fold evaluates an expression that does not vary.
func (a *analyzer) fold(e ir.Expr) (value any, err error) {
	if value, known := ir.Constant(e); known {
		return value, nil
	}
	x := extension{analyzer: a}
	result := x.define("", e)
	q := &ir.Query{Rel: x.on(&ir.Values{}), Columns: []*ir.Ref{result.ref()}, LastID: a.lastID}
	rows, err := a.catalog.Evaluate(q)
	if err != nil {
		return nil, err
	}
	return rows[0][0], nil
}

func (a *analyzer) foldedCast(e ir.Expr, t types.Type) (*ir.Literal, error) {
	cast, err := a.implicitCast(e, t)
	if err != nil {
		return nil, err
	}
	value, err := a.fold(cast)
	return ir.Lit(t, value), err
}

// maxFoldedConditions bounds the time that foldConditions takes, since each condition costs a query.
const maxFoldedConditions = 20

// foldConditions replaces the constant conditions among the arguments of a CASE, AND or the like with
// their values. One that raises an error stays, and lowering puts that error off until a row reaches it.
func (a *analyzer) foldConditions(args []ir.Expr) {
	if !slices.ContainsFunc(args, func(arg ir.Expr) bool { return ir.Has(arg, ir.Varies) }) {
		return // the whole call is a constant, and may be folded as one
	}
	for i, arg := range args {
		if a.foldedConditions < maxFoldedConditions && ir.IsRiskyCondition(arg) {
			a.foldedConditions++
			if value, err := a.fold(arg); err == nil {
				args[i] = ir.Lit(types.Boolean, value)
			}
		}
	}
}

// rowsOf runs a query whose few rows the analysis depends on. It is analyzed apart, since the optimizer changes its tree.
func (x *resolver) rowsOf(rel plan.Relation) ([][]any, error) {
	if x.env.bound != nil {
		rel = plan.BindNames(rel, x.env.bound.Views, x.env.bound.Functions, x.env.bound.Variables)
	}
	return x.catalog.Rows(rel)
}
