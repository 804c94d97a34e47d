package files

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format"
	csvformat "github.com/iskra-data/iskra/internal/format/csv"
	"github.com/iskra-data/iskra/internal/format/formats"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Write saves out as write asks. If it fails, the path still gives its old rows, unless the error says otherwise.
func (Provider) Write(ctx context.Context, env table.Env, write *plan.Write, out table.Output) error {
	o := format.Options{}
	maps.Copy(o, write.Options)
	env, err := WithStoreOptions(env, o)
	if err != nil {
		return err
	}
	// To a reader this says what becomes of bad records. Spark's writers pass over it.
	delete(o, "mode")
	files, path, err := storeFor(write.Location(), env.Conf.Values)
	if err != nil {
		return err
	}
	if strings.HasPrefix(path, "https://") {
		return sparkerr.Unsupported("writing to an https URL")
	}
	kind, err := WriteFormat(env, write, path, o)
	if err != nil {
		return err
	}
	job, err := NewWriteJob(env, write, o, out)
	if err != nil {
		return err
	}
	w, err := kind.Create(env, job.Schema, o)
	if err != nil {
		return err
	}
	t, err := NewTarget(env, write, kind, path)
	if err != nil {
		return err
	}
	t.fs = files
	if t.Mode == plan.Overwrite && !t.Dynamic && !files.Remote() {
		if err := CheckNotPrecious(path, env.Conf); err != nil {
			return err
		}
	}
	err = t.save(ctx, env, job, w)
	var known *sparkerr.Error
	switch {
	case errors.Is(err, errExists) && write.Mode == plan.Ignore:
		return nil
	case errors.Is(err, errExists) && write.Mode == plan.Append:
		return sparkerr.New("PATH_ALREADY_EXISTS", "Cannot append to %s: rows can be added only to a folder, as new files in it.", path)
	case errors.Is(err, errExists):
		return sparkerr.New("PATH_ALREADY_EXISTS", "The path %s exists. To replace it, use the mode overwrite.", path).
			With("outputPath", uri(path))
	case err == nil, errors.As(err, &known), ctx.Err() != nil:
		return err
	}
	return sparkerr.New("TASK_WRITE_FAILED", "Cannot write %s: %w.", path, err)
}

// NewTarget returns where a write goes and what it replaces there, as yet without its file system.
func NewTarget(env table.Env, write *plan.Write, kind *format.Format, path string) (*target, error) {
	o := format.Options(write.Options)
	t := &target{path: path, Mode: write.Mode, Single: write.Single, partitionBy: write.PartitionBy, kind: kind,
		KeepsLayout: write.Mode == plan.Append}
	switch mode := o.OrSetting("partitionOverwriteMode", env, conf.PartitionOverwriteMode); strings.ToLower(mode) {
	case "", "static":
	case "dynamic":
		if t.Mode == plan.Overwrite {
			t.Dynamic, t.KeepsLayout = len(write.PartitionBy) > 0, true
		}
	default:
		return nil, record.InvalidOption("partitionOverwriteMode", mode, "static or dynamic")
	}
	return t, cmp.Or(formats.RefuseLoadOptions(o), checkSingleName(write))
}

// storeFor lets tests stop a write at each of its steps.
var storeFor = store.For

// WriteFormat returns the format to write. A single file's name gives defaults, which it adds to o.
func WriteFormat(env table.Env, write *plan.Write, path string, o format.Options) (*format.Format, error) {
	setDefault := func(name, value string) {
		if !o.Has(name) {
			o[name] = value
		}
	}
	if c := format.CodecOf(path); c != nil && write.Single {
		setDefault("compression", c.Name)
	}
	if kind := formats.ByExtension(path); kind != nil && write.Single && write.Format == "" {
		// This is the counterpart of Load: the CSV that other programs expect.
		setDefault("header", "true")
		setDefault("escape", `"`)
		if !o.Has("delimiter") {
			setDefault("sep", csvformat.UsualSeparator(path))
		}
		return kind, nil
	}
	return formats.Named(formats.NameOrDefault(env, write.Format))
}

// NewWriteJob works out which columns go into the files, and how the rows are grouped.
func NewWriteJob(env table.Env, write *plan.Write, o format.Options, out table.Output) (*format.WriteJob, error) {
	var id [16]byte
	_, _ = rand.Read(id[:])
	job := &format.WriteJob{Out: out,
		ID: fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]), Schema: new(types.Struct)}
	fields := out.Schema.Fields
	if write.Bucketed {
		fields = fields[:len(fields)-1]
	}
	if err := format.CheckUniqueNames(env, fields); err != nil {
		return nil, err
	}
	if text := o.OrSetting("maxRecordsPerFile", env, conf.MaxRecordsPerFile); text != "" {
		limit, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return nil, record.InvalidOption("maxRecordsPerFile", text, "an integer")
		}
		job.Limit = max(0, limit)
	}
	if write.Single && (len(write.PartitionBy) > 0 || job.Limit > 0 && o.Has("maxRecordsPerFile")) {
		return nil, sparkerr.New("INVALID_OPTIONS", "A single file can be neither partitioned nor limited by maxRecordsPerFile.")
	} else if write.Single {
		job.Limit = 0
	}
	partitions, err := partitionColumns(env, out.Schema, write.PartitionBy)
	if err != nil {
		return nil, err
	}
	for i, f := range fields {
		if !slices.Contains(partitions, i) {
			job.Schema.Fields, job.Data = append(job.Schema.Fields, f), append(job.Data, i)
		}
	}
	switch {
	case len(out.Schema.Fields) == 0:
		return nil, sparkerr.New("EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE", "There are no columns to write.")
	case len(job.Data) == 0:
		return nil, sparkerr.New("ALL_PARTITION_COLUMNS_NOT_ALLOWED", "At least one column must be left out of partitionBy.")
	case write.Bucketed:
		err = groupBy(job, env, o, append(partitions, len(fields)), write.PartitionBy)
	case out.Partitioned != nil:
		job.Out.Query = out.Partitioned
		job.Out.Schema = types.StructOf(append(slices.Clip(fields), types.Field{Type: types.Int})...)
		err = groupBy(job, env, o, append(partitions, len(fields)), write.PartitionBy)
	case len(partitions) > 0:
		err = groupBy(job, env, o, partitions, write.PartitionBy)
	}
	return job, err
}

func partitionColumns(env table.Env, schema *types.Struct, names []string) (columns []int, err error) {
	for _, name := range names {
		i := env.Conf.FieldIndex(schema.Fields, name)
		switch {
		case i < 0:
			return nil, sparkerr.New("PARTITION_COLUMN_NOT_FOUND_IN_SCHEMA",
				"The partition column `%s` is not one of %q.", name, schema.Names())
		case slices.Contains(columns, i):
			return nil, sparkerr.New("COLUMN_ALREADY_EXISTS", "partitionBy names `%s` twice.", name)
		case name == "" || name[0] == '.':
			return nil, sparkerr.Unsupported("the partition column `%s`, whose folders readers would pass over", name)
		}
		if t := schema.Fields[i].Type; coerce.IsNested(t) || t == types.CalendarInterval || t == types.Void || t == types.Variant {
			return nil, badPartitionType(schema.Fields[i])
		}
		columns = append(columns, i)
	}
	return columns, nil
}

// arrange moves files into Spark's layout below root, and returns their paths there.
func arrange(j *format.WriteJob, files []format.Written, root, suffix string) ([]string, error) {
	counts := map[int]int{}
	for _, f := range files {
		counts[f.Group]++
	}
	next, names := map[int]int{}, make([]string, len(files))
	for i, f := range files {
		// All have one width, so that the order of names is that of rows.
		width := max(3, len(strconv.Itoa(counts[f.Group]-1)))
		folder, number := "", ""
		if j.Group != nil {
			folder, number = filepath.Split(j.Folders[f.Group])
		}
		part, bucket := number, "-"
		if number != "" && j.Out.Partitioned == nil {
			part, bucket = "", fmt.Sprintf("_%05s.", number)
		}
		names[i] = fmt.Sprintf("%spart-%05s-%s%sc%0*d%s", folder, part, j.ID, bucket, width, next[f.Group], suffix)
		next[f.Group]++
		path := filepath.Join(root, names[i])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.Rename(f.Path, path)); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(root, 0o777); err != nil {
		return nil, err
	}
	return names, os.WriteFile(filepath.Join(root, successName), nil, 0o666)
}

// writeFiles runs the writer. A frame with partitions but no rows still gets one file, which keeps the schema.
func writeFiles(ctx context.Context, w format.Writer, job *format.WriteJob) ([]format.Written, error) {
	files, err := w.Write(ctx, job)
	if err != nil || len(files) > 0 || job.Out.Partitioned == nil || len(job.Data) < len(job.Out.Schema.Fields)-1 {
		return files, err
	}
	empty := &ducksql.Select{From: job.Rows(), Limit: ducksql.Lit(0)}
	for i := range job.Data {
		empty.Items = append(empty.Items, ducksql.Item{Expr: ducksql.Column(i), As: ducksql.Column(i)})
	}
	job.Group, job.Out.Query = nil, empty
	return w.Write(ctx, job)
}
