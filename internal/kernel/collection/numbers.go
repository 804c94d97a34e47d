package collection

import (
	"cmp"
	"math"
	"slices"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// This file has the quick ways for arrays of numbers, which compare their elements without a call.

// shortArray is the most elements for which comparing all pairs beats sorting or hashing.
const shortArray = 16

// sortKeys returns an integer for each row of v that orders as Spark orders the values, or nil if v holds no numbers.
func sortKeys(v *vector.Vector) []int64 {
	if integers(v) != nil && v.Type != types.Boolean && v.Type != types.Void {
		return slices.Clone(vector.Slice[int64](v))
	}
	read := floats(v)
	if read == nil {
		return nil
	}
	keys := make([]int64, v.Len)
	for i := range keys {
		keys[i] = math.MaxInt64
		if f := read(i) + 0; !math.IsNaN(f) { // -0.0 + 0 is 0.0
			bits := int64(math.Float64bits(f))
			keys[i] = bits ^ bits>>63&math.MaxInt64
		}
	}
	return keys
}

// sortByKeys sorts adjacent rows, and keeps those with equal keys in their order.
func sortByKeys(rows []int, keys []int64) {
	if len(rows) > shortArray {
		sortRows(rows, func(i, j int) int { return cmp.Compare(keys[i], keys[j]) })
		return
	} else if len(rows) < 2 {
		return
	}
	// A row's place is the number of rows that come before it. Counting those has no branch to mispredict.
	first := rows[0]
	own := keys[first : first+len(rows)]
	var places [shortArray]uint8
	for i, key := range own {
		for j, earlier := range own[:i] {
			var swapped uint8
			if key < earlier {
				swapped = 1
			}
			places[j%shortArray] += swapped
			places[i%shortArray] += 1 - swapped
		}
	}
	for i := range own {
		rows[places[i]] = first + i
	}
}

// firstGreatest returns the index of the first greatest key, or with a flip of -1 the first least.
func firstGreatest(keys []int64, flip int64) (best int) {
	greatest := keys[0] ^ flip
	for i, key := range keys {
		if key^flip > greatest {
			best = i
		}
		greatest = max(greatest, key^flip)
	}
	return best
}
