package iceberg

import (
	"slices"
	"strconv"

	"github.com/apache/iceberg-go"
	ice "github.com/apache/iceberg-go/table"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
)

// moment is a snapshot, which is nil before the first rows, and the schema that it is read with.
type moment struct {
	snapshot *ice.Snapshot
	schema   *iceberg.Schema
	fixed    bool
}

func (v *version) now() moment {
	return moment{snapshot: v.CurrentSnapshot(), schema: v.CurrentSchema()}
}

// choose follows any option for time travel.
func (v *version) choose(env table.Env, o format.Options) (at moment, err error) {
	given := slices.DeleteFunc(slices.Clone(travelOptions), func(name string) bool { return !o.Has(name) })
	if len(given) == 0 {
		return v.now(), nil
	} else if len(given) > 1 {
		return at, sparkerr.New("INVALID_TIME_TRAVEL_SPEC", "A read takes only one of the options %q.", given)
	}
	option, text := given[0], o.Get(given[0])
	number, notNumber := strconv.ParseInt(text, 10, 64)
	at = moment{schema: v.CurrentSchema(), fixed: true}
	switch {
	case option == "timestampAsOf":
		if number, err = lake.ParseMoment(env, text); err != nil {
			return at, err
		}
		at.snapshot = v.asOf(number)
	case notNumber == nil && option == "as-of-timestamp":
		at.snapshot = v.asOf(number)
	case notNumber == nil && (option == "snapshot-id" || option == "versionAsOf"):
		at.snapshot = v.SnapshotByID(number)
	}
	for name, r := range v.Refs() {
		if name == text && at.snapshot == nil && (option == "versionAsOf" || option == string(r.SnapshotRefType)) {
			at.snapshot = v.SnapshotByID(r.SnapshotID)
			if r.SnapshotRefType == ice.BranchRef {
				return at, nil // a branch has the table's schema
			}
		}
	}
	if at.snapshot == nil {
		return at, sparkerr.New(plan.IllegalArgument, "The Iceberg table %s has no snapshot for the %s %s.", v.Location(), option, text)
	}
	for _, schema := range v.Schemas() {
		if id := at.snapshot.SchemaID; id != nil && *id == schema.ID {
			at.schema = schema
		}
	}
	return at, nil
}

// asOf returns the snapshot that was current at a time, or nil.
func (v *version) asOf(millis int64) (s *ice.Snapshot) {
	for entry := range v.SnapshotLogs() {
		if entry.TimestampMs <= millis {
			s = v.SnapshotByID(entry.SnapshotID)
		}
	}
	return s
}
