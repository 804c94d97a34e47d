package coerce

import (
	"slices"

	"github.com/iskra-data/iskra/types"
)

// Passes reports whether a value of type from may go to a Go parameter of type to. It is stricter
// than Spark's implicit casts, which would hand 2.7 to an int as 2.
func Passes(from, to types.Type, sameName func(a, b string) bool) bool {
	switch f := from.(type) {
	case *types.Array:
		t, ok := to.(*types.Array)
		return ok && Passes(f.Elem, t.Elem, sameName)
	case *types.Map:
		t, ok := to.(*types.Map)
		return ok && Passes(f.Key, t.Key, sameName) && Passes(f.Value, t.Value, sameName)
	case *types.Struct:
		t, ok := to.(*types.Struct)
		return ok && slices.EqualFunc(f.Fields, t.Fields, func(f, t types.Field) bool {
			return sameName(f.Name, t.Name) && Passes(f.Type, t.Type, sameName)
		})
	case types.Decimal:
		t, ok := to.(types.Decimal)
		return ok && t.Scale >= f.Scale || to == types.Double || f.Scale == 0 && IsIntegral(to)
	default:
	}
	return IsIntegral(from) && IsNumeric(to) && to != types.Float || Tightest(from, to, true) == to
}
