// Package iceberg lets a program use Apache Iceberg tables. Import it for that effect alone:
//
//	import _ "github.com/iskra-data/iskra/iceberg"
//
// A table is then named by its folder, or in a catalog that the settings spark.sql.catalog.NAME describe.
// The iskra command has it built in. See docs/lake.md.
package iceberg

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"regexp"
	"strings"

	ice "github.com/apache/iceberg-go/table"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/formats"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/internal/table/providers"
	"github.com/iskra-data/iskra/sparkerr"
)

func init() { providers.Register(newProvider) }

const kind = "iceberg"

// provider is a [lake.Format] and a [lake.Catalogs].
type provider struct {
	table.Locations
	// listings is by the path of a snapshot's manifest list, and clients by a catalog's settings.
	listings *lru.Cache[string, *listing]
	clients  *lru.Cache[string, *restClient]
}

func newProvider() table.Provider {
	const kept = 16
	p := &provider{Locations: files.Provider{}}
	// Only a size of 0 fails.
	p.listings, _ = lru.New[string, *listing](kept)
	p.clients, _ = lru.New[string, *restClient](kept)
	return p
}

func (*provider) Accepts(format string) bool { return strings.EqualFold(format, kind) }

// Move refuses, since Iceberg's metadata has the full path of each file.
func (*provider) Move(_, _ string) error {
	return sparkerr.Unsupported("renaming a managed Iceberg table of the session's catalog, whose files cannot move")
}

func (*provider) Holds(ctx context.Context, from store.FS, path string) bool {
	if isMetadataFile(path) {
		return true
	}
	listed, _ := store.ListFrom(ctx, from, store.Join(path, metadataFolder), "")
	for _, e := range listed {
		if isMetadataFile(e.Path) {
			return true
		}
	}
	return false
}

// home is where a table's metadata is found and committed: a folder, or a catalog.
type home interface {
	// load returns the latest version, or nil if there is no table.
	load(ctx context.Context) (*version, error)
	// stage returns the version with which a table would begin. Nothing shows yet.
	stage(ctx context.Context, d *design) (*version, error)
	// commit makes the version that follows a loaded or a staged one. It gives ice.ErrCommitFailed if that is no longer the latest.
	commit(ctx context.Context, on *version, updates []ice.Update) error
	missing() error
}

// version is one metadata file.
type version struct {
	ice.Metadata
	// file is empty for a version that is only staged.
	file string
	// settings lead to the table's files.
	settings map[string]string
	// hasLongDefault says that the metadata cannot be written back as it was.
	hasLongDefault bool
}

// longDefault matches a default value that the library would round, since it reads numbers as doubles.
var longDefault = regexp.MustCompile(`("(?:initial|write)-default"\s*:\s*)(-?\d{16,})([\s,}])`)

func parseVersion(text []byte, file string, settings map[string]string) (v *version, err error) {
	v = &version{file: file, settings: settings, hasLongDefault: bytes.Contains(text, []byte(`-default"`)) && longDefault.Match(text)}
	if v.hasLongDefault {
		text = longDefault.ReplaceAll(text, []byte(`$1"$2"$3`))
	}
	v.Metadata, err = ice.ParseMetadataBytes(text)
	return v, err
}

// ref is a table as an action names it.
type ref struct {
	home
	provider *provider
	location string
	options  map[string]string
}

// find resolves a path, or the name of a table in a catalog.
func (p *provider) find(ctx context.Context, env table.Env, location string, options map[string]string) (*ref, error) {
	r := &ref{provider: p, location: location, options: files.StoreOptions(options)}
	settings := files.StoreSettings(env.Conf.Values, options)
	name, err := parser.Name(location)
	switch isName := err == nil; {
	case isName && env.Conf.HasCatalog(name[0]) && len(name) > 1:
	case isName && env.Conf.Catalog != "":
		if len(name) == 1 && env.Conf.Database != "" {
			name = append(strings.Split(env.Conf.Database, "."), name[0])
		}
		name = append([]string{env.Conf.Catalog}, name...)
	case isName && len(name) > 1:
		return nil, sparkerr.New("CATALOG_NOT_FOUND",
			"The settings have no Iceberg catalog `%s`. If %s is a folder, write it as ./%[2]s.", name[0], location)
	default:
		f, err := folderAt(env, location, settings)
		if err == nil && !f.fs.Remote() {
			r.location = f.root
		}
		r.home = f
		return r, err
	}
	c, err := p.catalog(ctx, env, name[0], settings)
	if err != nil {
		return nil, err
	}
	r.location = plan.QuoteName(name...)
	r.home, err = c.homeOf(name[1:])
	return r, err
}

type currentKey struct{ location, options string }

func (r *ref) key() currentKey { return currentKey{r.location, asJSON(r.options)} }

// current returns the version that all of an action's reads see.
func (r *ref) current(ctx context.Context, env table.Env) (*version, error) {
	return plan.Once(ctx, env.Once(r.key()), func() (*version, error) { return r.load(ctx) })
}

var (
	travelOptions = strings.Fields("versionAsOf timestampAsOf snapshot-id as-of-timestamp branch tag")
	// tuningOptions change how Spark reads, and not what.
	tuningOptions = strings.Fields("split-size lookback file-open-cost vectorization-enabled batch-size locality")
)

func (p *provider) Open(ctx context.Context, env table.Env, read *plan.Read) (table.Table, error) {
	locations := read.Locations()
	if len(locations) != 1 {
		return nil, sparkerr.New(plan.IllegalArgument, "An Iceberg table is read from one path, and the read has %d.", len(locations))
	}
	if err := checkReadOptions(read); err != nil {
		return nil, err
	}
	t, err := p.open(ctx, env, locations[0], read.Options)
	if isMissing(err) {
		return p.openReport(ctx, env, locations[0], read.Options, err)
	} else if err != nil {
		return nil, err
	} else if read.Schema != nil && read.Schema.String() != t.Columns.String() {
		return nil, sparkerr.Unsupported("a schema for the read of an Iceberg table, which has its own: %s", t.Columns)
	}
	return t, nil
}

func checkReadOptions(read *plan.Read) error {
	for _, name := range strings.Fields(`start-snapshot-id end-snapshot-id start-timestamp end-timestamp
		readChangeFeed readChangeData startingVersion startingTimestamp scan-task-set-id`) {
		if format.Options(read.Options).Has(name) {
			return sparkerr.Unsupported("the option %s on an Iceberg table", name)
		}
	}
	if !read.Detect {
		return nil
	}
	return formats.CheckOptions(lake.WithoutOptions(read.Options, travelOptions, tuningOptions))
}

func (p *provider) open(ctx context.Context, env table.Env, location string, options map[string]string) (*lake.Table, error) {
	r, v, err := p.existing(ctx, env, location, options)
	if err != nil {
		return nil, err
	}
	at, err := v.choose(env, options)
	if err != nil {
		return nil, err
	}
	return r.tableOf(ctx, env, v, at)
}

func (p *provider) existing(ctx context.Context, env table.Env, location string, options map[string]string) (*ref, *version, error) {
	r, err := p.find(ctx, env, location, options)
	if err != nil {
		return nil, nil, err
	}
	v, err := r.current(ctx, env)
	if v == nil && err == nil {
		err = r.missing()
	}
	return r, v, err
}

func isMissing(err error) bool {
	return errors.Is(err, sparkerr.Condition("PATH_NOT_FOUND")) || errors.Is(err, sparkerr.Condition("TABLE_OR_VIEW_NOT_FOUND"))
}

// unreadable returns err as an error that names a table or one of its files.
func unreadable(what string, err error) error {
	_, known := errors.AsType[*sparkerr.Error](err)
	switch {
	case known || err == nil || errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, fs.ErrNotExist):
		return sparkerr.New("FAILED_READ_FILE.FILE_NOT_EXIST", "A file of the Iceberg table %s is missing: %w.", what, err)
	}
	return sparkerr.New("FAILED_READ_FILE.NO_HINT", "Cannot read the Iceberg metadata of %s: %w.", what, err)
}
