package catalog

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
)

// This file has the commands on Delta and Iceberg tables. Their entries have only a format and a location: the rest is in their logs.

func isLakeFormat(format string) bool { return format == "delta" || format == "iceberg" }

func (t *tableEntry) isLake() bool { return isLakeFormat(t.format) }

// Job returns the action as a [lake.Job].
func (c Action) Job() lake.Job { return lake.Job{Ctx: c.ctx, Env: c.env, Engine: c.engine, SQL: c.sql} }

func (c Action) lakeFormat(name string) (lake.Format, error) { return c.catalog.providers.Lake(name) }

// byPath returns the entry for a name such as delta.`/data/sales`, whether or not there is such a table. It returns nil for any other name.
func (c Action) byPath(name []string) *tableEntry {
	if len(name) == 3 && strings.EqualFold(name[0], catalogName) {
		name = name[1:]
	}
	if format := strings.ToLower(name[0]); len(name) == 2 && isLakeFormat(format) && strings.ContainsAny(name[1], "/.") {
		return &tableEntry{name: tableName{database: format, name: name[1]}, format: format, location: name[1], unlisted: true}
	}
	return nil
}

// openLake returns the table's current version.
func (c Action) openLake(t *tableEntry) (*lake.Table, error) {
	opened, err := c.engine.Open(c.ctx, t.read())
	if err != nil {
		return nil, err
	}
	if found, ok := opened.(*lake.Table); ok {
		return found, nil
	}
	return nil, sparkerr.New("UNSUPPORTED_FEATURE.TABLE_OPERATION", "%s is a metadata table, which can only be queried.", t.name)
}

func isMissing(err error) bool {
	return slices.ContainsFunc([]sparkerr.Condition{"PATH_NOT_FOUND", "DELTA_MISSING_DELTA_TABLE", "TABLE_OR_VIEW_NOT_FOUND"},
		func(condition sparkerr.Condition) bool { return errors.Is(err, condition) })
}

// described returns an entry with what a log has to say of it.
func (c Action) described(t *tableEntry) (*tableEntry, error) {
	if t == nil || !t.isLake() {
		return t, nil
	}
	opened, err := c.openLake(t)
	if err != nil {
		return nil, err
	}
	full := *t
	full.schema, full.Layout, full.Notes, full.partitionBy = opened.Columns, opened.Layout, opened.Notes, opened.Partitioning()
	full.uri = opened.URI
	return &full, nil
}

// changed has the frames and the caches of a table follow a write, which may have failed late.
func (c Action) changed(location string, options map[string]string) {
	c.catalog.providers.Outdate(c.env, location, options)
	c.engine.TablesChanged()
}

func (c Action) writeLake(t *tableEntry, s *plan.CreateTable) error {
	f, err := c.lakeFormat(t.format)
	if err != nil {
		return err
	}
	create := *s
	create.Options = lake.WithOptions(t.options, s.Options)
	if t.unlisted && s.Location != "" {
		create.Properties = lake.WithOptions(s.Properties, map[string]string{lake.LocationProperty: s.Location})
	}
	defer c.changed(t.location, t.options)
	return c.Job().Create(f, t.location, &create)
}

// createOver runs CREATE TABLE or saveAsTable on a Delta or Iceberg table that has an entry, or needs none.
func (c Action) createOver(t *tableEntry, s *plan.CreateTable) error {
	location := t.location
	if s.Location != "" && t.name.catalog == "" {
		given, _, err := c.locate(s.Location)
		if err != nil {
			return err
		}
		if location, _, err = c.locate(location); err != nil || given != location {
			return cmp.Or[error](err,
				sparkerr.New("_LEGACY_ERROR_TEMP_1159", "The table %s is at %s, and the write is not.", t.name, location))
		}
	}
	if s.Format != "" && s.Format != t.format {
		return sparkerr.New("_LEGACY_ERROR_TEMP_1160", "The table %s is in the format %s, and the write is not.", t.name, t.format)
	}
	return c.writeLake(t, s)
}

// newLakeTable creates the table for a new entry, or takes on the one at its location.
func (c Action) newLakeTable(t *tableEntry, s *plan.CreateTable) error {
	existing, err := c.openLake(t)
	switch {
	case err != nil && !isMissing(err):
		return err
	case t.managed || existing == nil && s.Input == nil:
		if err := c.claimEmpty(t); err != nil {
			return err
		}
	case existing != nil && s.Input == nil && !s.Replace:
		return checkSameDesign(existing, s)
	}
	if s.Input == nil && s.Schema == nil {
		return sparkerr.New("UNABLE_TO_INFER_SCHEMA", "The table %s needs columns, a query, or a location that has a table.", t.name)
	}
	return c.writeLake(t, s)
}

// checkSameDesign lets a table be given a name, if whatever the statement says of it is so.
func checkSameDesign(t *lake.Table, s *plan.CreateTable) error {
	differs := func(what string, has any) error {
		return sparkerr.New("DELTA_CREATE_TABLE_SCHEME_MISMATCH",
			"The %s of the statement are not those of the table at %s: %v.", what, t.Location, has)
	}
	switch {
	case s.Schema != nil && !strings.EqualFold(s.Schema.String(), t.Columns.String()):
		return differs("columns", t.Columns)
	case s.PartitionBy != nil && !slices.EqualFunc(s.Partitioning(), t.Partitioning(), strings.EqualFold):
		return differs("partition columns", t.Partitioning())
	case s.ClusterBy != nil && !slices.EqualFunc(s.ClusterBy, t.ClusterBy, strings.EqualFold):
		return differs("clustering columns", t.ClusterBy)
	}
	for key, value := range s.Properties {
		if !slices.ContainsFunc(slices.Collect(maps.Keys(t.Properties)), func(own string) bool {
			return strings.EqualFold(own, key) && strings.EqualFold(t.Properties[own], value)
		}) {
			return differs("properties", t.Properties)
		}
	}
	return nil
}

func (c Action) insertLake(t *lake.Table, s *plan.Insert) error {
	defer c.changed(t.Location, t.Options)
	return c.Job().Insert(t, s)
}

func (c Action) alterLake(entry *tableEntry, s *plan.AlterTable) error {
	t, err := c.openLake(entry)
	if err != nil {
		return err
	} else if s.Partitions != nil {
		return sparkerr.New("DELTA_OPERATION_NOT_ALLOWED", "The partitions of %s follow its rows. To drop one, use DELETE.", entry.name)
	} else if s.ClusterBy != nil {
		return sparkerr.Unsupported("changing the clustering of a Delta or an Iceberg table")
	}
	if column := s.Column; column != nil && column.Type != nil && column.Comment != nil {
		return sparkerr.Unsupported("a type and a comment in one change to a column of a Delta or an Iceberg table")
	} else if column != nil && column.Default != nil {
		if _, _, err := c.changedColumn(t.Columns, column); err != nil {
			return err
		}
	}
	defer c.changed(t.Location, t.Options)
	return c.Job().Alter(t, s)
}

// changeable returns the table that a relation reads, if that is the current version of one that a statement can change.
func (c Action) changeable(rel plan.Relation, statement string) (*lake.Table, error) {
	found, err := c.engine.TableOf(rel)
	if t, ok := found.(*lake.Table); err != nil || ok && !t.Fixed {
		return t, err
	}
	return nil, sparkerr.New("UNSUPPORTED_FEATURE.TABLE_OPERATION",
		"%s works only on the current version of a whole Delta or Iceberg table, and its target is not one.", statement)
}

func (c Action) merge(s *plan.Merge) (plan.Relation, error) {
	job, statement := c.Job(), "MERGE INTO"
	job.CTEs = s.CTEs
	if s.Source == nil {
		statement = [...]string{plan.UpdateRow: "UPDATE", plan.DeleteRow: "DELETE"}[s.Clauses[0].Action]
	}
	t, err := c.changeable(job.Within(s.Target), statement)
	if err != nil {
		return nil, err
	}
	defer c.changed(t.Location, t.Options)
	return job.Merge(t, s)
}

func (c Action) maintain(s *plan.Maintain) (_ plan.Relation, err error) {
	f, err := c.lakeFormat("delta")
	if err != nil {
		return nil, err
	}
	if s.Kind == plan.Convert {
		return f.(lake.Maintainer).Maintain(c.Job(), nil, "", s)
	}
	found, err := c.engine.TableOf(c.input(s.Table))
	t, ok := found.(*lake.Table)
	switch {
	case err != nil:
		return nil, err
	case ok && t.Format != f:
		return nil, sparkerr.Unsupported("%s on an Iceberg table", s.Kind)
	case !ok || t.Fixed:
		return nil, sparkerr.New("DELTA_MISSING_DELTA_TABLE", "The subject of %s is not a Delta table.", s.Kind)
	}
	var name string
	if named, ok := s.Table.(*plan.Table); ok {
		if entry, _ := c.findTable(named.Name); entry != nil && !entry.unlisted {
			name = strings.Join(entry.name.parts(), ".")
		}
	}
	if s.Kind > plan.DescribeDetail {
		defer c.changed(t.Location, t.Options)
	}
	return f.(lake.Maintainer).Maintain(c.Job(), t, name, s)
}

// lakePartitions returns the rows of SHOW PARTITIONS.
func (c Action) lakePartitions(entry *tableEntry) ([]string, error) {
	t, err := c.openLake(entry)
	if err != nil {
		return nil, err
	} else if t.Transforms != nil {
		return nil, sparkerr.Unsupported("SHOW PARTITIONS on an Iceberg table")
	}
	return t.PartitionFolders()
}
