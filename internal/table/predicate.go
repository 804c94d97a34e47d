package table

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/vector"
)

// Predicate compares a column with constants, such as id >= 10.
type Predicate struct {
	// Column is an index into the schema.
	Column int
	Op     Op
	// Values are boxed as in package vector, and are not null. An integer may be of a wider type than the column.
	// In has any number of them, IsNull and IsNotNull have none, and the others have one.
	Values []any
}

// Op is the comparison of a Predicate.
type Op uint8

// The comparisons. Equality is In with one value.
const (
	In Op = iota
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
	IsNull
	IsNotNull
)

func (o Op) String() string {
	return [...]string{"IN", "<", "<=", ">", ">=", "IS NULL", "IS NOT NULL"}[o]
}

// Bounds is what is known of a column's values in some rows. The zero value knows nothing.
type Bounds struct {
	// Min and Max are boxed as the Values of a Predicate are, or nil. Max may leave out NaN, which Spark puts last.
	Min, Max           any
	NoNulls, OnlyNulls bool
}

// MayMatch reports whether some row within the bounds could pass p.
func (p Predicate) MayMatch(b Bounds) bool {
	if p.Op == IsNull {
		return !b.NoNulls
	}
	if b.OnlyNulls {
		return false
	}
	return p.Op == IsNotNull || slices.ContainsFunc(p.Values, func(value any) bool {
		toMin, hasMin := Compare(value, b.Min)
		toMax, hasMax := Compare(value, b.Max)
		if _, isFloat := asFloat(value); isFloat && p.Op != In {
			hasMax = false
		}
		switch p.Op {
		case Less:
			return !hasMin || toMin > 0
		case LessOrEqual:
			return !hasMin || toMin >= 0
		case Greater:
			return !hasMax || toMax < 0
		case GreaterOrEqual:
			return !hasMax || toMax <= 0
		default:
			return (!hasMin || toMin >= 0) && (!hasMax || toMax <= 0)
		}
	})
}

// Compare orders two values as Spark does. It is not known for NaN, null, or the types that no table has bounds of.
func Compare(a, b any) (order int, known bool) {
	if x, ok := asInteger(a); ok {
		y, ok := asInteger(b)
		return cmp.Compare(x, y), ok
	}
	if x, ok := asFloat(a); ok {
		y, ok := asFloat(b)
		return cmp.Compare(x, y), ok && !math.IsNaN(x) && !math.IsNaN(y)
	}
	switch x := a.(type) {
	case string:
		y, ok := b.(string)
		return strings.Compare(x, y), ok
	case vector.Int128:
		y, ok := b.(vector.Int128)
		return cmp.Or(cmp.Compare(x.Hi, y.Hi), cmp.Compare(x.Lo, y.Lo)), ok
	}
	return 0, false
}

func asInteger(value any) (int64, bool) {
	if v := reflect.ValueOf(value); v.CanInt() {
		return v.Int(), true
	}
	return 0, false
}

func asFloat(value any) (float64, bool) {
	if v := reflect.ValueOf(value); v.CanFloat() {
		return v.Float(), true
	}
	return 0, false
}
