package interval

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func outcome(text []byte, err error) string {
	if e, ok := errors.AsType[*sparkerr.Error](err); ok {
		return string(e.Condition[len("INVALID_INTERVAL_FORMAT."):])
	}
	return string(text)
}

func TestFields(t *testing.T) {
	for _, c := range []struct {
		text       string
		start, end types.Unit
		want       string
	}{
		{" -1-1 ", types.Year, types.Month, "INTERVAL '-1-1' YEAR TO MONTH"},
		{"interval -'-3' year", types.Year, types.Year, "INTERVAL '3' YEAR"},
		{"1-13", types.Year, types.Month, "INTERVAL_PARSING"},
		{"1-2", types.Year, types.Year, "UNMATCHED_FORMAT_STRING"},
		{"999999999", types.Year, types.Year, "INTERVAL_PARSING"},
		{"interval '1' year", types.Month, types.Month, "UNMATCHED_FORMAT_STRING"},
		{"1 2:3:4.1234567", types.Day, types.Second, "INTERVAL '1 02:03:04.123456' DAY TO SECOND"},
		{"100:03", types.Hour, types.Minute, "INTERVAL '100:03' HOUR TO MINUTE"},
		{"1.5", types.Second, types.Second, "INTERVAL '01.5' SECOND"},
		{"1 2", types.Hour, types.Minute, "UNMATCHED_FORMAT_STRING_WITH_NOTICE"},
	} {
		var got string
		if c.start < types.Day {
			typ := types.YearMonthInterval{Start: c.start, End: c.end}
			months, err := ParseYearMonth(c.text, typ)
			got = outcome(AppendYearMonth(nil, months, typ), err)
		} else {
			typ := types.DayTimeInterval{Start: c.start, End: c.end}
			micros, err := ParseDayTime(c.text, typ)
			got = outcome(AppendDayTime(nil, micros, typ), err)
		}
		if got != c.want {
			t.Errorf("%q: got %s, want %s", c.text, got, c.want)
		}
	}
}

func TestCalendar(t *testing.T) {
	for text, want := range map[string]string{
		"1 day 3 month 1.5 second":             "3 months 1 days 1.5 seconds",
		"INTERVAL 2 Weeks - 90 minutes":        "14 days -1 hours -30 minutes",
		"-.25 seconds 13 months 0 millisecond": "1 years 1 months -0.25 seconds",
		"0 days":                               "0 seconds",
		"1-2 year":                             "INVALID_VALUE",
		"1 2 day":                              "INVALID_UNIT",
		"1.5 day":                              "INVALID_FRACTION",
		"2147483647 year":                      "ARITHMETIC_EXCEPTION",
	} {
		v, err := ParseCalendar(text)
		if got := outcome(AppendCalendar(nil, v), err); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestDayTimeRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := []int64{0, math.MinInt64, math.MaxInt64}
	for range 500 {
		values = append(values, int64(random.Uint64())>>random.IntN(64))
	}
	for start := types.Day; start <= types.Second; start++ {
		typ := types.DayTimeInterval{Start: start, End: types.Second}
		for _, want := range values {
			text := string(AppendDayTime(nil, want, typ))
			if got, err := ParseDayTime(text, typ); got != want || err != nil {
				t.Fatalf("%s: got %d, %v; want %d", text, got, err, want)
			}
		}
	}
}
