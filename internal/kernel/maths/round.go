// Package maths holds the math functions for which neither DuckDB nor Go gives Spark's answer.
package maths

import (
	"bytes"
	"math"
	"strconv"

	"github.com/iskra-data/iskra/internal/kernel/number"
)

// Round rounds the shortest decimal text of x to the given number of places, so that 1.005
// gives 1.01 although the double is just below the tie.
func Round(x float64, places int, halfEven bool) float64 {
	// Powers of ten are exact up to 1e22, so away from a tie one correctly rounded step gives the result.
	if -22 <= places && places <= 22 {
		power := math.Pow10(max(places, -places))
		scaled := float64(x * power)
		if places < 0 {
			scaled = x / power
		}
		whole := math.RoundToEven(scaled)
		switch {
		case !(0.5-math.Abs(scaled-whole) > math.Abs(scaled)*0x1p-50):
		case whole == 0:
			return 0 // never -0.0
		case places < 0:
			return whole * power
		default:
			return whole / power
		}
	}
	return roundDigits(x, places, halfEven)
}

func roundDigits(x float64, places int, halfEven bool) float64 {
	if x == 0 {
		return 0
	}
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return x
	}
	var buf [32]byte
	digits, exponentText, _ := bytes.Cut(strconv.AppendFloat(buf[:0], math.Abs(x), 'e', -1, 64), []byte("e"))
	if len(digits) > 1 {
		digits[1] = digits[0] // over the point
		digits = digits[1:]
	}
	exponent, _ := strconv.Atoi(string(exponentText))
	keep := exponent + 1 + places
	if keep >= len(digits) {
		return x
	}
	if keep < 0 {
		return 0
	}
	var whole uint64
	for _, digit := range digits[:keep] {
		whole = whole*10 + uint64(digit-'0')
	}
	if tie := digits[keep] == '5' && keep+1 == len(digits); digits[keep] >= '5' && (!tie || !halfEven || whole%2 == 1) {
		whole++
	}
	if whole == 0 {
		return 0
	}
	text := strconv.AppendInt(append(strconv.AppendUint(buf[:0], whole, 10), 'e'), int64(-places), 10)
	rounded, _ := strconv.ParseFloat(string(text), 64) // infinite on overflow, as in Java
	return math.Copysign(rounded, x)
}

// RoundInt rounds n to a multiple of 10^zeros. Where that does not fit, it returns the low 64 bits and false.
func RoundInt(n int64, zeros int, halfEven bool) (int64, bool) {
	if zeros > 19 {
		return 0, true
	}
	unit, magnitude := uint64(math.Pow10(zeros)), uint64(max(n, -n))
	units, rest := magnitude/unit, magnitude%unit
	if rest > unit/2 || rest == unit/2 && (!halfEven || units%2 == 1) {
		units++
	}
	rounded := int64(units * unit)
	if n < 0 {
		return -rounded, rounded >= 0
	}
	return rounded, rounded >= 0
}

// Truncate is Java's conversion to long: NaN gives 0, and what is out of range the nearest end.
func Truncate(x float64) int64 {
	switch {
	case math.Abs(x) < 0x1p63:
		return int64(x)
	case x > 0:
		return math.MaxInt64
	case x < 0:
		return math.MinInt64
	}
	return 0
}

// RoundAll is Round for each of values.
func RoundAll(results, values []float64, places int, halfEven bool) {
	power, quick := math.Pow10(places), 0 <= places && places <= 22 && !halfEven
	for i, x := range values {
		if whole, ok := number.RoundScaled(x, power); ok && quick {
			results[i] = whole/power + 0 // never -0.0
		} else {
			results[i] = Round(x, places, halfEven)
		}
	}
}

// FloorAll and CeilAll give longs, as Spark does.
func FloorAll(results []int64, values []float64) {
	for i, x := range values {
		results[i] = Truncate(math.Floor(x))
	}
}

func CeilAll(results []int64, values []float64) {
	for i, x := range values {
		results[i] = Truncate(math.Ceil(x))
	}
}
