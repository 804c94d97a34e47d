package cast

import (
	"slices"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/variant"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// FitsVariant reports whether a variant can hold the values of a type.
func FitsVariant(t types.Type) bool {
	return !coerce.Contains(t, func(t types.Type) bool {
		m, isMap := t.(*types.Map)
		return isMap && m.Key != types.String || coerce.IsANSIInterval(t) || coerce.Is[types.Time](t) ||
			slices.Contains([]types.Type{types.Void, types.CalendarInterval}, t)
	})
}

// ToVariant returns the kernel for a type that [FitsVariant]. A struct or a map becomes an object.
//
//go:noinline
func ToVariant(from types.Type) kernel.Func {
	return kernel.Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
		b := new(variant.Builder)
		add := VariantAdder(b, args[0], from)
		return func(buf []byte, i int) ([]byte, error) {
			add(i)
			return b.Finish(buf)
		}
	})
}

// VariantAdder returns the function that adds a row of v, whose Spark type is t, to b.
func VariantAdder(b *variant.Builder, v *vector.Vector, t types.Type) func(row int) {
	present := presentAdder(b, v, t)
	if !v.HasNulls() {
		return present
	}
	return func(row int) {
		if v.IsNull(row) {
			b.Null()
		} else {
			present(row)
		}
	}
}

//go:noinline
func addEach[T vector.Scalar](v *vector.Vector, add func(T)) func(int) {
	values := vector.Slice[T](v)
	return func(row int) { add(values[row]) }
}

func presentAdder(b *variant.Builder, v *vector.Vector, t types.Type) func(row int) {
	switch t := t.(type) {
	case *types.Struct:
		fields := make([]func(int), len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = VariantAdder(b, v.Children[i], f.Type)
		}
		return func(row int) {
			m := b.Begin()
			for i, add := range fields {
				b.Key(t.Fields[i].Name)
				add(row)
			}
			b.EndObject(m)
		}
	case *types.Array:
		element := VariantAdder(b, v.Children[0], t.Elem)
		return func(row int) {
			m := b.Begin()
			for at, n := v.List(row); n > 0; at, n = at+1, n-1 {
				b.Element()
				element(at)
			}
			b.EndArray(m)
		}
	case *types.Map:
		keys, value := v.Children[0].Children[0], VariantAdder(b, v.Children[0].Children[1], t.Value)
		return func(row int) {
			m := b.Begin()
			for at, n := v.List(row); n > 0; at, n = at+1, n-1 {
				b.Key(keys.String(at))
				value(at)
			}
			b.EndObject(m)
		}
	case types.Decimal:
		return addEach(v, func(n vector.Int128) { b.Decimal(n.Lo, n.Hi, t.Scale) })
	default:
		return scalarAdder(b, v, t)
	}
}

func scalarAdder(b *variant.Builder, v *vector.Vector, t types.Type) func(row int) {
	switch t {
	case types.Variant:
		return func(row int) { b.Copy(variant.Of(v.String(row))) }
	case types.String:
		return func(row int) { b.String(v.String(row)) }
	case types.Binary:
		return func(row int) { b.Binary(v.String(row)) }
	case types.Boolean:
		return addEach(v, b.Bool)
	case types.Float:
		return addEach(v, b.Float)
	case types.Double:
		return addEach(v, b.Double)
	case types.Date:
		return addEach(v, b.Date)
	case types.Timestamp:
		return addEach(v, b.Timestamp)
	case types.TimestampNTZ:
		return addEach(v, b.TimestampNTZ)
	}
	return addEach(v, b.Long)
}
