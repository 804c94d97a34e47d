package optimizer

import (
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

// This file builds the expressions that rules add.

func kernelCall(name string, run kernel.Func, result types.Type, args ...ir.Expr) ir.Expr {
	return ir.NewUDF(ir.UDF{Func: &plan.Function{Name: name, Result: result}, Run: run, Args: args})
}
