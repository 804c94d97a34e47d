package decimal

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

func randomType(r *rand.Rand) types.Decimal {
	precision := 1 + r.IntN(types.MaxPrecision)
	return types.Decimal{Precision: precision, Scale: r.IntN(precision + 1)}
}

// randomValue favours the digits 0, 5 and 9, which make ties and carries.
func randomValue(r *rand.Rand) (n vector.Int128, scale int) {
	t := randomType(r)
	for range t.Precision {
		n = MulAdd(n, 10, []uint64{0, 0, 5, 9, r.Uint64N(10)}[r.IntN(5)])
	}
	if r.IntN(2) == 0 {
		n = Neg(n)
	}
	return n, t.Scale
}

func rat(n vector.Int128, scale int) *big.Rat {
	return new(big.Rat).SetFrac(n.Big(), Pow10(scale).Big())
}

func whole(x *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Quo(x.Num(), x.Denom())) }

func remainder(x, y *big.Rat) *big.Rat {
	q := whole(new(big.Rat).Quo(x, y))
	return q.Sub(x, q.Mul(q, y))
}

func TestOperatorsAgreeWithBigRat(t *testing.T) {
	cases := []struct {
		name  string
		op    Op
		exact func(z, x, y *big.Rat) *big.Rat
	}{
		{"add", Add, (*big.Rat).Add}, {"sub", Sub, (*big.Rat).Sub}, {"mul", Mul, (*big.Rat).Mul}, {"div", Div, (*big.Rat).Quo},
		{"quot", Quot, func(z, x, y *big.Rat) *big.Rat { return whole(z.Quo(x, y)) }},
		{"rem", Rem, func(_, x, y *big.Rat) *big.Rat { return remainder(x, y) }},
		{"pmod", Pmod, func(z, x, y *big.Rat) *big.Rat {
			if r := remainder(x, y); r.Sign() < 0 {
				return remainder(z.Add(r, y), y)
			}
			return remainder(x, y)
		}},
	}
	r := rand.New(rand.NewPCG(1, 2))
	for _, c := range cases {
		for range 3000 {
			a, aScale := randomValue(r)
			b, bScale := randomValue(r)
			to := randomType(r)
			if c.name == "quot" {
				to.Scale = 0
			}
			if Sign(b) == 0 {
				continue
			}
			// FloatString rounds half away from zero.
			want, _ := new(big.Rat).SetString(c.exact(new(big.Rat), rat(a, aScale), rat(b, bScale)).FloatString(to.Scale))
			fits := new(big.Rat).Abs(want).Cmp(rat(Pow10(to.Precision), to.Scale)) < 0
			if got, ok := c.op(a, aScale, b, bScale, to); ok != fits || ok && rat(got, to.Scale).Cmp(want) != 0 {
				t.Fatalf("%s(%s, %s) as %s = %s, %t; want %s, %t",
					c.name, a.Text(aScale), b.Text(bScale), to, got.Text(to.Scale), ok, want.FloatString(to.Scale), fits)
			}
		}
	}
}

func TestConversionsAgreeWithBigRat(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		n, scale := randomValue(r)
		x := rat(n, scale)
		double, _ := x.Float64()
		float, _ := x.Float32()
		text := string(Append([]byte("x"), n, scale)[1:])
		if text != x.FloatString(scale) || Float64(n, scale) != double || Float32(n, scale) != float {
			t.Fatalf("%s gives %s, %v and %v", x.FloatString(scale), text, Float64(n, scale), Float32(n, scale))
		}
	}
}

func TestRoundingModes(t *testing.T) {
	inputs := []int64{-35, -25, -21, 0, 21, 25, 35}
	for mode, wants := range map[Rounding][]int64{
		HalfUp: {-4, -3, -2, 0, 2, 3, 4}, HalfEven: {-4, -2, -2, 0, 2, 2, 4}, Down: {-3, -2, -2, 0, 2, 2, 3},
		Floor: {-4, -3, -3, 0, 2, 2, 3}, Ceiling: {-3, -2, -2, 0, 3, 3, 4},
	} {
		for i, n := range inputs {
			got, ok := Round(vector.Int128From(n), 0, -1, mode, types.Decimal{Precision: 2})
			if !ok || got != vector.Int128From(10*wants[i]) {
				t.Errorf("mode %d rounds %d to %s, want %d0", mode, n, got.Text(0), wants[i])
			}
		}
	}
}

func TestArithmeticDoesNotAllocate(t *testing.T) {
	a, b, to := Pow10(37), MulAdd(Pow10(30), 3, 1), types.Decimal{Precision: 38, Scale: 6}
	for _, op := range []Op{Add, Mul, Div, Rem} {
		if n := testing.AllocsPerRun(10, func() { op(a, 18, b, 20, to) }); n != 0 {
			t.Errorf("%v allocations", n)
		}
	}
}
