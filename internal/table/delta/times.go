package delta

import (
	"context"
	"slices"
	"sort"
	"time"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
)

// timeline has the commits that the log still has, up to a version, and when each was made.
type timeline struct {
	log     *log
	commits []commitFile
	// modified has the times of their files in milliseconds, moved on where needed so that they grow.
	modified []int64
	// recordedFrom is the first version whose time is in its commitInfo, or negative.
	recordedFrom int64
}

func (l *log) timelineOf(ctx context.Context, s *state) (*timeline, error) {
	found, err := l.list(ctx, 0)
	t := &timeline{log: l, commits: slices.DeleteFunc(found.commits, func(c commitFile) bool {
		return c.version > s.version
	}), recordedFrom: -1}
	if s.metadata.enables(timestampsProperty) {
		t.recordedFrom = s.metadata.number(timestampsSince+"Version", 0)
	}
	last := int64(-1)
	for _, c := range t.commits {
		last = max(last+1, c.Modified.UnixMilli())
		t.modified = append(t.modified, last)
	}
	return t, err
}

// timeOf returns that of commits[i]. It reads the commit if it needs to, and has not been given its actions.
func (t *timeline) timeOf(ctx context.Context, env table.Env, i int, actions []action) (int64, error) {
	if t.recordedFrom < 0 || t.commits[i].version < t.recordedFrom {
		return t.modified[i], nil
	}
	if actions == nil {
		read, err := t.log.readActions(ctx, env, []store.Entry{t.commits[i].Entry})
		if err != nil {
			return 0, err
		}
		actions = read[0]
	}
	if millis := infoField[int64](infoIn(actions), "inCommitTimestamp"); millis != 0 {
		return millis, nil
	}
	return 0, sparkerr.New("DELTA_MISSING_COMMIT_TIMESTAMP", "%s has no inCommitTimestamp, which its table needs.", t.commits[i].Path)
}

func infoIn(actions []action) *commitInfo {
	for _, a := range actions {
		if a.CommitInfo != nil {
			return a.CommitInfo
		}
	}
	return nil
}

// countUpTo returns how many of the commits were made at or before a moment.
func (t *timeline) countUpTo(ctx context.Context, env table.Env, millis int64) (n int, err error) {
	n = sort.Search(len(t.commits), func(i int) bool {
		made, failed := t.timeOf(ctx, env, i, nil)
		if failed != nil {
			err = failed
		}
		return made > millis
	})
	return n, err
}

// versionAt returns the version that was the latest at a moment. As in Delta, one after the last commit is an error, unless lenient.
func (t *timeline) versionAt(ctx context.Context, env table.Env, text string, lenient bool) (int64, error) {
	millis, err := lake.ParseMoment(env, text)
	if err != nil {
		return 0, err
	}
	n, err := t.countUpTo(ctx, env, millis)
	if err != nil {
		return 0, err
	} else if n == 0 {
		return 0, sparkerr.New("DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION",
			"The provided timestamp (%s) is before the earliest version of the Delta table %s.", text, t.log.root)
	}
	last, err := t.timeOf(ctx, env, n-1, nil)
	if err == nil && n == len(t.commits) && last < millis && !lenient {
		err = sparkerr.New("DELTA_TIMESTAMP_GREATER_THAN_COMMIT", "The provided timestamp (%s) is after the latest version of the "+
			"Delta table %s, which is of %s.", text, t.log.root, time.UnixMilli(last).In(env.Conf.Zone).Format(time.DateTime+".000"))
	}
	return t.commits[n-1].version, err
}

// asOf returns the version that the option versionAsOf or timestampAsOf names, or nil if there is no table.
func (l *log) asOf(ctx context.Context, env table.Env, o format.Options) (*state, error) {
	if o.Has("versionAsOf") {
		version, err := parseVersion("versionAsOf", o.Get("versionAsOf"))
		if err != nil {
			return nil, err
		}
		return l.load(ctx, env, version)
	}
	now, err := l.current(ctx, env)
	if now == nil {
		return nil, err
	}
	t, err := l.timelineOf(ctx, now)
	if err != nil {
		return nil, err
	}
	version, err := t.versionAt(ctx, env, o.Get("timestampAsOf"), false)
	if err != nil {
		return nil, err
	}
	return l.load(ctx, env, version)
}
