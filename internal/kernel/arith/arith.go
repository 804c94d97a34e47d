// Package arith holds the kernels of the arithmetic operators, for where DuckDB would
// round, overflow or divide by zero otherwise than Spark does.
package arith

import (
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/sparkerr"
)

// Op is a binary operator, spelled as in SQL.
type Op string

// The operators.
const (
	Add  Op = "+"
	Sub  Op = "-"
	Mul  Op = "*"
	Div  Op = "/"
	Quot Op = "div"
	Rem  Op = "%"
	Pmod Op = "pmod"
)

// Divides reports whether op's right operand is a divisor.
func (op Op) Divides() bool { return op != Add && op != Sub && op != Mul }

const ansiAdvice = "or set spark.sql.ansi.enabled to false."

// ByZero returns what a row function of op returns for a divisor of zero.
func (op Op) ByZero(mode cast.Mode) error {
	switch {
	case mode != cast.ANSI:
		return kernel.ErrNull
	case op == Rem || op == Pmod:
		return sparkerr.New("REMAINDER_BY_ZERO", "Remainder by zero. Use `try_mod` to get NULL instead, "+ansiAdvice)
	}
	return sparkerr.New("DIVIDE_BY_ZERO", "Division by zero. Use `try_divide` to get NULL instead, "+ansiAdvice)
}
