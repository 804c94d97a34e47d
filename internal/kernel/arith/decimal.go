package arith

import (
	"math/bits"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// NarrowDigits is the most digits of a decimal that is stored in 64 bits.
const NarrowDigits = 18

var decimalOps = map[Op]decimal.Op{
	Add: decimal.Add, Sub: decimal.Sub, Mul: decimal.Mul, Div: decimal.Div,
	Quot: decimal.Quot, Rem: decimal.Rem, Pmod: decimal.Pmod,
}

// Decimal returns the kernel of op on decimals of the types a and b, with a result of type t.
// For Quot it gives the low 64 bits of that result as a bigint.
func Decimal(op Op, a, b, t types.Decimal, mode cast.Mode) kernel.Func {
	apply, divides := decimalOps[op], op.Divides()
	row := func(x, y vector.Int128) (vector.Int128, error) {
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
	}
	if op == Mul && t.Scale == a.Scale+b.Scale {
		return product(a, b, kernel.Try2(row))
	}
	if shift := t.Scale + b.Scale - a.Scale; op == Div &&
		max(a.Precision, b.Precision) <= NarrowDigits && 0 <= shift && shift <= NarrowDigits {
		return narrowQuotient(shift, t, kernel.Try2(row))
	}
	return kernel.Try2(row)
}

// narrowQuotient divides a batch in one tight loop if each dividend, times ten to the power of shift, still fits 63 bits.
//
//go:noinline
func narrowQuotient(shift int, t types.Decimal, general kernel.Func) kernel.Func {
	factor := int64(decimal.Pow10(shift).Lo)
	limit := int64(decimal.Pow10(min(t.Precision, NarrowDigits)).Lo-1) / factor
	return func(args []*vector.Vector, out *vector.Vector) error {
		x, y, results := vector.Slice[int64](args[0]), vector.Slice[int64](args[1]), vector.Output[vector.Int128](out)
		out.InheritNulls(args[0])
		out.InheritNulls(args[1])
		for i := range out.Present() {
			dividend, divisor := max(x[i], -x[i]), max(y[i], -y[i])
			if dividend > limit || divisor == 0 {
				return general(args, out)
			}
			size, sign := int64(uint64(dividend*factor+divisor/2)/uint64(divisor)), (x[i]^y[i])>>63
			results[i] = vector.Int128From((size ^ sign) - sign)
		}
		vector.Commit(out, results)
		return nil
	}
}

// product multiplies a batch in one tight loop if all its values fit 64 bits, as most do whatever
// their type. Two such have a product of at most 38 digits.
//
//go:noinline
func product(a, b types.Decimal, general kernel.Func) kernel.Func {
	narrow := 1
	if b.Precision > a.Precision {
		narrow = 0
	}
	switch {
	case min(a.Precision, b.Precision) > NarrowDigits:
		return general
	case max(a.Precision, b.Precision) <= NarrowDigits:
		return func(args []*vector.Vector, out *vector.Vector) error {
			results := vector.Output[vector.Int128](out)
			multiplyNarrow(results, vector.Slice[int64](args[0]), vector.Slice[int64](args[1]))
			return commit(args, out, results)
		}
	}
	return func(args []*vector.Vector, out *vector.Vector) error {
		results := vector.Output[vector.Int128](out)
		if !multiplyWide(results, vector.Slice[vector.Int128](args[1-narrow]), vector.Slice[int64](args[narrow])) {
			return general(args, out)
		}
		return commit(args, out, results)
	}
}

func commit(args []*vector.Vector, out *vector.Vector, results []vector.Int128) error {
	out.InheritNulls(args[0])
	out.InheritNulls(args[1])
	vector.Commit(out, results)
	return nil
}

func multiplyNarrow(results []vector.Int128, x, y []int64) {
	x, y = x[:len(results)], y[:len(results)]
	for i := range results {
		results[i] = multiply(x[i], y[i])
	}
}

// multiplyWide reports whether each of x fits 64 bits. If not, the results are of no use.
func multiplyWide(results, x []vector.Int128, y []int64) bool {
	x, y = x[:len(results)], y[:len(results)]
	var excess int64
	for i := range results {
		low := int64(x[i].Lo)
		excess |= x[i].Hi ^ low>>63
		results[i] = multiply(low, y[i])
	}
	return excess == 0
}

// multiply returns the full product of two signed integers.
func multiply(x, y int64) vector.Int128 {
	hi, lo := bits.Mul64(uint64(x), uint64(y))
	return vector.Int128{Lo: lo, Hi: int64(hi) - x>>63&y - y>>63&x}
}

// NegatedDigits is the most significant digits that Spark keeps when it negates a decimal.
const NegatedDigits = 34

// NegateDecimal is [Negate] for a decimal type of more than NegatedDigits.
func NegateDecimal(t types.Decimal, abs bool) kernel.Func {
	return kernel.Try1(func(n vector.Int128) (vector.Int128, error) {
		switch {
		case abs && decimal.Sign(n) >= 0:
			return n, nil
		case decimal.Fits(n, NegatedDigits):
			return decimal.Neg(n), nil
		}
		rounded, ok := decimal.Round(decimal.Neg(n), t.Scale, t.Scale+NegatedDigits-decimal.Digits(n), decimal.HalfEven, t)
		if !ok {
			return n, sparkerr.New("NUMERIC_VALUE_OUT_OF_RANGE.WITHOUT_SUGGESTION",
				"-(%s), rounded to %d digits, does not fit %s.", n.Text(t.Scale), NegatedDigits, types.SQL(t))
		}
		return rounded, nil
	})
}
