package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortAgreesWithComparison(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	special := []float64{math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), 0, math.Copysign(0, -1), 1}
	for name, draw := range map[string]func() float64{
		"any bits":     func() float64 { return math.Float64frombits(r.Uint64()) },
		"few integers": func() float64 { return float64(r.IntN(50) - 25) },
		"special":      func() float64 { return special[r.IntN(len(special))] },
		"two clusters": func() float64 { return float64(r.IntN(2)*2-1) * (1 + r.Float64()*1e-9) },
	} {
		values, keys := make([]float64, 5000), make([]sortKey, 5000)
		for i := range values {
			values[i] = draw()
			keys[i] = keyOf(values[i])
		}
		sortValues(values)
		new(workspace).sort(keys)
		if !slices.EqualFunc(keys, values, func(k sortKey, x float64) bool {
			return math.Float64bits(k.value()) == math.Float64bits(x) || math.IsNaN(k.value()) && math.IsNaN(x)
		}) {
			t.Errorf("%s are out of order", name)
		}
	}
}

func TestMergedSummariesKeepTheErrorAndStaySmall(t *testing.T) {
	const n = 900_000
	shuffled := rand.New(rand.NewPCG(3, 4)).Perm(n)
	for name, rankAt := range map[string]func(int) int{
		"ascending":  func(i int) int { return i },
		"descending": func(i int) int { return n - 1 - i },
		"shuffled":   func(i int) int { return shuffled[i] },
	} {
		for _, accuracy := range []int64{10, 1000, 10_000} {
			parts := []Summary{{Accuracy: accuracy}, {Accuracy: accuracy}, {Accuracy: accuracy}}
			for i := range n {
				parts[i/122_880%len(parts)].Add([]float64{float64(rankAt(i) + 1)}, true)
			}
			all := &parts[0]
			all.Merge(&parts[1], true)
			all.Merge(&parts[2], true)
			if all.Size() > 4*n {
				t.Errorf("%s, accuracy %d: the summary takes %d bytes", name, accuracy, all.Size())
			}
			all.Query(func(quantile func(float64) float64) {
				for i := range 201 {
					p := float64(i) / 200
					if got := quantile(p); math.Abs(got-p*n) > n/float64(accuracy)+1 {
						t.Errorf("%s, accuracy %d: the rank at %v is %v", name, accuracy, p, got)
					}
				}
			})
		}
	}
}
