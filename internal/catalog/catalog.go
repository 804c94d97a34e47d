// Package catalog holds the databases, tables, views and functions that SQL can name, and runs the
// commands that change them or report on them.
//
// A [Catalog] is shared by an engine's sessions, and a [Session] adds what each has for itself.
// Commands run on an [Action]. The package runs no query itself, but asks an [Engine], so it needs no cgo.
package catalog

import (
	"cmp"
	"strings"
	"sync"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/internal/table/providers"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

const (
	catalogName     = "spark_catalog"
	defaultDatabase = "default"
	globalDatabase  = "global_temp"
)

// Catalog is the databases and tables that all sessions share. Like Spark's default one, it lasts as long
// as the process, unless a session's settings ask for the one in their warehouse.
type Catalog struct {
	providers *providers.Set
	inMemory  *inMemory
	// warehouses has a *warehouse for each folder.
	warehouses sync.Map

	mu          sync.Mutex
	globalViews map[string]plan.Relation
}

// New returns a catalog that has only the default database.
func New(p *providers.Set) *Catalog {
	return &Catalog{providers: p, inMemory: newInMemory(), globalViews: map[string]plan.Relation{}}
}

func (c Action) lasts() bool { return conf.CatalogKind.In(c.conf) == "hive" }

func (c Action) entries() (entries, error) {
	if !c.lasts() {
		return c.catalog.inMemory, nil
	}
	root, err := c.warehouse()
	if err != nil {
		return nil, err
	}
	w, _ := c.catalog.warehouses.LoadOrStore(root, &warehouse{root: root})
	return w.(*warehouse), w.(*warehouse).checkVersion()
}

// Session is one session's temporary views, functions and current database. It is safe for concurrent use.
type Session struct {
	catalog *Catalog

	mu        sync.Mutex
	views     map[string]plan.Relation
	functions map[string]*plan.Function
	current   current
}

// NewSession returns a session in the default database.
func (c *Catalog) NewSession() *Session {
	return &Session{catalog: c, views: map[string]plan.Relation{}, functions: map[string]*plan.Function{}}
}

type database struct {
	location string
	plan.Notes
}

// tableName is in lower case, but for that of a table in an Iceberg catalog. Only such a one has a catalog.
type tableName struct{ catalog, database, name string }

func (n tableName) parts() []string {
	if n.catalog == "" {
		return []string{catalogName, n.database, n.name}
	}
	return append(strings.FieldsFunc(n.catalog+"."+n.database, func(r rune) bool { return r == '.' }), n.name)
}

func (n tableName) String() string { return plan.QuoteName(n.parts()[1:]...) }

// tableEntry is a table or a permanent view. It does not change.
type tableEntry struct {
	name tableName
	// id tells it from others that have had its name.
	id string
	// schema has the partition columns last.
	schema      *types.Struct
	view        plan.Relation
	viewText    *viewText
	format      string
	options     map[string]string
	partitionBy []string
	// partitions is nil unless the table is partitioned.
	partitions *partitionSet
	plan.Layout
	location string
	managed  bool
	// movedFrom is the location while the folder is being moved, and uri is set where the location is no path.
	movedFrom, uri string
	// absent is as in a plan.Read. It is set only for a query.
	absent map[string]any
	// unlisted marks a table that is named by its path, or is in an Iceberg catalog. It may not exist.
	unlisted bool
	plan.Notes
}

func (c *Catalog) lock() (unlock func()) {
	c.mu.Lock()
	return c.mu.Unlock
}

func noDatabase(name ...string) error {
	return sparkerr.New("SCHEMA_NOT_FOUND", "The database `%s` cannot be found.", strings.Join(name, "`.`")).
		With("schemaName", plan.QuoteName(catalogName, name[len(name)-1]))
}

func noTable(name []string) error {
	return sparkerr.New("TABLE_OR_VIEW_NOT_FOUND", "The table or view `%s` cannot be found.", strings.Join(name, "`.`")).
		With("relationName", plan.QuoteName(name...))
}

// databaseName returns the database that name stands for, whether or not it exists.
func (c Action) databaseName(name []string) (string, error) {
	if len(name) == 2 && strings.EqualFold(name[0], catalogName) {
		name = name[1:]
	}
	switch len(name) {
	case 0:
		if c.conf.Catalog != "" {
			return defaultDatabase, nil
		}
		return cmp.Or(c.conf.Database, defaultDatabase), nil
	case 1:
		return strings.ToLower(name[0]), nil
	}
	return "", noDatabase(name...)
}

// findDatabase returns a database that exists, with its location filled in.
func (c Action) findDatabase(name []string) (string, database, error) {
	key, err := c.databaseName(name)
	if err != nil {
		return "", database{}, err
	}
	all, err := c.entries()
	found := &database{Notes: plan.Notes{Comment: "default database"}}
	if err == nil && key != defaultDatabase {
		found, err = all.database(key)
	}
	if found == nil || err != nil {
		return "", database{}, cmp.Or(err, noDatabase(key))
	}
	db := *found
	if db.location == "" {
		db.location, err = c.warehouse()
	}
	return key, db, err
}

func (c Action) warehouse() (string, error) {
	return c.localFolder(cmp.Or(conf.Warehouse.In(c.conf), conf.Warehouse.Default))
}

func (c Action) localFolder(location string) (string, error) {
	path, uri, err := c.locate(location)
	if err == nil && !strings.HasPrefix(uri, "file:") {
		return "", sparkerr.Unsupported("a warehouse or a database at %s, which is not a local folder", location)
	}
	return path, err
}

// locate returns a location in a form that does not depend on the working folder, and as a URI.
func (c Action) locate(location string) (path, uri string, err error) {
	files, path, err := store.For(location, c.conf.Values)
	if err != nil {
		return "", "", err
	}
	uri = files.URI(path)
	if !strings.HasPrefix(uri, "file:") {
		return location, uri, nil
	}
	return path, "file:" + path, nil
}

func (c Action) tableName(name []string) (tableName, error) {
	db, err := c.databaseName(name[:len(name)-1])
	return tableName{database: db, name: strings.ToLower(name[len(name)-1])}, err
}

// findTable returns the table or permanent view with this name, or nil. It does not look whether an unlisted one exists.
func (c Action) findTable(name []string) (*tableEntry, error) {
	if t := cmp.Or(c.byPath(name), c.inExternal(name)); t != nil {
		return t, nil
	}
	key, unknown := c.tableName(name)
	all, err := c.entries()
	if unknown != nil || err != nil {
		return nil, err
	}
	return all.table(key)
}

// Table returns the rows of a table or a permanent view, and its full name.
func (c Action) Table(name []string, options map[string]string) (plan.Relation, []string, error) {
	t, err := c.findTable(name)
	switch {
	case t == nil:
		return nil, nil, err
	case t.isLake():
		read := t.read()
		read.Options = lake.WithOptions(t.options, options)
		return read, t.name.parts(), nil
	case len(options) > 0:
		return nil, nil, sparkerr.Unsupported("time travel or options in a read of %s, which is no Delta or Iceberg table", t.name)
	case t.view != nil:
		return t.view, t.name.parts(), nil
	}
	rows, err := c.tableRows(t)
	return rows, t.name.parts(), err
}

func (t *tableEntry) read() *plan.Read {
	read := &plan.Read{Format: t.format, Paths: []string{t.location}, Options: t.options}
	if t.format == plan.JDBC {
		// It has the columns that the database has now.
		read.Paths = nil
	} else if !t.isLake() {
		read.Schema, read.PartitionBy, read.Absent = t.schema, t.partitionBy, t.absent
	}
	return read
}
