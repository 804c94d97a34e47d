package catalog

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func (c Action) alterTable(s *plan.AlterTable) error {
	if c.temporary(s.Name) != nil {
		return c.alterTemporaryView(s)
	}
	switch t, err := c.findTable(s.Name); {
	case t == nil:
		return cmp.Or(err, noTable(s.Name))
	case s.View && t.view == nil:
		return sparkerr.New("EXPECT_VIEW_NOT_TABLE.USE_ALTER_TABLE", "%s is a table. Use ALTER TABLE.", t.name)
	case !s.View && t.view != nil:
		return sparkerr.New("EXPECT_TABLE_NOT_VIEW.USE_ALTER_VIEW", "%s is a view. Use ALTER VIEW.", t.name)
	case s.Query != nil:
		view := *s.Query
		view.Notes = t.Notes
		return c.createPermanentView(&view)
	case s.RenameTo != nil && t.unlisted:
		return c.renameUnlisted(t, s.RenameTo)
	case s.RenameTo != nil:
		return c.renameTable(t.name, s.RenameTo)
	case t.isLake():
		return c.alterLake(t, s)
	case s.Constraint != "" || s.DropColumns != nil || s.Column != nil && (s.Column.RenameTo != "" || s.Column.Nullable != nil):
		return sparkerr.New("UNSUPPORTED_FEATURE.TABLE_OPERATION",
			"A table of plain files has no constraints, and cannot rename or drop a column. A Delta table can.")
	}
	return c.replace(s.Name, func(_ tableName, old *tableEntry) (*tableEntry, error) {
		if old == nil {
			return nil, noTable(s.Name)
		} else if s.Partitions != nil {
			return old, c.alterPartitions(old, s)
		}
		t := *old
		t.Notes = s.Apply(old.Notes)
		return &t, c.alterColumns(&t, s)
	})
}

func (c Action) alterColumns(t *tableEntry, s *plan.AlterTable) error {
	switch {
	case s.ClusterBy != nil:
		layout := t.Layout
		layout.ClusterBy = s.ClusterBy
		return c.setLayout(t, layout)
	case s.Column != nil:
		i, f, err := c.changedColumn(t.schema, s.Column)
		if err != nil {
			return err
		} else if s.Column.Type != nil && !coerce.SameShape(s.Column.Type, f.Type) {
			return sparkerr.New("NOT_SUPPORTED_CHANGE_COLUMN", "A table of plain files cannot change the type of `%s`.", f.Name)
		}
		t.schema = types.StructOf(slices.Clone(t.schema.Fields)...)
		t.schema.Fields[i] = f
	case s.AddColumns != nil:
		added, err := c.withDefaults(s.AddColumns, t.format, true)
		t.schema, t.partitionBy = types.StructOf(slices.Concat(t.schema.Fields, added)...), slices.Clone(t.partitionBy)
		if err = cmp.Or(err, c.arrangeColumns(t)); err != nil {
			return err
		}
		return c.checkFormat(t)
	}
	return nil
}

// changedColumn returns the place of a column, and the column with its new comment or default.
func (c Action) changedColumn(schema *types.Struct, change *plan.AlterColumn) (int, types.Field, error) {
	listed, err := c.listedColumns(schema, []string{change.Name})
	if err != nil {
		return 0, types.Field{}, err
	}
	f := listed.Fields[0]
	if change.Comment != nil {
		f.Metadata = parser.WithNote(f.Metadata, "comment", change.Comment)
	} else if change.Default != nil || change.DropDefault {
		f.Metadata = parser.WithNote(f.Metadata, parser.DefaultKey, change.Default)
		if change.Default != nil {
			_, err = c.checkDefault(f)
		}
	}
	return c.conf.FieldIndex(schema.Fields, f.Name), f, err
}

// renameTable also moves a managed table's folder. After each step, the table has one name and all its files.
func (c Action) renameTable(from tableName, to []string) error {
	if len(to) == 1 {
		to = []string{from.database, to[0]}
	}
	name, err := c.tableName(to)
	switch {
	case err != nil || name == from:
		return cmp.Or(err, tableExists(name))
	case name.database != from.database:
		return sparkerr.New("_LEGACY_ERROR_TEMP_1073", "The table %s cannot move to another database.", from)
	}
	defer c.engine.TablesChanged()
	held := map[tableName]*tableEntry{}
	// All commands take two names in one order, so that none waits for another that waits for it.
	for _, key := range []string{min(from.name, name.name), max(from.name, name.name)} {
		key, t, release, err := c.hold([]string{from.database, key})
		if err != nil {
			return err
		}
		defer release()
		held[key] = t
	}
	switch old := held[from]; {
	case old == nil:
		return noTable(from.parts())
	case held[name] != nil:
		return tableExists(name)
	}
	return c.moveTable(held[from], name)
}

func (c Action) moveTable(old *tableEntry, name tableName) error {
	t := *old
	all, err := c.entries()
	t.name, err = name, cmp.Or(err, checkName(name.name))
	if err != nil {
		return err
	} else if !t.managed {
		return all.rename(old.name, name)
	}
	t.location, t.movedFrom = filepath.Join(filepath.Dir(old.location), name.name), old.location
	if err := c.checkEmpty(&t); err != nil {
		return err
	}
	_ = os.Remove(t.location) // it is empty, if it is there
	if err := all.rename(old.name, name); err != nil {
		return err
	}
	if err := all.put(name, &t); err != nil {
		return err
	}
	moved := t
	moved.movedFrom = ""
	if c.provider(old).Move(old.location, t.location) != nil {
		// The table works as well from its old folder.
		moved.location = old.location
	}
	c.outdate(old.location, t.location)
	return all.put(name, &moved)
}

// alterPartitions checks every partition before it changes any.
func (c Action) alterPartitions(t *tableEntry, s *plan.AlterTable) error {
	if t.partitions == nil {
		return sparkerr.New("INVALID_PARTITION_OPERATION.PARTITION_SCHEMA_IS_EMPTY", "%s is not a partitioned table.", t.name)
	}
	var folders []string
	for n, clause := range s.Partitions {
		path, fixed, err := c.partitionPath(t, clause)
		if err != nil {
			return err
		} else if fixed < len(t.partitionBy) {
			return sparkerr.Unsupported("adding or dropping a partition without a value for each of %q", t.partitionBy)
		}
		folder, leaves := t.folderOf(path), s.Drop || s.Move && n == 0
		switch _, known := t.partitions.folders.Load(folder); {
		case !s.Lenient && leaves && !known:
			return sparkerr.New("PARTITIONS_NOT_FOUND", "The table %s has no partition %s.", t.name, folder)
		case !s.Lenient && !leaves && known:
			return sparkerr.New("PARTITIONS_ALREADY_EXIST", "The table %s already has the partition %s.", t.name, folder)
		case known == leaves:
			folders = append(folders, folder)
		}
	}
	defer c.outdate(t.location)
	if s.Move {
		return c.movePartition(t, folders[0], folders[1])
	} else if !s.Drop {
		return c.changePartitions(t, folders, nil)
	} else if err := c.changePartitions(t, nil, folders); err != nil {
		return err
	}
	for _, folder := range folders {
		if t.managed {
			if err := c.provider(t).Remove(filepath.Join(t.location, folder)); err != nil {
				return sparkerr.New("TASK_WRITE_FAILED", "Cannot remove the partition %s of %s: %w.", folder, t.name, err)
			}
		}
	}
	return nil
}

// movePartition leaves the rows in the table after each step.
func (c Action) movePartition(t *tableEntry, from, to string) error {
	target := *t
	target.location = filepath.Join(t.location, to)
	if !t.managed {
		return sparkerr.Unsupported("renaming a partition of an external table")
	} else if err := c.checkEmpty(&target); err != nil {
		return err
	} else if err := c.changePartitions(t, []string{to}, nil); err != nil {
		return err
	}
	_ = os.Remove(target.location) // it is empty, if it is there
	err := os.MkdirAll(filepath.Dir(target.location), 0o777)
	if err = cmp.Or(err, c.provider(t).Move(filepath.Join(t.location, from), target.location)); err != nil {
		return errors.Join(sparkerr.New("TASK_WRITE_FAILED", "Cannot move the partition %s of %s: %w.", from, t.name, err),
			c.changePartitions(t, nil, []string{to}))
	}
	return c.changePartitions(t, nil, []string{from})
}

// likeAnother returns s with what it takes from the table that it is LIKE.
func (c Action) likeAnother(s *plan.CreateTable) (*plan.CreateTable, error) {
	model, err := c.columnsOf(s.Like)
	if err != nil {
		return nil, err
	}
	like := *s
	like.Schema, like.PartitionBy, like.Layout, like.Format = model.schema, model.partitionBy, model.Layout, cmp.Or(s.Format, model.format)
	if s.Options == nil && s.Format == "" {
		like.Options = model.options
	}
	return &like, nil
}
