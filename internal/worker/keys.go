package worker

import (
	"cmp"

	"github.com/iskra-data/iskra/internal/coerce"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// markChanges sets changed[i] where row i of v is another key than the row before.
func markChanges(v *vector.Vector, changed []bool) {
	switch {
	case v.Type == types.String || v.Type == types.Binary:
		mark(v, vector.Slice[string](v), changed)
	case coerce.IsIntegral(v.Type) || coerce.IsDatetime(v.Type):
		mark(v, vector.Slice[int64](v), changed)
	default:
		for i := 1; i < v.Len; i++ {
			changed[i] = changed[i] || !same(v, i-1, v, i)
		}
	}
}

func mark[T comparable](v *vector.Vector, values []T, changed []bool) {
	for i := 1; i < len(values); i++ {
		if null := v.IsNull(i); null != v.IsNull(i-1) || !null && values[i] != values[i-1] {
			changed[i] = true
		}
	}
}

// same compares keys as Spark does: nulls are equal, as are NaNs, and 0.0 and -0.0.
func same(a *vector.Vector, i int, b *vector.Vector, j int) bool {
	if a.IsNull(i) || b.IsNull(j) {
		return a.IsNull(i) == b.IsNull(j)
	}
	switch a.Type.(type) {
	case *types.Struct:
		for k, field := range a.Children {
			if !same(field, i, b.Children[k], j) {
				return false
			}
		}
		return true
	case *types.Array, *types.Map:
		from, n := a.List(i)
		to, m := b.List(j)
		for k := 0; k < n && n == m; k++ {
			if !same(a.Children[0], from+k, b.Children[0], to+k) {
				return false
			}
		}
		return n == m
	}
	switch a.Type {
	case types.String, types.Binary:
		return a.String(i) == b.String(j)
	case types.Double:
		return cmp.Compare(vector.Slice[float64](a)[i], vector.Slice[float64](b)[j]) == 0
	case types.Float:
		return cmp.Compare(vector.Slice[float32](a)[i], vector.Slice[float32](b)[j]) == 0
	}
	return a.Get(i) == b.Get(j)
}
