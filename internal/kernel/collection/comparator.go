package collection

import (
	"slices"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
)

// ShortSort is the length from which Java no longer sorts by insertion.
const ShortSort = 32

// NullComparison returns the error for a comparator that gives null.
func NullComparison() error {
	return sparkerr.New("COMPARATOR_RETURNS_NULL",
		"The comparator returned null. It must return a negative number, 0 or a positive number.")
}

// SortByComparisons sorts a short array, given for each element how it compares with each earlier one.
// It consults the comparisons that Java would, so one that is not a true order, as where nulls
// tie with everything, gives the same result.
func SortByComparisons(args []*vector.Vector, out *vector.Vector) error {
	lists := args[1].Children[0]
	results := lists.Children[0]
	values, sawNull := vector.Slice[int32](results), false
	err := rearrange(args, out, func(i int, rows []int) {
		firstRow, _ := args[0].List(i)
		firstList, _ := args[1].List(i)
		insertionSort(rows, func(later, earlier int) bool {
			offset, _ := lists.List(firstList + later - firstRow)
			sawNull = sawNull || results.IsNull(offset+earlier-firstRow)
			return values[offset+earlier-firstRow] < 0
		})
	})
	if sawNull {
		return NullComparison()
	}
	return err
}

// insertionSort keeps or reverses the first run, and then inserts each element by bisection.
func insertionSort(rows []int, less func(later, earlier int) bool) {
	if len(rows) < 2 {
		return
	}
	sorted, descending := 2, less(rows[1], rows[0])
	for sorted < len(rows) && less(rows[sorted], rows[sorted-1]) == descending {
		sorted++
	}
	if descending {
		slices.Reverse(rows[:sorted])
	}
	for ; sorted < len(rows); sorted++ {
		row, low, high := rows[sorted], 0, sorted
		for low < high {
			if middle := (low + high) / 2; less(row, rows[middle]) {
				high = middle
			} else {
				low = middle + 1
			}
		}
		copy(rows[low+1:sorted+1], rows[low:])
		rows[low] = row
	}
}

// SortingNetwork gives the rounds of a bitonic sort, given an array's length. In each round, the position p,
// counted from 0, meets the position p xor that round's number, and the lower of them gets the lesser element.
func SortingNetwork(args []*vector.Vector, out *vector.Vector) error {
	lengths, rounds := vector.Slice[int64](args[0]), []int64(nil)
	return kernel.EachRow(args, out, func(i int) error {
		rounds = rounds[:0]
		for half := int64(1); half < lengths[i]; half *= 2 {
			rounds = append(rounds, 2*half-1)
			for distance := half / 2; distance > 0; distance /= 2 {
				rounds = append(rounds, distance)
			}
		}
		at := out.SetList(i, len(rounds))
		copy(vector.Output[int64](out.Children[0])[at:], rounds)
		return nil
	})
}
