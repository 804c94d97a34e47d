package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file has the commands that report on the catalog.

func (c Action) lookup(s *plan.Lookup) (plan.Relation, error) {
	switch s.Kind {
	case plan.ShowCurrentDatabase:
		row := []any{c.conf.Catalog, c.conf.Database}
		if c.conf.Catalog == "" {
			row = []any{catalogName, cmp.Or(c.conf.Database, defaultDatabase)}
		}
		return build.Rows(build.TextColumns("catalog", "namespace"), row), nil
	case plan.ShowPartitions, plan.ShowProperties:
		return c.showOfTable(s)
	case plan.DescribeDatabase:
		return c.describeDatabase(s)
	case plan.ShowCreate:
		return c.showCreate(s.Name)
	case plan.ListDatabases, plan.GetDatabase:
		return c.listDatabases(s)
	case plan.ListTables, plan.GetTable:
		return c.listTables(s)
	case plan.ListColumns:
		return c.listColumns(s.Name)
	case plan.ListFunctions, plan.GetFunction:
		return c.listFunctions(s)
	}
	return nil, sparkerr.Internal("the engine has no lookup %d", s.Kind)
}

func optionalText(name string) types.Field {
	return types.Field{Name: name, Type: types.String, Nullable: true}
}

func flagColumn(name string) types.Field { return types.Field{Name: name, Type: types.Boolean} }

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// databaseNames returns those of a catalog, or of the current one.
func (c Action) databaseNames(parent []string) ([]string, error) {
	ns := c.external(parent)
	if ns != nil && len(parent) == 0 {
		ns.parts = nil
	}
	if ns != nil {
		return c.externalNames(ns, false)
	}
	all, err := c.entries()
	if err != nil {
		return nil, err
	}
	names, err := all.databaseNames()
	return slices.Sorted(slices.Values(append(names, defaultDatabase))), err
}

func (c Action) tablesIn(database string) (tables []*tableEntry, _ error) {
	all, err := c.entries()
	if err != nil {
		return nil, err
	}
	names, err := all.tableNames(database)
	for _, name := range names {
		t, err := all.table(tableName{database: database, name: name})
		if err != nil {
			return nil, err
		} else if t != nil {
			tables = append(tables, t)
		}
	}
	return tables, err
}

func (c Action) listDatabases(s *plan.Lookup) (plan.Relation, error) {
	names := [][]string{s.Name}
	if s.Kind == plan.ListDatabases {
		all, err := c.databaseNames(nil)
		if err != nil {
			return nil, err
		}
		names = slices.Collect(slices.Chunk(matching(all, s.Pattern), 1))
	}
	var rows [][]any
	for _, parts := range names {
		if ns := c.external(parts); ns != nil {
			if _, err := c.externalNames(ns, true); err != nil {
				return nil, err
			}
			rows = append(rows, []any{strings.Join(ns.parts, "."), ns.catalog, "", ""})
			continue
		}
		name, db, err := c.findDatabase(parts)
		if err != nil {
			return nil, err
		}
		rows = append(rows, []any{name, catalogName, db.Comment, "file:" + db.location})
	}
	return build.Rows(build.TextColumns("name", "catalog", "description", "locationUri"), rows...), nil
}

// listed is a table or a view in a list. A temporary view has no table.
type listed struct {
	name  tableName
	table *tableEntry
}

// listing returns a database's tables and views, and then the session's temporary views.
func (c Action) listing(database []string, pattern string) ([]listed, error) {
	var all []listed
	if ns := c.external(database); ns != nil {
		names, err := c.externalNames(ns, true)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			t := c.inExternal(slices.Concat([]string{ns.catalog}, ns.parts, []string{name}))
			all = append(all, listed{t.name, t})
		}
	} else if name, _ := c.databaseName(database); name == globalDatabase {
		unlock := c.catalog.lock()
		for _, key := range slices.Sorted(maps.Keys(c.catalog.globalViews)) {
			all = append(all, listed{name: tableName{database: name, name: strings.TrimPrefix(key, plan.ViewName([]string{name, ""}))}})
		}
		unlock()
	} else if _, _, err := c.findDatabase(database); err != nil {
		return nil, err
	} else {
		tables, err := c.tablesIn(name)
		if err != nil {
			return nil, err
		}
		for _, t := range tables {
			all = append(all, listed{t.name, t})
		}
	}
	c.mu.Lock()
	for _, view := range slices.Sorted(maps.Keys(c.views)) {
		all = append(all, listed{name: tableName{name: view}})
	}
	c.mu.Unlock()
	return slices.DeleteFunc(all, func(l listed) bool { return len(matching([]string{l.name.name}, pattern)) == 0 }), nil
}

func (c Action) showTables(s *plan.Show) (plan.Relation, error) {
	all, err := c.listing(s.Database, s.Pattern)
	var rows [][]any
	for _, l := range all {
		if s.Kind == plan.ShowTables || l.table == nil || l.table.view != nil {
			rows = append(rows, []any{l.name.database, l.name.name, l.table == nil})
		}
	}
	name := "tableName"
	if s.Kind == plan.ShowViews {
		name = "viewName"
	}
	return build.Rows(append(build.TextColumns("namespace", name), flagColumn("isTemporary")), rows...), err
}

// find returns what a name stands for in a query.
func (c Action) find(name []string) (listed, error) {
	if last := len(name) - 1; c.temporary(name) != nil {
		return listed{name: tableName{database: strings.ToLower(strings.Join(name[:last], ".")), name: name[last]}}, nil
	}
	t, err := c.findTable(name)
	if t == nil {
		return listed{}, cmp.Or(err, noTable(name))
	}
	full, err := c.described(t)
	if t.unlisted && isMissing(err) {
		err = noTable(name)
	}
	return listed{t.name, full}, err
}

func (t *tableEntry) kind() string {
	switch {
	case t.view != nil:
		return "VIEW"
	case t.managed:
		return "MANAGED"
	}
	return "EXTERNAL"
}

func objectColumns(detail string) []types.Field {
	return []types.Field{optionalText("name"), optionalText("catalog"),
		{Name: "namespace", Type: types.ArrayOf(types.String), Nullable: true},
		optionalText("description"), optionalText(detail), flagColumn("isTemporary")}
}

func (c Action) listTables(s *plan.Lookup) (_ plan.Relation, err error) {
	all := make([]listed, 1)
	if s.Kind == plan.GetTable {
		if all[0], err = c.find(s.Name); err != nil {
			return nil, err
		}
	} else {
		all, err = c.listing(s.Name, s.Pattern)
	}
	var rows [][]any
	for _, l := range all {
		namespace := slices.DeleteFunc([]any{l.name.database}, func(name any) bool { return name == "" })
		if l.table == nil {
			rows = append(rows, []any{l.name.name, nil, namespace, nil, "TEMPORARY", true})
		} else {
			rows = append(rows,
				[]any{l.name.name, cmp.Or(l.name.catalog, catalogName), namespace, orNull(l.table.Comment), l.table.kind(), false})
		}
	}
	return build.Rows(objectColumns("tableType"), rows...), err
}

// columnsOf returns a table, or for a temporary view one that has only a schema.
func (c Action) columnsOf(name []string) (*tableEntry, error) {
	found, err := c.find(name)
	if err != nil || found.table != nil {
		return found.table, err
	}
	analyzed, err := c.engine.Resolve(&plan.Table{Name: name})
	if err != nil {
		return nil, err
	}
	return &tableEntry{schema: analyzed.Schema}, nil
}

func (c Action) listColumns(name []string) (plan.Relation, error) {
	t, err := c.columnsOf(name)
	if err != nil {
		return nil, err
	}
	var rows [][]any
	for _, f := range t.schema.Fields {
		rows = append(rows, []any{f.Name, orNull(f.Comment()), f.Type.String(), f.Nullable,
			slices.Contains(t.partitionBy, f.Name), slices.Contains(t.BucketBy, f.Name), slices.Contains(t.ClusterBy, f.Name)})
	}
	return build.Rows([]types.Field{optionalText("name"), optionalText("description"), optionalText("dataType"),
		flagColumn("nullable"), flagColumn("isPartition"), flagColumn("isBucket"), flagColumn("isCluster")}, rows...), nil
}

func (c Action) showOfTable(s *plan.Lookup) (plan.Relation, error) {
	t, err := c.columnsOf(s.Name)
	switch {
	case err != nil:
		return nil, err
	case s.Kind == plan.ShowProperties:
		var rows [][]any
		for _, key := range slices.Sorted(maps.Keys(t.Properties)) {
			if s.Pattern == "" || key == s.Pattern {
				rows = append(rows, []any{key, secret.Redact(key, t.Properties[key])})
			}
		}
		if rows == nil && s.Pattern != "" {
			rows = [][]any{{s.Pattern, fmt.Sprintf("Table %s does not have property: %s", strings.Join(t.name.parts(), "."), s.Pattern)}}
		}
		return build.Rows(build.TextColumns("key", "value"), rows...), nil
	case len(t.partitionBy) == 0:
		return nil, sparkerr.New("INVALID_PARTITION_OPERATION.PARTITION_SCHEMA_IS_EMPTY",
			"`%s` is not a partitioned table.", strings.Join(s.Name, "`.`"))
	}
	folders, err := c.matchingPartitions(t, s.Partition)
	return build.List("partition", folders), err
}

// matchingPartitions returns the folders that have the values of a clause.
func (c Action) matchingPartitions(t *tableEntry, clause []plan.PartitionValue) (folders []string, err error) {
	if t.isLake() && clause != nil {
		return nil, sparkerr.Unsupported("a PARTITION clause in a report on a Delta or an Iceberg table")
	} else if t.isLake() {
		return c.lakePartitions(t)
	}
	wanted, err := c.partitionFolders(t, clause)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(t.partitions.all(), func(folder string) bool {
		return !slices.EqualFunc(wanted, strings.Split(folder, "/"), func(want, has string) bool { return want == "" || want == has })
	}), nil
}

func (c Action) show(s *plan.Show) (plan.Relation, error) {
	switch s.Kind {
	case plan.ShowTables, plan.ShowViews:
		return c.showTables(s)
	case plan.ShowTablesExtended:
		return c.showTablesExtended(s)
	case plan.ShowColumns:
		analyzed, err := c.engine.Resolve(s.Table)
		if err != nil {
			return nil, err
		}
		return build.List("col_name", analyzed.Schema.Names()), nil
	case plan.ShowDatabases:
		names, err := c.databaseNames(s.Database)
		return build.List("namespace", matching(names, s.Pattern)), err
	case plan.ShowCatalogs:
		return build.List("catalog", matching(c.catalogNames(), s.Pattern)), nil
	case plan.ShowFunctions, plan.ShowUserFunctions, plan.ShowSystemFunctions:
	}
	return c.showFunctions(s)
}

func matching(names []string, pattern string) []string {
	matches := matcher(pattern)
	return slices.DeleteFunc(names, func(name string) bool { return !matches(name) })
}

// matcher tests whether a name fits one of the |-separated patterns, in which * is any text. All fit the empty one.
func matcher(pattern string) func(string) bool {
	if pattern == "" {
		return func(string) bool { return true }
	}
	expr := strings.NewReplacer(`\*`, ".*", `\|`, "|").Replace(regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimSpace(pattern), "")))
	return regexp.MustCompile("(?i)^(" + expr + ")$").MatchString
}
