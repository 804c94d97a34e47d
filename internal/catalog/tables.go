package catalog

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/iskra-data/iskra/internal/format/formats"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file has the commands that create and drop tables.

// hold returns what a name stands for, and keeps other commands from changing that until release is called.
func (c Action) hold(name []string) (key tableName, old *tableEntry, release func(), err error) {
	if key, err = c.tableName(name); err != nil {
		return key, nil, nil, err
	}
	all, err := c.entries()
	if err != nil {
		return key, nil, nil, err
	}
	if release, err = all.hold(c.ctx, key); err != nil {
		return key, nil, nil, err
	}
	if _, _, err = c.findDatabase([]string{key.database}); err == nil {
		old, err = all.table(key)
	}
	if err != nil {
		release()
	}
	return key, old, release, err
}

// replace stores what change returns in the place of a table, where nil is none.
func (c Action) replace(name []string, change func(name tableName, old *tableEntry) (*tableEntry, error)) error {
	key, old, release, err := c.hold(name)
	if err != nil {
		return err
	}
	defer c.engine.TablesChanged()
	defer release()
	changed, err := change(key, old)
	if err != nil || changed == old {
		return err
	}
	all, err := c.entries()
	if err != nil {
		return err
	}
	reused := old != nil && changed != nil && c.provider(changed) == c.provider(old) &&
		strings.HasPrefix(changed.location+"/", old.location+"/")
	if old == nil || !old.managed || reused {
		return all.put(key, changed)
	}
	if err := all.claim(key, old.location); err != nil {
		return err
	}
	if err := all.put(key, changed); err != nil {
		return err
	}
	return c.provider(old).Remove(old.location)
}

func tableExists(name tableName) error {
	return sparkerr.New("TABLE_OR_VIEW_ALREADY_EXISTS", "The table or view %s already exists.", name).
		With("relationName", plan.QuoteName(name.database, name.name))
}

func notATable(name []string) error {
	return sparkerr.New("EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE", "`%s` is a view, and only a table has files.", strings.Join(name, "`.`"))
}

func (c Action) createTable(s *plan.CreateTable) (err error) {
	if s.Like != nil {
		s, err = c.likeAnother(s)
	}
	if err == nil {
		s, err = c.withCheckedDefaults(s)
	}
	if err != nil {
		return err
	}
	old, err := c.findTable(s.Name)
	switch {
	case err != nil:
		return err
	case old != nil && old.isLake() && (old.unlisted || s.Mode == plan.Append || s.Mode == plan.Overwrite):
		return c.createOver(old, s)
	case old == nil && s.MustExist:
		return noTable(s.Name)
	case !isLakeFormat(s.Format):
		if err := checkForFiles(s); err != nil {
			return err
		}
	}
	if old != nil && s.Mode == plan.Append {
		return c.appendAs(old, s)
	}
	var appeared *tableEntry
	err = c.replace(s.Name, func(name tableName, now *tableEntry) (*tableEntry, error) {
		switch {
		case now == nil:
		case s.Mode == plan.Ignore:
			return now, nil
		case s.Mode == plan.ErrorIfExists:
			return nil, tableExists(name)
		case old == nil:
			appeared = now
			return now, nil
		case now.view != nil:
			return nil, notATable(s.Name)
		}
		return c.fillTable(name, now, s)
	})
	if appeared != nil {
		// Another process has created it in the meantime.
		return c.createTable(s)
	}
	return err
}

// checkForFiles refuses what only a Delta or an Iceberg table can do.
func checkForFiles(s *plan.CreateTable) error {
	for what, asked := range map[string]bool{"REPLACE TABLE": s.Replace,
		"generated columns": s.Generated != nil, "partition transforms": s.Transforms != nil} {
		if asked {
			return sparkerr.New("UNSUPPORTED_FEATURE.TABLE_OPERATION", "A table of plain files does not support %s. Add USING delta.", what)
		}
	}
	if s.Mode == plan.Overwrite {
		return formats.CheckOverwrite(s.Options)
	}
	return nil
}

// fillTable returns a new entry, and writes its rows. It may replace an old one.
func (c Action) fillTable(name tableName, old *tableEntry, s *plan.CreateTable) (*tableEntry, error) {
	t, err := c.newTable(name, s)
	if err != nil {
		return nil, err
	} else if t.isLake() {
		return t, c.newLakeTable(t, s)
	}
	if t.format == plan.JDBC && s.Input != nil && s.Mode != plan.Overwrite {
		return t, c.writeTable(t, c.input(s.Input), "", nil, plan.ErrorIfExists, nil)
	}
	// Files that no table owns are replaced only if the user named both them and the mode.
	if replaces := old != nil && old.location == t.location && c.provider(old) == c.provider(t) ||
		!t.managed && s.Mode == plan.Overwrite; !replaces && (t.managed || s.Input != nil) {
		if err := c.claimEmpty(t); err != nil {
			return nil, err
		}
	}
	if s.Input != nil {
		return t, c.writeTable(t, c.input(s.Input), t.location, t.partitionBy,
			plan.Overwrite, map[string]string{overwriteModeOption: "static"})
	}
	return t, c.checkFormat(t)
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
	t := &tableEntry{name: name, id: uuid.NewString(), schema: s.Schema, format: cmp.Or(s.Format, "parquet"),
		options: s.Options, partitionBy: slices.Clone(s.PartitionBy),
		location: filepath.Join(db.location, name.name), managed: s.Location == "", Notes: s.Notes}
	if t.format == plan.JDBC {
		t.location, t.managed = "", false
		if s.Location != "" || s.PartitionBy != nil {
			return nil, sparkerr.Unsupported("a location or partitions for a table in the format jdbc")
		}
	} else if !t.managed {
		if t.location, _, err = c.locate(s.Location); err != nil {
			return nil, err
		}
	}
	if t.isLake() {
		t = &tableEntry{name: name, id: t.id, format: t.format, location: t.location,
			managed: t.managed, options: files.StoreOptions(s.Options)}
	}
	if c.lasts() {
		if err := checkStorable(t); err != nil {
			return nil, err
		}
	}
	switch {
	case t.isLake():
		return t, nil
	case s.Input != nil:
		analyzed, err := c.engine.Resolve(c.input(s.Input))
		if err != nil {
			return nil, err
		}
		t.schema = analyzed.Schema
	case t.schema != nil && t.format == plan.JDBC:
		return nil, sparkerr.New("_LEGACY_ERROR_TEMP_1133", "A table in the format jdbc has the database's columns. Leave out the list.")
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
			return sparkerr.New("COLUMN_ALREADY_EXISTS", "A table or view cannot have two columns named `%s`.", f.Name).
				With("columnName", plan.QuoteName(f.Name))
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
	advice := "Remove it, or create a table over it with LOCATION."
	if t.managed && !c.lasts() {
		advice += " To keep tables from one run to the next, use --warehouse, the option iskra.Warehouse, or enableHiveSupport()."
	}
	return sparkerr.New("LOCATION_ALREADY_EXISTS", "Cannot create the table %s, since %s is not empty. %s", t.name, t.location, advice)
}

// claimEmpty is checkEmpty for a table that is about to be written.
func (c Action) claimEmpty(t *tableEntry) error {
	all, err := c.entries()
	if err = cmp.Or(err, c.checkEmpty(t)); err != nil || !t.managed {
		return err
	}
	return all.claim(t.name, t.location)
}

func (c Action) dropTable(s *plan.DropTable, view bool) error {
	switch t, err := c.findTable(s.Name); {
	case err != nil || t == nil && s.IfExists || t != nil && t.unlisted && view && s.IfExists:
		return err
	case t == nil || t.unlisted && view:
		return noTable(s.Name)
	case t.unlisted:
		return c.dropUnlisted(t, s)
	}
	return c.replace(s.Name, func(key tableName, old *tableEntry) (*tableEntry, error) {
		if old != nil && view != (old.view != nil) {
			return nil, sparkerr.New("WRONG_COMMAND_FOR_OBJECT_TYPE",
				"Use DROP TABLE for a table and DROP VIEW for a view; %s is the other.", key)
		}
		return nil, nil
	})
}
