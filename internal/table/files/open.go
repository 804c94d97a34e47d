// Package files is the tables that are folders of files.
package files

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/formats"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Table joins the columns of a format's reader to those of partition folders.
type Table struct {
	format string
	reader format.Reader
	files  []*format.File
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
func Open(ctx context.Context, env table.Env, read *plan.Read) (table.Table, error) {
	if err := formats.CheckReadOptions(read); err != nil {
		return nil, err
	}
	env, err := withStoreOptions(env, read.Options)
	if err != nil {
		return nil, err
	}
	var kind *format.Format
	if read.Format != "" || !read.Detect {
		if kind, err = formats.Named(formats.NameOrDefault(env, read.Format)); err != nil {
			return nil, err
		}
	}
	began := time.Now()
	listing, err := list(ctx, env, read)
	if err != nil {
		return nil, err
	}
	env.Lookups = nil
	files, partitions, err := FindPartitions(env, read, listing.found)
	if err != nil {
		return nil, err
	}
	in := &format.Input{Files: withRows(files), Summaries: listing.summaries, Options: read.Options, Detect: read.Detect}
	if len(in.Files) == 0 {
		in.Files = files
	}
	inSubfolders := len(files) == 0 && slices.ContainsFunc(listing.found, func(f Listed) bool { return !f.excluded })
	hasSchema := kind != nil && (read.Schema != nil || kind.Name == "parquet" && len(in.Summaries) > 0)
	if inSubfolders || len(files) == 0 && !hasSchema {
		hint := "Give a schema to read it as an empty table."
		if inSubfolders {
			hint = "Set the option recursiveFileLookup to read those in its folders."
		}
		return nil, sparkerr.New("UNABLE_TO_INFER_SCHEMA", "There are no files to read in %s. %s",
			secret.Hide(strings.Join(pathsOf(read), ", ")), hint)
	}
	if kind == nil {
		if kind, err = formats.Detect(ctx, in.Files); err != nil {
			return nil, err
		}
	}
	if read.Schema != nil {
		in.Schema = WithoutColumns(env, read.Schema, partitions)
	}
	r, err := kind.Open(ctx, format.ForFiles(env, files), in)
	if err != nil {
		return nil, err
	}
	fields := slices.Clone(r.FileSchema().Fields)
	t := &Table{format: kind.Name, reader: r, files: files, listed: began, read: read, conf: env.Conf, partition: slices.Repeat([]int{-1}, len(fields))}
	for i, p := range partitions {
		if j := env.Conf.FieldIndex(r.FileSchema().Fields, p.Name); j >= 0 {
			fields[j], t.partition[j] = p, i
		} else {
			fields, t.partition = append(fields, p), append(t.partition, i)
		}
	}
	if t.fields = r.FileSchema(); len(partitions) > 0 {
		t.fields = types.StructOf(fields...)
	}
	return t, format.CheckUniqueNames(env, fields)
}

// WithoutColumns returns the part of a schema that the files hold, in which everything can be null.
func WithoutColumns(env table.Env, schema *types.Struct, partitions []types.Field) *types.Struct {
	fields := slices.Clone(coerce.AsNullable(schema).(*types.Struct).Fields)
	return types.StructOf(slices.DeleteFunc(fields, func(f types.Field) bool { return env.Conf.FieldIndex(partitions, f.Name) >= 0 })...)
}

// withRows leaves out the files of no bytes, which are valid in no format that has a header or a footer.
func withRows(files []*format.File) []*format.File {
	empty := func(f *format.File) bool { return f.Size == 0 }
	if !slices.ContainsFunc(files, empty) {
		return files
	}
	return slices.DeleteFunc(slices.Clone(files), empty)
}

func (t *Table) Schema() *types.Struct { return t.fields }

func (t *Table) String() string {
	switch len(t.files) {
	case 0:
		return t.format + " (no files)"
	case 1:
		return t.format + " " + t.files[0].Path
	}
	return fmt.Sprintf("%s %s (%d files)", t.format, t.files[0].Path, len(t.files))
}

func (t *Table) Scan(ctx context.Context, env table.Env, request table.Request) (table.Rows, error) {
	files, err := t.prune(ctx, env, request.Filter)
	if err != nil {
		return table.Rows{}, err
	}
	files = withRows(files)
	rows := table.Rows{Columns: make([]ducksql.Expr, len(request.Columns))}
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
		own = append(own, format.RowIndex)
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
	rows.From, err = t.reader.Scan(ctx, env, files, own, numbered)
	return rows, err
}

func (t *Table) columnType(column int) types.Type {
	switch column - len(t.partition) {
	case 0:
		return types.String
	case 1:
		return t.Metadata()
	}
	return t.fields.Fields[column].Type
}

// perFile returns each file's value of a partition column, or its name.
func (t *Table) perFile(files []*format.File, column int) []any {
	values := make([]any, len(files))
	for i, f := range files {
		if column == len(t.partition) {
			values[i] = f.FS.URI(f.Path)
		} else {
			values[i] = f.Partition[t.partition[column]]
		}
	}
	return values
}

// lookUp returns the value at an index. A kernel keeps the SQL short, however many files there are.
func lookUp(values []any, t types.Type, index ducksql.Expr) ducksql.Expr {
	byIndex := vector.New(t, len(values))
	for i, value := range values {
		byIndex.Set(i, value)
	}
	run := func(args []*vector.Vector, out *vector.Vector) error {
		for row, i := range vector.Slice[int64](args[0]) {
			if args[0].IsNull(row) {
				out.SetNull(row)
			} else {
				out.Copy(row, byIndex, int(i), 1)
			}
		}
		return nil
	}
	return &ducksql.Kernel{KernelFunc: &ducksql.KernelFunc{Name: "file_value", Run: run, Result: t}, Args: []ducksql.Expr{index}}
}

// prune returns the files whose partition values pass a filter.
func (t *Table) prune(ctx context.Context, env table.Env, filter func([]ducksql.Expr) []ducksql.Expr) ([]*format.File, error) {
	if filter == nil || len(t.files) == 0 || len(t.files[0].Partition) == 0 {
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
	var files []*format.File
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
