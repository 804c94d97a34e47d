package catalog

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/format/formats"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file has the commands that create and drop tables.

// replace stores what change returns in the place of a table, where nil is none. No other
// command can do so for the same name in the meantime.
func (c Action) replace(name []string, change func(name tableName, old *tableEntry) (*tableEntry, error)) error {
	key, err := c.tableName(name)
	if err != nil {
		return err
	}
	unlock := c.catalog.lock()
	old := c.catalog.tables[key]
	switch {
	case c.catalog.databases[key.database] == nil:
		err = noDatabase(key.database)
	case c.catalog.busy[key]:
		err = sparkerr.New("TABLE_OR_VIEW_ALREADY_EXISTS", "Another command is creating or dropping %s.", key)
	default:
		c.catalog.busy[key] = true
	}
	unlock()
	if err != nil {
		return err
	}
	defer c.engine.TablesChanged()
	defer func() {
		defer c.catalog.lock()()
		delete(c.catalog.busy, key)
	}()
	changed, err := change(key, old)
	if err != nil {
		return err
	}
	unlock = c.catalog.lock()
	c.catalog.tables[key] = changed
	if changed == nil {
		delete(c.catalog.tables, key)
	}
	unlock()
	if old == nil || !old.managed {
		return nil
	}
	reused := changed != nil && c.provider(changed) == c.provider(old) && strings.HasPrefix(changed.location+"/", old.location+"/")
	if !reused {
		return c.provider(old).Remove(old.location)
	}
	return nil
}

func tableExists(name tableName) error {
	return sparkerr.New("TABLE_OR_VIEW_ALREADY_EXISTS", "The table or view %s already exists.", name)
}

func notATable(name []string) error {
	return sparkerr.New("EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE", "`%s` is a view, and only a table has files.", strings.Join(name, "`.`"))
}

func (c Action) createTable(s *plan.CreateTable) (err error) {
	if err := formats.CheckOverwrite(s.Options); err != nil && s.Mode == plan.Overwrite {
		return err
	}
	if s.Like != nil {
		if s, err = c.likeAnother(s); err != nil {
			return err
		}
	}
	if old := c.findTable(s.Name); old != nil && s.Mode == plan.Append {
		return c.appendAs(old, s)
	}
	return c.replace(s.Name, func(name tableName, old *tableEntry) (*tableEntry, error) {
		switch {
		case old == nil:
		case s.Mode == plan.Ignore:
			return old, nil
		case s.Mode != plan.Overwrite:
			return nil, tableExists(name)
		case old.view != nil:
			return nil, notATable(s.Name)
		}
		t, err := c.newTable(name, s)
		if err != nil {
			return nil, err
		}
		// Files that no table owns are replaced only if the user named both them and the mode.
		if replaces := old != nil && old.location == t.location && c.provider(old) == c.provider(t) ||
			!t.managed && s.Mode == plan.Overwrite; !replaces && (t.managed || s.Input != nil) {
			if err := c.checkEmpty(t); err != nil {
				return nil, err
			}
		}
		if s.Input != nil {
			return t, c.writeTable(t, c.input(s.Input), t.location, t.partitionBy,
				plan.Overwrite, map[string]string{overwriteModeOption: "static"})
		}
		return t, c.checkFormat(t)
	})
}

// checkFormat checks t's format, its options and the types.
func (c Action) checkFormat(t *tableEntry) error {
	probe := t.read()
	probe.Paths = nil
	_, err := c.engine.Open(c.ctx, probe)
	return err
}

const overwriteModeOption = "partitionoverwritemode"

// newTable works out a table's columns and location.
func (c Action) newTable(name tableName, s *plan.CreateTable) (*tableEntry, error) {
	_, db, err := c.findDatabase([]string{name.database})
	if err = cmp.Or(err, checkName(name.name)); err != nil {
		return nil, err
	}
	t := &tableEntry{name: name, schema: s.Schema, format: cmp.Or(s.Format, "parquet"),
		options: s.Options, partitionBy: slices.Clone(s.PartitionBy),
		location: filepath.Join(db.location, name.name), managed: s.Location == "", Notes: s.Notes}
	if !t.managed {
		if t.location, _, err = c.locate(s.Location); err != nil {
			return nil, err
		}
	}
	switch {
	case s.Input != nil:
		analyzed, err := c.engine.Resolve(c.input(s.Input))
		if err != nil {
			return nil, err
		}
		t.schema = analyzed.Schema
	case t.schema != nil:
	case t.managed:
		return nil, sparkerr.New("UNABLE_TO_INFER_SCHEMA", "The table %s needs columns, a query or a location.", name)
	default:
		listed, err := c.engine.Open(c.ctx, t.read())
		if err != nil {
			return nil, err
		}
		t.schema = listed.Schema()
		t.partitionBy = listed.PartitionColumns()
	}
	if len(t.partitionBy) > 0 {
		t.partitions = new(partitionSet)
	}
	if err := c.arrangeColumns(t); err != nil {
		return nil, err
	}
	return t, c.setLayout(t, s.Layout)
}

func (c Action) checkUniqueNames(fields []types.Field) error {
	for i, f := range fields {
		if c.conf.FieldIndex(fields, f.Name) != i {
			return sparkerr.New("COLUMN_ALREADY_EXISTS", "A table or view cannot have two columns named `%s`.", f.Name)
		}
	}
	return nil
}

// arrangeColumns makes the columns nullable, and moves those of the partitions to the end.
func (c Action) arrangeColumns(t *tableEntry) error {
	fields := slices.Clone(coerce.AsNullable(t.schema).(*types.Struct).Fields)
	if err := c.checkUniqueNames(fields); err != nil {
		return err
	}
	for p, name := range t.partitionBy {
		i := c.conf.FieldIndex(fields[:len(fields)-p], name)
		if i < 0 {
			return sparkerr.New("COLUMN_NOT_DEFINED_IN_TABLE",
				"The partition column `%s` is not a column of the table, or is named twice.", name)
		}
		f := fields[i]
		fields, t.partitionBy[p] = append(slices.Delete(fields, i, i+1), f), f.Name
	}
	t.schema = types.StructOf(fields...)
	if len(t.partitionBy) == len(fields) {
		return sparkerr.New("ALL_PARTITION_COLUMNS_NOT_ALLOWED", "A table needs a column that it is not partitioned by.")
	}
	return nil
}

func (c Action) provider(t *tableEntry) table.Provider { return c.catalog.providers.For(t.format) }

func (c Action) checkEmpty(t *tableEntry) error {
	empty, err := c.provider(t).IsEmpty(c.ctx, c.env, t.location, t.options)
	if empty || err != nil {
		return err
	}
	return sparkerr.New("LOCATION_ALREADY_EXISTS",
		"Cannot create the table %s, since %s is not empty. Remove it, or create a table over it with LOCATION.", t.name, t.location)
}

func (c Action) dropTable(name []string, view, ifExists bool) error {
	if c.findTable(name) == nil {
		if ifExists {
			return nil
		}
		return noTable(name)
	}
	return c.replace(name, func(key tableName, old *tableEntry) (*tableEntry, error) {
		if old != nil && view != (old.view != nil) {
			return nil, sparkerr.New("WRONG_COMMAND_FOR_OBJECT_TYPE",
				"Use DROP TABLE for a table and DROP VIEW for a view; %s is the other.", key)
		}
		return nil, nil
	})
}
