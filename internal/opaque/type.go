package opaque

import "github.com/iskra-data/iskra/types"

// maxTypeDepth stops a type that contains itself.
const maxTypeDepth = 200

// CheckType refuses a type that the user put together wrongly.
func CheckType(t types.Type) error { return checkType(t, 0) }

func checkType(t types.Type, depth int) error {
	var valid bool
	var parts []types.Type
	switch t := t.(type) {
	case types.Atomic:
		valid = t <= types.Variant
	case types.Time:
		valid = 0 <= t.Precision && t.Precision <= types.MaxTimePrecision
	case types.Decimal:
		valid = 0 <= t.Scale && max(1, t.Scale) <= t.Precision && t.Precision <= types.MaxPrecision
	case types.YearMonthInterval:
		valid = t.Start <= t.End && t.End <= types.Month
	case types.DayTimeInterval:
		valid = types.Day <= t.Start && t.Start <= t.End && t.End <= types.Second
	case *types.Array:
		valid = t != nil
		if valid {
			parts = append(parts, t.Elem)
		}
	case *types.Map:
		valid = t != nil
		if valid {
			parts = append(parts, t.Key, t.Value)
		}
	case *types.Struct:
		valid = t != nil
		if valid {
			for _, f := range t.Fields {
				parts = append(parts, f.Type)
			}
		}
	}
	switch {
	case !valid:
		return Misuse("%#v is not a valid type.", t)
	case depth > maxTypeDepth:
		return Misuse("A type is nested more than %d levels deep.", maxTypeDepth)
	}
	for _, part := range parts {
		if err := checkType(part, depth+1); err != nil {
			return err
		}
	}
	return nil
}
