//go:build cgo

package embedded

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

const (
	catalogName     = "spark_catalog"
	defaultDatabase = "default"
)

// catalog is the databases and tables that all sessions share. Like Spark's default one, it lasts
// as long as the process: only the tables' files stay. The zero catalog has the default database.
type catalog struct {
	mu        sync.Mutex
	databases map[string]*database
	tables    map[tableName]*tableEntry
	// busy holds the names that a command is creating, replacing or dropping.
	busy map[tableName]bool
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

func (c *catalog) lock() (unlock func()) {
	c.mu.Lock()
	if c.databases == nil {
		c.databases = map[string]*database{defaultDatabase: {comment: "default database"}}
		c.tables, c.busy = map[tableName]*tableEntry{}, map[tableName]bool{}
	}
	return c.mu.Unlock
}

func (c *catalog) table(name tableName) *tableEntry {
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
func (q *query) databaseName(name []string) (string, error) {
	if len(name) == 2 && strings.EqualFold(name[0], catalogName) {
		name = name[1:]
	}
	switch len(name) {
	case 0:
		return cmp.Or(q.conf.Database, defaultDatabase), nil
	case 1:
		return strings.ToLower(name[0]), nil
	}
	return "", noDatabase(name...)
}

// findDatabase returns a database that exists, with its location filled in.
func (q *query) findDatabase(name []string) (string, database, error) {
	key, err := q.databaseName(name)
	if err != nil {
		return "", database{}, err
	}
	unlock := q.catalog.lock()
	found := q.catalog.databases[key]
	unlock()
	if found == nil {
		return "", database{}, noDatabase(key)
	}
	db := *found
	if db.location == "" {
		db.location, err = q.warehouse()
	}
	return key, db, err
}

func (q *query) warehouse() (string, error) {
	return q.localFolder(cmp.Or(conf.Warehouse.In(q.conf), conf.Warehouse.Default))
}

func (q *query) localFolder(location string) (string, error) {
	path, uri, err := q.locate(location)
	if err == nil && !strings.HasPrefix(uri, "file:") {
		return "", sparkerr.Unsupported("a warehouse or a database at %s, which is not a local folder", location)
	}
	return path, err
}

// locate returns a location in a form that does not depend on the working folder, and as a URI.
func (q *query) locate(location string) (path, uri string, err error) {
	files, path, err := store.For(location, q.conf.Values)
	if err != nil {
		return "", "", err
	}
	if uri = files.URI(path); !strings.HasPrefix(uri, "file:") {
		return location, uri, nil
	}
	return path, "file:" + path, nil
}

func (q *query) tableName(name []string) (tableName, error) {
	db, err := q.databaseName(name[:len(name)-1])
	return tableName{db, strings.ToLower(name[len(name)-1])}, err
}

// findTable returns the table or permanent view with this name, or nil.
func (q *query) findTable(name []string) *tableEntry {
	key, err := q.tableName(name)
	if err != nil {
		return nil
	}
	return q.catalog.table(key)
}

// Table returns the rows of a table or a permanent view, and its full name.
func (q *query) Table(name []string) (plan.Relation, []string, error) {
	t := q.findTable(name)
	if t == nil {
		return nil, nil, nil
	}
	q.readsCatalog = true
	if t.view != nil {
		return t.view, t.name.parts(), nil
	}
	rows, err := q.tableRows(t)
	return rows, t.name.parts(), err
}

func (t *tableEntry) read() *plan.Read {
	return &plan.Read{Format: t.format, Paths: []string{t.location}, Options: t.options, Schema: t.schema,
		PartitionBy: t.partitionBy}
}

func (c command) runOnCatalog(statement plan.Statement) (plan.Relation, error) {
	switch s := statement.(type) {
	case *plan.CreateDatabase:
		return nil, c.createDatabase(s)
	case *plan.DropDatabase:
		return nil, c.dropDatabase(s)
	case *plan.Use:
		return nil, c.use(s)
	case *plan.CreateTable:
		return nil, c.createTable(s)
	case *plan.CreatePermanentView:
		return nil, c.createPermanentView(s)
	case *plan.DropTable:
		if c.temporary(s.Name) != nil {
			return nil, c.dropView(&plan.DropView{Name: s.Name})
		}
		return nil, c.dropTable(s.Name, false, s.IfExists)
	case *plan.AlterTable:
		return nil, c.alterTable(s)
	case *plan.Insert:
		return nil, c.insert(s)
	case *plan.Refresh:
		return nil, c.refresh(s)
	case *plan.Lookup:
		return c.lookup(s)
	}
	return nil, sparkerr.Internal("the engine has no case for %T", statement)
}

// checkName also keeps a name from leading out of the warehouse.
func checkName(name string) error {
	if !regexp.MustCompile(`^\w+$`).MatchString(name) {
		return sparkerr.New("INVALID_SCHEMA_OR_RELATION_NAME", "%q is not a name for a table or a database, which may hold only letters, digits and _.", name)
	}
	return nil
}

func (c command) createDatabase(s *plan.CreateDatabase) error {
	name, err := c.databaseName(s.Name)
	if err = cmp.Or(err, checkName(name)); err != nil {
		return err
	}
	db := &database{comment: s.Comment}
	if s.Location != "" {
		db.location, err = c.localFolder(s.Location)
	} else if db.location, err = c.warehouse(); err == nil {
		db.location = filepath.Join(db.location, name+".db")
	}
	if err != nil {
		return err
	}
	defer c.catalog.lock()()
	switch exists := c.catalog.databases[name] != nil || name == globalDatabase; {
	case exists && !s.IfNotExists:
		return sparkerr.New("SCHEMA_ALREADY_EXISTS", "The database `%s` already exists.", name)
	case !exists:
		c.catalog.databases[name] = db
	}
	return nil
}

func (c command) dropDatabase(s *plan.DropDatabase) error {
	name, db, err := c.findDatabase(s.Name)
	switch {
	case s.IfExists && errors.Is(err, sparkerr.Condition("SCHEMA_NOT_FOUND")):
		return nil
	case err != nil:
		return err
	case name == defaultDatabase:
		return sparkerr.New("UNSUPPORTED_FEATURE.DROP_DATABASE", "The default database cannot be dropped.")
	}
	for _, t := range c.tablesIn(name) {
		if s.Cascade {
			if err := c.dropTable(t.name.parts(), t.view != nil, true); err != nil {
				return err
			}
		}
	}
	defer c.catalog.lock()()
	inUse := false
	for key := range c.catalog.tables {
		inUse = inUse || key.database == name
	}
	for key := range c.catalog.busy {
		inUse = inUse || key.database == name
	}
	if inUse {
		return sparkerr.New("SCHEMA_NOT_EMPTY", "The database `%s` has tables or views. Add CASCADE to drop them too.", name)
	}
	delete(c.catalog.databases, name)
	// The folder stays if it holds what the catalog did not put there.
	_ = os.Remove(db.location)
	return nil
}

func (c command) use(s *plan.Use) error {
	if len(s.Name) == 1 && strings.EqualFold(s.Name[0], catalogName) {
		return nil
	} else if s.Catalog {
		return sparkerr.New("CATALOG_NOT_FOUND", "There is no catalog `%s`; the only one is %s.", strings.Join(s.Name, "."), catalogName)
	}
	name, _, err := c.findDatabase(s.Name)
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.database = name
	}
	return err
}

// refreshCache empties the entries that read a table which has changed, and drops those whose table has gone.
func (c command) refreshCache() {
	c.mu.Lock()
	entries := maps.Clone(c.cache)
	c.mu.Unlock()
	for old, entry := range entries {
		c.readsCatalog = false
		print, _, err := c.identify(entry.rel)
		if print == old || err == nil && !c.readsCatalog {
			continue
		}
		c.uncache(func(e *cacheEntry) bool { return e == entry })
		if err == nil {
			// If this fails, the plan is merely not cached.
			_ = c.persist(entry.rel, false)
		}
	}
}
