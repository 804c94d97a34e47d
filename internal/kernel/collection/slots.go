package collection

import (
	"slices"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Slots numbers distinct constants, null among them, from 0.
type Slots struct {
	values *vector.Vector
	// distinct has a row of values for each slot, in ascending order.
	distinct []int
	// byHash has one slot for each hash. Only a collision needs a search of distinct.
	byHash map[uint64]int
}

// NewSlots returns the slots of boxed values of type t.
func NewSlots(t types.Type, values []any) *Slots {
	s := &Slots{values: vector.New(t, len(values)), byHash: map[uint64]int{}}
	for i, value := range values {
		s.values.Set(i, value)
		s.distinct = append(s.distinct, i)
	}
	order := Order(s.values)
	slices.SortFunc(s.distinct, order)
	s.distinct = slices.CompactFunc(s.distinct, func(i, j int) bool { return order(i, j) == 0 })
	hashes := make([]uint64, len(values))
	s.values.Hash(hashes, 0)
	for slot, row := range s.distinct {
		s.byHash[hashes[row]] = slot
	}
	return s
}

// Of returns the slot of the value that NewSlots got at index i.
func (s *Slots) Of(i int) int32 {
	slot, _ := slices.BinarySearchFunc(s.distinct, i, Order(s.values))
	return int32(slot)
}

// Find is the kernel that gives the slot of its argument, or null if it has none.
func (s *Slots) Find(args []*vector.Vector, out *vector.Vector) error {
	order, slots := orderOf(s.values, args[0]), vector.Output[int32](out)
	hashes, exact := make([]uint64, out.Len), s.values.HashIsExact() && args[0].HashIsExact()
	args[0].Hash(hashes, 0)
	for i, hash := range hashes {
		slot, found := s.byHash[hash]
		if found && !exact && order(s.distinct[slot], i) != 0 {
			slot, found = slices.BinarySearchFunc(s.distinct, i, order)
		}
		if found {
			slots[i] = int32(slot)
		} else {
			out.SetNull(i)
		}
	}
	return nil
}

// Scatter returns the kernel that takes an array of structs, whose first field is a slot or null,
// and gives an array with an element for each slot: that struct's field, or null if there is none.
func (s *Slots) Scatter(field int) kernel.Func {
	return func(args []*vector.Vector, out *vector.Vector) error {
		fields := args[0].Children[0].Children
		slots, cells := vector.Slice[int32](fields[0]), make([]int, len(s.distinct))
		return kernel.EachRow(args, out, func(i int) error {
			for slot := range cells {
				cells[slot] = -1
			}
			offset, n := args[0].List(i)
			for cell := offset; cell < offset+n; cell++ {
				if !fields[0].IsNull(cell) {
					cells[slots[cell]] = cell
				}
			}
			at := out.SetList(i, len(cells))
			for slot, cell := range cells {
				if cell < 0 {
					out.Children[0].SetNull(at + slot)
				} else {
					out.Children[0].Copy(at+slot, fields[field], cell, 1)
				}
			}
			return nil
		})
	}
}
