// Package coerce holds Spark's rules for implicit casts and common types, with ANSI mode on and off.
package coerce

import (
	"slices"

	"github.com/iskra-data/iskra/types"
)

// Is reports whether t is of the Go type T, such as types.Decimal or *types.Array.
func Is[T types.Type](t types.Type) bool {
	_, ok := t.(T)
	return ok
}

// IsIntegral reports whether t is one of the four integer types.
func IsIntegral(t types.Type) bool {
	return t == types.Byte || t == types.Short || t == types.Int || t == types.Long
}

// IsFloating reports whether t is float or double.
func IsFloating(t types.Type) bool { return t == types.Float || t == types.Double }

// IsNumeric reports whether t is an integer, floating-point or decimal type.
func IsNumeric(t types.Type) bool { return IsIntegral(t) || IsFloating(t) || Is[types.Decimal](t) }

// IsTimestamp reports whether t is one of the two timestamp types.
func IsTimestamp(t types.Type) bool { return t == types.Timestamp || t == types.TimestampNTZ }

// IsDatetime reports whether t is a date or a timestamp.
func IsDatetime(t types.Type) bool { return t == types.Date || IsTimestamp(t) }

// IsANSIInterval reports whether t is a year-month or day-time interval.
func IsANSIInterval(t types.Type) bool {
	return Is[types.YearMonthInterval](t) || Is[types.DayTimeInterval](t)
}

// IsNested reports whether t is an array, map or struct.
func IsNested(t types.Type) bool {
	return Is[*types.Array](t) || Is[*types.Map](t) || Is[*types.Struct](t)
}

// IsAtomic follows Spark, for which void and the calendar interval are not atomic.
func IsAtomic(t types.Type) bool {
	return !IsNested(t) && t != types.Void && t != types.CalendarInterval
}

// Contains reports whether match holds for t or for a type nested in it.
func Contains(t types.Type, match func(types.Type) bool) bool {
	if match(t) {
		return true
	}
	switch t := t.(type) {
	case *types.Array:
		return Contains(t.Elem, match)
	case *types.Map:
		return Contains(t.Key, match) || Contains(t.Value, match)
	case *types.Struct:
		return slices.ContainsFunc(t.Fields, func(f types.Field) bool { return Contains(f.Type, match) })
	default:
	}
	return false
}

// Has reports whether t is or contains the type part.
func Has(t, part types.Type) bool { return Contains(t, func(t types.Type) bool { return t == part }) }

// IsOrderable reports whether values of t can be compared and sorted.
func IsOrderable(t types.Type) bool {
	return !Contains(t, func(t types.Type) bool { return Is[*types.Map](t) || t == types.CalendarInterval || t == types.Variant })
}

// SameShape reports whether a and b differ at most in nullability and field names,
// so that a value of one is a value of the other.
func SameShape(a, b types.Type) bool {
	if a == b {
		return true
	}
	switch a := a.(type) {
	case *types.Array:
		b, ok := b.(*types.Array)
		return ok && SameShape(a.Elem, b.Elem)
	case *types.Map:
		b, ok := b.(*types.Map)
		return ok && SameShape(a.Key, b.Key) && SameShape(a.Value, b.Value)
	case *types.Struct:
		b, ok := b.(*types.Struct)
		return ok && slices.EqualFunc(a.Fields, b.Fields, func(f, g types.Field) bool { return SameShape(f.Type, g.Type) })
	default:
	}
	return false
}

// AsNullable returns t with every nested value nullable, as Spark reads files.
func AsNullable(t types.Type) types.Type {
	switch t := t.(type) {
	case *types.Array:
		return types.ArrayOf(AsNullable(t.Elem))
	case *types.Map:
		return types.MapOf(AsNullable(t.Key), AsNullable(t.Value))
	case *types.Struct:
		fields := make([]types.Field, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = types.Field{Name: f.Name, Type: AsNullable(f.Type), Nullable: true, Metadata: f.Metadata}
		}
		return types.StructOf(fields...)
	default:
	}
	return t
}

var decimalFor = map[types.Type]types.Decimal{
	types.Byte: {Precision: 3}, types.Short: {Precision: 5}, types.Int: {Precision: 10}, types.Long: {Precision: 20},
	types.Float: {Precision: 14, Scale: 7}, types.Double: {Precision: 30, Scale: 15},
}

// DecimalFor returns the decimal type that Spark casts the numeric type t to.
func DecimalFor(t types.Type) types.Decimal {
	if d, ok := t.(types.Decimal); ok {
		return d
	}
	return decimalFor[t]
}

// HasOtherKeys reports whether t is a map whose keys are not strings.
func HasOtherKeys(t types.Type) bool {
	m, ok := t.(*types.Map)
	return ok && m.Key != types.String
}
