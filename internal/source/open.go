package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/internal/source/avro"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// table joins the columns of a format's reader to those of partition folders.
type table struct {
	format string
	reader reader
	files  []*file
	fields *types.Struct
	// partition gives each column's index in a file's partition, or -1 if it is the reader's column of the same index.
	partition []int
	// read and conf are what the table was opened with.
	read *plan.Read
	conf *conf.Query
	// listed is when the listing began.
	listed time.Time
}

// Open lists the files that read names, and finds their schema.
func Open(ctx context.Context, env Env, read *plan.Read) (Table, error) {
	if err := checkReadOptions(read); err != nil {
		return nil, err
	}
	env, err := env.withStoreOptions(read.Options)
	if err != nil {
		return nil, err
	}
	var kind *format
	if read.Format != "" || !read.Detect {
		if kind, err = formatNamed(formatName(env, read.Format)); err != nil {
			return nil, err
		}
	}
	began := time.Now()
	listing, err := list(ctx, env, read)
	if err != nil {
		return nil, err
	}
	env.lookups = nil
	files, partitions, err := findPartitions(env, read, listing.found)
	if err != nil {
		return nil, err
	}
	in := &input{files: withRows(files), summaries: listing.summaries, options: read.Options, detect: read.Detect}
	if len(in.files) == 0 {
		in.files = files
	}
	inSubfolders := len(files) == 0 && slices.ContainsFunc(listing.found, func(f listed) bool { return !f.excluded })
	hasSchema := kind != nil && (read.Schema != nil || kind.name == "parquet" && len(in.summaries) > 0)
	if inSubfolders || len(files) == 0 && !hasSchema {
		hint := "Give a schema to read it as an empty table."
		if inSubfolders {
			hint = "Set the option recursiveFileLookup to read those in its folders."
		}
		return nil, sparkerr.New("UNABLE_TO_INFER_SCHEMA", "There are no files to read in %s. %s",
			secret.Hide(strings.Join(pathsOf(read), ", ")), hint)
	}
	if kind == nil {
		if kind, err = detectFormat(ctx, in.files); err != nil {
			return nil, err
		}
	}
	if read.Schema != nil {
		in.schema = withoutColumns(env, read.Schema, partitions)
	}
	r, err := kind.open(ctx, env.forFiles(files), in)
	if err != nil {
		return nil, err
	}
	fields := slices.Clone(r.schema().Fields)
	t := &table{format: kind.name, reader: r, files: files, listed: began, read: read, conf: env.Conf, partition: slices.Repeat([]int{-1}, len(fields))}
	for i, p := range partitions {
		if j := fieldIndex(env, r.schema().Fields, p.Name); j >= 0 {
			fields[j], t.partition[j] = p, i
		} else {
			fields, t.partition = append(fields, p), append(t.partition, i)
		}
	}
	if t.fields = r.schema(); len(partitions) > 0 {
		t.fields = types.StructOf(fields...)
	}
	return t, checkUniqueNames(env, fields)
}

// withoutColumns returns the part of a schema that the files hold, in which everything can be null.
func withoutColumns(env Env, schema *types.Struct, partitions []types.Field) *types.Struct {
	fields := slices.Clone(coerce.AsNullable(schema).(*types.Struct).Fields)
	return types.StructOf(slices.DeleteFunc(fields, func(f types.Field) bool { return fieldIndex(env, partitions, f.Name) >= 0 })...)
}

// withRows leaves out the files of no bytes, which are valid in no format that has a header or a footer.
func withRows(files []*file) []*file {
	empty := func(f *file) bool { return f.Size == 0 }
	if !slices.ContainsFunc(files, empty) {
		return files
	}
	return slices.DeleteFunc(slices.Clone(files), empty)
}

func formatName(env Env, name string) string {
	if name == "" {
		name = env.Conf.Values["spark.sql.sources.default"]
	}
	if name == "" {
		return "parquet"
	}
	return name
}

// detectFormat goes by the names of the files, which must agree, and otherwise knows Parquet and Avro by their content.
func detectFormat(ctx context.Context, files []*file) (*format, error) {
	kind := formatOf(files[0].Path)
	for _, f := range files {
		if formatOf(f.Path) != kind {
			return nil, sparkerr.New("UNABLE_TO_INFER_SCHEMA",
				"%s and %s are not of one format. Choose the files with a glob, or name the format.", files[0].Path, f.Path)
		}
	}
	if kind != nil {
		return kind, nil
	}
	if magic, err := files[0].readAt(ctx, 0, min(4, files[0].Size)); err != nil || string(magic) == parquetMagic {
		return &formats[0], err
	} else if string(magic) == avro.Magic {
		return formatNamed("avro")
	}
	if _, err := formatNamed(strings.TrimPrefix(extension(files[0].Path), ".")); errors.Is(err, sparkerr.NotSupported) {
		return nil, err
	}
	return nil, sparkerr.New("UNABLE_TO_INFER_SCHEMA", "The name of %s does not show its format. Name the format to read it.", files[0].Path)
}

func (t *table) Schema() *types.Struct { return t.fields }

func (t *table) String() string {
	switch len(t.files) {
	case 0:
		return t.format + " (no files)"
	case 1:
		return t.format + " " + t.files[0].Path
	}
	return fmt.Sprintf("%s %s (%d files)", t.format, t.files[0].Path, len(t.files))
}

func (t *table) Scan(ctx context.Context, env Env, request ScanRequest) (Rows, error) {
	files, err := t.prune(ctx, env, request.Filter)
	if err != nil {
		return Rows{}, err
	}
	files = withRows(files)
	rows := Rows{Columns: make([]ducksql.Expr, len(request.Columns))}
	var own []int
	for i, c := range request.Columns {
		if len(files) == 0 {
			rows.Columns[i] = ducksql.Null(t.columnType(c))
		} else if c < len(t.partition) && t.partition[c] < 0 {
			rows.Columns[i], own = ducksql.Column(len(own)), append(own, c)
		}
	}
	if len(files) == 0 {
		rows.From = &ducksql.Derived{Query: &ducksql.Select{Where: []ducksql.Expr{ducksql.Lit(false)}}}
		return rows, nil
	}
	numbered := len(own) < len(request.Columns) && len(files) > 1
	metadata := len(t.partition) + 1
	if slices.Contains(request.Columns, metadata) && t.Metadata() == parquetMetadata {
		own = append(own, rowIndex)
	}
	byFile := func(of types.Type, values []any) ducksql.Expr {
		if numbered {
			return lookUp(values, of, ducksql.Column(len(own)))
		}
		return &ducksql.Literal{Type: of, Value: values[0]}
	}
	for i, c := range request.Columns {
		switch {
		case c == metadata:
			fields := metadataFields(files, byFile)
			if t.Metadata() == parquetMetadata {
				fields = append(fields, ducksql.Column(len(own)-1))
			}
			rows.Columns[i] = ducksql.Pack(fields...)
		case rows.Columns[i] == nil:
			rows.Columns[i] = byFile(t.columnType(c), t.perFile(files, c))
		}
	}
	rows.From, err = t.reader.scan(ctx, env, files, own, numbered)
	return rows, err
}

func (t *table) columnType(column int) types.Type {
	switch column - len(t.partition) {
	case 0:
		return types.String
	case 1:
		return t.Metadata()
	}
	return t.fields.Fields[column].Type
}

// perFile returns each file's value of a partition column, or its name.
func (t *table) perFile(files []*file, column int) []any {
	values := make([]any, len(files))
	for i, f := range files {
		if column == len(t.partition) {
			values[i] = f.fs.URI(f.Path)
		} else {
			values[i] = f.partition[t.partition[column]]
		}
	}
	return values
}

// lookUp returns the value at an index. A kernel keeps the SQL short, however many files there are.
func lookUp(values []any, t types.Type, index ducksql.Expr) ducksql.Expr {
	table := vector.New(t, len(values))
	for i, value := range values {
		table.Set(i, value)
	}
	run := func(args []*vector.Vector, out *vector.Vector) error {
		for row, i := range vector.Slice[int64](args[0]) {
			if args[0].IsNull(row) {
				out.SetNull(row)
			} else {
				out.Copy(row, table, int(i), 1)
			}
		}
		return nil
	}
	return &ducksql.Kernel{KernelFunc: &ducksql.KernelFunc{Name: "file_value", Run: run, Result: table.Type}, Args: []ducksql.Expr{index}}
}

// prune returns the files whose partition values pass a filter.
func (t *table) prune(ctx context.Context, env Env, filter func([]ducksql.Expr) []ducksql.Expr) ([]*file, error) {
	if filter == nil || len(t.files) == 0 || len(t.files[0].partition) == 0 {
		return t.files, nil
	}
	index, columns := ducksql.Ident("range"), make([]ducksql.Expr, len(t.partition))
	for c, p := range t.partition {
		if p >= 0 {
			columns[c] = lookUp(t.perFile(t.files, c), t.columnType(c), index)
		}
	}
	conditions := filter(columns)
	if len(conditions) == 0 {
		return t.files, nil
	}
	var files []*file
	q := &ducksql.Select{
		Items:   []ducksql.Item{{Expr: index, As: ducksql.Column(0)}},
		From:    &ducksql.TableFunc{Name: "range", Args: []ducksql.Expr{ducksql.Lit(len(t.files))}},
		Where:   conditions,
		OrderBy: []ducksql.Order{{Expr: index}},
	}
	err := env.Query(ctx, q, []types.Type{types.Long}, func(b *vector.Batch) error {
		for _, i := range vector.Slice[int64](b.Columns[0]) {
			files = append(files, t.files[i])
		}
		return nil
	})
	if err != nil {
		// The query itself may never evaluate the filter where it fails, and reports it if it does.
		return t.files, ctx.Err()
	}
	return files, nil
}
