package collection

import (
	"slices"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Compare is the kernel that gives the tinyint -1, 0 or 1 as its first argument is less than,
// equal to or greater than its second.
func Compare() kernel.Func {
	return kernel.Rows(func(args []*vector.Vector) func(int) (int8, error) {
		order := valueOrder(args[0], args[1])
		return func(i int) (int8, error) { return int8(order(i, i)), nil }
	})
}

// Farthest is the kernel that gives the first greatest of its arguments that are not null,
// or with sign -1 the first least.
func Farthest(sign int) kernel.Func {
	return func(args []*vector.Vector, out *vector.Vector) error {
		best := make([]int, out.Len)
		for next, arg := range args {
			orders := make([]comparer, next)
			for i, held := range best {
				switch {
				case next == 0 || arg.IsNull(i):
				case args[held].IsNull(i):
					best[i] = next
				default:
					if orders[held] == nil {
						orders[held] = valueOrder(arg, args[held])
					}
					if orders[held](i, i) == sign {
						best[i] = next
					}
				}
			}
		}
		for i, held := range best {
			out.Copy(i, args[held], i, 1)
		}
		return nil
	}
}

// Among is the kernel of IN for a list of boxed constants of type t.
func Among(t types.Type, values []any) kernel.Func {
	list := vector.New(t, len(values))
	var sorted []int
	var noMatch error
	for i, value := range values {
		list.Set(i, value)
		if value == nil {
			noMatch = kernel.ErrNull
		} else {
			sorted = append(sorted, i)
		}
	}
	slices.SortFunc(sorted, valueOrder(list, list))
	return kernel.Rows(func(args []*vector.Vector) func(int) (bool, error) {
		order := valueOrder(list, args[0])
		return func(i int) (bool, error) {
			if _, found := slices.BinarySearchFunc(sorted, i, order); found {
				return true, nil
			}
			return false, noMatch
		}
	})
}

// Order returns Spark's ascending order of the rows of v, in which null is least.
func Order(v *vector.Vector) func(i, j int) int { return orderOf(v, v) }
