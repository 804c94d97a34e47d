package decimal

import (
	"math/bits"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Op is the form of each operator: two operands with their scales, and the result's type.
// A divisor must not be zero.
type Op func(a vector.Int128, aScale int, b vector.Int128, bScale int, t types.Decimal) (vector.Int128, bool)

// align brings a and b to the larger of their scales. At most 76 digits come of that.
func align(a vector.Int128, aScale int, b vector.Int128, bScale int) (x, y wide, scale int) {
	scale = max(aScale, bScale)
	x, _ = widen(a).shifted(scale - aScale)
	y, _ = widen(b).shifted(scale - bScale)
	return x, y, scale
}

// Add returns a + b.
func Add(a vector.Int128, aScale int, b vector.Int128, bScale int, t types.Decimal) (vector.Int128, bool) {
	x, y, scale := align(a, aScale, b, bScale)
	return x.plus(y).fit(scale, t)
}

// Sub returns a - b.
func Sub(a vector.Int128, aScale int, b vector.Int128, bScale int, t types.Decimal) (vector.Int128, bool) {
	return Add(a, aScale, Neg(b), bScale, t)
}

// Mul returns a * b.
func Mul(a vector.Int128, aScale int, b vector.Int128, bScale int, t types.Decimal) (vector.Int128, bool) {
	x, y := widen(a), widen(b)
	if x.size[1]|y.size[1] == 0 {
		x.size[1], x.size[0] = bits.Mul64(x.size[0], y.size[0])
	} else {
		x.size.Mul(&x.size, &y.size)
	}
	x.negative = x.negative != y.negative
	return x.fit(aScale+bScale, t)
}

// Div returns a / b.
func Div(a vector.Int128, aScale int, b vector.Int128, bScale int, t types.Decimal) (vector.Int128, bool) {
	shift := t.Scale + bScale - aScale
	if q, ok := smallQuotient(a, b, shift); ok {
		return q, Fits(q, t.Precision)
	}
	return quotient(a, b, shift, HalfUp, t)
}

// smallQuotient is quotient for the usual case, in which each of a, b and 10^shift fits 64 bits.
func smallQuotient(a, b vector.Int128, shift int) (vector.Int128, bool) {
	x, xFits := a.Int64()
	y, yFits := b.Int64()
	if !xFits || !yFits || shift < 0 || shift > 18 {
		return vector.Int128{}, false
	}
	size := func(n int64) uint64 { return uint64(max(n, -n)) }
	hi, lo := bits.Mul64(size(x), powers[shift][0])
	var qHi uint64
	if hi >= size(y) {
		qHi, hi = hi/size(y), hi%size(y)
	}
	qLo, rest := bits.Div64(hi, lo, size(y))
	if rest >= size(y)-rest {
		var carry uint64
		qLo, carry = bits.Add64(qLo, 1, 0)
		qHi += carry
	}
	q := vector.Int128{Lo: qLo, Hi: int64(qHi)}
	if x^y < 0 {
		q = Neg(q)
	}
	return q, true
}

// Quot returns the whole part of a / b, for a type t of scale 0.
func Quot(a vector.Int128, aScale int, b vector.Int128, bScale int, t types.Decimal) (vector.Int128, bool) {
	return quotient(a, b, bScale-aScale, Down, t)
}

func quotient(a, b vector.Int128, shift int, mode Rounding, t types.Decimal) (vector.Int128, bool) {
	// A dividend past 256 bits has 78 digits, and so a quotient of more than 38.
	x, ok := widen(a).shifted(max(shift, 0))
	y, _ := widen(b).shifted(max(-shift, 0))
	x.negative = x.negative != y.negative
	q := x.divide(&y.size, mode)
	return q.narrow(), ok && q.size.Lt(&powers[t.Precision])
}

// Rem returns the remainder of a / b, which has the sign of a.
func Rem(a vector.Int128, aScale int, b vector.Int128, bScale int, t types.Decimal) (vector.Int128, bool) {
	x, y, scale := align(a, aScale, b, bScale)
	x.size.Mod(&x.size, &y.size)
	return x.fit(scale, t)
}

// Pmod is Rem, except that a negative remainder r becomes (r + b) % b.
func Pmod(a vector.Int128, aScale int, b vector.Int128, bScale int, t types.Decimal) (vector.Int128, bool) {
	x, y, scale := align(a, aScale, b, bScale)
	x.size.Mod(&x.size, &y.size)
	if x.negative && !y.negative && !x.size.IsZero() {
		x = x.plus(y)
	}
	return x.fit(scale, t)
}
