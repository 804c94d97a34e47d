package iskra

import (
	"cmp"
	"context"
	"slices"

	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
)

// SaveMode says what a [Writer] does when its path exists.
type SaveMode uint8

// The save modes.
const (
	ErrorIfExists SaveMode = iota // fail; the default
	Overwrite                     // replace what is there
	Append                        // add files
	Ignore                        // write nothing
)

var saveModes = [...]plan.SaveMode{ErrorIfExists: plan.ErrorIfExists, Overwrite: plan.Overwrite, Append: plan.Append, Ignore: plan.Ignore}

// Writer saves a DataFrame as files or as a table, with Spark's options and defaults.
type Writer struct {
	df     DataFrame
	mode   SaveMode
	write  plan.Write
	report *QueryReport
}

// Write returns a Writer. Until a format is chosen it is Parquet, or for a single file, the one that its name shows.
func (df DataFrame) Write() Writer { return Writer{df: df} }

// Format chooses the format, such as "csv".
func (w Writer) Format(name string) Writer {
	w.write.Format = formatName(name)
	return w
}

// Mode says what to do if the path exists.
func (w Writer) Mode(mode SaveMode) Writer {
	w.mode = mode
	return w
}

// Option sets one of Spark's options, such as "compression", to a string, a bool or a number.
func (w Writer) Option(key string, value any) Writer {
	w.write.Options = withOption(w.write.Options, key, value)
	return w
}

// PartitionBy writes a folder named column=value for each value of these columns.
func (w Writer) PartitionBy(columns ...string) Writer {
	w.write.PartitionBy = slices.Clone(columns)
	return w
}

// ReplacePartitions is PartitionBy for a write that replaces the partitions that get rows, and keeps the rest.
func (w Writer) ReplacePartitions(column string, more ...string) Writer {
	return w.PartitionBy(append([]string{column}, more...)...).Mode(Overwrite).Option("partitionOverwriteMode", "dynamic")
}

// SingleFile writes one file at the path, in place of Spark's folder of parts.
func (w Writer) SingleFile() Writer {
	w.write.Single = true
	return w
}

// Save runs the query and writes its rows. The path may be empty if the option "path" gives it, or
// for the formats "jdbc", and "noop", which drops the rows.
func (w Writer) Save(ctx context.Context, path string) error {
	o := plan.Caller()
	if w.mode > Ignore {
		return o.Blame(opaque.Misuse("%d is not a SaveMode.", w.mode))
	}
	path = cmp.Or(path, w.write.Options["path"])
	if path == "" && w.write.Format != "noop" && w.write.Format != plan.JDBC {
		return o.Blame(opaque.Misuse("The path to write is empty."))
	}
	w.write.Options = withOption(w.write.Options, "path", nil)
	w.write.Origin, w.write.Input, w.write.Path, w.write.Mode = o, w.df.plan(o), path, saveModes[w.mode]
	return w.df.session.run(w.reporting(ctx), &w.write)
}

// SaveAsTable creates a table in the catalog, or as the mode says, adds to it or replaces it. Columns go by name.
// The option "path" keeps its files outside the warehouse.
func (w Writer) SaveAsTable(ctx context.Context, table string) error {
	o := plan.Caller()
	name, err := w.tableName(table)
	if err != nil {
		return o.Blame(err)
	}
	return w.df.session.run(w.reporting(ctx),
		&plan.CreateTable{Origin: o, Name: name, Input: w.df.plan(o), Mode: saveModes[w.mode], Format: w.write.Format,
			Location: w.write.Options["path"], Options: withOption(w.write.Options, "path", nil),
			Design: plan.Design{PartitionBy: w.write.PartitionBy}})
}

// InsertInto adds the rows to a table that exists, or in the mode [Overwrite] replaces its rows. Columns go by position.
func (w Writer) InsertInto(ctx context.Context, table string) error {
	o := plan.Caller()
	name, err := w.tableName(table)
	if err == nil && w.write.PartitionBy != nil {
		err = opaque.Misuse("InsertInto cannot follow PartitionBy, since the table already has its partition columns.")
	}
	if err != nil {
		return o.Blame(err)
	}
	return w.df.session.run(w.reporting(ctx),
		&plan.Insert{Origin: o, Name: name, Input: w.df.plan(o), Overwrite: w.mode == Overwrite, Options: w.write.Options})
}

func (w Writer) tableName(table string) ([]string, error) {
	if w.mode > Ignore {
		return nil, opaque.Misuse("%d is not a SaveMode.", w.mode)
	} else if w.write.Single {
		return nil, opaque.Misuse("A table cannot be a single file.")
	}
	return plan.SplitName(table)
}

// CSV is [Writer.Save] in the format "csv".
func (w Writer) CSV(ctx context.Context, path string) error { return w.Format("csv").Save(ctx, path) }

// JSON is [Writer.Save] in the format "json".
func (w Writer) JSON(ctx context.Context, path string) error { return w.Format("json").Save(ctx, path) }

// Parquet is [Writer.Save] in the format "parquet".
func (w Writer) Parquet(ctx context.Context, path string) error {
	return w.Format("parquet").Save(ctx, path)
}
