// Package kernel turns Go functions on single values into functions on vectors.
// Its subpackages hold Spark's algorithms, for where DuckDB's answer is not Spark's.
//
// A kernel runs on several threads at once. Its string and []byte arguments are views
// that it must not keep or change.
//
// A function that returns the code for each row as a closure is marked go:noinline. Once Go has inlined such a
// function, it inlines nothing that the closure calls, which can double a kernel's time.
package kernel

import (
	"context"
	"errors"

	"github.com/iskra-data/iskra/internal/vector"
)

// Func fills out from args, all of the same length. It sees null rows too.
type Func func(args []*vector.Vector, out *vector.Vector) error

// ErrNull, returned by a row function, makes that row's result null.
var ErrNull = errors.New("null result")

// EachRow calls row for each row with no null argument; the other rows are null.
func EachRow(args []*vector.Vector, out *vector.Vector, row func(i int) error) error {
	inheritNulls(args, out)
	for i := range out.Present() {
		if err := row(i); err != nil || out.Stopped() {
			if err = settle(err, out, i); err != nil {
				return err
			}
		}
	}
	return nil
}

// settle returns the error, if any, that ends a batch after a row has returned err.
func settle(err error, out *vector.Vector, i int) error {
	switch {
	case err == nil:
		return context.Canceled
	case errors.Is(err, ErrNull):
		out.SetNull(i)
		return nil
	}
	return err
}

func inheritNulls(args []*vector.Vector, out *vector.Vector) {
	for _, arg := range args {
		out.InheritNulls(arg)
	}
}

// Rows is the general form of a kernel that gives null for any null argument.
// For each batch, prepare takes slices of the arguments and returns the function for one row.
//
//go:noinline
func Rows[R vector.Scalar](prepare func(args []*vector.Vector) func(i int) (R, error)) Func {
	return func(args []*vector.Vector, out *vector.Vector) error {
		return storeRows(args, out, prepare(args))
	}
}

func storeRows[R vector.Scalar](args []*vector.Vector, out *vector.Vector, row func(int) (R, error)) error {
	switch row := any(row).(type) {
	case func(int) (string, error):
		return storeTexts(args, out, row)
	case func(int) ([]byte, error):
		return storeTexts(args, out, func(i int) (string, error) {
			bytes, err := row(i)
			return vector.AsString(bytes), err
		})
	}
	results := vector.Output[R](out)
	inheritNulls(args, out)
	for i := range out.Present() {
		var err error
		if results[i], err = row(i); err != nil || out.Stopped() {
			if err = settle(err, out, i); err != nil {
				return err
			}
		}
	}
	vector.Commit(out, results)
	return nil
}

// storeTexts stores each result at once, so that Go does not hold a batch of large ones.
func storeTexts(args []*vector.Vector, out *vector.Vector, row func(int) (string, error)) error {
	inheritNulls(args, out)
	for i := range out.Present() {
		if result, err := row(i); err == nil && !out.Stopped() {
			out.SetString(i, result)
		} else if err = settle(err, out, i); err != nil {
			return err
		}
	}
	return nil
}

// Appends is like Rows for a function that appends its string or binary result to a reused buffer.
//
//go:noinline
func Appends(prepare func(args []*vector.Vector) func(buf []byte, i int) ([]byte, error)) Func {
	return func(args []*vector.Vector, out *vector.Vector) error {
		row, buf := prepare(args), make([]byte, 0, 64)
		inheritNulls(args, out)
		for i := range out.Present() {
			if result, err := row(buf[:0], i); err == nil && !out.Stopped() {
				out.SetFromBuffer(i, result)
				buf = result
			} else if err = settle(err, out, i); err != nil {
				return err
			}
		}
		return nil
	}
}

// Loop1 adapts a loop over a whole batch that cannot fail, and whose results are not texts. It sees the unspecified
// values of null rows too. It is for functions so cheap that a call for each row would double their cost.
//
//go:noinline
func Loop1[A, R vector.Scalar](fill func(results []R, values []A)) Func {
	return func(args []*vector.Vector, out *vector.Vector) error {
		results := vector.Output[R](out)
		fill(results, vector.Slice[A](args[0]))
		out.InheritNulls(args[0])
		vector.Commit(out, results)
		return nil
	}
}

// Boxed is like Rows for a function on boxed values of any type. It is the slow, general form.
func Boxed(f func(args []any) (any, error)) Func {
	return func(args []*vector.Vector, out *vector.Vector) error {
		return EachRow(args, out, boxedRow(f, args, out))
	}
}

// BoxedNullable is like Boxed, but also calls f on null arguments, which are nil.
func BoxedNullable(f func(args []any) (any, error)) Func {
	return func(args []*vector.Vector, out *vector.Vector) error {
		return EachRow(nil, out, boxedRow(f, args, out))
	}
}

func boxedRow(f func([]any) (any, error), args []*vector.Vector, out *vector.Vector) func(int) error {
	values := make([]any, len(args))
	return func(i int) error {
		for j, arg := range args {
			values[j] = arg.Get(i)
		}
		result, err := f(values)
		if err == nil {
			out.Set(i, result)
		}
		return err
	}
}

// Of1 adapts a function that cannot fail. Like all the adapters below, it gives null for a null argument.
//
//go:noinline
func Of1[A, R vector.Scalar](f func(A) R) Func {
	return Rows(func(args []*vector.Vector) func(int) (R, error) {
		a := vector.Slice[A](args[0])
		return func(i int) (R, error) { return f(a[i]), nil }
	})
}

// Of2 is Of1 for two arguments.
//
//go:noinline
func Of2[A, B, R vector.Scalar](f func(A, B) R) Func {
	return Rows(func(args []*vector.Vector) func(int) (R, error) {
		a, b := vector.Slice[A](args[0]), vector.Slice[B](args[1])
		return func(i int) (R, error) { return f(a[i], b[i]), nil }
	})
}

// Of3 is Of1 for three arguments.
//
//go:noinline
func Of3[A, B, C, R vector.Scalar](f func(A, B, C) R) Func {
	return Try3(func(a A, b B, c C) (R, error) { return f(a, b, c), nil })
}

// Try1 adapts a function that can fail, or give null by returning [ErrNull].
//
//go:noinline
func Try1[A, R vector.Scalar](f func(A) (R, error)) Func {
	return Rows(func(args []*vector.Vector) func(int) (R, error) {
		a := vector.Slice[A](args[0])
		return func(i int) (R, error) { return f(a[i]) }
	})
}

// Try2 is Try1 for two arguments.
//
//go:noinline
func Try2[A, B, R vector.Scalar](f func(A, B) (R, error)) Func {
	return Rows(func(args []*vector.Vector) func(int) (R, error) {
		a, b := vector.Slice[A](args[0]), vector.Slice[B](args[1])
		return func(i int) (R, error) { return f(a[i], b[i]) }
	})
}

// Try3 is Try1 for three arguments.
//
//go:noinline
func Try3[A, B, C, R vector.Scalar](f func(A, B, C) (R, error)) Func {
	return Rows(func(args []*vector.Vector) func(int) (R, error) {
		a, b, c := vector.Slice[A](args[0]), vector.Slice[B](args[1]), vector.Slice[C](args[2])
		return func(i int) (R, error) { return f(a[i], b[i], c[i]) }
	})
}

// Append1 adapts a function that appends its string or binary result to buf.
//
//go:noinline
func Append1[A vector.Scalar](f func(buf []byte, a A) ([]byte, error)) Func {
	return Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
		a := vector.Slice[A](args[0])
		return func(buf []byte, i int) ([]byte, error) { return f(buf, a[i]) }
	})
}

// Append2 is Append1 for two arguments.
//
//go:noinline
func Append2[A, B vector.Scalar](f func(buf []byte, a A, b B) ([]byte, error)) Func {
	return Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
		a, b := vector.Slice[A](args[0]), vector.Slice[B](args[1])
		return func(buf []byte, i int) ([]byte, error) { return f(buf, a[i], b[i]) }
	})
}
