// Package calendar converts the early dates of files that Spark wrote in its old calendar.
//
// Spark 2 counted days by the Julian calendar until 15 October 1582. It also gave every time before 1900
// the zone's present standard offset, where Spark 3 and iskra give it the local mean time.
package calendar

import (
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/sparkerr"
)

// The keys of a file's metadata that say how Spark wrote it.
const (
	VersionKey = "org.apache.spark.version"
	zoneKey    = "org.apache.spark.timeZone"
)

// Mode is one of Spark's rebase modes.
type Mode uint8

// The modes.
const (
	Corrected Mode = iota // the values need no change
	Legacy                // they are in the old calendar
	Exception             // nobody has said, and an early value is an error
)

// ParseMode reads the value of an option such as datetimeRebaseMode.
func ParseMode(name, value string) (Mode, error) {
	mode, ok := map[string]Mode{"": Corrected, "CORRECTED": Corrected, "LEGACY": Legacy, "EXCEPTION": Exception}[strings.ToUpper(value)]
	if !ok {
		return 0, record.InvalidOption(name, value, "CORRECTED, LEGACY or EXCEPTION")
	}
	return mode, nil
}

// Rebase says how to read some of a file's values.
type Rebase struct {
	Mode Mode
	// Zone is the writer's, or empty for this machine's.
	Zone string
}

// Metadata looks up a key of a file's metadata.
type Metadata func(key string) (string, bool)

// ForDates is for dates, and timestamps other than INT96. The mode applies if Spark did not write the file.
func ForDates(m Metadata, mode Mode) Rebase {
	return m.rebase("3.0.0", "org.apache.spark.legacyDateTime", mode)
}

// ForINT96 is ForDates for Parquet's INT96, which Spark 3.0 still wrote in the old calendar.
func ForINT96(m Metadata, mode Mode) Rebase {
	return m.rebase("3.1.0", "org.apache.spark.legacyINT96", mode)
}

func (m Metadata) rebase(firstCorrected, legacyKey string, mode Mode) Rebase {
	if version, bySpark := m(VersionKey); bySpark {
		mode = Corrected
		// Spark compares the versions as text too.
		if _, legacy := m(legacyKey); legacy || version < firstCorrected {
			mode = Legacy
		}
	}
	if mode != Legacy {
		return Rebase{Mode: mode}
	}
	zone, _ := m(zoneKey)
	return Rebase{mode, strings.Clone(zone)}
}

// The two calendars agree from 1582-10-15 on, and for timestamps from 1900-01-01 in UTC.
const (
	firstSharedDate      = -141_427
	firstSharedTimestamp = -25_567 * microsPerDay
	microsPerDay         = 86_400_000_000
)

func errAmbiguous() error {
	return sparkerr.New("INCONSISTENT_BEHAVIOR_CROSS_VERSION.READ_ANCIENT_DATETIME",
		"A date before 1582-10-15 or a timestamp before 1900 could be in the calendar of Spark 2 or in that of Spark 3. "+
			"Set the options datetimeRebaseMode and int96RebaseMode to LEGACY or CORRECTED.")
}

// Date converts a number of days.
func (r Rebase) Date(days int32) (int32, error) {
	switch {
	case r.Mode == Corrected || days >= firstSharedDate:
		return days, nil
	case r.Mode == Exception:
		return 0, errAmbiguous()
	}
	return int32(datetime.FromJulian(int64(days))), nil
}

// Timestamps returns the function that converts a number of microseconds.
func (r Rebase) Timestamps() func(micros int64) (int64, error) {
	zone, badZone := time.Local, error(nil)
	if r.Zone != "" {
		zone, badZone = datetime.LoadZone(r.Zone)
	}
	return func(micros int64) (int64, error) {
		switch {
		case r.Mode == Corrected || micros >= firstSharedTimestamp:
			return micros, nil
		case r.Mode == Exception:
			return 0, errAmbiguous()
		case badZone != nil:
			return 0, badZone
		}
		local := micros + standardOffset(zone)
		days := datetime.FromJulian(datetime.FloorDiv(local, microsPerDay))
		converted, _ := datetime.Instant(days, datetime.FloorMod(local, microsPerDay), zone)
		return converted, nil
	}
}

// standardOffset returns the microseconds by which zone is ahead of UTC outside summer time, by its latest rules.
func standardOffset(zone *time.Location) int64 {
	const january2037, july2037 = 24_486 * microsPerDay, 24_667 * microsPerDay
	return min(datetime.ToLocal(january2037, zone)-january2037, datetime.ToLocal(july2037, zone)-july2037)
}
