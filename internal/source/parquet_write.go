package source

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/source/calendar"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// parquetWriter has DuckDB write Parquet.
type parquetWriter struct {
	schema        *types.Struct
	codec, ending string
}

// parquetCodecs maps Spark's names to DuckDB's, and to how the names of files show them.
var parquetCodecs = map[string][2]string{
	"none": {"uncompressed", ""}, "uncompressed": {"uncompressed", ""}, "snappy": {"snappy", ".snappy"}, "gzip": {"gzip", ".gz"},
	"zstd": {"zstd", ".zstd"}, "brotli": {"brotli", ".br"}, "lz4": {"lz4_raw", ".lz4raw"}, "lz4_raw": {"lz4_raw", ".lz4raw"},
}

func createParquet(env Env, schema *types.Struct, o options) (writer, error) {
	name := cmp.Or(o.get("compression"), o.orSetting("parquet.compression", env, "spark.sql.parquet.compression.codec"), "snappy")
	codec, ok := parquetCodecs[strings.ToLower(name)]
	if !ok {
		return nil, unknownCodec(name, "none, snappy, gzip, zstd, brotli or lz4_raw")
	}
	for name := range o {
		if strings.HasPrefix(name, "parquet.encryption") || strings.HasPrefix(name, "parquet.crypto") {
			return nil, sparkerr.Unsupported("the option %s", name)
		}
	}
	for _, f := range schema.Fields {
		if coerce.Contains(f.Type, func(t types.Type) bool { return t == types.CalendarInterval }) {
			return nil, unsupportedType("Parquet", f)
		}
	}
	var err error
	coerce.Contains(schema, func(t types.Type) bool {
		if s, ok := t.(*types.Struct); ok {
			err = checkParquetFields(s.Fields)
		}
		return err != nil
	})
	return &parquetWriter{schema, codec[0], codec[1] + ".parquet"}, err
}

// checkParquetFields refuses the names that DuckDB would change.
func checkParquetFields(fields []types.Field) error {
	if len(fields) == 0 {
		return sparkerr.New("EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE", "Parquet cannot hold a struct with no fields.")
	}
	seen := map[string]bool{}
	for _, f := range fields {
		name := strings.ToLower(f.Name)
		if name == "" || seen[name] || strings.ContainsRune(name, 0) {
			return sparkerr.Unsupported("writing Parquet with the name %q, which is empty, has a NUL, or differs from another at most in case", f.Name)
		}
		seen[name] = true
	}
	return nil
}

func (w *parquetWriter) suffix() string { return w.ending }

// forParquet gives a value the names and types that the file is to have.
func forParquet(e ducksql.Expr, t types.Type) ducksql.Expr {
	as := func(t types.Type) func(ducksql.Expr) ducksql.Expr {
		return func(x ducksql.Expr) ducksql.Expr { return forParquet(x, t) }
	}
	switch t := t.(type) {
	case *types.Array:
		return mapElements(e, as(t.Elem))
	case *types.Map:
		return mapEntries(e, as(t.Key), as(t.Value))
	case *types.Struct:
		fields := make([]ducksql.Expr, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = forParquet(ducksql.Field(e, i), f.Type)
		}
		return unlessNull(e, &ducksql.Struct{Args: fields, Names: t.Names()})
	}
	switch t {
	case types.Timestamp:
		// DuckDB takes the largest and the least timestamp for infinities, which have no epoch.
		return ducksql.T("coalesce(make_timestamptz(epoch_us($1)), CAST($1 AS TIMESTAMPTZ))", e)
	case types.Void:
		// Spark reads a void only from Parquet's own type for it, which DuckDB gives an untyped null.
		return ducksql.T("NULL")
	}
	return e
}

func (w *parquetWriter) selectFrom(rows ducksql.From) *ducksql.Select {
	q := &ducksql.Select{From: rows}
	for i, f := range w.schema.Fields {
		q.Items = append(q.Items, ducksql.Item{Expr: forParquet(ducksql.Column(i), f.Type), As: ducksql.Ident(f.Name)})
	}
	return q
}

// groupOf returns the number of a row's group, in a query of the job's rows.
func (w *parquetWriter) groupOf(job *writeJob) ducksql.Expr {
	if job.group == nil {
		return ducksql.Lit(0)
	}
	return ducksql.Column(len(w.schema.Fields))
}

func (w *parquetWriter) write(ctx context.Context, job *writeJob) ([]written, error) {
	q := w.selectFrom(job.rows())
	options := []ducksql.Option{
		{Name: "FORMAT", Value: ducksql.Lit("parquet")},
		{Name: "COMPRESSION", Value: ducksql.Lit(w.codec)},
		{Name: "KV_METADATA", Value: &ducksql.Struct{
			// Without the version, Spark has only its settings to tell which calendar early dates are in.
			Names: []string{sparkSchemaKey, calendar.VersionKey},
			Args:  []ducksql.Expr{ducksql.Lit(schemaJSON(w.schema)), ducksql.Lit(conf.SparkVersion)},
		}},
	}
	path := filepath.Join(job.dir, "data")
	if job.group != nil || job.limit > 0 || job.out.CopyInTurn != nil {
		write := w.writeGroups
		if job.out.CopyInTurn != nil {
			write = w.writeInTurn
		}
		files, err := write(ctx, job, options)
		if err != nil || len(files) > 0 || job.group != nil {
			return files, err
		}
		// With no rows, one empty file keeps the schema.
		q.Limit = ducksql.Lit(0)
	}
	return []written{{path: path}}, job.out.Copy(ctx, q, path, options)
}

// writeInTurn keeps one file open at a time, and so needs the least memory.
func (w *parquetWriter) writeInTurn(ctx context.Context, job *writeJob, options []ducksql.Option) ([]written, error) {
	var files []written
	rows := &ducksql.Select{From: job.rows()}
	series := FileSeries{Rows: rows, Limit: job.limit, Select: w.selectFrom, Options: options}
	for i, f := range w.schema.Fields {
		rows.Items = append(rows.Items, ducksql.Item{Expr: ducksql.Column(i)})
		series.Columns = append(series.Columns, f.Type)
	}
	rows.Items = append(rows.Items, ducksql.Item{Expr: ducksql.As(w.groupOf(job), types.Long)})
	series.Path = func(group int) string {
		files = append(files, written{filepath.Join(job.dir, "data"+strconv.Itoa(len(files))), group})
		return files[len(files)-1].path
	}
	err := job.out.CopyInTurn(ctx, series)
	return files, err
}

// writeGroups has DuckDB partition by numbers, so that the names of folders are ours to choose.
func (w *parquetWriter) writeGroups(ctx context.Context, job *writeJob, options []ducksql.Option) ([]written, error) {
	q, group, part, over := w.selectFrom(job.rows()), w.groupOf(job), ducksql.Lit(0), new(ducksql.Window)
	if job.group != nil {
		over.PartitionBy = []ducksql.Expr{group}
	}
	if job.limit > 0 {
		part = ducksql.T("($1 - 1) // $2", &ducksql.Aggregate{Name: "row_number", Over: over}, ducksql.Lit(job.limit))
	}
	groupName, partName := ducksql.Ident("g"+job.id), ducksql.Ident("p"+job.id)
	q.Items = append(q.Items, ducksql.Item{Expr: group, As: groupName}, ducksql.Item{Expr: part, As: partName})
	root := filepath.Join(job.dir, "groups")
	options = append(slices.Clip(options), ducksql.Option{Name: "PARTITION_BY", Value: ducksql.T("$1, $2", groupName, partName)})
	if err := job.out.Copy(ctx, q, root, options); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(root, 0o777); err != nil {
		return nil, err
	}
	var files []written
	number := func(dir string) int {
		_, digits, _ := strings.Cut(filepath.Base(dir), "=")
		n, _ := strconv.Atoi(digits)
		return n
	}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, written{path, number(filepath.Dir(filepath.Dir(path)))})
		}
		return err
	})
	slices.SortStableFunc(files, func(a, b written) int {
		return cmp.Or(a.group-b.group, number(filepath.Dir(a.path))-number(filepath.Dir(b.path)), len(a.path)-len(b.path))
	})
	return files, err
}
