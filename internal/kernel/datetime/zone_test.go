package datetime

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestEveryRegionLoads(t *testing.T) {
	for id := range regions().byID {
		if zone, err := LoadZone(id); err != nil {
			t.Error(err)
		} else if ZoneID(zone) != id {
			t.Errorf("%s has the id %s", id, ZoneID(zone))
		}
	}
}

func TestCachedOffsetsAgreeWithGo(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for _, id := range []string{"America/Los_Angeles", "Australia/Lord_Howe", "Africa/Casablanca", "+05:45"} {
		zone, _ := LoadZone(id)
		for range 20000 {
			seconds := random.Int64N(1e10) - 4e9
			if _, end := time.Unix(seconds, 0).In(zone).ZoneBounds(); !end.IsZero() && seconds%2 == 0 {
				seconds = end.Unix() - random.Int64N(2)
			}
			if _, want := time.Unix(seconds, 0).In(zone).Zone(); offsetAt(seconds, zone) != int64(want) {
				t.Fatalf("%s at %d: offset %d, want %d", id, seconds, offsetAt(seconds, zone), want)
			}
		}
	}
}
