package coerce

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/types"
)

// Want is what a function's parameter accepts. A nil Want accepts anything.
type Want struct {
	// Name is how an error message spells it.
	Name    string
	accepts func(types.Type) bool
	cast    func(from types.Type, ansi bool) types.Type
}

// Fit returns the type that an argument of type t is cast to, or nil if it is not accepted.
func (w *Want) Fit(t types.Type, ansi bool) types.Type {
	if w == nil || w.accepts(t) {
		return t
	}
	return w.cast(t, ansi)
}

// To wants the type t, and takes whatever Spark casts to it implicitly.
func To(t types.Type) *Want {
	return &Want{
		Name:    `"` + types.SQL(t) + `"`,
		accepts: func(from types.Type) bool { return SameShape(from, t) },
		cast: func(from types.Type, ansi bool) types.Type {
			if from == types.String && IsAtomic(t) && (ansi || t != types.Boolean && !IsANSIInterval(t)) || assignable(from, t) {
				return t
			}
			return nil
		},
	}
}

func assignable(from, to types.Type) bool {
	switch {
	case from == types.Void || SameShape(from, to):
		return true
	case to == types.String:
		return !IsNested(from)
	}
	switch from := from.(type) {
	case *types.Array:
		to, ok := to.(*types.Array)
		return ok && assignable(from.Elem, to.Elem)
	case *types.Map:
		to, ok := to.(*types.Map)
		return ok && assignable(from.Key, to.Key) && assignable(from.Value, to.Value)
	default:
	}
	return IsNumeric(from) && IsNumeric(to) || IsDatetime(from) && IsDatetime(to)
}

// Class wants any type that accepts allows. NULL, and each type in castFrom, is cast to usual.
func Class(name string, accepts func(types.Type) bool, usual types.Type, castFrom ...types.Type) *Want {
	return &Want{Name: `"` + name + `"`, accepts: accepts, cast: func(from types.Type, _ bool) types.Type {
		if from == types.Void || slices.Contains(castFrom, from) {
			return usual
		}
		return nil
	}}
}

// AnyDecimal wants a decimal of any precision, and casts other numbers and strings.
var AnyDecimal = &Want{Name: `"DECIMAL"`, accepts: Is[types.Decimal], cast: func(from types.Type, _ bool) types.Type {
	switch {
	case IsNumeric(from):
		return DecimalFor(from)
	case from == types.Void || from == types.String:
		return types.Decimal{Precision: types.MaxPrecision, Scale: 18}
	}
	return nil
}}

// OneOf wants what any of wants accepts as it is, or else casts for the first that can.
func OneOf(wants ...*Want) *Want {
	names := make([]string, len(wants))
	for i, w := range wants {
		names[i] = w.Name
	}
	return &Want{
		Name: "(" + strings.Join(names, " or ") + ")",
		accepts: func(t types.Type) bool {
			return slices.ContainsFunc(wants, func(w *Want) bool { return w.accepts(t) })
		},
		cast: func(from types.Type, ansi bool) types.Type {
			for _, w := range wants {
				if t := w.cast(from, ansi); t != nil {
					return t
				}
			}
			return nil
		},
	}
}

// Only is w with no implicit cast but that of NULL.
func Only(w *Want) *Want {
	return &Want{Name: w.Name, accepts: w.accepts, cast: func(from types.Type, ansi bool) types.Type {
		if from == types.Void {
			return w.cast(from, ansi)
		}
		return nil
	}}
}
