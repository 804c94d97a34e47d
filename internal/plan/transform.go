package plan

import "github.com/iskra-data/iskra/internal/userfn/transform"

// Transform calls a function for each key of its inputs, or without keys for each partition.
// Null keys are equal, as are NaNs, and 0.0 and -0.0. Several inputs make it a cotransform.
type Transform struct {
	Node
	Sides []TransformSide
	// Zip says which keys of a cotransform get a call: those on every side (InnerJoin), on the first
	// (LeftJoin), on the last (RightJoin) or on any (FullJoin). CrossJoin takes no keys, and
	// makes one call with all rows. With another Zip and no keys, they are the common columns.
	Zip JoinType
	// Partitions is the number of partitions, or 0 to leave that to the engine.
	// Without keys, a single partition has the rows in their order, and the output keeps its own.
	Partitions int
	Spread     Spread
	Func       *transform.Func
	// These go into the function's transform.Signature.
	Schema, Params string
	Keep           transform.Keep
}

// TransformSide is an input of a Transform. All have the same number of Keys.
type TransformSide struct {
	Input   Relation
	Keys    []Expr
	Presort []*SortOrder
}

// Inputs returns the Input of each side.
func (t *Transform) Inputs() []Relation {
	inputs := make([]Relation, len(t.Sides))
	for i, side := range t.Sides {
		inputs[i] = side.Input
	}
	return inputs
}

// Spread says how rows, or with keys whole groups, are dealt to partitions.
type Spread uint8

// The spreads. With EvenSpread, no keys and a negative number of Partitions, each row is a partition.
const (
	HashSpread Spread = iota
	EvenSpread
	RandomSpread
)
