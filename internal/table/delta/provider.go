// Package delta reads and writes Delta Lake tables, by PROTOCOL.md of delta-io/delta.
//
// A table is a folder of Parquet files, and a log in _delta_log whose file N.json has the actions of
// version N. To commit is to create that file, which fails if another writer has.
package delta

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/formats"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
)

// Format is the name under which reads and writes reach this provider.
const Format = "delta"

// Provider is a [lake.Format] and a [lake.Maintainer].
type Provider struct {
	table.Locations

	mu sync.Mutex
	// states has the last one of a few tables, the latest last.
	states []recentState
}

type recentState struct {
	root  string
	state *state
}

// New returns a provider.
func New() *Provider { return &Provider{Locations: files.Provider{}} }

func (*Provider) Accepts(format string) bool { return strings.EqualFold(format, Format) }

func (*Provider) Holds(ctx context.Context, files store.FS, path string) bool {
	e, err := files.Stat(ctx, store.Join(path, logFolder))
	return err == nil && e.Dir
}

func (p *Provider) recent(root string) *state {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.states, func(r recentState) bool { return r.root == root }); i >= 0 {
		return p.states[i].state
	}
	return nil
}

func (p *Provider) remember(root string, s *state) {
	const kept = 16
	p.mu.Lock()
	defer p.mu.Unlock()
	p.states = append(slices.DeleteFunc(p.states, func(r recentState) bool { return r.root == root }), recentState{root, s})
	p.states = slices.Delete(p.states, 0, max(0, len(p.states)-kept))
}

func (p *Provider) logAt(env table.Env, location string, options map[string]string) (*log, error) {
	l := &log{provider: p, options: options, settings: files.StoreSettings(env.Conf.Values, options)}
	var err error
	if l.fs, l.root, err = store.For(location, l.settings); err != nil {
		return nil, err
	}
	l.root, l.location = strings.TrimRight(l.root, "/"), location
	if strings.HasPrefix(l.root, "https:") {
		return nil, sparkerr.Unsupported("a Delta table at an https URL, whose log cannot be listed")
	} else if !l.fs.Remote() {
		l.location = l.root
	}
	return l, nil
}

type currentKey struct{ root, endpoint string }

func (l *log) currentKey() currentKey {
	return currentKey{l.root, asJSON(files.StoreOptions(l.options))}
}

// current returns the version that the action sees, or nil if there is no table.
func (l *log) current(ctx context.Context, env table.Env) (*state, error) {
	return plan.Once(ctx, env.Once(l.currentKey()), func() (*state, error) { return l.load(ctx, env, newest) })
}

func (p *Provider) Open(ctx context.Context, env table.Env, read *plan.Read) (table.Table, error) {
	locations := read.Locations()
	if len(locations) != 1 {
		return nil, sparkerr.New(plan.IllegalArgument, "A Delta table is read from one path, and the read has %d.", len(locations))
	}
	if read.Detect {
		if err := checkOptions(read.Options, readOptions); err != nil {
			return nil, err
		}
	}
	t, err := p.open(ctx, env, locations[0], read.Options)
	if err != nil {
		return nil, err
	} else if read.Schema != nil && read.Schema.String() != t.Columns.String() {
		return nil, sparkerr.New("DELTA_UNSUPPORTED_SCHEMA_DURING_READ",
			"A Delta table has its own columns, %s. Give no schema.", t.Columns)
	}
	return t, nil
}

var readOptions = strings.Fields(`versionAsOf timestampAsOf readChangeFeed readChangeData
	startingVersion startingTimestamp endingVersion endingTimestamp`)

// checkOptions refuses one that neither the list nor files have.
func checkOptions(given map[string]string, own []string) error {
	return formats.CheckOverwrite(lake.WithoutOptions(given, own, []string{"delta."}))
}

var versionSuffix = regexp.MustCompile(`^(.+)@[vV](\d+)$`)

func (p *Provider) open(ctx context.Context, env table.Env, location string, o format.Options) (*lake.Table, error) {
	l, err := p.logAt(env, location, o)
	if err != nil {
		return nil, err
	}
	if match := versionSuffix.FindStringSubmatch(location); match != nil && !p.Holds(ctx, l.fs, l.root) && !o.Has("versionAsOf") {
		return p.open(ctx, env, match[1], lake.WithOptions(o, map[string]string{"versionasof": match[2]}))
	}
	feed, err := format.Flag("readChangeFeed", o.Get("readChangeFeed"))
	if err == nil && !feed {
		feed, err = format.Flag("readChangeData", o.Get("readChangeData"))
	}
	fixed := o.Has("versionAsOf") || o.Has("timestampAsOf")
	var s *state
	switch {
	case err != nil:
		return nil, err
	case feed && fixed, o.Has("versionAsOf") && o.Has("timestampAsOf"):
		return nil, sparkerr.New("INVALID_TIME_TRAVEL_SPEC", "A read takes only one of a version, a timestamp and the change feed.")
	case fixed:
		s, err = l.asOf(ctx, env, o)
	default:
		s, err = l.current(ctx, env)
	}
	switch {
	case err != nil:
		return nil, err
	case s == nil:
		return nil, l.noTable(ctx)
	case feed:
		return l.openFeed(ctx, env, s, o)
	}
	return l.tableOf(ctx, env, s, fixed)
}

func (l *log) noTable(ctx context.Context) error {
	if _, err := l.fs.Stat(ctx, l.root); err != nil {
		return sparkerr.New("PATH_NOT_FOUND", "Path does not exist: %s is not a Delta table.", l.root)
	}
	return sparkerr.New("DELTA_MISSING_DELTA_TABLE", "%s is not a Delta table: it has no commit in %s.", l.root, logFolder)
}

func parseVersion(option, text string) (int64, error) {
	version, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || version < 0 {
		return 0, sparkerr.New("DELTA_ILLEGAL_OPTION", "%s is %q, which is not a version of a Delta table.", option, text)
	}
	return version, nil
}
