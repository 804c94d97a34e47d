package catalog

import (
	"cmp"
	"maps"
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
	} else if c.findTable(s.Name) == nil {
		return noTable(s.Name)
	}
	return c.replace(s.Name, func(_ tableName, old *tableEntry) (*tableEntry, error) {
		switch {
		case old == nil:
			return nil, noTable(s.Name)
		case old.view != nil:
			return nil, notATable(s.Name)
		case s.RenameTo != nil:
			return nil, c.renameTable(old, s.RenameTo)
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

// renameTable adds the table under its new name, and moves a managed one's folder there.
func (c Action) renameTable(old *tableEntry, to []string) error {
	if len(to) == 1 {
		to = []string{old.name.database, to[0]}
	}
	return c.replace(to, func(name tableName, taken *tableEntry) (*tableEntry, error) {
		switch {
		case name.database != old.name.database:
			return nil, sparkerr.New("_LEGACY_ERROR_TEMP_1073", "The table %s cannot move to another database.", old.name)
		case taken != nil:
			return nil, tableExists(name)
		}
		t := *old
		t.name = name
		if err := checkName(name.name); err != nil || !t.managed {
			return &t, err
		}
		t.location = filepath.Join(filepath.Dir(old.location), name.name)
		if err := c.checkEmpty(&t); err != nil {
			return nil, err
		}
		if err := c.provider(old).Move(old.location, t.location); err != nil {
			return nil, sparkerr.New("TASK_WRITE_FAILED", "Cannot move the table %s: %w.", old.name, err)
		}
		c.outdate(old.location, t.location)
		return &t, nil
	})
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
		t.partitions.add(folders)
		return nil
	}
	for _, folder := range folders {
		t.partitions.folders.Delete(folder)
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
