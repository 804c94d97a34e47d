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
	"github.com/iskra-data/iskra/internal/table/providers"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

const (
	catalogName     = "spark_catalog"
	defaultDatabase = "default"
	globalDatabase  = "global_temp"
)

// Catalog is the databases and tables that all sessions share. Like Spark's default one, it lasts
// as long as the process: only the tables' files stay.
type Catalog struct {
	providers *providers.Set

	mu        sync.Mutex
	databases map[string]*database
	tables    map[tableName]*tableEntry
	// busy holds the names that a command is creating, replacing or dropping.
	busy        map[tableName]bool
	globalViews map[string]plan.Relation
}

// New returns a catalog that has only the default database.
func New(p *providers.Set) *Catalog {
	return &Catalog{
		providers: p, databases: map[string]*database{defaultDatabase: {comment: "default database"}},
		tables: map[tableName]*tableEntry{}, busy: map[tableName]bool{}, globalViews: map[string]plan.Relation{},
	}
}

// Session is one session's temporary views, functions and current database. It is safe for concurrent use.
type Session struct {
	catalog *Catalog

	mu        sync.Mutex
	views     map[string]plan.Relation
	functions map[string]*plan.Function
	database  string
}

// NewSession returns a session in the default database.
func (c *Catalog) NewSession() *Session {
	return &Session{catalog: c, views: map[string]plan.Relation{}, functions: map[string]*plan.Function{}}
}

// Database returns the name of the current database, or "" for the default.
func (s *Session) Database() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.database
}

type database struct{ comment, location string }

// tableName is in lower case.
type tableName struct{ database, name string }

func (n tableName) parts() []string { return []string{catalogName, n.database, n.name} }

func (n tableName) String() string { return "`" + n.database + "`.`" + n.name + "`" }

// tableEntry is a table or a permanent view. It does not change.
type tableEntry struct {
	name tableName
	// schema has the partition columns last.
	schema      *types.Struct
	view        plan.Relation
	format      string
	options     map[string]string
	partitionBy []string
	// partitions is nil unless the table is partitioned.
	partitions *partitionSet
	plan.Layout
	location string
	managed  bool
	plan.Notes
}

func (c *Catalog) lock() (unlock func()) {
	c.mu.Lock()
	return c.mu.Unlock
}

func (c *Catalog) table(name tableName) *tableEntry {
	defer c.lock()()
	return c.tables[name]
}

func noDatabase(name ...string) error {
	return sparkerr.New("SCHEMA_NOT_FOUND", "The database `%s` cannot be found.", strings.Join(name, "`.`"))
}

func noTable(name []string) error {
	return sparkerr.New("TABLE_OR_VIEW_NOT_FOUND", "The table or view `%s` cannot be found.", strings.Join(name, "`.`"))
}

// databaseName returns the database that name stands for, whether or not it exists.
func (c Action) databaseName(name []string) (string, error) {
	if len(name) == 2 && strings.EqualFold(name[0], catalogName) {
		name = name[1:]
	}
	switch len(name) {
	case 0:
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
	unlock := c.catalog.lock()
	found := c.catalog.databases[key]
	unlock()
	if found == nil {
		return "", database{}, noDatabase(key)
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
	return tableName{db, strings.ToLower(name[len(name)-1])}, err
}

// findTable returns the table or permanent view with this name, or nil.
func (c Action) findTable(name []string) *tableEntry {
	key, err := c.tableName(name)
	if err != nil {
		return nil
	}
	return c.catalog.table(key)
}

// Table returns the rows of a table or a permanent view, and its full name.
func (c Action) Table(name []string) (plan.Relation, []string, error) {
	t := c.findTable(name)
	if t == nil {
		return nil, nil, nil
	}
	if t.view != nil {
		return t.view, t.name.parts(), nil
	}
	rows, err := c.tableRows(t)
	return rows, t.name.parts(), err
}

func (t *tableEntry) read() *plan.Read {
	return &plan.Read{Format: t.format, Paths: []string{t.location}, Options: t.options, Schema: t.schema,
		PartitionBy: t.partitionBy}
}
