package catalog

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/format/formats"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file has the commands that put rows into a table.

func (c Action) writeTable(
	t *tableEntry, rows plan.Relation, path string, partitionBy []string, mode plan.SaveMode, more map[string]string,
) error {
	options := map[string]string{}
	maps.Copy(options, t.options)
	maps.Copy(options, more)
	w := &plan.Write{Input: rows, Format: t.format, Path: path, Mode: mode,
		Options: options, PartitionBy: partitionBy, Bucketed: t.Buckets > 0}
	if w.Bucketed {
		w.Input = t.inBuckets(rows)
	}
	return c.addingPartitions(t, mode == plan.Overwrite, func() error { return c.engine.Write(w) })
}

// appendAs is saveAsTable on a table that exists, which the writer must describe rightly.
func (c Action) appendAs(t *tableEntry, s *plan.CreateTable) error {
	analyzed, err := c.engine.Resolve(c.input(s.Input))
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
	case len(analyzed.Schema.Fields) != len(t.schema.Fields):
		return sparkerr.New("_LEGACY_ERROR_TEMP_1161", "The table %s has %d columns, and the rows have %d.",
			t.name, len(t.schema.Fields), len(analyzed.Schema.Fields))
	case !slices.EqualFunc(s.PartitionBy, t.partitionBy, c.conf.SameName):
		return sparkerr.New("_LEGACY_ERROR_TEMP_1163",
			"The table %s is partitioned by %q, and the write by %q.", t.name, t.partitionBy, s.PartitionBy)
	case !c.sameBuckets(s.Layout, t.Layout):
		return sparkerr.New("_LEGACY_ERROR_TEMP_1164", "The table %s and the write differ in bucketBy or sortBy.", t.name)
	case len(s.ClusterBy) > 0 && !slices.EqualFunc(s.ClusterBy, t.ClusterBy, c.conf.SameName):
		return sparkerr.New("CLUSTERING_COLUMNS_MISMATCH",
			"The table %s is clustered by %q, and the write by %q.", t.name, t.ClusterBy, s.ClusterBy)
	}
	return c.insertInto(t, &plan.Insert{Input: s.Input, ByName: true})
}

func (c Action) insert(s *plan.Insert) error {
	view := c.temporary(s.Name)
	t, err := c.findTable(s.Name)
	if view != nil || t != nil && t.isLake() {
		found, err := c.engine.TableOf(&plan.Table{Name: s.Name})
		if current, ok := found.(*lake.Table); err != nil {
			return err
		} else if ok && !current.Fixed {
			return c.insertLake(current, s)
		} else if ok {
			return notATable(s.Name)
		}
		t, err = c.filesOf(view, s.Name)
		if err != nil {
			return err
		}
		defer c.outdate(t.location)
	}
	switch {
	case t == nil:
		return cmp.Or(err, noTable(s.Name))
	case t.view != nil:
		return notATable(s.Name)
	case s.Only != nil || s.Dynamic:
		return sparkerr.New("UNSUPPORTED_FEATURE.TABLE_OPERATION",
			"Only a Delta or an Iceberg table can be overwritten in part in this way.")
	}
	if err := formats.CheckInsertOptions(s.Options, s.Overwrite); err != nil {
		return err
	} else if t.format == plan.JDBC {
		// Columns go by position, so they must be those of now.
		listed, err := c.engine.Open(c.ctx, t.read())
		if err != nil {
			return err
		}
		t = new(*t)
		t.schema = listed.Schema()
	}
	return c.insertInto(t, s)
}

// filesOf returns a temporary view as a table, if it is a plain read of one path.
func (c Action) filesOf(view plan.Relation, name []string) (*tableEntry, error) {
	if text, ok := view.(*plan.InStatement); ok {
		view = text.Input
	}
	read, ok := view.(*plan.Read)
	if !ok || read.Format != plan.JDBC && (read.Detect || len(read.Paths) != 1 || strings.ContainsAny(read.Paths[0], "*?[{")) {
		return nil, notATable(name)
	}
	analyzed, err := c.engine.Resolve(read)
	if err != nil {
		return nil, err
	}
	listed, err := c.engine.Open(c.ctx, read)
	if err != nil {
		return nil, err
	}
	t := &tableEntry{name: tableName{name: name[len(name)-1]}, schema: analyzed.Schema,
		format: read.Format, options: read.Options, location: strings.Join(read.Paths, "")}
	if folders := foldersOf(listed, nil); len(folders) > 0 && folders[0] != "" {
		names := t.schema.Names()
		t.partitionBy = names[len(names)-1-strings.Count(folders[0], "/"):]
	}
	return t, nil
}

func (c Action) insertInto(t *tableEntry, s *plan.Insert) error {
	path, fixed, err := c.partitionPath(t, s.Partition)
	if err != nil {
		return err
	}
	schema := types.StructOf(slices.DeleteFunc(slices.Clone(t.schema.Fields), func(f types.Field) bool {
		return slices.Contains(t.partitionBy[:fixed], f.Name)
	})...)
	var options map[string]string
	var rows plan.Relation
	switch {
	case s.IfNotExists && fixed < len(t.partitionBy):
		return sparkerr.New("UNSUPPORTED_FEATURE.INSERT_PARTITION_SPEC_IF_NOT_EXISTS",
			"IF NOT EXISTS needs a value for each partition column.")
	case s.IfNotExists && t.partitions != nil && len(t.partitions.among([]string{t.folderOf(path)})) > 0:
		return nil
	case s.Input != nil:
		if rows, err = c.conformed(s, schema); err != nil {
			return err
		}
	case !t.managed:
		return sparkerr.New("_LEGACY_ERROR_TEMP_1266", "The external table %s cannot be truncated.", t.name)
	default:
		rows, options = &plan.Local{Schema: schema}, map[string]string{overwriteModeOption: "static"}
	}
	mode := plan.Append
	if s.Overwrite {
		mode = plan.Overwrite
	}
	defer c.engine.TablesChanged()
	err = c.writeTable(t, rows, path, t.partitionBy[fixed:], mode, options)
	if e, ok := errors.AsType[*sparkerr.Error](err); ok && e.Condition == "CAST_OVERFLOW" && e.Position.SQL == "" {
		return sparkerr.New("CAST_OVERFLOW_IN_TABLE_INSERT", "A value does not fit its column of %s: %s", t.name, e.Message)
	}
	return err
}

// conformed returns an insert's rows with the columns of a schema.
func (c Action) conformed(s *plan.Insert, schema *types.Struct) (rows plan.Relation, err error) {
	rows, given := c.input(s.Input), schema
	if s.Columns != nil {
		if given, err = c.listedColumns(schema, s.Columns); err != nil {
			return nil, err
		}
	}
	if !s.ByName {
		defaults := make([]plan.Expr, len(given.Fields))
		for i, f := range given.Fields {
			defaults[i] = noted(f, parser.DefaultKey)
		}
		rows = c.input(build.WithDefaults(s.Input, defaults, func(query plan.Relation) bool {
			_, err := c.engine.Resolve(c.input(query))
			return err == nil
		}))
		rows = (&plan.Conform{Unary: build.Over(rows), Schema: given})
		if s.Columns == nil {
			return rows, nil
		}
	}
	rows, err = c.withDefaultColumns(rows, schema)
	return &plan.Conform{Unary: build.Over(rows), Schema: schema, Match: plan.MatchByName}, err
}

func (t *tableEntry) folderOf(path string) string {
	return strings.TrimPrefix(path, strings.TrimSuffix(t.location, "/")+"/")
}

func (c Action) listedColumns(schema *types.Struct, names []string) (*types.Struct, error) {
	listed := types.StructOf()
	for _, name := range names {
		i := c.conf.FieldIndex(schema.Fields, name)
		switch {
		case i < 0:
			return nil, sparkerr.New("UNRESOLVED_COLUMN.WITH_SUGGESTION", "The column `%s` is not one of %q.", name, schema.Names()).
				With("objectName", plan.QuoteName(name))
		case c.conf.FieldIndex(listed.Fields, name) >= 0:
			return nil, sparkerr.New("COLUMN_ALREADY_EXISTS", "The column `%s` is listed twice.", name).
				With("columnName", plan.QuoteName(name))
		}
		listed.Fields = append(listed.Fields, schema.Fields[i])
	}
	return listed, nil
}

// partitionPath returns the folder that a PARTITION clause's values name, and how many columns have one.
func (c Action) partitionPath(t *tableEntry, clause []plan.PartitionValue) (path string, fixed int, err error) {
	folders, err := c.partitionFolders(t, clause)
	fixed = len(slices.DeleteFunc(slices.Clone(folders), func(f string) bool { return f == "" }))
	if fixed == 0 || err != nil {
		return t.location, 0, err
	} else if slices.Contains(folders[:fixed], "") {
		return "", 0, sparkerr.Unsupported("a value for a partition column after one that has none")
	}
	return strings.TrimSuffix(t.location, "/") + "/" + strings.Join(folders[:fixed], "/"), fixed, nil
}

// partitionFolders returns for each partition column the name, such as a=1, that a clause gives it, or "".
func (c Action) partitionFolders(t *tableEntry, clause []plan.PartitionValue) ([]string, error) {
	columns := t.schema.Fields[len(t.schema.Fields)-len(t.partitionBy):]
	folders := make([]string, len(columns))
	var places []int
	var values []plan.Expr
	for _, entry := range clause {
		i := c.conf.FieldIndex(columns, entry.Column)
		if i < 0 || slices.Contains(places, i) {
			return nil, sparkerr.New("PARTITIONS_NOT_FOUND",
				"`%s` is not a partition column of %s, or is given twice.", entry.Column, t.name)
		} else if f := columns[i]; entry.Value != nil {
			stored := &plan.Cast{Input: build.Cast(entry.Value, f.Type), Type: f.Type, Into: f.Name, Metadata: f.Metadata}
			places, values = append(places, i), append(values, build.Cast(stored, types.String))
		}
	}
	if places == nil {
		return folders, nil
	}
	rows, err := c.engine.Rows(c.input(build.Project(&plan.OneRow{}, values...)))
	for n := 0; n < len(places) && err == nil; n++ {
		text, _ := rows[0][n].(string)
		folders[places[n]] = files.PartitionFolder(columns[places[n]].Name, text)
	}
	return folders, err
}
