// Package decimal is exact arithmetic on decimals of up to 38 digits.
//
// A value is an unscaled [vector.Int128] together with a scale. An operation takes the type of its
// result, rounds half up to it as Spark does, and reports whether the result fits. None allocates.
package decimal

import (
	"cmp"
	"math/bits"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Pow10 returns 10^n, for n from 0 to 38.
func Pow10(n int) vector.Int128 { return vector.Int128{Lo: powers[n][0], Hi: int64(powers[n][1])} }

// Neg returns -n.
func Neg(n vector.Int128) vector.Int128 {
	lo, borrow := bits.Sub64(0, n.Lo, 0)
	return vector.Int128{Lo: lo, Hi: -n.Hi - int64(borrow)}
}

// Abs returns the magnitude of n.
func Abs(n vector.Int128) vector.Int128 {
	if n.Hi < 0 {
		return Neg(n)
	}
	return n
}

// Cmp returns -1, 0 or 1 as a is less than, equal to or greater than b.
func Cmp(a, b vector.Int128) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}

// Sign returns -1, 0 or 1.
func Sign(n vector.Int128) int { return Cmp(n, vector.Int128{}) }

// Fits reports whether n has at most precision digits.
func Fits(n vector.Int128, precision int) bool {
	n, limit := Abs(n), &powers[precision]
	return uint64(n.Hi) < limit[1] || uint64(n.Hi) == limit[1] && n.Lo < limit[0]
}

// Digits returns the number of digits in n, which is 1 for zero.
func Digits(n vector.Int128) int {
	digits := 1
	for !Fits(n, digits) && digits <= types.MaxPrecision {
		digits++
	}
	return digits
}

// MulAdd returns n*factor + term, modulo 2^128.
func MulAdd(n vector.Int128, factor, term uint64) vector.Int128 {
	hi, lo := bits.Mul64(n.Lo, factor)
	lo, carry := bits.Add64(lo, term, 0)
	return vector.Int128{Lo: lo, Hi: int64(uint64(n.Hi)*factor + hi + carry)}
}

// Rounding says what becomes of the digits that are dropped.
type Rounding uint8

// The rounding modes, under Java's names.
const (
	HalfUp Rounding = iota // ties go away from zero
	HalfEven
	Down // towards zero
	Floor
	Ceiling
)

// Rescale converts n, which has the given scale, to the type t.
func Rescale(n vector.Int128, scale int, t types.Decimal) (vector.Int128, bool) {
	return widen(n).fit(scale, t)
}

// Round rounds n to the given number of places after the point, and converts it to the type t.
// With negative places it rounds to tens, hundreds and so on.
func Round(n vector.Int128, scale, places int, mode Rounding, t types.Decimal) (vector.Int128, bool) {
	if places >= scale {
		return Rescale(n, scale, t)
	}
	// Further left than this, the result is zero or an overflow all the same.
	places = max(places, -types.MaxPrecision-1)
	return widen(n).divide(&powers[scale-places], mode).fit(places, t)
}

// Truncate returns the whole part of n.
func Truncate(n vector.Int128, scale int) vector.Int128 {
	if small, fits := n.Int64(); fits && scale <= 18 {
		return vector.Int128From(small / int64(powers[scale][0]))
	}
	return widen(n).divide(&powers[scale], Down).narrow()
}
