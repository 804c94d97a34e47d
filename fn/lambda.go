package fn

import (
	"fmt"
	"sync/atomic"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
)

// The Go functions that these take run once, to build an expression. For Go code that runs on
// each value, use package udf. A type C is Column, or any, as in the method iskra.Column.Plus.

// Transform returns the array of f of each element.
func Transform(array iskra.Column, f func(x iskra.Column) iskra.Column) iskra.Column {
	return Call("transform", array, lambda1(f))
}

// TransformIndexed is [Transform] with each element's index, counted from 0.
func TransformIndexed[C any](array iskra.Column, f func(x iskra.Column, i C) iskra.Column) iskra.Column {
	return Call("transform", array, lambda2(f))
}

// Filter returns the array of the elements for which keep is true.
func Filter(array iskra.Column, keep func(x iskra.Column) iskra.Column) iskra.Column {
	return Call("filter", array, lambda1(keep))
}

// FilterIndexed is [Filter] with each element's index, counted from 0.
func FilterIndexed[C any](array iskra.Column, keep func(x iskra.Column, i C) iskra.Column) iskra.Column {
	return Call("filter", array, lambda2(keep))
}

// Exists tests whether test is true for some element.
func Exists(array iskra.Column, test func(x iskra.Column) iskra.Column) iskra.Column {
	return Call("exists", array, lambda1(test))
}

// Forall tests whether test is true for every element.
func Forall(array iskra.Column, test func(x iskra.Column) iskra.Column) iskra.Column {
	return Call("forall", array, lambda1(test))
}

// Aggregate folds the elements from left to right, beginning with start.
// An optional finish converts the result.
func Aggregate[C any](
	array iskra.Column, start any, merge func(acc iskra.Column, x C) iskra.Column, finish ...func(acc iskra.Column) iskra.Column,
) iskra.Column {
	args := []iskra.Column{array, Lit(start), lambda2(merge)}
	for _, f := range finish {
		args = append(args, lambda1(f))
	}
	return Call("aggregate", args...)
}

// ArraySortFunc sorts an array by compare, which is negative, 0 or positive as a comes before, with or after b.
func ArraySortFunc[C any](array iskra.Column, compare func(a iskra.Column, b C) iskra.Column) iskra.Column {
	return Call("array_sort", array, lambda2(compare))
}

// ZipWith returns the array of f of the elements at each index. The shorter array is padded with nulls.
func ZipWith[C any](left, right iskra.Column, f func(x iskra.Column, y C) iskra.Column) iskra.Column {
	return Call("zip_with", left, right, lambda2(f))
}

// TransformKeys returns the map with f of each entry as that entry's key.
func TransformKeys[C any](m iskra.Column, f func(key iskra.Column, value C) iskra.Column) iskra.Column {
	return Call("transform_keys", m, lambda2(f))
}

// TransformValues returns the map with f of each entry as that entry's value.
func TransformValues[C any](m iskra.Column, f func(key iskra.Column, value C) iskra.Column) iskra.Column {
	return Call("transform_values", m, lambda2(f))
}

// MapFilter returns the map of the entries for which keep is true.
func MapFilter[C any](m iskra.Column, keep func(key iskra.Column, value C) iskra.Column) iskra.Column {
	return Call("map_filter", m, lambda2(keep))
}

// MapZipWith returns the map of each key of either map to f of its two values. A missing value is null.
func MapZipWith(left, right iskra.Column, f func(key, x, y iskra.Column) iskra.Column) iskra.Column {
	return Call("map_zip_with", left, right, lambda(3, f == nil, func(v []iskra.Column) iskra.Column { return f(v[0], v[1], v[2]) }))
}

func lambda1(f func(x iskra.Column) iskra.Column) iskra.Column {
	return lambda(1, f == nil, func(v []iskra.Column) iskra.Column { return f(v[0]) })
}

func lambda2[C any](f func(iskra.Column, C) iskra.Column) iskra.Column {
	if _, takesColumn := any(iskra.Column{}).(C); !takesColumn {
		return column(&plan.Invalid{Origin: plan.Caller(), Err: opaque.Misuse("The function to apply must take two Columns.")})
	}
	return lambda(2, f == nil, func(v []iskra.Column) iskra.Column { return f(v[0], any(v[1]).(C)) })
}

// lastVariable makes names unique, so that a variable hides neither a column nor an outer variable.
var lastVariable atomic.Int64

func lambda(arity int, isNil bool, body func(variables []iskra.Column) iskra.Column) iskra.Column {
	o := plan.Caller()
	if isNil {
		return column(&plan.Invalid{Origin: o, Err: opaque.Misuse("The function to apply is nil.")})
	}
	names := make([]string, arity)
	for i := range names {
		names[i] = fmt.Sprint("lambda variable ", lastVariable.Add(1))
	}
	return column(&plan.Lambda{Origin: o, Params: names, Body: opaque.Column(body(Cols(names...))).Expr(o)})
}
