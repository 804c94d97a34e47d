package worker

import (
	"math"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// convert makes the casts that coerce.Passes allows, which the embedded engine leaves to DuckDB.
func convert(v *vector.Vector, to types.Type, zone string) (*vector.Vector, error) {
	if coerce.SameShape(v.Type, to) {
		return v, nil
	}
	out := vector.New(to, v.Len)
	out.InheritNulls(v)
	if v.Type == types.Void {
		return out, nil
	}
	switch to.(type) {
	case *types.Struct:
		for i, field := range v.Children {
			converted, err := convert(field, out.Children[i].Type, zone)
			if err != nil {
				return nil, err
			}
			out.Children[i] = converted
		}
		return out, nil
	case *types.Array, *types.Map:
		elements, err := convert(v.Children[0], out.Children[0].Type, zone)
		for i := 0; i < v.Len && err == nil; i++ {
			if !v.IsNull(i) {
				offset, n := v.List(i)
				out.Children[0].Copy(out.SetList(i, n), elements, offset, n)
			}
		}
		return out, err
	case types.DayTimeInterval, types.YearMonthInterval, types.Time:
		return v, nil
	case types.Atomic, types.Decimal:
	}
	cast, err := scalarCast(v.Type, to, zone)
	if err != nil {
		return nil, err
	}
	return out, cast([]*vector.Vector{v}, out)
}

func scalarCast(from, to types.Type, zoneName string) (kernel.Func, error) {
	overflow := func() error {
		return sparkerr.New("CAST_OVERFLOW", "A value of the type %q does not fit the parameter's type %q.", types.SQL(from), types.SQL(to))
	}
	exact, _ := from.(types.Decimal)
	switch {
	case coerce.IsDatetime(to):
		if to == types.TimestampNTZ {
			zoneName = "UTC"
		}
		zone, err := datetime.LoadZone(zoneName)
		if from == types.TimestampNTZ {
			return mapValues(func(micros int64) (int64, error) { return datetime.FromLocal(micros, zone), nil }), err
		}
		return mapValues(func(days int32) (int64, error) {
			if micros, ok := datetime.Instant(int64(days), 0, zone); ok {
				return micros, nil
			}
			return 0, overflow()
		}), err
	case from == types.Float:
		return mapValues(func(x float32) (float64, error) { return float64(x), nil }), nil
	case to == types.Double && coerce.IsIntegral(from):
		return mapValues(func(n int64) (float64, error) { return float64(n), nil }), nil
	case to == types.Double:
		return mapValues(func(n vector.Int128) (float64, error) { return decimal.Float64(n, exact.Scale), nil }), nil
	case coerce.IsIntegral(to):
		most := map[types.Type]int64{types.Byte: math.MaxInt8, types.Short: math.MaxInt16,
			types.Int: math.MaxInt32, types.Long: math.MaxInt64}[to]
		return mapValues(func(wide vector.Int128) (int64, error) {
			if n, ok := wide.Int64(); ok && ^most <= n && n <= most {
				return n, nil
			}
			return 0, overflow()
		}), nil
	}
	return nil, sparkerr.Internal("a worker cannot convert %s to %s", from, to)
}

func mapValues[A, R vector.Scalar](f func(A) (R, error)) kernel.Func {
	return kernel.Rows(func(args []*vector.Vector) func(int) (R, error) {
		values := vector.Slice[A](args[0])
		return func(i int) (R, error) { return f(values[i]) }
	})
}
