package datetime

import (
	"strings"
	"time"
)

// legacyReading is the state of one parse by a legacyPattern. A later value of a field replaces an earlier one.
type legacyReading struct {
	reading
	*legacyPattern
	// byWeek says that the year is that of a week. week is 0 unless given.
	byWeek bool
	week   int
	// zoneText is the name by which zone was found.
	zoneText string
}

// read returns the instant that text names, with zone for a text that names none.
func (p *legacyPattern) read(text string, zone *time.Location) (int64, bool) {
	if days, ofDay, ok := p.layout.read(text); ok && days >= firstGregorianYear {
		return p.instant(days*Day+ofDay, zone)
	}
	r := legacyReading{reading: reading{rest: text}, legacyPattern: p}
	for i, it := range p.items {
		if !r.item(it, i+1 < len(p.items) && p.items[i+1].isNumber()) {
			return 0, false
		}
	}
	days, validDate := r.legacyDate()
	ofDay, validTime := r.legacyClock()
	if !validDate || !validTime || max(days, -days) > 1e8 {
		return 0, false
	}
	local := days*Day + ofDay
	if r.zone != nil {
		return local - namedOffset(r.zoneText, zone, r.zone, FloorDiv(local, Second))*Second, true
	} else if r.has(fieldOffset) {
		return local - int64(r.values[fieldOffset])*Second, true
	}
	return p.instant(local, zone)
}

var firstGregorianYear = Days(1583, 1, 1)

// instant takes the later one where clocks go back. A time that they skip is invalid.
func (p *legacyPattern) instant(local int64, zone *time.Location) (int64, bool) {
	if zone == time.UTC {
		return local, true
	}
	instant := FromLocal(local, zone)
	if later := local - offsetAt(FloorDiv(instant+Day, Second), zone)*Second; later > instant && ToLocal(later, zone) == local {
		instant = later
	}
	return instant, p.fast || ToLocal(instant, zone) == local
}

// sharedNames has the hours that Java takes for names of several zones, where its newer parser takes others.
var sharedNames = map[string]float64{"ACDT": 9.5, "ACST": 9.5, "AMST": 4, "AMT": 4, "BST": 1, "CLT": -4, "GDT": 4, "GST": 4,
	"HADT": -9, "IDT": 3, "IRDT": 3.5, "IST": 2, "MEST": 2, "NZST": 12, "PETST": -5, "PETT": -5}

// namedOffset returns the offset that a name such as PST stands for, even in summer. The session's own zone comes first.
func namedOffset(name string, own, found *time.Location, seconds int64) int64 {
	const season = 91 * secondsPerDay
	for _, zone := range []*time.Location{own, found} {
		for at := seconds; at < seconds+4*season; at += season {
			if strings.EqualFold(zoneName(zone, at, false), name) || strings.EqualFold(zoneName(zone, at, true), name) {
				return offsetAt(at, zone)
			}
		}
		if hours, ok := sharedNames[strings.ToUpper(name)]; ok {
			return int64(hours * 3600)
		}
	}
	return offsetAt(seconds, found)
}

func (r *legacyReading) put(f field, value int) bool {
	r.seen, r.values[f] = r.seen|1<<f, value
	return true
}

// item reads one. Only a number that another follows at once has a fixed width.
func (r *legacyReading) item(it legacyItem, fixed bool) (ok bool) {
	if it.letter == 0 {
		r.rest, ok = strings.CutPrefix(r.rest, it.text)
		return ok
	}
	before := len(r.rest)
	if !r.fast || it.isNumber() && !fixed {
		r.rest = strings.TrimLeft(r.rest, " \t")
	}
	switch f := letterFields[it.letter]; {
	case it.isNumber() && fixed:
		return (r.fast || before >= it.count) && r.legacyNumber(it, it.count-(before-len(r.rest)))
	case it.isNumber():
		return r.legacyNumber(it, len(r.rest))
	case it.letter == 'X':
		if r.skip("Z") {
			return r.put(fieldOffset, 0)
		}
		// With one letter the minutes are left unread.
		if it.count == 1 && len(r.rest) > 3 {
			rest := r.rest[3:]
			r.rest = r.rest[:3]
			ok = r.legacyOffset(offsetStyle{optionalMinute: true}, 2)
			r.rest = rest
			return ok
		}
		return r.legacyOffset(offsetStyle{colons: it.count == 3, optionalMinute: it.count == 1}, 2)
	case it.letter == 'Z' && it.count == 2 && r.fast:
		return r.item(legacyItem{letter: 'X', count: 3}, false)
	case it.letter == 'Z' || it.letter == 'z':
		return r.legacyZone()
	default:
		for _, names := range [][]string{fieldNames[f][1], fieldNames[f][0]} {
			for i, name := range names {
				if r.skip(name) {
					return r.put(f, i+1)
				}
			}
		}
	}
	return false
}

func (r *legacyReading) legacyNumber(it legacyItem, width int) bool {
	sign := 1
	if !r.fast && width > 1 && r.skip("-") {
		sign, width = -1, width-1
	}
	digits := r.countDigits(width)
	value := sign * r.take(digits)
	switch it.letter {
	case 'y', 'Y':
		r.byWeek = it.letter == 'Y' && !r.fast
		if it.count <= 2 && (digits == 2 && sign > 0 || r.fast && value < 100) {
			first := time.Now().Year() - 80
			value = first + (value+100-first%100)%100
		}
		r.put(fieldYear, value)
	case 'w':
		r.week = value
		return value > 0
	case 'u':
		r.put(fieldWeekday, value%7+1)
		return value >= 1 && value <= 7
	case 'S':
		r.put(fieldNano, min(value, 1e9)*powersOf10[9-r.fraction])
	default:
		r.put(letterFields[it.letter], value)
	}
	return digits > 0 && max(value, -value) < 1<<31
}

func (r *legacyReading) legacyOffset(style offsetStyle, hourWidth int) bool {
	offset, ok := r.offset(style, hourWidth)
	return ok && max(offset, -offset) < secondsPerDay && r.put(fieldOffset, offset)
}

func (r *legacyReading) legacyZone() bool {
	switch gmt := r.skip("GMT"); {
	case r.rest != "" && isSign(r.rest[0]) && gmt:
		return r.legacyOffset(offsetStyle{colons: true}, 1)
	case r.rest != "" && isSign(r.rest[0]):
		return r.legacyOffset(offsetStyle{}, 2)
	case gmt || r.skip("UTC"):
		return r.put(fieldOffset, 0)
	}
	for _, kind := range []int{shortZoneNames + 1, shortZoneNames} {
		// These lists also have the zones' IDs, which are no names.
		if zone, n := matchRegion(r.rest, kind); zone != nil && !strings.Contains(r.rest[:n], "/") {
			r.zone, r.zoneText, r.rest = zone, r.rest[:n], r.rest[n:]
			return true
		}
	}
	return false
}

func (r *legacyReading) legacyDate() (days int64, ok bool) {
	year, month, day := r.or(fieldYear, 1970), r.or(fieldMonth, 1), r.or(fieldDay, 1)
	if ok = year > 0 || r.fast; r.or(fieldEra, 2) == 1 {
		year = 1 - year
	}
	switch {
	case r.byWeek || r.week > 0:
		days = firstWeek(year) + int64(7*max(r.week-1, 0)+r.or(fieldWeekday, 1)-1)
		found, _, _ := Civil(days)
		return days, ok && days < firstWeek(year+1) && (r.byWeek || found == year)
	case r.has(fieldDayOfYear) && !r.has(fieldDay):
		days = Days(year, 1, 1) + int64(r.values[fieldDayOfYear]-1)
		return days, r.fast || ok && days >= Days(year, 1, 1) && days < Days(year+1, 1, 1)
	case r.fast:
		return Days(year+int(FloorDiv(int64(month-1), 12)), int(FloorMod(int64(month-1), 12))+1, 1) + int64(day-1), true
	}
	// The calendar is Julian until the ten days that 1582 lacked.
	julianLeap := year < 1582 && year%4 == 0 && month == 2 && day == 29
	if !ok || !ValidDate(year, month, day) && !julianLeap || year == 1582 && month == 10 && day > 4 && day < 15 {
		return 0, false
	}
	days = Days(year, month, 1) + int64(day-1)
	if r.has(fieldWeekday) && !r.has(fieldDay) {
		return days + FloorMod(int64(r.values[fieldWeekday]-1)-int64(Weekday(days)), 7), true
	}
	return days, r.agrees(fieldWeekday, int(Weekday(days))+1)
}

func (r *legacyReading) legacyClock() (int64, bool) {
	if !r.fast {
		ofDay, ok := r.clock()
		return ofDay, ok && uint(r.values[fieldNano]) < 1e9
	}
	hour := r.or(fieldHalfDayHour, 0) + (r.or(fieldHalfDay, 1)-1)*12
	if h := r.values[fieldHalfDayHourFrom1]; h != 12 {
		hour += h
	}
	if r.has(fieldHourFrom1) {
		hour = r.values[fieldHourFrom1] % 24
	}
	seconds := r.or(fieldHour, hour)*3600 + r.values[fieldMinute]*60 + r.values[fieldSecond]
	return int64(seconds)*Second + int64(r.values[fieldNano]/1000), seconds < 1<<32
}
