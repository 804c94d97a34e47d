package datetime

import (
	"hash/maphash"
	"math"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/iskra-data/iskra/sparkerr"
)

// shortIDs is Java's ZoneId.SHORT_IDS.
var shortIDs = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires",
	"ART": "Africa/Cairo", "AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka",
	"CAT": "Africa/Harare", "CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai",
	"EAT": "Africa/Addis_Ababa", "ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis", //nolint:misspell // an id
	"IST": "Asia/Kolkata", "JST": "Asia/Tokyo", "MIT": "Pacific/Apia", "NET": "Asia/Yerevan",
	"NST": "Pacific/Auckland", "PLT": "Asia/Karachi", "PNT": "America/Phoenix", "PRT": "America/Puerto_Rico",
	"PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal", "VST": "Asia/Ho_Chi_Minh",
	"EST": "-05:00", "MST": "-07:00", "HST": "-10:00",
}

// zones remembers the names asked for; nil stands for no such zone.
var zones struct {
	sync.RWMutex
	byName map[string]*time.Location
}

const (
	maxCachedZones = 4096
	maxZoneName    = 64
	maxOffset      = 18 * 3600
)

// LoadZone returns the zone for one of Java's zone ids: a region, an offset such as +05:30 or
// UTC-8, or a short id such as PST. [ZoneID] gives the id back, as Java normalizes it.
func LoadZone(name string) (*time.Location, error) {
	if zone := findZone(name); zone != nil {
		return zone, nil
	}
	return nil, sparkerr.New("INVALID_TIMEZONE",
		"%q is not a time zone. Use a region such as America/Los_Angeles, or an offset from -18:00 to +18:00.", name)
}

func findZone(name string) *time.Location {
	if name == "UTC" {
		return time.UTC
	}
	if len(name) > maxZoneName {
		return nil
	}
	zones.RLock()
	zone, ok := zones.byName[name]
	zones.RUnlock()
	if ok {
		return zone
	}
	name = strings.Clone(name) // it may be a view of a vector
	zone = resolveZone(name)
	zones.Lock()
	defer zones.Unlock()
	if zones.byName == nil || len(zones.byName) >= maxCachedZones {
		zones.byName = map[string]*time.Location{}
	}
	zones.byName[name] = zone
	return zone
}

var zoneSyntax = sync.OnceValue(func() (s struct{ shortHour, shortMinute *regexp.Regexp }) {
	s.shortHour = regexp.MustCompile(`([+-])(\d):`)
	s.shortMinute = regexp.MustCompile(`([+-]\d\d):(\d)$`)
	return s
})

func resolveZone(name string) *time.Location {
	syntax := zoneSyntax()
	name = syntax.shortHour.ReplaceAllString(name, "${1}0${2}:")
	name = syntax.shortMinute.ReplaceAllString(name, "${1}:0${2}")
	if full, ok := shortIDs[name]; ok {
		name = full
	}
	switch name {
	case "Z", "UT", "GMT", "Etc/UTC", "Etc/GMT":
		return time.FixedZone(name, 0)
	}
	for _, prefix := range []string{"", "UTC", "GMT", "UT"} {
		if rest, ok := strings.CutPrefix(name, prefix); ok && rest != "" && isSign(rest[0]) {
			offset, ok := parseOffsetID(rest)
			if !ok {
				return nil
			}
			return offsetZone(prefix, offset)
		}
	}
	if r := regions().byID[name]; r != nil {
		return r.load()
	}
	return nil
}

func offsetZone(prefix string, offset int64) *time.Location {
	if offset != 0 || prefix == "" {
		prefix = string(appendOffsetID([]byte(prefix), offset))
	}
	return time.FixedZone(prefix, int(offset))
}

// appendOffsetID appends Z, +HH:mm or +HH:mm:ss.
func appendOffsetID(buf []byte, offset int64) []byte {
	if offset == 0 {
		return append(buf, 'Z')
	}
	buf, offset = appendSign(buf, offset)
	buf = append2(append(append2(buf, int(offset/3600)), ':'), int(offset/60%60))
	if offset%60 != 0 {
		buf = append2(append(buf, ':'), int(offset%60))
	}
	return buf
}

func appendSign(buf []byte, n int64) (_ []byte, magnitude int64) {
	if n < 0 {
		return append(buf, '-'), -n
	}
	return append(buf, '+'), n
}

// parseOffsetID reads a sign and then h, hh, hhmm, hh:mm, hhmmss or hh:mm:ss, as seconds.
func parseOffsetID(s string) (int64, bool) {
	digits := s[1:]
	switch n := len(digits); {
	case n == 1:
		digits = "0" + digits
	case n == 5 && digits[2] == ':':
		digits = digits[:2] + digits[3:]
	case n == 8 && digits[2] == ':' && digits[5] == ':':
		digits = digits[:2] + digits[3:5] + digits[6:]
	case n != 2 && n != 4 && n != 6:
		return 0, false
	}
	var offset int64
	for unit := int64(3600); digits != ""; unit /= 60 {
		n, ok := twoDigits(digits)
		if !ok || n > 59 {
			return 0, false
		}
		offset, digits = offset+int64(n)*unit, digits[2:]
	}
	if s[0] == '-' {
		return -offset, offset <= maxOffset
	}
	return offset, offset <= maxOffset
}

// FixedOffset returns the microseconds by which zone is ahead of UTC, if that never changes.
func FixedOffset(zone *time.Location) (int64, bool) {
	start, end := time.Unix(0, 0).In(zone).ZoneBounds()
	return offsetAt(0, zone) * Second, start.IsZero() && end.IsZero()
}

// IsUTC reports whether clocks in zone always show UTC.
func IsUTC(zone *time.Location) bool {
	offset, fixed := FixedOffset(zone)
	return fixed && offset == 0
}

// offsetAt returns the seconds by which zone is ahead of UTC at an instant in seconds.
func offsetAt(seconds int64, zone *time.Location) int64 {
	if zone == time.UTC {
		return 0
	}
	number := seconds >> spanBits
	slot := &spans[(maphash.Comparable(spanSeed, zone)+uint64(number))%uint64(len(spans))]
	s := slot.Load()
	if s == nil || s.zone != zone || s.number != number {
		s = newSpan(zone, number)
		slot.Store(s)
	}
	if seconds < s.steadyUntil {
		return s.offset
	}
	_, offset := time.Unix(seconds, 0).In(zone).Zone()
	return int64(offset)
}

// span is the offset with which a stretch of 12 days starts. Spans are cached because, past the
// last change that the database lists, Go parses a zone's rule again on each look-up.
type span struct {
	zone                        *time.Location
	number, offset, steadyUntil int64
}

const spanBits = 20

var (
	spans    [1 << 14]atomic.Pointer[span]
	spanSeed = maphash.MakeSeed()
)

func newSpan(zone *time.Location, number int64) *span {
	start := time.Unix(number<<spanBits, 0).In(zone)
	_, offset := start.Zone()
	s := &span{zone, number, int64(offset), math.MaxInt64}
	if _, end := start.ZoneBounds(); !end.IsZero() {
		s.steadyUntil = end.Unix()
	}
	return s
}

// offsetForLocal returns the offset of a wall-clock time in seconds. Where clocks skipped or
// repeated that time, Java takes the offset from before the change.
func offsetForLocal(local int64, zone *time.Location) int64 {
	if zone == time.UTC {
		return 0
	}
	before := offsetAt(local-secondsPerDay, zone)
	if after := offsetAt(local-before, zone); after != before && offsetAt(local-after, zone) == after {
		return after
	}
	return before
}

// ToLocal returns the wall-clock time in zone at an instant.
func ToLocal(micros int64, zone *time.Location) int64 {
	return micros + offsetAt(FloorDiv(micros, Second), zone)*Second
}

// FromLocal returns the instant at which clocks in zone show a time. A time that they skipped
// moves later by the length of the gap, and one that they repeated is taken the first time.
func FromLocal(micros int64, zone *time.Location) int64 {
	if zone == time.UTC {
		return micros
	}
	return micros - offsetForLocal(FloorDiv(micros, Second), zone)*Second
}

// Instant is FromLocal for a date and the microseconds since its midnight.
// It reports whether the result fits a timestamp.
func Instant(days, ofDay int64, zone *time.Location) (int64, bool) {
	local := days*secondsPerDay + ofDay/Second
	return Micros(local-offsetForLocal(local, zone), ofDay%Second)
}

// Convert returns what clocks in one zone show when those in another show a time, and whether that fits.
func Convert(micros int64, from, to *time.Location) (int64, bool) {
	seconds := FloorDiv(micros, Second)
	seconds -= offsetForLocal(seconds, from)
	return Micros(seconds+offsetAt(seconds, to), FloorMod(micros, Second))
}
