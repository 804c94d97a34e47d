package delta

import (
	"context"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// feed is the change feed of some versions, as a table. A commit's changes are in its cdc files, or
// if it has none, they are the rows of the files that it adds and removes.
type feed struct {
	*snapshot
	files []*lake.File
	// others has, for a file that a commit both adds and removes, the other action. Only the rows that the two disagree on have changed.
	others map[*lake.File]*file
}

var feedFields = []types.Field{{Name: lake.ChangeType, Type: types.String, Nullable: true},
	{Name: "_commit_version", Type: types.Long, Nullable: true}, {Name: "_commit_timestamp", Type: types.Timestamp, Nullable: true}}

func (l *log) openFeed(ctx context.Context, env table.Env, now *state, o format.Options) (*lake.Table, error) {
	times, err := l.timelineOf(ctx, now)
	if err != nil {
		return nil, err
	}
	first, last, err := feedRange(ctx, env, times, now.version, o)
	if err != nil {
		return nil, err
	}
	start, err := l.load(ctx, env, first)
	// With column mapping, the columns are those at the end of the range, and otherwise today's.
	if err == nil && now.metadata.mapping() != "none" {
		now, err = l.load(ctx, env, last)
	}
	if err != nil {
		return nil, err
	}
	f := &feed{others: map[*lake.File]*file{}}
	if f.snapshot, err = l.snapshotOf(env, now); err != nil {
		return nil, err
	}
	if err := f.addCommits(ctx, env, times, start, last); err != nil {
		return nil, err
	}
	info := f.info()
	info.Fixed, info.Name = true, fmt.Sprintf("%s (changes of versions %d to %d)", l.root, first, last)
	info.Columns = types.StructOf(slices.Concat(lake.Nullable(info.Columns).Fields, feedFields)...)
	info.Stored = types.StructOf(slices.Concat(info.Stored.Fields, feedFields)...)
	info.Constants, info.Sparse = slices.Concat(info.Constants, types.StructOf(feedFields...).Names()), []string{lake.ChangeType}
	return lake.NewTable(ctx, env, info, f)
}

func feedRange(ctx context.Context, env table.Env, times *timeline, latest int64, o format.Options) (first, last int64, err error) {
	switch {
	case o.Has("startingVersion") == o.Has("startingTimestamp"), o.Has("endingVersion") && o.Has("endingTimestamp"):
		return 0, 0, sparkerr.New("DELTA_NO_START_FOR_CDC_READ",
			"A read of the change feed takes one of startingVersion and startingTimestamp, and at most one end.")
	case o.Has("startingVersion"):
		first, err = parseVersion("startingVersion", o.Get("startingVersion"))
	default:
		var millis int64
		var before int
		if millis, err = lake.ParseMoment(env, o.Get("startingTimestamp")); err == nil {
			before, err = times.countUpTo(ctx, env, millis-1)
		}
		first = latest + 1
		if before < len(times.commits) {
			first = times.commits[before].version
		}
	}
	last = latest
	switch {
	case err != nil:
	case o.Has("endingVersion"):
		last, err = parseVersion("endingVersion", o.Get("endingVersion"))
	case o.Has("endingTimestamp"):
		last, err = times.versionAt(ctx, env, o.Get("endingTimestamp"), false)
	}
	last = min(last, latest)
	if err == nil && first > last {
		err = sparkerr.New("DELTA_INVALID_CDC_RANGE", "The change feed cannot start at version %d and end at %d.", first, last)
	}
	return first, last, err
}

func (f *feed) addCommits(ctx context.Context, env table.Env, times *timeline, start *state, last int64) error {
	from := slices.IndexFunc(times.commits, func(c commitFile) bool { return c.version == start.version })
	var entries []store.Entry
	for version := start.version; version <= last; version++ {
		i := from + len(entries)
		if from < 0 || i >= len(times.commits) || times.commits[i].version != version {
			return sparkerr.New("DELTA_VERSIONS_NOT_CONTIGUOUS",
				"The log of the Delta table %s no longer has version %d.", f.log.root, version)
		}
		entries = append(entries, times.commits[i].Entry)
	}
	commits, err := f.log.readActions(ctx, env, entries)
	if err != nil {
		return err
	}
	p, m, checked := start.protocol, start.metadata, (*metadata)(nil)
	for n, actions := range commits {
		version := start.version + int64(n)
		for _, a := range actions {
			if a.Metadata != nil {
				m = a.Metadata
			} else if a.Protocol != nil {
				p = a.Protocol
			}
		}
		if m != checked {
			if err := f.check(p, m, version); err != nil {
				return err
			}
			checked = m
		}
		millis, err := times.timeOf(ctx, env, from+n, actions)
		if err == nil {
			err = f.addCommit(actions, version, millis)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// check requires that a version has a feed, and that the columns which are read can hold its rows.
func (f *feed) check(p *protocol, m *metadata, version int64) error {
	if !m.hasFeed() {
		return sparkerr.New("DELTA_MISSING_CHANGE_DATA",
			"Change data was not recorded for version %d of the Delta table %s. Set %s to true.", version, f.log.root, feedProperty)
	}
	then, err := readSchema(p, m)
	if err != nil {
		return err
	}
	partitions := func(c *columns) (names []string) {
		for _, i := range c.partitionBy {
			names = append(names, c.stored.Fields[i].Name)
		}
		return names
	}
	lost := func(old types.Field) bool { return lake.IndexOf(f.columns.stored.Fields, old.Name) < 0 }
	if slices.ContainsFunc(then.stored.Fields, lost) || !slices.Equal(partitions(then), partitions(f.columns)) {
		return sparkerr.New("DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_DATA_SCHEMA",
			"Version %d of the Delta table %s has the columns %s, which have since changed. Start after that change.",
			version, f.log.root, then.visible)
	}
	return nil
}

func (f *feed) addCommit(actions []action, version, millis int64) error {
	var changes, adds, removes []*file
	added, removed := map[string]*file{}, map[string]*file{}
	for _, a := range actions {
		switch {
		case a.CDC != nil:
			changes = append(changes, a.CDC)
		case a.Add != nil && a.Add.DataChange:
			adds, added[a.Add.location] = append(adds, a.Add), a.Add
		case a.Remove != nil && a.Remove.DataChange:
			removes, removed[a.Remove.location] = append(removes, a.Remove), a.Remove
		}
	}
	add := func(actions []*file, changeType any, others map[string]*file) error {
		converted, err := f.convert(actions)
		for i, c := range converted {
			c.Partition = append(slices.Clip(c.Partition), changeType, version, millis*1000)
			if other := others[actions[i].location]; other != nil {
				f.others[c], c.HasDeletes = other, true
			}
		}
		f.files = append(f.files, converted...)
		return err
	}
	// Delta's MERGE may copy files without changing a row, and then writes no cdc file.
	metrics := infoField[map[string]any](infoIn(actions), "operationMetrics")
	isZero := func(name string) bool { return fmt.Sprint(metrics[name]) == "0" }
	if changes != nil || isZero("numTargetRowsInserted") && isZero("numTargetRowsUpdated") && isZero("numTargetRowsDeleted") {
		return add(changes, nil, nil)
	}
	if err := add(removes, "delete", added); err != nil {
		return err
	}
	return add(adds, "insert", removed)
}

func (f *feed) DataFiles() ([]*lake.File, error) { return f.files, nil }

func (*feed) Bounds(_ context.Context, _ table.Env, files []*lake.File, _ types.Field) ([]table.Bounds, error) {
	return make([]table.Bounds, len(files)), nil
}

func (f *feed) Selections(ctx context.Context, env table.Env, chosen []*lake.File) ([]files.Selection, error) {
	return f.selections(ctx, env, len(chosen), func(ctx context.Context, i int) (files.Selection, error) {
		own, err := f.log.readVector(ctx, chosen[i].Record.(*file))
		other := f.others[chosen[i]]
		if err != nil || other == nil {
			return files.Selection{Rows: own}, err
		}
		changed, err := f.log.readVector(ctx, other)
		if changed == nil {
			changed = roaring64.New()
		} else if own != nil {
			changed.AndNot(own)
		}
		return files.Selection{Rows: changed, Only: true}, err
	})
}
