package iskra

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/handle"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/types"
)

// Load reads files, folders or glob patterns, and works out their format, dialect, header and types.
// To say those yourself, use [Session.Read].
//
// The first action lists the files, and the DataFrame keeps that list until iskra writes to those paths.
// Load again to see what other programs have written.
func (s *Session) Load(paths ...string) DataFrame { return s.Loader().Load(paths...) }

// Loader returns a Reader that works out, like [Session.Load], whatever its format and options leave open.
// It is the way to settle what Load finds ambiguous:
//
//	s.Loader().Option("dateFormat", "d/M/yyyy").Load("sales.csv")
func (s *Session) Loader() Reader { return Reader{session: s, detect: true} }

// Reader reads files with Spark's options and defaults.
type Reader struct {
	session *Session
	format  string
	options map[string]string
	schema  *types.Struct
	detect  bool
	err     error
}

// Read returns a Reader, whose format is Parquet until another is chosen.
func (s *Session) Read() Reader { return Reader{session: s, format: "parquet"} }

// Format chooses the format, such as "csv".
func (r Reader) Format(name string) Reader {
	r.format = formatName(name)
	return r
}

// Option sets one of Spark's options, such as "header", to a string, a bool or a number.
func (r Reader) Option(key string, value any) Reader {
	r.options = withOption(r.options, key, value)
	return r
}

// withOption returns a changed copy. A nil value restores the default.
func withOption(options map[string]string, key string, value any) map[string]string {
	changed := map[string]string{}
	maps.Copy(changed, options)
	if key = strings.ToLower(key); value == nil {
		delete(changed, key)
	} else {
		changed[key] = fmt.Sprint(value)
	}
	return changed
}

// Schema gives the columns, so that they are not inferred.
func (r Reader) Schema(schema *types.Struct) Reader {
	r.schema, r.err = schema, handle.CheckType(schema)
	return r
}

// SchemaDDL is [Reader.Schema] for a schema such as "id INT, name STRING".
func (r Reader) SchemaDDL(ddl string) Reader {
	r.schema, r.err = ParseSchema(ddl)
	return r
}

// Load returns the rows of the given files, folders or glob patterns.
// The first action lists the files, and the DataFrame keeps that list.
func (r Reader) Load(paths ...string) DataFrame {
	o := plan.Caller()
	if r.err != nil {
		return r.session.failed(o, r.err)
	}
	if len(paths) == 0 && r.options["path"] == "" {
		return r.session.failed(o, handle.Misuse("There is no path to read."))
	}
	return DataFrame{r.session, &plan.Read{
		Node: plan.NewNode(o), Format: r.format, Paths: slices.Clone(paths),
		Options: r.options, Schema: r.schema, Detect: r.detect,
	}}
}

// CSV is [Reader.Load] in the format "csv".
func (r Reader) CSV(paths ...string) DataFrame { return r.Format("csv").Load(paths...) }

// JSON is [Reader.Load] in the format "json".
func (r Reader) JSON(paths ...string) DataFrame { return r.Format("json").Load(paths...) }

// Parquet is [Reader.Load] in the format "parquet".
func (r Reader) Parquet(paths ...string) DataFrame { return r.Format("parquet").Load(paths...) }

// SaveMode says what a [Writer] does when its path exists.
type SaveMode uint8

// The save modes.
const (
	ErrorIfExists = SaveMode(plan.ErrorIfExists) // fail; the default
	Overwrite     = SaveMode(plan.Overwrite)     // replace what is there
	Append        = SaveMode(plan.Append)        // add files
	Ignore        = SaveMode(plan.Ignore)        // write nothing
)

// Writer saves a DataFrame as files, with Spark's options and defaults.
type Writer struct {
	df    DataFrame
	write plan.Write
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
	w.write.Mode = plan.SaveMode(mode)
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

// Save runs the query and writes its rows.
func (w Writer) Save(ctx context.Context, path string) error {
	o := plan.Caller()
	if SaveMode(w.write.Mode) > Ignore {
		return o.Blame(handle.Misuse("%d is not a SaveMode.", w.write.Mode))
	}
	if path == "" {
		return o.Blame(handle.Misuse("The path to write is empty."))
	}
	w.write.Origin, w.write.Input, w.write.Path = o, w.df.plan(o), path
	return w.df.session.run(ctx, &w.write)
}

// CSV is [Writer.Save] in the format "csv".
func (w Writer) CSV(ctx context.Context, path string) error { return w.Format("csv").Save(ctx, path) }

// JSON is [Writer.Save] in the format "json".
func (w Writer) JSON(ctx context.Context, path string) error { return w.Format("json").Save(ctx, path) }

// Parquet is [Writer.Save] in the format "parquet".
func (w Writer) Parquet(ctx context.Context, path string) error {
	return w.Format("parquet").Save(ctx, path)
}

// formatName keeps the letter case of a class's name, by which a cluster can find a format.
func formatName(name string) string {
	if strings.Contains(name, ".") {
		return name
	}
	return strings.ToLower(name)
}
