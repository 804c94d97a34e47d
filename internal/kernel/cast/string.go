package cast

import (
	"errors"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/interval"
	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

func (c Cast) fromString() kernel.Func {
	switch to := c.To.(type) {
	case types.Decimal:
		return rows(c, func(s string) (vector.Int128, error) { return parseDecimal(s, to) })
	case types.Time:
		return parsed(c, datetime.ParseTime)
	case types.YearMonthInterval:
		return rows(c, func(s string) (int32, error) { return interval.ParseYearMonth(s, to) })
	case types.DayTimeInterval:
		return rows(c, func(s string) (int64, error) { return interval.ParseDayTime(s, to) })
	default:
	}
	switch c.To {
	case types.Boolean:
		return parsed(c, number.ParseBool)
	case types.Float:
		return parsed(c, number.ParseFloat)
	case types.Double:
		return parsed(c, number.ParseDouble)
	case types.Date:
		return parsed(c, datetime.ParseDate)
	case types.Timestamp:
		return parsed(c, func(s string) (int64, bool) { return datetime.ParseTimestamp(s, c.Zone) })
	case types.TimestampNTZ:
		return parsed(c, datetime.ParseTimestampNTZ)
	case types.CalendarInterval:
		return rows(c, interval.ParseCalendar)
	}
	parse, width := number.ParseInt, widthOf(c.To)
	if c.Mode == Legacy {
		parse = number.ParseTruncatedInt
	}
	return rows(c, func(s string) (int64, error) {
		n, ok := parse(s, width)
		return n, errUnless(ok, malformed)
	})
}

//go:noinline
func parsed[R vector.Scalar](c Cast, parse func(string) (R, bool)) kernel.Func {
	return rows(c, func(s string) (R, error) {
		value, ok := parse(s)
		return value, errUnless(ok, malformed)
	})
}

func parseDecimal(s string, t types.Decimal) (vector.Int128, error) {
	switch n, err := number.ParseDecimal(s, t); {
	case err == nil:
		return n, nil
	case errors.Is(err, number.ErrRange):
		return n, outOfRange
	case errors.Is(err, number.ErrTooLong):
		return n, tooLong
	default:
		return n, malformed
	}
}
