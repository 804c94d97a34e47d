package number

import (
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

func TestDoublesComeBackFromText(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 10000 {
		double, float := math.Float64frombits(r.Uint64()), math.Float32frombits(r.Uint32())
		if got, ok := ParseDouble(string(AppendDouble(nil, double))); !ok || got != double && !math.IsNaN(double) {
			t.Fatalf("%v came back as %v", double, got)
		}
		if got, ok := ParseFloat(string(AppendFloat(nil, float))); !ok || got != float && !math.IsNaN(float64(float)) {
			t.Fatalf("%v came back as %v", float, got)
		}
	}
}

func TestParseIntAgreesWithStrconvAtTheLimits(t *testing.T) {
	for _, bits := range []int{8, 16, 32, 64} {
		for _, base := range []int64{1, -1, 2, 10} {
			for step := range int64(21) {
				n := new(big.Int).Lsh(big.NewInt(base), uint(bits-1))
				text := n.Add(n, big.NewInt(step-10)).String()
				want, err := strconv.ParseInt(text, 10, bits)
				if got, ok := ParseInt(text, bits); ok != (err == nil) || ok && got != want {
					t.Errorf("%s in %d bits gives %d, %t", text, bits, got, ok)
				}
			}
		}
	}
}

func TestDoubleToDecimalRoundsTheShortestForm(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 10000 {
		f := float64(r.Int64N(2e6)-1e6) / math.Pow10(r.IntN(8)) * math.Pow10(r.IntN(3)*r.IntN(8))
		to := types.Decimal{Precision: 38, Scale: r.IntN(8)}
		shortest, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'g', -1, 64))
		want, _ := new(big.Rat).SetString(shortest.FloatString(to.Scale))
		if got, ok := DoubleToDecimal(f, to); !ok || got.Text(to.Scale) != want.FloatString(to.Scale) {
			t.Fatalf("%v as %s is %s", f, to, got.Text(to.Scale))
		}
	}
}

func TestHugeExponentsCostNothing(t *testing.T) {
	to := types.Decimal{Precision: 10, Scale: 2}
	if n, err := ParseDecimal("1e-2000000000", to); err != nil || n != (vector.Int128{}) {
		t.Errorf("got %v, %v", n, err)
	}
	if _, err := ParseDecimal("1e2000000000", to); !errors.Is(err, ErrTooLong) {
		t.Errorf("got %v", err)
	}
}
