package source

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
	"sync"

	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// writer writes local files of one format and schema.
type writer interface {
	// suffix ends the names of the files, such as ".csv.gz".
	suffix() string
	// write returns the files that it made in job.dir, those of each group in the order of their rows.
	// With no groups there is at least one.
	write(ctx context.Context, job *writeJob) ([]written, error)
}

// written is a local file, and the partition that its rows belong to.
type written struct {
	path  string
	group int
}

// writeJob is the rows that a writer is to write.
type writeJob struct {
	out Output
	// id is in the name of every file of this write.
	id  string
	dir string
	// schema has the columns that go into the files, and data their places in out.
	schema *types.Struct
	data   []int
	// group numbers a row's partition, or is nil. folders has the path of each that it has met.
	group   ducksql.Expr
	folders []string
	// limit is the most rows in a file, or 0.
	limit int64
}

// rows has the columns of the schema as Column(0), Column(1) and so on, and then any group.
func (j *writeJob) rows() ducksql.From {
	if j.group == nil {
		return &ducksql.Derived{Query: j.out.Query}
	}
	q := &ducksql.Select{From: &ducksql.Derived{Query: j.out.Query}}
	for i, column := range j.data {
		q.Items = append(q.Items, ducksql.Item{Expr: ducksql.Column(column), As: ducksql.Column(i)})
	}
	q.Items = append(q.Items, ducksql.Item{Expr: j.group, As: ducksql.Column(len(j.data))})
	return &ducksql.Derived{Query: q}
}

// Write saves out as write asks. If it fails, the path still gives its old rows, unless the error says otherwise.
func Write(ctx context.Context, env Env, write *plan.Write, out Output) error {
	o := options{}
	maps.Copy(o, write.Options)
	env, err := env.withStoreOptions(o)
	if err != nil {
		return err
	}
	// To a reader this says what becomes of bad records. Spark's writers pass over it.
	delete(o, "mode")
	path := write.Path
	if path == "" {
		path = o.get("path")
	}
	files, path, err := storeFor(path, env.Conf.Values)
	if err != nil {
		return err
	}
	if strings.HasPrefix(path, "https://") {
		return sparkerr.Unsupported("writing to an https URL")
	}
	kind, err := writeFormat(env, write, path, o)
	if err != nil {
		return err
	}
	job, err := newWriteJob(env, write, o, out)
	if err != nil {
		return err
	}
	w, err := kind.create(env, job.schema, o)
	if err != nil {
		return err
	}
	t, err := newTarget(env, write, kind, path)
	if err != nil {
		return err
	}
	t.fs = files
	if t.mode == plan.Overwrite && !t.dynamic && !files.Remote() {
		if err := checkNotPrecious(path); err != nil {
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
		return sparkerr.New("PATH_ALREADY_EXISTS", "The path %s exists. To replace it, use the mode overwrite.", path)
	case err == nil, errors.As(err, &known), ctx.Err() != nil:
		return err
	}
	return sparkerr.New("TASK_WRITE_FAILED", "Cannot write %s: %w.", path, err)
}

// newTarget returns where a write goes and what it replaces there, as yet without its file system.
func newTarget(env Env, write *plan.Write, kind *format, path string) (*target, error) {
	o := options(write.Options)
	t := &target{path: path, mode: write.Mode, single: write.Single, partitionBy: write.PartitionBy, kind: kind,
		keepsLayout: write.Mode == plan.Append}
	switch mode := o.orSetting("partitionOverwriteMode", env, OverwriteModeSetting); strings.ToLower(mode) {
	case "", "static":
	case "dynamic":
		if t.mode == plan.Overwrite {
			t.dynamic, t.keepsLayout = len(write.PartitionBy) > 0, true
		}
	default:
		return nil, record.InvalidOption("partitionOverwriteMode", mode, "static or dynamic")
	}
	return t, cmp.Or(refuseLoadOptions(o), checkSingleName(write))
}

// OverwriteModeSetting is the setting that gives the option partitionOverwriteMode its default.
const OverwriteModeSetting = "spark.sql.sources.partitionOverwriteMode"

// storeFor lets tests stop a write at each of its steps.
var storeFor = store.For

// writeFormat returns the format to write. A single file's name gives defaults, which it adds to o.
func writeFormat(env Env, write *plan.Write, path string, o options) (*format, error) {
	setDefault := func(name, value string) {
		if !o.has(name) {
			o[name] = value
		}
	}
	if c := codecOf(path); c != nil && write.Single {
		setDefault("compression", c.name)
	}
	if kind := formatOf(path); kind != nil && write.Single && write.Format == "" {
		// This is the counterpart of Load: the CSV that other programs expect.
		setDefault("header", "true")
		setDefault("escape", `"`)
		if !o.has("delimiter") {
			setDefault("sep", usualSeparator(path))
		}
		return kind, nil
	}
	return formatNamed(formatName(env, write.Format))
}

func newWriteJob(env Env, write *plan.Write, o options, out Output) (*writeJob, error) {
	var id [16]byte
	_, _ = rand.Read(id[:])
	job := &writeJob{out: out, id: fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]), schema: new(types.Struct)}
	fields := out.Schema.Fields
	if write.Bucketed {
		fields = fields[:len(fields)-1]
	}
	if err := checkUniqueNames(env, fields); err != nil {
		return nil, err
	}
	if text := o.orSetting("maxRecordsPerFile", env, "spark.sql.files.maxRecordsPerFile"); text != "" {
		limit, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return nil, record.InvalidOption("maxRecordsPerFile", text, "an integer")
		}
		job.limit = max(0, limit)
	}
	if write.Single && (len(write.PartitionBy) > 0 || job.limit > 0 && o.has("maxRecordsPerFile")) {
		return nil, sparkerr.New("INVALID_OPTIONS", "A single file can be neither partitioned nor limited by maxRecordsPerFile.")
	} else if write.Single {
		job.limit = 0
	}
	partitions, err := partitionColumns(env, out.Schema, write.PartitionBy)
	if err != nil {
		return nil, err
	}
	for i, f := range fields {
		if !slices.Contains(partitions, i) {
			job.schema.Fields, job.data = append(job.schema.Fields, f), append(job.data, i)
		}
	}
	switch {
	case len(out.Schema.Fields) == 0:
		return nil, sparkerr.New("EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE", "There are no columns to write.")
	case len(job.data) == 0:
		return nil, sparkerr.New("ALL_PARTITION_COLUMNS_NOT_ALLOWED", "At least one column must be left out of partitionBy.")
	case write.Bucketed:
		err = job.groupBy(env, o, append(partitions, len(fields)), write.PartitionBy)
	case len(partitions) > 0:
		err = job.groupBy(env, o, partitions, write.PartitionBy)
	}
	return job, err
}

func partitionColumns(env Env, schema *types.Struct, names []string) (columns []int, err error) {
	for _, name := range names {
		i := fieldIndex(env, schema.Fields, name)
		switch {
		case i < 0:
			return nil, sparkerr.New("PARTITION_COLUMN_NOT_FOUND_IN_SCHEMA", "The partition column `%s` is not one of %q.", name, schema.Names())
		case slices.Contains(columns, i):
			return nil, sparkerr.New("COLUMN_ALREADY_EXISTS", "partitionBy names `%s` twice.", name)
		case name == "" || name[0] == '.':
			return nil, sparkerr.Unsupported("the partition column `%s`, whose folders readers would pass over", name)
		}
		if t := schema.Fields[i].Type; coerce.IsNested(t) || t == types.CalendarInterval || t == types.Void {
			return nil, badPartitionType(schema.Fields[i])
		}
		columns = append(columns, i)
	}
	return columns, nil
}

// groupBy sets group to a kernel that works out each row's folder. The folders take the names as they are
// spelled here. A last column with no name is the bucket, whose text follows the folder's final slash.
func (j *writeJob) groupBy(env Env, o options, columns []int, names []string) error {
	zone, err := zoneOption(env, o)
	var mu sync.Mutex
	numbers := map[string]int32{}
	run := func(args []*vector.Vector, out *vector.Vector) error {
		var folder, text []byte
		texts := make([]cast.Appender, len(args))
		for i, column := range columns {
			texts[i] = cast.Style{Zone: zone}.Appender(args[i], j.out.Schema.Fields[column].Type)
		}
		groups := vector.Output[int32](out)
		mu.Lock()
		defer mu.Unlock()
		for row := range groups {
			folder = folder[:0]
			for i, arg := range args {
				if text = text[:0]; !arg.IsNull(row) {
					text = texts[i](text, row)
				}
				if i == len(names) {
					folder = append(folder, text...)
					break
				}
				if len(text) == 0 {
					text = append(text, nullPartition...)
				}
				folder = append(appendEscaped(folder, names[i]), '=')
				folder = append(appendEscaped(folder, vector.AsString(text)), '/')
			}
			number, ok := numbers[string(folder)]
			if !ok {
				number, j.folders = int32(len(j.folders)), append(j.folders, string(folder))
				numbers[string(folder)] = number
			}
			groups[row] = number
		}
		return nil
	}
	kernel := &ducksql.Kernel{KernelFunc: &ducksql.KernelFunc{Name: "partition", Run: run, Result: types.Int}}
	for _, column := range columns {
		kernel.Args = append(kernel.Args, ducksql.Column(column))
	}
	j.group = kernel
	return err
}

// arrange moves files into Spark's layout below root, and returns their paths there.
func (j *writeJob) arrange(files []written, root, suffix string) ([]string, error) {
	counts := map[int]int{}
	for _, f := range files {
		counts[f.group]++
	}
	next, names := map[int]int{}, make([]string, len(files))
	for i, f := range files {
		// All have one width, so that the order of names is that of rows.
		width := max(3, len(strconv.Itoa(counts[f.group]-1)))
		folder, bucket := "", "-"
		if j.group != nil {
			if folder, bucket = filepath.Split(j.folders[f.group]); bucket == "" {
				bucket = "-"
			} else {
				bucket = fmt.Sprintf("_%05s.", bucket)
			}
		}
		names[i] = fmt.Sprintf("%spart-00000-%s%sc%0*d%s", folder, j.id, bucket, width, next[f.group], suffix)
		next[f.group]++
		path := filepath.Join(root, names[i])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.Rename(f.path, path)); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(root, 0o777); err != nil {
		return nil, err
	}
	return names, os.WriteFile(filepath.Join(root, successName), nil, 0o666)
}
