package datetime

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestCalendarAgreesWithGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		days := int64(int32(random.Uint32()) >> random.IntN(20))
		want := time.Unix(days*secondsPerDay, 0).UTC()
		year, month, day := Civil(days)
		if year != want.Year() || month != int(want.Month()) || day != want.Day() || Weekday(days) != want.Weekday() {
			t.Fatalf("day %d is %d-%d-%d, want %v", days, year, month, day, want)
		}
		if !ValidDate(year, month, day) || Days(year, month, day) != days {
			t.Fatalf("%v does not come back as day %d", want, days)
		}
		if back, ok := ParseDate(string(AppendDate(nil, int32(days)))); !ok || int64(back) != days {
			t.Fatalf("%s is read as day %d", AppendDate(nil, int32(days)), back)
		}
	}
}

func TestTimestampTextsComeBack(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	zone, _ := LoadZone("UTC-3:30")
	for range 20000 {
		micros := int64(random.Uint64()) >> random.IntN(30)
		text := string(AppendTimestamp(nil, micros, zone))
		if back, ok := ParseTimestamp(text, zone); !ok || back != micros {
			t.Fatalf("%s is read as %d, want %d", text, back, micros)
		}
	}
}

func TestTextsDoNotAllocate(t *testing.T) {
	zone, _ := LoadZone("America/Sao_Paulo")
	buf := make([]byte, 0, 64)
	if n := testing.AllocsPerRun(10, func() {
		micros, _ := ParseTimestamp("2044-02-03 04:05:06.7 +05:30", zone)
		AppendTimestamp(buf, micros, zone)
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}
