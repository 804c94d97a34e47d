package parquet

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/calendar"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// writer has DuckDB write Parquet.
type writer struct {
	schema        *types.Struct
	codec, ending string
}

// codecs maps Spark's names to DuckDB's, and to how the names of files show them.
var codecs = map[string][2]string{
	"none": {"uncompressed", ""}, "uncompressed": {"uncompressed", ""}, "snappy": {"snappy", ".snappy"}, "gzip": {"gzip", ".gz"},
	"zstd": {"zstd", ".zstd"}, "brotli": {"brotli", ".br"}, "lz4": {"lz4_raw", ".lz4raw"}, "lz4_raw": {"lz4_raw", ".lz4raw"},
}

func Create(env table.Env, schema *types.Struct, o format.Options) (format.Writer, error) {
	name := cmp.Or(o.Get("compression"), o.OrSetting("parquet.compression", env, conf.ParquetCompression), "snappy")
	codec, ok := codecs[strings.ToLower(name)]
	if !ok {
		return nil, format.UnknownCodec(name, "none, snappy, gzip, zstd, brotli or lz4_raw")
	}
	for name := range o {
		if strings.HasPrefix(name, "parquet.encryption") || strings.HasPrefix(name, "parquet.crypto") {
			return nil, sparkerr.Unsupported("the option %s", name)
		}
	}
	for _, f := range schema.Fields {
		if coerce.Contains(f.Type, func(t types.Type) bool { return t == types.CalendarInterval }) {
			return nil, format.UnsupportedType("Parquet", f)
		}
	}
	var err error
	coerce.Contains(schema, func(t types.Type) bool {
		if s, ok := t.(*types.Struct); ok {
			err = checkFields(s.Fields)
		}
		return err != nil
	})
	return &writer{schema, codec[0], codec[1] + ".parquet"}, err
}

// checkFields refuses the names that DuckDB would change.
func checkFields(fields []types.Field) error {
	if len(fields) == 0 {
		return sparkerr.New("EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE", "Parquet cannot hold a struct with no fields.")
	}
	seen := map[string]bool{}
	for _, f := range fields {
		name := strings.ToLower(f.Name)
		if name == "" || seen[name] || strings.ContainsRune(name, 0) || strings.HasSuffix(name, twinMark) {
			return sparkerr.Unsupported(
				"writing Parquet with the name %q, which is empty, has a NUL, or differs from another at most in case", f.Name)
		}
		seen[name] = true
	}
	return nil
}

func (w *writer) Suffix() string { return w.ending }

// forParquet gives a value the names and types that the file is to have. twin chooses the part of a variant.
func forParquet(e ducksql.Expr, t types.Type, twin bool) ducksql.Expr {
	if coerce.Contains(t, coerce.Is[*types.Struct]) && !coerce.Contains(t, func(t types.Type) bool {
		return t == types.Timestamp || t == types.Void || t == types.Variant || coerce.Is[types.Time](t)
	}) {
		return ducksql.Renamed(e, t, ducksql.AsInType)
	}
	as := func(t types.Type) func(ducksql.Expr) ducksql.Expr {
		return func(x ducksql.Expr) ducksql.Expr { return forParquet(x, t, twin) }
	}
	switch t := t.(type) {
	case *types.Array:
		return mapElements(e, as(t.Elem))
	case *types.Map:
		return mapEntries(e, as(t.Key), as(t.Value))
	case *types.Struct:
		return unlessNull(e, fileFields(t, func(i int) ducksql.Expr { return ducksql.Field(e, i) }))
	case types.Time:
		return ducksql.T("TIME '00:00:00' + to_microseconds($1 // 1000)", e)
	default:
	}
	switch t {
	case types.Timestamp:
		// DuckDB takes the largest and the least timestamp for infinities, which have no epoch.
		return ducksql.T("coalesce(make_timestamptz(epoch_us($1)), CAST($1 AS TIMESTAMPTZ))", e)
	case types.Variant:
		return variantPart(e, twin)
	case types.Void:
		// Spark reads a void only from Parquet's own type for it, which DuckDB gives an untyped null.
		return ducksql.T("NULL")
	}
	return e
}

func (w *writer) selectFrom(rows ducksql.From) *ducksql.Select {
	q := &ducksql.Select{From: rows}
	columns := fileFields(w.schema, func(i int) ducksql.Expr { return ducksql.Column(i) })
	for i, name := range columns.Names {
		q.Items = append(q.Items, ducksql.Item{Expr: columns.Args[i], As: ducksql.Ident(name)})
	}
	return q
}

// groupOf returns the number of a row's group, in a query of the job's rows.
func (w *writer) groupOf(job *format.WriteJob) ducksql.Expr {
	if job.Group == nil {
		return ducksql.Lit(0)
	}
	return ducksql.Column(len(w.schema.Fields))
}

func (w *writer) Write(ctx context.Context, job *format.WriteJob) ([]format.Written, error) {
	files, err := w.write(ctx, job)
	for i := 0; i < len(files) && err == nil && coerce.Has(w.schema, types.Variant); i++ {
		err = joinTwins(files[i].Path)
	}
	return files, err
}

func (w *writer) write(ctx context.Context, job *format.WriteJob) ([]format.Written, error) {
	q := w.selectFrom(job.Rows())
	options := []ducksql.Option{
		{Name: "FORMAT", Value: ducksql.Lit("parquet")},
		{Name: "COMPRESSION", Value: ducksql.Lit(w.codec)},
		{Name: "KV_METADATA", Value: &ducksql.Struct{
			// Without the version, Spark has only its settings to tell which calendar early dates are in.
			Names: []string{sparkSchemaKey, calendar.VersionKey},
			Args:  []ducksql.Expr{ducksql.Lit(schemaJSON(w.schema)), ducksql.Lit(conf.SparkVersion)},
		}},
	}
	if job.FieldIDs {
		options = append(options, ducksql.Option{Name: "FIELD_IDS", Value: fieldIDs(w.schema)})
	}
	path := filepath.Join(job.Dir, "data")
	if job.Group != nil || job.Limit > 0 || job.Out.LowMemory {
		files, err := w.writeGroups(ctx, job, options)
		if err != nil || len(files) > 0 || job.Group != nil {
			return files, err
		}
		// With no rows, one empty file keeps the schema.
		q.Limit = ducksql.Lit(0)
	} else if job.FileBytes > 0 {
		if err := job.Out.Copy(ctx, q, path, withFileSize(options, job)); err != nil {
			return nil, err
		}
		return writtenIn(path, "", "")
	}
	return []format.Written{{Path: path}}, job.Out.Copy(ctx, q, path, options)
}

func (w *writer) writeGroups(ctx context.Context, job *format.WriteJob, options []ducksql.Option) ([]format.Written, error) {
	var mu sync.Mutex
	var files []format.Written
	rows := &ducksql.Select{From: job.Rows()}
	series := table.FileSeries{Rows: rows, Limit: job.Limit, Select: w.selectFrom, Options: options, Split: split}
	// DuckDB keeps no order within the partitions that it writes.
	if !job.Out.Sorted && !job.Out.LowMemory {
		series.Partition = func(rows ducksql.From) (err error) {
			files, err = w.partition(ctx, job, rows, options)
			return err
		}
	}
	for i, f := range w.schema.Fields {
		rows.Items = append(rows.Items, ducksql.Item{Expr: ducksql.Column(i), As: ducksql.Column(i)})
		series.Columns = append(series.Columns, f.Type)
	}
	rows.Items = append(rows.Items, ducksql.Item{Expr: ducksql.As(w.groupOf(job), types.Long), As: ducksql.Column(len(rows.Items))})
	series.Path = func(group int) string {
		mu.Lock()
		defer mu.Unlock()
		files = append(files, format.Written{Path: filepath.Join(job.Dir, "data"+strconv.Itoa(len(files))), Group: group})
		return files[len(files)-1].Path
	}
	err := job.Out.CopyGroups(ctx, series)
	return files, err
}

// partition has DuckDB partition by numbers, so that the names of folders are ours to choose.
func (w *writer) partition(
	ctx context.Context, job *format.WriteJob, rows ducksql.From, options []ducksql.Option,
) ([]format.Written, error) {
	q, group := w.selectFrom(rows), ducksql.Column(len(w.schema.Fields))
	groupName, partName := ducksql.Ident("g"+job.ID), ducksql.Ident("p"+job.ID)
	q.Items = append(q.Items, ducksql.Item{Expr: ducksql.As(group, types.Int), As: groupName})
	var keys ducksql.Expr = groupName
	if job.Limit > 0 {
		over := new(ducksql.Window)
		if job.Group != nil {
			over.PartitionBy = []ducksql.Expr{group}
		}
		part := ducksql.T("($1 - 1) // $2", &ducksql.Aggregate{Name: "row_number", Over: over}, ducksql.Lit(job.Limit))
		q.Items, keys = append(q.Items, ducksql.Item{Expr: part, As: partName}), ducksql.T("$1, $2", groupName, partName)
	}
	root := filepath.Join(job.Dir, "groups")
	options = append(withFileSize(options, job), ducksql.Option{Name: "PARTITION_BY", Value: keys})
	if err := job.Out.Copy(ctx, q, root, options); err != nil {
		return nil, err
	}
	return writtenIn(root, groupName, partName)
}

func withFileSize(options []ducksql.Option, job *format.WriteJob) []ducksql.Option {
	if job.FileBytes == 0 {
		return slices.Clip(options)
	}
	return append(slices.Clip(options), ducksql.Option{Name: "FILE_SIZE_BYTES", Value: ducksql.Lit(job.FileBytes)})
}

// writtenIn returns the files that DuckDB has written below root, in order.
func writtenIn(root string, groupName, partName ducksql.Ident) ([]format.Written, error) {
	if err := os.MkdirAll(root, 0o777); err != nil {
		return nil, err
	}
	var files []format.Written
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, format.Written{Path: path, Group: folderNumber(path, groupName)})
		}
		return err
	})
	slices.SortStableFunc(files, func(a, b format.Written) int {
		return cmp.Or(a.Group-b.Group, folderNumber(a.Path, partName)-folderNumber(b.Path, partName), len(a.Path)-len(b.Path))
	})
	return files, err
}

// folderNumber returns the value that the folders of a path give to a column, or 0.
func folderNumber(path string, column ducksql.Ident) int {
	if column == "" {
		return 0
	}
	_, rest, _ := strings.Cut(path, string(column)+"=")
	digits, _, _ := strings.Cut(rest, string(filepath.Separator))
	n, _ := strconv.Atoi(digits)
	return n
}
