package coerce

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/types"
)

// Tightest returns the common type that loses nothing of a or b, or nil if there is none.
func Tightest(a, b types.Type, ansi bool) types.Type {
	switch {
	case a == b || b == types.Void:
		return a
	case a == types.Void:
		return b
	case IsIntegral(a) && holds(b, a):
		return b
	case IsIntegral(b) && holds(a, b):
		return a
	case IsNumeric(a) && IsNumeric(b) && Is[types.Atomic](a) && Is[types.Atomic](b):
		wider := max(a.(types.Atomic), b.(types.Atomic))
		if ansi && wider == types.Float {
			return types.Double
		}
		return wider
	case IsDatetime(a) && IsDatetime(b):
		if a == types.Timestamp || b == types.Timestamp {
			return types.Timestamp
		}
		return types.TimestampNTZ
	}
	switch a := a.(type) {
	case types.YearMonthInterval:
		if b, ok := b.(types.YearMonthInterval); ok {
			return types.YearMonthInterval{Start: min(a.Start, b.Start), End: max(a.End, b.End)}
		}
	case types.DayTimeInterval:
		if b, ok := b.(types.DayTimeInterval); ok {
			return types.DayTimeInterval{Start: min(a.Start, b.Start), End: max(a.End, b.End)}
		}
	default:
	}
	return nested(a, b, ansi, Tightest)
}

func holds(t, integral types.Type) bool {
	d, ok := t.(types.Decimal)
	return ok && d.Precision-d.Scale >= DecimalFor(integral).Precision
}

// WiderWithoutStrings is Wider, except that a string has no common type with another type.
func WiderWithoutStrings(a, b types.Type, ansi bool) types.Type {
	if IsNested(a) && IsNested(b) {
		return nested(a, b, ansi, WiderWithoutStrings)
	}
	if t := Tightest(a, b, ansi); t != nil {
		return t
	}
	switch {
	case !IsNumeric(a) || !IsNumeric(b):
		return nil
	case IsFloating(a) || IsFloating(b):
		return types.Double
	}
	return WiderDecimal(DecimalFor(a), DecimalFor(b))
}

// WiderDecimal returns the decimal type that holds both a and b. Past 38 digits it gives up scale.
func WiderDecimal(a, b types.Decimal) types.Decimal {
	scale := max(a.Scale, b.Scale)
	whole := max(a.Precision-a.Scale, b.Precision-b.Scale)
	scale = min(scale, types.MaxPrecision-whole)
	return types.Decimal{Precision: whole + scale, Scale: scale}
}

// Wider returns the type that CASE, UNION and the like cast a and b to, or nil if there is none.
func Wider(a, b types.Type, ansi bool) types.Type {
	if IsNested(a) && IsNested(b) {
		return nested(a, b, ansi, Wider)
	}
	if t := WiderWithoutStrings(a, b, ansi); t != nil {
		return t
	}
	if b == types.String {
		a, b = b, a
	}
	switch {
	case a != types.String || !IsAtomic(b):
		return nil
	case !ansi && (b == types.Binary || b == types.Boolean):
		return nil
	case !ansi:
		return types.String
	case IsIntegral(b):
		return types.Long
	case IsNumeric(b):
		return types.Double
	case IsANSIInterval(b):
		return nil
	}
	return b
}

// Common returns the Wider type of all of ts, or nil if there is none. That of no types is void.
func Common(ts []types.Type, ansi bool) types.Type {
	if !ansi {
		// Spark takes the strings first here, since promotion to string is not associative.
		ts = slices.Clone(ts)
		slices.SortStableFunc(ts, func(a, b types.Type) int { return stringRank(a) - stringRank(b) })
	}
	var common types.Type = types.Void
	for _, t := range ts {
		common = Wider(common, t, ansi)
		if common == nil {
			return nil
		}
	}
	return common
}

func stringRank(t types.Type) int {
	if array, ok := t.(*types.Array); ok {
		return stringRank(array.Elem)
	}
	if t == types.String {
		return 0
	}
	return 1
}

func nested(a, b types.Type, ansi bool, common func(a, b types.Type, ansi bool) types.Type) types.Type {
	// merge also reports whether a cast to the common type can give null.
	merge := func(a, b types.Type) (types.Type, bool) {
		t := common(a, b, ansi)
		return t, t != nil && (CastMayBeNull(a, t) || CastMayBeNull(b, t))
	}
	switch a := a.(type) {
	case *types.Array:
		if b, ok := b.(*types.Array); ok {
			if elem, null := merge(a.Elem, b.Elem); elem != nil {
				return &types.Array{Elem: elem, ContainsNull: a.ContainsNull || b.ContainsNull || null}
			}
		}
	case *types.Map:
		if b, ok := b.(*types.Map); ok {
			key, nullKey := merge(a.Key, b.Key)
			if value, null := merge(a.Value, b.Value); key != nil && !nullKey && value != nil {
				return &types.Map{Key: key, Value: value, ValueContainsNull: a.ValueContainsNull || b.ValueContainsNull || null}
			}
		}
	case *types.Struct:
		b, ok := b.(*types.Struct)
		if !ok || len(a.Fields) != len(b.Fields) {
			return nil
		}
		fields := make([]types.Field, len(a.Fields))
		for i, f := range a.Fields {
			g := b.Fields[i]
			t, null := merge(f.Type, g.Type)
			if t == nil || !strings.EqualFold(f.Name, g.Name) {
				return nil
			}
			fields[i] = types.Field{Name: f.Name, Type: t, Nullable: f.Nullable || g.Nullable || null}
		}
		return types.StructOf(fields...)
	default:
	}
	return nil
}

// CastMayBeNull reports whether Spark marks a cast of a non-null value as nullable.
// It does so whether or not ANSI mode turns that null into an error.
func CastMayBeNull(from, to types.Type) bool {
	if from == types.Variant || to == types.Variant {
		return to != types.Variant || from == types.String
	}
	if d, ok := to.(types.Decimal); ok && from != to && from != types.Void {
		return !fitsDecimal(from, d)
	}
	switch {
	case from == types.Void || from == to || to == types.String:
		return false
	case from == types.String:
		return to != types.Binary
	case from == types.Timestamp && (to == types.Byte || to == types.Short || to == types.Int),
		Is[types.Time](from) && (to == types.Byte || to == types.Short):
		return true
	case IsFloating(from) && to == types.Timestamp:
		return true
	case IsDatetime(from) && IsDatetime(to) && (from == types.Timestamp || to == types.Timestamp):
		return false
	case from == types.Date || to == types.Date || to == types.CalendarInterval:
		return true
	}
	return IsIntegral(to) && IsNumeric(from) && !IsIntegral(from)
}

func fitsDecimal(from types.Type, to types.Decimal) bool {
	whole := to.Precision - to.Scale
	if d, ok := from.(types.Decimal); ok {
		return whole > d.Precision-d.Scale || whole == d.Precision-d.Scale && to.Scale >= d.Scale
	}
	return from == types.Boolean && whole >= 1 || IsIntegral(from) && holds(to, from)
}
