package ir

import (
	"slices"
)

// Unwrap returns the relation that rel stands for, past the wrappers that add nothing.
func Unwrap(rel Rel) Rel {
	for {
		if use, ok := rel.(*Use); ok && IsOnlyUse(use) {
			rel = use.Shared.Body
		} else {
			return rel
		}
	}
}

// IsOnlyUse reports whether use stands for its subplan's body, with the same columns, and nothing else reads that.
func IsOnlyUse(use *Use) bool {
	return use.Renamed == nil && use.Shared.Uses == 1 && !use.Shared.Stored && use.Shared.Recursion == nil
}

// Slots returns the places that hold rel's inputs, but for subqueries and the body of a Use.
func Slots(rel Rel) []*Rel {
	switch rel := rel.(type) {
	case *Extend:
		return []*Rel{&rel.Input}
	case *Filter:
		return []*Rel{&rel.Input}
	case *Aggregate:
		return []*Rel{&rel.Input}
	case *Window:
		return []*Rel{&rel.Input}
	case *Generate:
		return []*Rel{&rel.Input}
	case *Distinct:
		return []*Rel{&rel.Input}
	case *Sort:
		return []*Rel{&rel.Input}
	case *Repartition:
		return []*Rel{&rel.Input}
	case *Limit:
		return []*Rel{&rel.Input}
	case *Tail:
		return []*Rel{&rel.Input}
	case *Join:
		return []*Rel{&rel.Left, &rel.Right}
	case *SetOp:
		slots := make([]*Rel, len(rel.Operands))
		for i := range slots {
			slots[i] = &rel.Operands[i].Rel
		}
		return slots
	case *Transform:
		slots := make([]*Rel, len(rel.Sides))
		for i := range slots {
			slots[i] = &rel.Sides[i].Rel
		}
		return slots
	case *Scan, *Local, *Range, *Values, *Use, *Cached:
	}
	return nil
}

// Inputs returns what rel's Slots hold, or for a set operation its Operands.
func Inputs(rel Rel) []Rel {
	var inputs []Rel
	if set, ok := rel.(*SetOp); ok {
		for _, operand := range Operands(set) {
			inputs = append(inputs, operand.Rel)
		}
		return inputs
	}
	for _, slot := range Slots(rel) {
		inputs = append(inputs, *slot)
	}
	return inputs
}

// Operands returns the operands of rel, with those of a UNION ALL inside a UNION ALL in its place.
func Operands(rel *SetOp) []Operand { return appendOperands(nil, rel) }

func appendOperands(operands []Operand, rel *SetOp) []Operand {
	for _, operand := range rel.Operands {
		inner, ok := Unwrap(operand.Rel).(*SetOp)
		sameID := func(a, b *Ref) bool { return a.ID == b.ID }
		if ok && rel.IsUnionAll() && inner.IsUnionAll() && slices.EqualFunc(operand.Columns, inner.Columns, sameID) {
			operands = appendOperands(operands, inner)
		} else {
			operands = append(operands, operand)
		}
	}
	return operands
}
