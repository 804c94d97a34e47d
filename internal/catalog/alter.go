package catalog

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func (c Action) alterTable(s *plan.AlterTable) error {
	if c.temporary(s.Name) != nil {
		return sparkerr.Unsupported("ALTER TABLE or ANALYZE TABLE on a temporary view")
	}
	switch t, err := c.findTable(s.Name); {
	case t == nil:
		return cmp.Or(err, noTable(s.Name))
	case s.RenameTo != nil && t.unlisted:
		return c.renameUnlisted(t, s.RenameTo)
	case s.RenameTo != nil:
		return c.renameTable(t.name, s.RenameTo)
	case t.isLake():
		return c.alterLake(t, s)
	case s.Constraint != "" || s.DropColumns != nil || s.Column != nil:
		return sparkerr.Unsupported("constraints, or changing or dropping a column, in a table of plain files")
	}
	return c.replace(s.Name, func(_ tableName, old *tableEntry) (*tableEntry, error) {
		switch {
		case old == nil:
			return nil, noTable(s.Name)
		case old.view != nil:
			return nil, notATable(s.Name)
		case s.Partitions != nil:
			return old, c.alterPartitions(old, s)
		}
		t := *old
		t.Properties = map[string]string{}
		maps.Copy(t.Properties, old.Properties)
		maps.Copy(t.Properties, s.SetProperties)
		maps.DeleteFunc(t.Properties, func(key, _ string) bool { return slices.Contains(s.UnsetProperties, key) })
		if s.AddColumns == nil {
			return &t, nil
		}
		t.schema, t.partitionBy = types.StructOf(slices.Concat(t.schema.Fields, s.AddColumns)...), slices.Clone(t.partitionBy)
		if err := c.arrangeColumns(&t); err != nil {
			return nil, err
		}
		return &t, c.checkFormat(&t)
	})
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
	case old.view != nil:
		return notATable(from.parts())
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
	for _, clause := range s.Partitions {
		path, fixed, err := c.partitionPath(t, clause)
		if err != nil {
			return err
		} else if fixed < len(t.partitionBy) {
			return sparkerr.Unsupported("adding or dropping a partition without a value for each of %q", t.partitionBy)
		}
		folder := strings.TrimPrefix(path, strings.TrimSuffix(t.location, "/")+"/")
		switch _, known := t.partitions.folders.Load(folder); {
		case !s.Lenient && s.Drop && !known:
			return sparkerr.New("PARTITIONS_NOT_FOUND", "The table %s has no partition %s.", t.name, folder)
		case !s.Lenient && !s.Drop && known:
			return sparkerr.New("PARTITIONS_ALREADY_EXIST", "The table %s already has the partition %s.", t.name, folder)
		case known == s.Drop:
			folders = append(folders, folder)
		}
	}
	defer c.outdate(t.location)
	if !s.Drop {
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
