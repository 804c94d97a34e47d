package cast

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/types"
)

// part is the cast of an array's elements, a map's keys or values, or a struct's field.
type part struct {
	Cast
	fromNullable, toNullable bool
}

// parts returns the casts that make up one between nested types, and whether the two are built alike.
func (c Cast) parts() ([]part, bool) {
	of := func(from, to types.Type, fromNullable, toNullable bool) part {
		return part{Cast{from, to, c.Mode, c.Zone}, fromNullable, toNullable}
	}
	switch from := c.From.(type) {
	case *types.Array:
		if to, ok := c.To.(*types.Array); ok {
			return []part{of(from.Elem, to.Elem, from.ContainsNull, to.ContainsNull)}, true
		}
	case *types.Map:
		if to, ok := c.To.(*types.Map); ok {
			return []part{of(from.Key, to.Key, false, false), of(from.Value, to.Value, from.ValueContainsNull, to.ValueContainsNull)}, true
		}
	case *types.Struct:
		if to, ok := c.To.(*types.Struct); ok && len(from.Fields) == len(to.Fields) {
			parts := make([]part, len(from.Fields))
			for i, f := range from.Fields {
				parts[i] = of(f.Type, to.Fields[i].Type, f.Nullable, to.Fields[i].Nullable)
			}
			return parts, true
		}
	default:
	}
	return nil, false
}

// Every reports whether test holds for each cast of a plain value that c is made of.
func (c Cast) Every(test func(Cast) bool) bool {
	if parts, nested := c.parts(); nested {
		return !slices.ContainsFunc(parts, func(p part) bool { return !p.Every(test) })
	}
	return test(c)
}

// Allowed reports whether Spark accepts the cast.
func (c Cast) Allowed() bool {
	if parts, nested := c.parts(); nested {
		return !slices.ContainsFunc(parts, func(p part) bool {
			if c.Mode != ANSI {
				p.Mode, p.fromNullable = Legacy, p.fromNullable || coerce.CastMayBeNull(p.From, p.To)
			}
			return !p.Allowed() || p.fromNullable && !p.toNullable
		})
	}
	from, to, legacy := c.From, c.To, c.Mode == Legacy
	switch {
	case from == to || from == types.Void || to == types.String:
		return true
	case from == types.Variant:
		return FitsVariant(to)
	case to == types.Variant:
		return FitsVariant(from) && !coerce.Contains(from, coerce.Is[*types.Struct]) && !coerce.Contains(from, coerce.Is[*types.Map])
	case coerce.Is[types.Time](from):
		return isExact(to) || coerce.Is[types.Time](to)
	case from == types.String:
		return to != types.Void && !coerce.IsNested(to)
	case coerce.IsANSIInterval(from):
		return isExact(to) || sameIntervalKind(from, to)
	case coerce.IsANSIInterval(to):
		return isExact(from)
	case coerce.IsNumeric(to):
		return coerce.IsNumeric(from) || from == types.Boolean || from == types.Timestamp || legacy && from == types.Date
	case to == types.Boolean:
		return coerce.IsNumeric(from) || legacy && (from == types.Date || from == types.Timestamp)
	case to == types.Binary:
		return legacy && coerce.IsIntegral(from)
	case to == types.Timestamp && (coerce.IsNumeric(from) || legacy && from == types.Boolean):
		return true
	}
	return coerce.IsDatetime(from) && coerce.IsDatetime(to)
}

func isExact(t types.Type) bool { return coerce.IsIntegral(t) || coerce.Is[types.Decimal](t) }

func sameIntervalKind(a, b types.Type) bool {
	return coerce.IsANSIInterval(a) && coerce.IsANSIInterval(b) &&
		coerce.Is[types.DayTimeInterval](a) == coerce.Is[types.DayTimeInterval](b)
}

// MayBeNull reports whether Spark marks the cast of a non-null value as nullable.
func (c Cast) MayBeNull() bool {
	if c.Mode != Try {
		return coerce.CastMayBeNull(c.From, c.To)
	}
	return !c.Every(Cast.widens) && (c.From != types.String || c.To != types.Binary)
}

// widens is Spark's notion of a cast that loses nothing, for plain values.
func (c Cast) widens() bool {
	from, to := c.From, c.To
	switch {
	case from == to || from == types.Void || sameIntervalKind(from, to):
		return true
	case to == types.String:
		return !coerce.IsNested(from) && from != types.Variant
	case isExact(from) && coerce.Is[types.Decimal](to):
		return holds(to.(types.Decimal), coerce.DecimalFor(from))
	case coerce.Is[types.Decimal](from):
		return coerce.IsIntegral(to) && holds(coerce.DecimalFor(to), from.(types.Decimal)) && coerce.DecimalFor(to) != from
	case coerce.IsNumeric(from) && coerce.IsNumeric(to):
		return coerce.Is[types.Atomic](to) && from.(types.Atomic) < to.(types.Atomic)
	}
	return coerce.IsDatetime(from) && coerce.IsTimestamp(to) ||
		from == types.Timestamp && to == types.Long || from == types.Long && to == types.Timestamp
}

func holds(wide, narrow types.Decimal) bool {
	return wide.Scale >= narrow.Scale && wide.Precision-wide.Scale >= narrow.Precision-narrow.Scale
}

// Safe reports whether the cast never raises an error.
func (c Cast) Safe() bool {
	return c.Every(func(c Cast) bool {
		from, to := c.From, c.To
		switch {
		case from == to || from == types.Void:
			return true
		case from == types.Variant || to == types.Variant:
			return c.Mode == Try || to == types.Variant
		case to == types.String:
			return !hasBinary(from)
		case !c.raises() || to == types.Binary || sameIntervalKind(from, to):
			return true
		case from == types.String || coerce.IsANSIInterval(from) || coerce.IsANSIInterval(to):
			return false
		case coerce.Is[types.Decimal](to):
			return !coerce.CastMayBeNull(from, to)
		case coerce.IsIntegral(to):
			return from == types.Boolean || !coerce.Is[types.Decimal](from) && c.widens()
		}
		// A date past the year 294,247 overflows a timestamp, but guarding against that would slow every query on dates.
		return to != types.Timestamp || !coerce.IsFloating(from)
	})
}
