package kernel

import (
	"maps"
	"slices"

	"github.com/iskra-data/iskra/internal/vector"
)

// ByPartition returns f with one more argument, an int, and calls f apart for the rows that have each value of that.
func ByPartition(f Func) Func {
	return func(args []*vector.Vector, out *vector.Vector) error {
		args, numbers := args[:len(args)-1], args[len(args)-1]
		rowsOf := map[int32][]int{}
		for row, number := range vector.Slice[int32](numbers)[:out.Len] {
			rowsOf[number] = append(rowsOf[number], row)
		}
		for _, number := range slices.Sorted(maps.Keys(rowsOf)) {
			rows := rowsOf[number]
			own, results := make([]*vector.Vector, len(args)), vector.New(out.Type, len(rows))
			for i, arg := range args {
				own[i] = vector.New(arg.Type, len(rows))
				vector.Take(own[i], 0, arg, rows)
			}
			if err := f(own, results); err != nil {
				return err
			}
			for i, row := range rows {
				out.Copy(row, results, i, 1)
			}
		}
		return nil
	}
}
