package cast

import (
	"math"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/variant"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Paths gives the path for each row of a batch.
type Paths func(args []*vector.Vector) func(row int) (variant.Path, error)

// FromVariant returns the kernel that casts the first argument, or with paths a part of it. It is null where any argument is.
//
//go:noinline
func FromVariant(c Cast, paths Paths) kernel.Func {
	return func(args []*vector.Vector, out *vector.Vector) error {
		values, pathOf := make([]variant.Value, out.Len), func(int) (variant.Path, error) { return nil, nil }
		if paths != nil {
			pathOf = paths(args)
		}
		for i := range args[0].Present() {
			if !args[len(args)-1].IsNull(i) {
				path, err := pathOf(i)
				if err != nil {
					return err
				}
				values[i] = variant.Of(args[0].String(i)).Follow(path)
			}
		}
		return c.variants(values, c.To, out)
	}
}

// variants fills out, which has a row for each value.
func (c Cast) variants(values []variant.Value, to types.Type, out *vector.Vector) (err error) {
	container := variant.Object
	if coerce.Is[*types.Array](to) {
		container = variant.Array
	}
	for i, v := range values {
		switch {
		case v.Absent() || to != types.Variant && v.Kind() == variant.Null:
			values[i] = variant.Value{}
			out.SetNull(i)
		case coerce.IsNested(to) && v.Kind() != container:
			if values[i], err = (variant.Value{}), c.unfit(v, to, out, i); err != nil {
				return err
			}
		}
	}
	switch to := to.(type) {
	case *types.Struct:
		members := make([]variant.Value, len(values))
		for j := 0; j < len(to.Fields) && err == nil; j++ {
			for i, v := range values {
				members[i] = v.Member(to.Fields[j].Name)
			}
			err = c.variants(members, to.Fields[j].Type, out.Children[j])
		}
		return err
	case *types.Array:
		return c.variantItems(values, to.Elem, out)
	case *types.Map:
		return c.variantItems(values, to.Value, out)
	default:
		return c.variantScalars(values, to, out)
	}
}

func (c Cast) unfit(v variant.Value, to types.Type, out *vector.Vector, row int) error {
	if out.SetNull(row); c.Mode == Try {
		return nil
	}
	return sparkerr.New("INVALID_VARIANT_CAST", "The variant %.200s cannot be cast to %s. Use `try_variant_get` to get NULL instead.",
		AppendJSON(nil, v, c.Zone), types.SQL(to))
}

// variantItems fills an array or a map, whose values have the type to.
func (c Cast) variantItems(values []variant.Value, to types.Type, out *vector.Vector) error {
	_, isMap := out.Type.(*types.Map)
	first := out.Children[0].Len
	var all []variant.Value
	for i, v := range values {
		if v.Absent() {
			continue
		}
		items := v.Items()
		offset := out.SetList(i, items.Len)
		for j := range items.Len {
			if all = append(all, items.Value(j)); isMap {
				out.Children[0].Children[0].SetString(offset+j, items.Key(j))
			}
		}
	}
	converted, target := vector.New(to, len(all)), out.Children[0]
	if isMap {
		target = target.Children[1]
	}
	err := c.variants(all, to, converted)
	if err == nil {
		target.Copy(first, converted, 0, len(all))
	}
	return err
}

// variantScalars converts at once what needs no cast. It gathers the other values by their types, for the usual kernels.
func (c Cast) variantScalars(values []variant.Value, to types.Type, out *vector.Vector) (err error) {
	var b variant.Builder
	var buf []byte
	var gathered [int(types.Variant) + types.MaxPrecision + 1][]int
	for i, v := range values {
		if v.Absent() {
			continue
		}
		switch kind := v.Kind(); {
		case to == types.Variant:
			if buf, err = b.Extract(buf[:0], v); err != nil {
				return err
			}
			out.SetBytes(i, buf)
		case to == types.String && kind == variant.String:
			out.SetString(i, v.Text())
		case to == types.String && (kind == variant.Object || kind == variant.Array || kind == variant.Decimal):
			buf = AppendJSON(buf[:0], v, c.Zone)
			out.SetBytes(i, buf)
		case to == types.Long && kind == variant.Long:
			vector.Output[int64](out)[i] = v.Int()
		case kind == variant.Object || kind == variant.Array || kind == variant.UUID && to != types.String || overflowsTimestamp(v, to):
			if err := c.unfit(v, to, out, i); err != nil {
				return err
			}
		case kind == variant.Decimal:
			_, _, scale := v.Decimal()
			gathered[int(types.Variant)+scale] = append(gathered[int(types.Variant)+scale], i)
		default:
			gathered[scalarTypes[kind]] = append(gathered[scalarTypes[kind]], i)
		}
	}
	for t, rows := range gathered {
		var from types.Type = types.Atomic(t)
		if scale := t - int(types.Variant); scale >= 0 {
			from = types.Decimal{Precision: types.MaxPrecision, Scale: scale}
		}
		if rows != nil && err == nil {
			err = c.castGathered(values, rows, Cast{from, to, Try, c.Zone}, out)
		}
	}
	return err
}

// overflowsTimestamp reports whether v is too many seconds, which a plain cast would let pass.
func overflowsTimestamp(v variant.Value, to types.Type) bool {
	const most = math.MaxInt64 / 1_000_000
	if to != types.Timestamp || v.Kind() != variant.Long && v.Kind() != variant.Decimal {
		return false
	} else if v.Kind() == variant.Long {
		return v.Int() > most || v.Int() < -most
	}
	return math.Abs(decimal.Float64(DecimalOf(v))) > most
}

var scalarTypes = [...]types.Atomic{variant.Boolean: types.Boolean, variant.Long: types.Long, variant.Double: types.Double,
	variant.Float: types.Float, variant.Date: types.Date, variant.Timestamp: types.Timestamp, variant.TimestampNTZ: types.TimestampNTZ,
	variant.Binary: types.Binary, variant.String: types.String, variant.UUID: types.String}

func (c Cast) castGathered(values []variant.Value, rows []int, plain Cast, out *vector.Vector) error {
	in, converted := vector.New(plain.From, len(rows)), vector.New(plain.To, len(rows))
	for j, row := range rows {
		setScalar(in, j, values[row])
	}
	run := allNull
	if plain.Allowed() {
		run = plain.Kernel()
	}
	if err := run([]*vector.Vector{in}, converted); err != nil {
		return err
	} else if len(rows) == out.Len && !converted.HasNulls() {
		out.Copy(0, converted, 0, len(rows))
		return nil
	}
	for j, row := range rows {
		if !converted.IsNull(j) {
			out.Copy(row, converted, j, 1)
		} else if err := c.unfit(values[row], plain.To, out, row); err != nil {
			return err
		}
	}
	return nil
}

func setScalar(out *vector.Vector, row int, v variant.Value) {
	switch v.Kind() {
	case variant.Boolean:
		vector.Output[bool](out)[row] = v.Bool()
	case variant.Double:
		vector.Output[float64](out)[row] = v.Double()
	case variant.Float:
		vector.Output[float32](out)[row] = v.Float()
	case variant.Date:
		vector.Output[int32](out)[row] = int32(v.Int())
	case variant.Decimal:
		lo, hi, _ := v.Decimal()
		out.SetDecimal(row, vector.Int128{Lo: lo, Hi: hi})
	case variant.String, variant.Binary:
		out.SetString(row, v.Text())
	case variant.UUID:
		out.SetString(row, uuidText(v))
	default:
		vector.Output[int64](out)[row] = v.Int()
	}
}

// ScalarType returns that of a variant which is no object or array.
func ScalarType(v variant.Value) types.Type {
	if v.Kind() != variant.Decimal {
		return scalarTypes[v.Kind()]
	}
	n, scale := DecimalOf(v)
	return types.Decimal{Precision: max(decimal.Digits(n), scale, 1), Scale: scale}
}

// Scalar is [ScalarType] with the boxed value, which must not be null.
func Scalar(v variant.Value) (types.Type, any) {
	if v.Kind() == variant.Decimal {
		n, _ := DecimalOf(v)
		return ScalarType(v), n
	}
	out := vector.New(ScalarType(v), 1)
	setScalar(out, 0, v)
	return out.Type, out.Get(0)
}
