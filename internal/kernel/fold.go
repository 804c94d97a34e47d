package kernel

import (
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Fold is an aggregate whose state is Size bytes, all zero at first. It cannot fail, and does
// not depend on the order of its input, so DuckDB merges states across threads and window frames.
type Fold struct {
	// Name stands for all the other fields: a database registers each name once.
	Name          string
	Input, Result types.Type
	// Size must be small outside of windows: the states of one group share 250 KB.
	Size int
	// Add adds each row of input to the state at its index. It sees null rows too.
	Add func(states vector.States, input *vector.Vector)
	// Merge adds each state of from to that of into, and leaves from as it is.
	Merge func(into, from vector.States)
	// Finish writes a row for each state, from offset on.
	Finish func(states vector.States, out *vector.Vector, offset int)
}
