package ir

import (
	"iter"
	"slices"

	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/types"
)

// This file says which parts of an expression Spark evaluates on every row, and which only on some.

// AlwaysRead yields the columns that e reads on every row. In CASE WHEN a THEN b END, that is only a.
func AlwaysRead(e Expr) iter.Seq[*Ref] {
	return func(yield func(*Ref) bool) { yieldAlwaysRead(e, yield) }
}

func yieldAlwaysRead(e Expr, yield func(*Ref) bool) (more bool) {
	var args []Expr
	switch e := e.(type) {
	case *Ref:
		return yield(e)
	case *UDF:
		args = e.Args
	case *Call:
		switch {
		case e.Filter != nil:
		case e.Bound.Func.Has(builtin.Lazy):
			args = e.Args[:1]
		default:
			args = e.Args
		}
	default:
	}
	return !slices.ContainsFunc(args, func(arg Expr) bool { return !yieldAlwaysRead(arg, yield) })
}

// DecidingOperand returns the operand of c whose nulls must keep the other from being evaluated:
// in a + 1/b, Spark does not divide where a is null.
// A mere overflow is not guarded against, as that would slow down all sums of products.
func DecidingOperand(c *Call) (index int, decides bool) {
	f := c.Bound.Func
	if len(c.Args) != 2 || !f.Has(builtin.LeftFirst|builtin.RightFirst) || Has(c, HasSubquery) {
		return 0, false
	}
	if f.Has(builtin.RightFirst) {
		index = 1
	}
	return index, c.Args[index].Facts().Nullable && Has(c.Args[1-index], MayReject)
}

// SkipsArgument reports whether e leaves out its argument i on some rows.
func SkipsArgument(e Expr, i int) bool {
	c, ok := e.(*Call)
	if !ok {
		return false
	}
	first, decides := DecidingOperand(c)
	return i != first && (decides || c.Bound.Func.Has(builtin.Lazy))
}

// IsRiskyCondition reports whether e is a constant condition that may raise an error, such as 1/0 > 1.
func IsRiskyCondition(e Expr) bool {
	if Has(e, Varies) || TypeOf(e) != types.Boolean {
		return false
	}
	for node := range Walk(e) {
		if c, ok := node.(*Call); ok && !c.Bound.Safe {
			if _, known := Constant(c); !known {
				return true
			}
		}
	}
	return false
}
