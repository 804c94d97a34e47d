package catalog

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/sparkerr"
)

var plainName = regexp.MustCompile(`^\w+$`)

// checkName also keeps a name from leading out of the warehouse.
func checkName(name string) error {
	if !plainName.MatchString(name) {
		return sparkerr.New("INVALID_SCHEMA_OR_RELATION_NAME",
			"%q is not a name for a table or a database, which may hold only letters, digits and _.", name)
	}
	return nil
}

func (c Action) createDatabase(s *plan.CreateDatabase) error {
	if ns := c.external(s.Name); ns != nil {
		return c.createNamespace(ns, s)
	}
	name, err := c.databaseName(s.Name)
	if err = cmp.Or(err, checkName(name)); err != nil {
		return err
	}
	db := &database{Notes: s.Notes}
	if s.Location != "" {
		db.location, err = c.localFolder(s.Location)
	} else if db.location, err = c.warehouse(); err == nil {
		db.location = filepath.Join(db.location, name+".db")
	}
	if err != nil {
		return err
	}
	all, err := c.entries()
	added := false
	if err == nil && name != globalDatabase && name != defaultDatabase {
		added, err = all.addDatabase(name, db)
	}
	if err == nil && !added && !s.IfNotExists {
		return sparkerr.New("SCHEMA_ALREADY_EXISTS", "The database `%s` already exists.", name)
	}
	return err
}

func (c Action) alterDatabase(s *plan.AlterDatabase) error {
	onlyChecks := s.Comment == nil && s.SetProperties == nil && s.UnsetProperties == nil
	if c.external(s.Name) != nil && !onlyChecks {
		return sparkerr.Unsupported("changing a namespace of an Iceberg catalog")
	}
	name, _, missing := c.findDatabase(s.Name)
	all, err := c.entries()
	if err = cmp.Or(missing, err); err != nil || onlyChecks {
		return err
	} else if name == defaultDatabase {
		return sparkerr.Unsupported("changing the default database")
	}
	return all.changeDatabase(name, s.NoteChanges)
}

func (c Action) describeDatabase(s *plan.Lookup) (plan.Relation, error) {
	name, db, err := c.findDatabase(s.Name)
	rows := [][]any{{"Catalog Name", catalogName}, {"Namespace Name", name}, {"Comment", db.Comment},
		{"Location", "file:" + db.location}, {"Owner", ""}}
	if text := pairs(db.Properties, "(%s,%s)", ", "); s.Extended && text != "" {
		rows = append(rows, []any{"Properties", "(" + text + ")"})
	} else if s.Extended {
		rows = append(rows, []any{"Properties", ""})
	}
	return build.Rows(append(build.TextColumns("info_name"), optionalText("info_value")), rows...), err
}

func (c Action) dropDatabase(s *plan.DropDatabase) error {
	if ns := c.external(s.Name); ns != nil {
		return c.dropNamespace(ns, s)
	}
	name, db, err := c.findDatabase(s.Name)
	switch {
	case s.IfExists && errors.Is(err, sparkerr.Condition("SCHEMA_NOT_FOUND")):
		return nil
	case err != nil:
		return err
	case name == defaultDatabase:
		return sparkerr.New("UNSUPPORTED_FEATURE.DROP_DATABASE", "The default database cannot be dropped.")
	}
	tables, err := c.tablesIn(name)
	for i := 0; i < len(tables) && s.Cascade && err == nil; i++ {
		err = c.dropTable(&plan.DropTable{Name: tables[i].name.parts(), IfExists: true}, tables[i].view != nil)
	}
	all, unusable := c.entries()
	if err = cmp.Or(err, unusable); err != nil {
		return err
	}
	functions, err := all.functionNames(name)
	for i := 0; i < len(functions) && s.Cascade && err == nil; i++ {
		err = all.putFunction(tableName{database: name, name: functions[i]}, nil)
	}
	if err != nil {
		return err
	} else if removed, err := all.removeDatabase(name); err != nil {
		return err
	} else if !removed {
		return sparkerr.New("SCHEMA_NOT_EMPTY", "The database `%s` has tables, views or functions. Add CASCADE to drop them too.", name)
	}
	// The folder stays if it holds what the catalog did not put there.
	_ = os.Remove(db.location)
	return nil
}
