package builtin

import (
	"math"
	"sync"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/kernel/arith"
	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// keptScale is the scale that a result keeps even if its whole part then may not fit.
const keptScale = 6

// exactDecimalType returns the type of a op b if precision had no limit.
func exactDecimalType(op arith.Op, a, b types.Decimal) types.Decimal {
	aWhole, bWhole, scale := a.Precision-a.Scale, b.Precision-b.Scale, max(a.Scale, b.Scale)
	switch op {
	case arith.Add, arith.Sub:
		return types.Decimal{Precision: max(aWhole, bWhole) + 1 + scale, Scale: scale}
	case arith.Mul:
		return types.Decimal{Precision: a.Precision + b.Precision + 1, Scale: a.Scale + b.Scale}
	case arith.Div:
		scale = max(keptScale, a.Scale+b.Precision+1)
		return types.Decimal{Precision: aWhole + b.Scale + scale, Scale: scale}
	case arith.Quot:
		return types.Decimal{Precision: max(1, aWhole+b.Scale)}
	case arith.Rem, arith.Pmod:
	}
	return types.Decimal{Precision: min(aWhole, bWhole) + scale, Scale: scale}
}

// boundedDecimalType cuts an exact type down to 38 digits.
func boundedDecimalType(c *Call, op arith.Op, t types.Decimal) types.Decimal {
	const most = types.MaxPrecision
	whole := t.Precision - t.Scale
	switch {
	case t.Precision <= most:
		return t
	case conf.AllowPrecisionLoss.In(c.Conf):
		return types.Decimal{Precision: most, Scale: max(most-whole, min(t.Scale, keptScale))}
	}
	scale := min(t.Scale, most)
	if excess := min(whole, most) + scale - most; op == arith.Div && excess > 0 {
		scale -= excess/2 + 1
	}
	return types.Decimal{Precision: most, Scale: scale}
}

func lowerDecimalArithmetic(c *Call, op arith.Op) ducksql.Expr {
	a, b, mode := c.Args[0].Type.(types.Decimal), c.Args[1].Type.(types.Decimal), castMode(c)
	exact := exactDecimalType(op, a, b)
	t := boundedDecimalType(c, op, exact)
	var native bool
	switch op {
	case arith.Add, arith.Sub:
		// With nothing to round, DuckDB's answer is exact, or an overflow that ANSI mode raises too.
		native = t == exact || t.Scale == a.Scale && t.Scale == b.Scale && mode == cast.ANSI
	case arith.Mul:
		// Past this DuckDB overflows unless an operand is widened, and that cast alone is slower than the kernel.
		native = a.Precision+b.Precision <= arith.NarrowDigits
	case arith.Div:
		if factor := reciprocal(c.SQL(1), t.Scale-a.Scale); factor != nil && t == exact &&
			a.Precision+factor.Type.(types.Decimal).Precision <= arith.NarrowDigits {
			return ducksql.T("$1 * $2", c.SQL(0), factor)
		}
	case arith.Quot, arith.Rem, arith.Pmod:
	}
	if native {
		return c.T("$1 " + string(op) + " $2")
	}
	if op != arith.Mul || t != exact {
		return c.Kernel(arith.Decimal(op, a, b, t, mode))
	}
	args, stored := c.AllSQL(), [2]types.Decimal{a, b}
	for i, arg := range c.Args {
		// The kernel takes a bigint as it takes a narrow decimal, and DuckDB's cast to 128 bits is slow.
		if widened, ok := arg.SQL.(*ducksql.Cast); ok && arg.From == types.Long {
			args[i], stored[i] = widened.Input, types.Decimal{Precision: arith.NarrowDigits}
		}
	}
	product := &ducksql.KernelFunc{Name: string(op), Run: arith.Decimal(op, stored[0], stored[1], t, mode), Result: t}
	shared, _ := exactProducts.LoadOrStore([3]types.Decimal{stored[0], stored[1], t}, product)
	return &ducksql.Kernel{KernelFunc: shared.(*ducksql.KernelFunc), Args: args}
}

// reciprocal returns 1/e at the given scale, if e is a constant such as 2 or 100 for which that is exact, or else nil.
func reciprocal(e ducksql.Expr, scale int) *ducksql.Literal {
	l, ok := e.(*ducksql.Literal)
	if !ok || l.Value == nil {
		return nil
	}
	divisor, fits := l.Value.(vector.Int128).Int64()
	digits := scale + l.Type.(types.Decimal).Scale
	if !fits || divisor <= 0 || scale < 0 || digits >= arith.NarrowDigits {
		return nil
	}
	one := int64(math.Pow10(digits))
	if one%divisor != 0 {
		return nil
	}
	value := vector.Int128{Lo: uint64(one / divisor)}
	return &ducksql.Literal{Type: types.Decimal{Precision: max(scale, decimal.Digits(value)), Scale: scale}, Value: value}
}

// exactProducts holds one kernel for each pair of types whose product cannot fail, so that DuckDB
// sees two equal products as one and computes it once.
var exactProducts sync.Map
