// Package opaque holds what is inside the public Column and Function types, so that the
// packages iskra, fn and udf can all build them without exporting a plan.
package opaque

import (
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
)

// Column is the underlying type of iskra.Column.
type Column struct{ expr plan.Expr }

// Wrap returns e as a Column.
func Wrap(e plan.Expr) Column { return Column{e} }

// Expr returns the column's expression. The zero Column is an error at o, where it is used.
func (c Column) Expr(o plan.Origin) plan.Expr {
	if c.expr == nil {
		return &plan.Invalid{Origin: o, Err: Misuse("The Column is a zero value. Make one with fn.Col or fn.Lit.")}
	}
	return c.expr
}

// Exprs returns the columns' expressions.
func Exprs[C ~struct{ expr plan.Expr }](o plan.Origin, columns []C) []plan.Expr {
	exprs := make([]plan.Expr, len(columns))
	for i, c := range columns {
		exprs[i] = Column(c).Expr(o)
	}
	return exprs
}

// Function is the underlying type of iskra.Function.
type Function struct {
	f   *plan.Function
	err error
}

// NewFunction returns a Function that is f, or that fails with err wherever it is used.
func NewFunction(f *plan.Function, err error) Function { return Function{f, err} }

// Plan returns the function, which must not be changed, or the reason why there is none.
func (f Function) Plan() (*plan.Function, error) {
	if f.f == nil && f.err == nil {
		return nil, Misuse("The Function is a zero value. Make one with package udf.")
	}
	return f.f, f.err
}

// Misuse returns the error for a call of the Go API that makes no sense.
func Misuse(format string, args ...any) error {
	return sparkerr.New("INVALID_PARAMETER_VALUE", format, args...)
}
