// Package udf turns Go functions into functions that queries can call.
//
//	var initial = udf.Of1(func(name string) string { return name[:1] })
//	df = df.WithColumn("initial", initial.Call(fn.Col("name")))
//
// The Spark types come from the signature, which may use any type that [iskra.Collect] takes.
// Numbers are widened to them and structs are matched by name; any other argument needs a Cast.
//
// Where an argument is null and its Go type cannot hold a null, the result is null and the function
// is not called. A pointer, sql.Null or any argument sees the null. To return a null, use a pointer
// or sql.Null result.
//
// A function runs on several threads at once. It may keep its arguments. An error that it returns,
// or a panic, becomes the error of the query.
package udf

import (
	"sync/atomic"

	"github.com/iskra-data/iskra"
)

// Of1 makes a function that is called for each row.
func Of1[A, R any](f func(A) R) iskra.Function {
	return define1(f, inPlace, func(stop *atomic.Bool, a []A, out []R) error {
		for i := 0; i < len(out) && !stop.Load(); i++ {
			out[i] = f(a[i])
		}
		return nil
	})
}

// Of2 is [Of1] for two arguments.
func Of2[A, B, R any](f func(A, B) R) iskra.Function {
	return define2(f, inPlace, func(stop *atomic.Bool, a []A, b []B, out []R) error {
		for i := 0; i < len(out) && !stop.Load(); i++ {
			out[i] = f(a[i], b[i])
		}
		return nil
	})
}

// Of3 is [Of1] for three arguments.
func Of3[A, B, C, R any](f func(A, B, C) R) iskra.Function {
	return define3(f, inPlace, func(stop *atomic.Bool, a []A, b []B, c []C, out []R) error {
		for i := 0; i < len(out) && !stop.Load(); i++ {
			out[i] = f(a[i], b[i], c[i])
		}
		return nil
	})
}

// Of4 is [Of1] for four arguments.
func Of4[A, B, C, D, R any](f func(A, B, C, D) R) iskra.Function {
	return define4(f, inPlace, func(stop *atomic.Bool, a []A, b []B, c []C, d []D, out []R) error {
		for i := 0; i < len(out) && !stop.Load(); i++ {
			out[i] = f(a[i], b[i], c[i], d[i])
		}
		return nil
	})
}

// Try1 is [Of1] for a function that can fail.
func Try1[A, R any](f func(A) (R, error)) iskra.Function {
	return define1(f, inPlace, func(stop *atomic.Bool, a []A, out []R) (err error) {
		for i := 0; i < len(out) && err == nil && !stop.Load(); i++ {
			out[i], err = f(a[i])
		}
		return err
	})
}

// Try2 is [Try1] for two arguments.
func Try2[A, B, R any](f func(A, B) (R, error)) iskra.Function {
	return define2(f, inPlace, func(stop *atomic.Bool, a []A, b []B, out []R) (err error) {
		for i := 0; i < len(out) && err == nil && !stop.Load(); i++ {
			out[i], err = f(a[i], b[i])
		}
		return err
	})
}

// Try3 is [Try1] for three arguments.
func Try3[A, B, C, R any](f func(A, B, C) (R, error)) iskra.Function {
	return define3(f, inPlace, func(stop *atomic.Bool, a []A, b []B, c []C, out []R) (err error) {
		for i := 0; i < len(out) && err == nil && !stop.Load(); i++ {
			out[i], err = f(a[i], b[i], c[i])
		}
		return err
	})
}

// Try4 is [Try1] for four arguments.
func Try4[A, B, C, D, R any](f func(A, B, C, D) (R, error)) iskra.Function {
	return define4(f, inPlace, func(stop *atomic.Bool, a []A, b []B, c []C, d []D, out []R) (err error) {
		for i := 0; i < len(out) && err == nil && !stop.Load(); i++ {
			out[i], err = f(a[i], b[i], c[i], d[i])
		}
		return err
	})
}

// Vector1 makes a function that is called for a batch of rows at a time. It gets a slice for each
// argument, and fills out, which starts as zero values. The slices have the same length, leave out
// the rows that the rule for nulls skips, and are used again after the function returns.
func Vector1[A, R any](f func(a []A, out []R) error) iskra.Function {
	return define1(f, onCopies, func(_ *atomic.Bool, a []A, out []R) error { return f(a, out) })
}

// Vector2 is [Vector1] for two arguments.
func Vector2[A, B, R any](f func(a []A, b []B, out []R) error) iskra.Function {
	return define2(f, onCopies, func(_ *atomic.Bool, a []A, b []B, out []R) error { return f(a, b, out) })
}

// Vector3 is [Vector1] for three arguments.
func Vector3[A, B, C, R any](f func(a []A, b []B, c []C, out []R) error) iskra.Function {
	return define3(f, onCopies, func(_ *atomic.Bool, a []A, b []B, c []C, out []R) error { return f(a, b, c, out) })
}

// Vector4 is [Vector1] for four arguments.
func Vector4[A, B, C, D, R any](f func(a []A, b []B, c []C, d []D, out []R) error) iskra.Function {
	return define4(f, onCopies, func(_ *atomic.Bool, a []A, b []B, c []C, d []D, out []R) error { return f(a, b, c, d, out) })
}
