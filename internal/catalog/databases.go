package catalog

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
)

// checkName also keeps a name from leading out of the warehouse.
func checkName(name string) error {
	if !regexp.MustCompile(`^\w+$`).MatchString(name) {
		return sparkerr.New("INVALID_SCHEMA_OR_RELATION_NAME",
			"%q is not a name for a table or a database, which may hold only letters, digits and _.", name)
	}
	return nil
}

func (c Action) createDatabase(s *plan.CreateDatabase) error {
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

func (c Action) dropDatabase(s *plan.DropDatabase) error {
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

func (c Action) use(s *plan.Use) error {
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
