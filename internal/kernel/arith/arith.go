// Package arith holds the kernels of the arithmetic operators, for where DuckDB would
// round, overflow or divide by zero otherwise than Spark does.
package arith

import (
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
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

var decimalOps = map[Op]decimal.Op{
	Add: decimal.Add, Sub: decimal.Sub, Mul: decimal.Mul, Div: decimal.Div,
	Quot: decimal.Quot, Rem: decimal.Rem, Pmod: decimal.Pmod,
}

// Decimal returns the kernel of op on decimals of the types a and b, with a result of type t.
// For Quot it gives the low 64 bits of that result as a bigint.
func Decimal(op Op, a, b, t types.Decimal, mode cast.Mode) kernel.Func {
	apply, divides := decimalOps[op], op.Divides()
	return kernel.Try2(func(x, y vector.Int128) (vector.Int128, error) {
		if divides && y == (vector.Int128{}) {
			return y, op.ByZero(mode)
		}
		n, ok := apply(x, a.Scale, y, b.Scale, t)
		switch {
		case ok:
			return n, nil
		case mode != cast.ANSI:
			return n, kernel.ErrNull
		}
		return n, sparkerr.New("NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION",
			"%s %s %s does not fit %s. To get NULL instead, use a try_ function "+ansiAdvice,
			x.Text(a.Scale), op, y.Text(b.Scale), types.SQL(t))
	})
}
