package kernel

import (
	"cmp"

	"github.com/iskra-data/iskra/internal/engine/memory"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// RowState is the state of one group of an aggregate that reads its input itself. AddRows and Merge return its size in bytes.
type RowState interface {
	AddRows(input *vector.Vector, from, to int) (bytes int, err error)
	// Merge takes in another state of the same aggregate, which is of no use afterwards.
	Merge(other RowState) (bytes int, err error)
	Write(out *vector.Vector, row int)
}

// RowSketch returns the aggregate that has such a state for each group.
func RowSketch(name string, input, result types.Type, newState func() RowState) *Holder {
	k := &Sketch{Name: name, Input: input, Result: result, New: func() SketchState { return &rowState{RowState: newState()} }}
	h := k.Holder()
	h.NewTable = func(id int64, budget *memory.Budget) StateTable { return rowTable{k.newTable(id, budget)} }
	h.OverLists = func(args []*vector.Vector, out *vector.Vector) error {
		return EachRow(args, out, func(i int) error {
			state := newState()
			offset, n := args[0].List(i)
			_, err := state.AddRows(args[0].Children[0], offset, offset+n)
			if err == nil {
				state.Write(out, i)
			}
			return err
		})
	}
	return h
}

// rowState lets a sketchTable hold a RowState. It is never given numbers.
type rowState struct {
	RowState
	// err is that of the first merge that failed.
	err error
}

func (*rowState) Add([]float64, bool) int { return 0 }

func (s *rowState) Merge(other SketchState, _ bool) int {
	bytes, err := s.RowState.Merge(other.(*rowState).RowState)
	s.err = cmp.Or(s.err, err)
	return bytes
}

type rowTable struct{ *sketchTable }

func (t rowTable) Merge(into, from vector.States) error {
	err, b := t.sketchTable.Merge(into, from), t.begin()
	for i := range into {
		if ref := refAt(into, i); ref.slot != 0 {
			err = cmp.Or(err, b.state(ref).SketchState.(*rowState).err)
		}
	}
	return err
}

func (t rowTable) Add(refs vector.States, inputs []*vector.Vector) error {
	b := t.begin()
	for from, to := 0, 0; from < len(refs); from = to {
		for to < len(refs) && refs[to] == refs[from] {
			to++
		}
		ref := refAt(refs, from)
		ref.Table = t.id
		state := b.state(ref)
		bytes, err := state.SketchState.(*rowState).AddRows(inputs[0], from, to)
		if b.resize(state, bytes); err != nil {
			return err
		}
	}
	return b.end()
}
