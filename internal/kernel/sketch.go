package kernel

import (
	"sync"

	"github.com/iskra-data/iskra/internal/engine/memory"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Sketch is an aggregate of numbers with a state object for each group. It skips nulls.
type Sketch struct {
	Name          string
	Input, Result types.Type
	// Reader returns the function that gives a row of input as a double.
	Reader func(input *vector.Vector) func(i int) float64
	New    func() SketchState
}

// SketchState is the state of one group. Add and Merge return its size in bytes.
type SketchState interface {
	// Add takes in values. If scarce is set, the state should hold no more than it has to.
	Add(values []float64, scarce bool) (bytes int)
	// Merge takes in another state of the same sketch, which is of no use afterwards.
	Merge(other SketchState, scarce bool) (bytes int)
	Write(out *vector.Vector, row int)
}

func (k *Sketch) overLists(args []*vector.Vector, out *vector.Vector) error {
	elements := args[0].Children[0]
	read, values := k.Reader(elements), []float64(nil)
	return EachRow(args, out, func(i int) error {
		offset, n := args[0].List(i)
		values = appendPresent(values[:0], elements, read, offset, offset+n)
		if len(values) == 0 {
			return ErrNull
		}
		k.reduce(values, out, i)
		return nil
	})
}

func (k *Sketch) reduce(values []float64, out *vector.Vector, row int) {
	state := k.New()
	state.Add(values, false)
	state.Write(out, row)
}

func appendPresent(values []float64, input *vector.Vector, read func(int) float64, from, to int) []float64 {
	for i := from; i < to; i++ {
		if !input.IsNull(i) {
			values = append(values, read(i))
		}
	}
	return values
}

// sketchRef is what DuckDB holds for a group.
type sketchRef struct {
	// Table is the ID of the sketchTable, or 0 while the group has no values.
	Table int64
	// slot numbers the group's state from 1. A small group has none, and keeps its values here.
	slot, count int32
	values      [8]float64
}

// sketchRefSize is the size of a sketchRef.
const sketchRefSize = 16 + 8*len(sketchRef{}.values)

// sketchTable holds the states of one use of a Sketch.
type sketchTable struct {
	*Sketch
	id int64

	mu     sync.Mutex
	states []*heldState
	free   []int32
	bytes  int64
	claim  memory.Claim
	values sync.Pool
}

type heldState struct {
	SketchState
	bytes int
}

// stateOverhead is roughly what a state takes beside its values.
const stateOverhead = 128

// Holder returns k in the form that the engine runs.
func (k *Sketch) Holder() *Holder {
	return &Holder{Name: k.Name, Params: []types.Type{k.Input}, Result: k.Result, RefSize: sketchRefSize, OverLists: k.overLists,
		NewTable: func(id int64, budget *memory.Budget) StateTable { return k.newTable(id, budget) }}
}

func (k *Sketch) newTable(id int64, budget *memory.Budget) *sketchTable {
	return &sketchTable{Sketch: k, id: id, states: make([]*heldState, 1), claim: memory.Claim{Budget: budget}}
}

func (t *sketchTable) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.claim.Release()
}

func refAt(refs vector.States, i int) *sketchRef { return vector.State[sketchRef](refs, i) }

// sketchBatch is one callback's use of a table. It takes the lock only to create a state.
type sketchBatch struct {
	table  *sketchTable
	states []*heldState
	scarce bool
	growth int
}

func (t *sketchTable) begin() sketchBatch {
	t.mu.Lock()
	defer t.mu.Unlock()
	return sketchBatch{table: t, states: t.states, scarce: t.claim.Budget.Scarce()}
}

// end fails if the states no longer fit. It claims twice their size, for the collector.
func (b *sketchBatch) end() error {
	t := b.table
	t.mu.Lock()
	defer t.mu.Unlock()
	t.bytes += int64(b.growth)
	if !t.claim.Grow(2 * t.bytes) {
		return memory.ErrFull
	}
	return nil
}

func (b *sketchBatch) resize(state *heldState, bytes int) {
	b.growth, state.bytes = b.growth+bytes-state.bytes, bytes
}

func (b *sketchBatch) add(ref *sketchRef, values []float64) {
	ref.Table = b.table.id
	if ref.slot == 0 && int(ref.count)+len(values) <= len(ref.values) {
		ref.count += int32(copy(ref.values[ref.count:], values))
		return
	}
	state := b.state(ref)
	b.resize(state, state.Add(values, b.scarce))
}

// state returns the state of a group, which it creates if need be.
func (b *sketchBatch) state(ref *sketchRef) *heldState {
	if ref.slot == 0 {
		b.create(ref)
	}
	return b.states[ref.slot]
}

func (b *sketchBatch) create(ref *sketchRef) {
	t := b.table
	state := &heldState{SketchState: t.New()}
	b.growth += stateOverhead
	b.resize(state, state.Add(ref.values[:ref.count], b.scarce))
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.free) == 0 {
		t.free, t.states = append(t.free, int32(len(t.states))), append(t.states, nil)
	}
	ref.slot, t.free = t.free[len(t.free)-1], t.free[:len(t.free)-1]
	t.states[ref.slot], b.states = state, t.states
}

func (t *sketchTable) Add(refs vector.States, inputs []*vector.Vector) error {
	input := inputs[0]
	buffer, ok := t.values.Get().(*[vector.MaxRows]float64)
	if !ok {
		buffer = new([vector.MaxRows]float64)
	}
	defer t.values.Put(buffer)
	b, read := t.begin(), t.Reader(input)
	for from, to := 0, 0; from < len(refs); from = to {
		for to < len(refs) && refs[to] == refs[from] {
			to++
		}
		if values := appendPresent(buffer[:0], input, read, from, to); len(values) > 0 {
			b.add(refAt(refs, from), values)
		}
	}
	return b.end()
}

func (t *sketchTable) Merge(into, from vector.States) error {
	b := t.begin()
	for i := range into {
		switch target, source := refAt(into, i), refAt(from, i); {
		case source.Table == 0:
		case target.Table == 0:
			*target, *source = *source, sketchRef{}
		case source.slot == 0:
			b.add(target, source.values[:source.count])
		default:
			state, other := b.state(target), b.state(source)
			b.resize(state, state.Merge(other.SketchState, b.scarce))
			b.resize(other, 0)
			other.SketchState = nil
		}
	}
	return b.end()
}

func (t *sketchTable) Finish(refs vector.States, out *vector.Vector, offset int) {
	b := t.begin()
	for i := range refs {
		if ref := refAt(refs, i); ref.slot != 0 {
			b.state(ref).Write(out, offset+i)
		} else if ref.count > 0 {
			t.reduce(ref.values[:ref.count], out, offset+i)
		}
	}
}

func (t *sketchTable) Drop(refs vector.States) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := range refs {
		if ref := refAt(refs, i); ref.slot != 0 {
			t.bytes -= int64(t.states[ref.slot].bytes) + stateOverhead
			t.states[ref.slot], t.free = nil, append(t.free, ref.slot)
			*ref = sketchRef{}
		}
	}
}
