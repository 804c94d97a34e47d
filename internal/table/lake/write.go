package lake

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file has the commands that create a table, append to it and overwrite it.

func read(t *Table) plan.Relation { return table.ReadOf(plan.Origin{}, t) }

// Save is a DataFrame's write to a path.
func (j Job) Save(f Format, w *plan.Write) error {
	if w.Single {
		return sparkerr.Unsupported("a single file in the format %s", w.Format)
	}
	return j.Create(f, w.Location(), &plan.CreateTable{Input: w.Input, Mode: w.Mode, Options: w.Options,
		Design: plan.Design{PartitionBy: w.PartitionBy, Layout: plan.Layout{ClusterBy: w.ClusterBy}}})
}

// Create runs CREATE TABLE or saveAsTable on the table at a location.
func (j Job) Create(f Format, location string, s *plan.CreateTable) error {
	if s.Buckets > 0 {
		return sparkerr.Unsupported("bucketBy or CLUSTERED BY in a Delta or Iceberg table")
	}
	return j.Change(f, location, s.Options, func(c *Change) (err error) {
		rows, schema, base := plan.Relation(nil), s.Schema, c.Base()
		if s.Input != nil {
			rows = j.Within(s.Input)
			if schema, err = j.Columns(rows); err != nil {
				return err
			}
			schema = Nullable(schema)
		}
		overwriteSchema, err := c.flag("overwriteSchema")
		switch {
		case err != nil || base != nil && s.Mode == plan.Ignore:
			return err
		case base == nil && s.MustExist:
			return sparkerr.New("TABLE_OR_VIEW_NOT_FOUND", "The table %s cannot be found, and so cannot be replaced.", location)
		case base != nil && s.Mode == plan.ErrorIfExists:
			return sparkerr.New(c.kind.condition("DELTA_PATH_EXISTS", "TABLE_OR_VIEW_ALREADY_EXISTS"),
				"The table %s already exists. To add to it or replace it, use the mode append or overwrite.", location)
		case base == nil || s.Replace:
			return c.define(s, &Definition{Schema: schema, Design: s.Design}, rows)
		case s.Mode == plan.Overwrite && overwriteSchema:
			return c.define(s, &Definition{Schema: schema, Design: s.Design, KeepsNotes: true}, rows)
		case s.PartitionBy != nil && !slices.EqualFunc(s.Partitioning(), base.Partitioning(), strings.EqualFold),
			s.ClusterBy != nil && !slices.EqualFunc(s.ClusterBy, base.ClusterBy, strings.EqualFold):
			return sparkerr.New(c.kind.condition("DELTA_METADATA_MISMATCH", "_LEGACY_ERROR_TEMP_1163"),
				"The partition or clustering columns of the write, %q, do not match the table's, %q. To change them, overwrite "+
					"with the option overwriteSchema.", append(s.Partitioning(), s.ClusterBy...),
				append(base.Partitioning(), base.ClusterBy...))
		}
		if rows, err = c.byName(rows, true); err != nil {
			return err
		}
		return c.write(rows, &plan.Insert{Overwrite: s.Mode == plan.Overwrite}, nil)
	})
}

func (c *Change) flag(option string) (bool, error) { return format.Flag(option, c.options.Get(option)) }

func (c *Change) define(s *plan.CreateTable, d *Definition, rows plan.Relation) error {
	if d.Schema == nil {
		d.Schema = types.StructOf()
	}
	dynamic, err := c.isDynamic()
	if c.Base() != nil && (c.options.Has("replaceWhere") || dynamic && d.KeepsNotes) {
		err = sparkerr.New("INVALID_OPTIONS", "A write that replaces the table's schema cannot replace only some of its rows.")
	}
	if err := cmp.Or(err, format.CheckNestedNames(table.Env{Conf: new(conf.Query)}, d.Schema)); err != nil {
		return err
	}
	if err := c.Define(d); err != nil {
		return err
	}
	if rows == nil {
		// This checks the expressions of constraints and generated columns.
		rows = &plan.Local{Schema: types.StructOf()}
	}
	if rows, err = c.byName(rows, false); err != nil {
		return err
	}
	if err := c.rules.CheckOverwrite(); err != nil && s.Mode == plan.Overwrite {
		return err
	}
	if c.options.Has("replaceWhere") {
		rows = c.requiring(rows, &plan.ExprText{Text: c.options.Get("replaceWhere")})
	}
	if err = c.removeAll(); err == nil {
		err = c.append(rows)
	}
	c.Pending.Parameters["mode"], c.Pending.Parameters["partitionBy"] = modeNames[s.Mode], JSONList(s.Partitioning())
	c.Pending.Operation = "CREATE TABLE"
	switch {
	case s.Name == nil || d.KeepsNotes:
		c.Pending.Operation = "WRITE"
		return err
	case s.MustExist:
		c.Pending.Operation = "REPLACE TABLE"
	case s.Mode == plan.Overwrite:
		c.Pending.Operation = "CREATE OR REPLACE TABLE"
	}
	if s.Input != nil {
		c.Pending.Operation += " AS SELECT"
	}
	return err
}

var modeNames = [...]string{plan.ErrorIfExists: "ErrorIfExists", plan.Overwrite: "Overwrite", plan.Append: "Append", plan.Ignore: "Ignore"}

// JSONList returns a list as the parameters of a history have it.
func JSONList(items []string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(append([]string{}, items...)) // strings cannot fail
	return strings.TrimSpace(text.String())
}

// Insert runs INSERT, TRUNCATE, insertInto or writeTo on a table that exists.
func (j Job) Insert(t *Table, s *plan.Insert) error {
	return j.Change(t.Format, t.Location, WithOptions(t.Options, s.Options), func(c *Change) (err error) {
		if c.Base() == nil {
			return sparkerr.New("TABLE_OR_VIEW_NOT_FOUND", "The table %s cannot be found.", t.Location)
		}
		if err := c.loadRules(); err != nil {
			return err
		}
		if s.IfNotExists {
			return sparkerr.Unsupported("INSERT … IF NOT EXISTS on a Delta or an Iceberg table")
		}
		rows, where, err := c.insertedRows(s)
		if err != nil {
			return err
		}
		if s.Input == nil {
			c.Pending.Operation = "TRUNCATE"
			return c.replace(nil, where)
		}
		if rows, err = c.byName(rows, s.ByName && j.SQL == nil); err != nil {
			return err
		}
		return c.write(rows, s, where)
	})
}

// WithOptions returns a copy of some options, with more that override them.
func WithOptions(base, more map[string]string) map[string]string {
	options := map[string]string{}
	maps.Copy(options, base)
	maps.Copy(options, more)
	return options
}

// WithoutOptions returns a copy of some options without those that are listed. A name that ends in a dot stands for all that start with it.
func WithoutOptions(given map[string]string, lists ...[]string) map[string]string {
	options := WithOptions(given, nil)
	for _, known := range slices.Concat(lists...) {
		maps.DeleteFunc(options, func(name, _ string) bool {
			return strings.EqualFold(name, known) || strings.HasSuffix(known, ".") && strings.HasPrefix(name, known)
		})
	}
	return options
}

func (c *Change) isDynamic() (bool, error) {
	mode := cmp.Or(c.options.Get("overwrite-mode"), c.options.OrSetting("partitionOverwriteMode", c.Env, conf.PartitionOverwriteMode))
	switch strings.ToLower(mode) {
	case "static":
		return false, nil
	case "dynamic":
		return true, nil
	default:
		return false, record.InvalidOption("partitionOverwriteMode", mode, "static or dynamic")
	}
}

// write adds rows that have the table's columns. An overwrite replaces those for which where holds, or all if it is nil.
func (c *Change) write(rows plan.Relation, s *plan.Insert, where plan.Expr) error {
	c.Pending.Operation = "WRITE"
	c.Pending.Parameters["mode"], c.Pending.Parameters["partitionBy"] = "Append", JSONList(c.Base().Partitioning())
	if !s.Overwrite {
		return c.append(rows)
	}
	c.Pending.Parameters["mode"] = "Overwrite"
	asked, err := c.isDynamic()
	if err = cmp.Or(err, c.rules.CheckOverwrite()); err != nil {
		return err
	}
	if c.options.Has("replaceWhere") {
		if asked && c.options.Has("partitionOverwriteMode") {
			return sparkerr.New("DELTA_REPLACE_WHERE_WITH_DYNAMIC_PARTITION_OVERWRITE",
				"A write cannot have both replaceWhere and a dynamic partitionOverwriteMode.")
		}
		where, asked = &plan.ExprText{Text: c.options.Get("replaceWhere")}, false
	}
	if (s.Dynamic || asked && s.Only == nil) && len(c.rules.Keys) > 0 {
		return c.replacePartitions(rows)
	}
	if where != nil {
		c.Pending.Parameters["predicate"] = JSONList([]string{c.Describe(read(c.Base()), where)})
	}
	return c.replace(rows, where)
}

// Describe returns an expression on a relation as text, for a table's history.
func (j Job) Describe(rel plan.Relation, e plan.Expr) string {
	named, err := j.Columns(j.Within(build.Project(rel, e)))
	if err != nil {
		return "" // the command itself reports what is wrong
	}
	return named.Fields[0].Name
}

func (c *Change) append(rows plan.Relation) error {
	rows, err := c.checked(rows)
	if err != nil {
		return err
	}
	before := len(c.Pending.Added)
	c.Pending.Metrics["numOutputRows"], err = c.add(rows)
	c.Pending.Metrics["numFiles"], c.Pending.Metrics["numOutputBytes"] = 0, 0
	for _, p := range c.Pending.Added[before:] {
		c.Pending.Metrics["numFiles"]++
		c.Pending.Metrics["numOutputBytes"] += p.Size
	}
	return err
}

func (c *Change) removeAll() (err error) {
	if base := c.Base(); base != nil {
		c.Pending.Removed, err = c.FilesWhere(base, nil, nil)
	}
	return err
}

// requiring fails on a row that an overwrite's condition does not cover, since the next such overwrite would not replace it.
func (c *Change) requiring(rows plan.Relation, where plan.Expr) plan.Relation {
	if !conf.DeltaChecksReplaceWhere.In(c.Env.Conf) {
		return rows
	}
	condition := c.kind.condition("DELTA_REPLACE_WHERE_MISMATCH", "INVALID_OPTIONS")
	text := "Written data does not conform to partial table overwrite condition " + c.Describe(rows, where) + "."
	return c.Within(build.Filter(rows, orFail(where, condition, build.String(text))))
}

// replace deletes the rows for which where holds, and adds others unless they are nil.
func (c *Change) replace(rows plan.Relation, where plan.Expr) (err error) {
	if rows != nil && where != nil {
		rows = c.requiring(rows, where)
	}
	base := c.Base()
	c.Pending.Removed, err = c.FilesWhere(base, read(base), where)
	if !errors.As(err, new(NeedsRows)) {
		if err != nil || rows == nil {
			return err
		}
		return c.append(rows)
	}
	if rows != nil && c.rules.FeedDir != "" {
		// They are written twice.
		if rows, err = c.Store(rows); err != nil {
			return c.blameCheck(err)
		}
	}
	deletion := &plan.Merge{Target: read(base),
		Clauses: []plan.MergeClause{{When: plan.NotMatchedBySource, Action: plan.DeleteRow, Condition: where}}}
	if _, err := c.merge(deletion); err != nil || rows == nil {
		return err
	}
	if c.Pending.Feed != nil {
		if err := c.record(withChangeType(rows, "insert")); err != nil {
			return err
		}
	}
	return c.append(rows)
}

// replacePartitions removes the old files of the partitions that get rows.
func (c *Change) replacePartitions(rows plan.Relation) error {
	if err := c.append(rows); err != nil {
		return err
	}
	written := map[string]bool{}
	for _, p := range c.Pending.Added {
		written[keyText(p.Keys)] = true
	}
	base := c.Base()
	inWritten := func(all []*File) []*File {
		return slices.DeleteFunc(slices.Clone(all), func(f *File) bool { return !written[keyText(base.Keys(f))] })
	}
	all, err := base.DataFiles()
	c.Pending.Removed = inWritten(all)
	ReadsOf(c.Ctx, c.Env, base.ID).addChoice(c.Pending.Removed, func(_ Job, all []*File) ([]*File, error) { return inWritten(all), nil })
	return err
}

// Alter runs ALTER TABLE. With no change, it does nothing.
func (j Job) Alter(t *Table, s *plan.AlterTable) error {
	var operation string
	for name, asked := range map[string]bool{
		"ADD COLUMNS": s.AddColumns != nil, "DROP COLUMNS": s.DropColumns != nil, "CHANGE COLUMN": s.Column != nil,
		"SET TBLPROPERTIES": s.SetProperties != nil, "UNSET TBLPROPERTIES": s.UnsetProperties != nil,
		"ADD CONSTRAINT": s.Check != "", "DROP CONSTRAINT": s.Constraint != "" && s.Check == "",
	} {
		if asked {
			operation = name
		}
	}
	return j.Change(t.Format, t.Location, t.Options, func(c *Change) error {
		c.Pending.Operation = operation
		if operation == "" {
			return nil
		}
		return c.Txn.Alter(s)
	})
}
