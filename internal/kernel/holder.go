package kernel

import (
	"github.com/iskra-data/iskra/internal/engine/memory"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Holder is an aggregate whose states vary in size, and so live in Go's memory. It gives null for a group with no values.
//
// DuckDB keeps a reference for each group, which has no pointer, so that it may be moved or spilled.
// A reference starts with an int64: the ID of its StateTable, or 0 while the group has no values.
type Holder struct {
	Name     string
	Params   []types.Type
	Result   types.Type
	RefSize  int
	NewTable func(id int64, budget *memory.Budget) StateTable
	// OverLists, if set, does the same as a kernel that reduces a list of each group's values.
	OverLists Func
}

// StateTable holds the states of one use of a Holder. Several threads may use it, each on states of its own.
// Add and Merge fail with [memory.ErrFull] if the states no longer fit.
type StateTable interface {
	// Add adds each row of the inputs to the group at its index.
	Add(refs vector.States, inputs []*vector.Vector) error
	// Merge moves the values of each group of from to that of into.
	Merge(into, from vector.States) error
	// Finish writes a row for each group that has values, from offset on.
	Finish(refs vector.States, out *vector.Vector, offset int)
	// Drop frees the states of groups that DuckDB has done with.
	Drop(refs vector.States)
	// Close gives the memory back.
	Close()
}

// TableOf returns the ID that reference i starts with.
func TableOf(refs vector.States, i int) int64 { return *vector.State[int64](refs, i) }
