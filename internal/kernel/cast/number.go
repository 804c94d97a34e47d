package cast

import (
	"encoding/binary"
	"math"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/kernel/interval"
	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// widthOf returns the bits in an integer type.
func widthOf(t types.Type) int { return 8 << (t.(types.Atomic) - types.Byte) }

// scaleOf returns the scale of a decimal type, and 0 for an integer type.
func scaleOf(t types.Type) int {
	d, _ := t.(types.Decimal)
	return d.Scale
}

func fitsWidth(n int64, width int) bool { return n<<(64-width)>>(64-width) == n }

// Saturate is Java's conversion of a double to an integer of the given width.
func Saturate(f float64, width int) int64 {
	switch limit := float64(uint64(1) << (width - 1)); {
	case f >= limit:
		return 1<<(width-1) - 1
	case f <= -limit:
		return -1 << (width - 1)
	case math.IsNaN(f):
		return 0
	}
	return int64(f)
}

// truncate returns the whole part of f, and whether Spark finds it in range. It takes 2^63 for the largest long.
func truncate(f float64, width int) (int64, bool) {
	n := Saturate(f, 64)
	return n, math.Abs(f) <= 1<<63 && fitsWidth(n, width)
}

// floats is rows for a float or double input.
//
//go:noinline
func floats[R vector.Scalar](c Cast, convert func(float64) (R, error)) kernel.Func {
	if c.From == types.Float {
		return rows(c, func(f float32) (R, error) { return convert(float64(f)) })
	}
	return rows(c, convert)
}

func oneIf[T int64 | float32 | float64](b bool) T {
	if b {
		return 1
	}
	return 0
}

// toIntegral writes 64 bits, of which a narrower vector keeps the low ones, as Java's casts do.
func (c Cast) toIntegral() kernel.Func {
	width, wraps := widthOf(c.To), c.Mode == Legacy
	checked := func(n int64) (int64, error) { return n, errUnless(fitsWidth(n, width), overflow) }
	switch {
	case c.From == types.Boolean:
		return total(oneIf[int64])
	case c.From == types.Timestamp:
		return rows(c, func(micros int64) (int64, error) { return checked(datetime.FloorDiv(micros, interval.MicrosPerSecond)) })
	case coerce.IsANSIInterval(c.From):
		unit := lastUnit(c.From)
		return rows(c, func(n int64) (int64, error) { return checked(n / unit) })
	case coerce.IsFloating(c.From) && wraps:
		return floats(c, func(f float64) (int64, error) { return Saturate(f, max(width, 32)), nil })
	case coerce.IsFloating(c.From):
		return floats(c, func(f float64) (int64, error) {
			n, ok := truncate(f, width)
			return n, errUnless(ok, overflow)
		})
	case coerce.IsIntegral(c.From):
		return rows(c, func(n int64) (int64, error) { return n, errUnless(wraps || fitsWidth(n, width), overflow) })
	}
	scale := scaleOf(c.From)
	return rows(c, func(d vector.Int128) (int64, error) {
		n, ok := decimal.Truncate(d, scale).Int64()
		return n, errUnless(wraps || ok && fitsWidth(n, width), overflow)
	})
}

func (c Cast) toBoolean() kernel.Func {
	if coerce.IsFloating(c.From) {
		return floats(c, func(f float64) (bool, error) { return f != 0, nil })
	}
	return total(func(n vector.Int128) bool { return n != vector.Int128{} })
}

func (c Cast) toBinary() kernel.Func {
	width := widthOf(c.From)
	return kernel.Append1(func(buf []byte, n int64) ([]byte, error) {
		return binary.BigEndian.AppendUint64(buf, uint64(n)<<(64-width))[:width/8], nil
	})
}

func seconds(micros int64) float64 { return float64(micros) / interval.MicrosPerSecond }

func (c Cast) toDouble() kernel.Func {
	switch c.From {
	case types.Boolean:
		return total(oneIf[float64])
	case types.Timestamp:
		return total(seconds)
	case types.Float:
		return total(func(f float32) float64 { return float64(f) })
	}
	scale := scaleOf(c.From)
	return total(func(n vector.Int128) float64 { return decimal.Float64(n, scale) })
}

func (c Cast) toFloat() kernel.Func {
	switch c.From {
	case types.Boolean:
		return total(oneIf[float32])
	case types.Timestamp:
		return total(func(micros int64) float32 { return float32(seconds(micros)) })
	case types.Double:
		return total(func(f float64) float32 { return float32(f) })
	}
	scale := scaleOf(c.From)
	return total(func(n vector.Int128) float32 { return decimal.Float32(n, scale) })
}

func (c Cast) toDecimal() kernel.Func {
	to := c.To.(types.Decimal)
	rescale := func(n vector.Int128, scale int) (vector.Int128, error) {
		n, ok := decimal.Rescale(n, scale, to)
		return n, errUnless(ok, outOfRange)
	}
	fromDouble := func(f float64) (vector.Int128, error) {
		if math.IsNaN(f) || math.IsInf(f, 0) {
			return vector.Int128{}, kernel.ErrNull
		}
		n, ok := number.DoubleToDecimal(f, to)
		return n, errUnless(ok, outOfRange)
	}
	switch {
	case c.From == types.Boolean:
		return rows(c, func(b bool) (vector.Int128, error) { return rescale(vector.Int128From(oneIf[int64](b)), 0) })
	case c.From == types.Timestamp:
		return rows(c, func(micros int64) (vector.Int128, error) { return rescale(vector.Int128From(micros), 6) })
	case c.From == types.Double && to.Precision <= 18:
		return narrowDecimals(to, floats(c, fromDouble))
	case coerce.IsFloating(c.From):
		return floats(c, fromDouble)
	case coerce.IsANSIInterval(c.From):
		unit, scale := lastUnit(c.From), 0
		if unit == interval.MicrosPerSecond {
			unit, scale = 1, 6
		}
		return rows(c, func(n int64) (vector.Int128, error) { return rescale(vector.Int128From(n/unit), scale) })
	}
	scale := scaleOf(c.From)
	return rows(c, func(n vector.Int128) (vector.Int128, error) { return rescale(n, scale) })
}

// narrowDecimals converts a batch of doubles in one tight loop, unless one does not fit. Then general does.
//
//go:noinline
func narrowDecimals(to types.Decimal, general kernel.Func) kernel.Func {
	power, limit := math.Pow10(to.Scale), min(math.Pow10(to.Precision)-1, 1e12)
	return func(args []*vector.Vector, out *vector.Vector) error {
		values, results := vector.Slice[float64](args[0]), vector.Output[int64](out)
		out.InheritNulls(args[0])
		for i := range out.Present() {
			if n, ok := number.RoundScaled(values[i], power); ok && math.Abs(n) < limit {
				results[i] = int64(n)
			} else if wide, ok := number.DoubleToDecimal(values[i], to); ok {
				results[i] = int64(wide.Lo)
			} else {
				return general(args, out)
			}
		}
		vector.Commit(out, results)
		return nil
	}
}
