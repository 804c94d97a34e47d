package catalog

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
)

// This file has the Iceberg catalogs, which settings name and servers or folders hold.

// namespace is a database of such a catalog, which may have any number of parts.
type namespace struct {
	catalog string
	parts   []string
}

// external returns the namespace that a database's name stands for, or nil if it is of the session's own catalog.
func (c Action) external(name []string) *namespace {
	switch {
	case len(name) > 0 && c.conf.HasCatalog(name[0]):
		return &namespace{name[0], name[1:]}
	case c.conf.Catalog == "" || len(name) > 0 && (strings.EqualFold(name[0], catalogName) || strings.EqualFold(name[0], globalDatabase)):
		return nil
	case len(name) == 0 && c.conf.Database != "":
		name = strings.Split(c.conf.Database, ".")
	}
	return &namespace{c.conf.Catalog, name}
}

// inExternal returns the entry for a name in such a catalog, whether or not there is such a table. It returns nil for any other name.
func (c Action) inExternal(name []string) *tableEntry {
	ns, last := c.external(name[:len(name)-1]), name[len(name)-1]
	if ns == nil {
		return nil
	}
	key := tableName{ns.catalog, strings.Join(ns.parts, "."), last}
	return &tableEntry{name: key, format: "iceberg",
		location: plan.QuoteName(slices.Concat([]string{ns.catalog}, ns.parts, []string{last})...), unlisted: true}
}

func (c Action) openCatalog(name string) (lake.Catalog, error) {
	f, err := c.lakeFormat("iceberg")
	if err != nil {
		return nil, err
	}
	return f.(lake.Catalogs).Catalog(c.ctx, c.env, name)
}

func (c Action) catalogNames() []string {
	names := []string{catalogName}
	for key := range c.conf.Values {
		if name, ok := strings.CutPrefix(key, conf.CatalogPrefix); ok && c.conf.HasCatalog(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (c Action) createNamespace(ns *namespace, s *plan.CreateDatabase) error {
	catalog, err := c.openCatalog(ns.catalog)
	if err != nil {
		return err
	}
	properties := map[string]string{}
	for key, value := range map[string]string{"comment": s.Comment, "location": s.Location} {
		if value != "" {
			properties[key] = value
		}
	}
	err = catalog.CreateNamespace(ns.parts, properties)
	if s.IfNotExists && errors.Is(err, sparkerr.Condition("SCHEMA_ALREADY_EXISTS")) {
		return nil
	}
	return err
}

func (c Action) dropNamespace(ns *namespace, s *plan.DropDatabase) error {
	catalog, err := c.openCatalog(ns.catalog)
	if err != nil {
		return err
	}
	tables, err := catalog.Tables(ns.parts)
	switch {
	case s.IfExists && errors.Is(err, sparkerr.Condition("SCHEMA_NOT_FOUND")):
		return nil
	case err != nil:
		return err
	case len(tables) > 0 && !s.Cascade:
		return sparkerr.New("SCHEMA_NOT_EMPTY", "The namespace %s has tables. Add CASCADE to drop them too.", plan.QuoteName(ns.parts...))
	}
	defer c.engine.TablesChanged()
	for _, name := range tables {
		if err := catalog.DropTable(append(slices.Clip(ns.parts), name), false); err != nil {
			return err
		}
	}
	return catalog.DropNamespace(ns.parts)
}

// externalNames lists the tables of a namespace, or else the namespaces in it.
func (c Action) externalNames(ns *namespace, tables bool) (names []string, _ error) {
	catalog, err := c.openCatalog(ns.catalog)
	if err != nil {
		return nil, err
	}
	list := catalog.Namespaces
	if tables {
		list = catalog.Tables
	}
	names, err = list(ns.parts)
	slices.Sort(names)
	return names, err
}

func (n tableName) identifier() []string { return n.parts()[1:] }

func (c Action) dropUnlisted(t *tableEntry, s *plan.DropTable) error {
	if t.name.catalog == "" {
		return sparkerr.Unsupported("DROP TABLE of a table that is named by its path; remove its folder")
	}
	catalog, err := c.openCatalog(t.name.catalog)
	if err != nil {
		return err
	}
	defer c.changed(t.location, nil)
	if err = catalog.DropTable(t.name.identifier(), s.Purge); s.IfExists && isMissing(err) {
		return nil
	}
	return err
}

func (c Action) renameUnlisted(t *tableEntry, to []string) error {
	if t.name.catalog == "" {
		return sparkerr.Unsupported("renaming a table that is named by its path")
	}
	catalog, err := c.openCatalog(t.name.catalog)
	if err != nil {
		return err
	}
	from := t.name.identifier()
	if len(to) == 1 {
		to = append(slices.Clone(from[:len(from)-1]), to[0])
	} else if to[0] == t.name.catalog {
		to = to[1:]
	}
	defer c.changed(t.location, nil)
	return catalog.RenameTable(from, to)
}

func (c Action) use(s *plan.Use) error {
	ns := c.external(s.Name)
	isOwn := len(s.Name) == 1 && strings.EqualFold(s.Name[0], catalogName)
	var next current
	var err error
	switch {
	case isOwn && c.conf.Catalog == "":
		return nil
	case isOwn:
		next.catalog = catalogName
	case s.Catalog && (len(s.Name) != 1 || !c.conf.HasCatalog(s.Name[0])):
		return sparkerr.New("CATALOG_NOT_FOUND", "There is no catalog `%s`. There are %q.", strings.Join(s.Name, "."), c.catalogNames())
	case ns != nil:
		next = current{ns.catalog, strings.Join(ns.parts, ".")}
		_, err = c.externalNames(ns, len(ns.parts) > 0)
	default:
		next.catalog = catalogName
		next.database, _, err = c.findDatabase(s.Name)
	}
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.current = next
	}
	return err
}

// current is what USE has chosen. The catalog is empty until it has.
type current struct{ catalog, database string }

// SetCurrent puts the current catalog and database in a query's settings.
func (s *Session) SetCurrent(q *conf.Query) {
	s.mu.Lock()
	defer s.mu.Unlock()
	q.Catalog, q.Database = cmp.Or(s.current.catalog, conf.DefaultCatalog.In(q)), s.current.database
	if q.Catalog == catalogName {
		q.Catalog = ""
	}
}
