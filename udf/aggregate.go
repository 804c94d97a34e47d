package udf

import (
	"context"
	"slices"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/userfn/declarations"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Aggregate1 makes an aggregate function, for Agg, windows and SQL. It gets a group's values in no
// particular order, less the nulls that A cannot hold. If there are none, the result is null.
// The function may change its slice, which is used again after it returns.
func Aggregate1[A, R any](f func(values []A) (R, error)) iskra.Function {
	return defineAggregate(f, []param{paramOf[A]()}, func(in []argument) (R, error) { return f(values[A](in[0])) })
}

// Aggregate2 is [Aggregate1] for two arguments. For more, pass a struct.
func Aggregate2[A, B, R any](f func(a []A, b []B) (R, error)) iskra.Function {
	return defineAggregate(f, []param{paramOf[A](), paramOf[B]()}, func(in []argument) (R, error) {
		return f(values[A](in[0]), values[B](in[1]))
	})
}

func defineAggregate[R any](f any, params []param, call func([]argument) (R, error)) iskra.Function {
	declared, result, err := signatureOf[R](f, params)
	if err != nil {
		return failed(err)
	}
	declared.Aggregate = true
	declared.Bind = func(args []types.Type) (kernel.Func, error) {
		var fields []types.Type
		for _, field := range args[0].(*types.Array).Elem.(*types.Struct).Fields {
			fields = append(fields, field.Type)
		}
		k := &bound[R]{params: params, result: result}
		return guarded(func(args []*vector.Vector, out *vector.Vector) error {
			return k.aggregate(call, args[0], out)
		}), k.bindArguments(fields)
	}
	declared.Ref = declarations.Declare(declared)
	return iskra.Function(opaque.NewFunction(declared, nil))
}

// aggregate calls the function for each array of groups.
func (k *bound[R]) aggregate(call func([]argument) (R, error), groups, out *vector.Vector) error {
	w := k.workspace()
	defer k.workspaces.Put(w)
	columns := groups.Children[0].Children
	var required []*vector.Vector
	for i, p := range k.params {
		if !p.Nullable && columns[i].HasNulls() {
			required = append(required, columns[i])
		}
	}
	result := make([]R, 1)
	for row := range out.Len {
		if out.Stopped() {
			return context.Canceled
		}
		var first, n int
		if !groups.IsNull(row) {
			first, n = groups.List(row)
		}
		w.runs, n = presentRuns(w.runs[:0], required, first, n)
		if n == 0 {
			out.SetNull(row)
			continue
		}
		for i, column := range columns {
			if err := w.in[i].loadGroup(column, w.runs, n, out); err != nil {
				return err
			}
		}
		var err error
		if result[0], err = call(w.in); err == nil {
			err = vector.Encode(k.result, result, out, []vector.Run{{From: row, N: 1}}, "result")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// presentRuns appends the runs among n rows in which no column is null, and counts their rows.
func presentRuns(runs []vector.Run, columns []*vector.Vector, first, n int) ([]vector.Run, int) {
	start, count := first, n
	for i := first; i < first+n && columns != nil; i++ {
		if slices.ContainsFunc(columns, func(v *vector.Vector) bool { return v.IsNull(i) }) {
			runs, start, count = append(runs, vector.Run{From: start, N: i - start}), i+1, count-1
		}
	}
	return append(runs, vector.Run{From: start, N: first + n - start}), count
}
