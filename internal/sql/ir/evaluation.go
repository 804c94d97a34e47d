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

// DecidingOperands returns the arguments of c whose nulls must keep argument i from being evaluated:
// in a + 1/b and in pow(a, 1/b), Spark does not divide where a is null.
// A mere overflow is not guarded against, as that would slow down all sums of products.
func DecidingOperands(c *Call, i int) (deciding []int) {
	from, to := 0, i
	switch f := c.Bound.Func; {
	case !Has(c.Args[i], MayReject) || Has(c, HasSubquery):
		return nil
	case f.Has(builtin.RightFirst):
		from, to = i+1, len(c.Args)
	case f.Has(builtin.LeftFirst):
	case !Has(c.Args[i], Varies) || f.Has(builtin.Inspects):
		return nil
	default:
		to = min(i, f.StoppingArgs())
	}
	for j := from; j < to; j++ {
		if c.Args[j].Facts().Nullable {
			deciding = append(deciding, j)
		}
	}
	return deciding
}

// SkipsArgument reports whether e leaves out its argument i on some rows.
func SkipsArgument(e Expr, i int) bool {
	c, ok := e.(*Call)
	return ok && (i > 0 && c.Bound.Func.Has(builtin.Lazy) || i < len(c.Args) && DecidingOperands(c, i) != nil)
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
