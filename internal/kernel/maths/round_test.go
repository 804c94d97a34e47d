package maths

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestRoundAgreesWithExactArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		// Few digits make ties common.
		digits := random.Int64N(int64(math.Pow10(1+random.IntN(17)))) * (1 - 2*random.Int64N(2))
		exponent := random.IntN(40) - 25
		x, _ := strconv.ParseFloat(strconv.FormatInt(digits, 10)+"e"+strconv.Itoa(exponent), 64)
		places := -exponent - random.IntN(5) + 1

		exact, _ := new(big.Rat).SetString(strconv.FormatFloat(x, 'e', -1, 64))
		power, _ := new(big.Rat).SetString("1e" + strconv.Itoa(places))
		exact.SetString(exact.Mul(exact, power).FloatString(0)) // rounds ties away from zero
		want, _ := exact.Quo(exact, power).Float64()

		if got := Round(x, places, false); math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("Round(%v, %d) = %v, want %v", x, places, got, want)
		}
	}
}

func TestHypotIsExactOnWholeTriangles(t *testing.T) {
	for m := 2.0; m < 80; m++ {
		for n := 1.0; n < m; n++ {
			if got := Hypot(m*m-n*n, 2*m*n); got != m*m+n*n {
				t.Fatalf("Hypot(%v, %v) = %v", m*m-n*n, 2*m*n, got)
			}
		}
	}
}
