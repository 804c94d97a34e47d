//go:build cgo

package embedded

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/format/formats"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/analyzer"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file has the commands that create, fill and drop tables and permanent views.

func (q *query) temporary(name []string) plan.Relation { return q.View(analyzer.ViewName(name)) }

// replace stores what change returns in the place of a table, where nil is none. No other
// command can do so for the same name in the meantime.
func (c command) replace(name []string, change func(name tableName, old *tableEntry) (*tableEntry, error)) error {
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
	if unlock(); err != nil {
		return err
	}
	defer c.refreshCache()
	defer func() {
		defer c.catalog.lock()()
		delete(c.catalog.busy, key)
	}()
	changed, err := change(key, old)
	if err != nil {
		return err
	}
	unlock = c.catalog.lock()
	if c.catalog.tables[key] = changed; changed == nil {
		delete(c.catalog.tables, key)
	}
	unlock()
	if old != nil && old.managed && (changed == nil || !strings.HasPrefix(changed.location+"/", old.location+"/")) {
		return os.RemoveAll(old.location)
	}
	return nil
}

func tableExists(name tableName) error {
	return sparkerr.New("TABLE_OR_VIEW_ALREADY_EXISTS", "The table or view %s already exists.", name)
}

func notATable(name []string) error {
	return sparkerr.New("EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE", "`%s` is a view, and only a table has files.", strings.Join(name, "`.`"))
}

func (c command) createTable(s *plan.CreateTable) (err error) {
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
		if replaces := old != nil && old.location == t.location || !t.managed && s.Mode == plan.Overwrite; !replaces && (t.managed || s.Input != nil) {
			if err := c.checkEmpty(t); err != nil {
				return nil, err
			}
		}
		if s.Input != nil {
			return t, c.writeTable(t, c.input(s.Input), t.location, t.partitionBy, plan.Overwrite, map[string]string{overwriteModeOption: "static"})
		}
		return t, c.checkFormat(t)
	})
}

// checkFormat checks t's format, its options and the types.
func (c command) checkFormat(t *tableEntry) error {
	probe := t.read()
	probe.Paths = nil
	_, err := c.Open(c.ctx, probe)
	return err
}

const overwriteModeOption = "partitionoverwritemode"

// newTable works out a table's columns and location.
func (c command) newTable(name tableName, s *plan.CreateTable) (*tableEntry, error) {
	_, db, err := c.findDatabase([]string{name.database})
	if err = cmp.Or(err, checkName(name.name)); err != nil {
		return nil, err
	}
	t := &tableEntry{name: name, schema: s.Schema, format: cmp.Or(s.Format, "parquet"), options: s.Options, partitionBy: slices.Clone(s.PartitionBy),
		location: filepath.Join(db.location, name.name), managed: s.Location == "", Notes: s.Notes}
	if !t.managed {
		if t.location, _, err = c.locate(s.Location); err != nil {
			return nil, err
		}
	}
	switch {
	case s.Input != nil:
		analyzed, err := c.resolve(c.input(s.Input))
		if err != nil {
			return nil, err
		}
		t.schema = analyzed.Schema()
	case t.schema != nil:
	case t.managed:
		return nil, sparkerr.New("UNABLE_TO_INFER_SCHEMA", "The table %s needs columns, a query or a location.", name)
	default:
		listed, err := c.Open(c.ctx, t.read())
		if err != nil {
			return nil, err
		}
		t.schema = listed.Schema()
		t.partitionBy, _ = files.Partitions(listed)
	}
	if len(t.partitionBy) > 0 {
		t.partitions = new(partitionSet)
	}
	if err := c.arrangeColumns(t); err != nil {
		return nil, err
	}
	return t, c.setLayout(t, s.Layout)
}

func (c command) checkUniqueNames(fields []types.Field) error {
	for i, f := range fields {
		if c.conf.FieldIndex(fields, f.Name) != i {
			return sparkerr.New("COLUMN_ALREADY_EXISTS", "A table or view cannot have two columns named `%s`.", f.Name)
		}
	}
	return nil
}

// arrangeColumns makes the columns nullable, and moves those of the partitions to the end.
func (c command) arrangeColumns(t *tableEntry) error {
	fields := slices.Clone(coerce.AsNullable(t.schema).(*types.Struct).Fields)
	if err := c.checkUniqueNames(fields); err != nil {
		return err
	}
	for p, name := range t.partitionBy {
		i := c.conf.FieldIndex(fields[:len(fields)-p], name)
		if i < 0 {
			return sparkerr.New("COLUMN_NOT_DEFINED_IN_TABLE", "The partition column `%s` is not a column of the table, or is named twice.", name)
		}
		f := fields[i]
		fields, t.partitionBy[p] = append(slices.Delete(fields, i, i+1), f), f.Name
	}
	if t.schema = types.StructOf(fields...); len(t.partitionBy) == len(fields) {
		return sparkerr.New("ALL_PARTITION_COLUMNS_NOT_ALLOWED", "A table needs a column that it is not partitioned by.")
	}
	return nil
}

func (c command) checkEmpty(t *tableEntry) error {
	listed, path, err := store.For(t.location, files.StoreSettings(c.conf.Values, t.options))
	if err != nil {
		return err
	}
	entry, err := listed.Stat(c.ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && entry.Dir {
		var entries []store.Entry
		if entries, err = listed.List(c.ctx, path, func(store.Entry) bool { return false }); err == nil && len(entries) == 0 {
			return nil
		}
	}
	if err != nil {
		return sparkerr.New("TASK_WRITE_FAILED", "Cannot look into %s: %w.", t.location, err)
	}
	return sparkerr.New("LOCATION_ALREADY_EXISTS", "Cannot create the table %s, since %s is not empty. Remove it, or create a table over it with LOCATION.", t.name, t.location)
}

func (c command) writeTable(t *tableEntry, rows plan.Relation, path string, partitionBy []string, mode plan.SaveMode, more map[string]string) error {
	options := map[string]string{}
	maps.Copy(options, t.options)
	maps.Copy(options, more)
	w := &plan.Write{Input: rows, Format: t.format, Path: path, Mode: mode, Options: options, PartitionBy: partitionBy, Bucketed: t.Buckets > 0}
	if w.Bucketed {
		w.Input = t.inBuckets(rows)
	}
	// The rows already have their statement's parameters.
	return c.addingPartitions(t, mode == plan.Overwrite, func() error { return command{query: c.query}.write(w) })
}

// appendAs is saveAsTable on a table that exists, which the writer must describe rightly.
func (c command) appendAs(t *tableEntry, s *plan.CreateTable) error {
	analyzed, err := c.analyze(c.input(s.Input))
	if err != nil {
		return err
	}
	location := t.location
	if s.Location != "" {
		location, _, err = c.locate(s.Location)
	}
	switch {
	case err != nil:
		return err
	case t.view != nil:
		return notATable(s.Name)
	case cmp.Or(s.Format, "parquet") != t.format:
		return sparkerr.New("_LEGACY_ERROR_TEMP_1160", "The table %s is in the format %s, and the write is not.", t.name, t.format)
	case location != t.location:
		return sparkerr.New("_LEGACY_ERROR_TEMP_1159", "The table %s is at %s, and the write is not.", t.name, t.location)
	case len(analyzed.Columns) != len(t.schema.Fields):
		return sparkerr.New("_LEGACY_ERROR_TEMP_1161", "The table %s has %d columns, and the rows have %d.", t.name, len(t.schema.Fields), len(analyzed.Columns))
	case !slices.EqualFunc(s.PartitionBy, t.partitionBy, c.conf.SameName):
		return sparkerr.New("_LEGACY_ERROR_TEMP_1163", "The table %s is partitioned by %q, and the write by %q.", t.name, t.partitionBy, s.PartitionBy)
	case !c.sameBuckets(s.Layout, t.Layout):
		return sparkerr.New("_LEGACY_ERROR_TEMP_1164", "The table %s and the write differ in bucketBy or sortBy.", t.name)
	case len(s.ClusterBy) > 0 && !slices.EqualFunc(s.ClusterBy, t.ClusterBy, c.conf.SameName):
		return sparkerr.New("CLUSTERING_COLUMNS_MISMATCH", "The table %s is clustered by %q, and the write by %q.", t.name, t.ClusterBy, s.ClusterBy)
	}
	return c.insertInto(t, &plan.Insert{Input: s.Input, ByName: true})
}

func (c command) insert(s *plan.Insert) error {
	if err := formats.CheckOverwrite(s.Options); err != nil && s.Overwrite {
		return err
	}
	switch t := c.findTable(s.Name); {
	case c.temporary(s.Name) != nil, t != nil && t.view != nil:
		return notATable(s.Name)
	case t == nil:
		return noTable(s.Name)
	default:
		return c.insertInto(t, s)
	}
}

func (c command) insertInto(t *tableEntry, s *plan.Insert) error {
	path, fixed, err := c.partitionPath(t, s.Partition)
	if err != nil {
		return err
	}
	schema := types.StructOf(slices.DeleteFunc(slices.Clone(t.schema.Fields), func(f types.Field) bool {
		return slices.Contains(t.partitionBy[:fixed], f.Name)
	})...)
	var options map[string]string
	conform := &plan.Conform{Unary: build.Over(c.input(s.Input)), Schema: schema}
	switch {
	case s.Input == nil:
		if !t.managed {
			return sparkerr.New("_LEGACY_ERROR_TEMP_1266", "The external table %s cannot be truncated.", t.name)
		}
		conform.Input, options = &plan.Local{Schema: schema}, map[string]string{overwriteModeOption: "static"}
	case s.ByName:
		conform.Match = plan.MatchByName
	case s.Columns != nil:
		if conform.Schema, err = c.listedColumns(schema, s.Columns); err != nil {
			return err
		}
		conform = &plan.Conform{Unary: build.Over(conform), Schema: schema, Match: plan.MatchByName}
	}
	mode := plan.Append
	if s.Overwrite {
		mode = plan.Overwrite
	}
	defer c.refreshCache()
	err = c.writeTable(t, conform, path, t.partitionBy[fixed:], mode, options)
	if e, ok := errors.AsType[*sparkerr.Error](err); ok && e.Condition == "CAST_OVERFLOW" && e.Position.SQL == "" {
		return sparkerr.New("CAST_OVERFLOW_IN_TABLE_INSERT", "A value does not fit its column of %s: %s", t.name, e.Message)
	}
	return err
}

func (c command) listedColumns(schema *types.Struct, names []string) (*types.Struct, error) {
	listed := types.StructOf()
	for _, name := range names {
		i := c.conf.FieldIndex(schema.Fields, name)
		switch {
		case i < 0:
			return nil, sparkerr.New("UNRESOLVED_COLUMN.WITH_SUGGESTION", "The column `%s` is not one of %q.", name, schema.Names())
		case c.conf.FieldIndex(listed.Fields, name) >= 0:
			return nil, sparkerr.New("COLUMN_ALREADY_EXISTS", "The column `%s` is listed twice.", name)
		}
		listed.Fields = append(listed.Fields, schema.Fields[i])
	}
	return listed, nil
}

// partitionPath returns the folder that a PARTITION clause's values name, and how many columns have one.
func (c command) partitionPath(t *tableEntry, clause []plan.PartitionValue) (path string, fixed int, err error) {
	columns := t.schema.Fields[len(t.schema.Fields)-len(t.partitionBy):]
	values := make([]plan.Expr, len(columns))
	for _, entry := range clause {
		i := c.conf.FieldIndex(columns, entry.Column)
		if i < 0 || values[i] != nil {
			return "", 0, sparkerr.New("PARTITIONS_NOT_FOUND", "`%s` is not a partition column of %s, or is given twice.", entry.Column, t.name)
		}
		if entry.Value != nil {
			values[i] = &plan.Cast{Input: build.Cast(entry.Value, columns[i].Type), Type: types.String}
			fixed++
		}
	}
	if fixed == 0 {
		return t.location, 0, nil
	} else if slices.Contains(values[:fixed], nil) {
		return "", 0, sparkerr.Unsupported("a value for a partition column after one that has none")
	}
	analyzed, err := c.analyze(c.input(&plan.Project{Unary: plan.Unary{Input: &plan.OneRow{}}, Exprs: values[:fixed]}))
	if err != nil {
		return "", 0, err
	}
	path = strings.TrimSuffix(t.location, "/")
	err = c.Run(c.ctx, &analyzed.Query, func(b *vector.Batch) error {
		for i, column := range b.Columns {
			text, _ := column.Get(0).(string)
			path += "/" + files.PartitionFolder(columns[i].Name, text)
		}
		return nil
	})
	return path, fixed, err
}

func (c command) dropTable(name []string, view, ifExists bool) error {
	if c.findTable(name) == nil {
		if ifExists {
			return nil
		}
		return noTable(name)
	}
	return c.replace(name, func(key tableName, old *tableEntry) (*tableEntry, error) {
		if old != nil && view != (old.view != nil) {
			return nil, sparkerr.New("WRONG_COMMAND_FOR_OBJECT_TYPE", "Use DROP TABLE for a table and DROP VIEW for a view; %s is the other.", key)
		}
		return nil, nil
	})
}

// withTables binds the names of the tables in rel to the database that they are in now.
func withTables(rel plan.Relation, analyzed *analyzer.Result) plan.Relation {
	tables := maps.Clone(analyzed.Views)
	maps.DeleteFunc(tables, func(_ string, bound plan.Relation) bool { return !analyzer.NamesTable(bound) })
	return withViews(rel, &analyzer.Result{Views: tables})
}

func (c command) createPermanentView(s *plan.CreatePermanentView) error {
	return c.replace(s.Name, func(name tableName, old *tableEntry) (*tableEntry, error) {
		switch {
		case old == nil:
		case s.Mode == plan.Ignore:
			return old, nil
		case s.Mode != plan.Overwrite:
			return nil, tableExists(name)
		case old.view == nil:
			return nil, sparkerr.New("EXPECT_VIEW_NOT_TABLE.NO_ALTERNATIVE", "%s is a table, and a view cannot replace it.", name)
		}
		rel := c.input(s.Input)
		if s.Columns != nil {
			rel = &plan.ToDF{Unary: build.Over(rel), Names: s.Columns}
		}
		analyzed, err := c.resolve(rel)
		if err = cmp.Or(checkName(name.name), err); err != nil {
			return nil, err
		}
		for key, bound := range analyzed.Views {
			if !analyzer.NamesTable(bound) {
				return nil, sparkerr.New("INVALID_TEMP_OBJ_REFERENCE", "The permanent view %s cannot read the temporary view %q.", name, key)
			} else if slices.Equal(bound.(*plan.Table).Name, name.parts()) {
				return nil, sparkerr.New("RECURSIVE_VIEW", "The view %s would refer to itself.", name)
			}
		}
		t := &tableEntry{name: name, schema: analyzed.Schema(), view: withViews(rel, analyzed), Notes: s.Notes}
		for i, f := range t.schema.Fields {
			if comment, ok := s.ColumnComments[f.Name]; ok {
				t.schema.Fields[i].Metadata = parser.CommentMetadata(comment)
			}
		}
		return t, c.arrangeColumns(t)
	})
}
