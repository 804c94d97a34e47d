// Package kernel turns Go functions on single values into functions on vectors.
// Its subpackages hold Spark's algorithms, for where DuckDB's answer is not Spark's.
//
// A kernel runs on several threads at once. Its string and []byte arguments are views
// that it must not keep or change.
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
	for _, arg := range args {
		out.InheritNulls(arg)
	}
	for i := range out.Len {
		if i%16 == 0 && out.Stopped() {
			return context.Canceled
		}
		if out.IsNull(i) {
			continue
		}
		if err := row(i); err != nil {
			if !errors.Is(err, ErrNull) {
				return err
			}
			out.SetNull(i)
		}
	}
	return nil
}

// Rows is the general form of a kernel that gives null for any null argument.
// For each batch, prepare takes slices of the arguments and returns the function for one row.
func Rows[R vector.Scalar](prepare func(args []*vector.Vector) func(i int) (R, error)) Func {
	return func(args []*vector.Vector, out *vector.Vector) error {
		row := prepare(args)
		switch row := any(row).(type) {
		case func(int) (string, error):
			return eachText(args, out, row, out.SetString)
		case func(int) ([]byte, error):
			return eachText(args, out, row, out.SetBytes)
		}
		results := vector.Output[R](out)
		err := EachRow(args, out, func(i int) (err error) {
			results[i], err = row(i)
			return err
		})
		if err == nil {
			vector.Commit(out, results)
		}
		return err
	}
}

// eachText stores each result at once, so that Go does not hold a batch of large ones.
func eachText[R any](args []*vector.Vector, out *vector.Vector, row func(int) (R, error), set func(int, R)) error {
	return EachRow(args, out, func(i int) error {
		result, err := row(i)
		if err == nil {
			set(i, result)
		}
		return err
	})
}

// Appends is like Rows for a function that appends its string or binary result to a reused buffer.
func Appends(prepare func(args []*vector.Vector) func(buf []byte, i int) ([]byte, error)) Func {
	return func(args []*vector.Vector, out *vector.Vector) error {
		row, buf := prepare(args), make([]byte, 0, 64)
		return EachRow(args, out, func(i int) error {
			result, err := row(buf[:0], i)
			if err == nil {
				out.SetFromBuffer(i, result)
				buf = result
			}
			return err
		})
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
func Of1[A, R vector.Scalar](f func(A) R) Func {
	return Try1(func(a A) (R, error) { return f(a), nil })
}

// Of2 is Of1 for two arguments.
func Of2[A, B, R vector.Scalar](f func(A, B) R) Func {
	return Try2(func(a A, b B) (R, error) { return f(a, b), nil })
}

// Of3 is Of1 for three arguments.
func Of3[A, B, C, R vector.Scalar](f func(A, B, C) R) Func {
	return Try3(func(a A, b B, c C) (R, error) { return f(a, b, c), nil })
}

// Try1 adapts a function that can fail, or give null by returning [ErrNull].
func Try1[A, R vector.Scalar](f func(A) (R, error)) Func {
	return Rows(func(args []*vector.Vector) func(int) (R, error) {
		a := vector.Slice[A](args[0])
		return func(i int) (R, error) { return f(a[i]) }
	})
}

// Try2 is Try1 for two arguments.
func Try2[A, B, R vector.Scalar](f func(A, B) (R, error)) Func {
	return Rows(func(args []*vector.Vector) func(int) (R, error) {
		a, b := vector.Slice[A](args[0]), vector.Slice[B](args[1])
		return func(i int) (R, error) { return f(a[i], b[i]) }
	})
}

// Try3 is Try1 for three arguments.
func Try3[A, B, C, R vector.Scalar](f func(A, B, C) (R, error)) Func {
	return Rows(func(args []*vector.Vector) func(int) (R, error) {
		a, b, c := vector.Slice[A](args[0]), vector.Slice[B](args[1]), vector.Slice[C](args[2])
		return func(i int) (R, error) { return f(a[i], b[i], c[i]) }
	})
}

// Append1 adapts a function that appends its string or binary result to buf.
func Append1[A vector.Scalar](f func(buf []byte, a A) ([]byte, error)) Func {
	return Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
		a := vector.Slice[A](args[0])
		return func(buf []byte, i int) ([]byte, error) { return f(buf, a[i]) }
	})
}

// Append2 is Append1 for two arguments.
func Append2[A, B vector.Scalar](f func(buf []byte, a A, b B) ([]byte, error)) Func {
	return Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
		a, b := vector.Slice[A](args[0]), vector.Slice[B](args[1])
		return func(buf []byte, i int) ([]byte, error) { return f(buf, a[i], b[i]) }
	})
}
