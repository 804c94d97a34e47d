package cast

import (
	"math"
	"time"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/kernel/interval"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

var wholeNumber = types.Decimal{Precision: types.MaxPrecision}

//go:noinline
func (c Cast) betweenDatetimes() kernel.Func {
	zone := c.Zone
	if c.From != types.Timestamp && c.To != types.Timestamp {
		zone = time.UTC
	}
	switch {
	case c.From == types.Date:
		return rows(c, func(days int32) (int64, error) {
			micros, ok := datetime.StartOfDay(days, zone)
			return micros, errUnless(ok, overflow)
		})
	case c.To == types.Date:
		return total(func(micros int64) int32 { return datetime.DateOf(micros, zone) })
	case c.To == types.Timestamp:
		return total(func(micros int64) int64 { return datetime.FromLocal(micros, zone) })
	}
	return total(func(micros int64) int64 { return datetime.ToLocal(micros, zone) })
}

// toTimestamp reads a number as seconds since 1970.
func (c Cast) toTimestamp() kernel.Func {
	const perSecond = interval.MicrosPerSecond
	switch {
	case c.From == types.Boolean:
		return total(oneIf[int64])
	case coerce.IsFloating(c.From):
		return floats(c, func(f float64) (int64, error) {
			if math.IsNaN(f) || math.IsInf(f, 0) {
				return 0, malformed
			}
			micros, ok := truncate(f*perSecond, 64)
			return micros, errUnless(ok || c.Mode == Legacy, overflow)
		})
	case coerce.IsIntegral(c.From):
		return total(func(n int64) int64 {
			if n > math.MaxInt64/perSecond || n < math.MinInt64/perSecond {
				return math.MaxInt64 ^ n>>63
			}
			return n * perSecond
		})
	}
	scale := scaleOf(c.From)
	return total(func(n vector.Int128) int64 {
		if scale > 6 {
			return int64(decimal.Truncate(n, scale-6).Lo)
		}
		return int64(n.Lo * decimal.Pow10(6-scale).Lo)
	})
}

// fromTime gives fewer digits of a time, or its seconds.
func (c Cast) fromTime() kernel.Func {
	switch to := c.To.(type) {
	case types.Time:
		unit := int64(decimal.Pow10(9 - to.Precision).Lo)
		return total(func(nanos int64) int64 { return nanos - nanos%unit })
	case types.Decimal:
		return rows(c, func(nanos int64) (vector.Int128, error) {
			n, ok := decimal.Rescale(vector.Int128From(nanos), 9, to)
			return n, errUnless(ok, outOfRange)
		})
	default:
		width := widthOf(to)
		return rows(c, func(nanos int64) (int64, error) { return nanos / 1e9, errUnless(fitsWidth(nanos/1e9, width), overflow) })
	}
}

// lastUnit returns the months or microseconds in the smallest field of an interval type.
func lastUnit(t types.Type) int64 {
	if t, ok := t.(types.YearMonthInterval); ok {
		return interval.Size(t.End)
	}
	return interval.Size(t.(types.DayTimeInterval).End)
}

func (c Cast) toInterval() kernel.Func {
	unit := lastUnit(c.To)
	if coerce.IsANSIInterval(c.From) {
		if unit == interval.MicrosPerSecond {
			unit = 1 // seconds keep their fraction
		}
		return total(func(n int64) int64 { return n - n%unit })
	}
	scale, width := scaleOf(c.From), 64
	if coerce.Is[types.YearMonthInterval](c.To) {
		width = 32
	}
	return rows(c, func(count vector.Int128) (int64, error) {
		product, ok := decimal.Mul(count, scale, vector.Int128From(unit), 0, wholeNumber)
		n, small := product.Int64()
		return n, errUnless(ok && small && fitsWidth(n, width), overflow)
	})
}
