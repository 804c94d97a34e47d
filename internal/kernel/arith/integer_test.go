package arith

import (
	"math"
	"math/big"
	"testing"
)

func checkOverflows[T integer](t *testing.T, least T) {
	most := -(least + 1)
	root := T(math.Sqrt(float64(most)))
	values := []T{least, least + 1, least / 2, -root - 1, -2, -1, 0, 1, 2, root, root + 1, most / 2, most}
	for op, exact := range map[Op]func(z, x, y *big.Int) *big.Int{
		Add: (*big.Int).Add, Sub: (*big.Int).Sub, Mul: (*big.Int).Mul, Quot: (*big.Int).Quo, Rem: (*big.Int).Rem,
	} {
		for _, a := range values {
			for _, b := range values {
				if op.Divides() && b == 0 {
					continue
				}
				got, ok := wrapping[T](op)(a, b)
				want := exact(new(big.Int), big.NewInt(int64(a)), big.NewInt(int64(b)))
				if ok != (want.Cmp(big.NewInt(int64(got))) == 0) {
					t.Errorf("%d %s %d gives %d, %t", a, op, b, got, ok)
				}
			}
		}
	}
}

func TestOverflowIsReportedExactlyWhenTheResultWraps(t *testing.T) {
	checkOverflows[int8](t, math.MinInt8)
	checkOverflows[int16](t, math.MinInt16)
	checkOverflows[int32](t, math.MinInt32)
	checkOverflows[int64](t, math.MinInt64)
}
