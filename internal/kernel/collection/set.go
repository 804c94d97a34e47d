package collection

import (
	"slices"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// set holds the distinct elements of one row's arrays.
type set struct {
	index
	args    []*vector.Vector
	encoder []encoder
	key     []byte
	// numbers has each argument's elements, if all are integers and none is null. The set of a short
	// row is then just the list few.
	numbers [][]int64
	few     []int64
	short   bool
}

func newSet(args []*vector.Vector) *set {
	s := &set{args: args}
	for _, arg := range args {
		s.encoder = append(s.encoder, keysOf(arg.Children[0], true))
		if elements := arg.Children[0]; floats(elements) == nil && !elements.HasNulls() {
			if keys := sortKeys(elements); keys != nil {
				s.numbers = append(s.numbers, keys)
			}
		}
	}
	return s
}

// start empties s, and makes room for all elements of row i.
func (s *set) start(i int) {
	total := 0
	for _, arg := range s.args {
		_, n := arg.List(i)
		total += n
	}
	s.few, s.short = s.few[:0], total <= 2*shortArray && len(s.numbers) == len(s.args)
	if !s.short {
		s.reset(total)
	}
}

// addAll adds the elements of row i of an argument, and appends those that are new to rows.
func (s *set) addAll(rows []int, arg, i int) []int {
	offset, n := s.args[arg].List(i)
	for j := offset; j < offset+n; j++ {
		if s.short {
			if n := s.numbers[arg][j]; !slices.Contains(s.few, n) {
				s.few, rows = append(s.few, n), append(rows, j)
			}
		} else if _, added := s.add(s.encoder[arg], j); added {
			rows = append(rows, j)
		}
	}
	return rows
}

// lookup returns the number that s has for element j of an argument, or -1.
func (s *set) lookup(arg, j int) int {
	if s.short {
		return slices.Index(s.few, s.numbers[arg][j])
	}
	s.key = s.encoder[arg](s.key[:0], j)
	return s.find(s.key)
}

// Union gives the distinct elements of its arrays, in order of first appearance.
func Union(args []*vector.Vector, out *vector.Vector) error {
	s, rows := newSet(args), make([][]int, len(args))
	return kernel.EachRow(args, out, func(i int) error {
		s.start(i)
		total := 0
		for arg := range args {
			rows[arg] = s.addAll(rows[arg][:0], arg, i)
			total += len(rows[arg])
		}
		at := out.SetList(i, total)
		for arg := range args {
			vector.Take(out.Children[0], at, args[arg].Children[0], rows[arg])
			at += len(rows[arg])
		}
		return nil
	})
}

// Except gives the distinct elements of the first array that the second lacks.
func Except(args []*vector.Vector, out *vector.Vector) error {
	s, rows := newSet(args), []int(nil)
	return kernel.EachRow(args, out, func(i int) error {
		s.start(i)
		rows = s.addAll(s.addAll(rows[:0], 1, i)[:0], 0, i)
		vector.Take(out.Children[0], out.SetList(i, len(rows)), args[0].Children[0], rows)
		return nil
	})
}

// Intersect gives the distinct elements of the first array that the second has.
func Intersect(args []*vector.Vector, out *vector.Vector) error {
	s, rows, shared := newSet(args), []int(nil), []bool(nil)
	return kernel.EachRow(args, out, func(i int) error {
		s.start(i)
		rows = s.addAll(rows[:0], 0, i)
		shared = append(shared[:0], make([]bool, len(rows))...)
		offset, n := args[1].List(i)
		for j := range n {
			if id := s.lookup(1, offset+j); id >= 0 {
				shared[id] = true
			}
		}
		kept := rows[:0]
		for id, row := range rows {
			if shared[id] {
				kept = append(kept, row)
			}
		}
		vector.Take(out.Children[0], out.SetList(i, len(kept)), args[0].Children[0], kept)
		return nil
	})
}

// Overlap tells whether two arrays share an element. It is null where only a null element might be shared.
func Overlap(args []*vector.Vector, out *vector.Vector) error {
	s, rows, results := newSet(args), []int(nil), vector.Output[bool](out)
	return kernel.EachRow(args, out, func(i int) error {
		s.start(i)
		rows = s.addAll(rows[:0], 0, i)
		left, m := args[0].List(i)
		right, n := args[1].List(i)
		results[i] = false
		for j := right; j < right+n && !results[i]; j++ {
			results[i] = !args[1].Children[0].IsNull(j) && s.lookup(1, j) >= 0
		}
		if !results[i] && m > 0 && n > 0 && (args[0].Children[0].AnyNull(left, m) || args[1].Children[0].AnyNull(right, n)) {
			out.SetNull(i)
		}
		return nil
	})
}

// Contains tells whether an array of strings or integers has a value. It is null where only a null element might be that.
func Contains(args []*vector.Vector, out *vector.Vector) error {
	elements, results := args[0].Children[0], vector.Output[bool](out)
	out.InheritNulls(args[0])
	out.InheritNulls(args[1])
	if args[1].Type == types.String {
		contains(args[0], vector.Slice[string](elements), vector.Slice[string](args[1]), results, out)
	} else {
		contains(args[0], vector.Slice[int64](elements), vector.Slice[int64](args[1]), results, out)
	}
	return nil
}

func contains[T comparable](arrays *vector.Vector, values, wanted []T, results []bool, out *vector.Vector) {
	elements := arrays.Children[0]
	anyNull := elements.HasNulls()
	for i := range out.Present() {
		offset, n := arrays.List(i)
		found := false
		for j, value := range values[offset : offset+n] {
			if value == wanted[i] && !elements.IsNull(offset+j) {
				found = true
			}
		}
		results[i] = found
		if anyNull && !found && elements.AnyNull(offset, n) {
			out.SetNull(i)
		}
	}
}
