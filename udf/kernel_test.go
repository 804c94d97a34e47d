package udf

import (
	"database/sql"
	"math"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// oneBatch returns a run of f on a full batch, in which every nullEvery-th row is null.
func oneBatch(tb testing.TB, f iskra.Function, arg any, nullEvery int) func() {
	declared, err := opaque.Function(f).Plan()
	if err != nil {
		tb.Fatal(err)
	}
	kernel, err := declared.Bind([]types.Type{declared.Params[0]})
	if err != nil {
		tb.Fatal(err)
	}
	in, out := []*vector.Vector{vector.New(declared.Params[0], vector.MaxRows)}, vector.New(declared.Result, vector.MaxRows)
	for i := range vector.MaxRows {
		in[0].Set(i, arg)
		if (i+1)%nullEvery == 0 {
			in[0].SetNull(i)
		}
	}
	return func() {
		if err := kernel(in, out); err != nil {
			tb.Fatal(err)
		}
	}
}

func TestNoAllocationPerRow(t *testing.T) {
	for name, run := range map[string]func(){
		"double":     oneBatch(t, Of1(math.Erf), 0.5, math.MaxInt),
		"with nulls": oneBatch(t, Of1(math.Erf), 0.5, 3),
		"unsigned":   oneBatch(t, Of1(func(n uint32) uint32 { return n }), int64(1), 3),
		"sql.Null":   oneBatch(t, Of1(func(s sql.Null[string]) sql.Null[string] { return s }), "a string that is not inline", 3),
		"string":     oneBatch(t, Of1(strings.TrimSpace), "a string that is not inline", math.MaxInt),
	} {
		if n := testing.AllocsPerRun(10, run); n > vector.MaxRows/50 {
			t.Errorf("%s: %v allocations for a batch", name, n)
		}
	}
}

func normalCDF(x float64) float64 { return 0.5 * math.Erfc(-x/math.Sqrt2) }

func BenchmarkNormalCDF(b *testing.B) {
	in, out := make([]float64, vector.MaxRows), make([]float64, vector.MaxRows)
	for i := range in {
		in[i] = 0.5
	}
	for name, run := range map[string]func(){
		"kernel": oneBatch(b, Of1(normalCDF), 0.5, math.MaxInt),
		"loop": func() {
			for i, x := range in {
				out[i] = normalCDF(x)
			}
		},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run()
			}
		})
	}
}
