package ir

import (
	"maps"
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
)

// Unwrap returns the relation that rel stands for, past the wrappers that add nothing.
func Unwrap(rel Rel) Rel {
	for {
		if use, ok := rel.(*Use); ok && use.Renamed == nil && use.Shared.Uses == 1 && use.Shared.Recursion == nil {
			rel = use.Shared.Body
		} else {
			return rel
		}
	}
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
		if ok && rel.Kind == plan.Union && rel.All && inner.Kind == plan.Union && inner.All && slices.EqualFunc(operand.Columns, inner.Columns, sameID) {
			operands = appendOperands(operands, inner)
		} else {
			operands = append(operands, operand)
		}
	}
	return operands
}

// Columns appends to ids every column that rel can give.
func Columns(ids []ID, rel Rel) []ID {
	add := func(refs ...*Ref) {
		for _, ref := range refs {
			ids = append(ids, ref.ID)
		}
	}
	define := func(defs []Def) {
		for _, d := range defs {
			add(d.Column)
		}
	}
	inputs := Inputs(Unwrap(rel))
	switch r := Unwrap(rel).(type) {
	case *Scan:
		add(r.Columns...)
	case *Local:
		add(r.Columns...)
	case *Values:
		add(r.Columns...)
	case *Cached:
		inputs = []Rel{r.Input}
	case *Generate:
		add(r.Columns...)
	case *Range:
		add(r.Column)
	case *Extend:
		define(r.Defs)
	case *Window:
		define(r.Defs)
	case *SetOp:
		add(r.Columns...)
		inputs = nil
	case *Transform:
		add(r.Columns...)
		inputs = nil
	case *Aggregate:
		define(slices.Concat(r.Keys, r.Aggs))
		if inputs = nil; r.GroupingID != nil {
			add(r.GroupingID)
		}
	case *Join:
		if r.Type == plan.SemiJoin || r.Type == plan.AntiJoin {
			inputs = inputs[:1]
		}
	case *Use:
		if r.Renamed == nil {
			inputs = []Rel{r.Shared.Body}
		}
		ids = slices.AppendSeq(ids, maps.Values(r.Renamed))
	case *Filter, *Distinct, *Sort, *Limit, *Tail:
	}
	for _, input := range inputs {
		ids = Columns(ids, input)
	}
	return ids
}

// FewRows reports whether rel is sure to have so few rows that streaming them gains nothing.
func FewRows(rel Rel) bool {
	const few = 10_000
	switch r := Unwrap(rel).(type) {
	case *Values:
		return true
	case *Limit:
		return r.Count >= 0 && r.Count <= few || FewRows(r.Input)
	case *Aggregate:
		return len(r.Keys) == 0
	case *Extend, *Filter, *Sort, *Window, *Distinct, *Tail:
		return FewRows(Inputs(r)[0])
	default:
		return false
	}
}

// GainsFromPushdown reports whether a filter over rel could spare a join, sort or generator rows by moving below it.
func GainsFromPushdown(rel Rel) bool {
	for {
		switch rel = Unwrap(rel); rel.(type) {
		case *Extend, *Filter:
			rel = Inputs(rel)[0]
		case *Join, *Sort, *Generate:
			return true
		default:
			return false
		}
	}
}
