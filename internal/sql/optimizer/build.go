package optimizer

import (
	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

// This file builds the expressions that rules add.

func kernelCall(name string, run kernel.Func, result types.Type, args ...ir.Expr) ir.Expr {
	return ir.NewUDF(ir.UDF{Func: &plan.Function{Name: name, Result: result}, Run: run, Args: args})
}

// restricted returns an aggregate call that sees only the rows that meet a condition.
func restricted(c *ir.Call, condition ir.Expr) *ir.Call {
	own := *c
	own.Filter = condition
	if c.Filter != nil {
		own.Filter = ir.Conjunction(condition, c.Filter)
	}
	return ir.NewCall(own)
}

func mustBind(call *builtin.Call, args ...ir.Expr) *ir.Call {
	bound, err := ir.Bind(call, args...)
	if err != nil {
		panic(err)
	}
	return bound
}

// castTo fails for a value that does not fit.
func castTo(e ir.Expr, t types.Type) ir.Expr {
	if types.Equal(ir.TypeOf(e), t) {
		return e
	}
	return mustBind(&builtin.Call{Name: "cast", Target: t, Conf: conf.Default()}, e)
}
