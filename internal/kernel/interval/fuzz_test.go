package interval

import (
	"testing"

	"github.com/iskra-data/iskra/internal/testkit/fuzztest"
	"github.com/iskra-data/iskra/types"
)

func FuzzInterval(f *testing.F) {
	months := []types.YearMonthInterval{{Start: types.Year, End: types.Month},
		{Start: types.Year, End: types.Year}, {Start: types.Month, End: types.Month}}
	var times []types.DayTimeInterval
	for start := types.Day; start <= types.Second; start++ {
		for end := start; end <= types.Second; end++ {
			times = append(times, types.DayTimeInterval{Start: start, End: end})
		}
	}
	fuzztest.Text(f, []string{
		"interval 1 year -2 weeks 3.5 seconds", "INTERVAL -'178956970-8' YEAR TO MONTH", "-106751991 04:00:54.775808",
		"interval '5:06.7' minute to second", "+12",
		"«1 day »", "«9» days", "1.«0» seconds", "« »1-2", "«0»1 00:00",
	}, func(t *testing.T, text string) {
		if v, err := ParseCalendar(text); err == nil {
			if again, err := ParseCalendar(string(AppendCalendar(nil, v))); err != nil || again != v {
				t.Errorf("%s reads back as %v: %v", AppendCalendar(nil, v), again, err)
			}
		}
		for _, typ := range months {
			if n, err := ParseYearMonth(text, typ); err == nil {
				if again, err := ParseYearMonth(string(AppendYearMonth(nil, n, typ)), typ); err != nil || again != n {
					t.Errorf("%d months read back as %d in %s: %v", n, again, typ, err)
				}
			}
		}
		for _, typ := range times {
			if n, err := ParseDayTime(text, typ); err == nil {
				if again, err := ParseDayTime(string(AppendDayTime(nil, n, typ)), typ); err != nil || again != n {
					t.Errorf("%d µs read back as %d in %s: %v", n, again, typ, err)
				}
			}
		}
	})
}
