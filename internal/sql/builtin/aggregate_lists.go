package builtin

import (
	"slices"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/kernel/maths"
	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Where DuckDB lacks an aggregate, it gathers each group's values in a list, and a kernel reduces that.

// eachGroup returns a kernel on lists of structs that start with a value of type t.
// It calls group with a copy of each list as doubles.
func eachGroup(t types.Type, group func(args []*vector.Vector, out *vector.Vector, i int, values []float64) error) kernel.Func {
	return func(args []*vector.Vector, out *vector.Vector) error {
		read := doubleReader(args[0].Children[0].Children[0], t)
		var values []float64
		out.InheritNulls(args[0])
		for i := range out.Len {
			if args[0].IsNull(i) {
				continue
			}
			offset, n := args[0].List(i)
			values = slices.Grow(values[:0], n)[:n]
			for j := range values {
				values[j] = read(offset + j)
			}
			if err := group(args, out, i, values); err != nil {
				return err
			}
		}
		return nil
	}
}

// doubleReader reads numbers, and the counts that dates, timestamps and intervals are stored as.
func doubleReader(v *vector.Vector, t types.Type) func(i int) float64 {
	switch d, isDecimal := t.(types.Decimal); {
	case isDecimal:
		values := vector.Slice[vector.Int128](v)
		return func(i int) float64 { return decimal.Float64(values[i], d.Scale) }
	case t == types.Double:
		values := vector.Slice[float64](v)
		return func(i int) float64 { return values[i] }
	case t == types.Float:
		values := vector.Slice[float32](v)
		return func(i int) float64 { return float64(values[i]) }
	}
	values := vector.Slice[int64](v)
	return func(i int) float64 { return float64(values[i]) }
}

// setFromDouble undoes doubleReader.
func setFromDouble(v *vector.Vector, i int, t types.Type, x float64) {
	switch d, isDecimal := t.(types.Decimal); {
	case isDecimal:
		if n, fits := number.DoubleToDecimal(x, d); fits {
			v.Set(i, n)
		} else {
			v.SetNull(i)
		}
	case t == types.Double:
		vector.Output[float64](v)[i] = x
	case t == types.Float:
		vector.Output[float32](v)[i] = float32(x)
	case t == types.Byte:
		vector.Output[int8](v)[i] = int8(x)
	case t == types.Short:
		vector.Output[int16](v)[i] = int16(x)
	case t == types.Int || t == types.Date || coerce.Is[types.YearMonthInterval](t):
		vector.Output[int32](v)[i] = int32(x)
	default:
		vector.Output[int64](v)[i] = maths.Truncate(x)
	}
}
