package number

import (
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/iskra-data/iskra/internal/kernel/decimal"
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

func TestShortDoublesAreExact(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20000 {
		text := strconv.FormatFloat(random.NormFloat64()*1000, 'f', random.IntN(10), 64)
		want, _ := strconv.ParseFloat(text, 64)
		if got, ok := ParseJavaFloat(text, 64); !ok || got != want {
			t.Fatalf("%s is read as %v", text, got)
		}
	}
}

func TestQuickPrintingAgreesWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 50000 {
		n, scale := int64(random.Uint64())>>random.IntN(64), 1+random.IntN(8)
		if got := string(AppendInt(nil, n)); got != strconv.FormatInt(n, 10) {
			t.Fatalf("%d is printed as %s", n, got)
		}
		if got, want := string(AppendScaled(nil, n, scale)), string(decimal.Append(nil, vector.Int128From(n), scale)); got != want {
			t.Fatalf("%s is printed as %s", want, got)
		}
		f := float64(n) / math.Pow10(random.IntN(12))
		if got, want := string(AppendDouble(nil, f)), string(appendFloat(nil, f, 64)); got != want {
			t.Fatalf("%s is printed as %s", want, got)
		}
	}
}

// Prices with one more digit than the type has are ties a tenth of the time.
func TestDoubleToDecimalAtTies(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 50000 {
		to := types.Decimal{Precision: 30, Scale: random.IntN(6)}
		f := float64(int64(random.Uint64())>>(20+random.IntN(44))) / math.Pow10(to.Scale+1)
		f = []float64{f, math.Nextafter(f, 0), math.Nextafter(f, math.Inf(1))}[random.IntN(3)]
		want, _ := ParseDecimal(strconv.FormatFloat(f, 'e', -1, 64), to)
		if got, ok := DoubleToDecimal(f, to); !ok || got != want {
			t.Fatalf("%v as %v is %v, want %v", f, to, got, want)
		}
	}
}
