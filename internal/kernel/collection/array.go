package collection

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/random"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
)

// MaxElements is the most elements that a function makes up for one array.
const MaxElements = 100_000_000

// maxBatchElements bounds the same for the rows of one batch, which are in memory together.
const maxBatchElements = 500_000_000

// newList is SetList for a length that comes from a number, not from the size of the input.
func newList(out *vector.Vector, i int, n uint64) (offset int, err error) {
	switch {
	case n > MaxElements:
		return 0, tooLong(n)
	case out.Children[0].Len+int(n) > maxBatchElements:
		return 0, sparkerr.New("COLLECTION_SIZE_LIMIT_EXCEEDED.PARAMETER",
			"Cannot make arrays of more than %d elements in all for %d adjacent rows.", maxBatchElements, out.Len)
	}
	return out.SetList(i, int(n)), nil
}

func tooLong(n uint64) error {
	return sparkerr.New("COLLECTION_SIZE_LIMIT_EXCEEDED.PARAMETER", "Cannot make an array of %d elements: the limit is %d.", n, MaxElements)
}

// IndexOfZero returns the error for the index 0, where indexes count from 1.
func IndexOfZero() error {
	return sparkerr.New("INVALID_INDEX_OF_ZERO", "The index 0 is invalid: the first element is at 1, and the last at -1.")
}

// rearrange writes each array of args[0] in the order that arrange gives to the rows of its elements.
func rearrange(args []*vector.Vector, out *vector.Vector, arrange func(i int, rows []int)) error {
	var rows []int
	return kernel.EachRow(args, out, func(i int) error {
		offset, n := args[0].List(i)
		rows = rows[:0]
		for j := range n {
			rows = append(rows, offset+j)
		}
		arrange(i, rows)
		vector.Take(out.Children[0], out.SetList(i, n), args[0].Children[0], rows)
		return nil
	})
}

// Sort returns the kernel that sorts an array, keeping equal elements in their order.
//
//go:noinline
func Sort(descending, nullsFirst bool) kernel.Func {
	return func(args []*vector.Vector, out *vector.Vector) error {
		elements := args[0].Children[0]
		if keys := sortKeys(elements); keys != nil && !elements.HasNulls() {
			if descending {
				for i, key := range keys {
					keys[i] = ^key
				}
			}
			return rearrange(args, out, func(_ int, rows []int) { sortByKeys(rows, keys) })
		}
		ascending := orderOf(elements, elements)
		order := func(i, j int) int {
			flip := descending
			if elements.IsNull(i) || elements.IsNull(j) {
				flip = !nullsFirst
			}
			if flip {
				i, j = j, i
			}
			return ascending(i, j)
		}
		return rearrange(args, out, func(_ int, rows []int) { sortRows(rows, order) })
	}
}

// sortRows breaks ties by position, which is faster than a stable sort in place.
func sortRows(rows []int, order comparer) {
	slices.SortFunc(rows, func(i, j int) int {
		if o := order(i, j); o != 0 {
			return o
		}
		return i - j
	})
}

// Shuffle puts the elements of an array in a random order.
func Shuffle(args []*vector.Vector, out *vector.Vector) error {
	return rearrange(args, out, func(_ int, rows []int) {
		rand.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	})
}

// ShuffleInTurn returns the kernel for Shuffle with a seed. Its second argument is the row's index.
// Each row goes on with the numbers that the one before left, so the rows must come in order.
func ShuffleInTurn(first random.Twister) kernel.Func {
	var mu sync.Mutex
	var numbers random.Twister
	next := int64(math.MaxInt64)
	return func(args []*vector.Vector, out *vector.Vector) error {
		mu.Lock()
		defer mu.Unlock()
		indexes := vector.Slice[int64](args[1])[:out.Len]
		if len(indexes) == 0 {
			return nil
		} else if indexes[0] < next {
			numbers = first // the query has started, or started over
		}
		next = indexes[len(indexes)-1] + 1
		return rearrange(args, out, func(_ int, rows []int) {
			for i := range rows {
				j := numbers.IntN(int32(i + 1))
				rows[i], rows[j] = rows[j], rows[i]
			}
		})
	}
}

// Modes gives the most frequent elements of a sorted array. The second argument says whether to pass over nulls.
func Modes(args []*vector.Vector, out *vector.Vector) error {
	elements, skipsNulls := args[0].Children[0], vector.Slice[bool](args[1])
	order := orderOf(elements, elements)
	return kernel.EachRow(args, out, func(i int) error {
		offset, n := args[0].List(i)
		var modes []int
		for start, end, most := offset, offset, 0; start < offset+n; start = end {
			for end < offset+n && order(start, end) == 0 {
				end++
			}
			if skipsNulls[i] && elements.IsNull(start) || end-start < most {
				continue
			} else if end-start > most {
				modes, most = modes[:0], end-start
			}
			modes = append(modes, start)
		}
		vector.Take(out.Children[0], out.SetList(i, len(modes)), elements, modes)
		return nil
	})
}

// Extreme returns the kernel for the first of the least (sign -1) or greatest (sign 1) elements.
//
//go:noinline
func Extreme(sign int) kernel.Func {
	return func(args []*vector.Vector, out *vector.Vector) error {
		elements := args[0].Children[0]
		order, keys := valueOrder(elements, elements), []int64(nil)
		if !elements.HasNulls() {
			keys = sortKeys(elements)
		}
		return kernel.EachRow(args, out, func(i int) error {
			offset, n := args[0].List(i)
			best := -1
			if keys != nil && n > 0 {
				best = offset + firstGreatest(keys[offset:offset+n], int64(sign)>>1)
			}
			for j := offset; j < offset+n && keys == nil; j++ {
				if !elements.IsNull(j) && (best < 0 || order(j, best)*sign > 0) {
					best = j
				}
			}
			if best < 0 {
				out.SetNull(i)
			} else {
				vector.Take(out, i, elements, []int{best})
			}
			return nil
		})
	}
}

// Slice takes a run of an array, given its start and length.
func Slice(args []*vector.Vector, out *vector.Vector) error {
	starts, lengths := vector.Slice[int32](args[1]), vector.Slice[int32](args[2])
	return kernel.EachRow(args, out, func(i int) error {
		offset, n := args[0].List(i)
		start, length := int(starts[i]), int(lengths[i])
		switch {
		case start == 0:
			return sparkerr.New("INVALID_PARAMETER_VALUE.START", "The `start` of `slice` counts from 1 or -1, and cannot be 0.")
		case length < 0:
			return sparkerr.New("INVALID_PARAMETER_VALUE.LENGTH", "The `length` of `slice` cannot be negative, but is %d.", length)
		case start < 0:
			start += n
		default:
			start--
		}
		// Spark adds the two as ints, and finds nothing before an end that has wrapped round.
		if start < 0 || start >= n || start+length > math.MaxInt32 {
			start, length = 0, 0
		}
		length = min(length, n-start)
		out.Children[0].Copy(out.SetList(i, length), args[0].Children[0], offset+start, length)
		return nil
	})
}

// Repeat makes an array of a value, given the count.
func Repeat(args []*vector.Vector, out *vector.Vector) error {
	counts := vector.Slice[int32](args[1])
	return kernel.EachRow(args[1:], out, func(i int) error {
		n := max(int(counts[i]), 0)
		at, err := newList(out, i, uint64(n))
		for j := 0; j < n && err == nil; j++ {
			out.Children[0].Copy(at+j, args[0], i, 1)
		}
		return err
	})
}

// Insert adds a value to an array so that it has the given position. Nulls fill any gap.
func Insert(args []*vector.Vector, out *vector.Vector) error {
	positions, elements, results := vector.Slice[int32](args[1]), args[0].Children[0], out.Children[0]
	return kernel.EachRow(args[:2], out, func(i int) error {
		offset, n := args[0].List(i)
		position := int(positions[i])
		if position == 0 {
			return IndexOfZero()
		}
		gap := max(0, max(position, -position)-1-n)
		if n+gap >= MaxElements {
			return sparkerr.New("COLLECTION_SIZE_LIMIT_EXCEEDED.FUNCTION",
				"Cannot insert at %d: an array has at most %d elements.", position, MaxElements)
		}
		at, err := newList(out, i, uint64(n+gap+1))
		if err != nil {
			return err
		}
		before, gapBefore := min(position-1, n), gap
		if position < 0 {
			before, gapBefore = max(n+position+1, 0), 0
		}
		results.Copy(at, elements, offset, before)
		at += before
		results.Copy(at+gapBefore, args[2], i, 1)
		results.Copy(at+gap+1, elements, offset+before, n-before)
		if position < 0 {
			at++
		}
		for j := range gap {
			results.SetNull(at + j)
		}
		return nil
	})
}

// Zip makes an array of structs from the elements of its arrays, padded with nulls.
func Zip(args []*vector.Vector, out *vector.Vector) error {
	return kernel.EachRow(args, out, func(i int) error {
		longest := 0
		for _, arg := range args {
			_, n := arg.List(i)
			longest = max(longest, n)
		}
		at := out.SetList(i, longest)
		for k, field := range out.Children[0].Children {
			offset, n := args[k].List(i)
			field.Copy(at, args[k].Children[0], offset, n)
			for j := n; j < longest; j++ {
				field.SetNull(at + j)
			}
		}
		return nil
	})
}

// Join joins an array of strings with a delimiter. A third argument stands in for null elements.
func Join(args []*vector.Vector, out *vector.Vector) error {
	elements, buf := args[0].Children[0], []byte(nil)
	return kernel.EachRow(args, out, func(i int) error {
		offset, n := args[0].List(i)
		delimiter := ""
		buf = buf[:0]
		for j := offset; j < offset+n; j++ {
			switch {
			case !elements.IsNull(j):
				buf = append(append(buf, delimiter...), elements.String(j)...)
			case len(args) > 2:
				buf = append(append(buf, delimiter...), args[2].String(i)...)
			default:
				continue
			}
			delimiter = args[1].String(i)
		}
		out.SetFromBuffer(i, buf)
		return nil
	})
}
