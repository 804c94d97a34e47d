package datetime

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for machines with no zone database
)

// regionTable lists Java's regions, in three kinds of line: the names of some regions, the regions
// that have the same rules along with their first offset, and the region that a name is read as.
//
//go:embed regions.txt
var regionTable string

// region is a zone of the tz database.
type region struct {
	id string
	// names holds the short standard and summer names, and then the long ones.
	names       []string
	same        []string
	firstOffset int64
	load        func() *time.Location
}

type regionIndex struct {
	byID map[string]*region
	// byText is keyed in lower case. It holds the ids, the ids and short names, and the ids and long names.
	byText [3]map[string]*region
}

// The indexes of byText.
const (
	zoneIDs = iota
	shortZoneNames
	longZoneNames
)

var regions = sync.OnceValue(func() *regionIndex {
	index := &regionIndex{byID: map[string]*region{}, byText: [3]map[string]*region{{}, {}, {}}}
	for line := range strings.Lines(regionTable) {
		switch f := strings.Split(strings.TrimSpace(line), "\t"); f[0] {
		case "names":
			for _, id := range strings.Fields(f[1]) {
				r := &region{id: id, names: f[2:]}
				r.load, index.byID[id] = sync.OnceValue(r.find), r
				for _, texts := range index.byText {
					texts[strings.ToLower(id)] = r
				}
			}
		case "same":
			ids := strings.Fields(f[1])
			offset, _ := strconv.ParseInt(f[2], 10, 64)
			for _, id := range ids {
				index.byID[id].same, index.byID[id].firstOffset = ids, offset
			}
		case "means":
			index.byText[shortZoneNames+int(f[2][0]-'0')][strings.ToLower(f[3])] = index.byID[f[1]]
		}
	}
	return index
})

// loadedRegions maps each *time.Location that a region has loaded to that region.
var loadedRegions sync.Map

// find loads r's rules. Java gives regions that agree since 1970 one history, so that Amsterdam
// in 1930 has the time of Brussels. Go's database may keep them apart.
func (r *region) find() *time.Location {
	const year1000 = -30610224000
	zone, _ := time.LoadLocation(r.id)
	for _, id := range r.same {
		if zone != nil && offsetAt(year1000, zone) == r.firstOffset {
			break
		}
		if other, err := time.LoadLocation(id); err == nil && offsetAt(year1000, other) == r.firstOffset {
			zone = other
		}
	}
	if zone != nil {
		loadedRegions.Store(zone, r)
	}
	return zone
}

func regionOf(zone *time.Location) *region {
	if r, ok := loadedRegions.Load(zone); ok {
		return r.(*region)
	}
	return nil
}

// ZoneID returns Java's id for a zone.
func ZoneID(zone *time.Location) string {
	if r := regionOf(zone); r != nil {
		return r.id
	}
	return zone.String()
}

// zoneName returns what zone is called at an instant, such as PDT or Pacific Daylight Time.
func zoneName(zone *time.Location, seconds int64, long bool) string {
	r := regions().byID[ZoneID(zone)]
	if r == nil {
		return zone.String()
	}
	i := 0
	if long {
		i = 2
	}
	if isSummer(time.Unix(seconds, 0).In(zone)) {
		i++
	}
	return r.names[i]
}

// isSummer is t.IsDST, except that Ireland's database entry calls winter its daylight saving time.
func isSummer(t time.Time) bool {
	name, offset := t.Zone()
	return t.IsDST() && name != "GMT" || name == "IST" && offset == 3600 && t.Year() > 1971
}

// matchRegion returns the region for the longest id or name that s starts with, in any letter case.
func matchRegion(s string, kind int) (zone *time.Location, length int) {
	var lower [maxZoneName]byte
	n := copy(lower[:], s)
	for i, b := range lower[:n] {
		if b-'A' < 26 {
			lower[i] |= 0x20
		}
	}
	for texts := regions().byText[kind]; n > 1; n-- {
		if r := texts[string(lower[:n])]; r != nil {
			return r.load(), n
		}
	}
	return nil, 0
}
