package ir

import (
	"fmt"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/types"
)

// Transform has the rows that a function gives for the groups of its sides.
// Without keys, the sides' rows are cut into partitions in their order.
type Transform struct {
	Plan  *plan.Transform
	Bound *transform.Bound
	// Key is the one that the function sees. Where that has no fields, the sides may still have a key, which numbers the partitions.
	Key     *types.Struct
	Sides   []TransformSide
	Columns []*Ref
	// Partitions starts as the plan's.
	Partitions int
	// InputPartitions, unless it is 0, says that the one key numbers so many partitions. Each gets a call, even if it is empty.
	InputPartitions int
}

// TransformSide is an input of a Transform. Each of Presort is a *Ref.
type TransformSide struct {
	Rel           Rel
	Columns, Keys []*Ref
	Presort       []Order
}

func (*Transform) isRel() {}

func (t *Transform) describe() string {
	text := "Transform " + t.Plan.Func.Name
	if side := t.Sides[0]; len(side.Keys) > 0 {
		text += " by " + List(side.Keys)
		if len(side.Presort) > 0 {
			text += " presort " + strings.Trim(fmt.Sprint(side.Presort), "[]")
		}
	}
	return text + " AS " + List(t.Columns)
}
