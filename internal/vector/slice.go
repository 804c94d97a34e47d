package vector

import (
	"fmt"
	"slices"
)

// Scalar is the set of Go types that hold one value of an atomic, decimal or interval type.
type Scalar interface {
	bool | int8 | int16 | int32 | int64 | float32 | float64 | Int128 | Interval | string | []byte
}

// Slice returns v's values. Those of null rows are unspecified. The slice is valid until
// the next Slice or Output of v, and must not be changed.
//
// Any integer or decimal can be read as Int128, and any that fits 64 bits as int64.
// Another mismatch between T and v panics.
func Slice[T Scalar](v *Vector) []T {
	if layoutFor[T]() == v.layout && v.layout != stringLayout {
		return raw[T](v)
	}
	values := scratch[T](v)
	switch values := any(values).(type) {
	case []string:
		readTexts(v, values)
	case [][]byte:
		if v.layout != stringLayout {
			mismatch[T](v)
		}
		clear(values)
		for i := range v.Present() {
			values[i] = v.Bytes(i)
		}
	case []int64:
		convertIntegers(v, values, false)
	case []Int128:
		for i := range values {
			values[i] = Int128From(v.integer(i))
		}
	default:
		mismatch[T](v)
	}
	return values
}

// Output returns a slice to fill with v's values and then pass to [Commit].
// A decimal of any width can be written as Int128, and one that fits 64 bits as int64.
func Output[T Scalar](v *Vector) []T {
	if layoutFor[T]() == v.layout && v.layout != stringLayout {
		return raw[T](v)
	}
	return scratch[T](v)
}

// Commit stores the slice that [Output] returned. It skips null rows.
func Commit[T Scalar](v *Vector, values []T) {
	if layoutFor[T]() == v.layout && v.layout != stringLayout {
		return
	}
	switch values := any(values).(type) {
	case []string:
		writeTexts(v, values, func(s string) string { return s })
	case [][]byte:
		writeTexts(v, values, AsString)
	case []int64:
		convertIntegers(v, values, true)
	case []Int128:
		for i, value := range values {
			v.setInteger(i, int64(value.Lo))
		}
	default:
		mismatch[T](v)
	}
}

func layoutFor[T Scalar]() layout {
	switch any((*T)(nil)).(type) {
	case *bool:
		return boolLayout
	case *int8:
		return int8Layout
	case *int16:
		return int16Layout
	case *int32:
		return int32Layout
	case *int64:
		return int64Layout
	case *Int128:
		return int128Layout
	case *float32:
		return float32Layout
	case *float64:
		return float64Layout
	case *Interval:
		return intervalLayout
	}
	return stringLayout
}

func mismatch[T any](v *Vector) {
	panic(fmt.Sprintf("a vector of %s cannot be used as %T", v.Type, []T(nil)))
}

func scratch[T any](v *Vector) []T {
	held, ok := v.scratch.(*[]T)
	if !ok {
		held = new([]T)
		v.scratch = held
	}
	*held = slices.Grow((*held)[:0], v.Len)[:v.Len]
	return *held
}

func readTexts(v *Vector, values []string) {
	if v.layout != stringLayout {
		mismatch[string](v)
	}
	if v.valid != nil {
		clear(values)
	}
	texts := raw[text](v)
	for i := range v.Present() {
		values[i] = texts[i].string()
	}
}

func writeTexts[T any](v *Vector, values []T, convert func(T) string) {
	if v.layout != stringLayout {
		mismatch[T](v)
	}
	for i, value := range values {
		if !v.IsNull(i) {
			v.SetString(i, convert(value))
		}
	}
	clear(values)
}

// convertIntegers reads v into values, or with store writes them to it.
func convertIntegers(v *Vector, values []int64, store bool) {
	switch {
	case v.layout == int8Layout:
		exchange(raw[int8](v), values, store)
	case v.layout == int16Layout:
		exchange(raw[int16](v), values, store)
	case v.layout == int32Layout:
		exchange(raw[int32](v), values, store)
	case v.layout == int128Layout && store:
		for i, n := range values {
			raw[Int128](v)[i] = Int128From(n)
		}
	default:
		mismatch[int64](v)
	}
}

func exchange[T int8 | int16 | int32](narrow []T, wide []int64, store bool) {
	if store {
		for i, n := range wide {
			narrow[i] = T(n)
		}
		return
	}
	for i, n := range narrow {
		wide[i] = int64(n)
	}
}

func (v *Vector) integer(i int) int64 {
	switch v.layout {
	case int8Layout:
		return int64(raw[int8](v)[i])
	case int16Layout:
		return int64(raw[int16](v)[i])
	case int32Layout:
		return int64(raw[int32](v)[i])
	case int64Layout:
		return raw[int64](v)[i]
	default:
		mismatch[int64](v)
		return 0
	}
}

func (v *Vector) setInteger(i int, n int64) {
	switch v.layout {
	case int8Layout:
		raw[int8](v)[i] = int8(n)
	case int16Layout:
		raw[int16](v)[i] = int16(n)
	case int32Layout:
		raw[int32](v)[i] = int32(n)
	case int64Layout:
		raw[int64](v)[i] = n
	case int128Layout:
		raw[Int128](v)[i] = Int128From(n)
	default:
		mismatch[int64](v)
	}
}
