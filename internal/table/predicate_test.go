package table

import (
	"math"
	"testing"

	"github.com/iskra-data/iskra/internal/vector"
)

func TestMayMatch(t *testing.T) {
	fiveToNine, nan := Bounds{Min: int32(5), Max: int32(9), NoNulls: true}, math.NaN()
	floats, decimals := Bounds{Min: 0.0, Max: 1.0}, Bounds{Min: vector.Int128From(-2), Max: vector.Int128From(3)}
	for _, c := range []struct {
		bounds Bounds
		op     Op
		value  any
		want   bool
	}{
		{fiveToNine, In, int64(5), true}, {fiveToNine, In, int64(10), false},
		{fiveToNine, Less, int32(5), false}, {fiveToNine, LessOrEqual, int32(5), true},
		{fiveToNine, Greater, int32(9), false}, {fiveToNine, GreaterOrEqual, int32(9), true},
		{fiveToNine, IsNull, nil, false}, {fiveToNine, IsNotNull, nil, true},
		{Bounds{OnlyNulls: true}, In, int32(1), false}, {Bounds{}, In, int32(1), true},
		// The rows may hold a NaN, which is greater than every number.
		{floats, Greater, 2.0, true}, {floats, In, nan, true}, {floats, Less, nan, true}, {floats, In, 2.0, false},
		{floats, In, math.Copysign(0, -1), true}, {Bounds{Min: nan, Max: nan}, Less, 1.0, true},
		{decimals, Less, vector.Int128From(-2), false}, {decimals, In, vector.Int128From(-1), true},
		{Bounds{Min: "Berlin", Max: "Århus"}, In, "Zug", true},
	} {
		if got := (Predicate{Op: c.op, Values: []any{c.value}}).MayMatch(c.bounds); got != c.want {
			t.Errorf("%s %v within %+v: got %v", c.op, c.value, c.bounds, got)
		}
	}
}
