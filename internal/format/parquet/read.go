// Package parquet reads and writes Parquet.
package parquet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/calendar"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Reader has DuckDB read a table of Parquet files. DuckDB is only ever given files of one
// layout together, since it would cast the columns of others without a word.
type Reader struct {
	env    table.Env
	mapper schemaMapper
	fields *types.Struct
	// These are as in a [format.Input].
	absent   map[string]any
	byID     bool
	defaults map[int32]any
}

// layout is the columns of a file.
type layout struct {
	root *stored
	// sparkSchema is the JSON that Spark left in the footer, if any.
	sparkSchema  string
	dates, int96 calendar.Rebase
	// leaves are the columns of a row group, and leafColumns the names of the top-level columns that they belong to.
	leaves      []*element
	leafColumns []string
	// normalized is the schema that DuckDB has to be given, if not the file's.
	normalized []element
	// deep has the top-level columns that DuckDB must get with padding.
	deep []string
	// schema returns the columns as Spark reads them.
	schema func() (*types.Struct, error)
	// key is the same for files that can be read together.
	key string
	// tail is the end of the file, from its footer or earlier, if DuckDB is to read a copy.
	tail []byte
	// checked is when the footer was read, which showed the file to be as it was listed.
	checked time.Time
	bounds  []leafBounds
	rows    int64
}

func Open(ctx context.Context, env table.Env, in *format.Input) (format.Reader, error) {
	dates, badDates := format.RebaseMode(env, in.Options, "datetimeRebaseMode", conf.ParquetDatetimeRebase)
	int96, badINT96 := format.RebaseMode(env, in.Options, "int96RebaseMode", conf.ParquetINT96Rebase)
	if err := cmp.Or(badDates, badINT96); err != nil {
		return nil, err
	}
	p := &Reader{env: env, fields: in.Schema, byID: in.ByID, defaults: in.Defaults, absent: in.Absent, mapper: schemaMapper{
		inferNTZ:    conf.ParquetInferNTZ.In(env.Conf),
		nanosAsLong: conf.ParquetNanosAsLong.In(env.Conf),
		detect:      in.Detect,
		dates:       dates,
		int96:       int96,
	}}
	merge, err := format.Flag("mergeSchema", in.Options.OrSetting("mergeSchema", env, conf.ParquetMergeSchema))
	if err != nil || p.fields != nil {
		return p, err
	}
	files := schemaFiles(in, merge)
	layouts, err := p.layouts(ctx, files)
	if err != nil {
		return nil, err
	}
	seen := map[[2]string]bool{}
	for i, layout := range layouts {
		key := [2]string{layout.key, layout.sparkSchema}
		if seen[key] {
			continue
		}
		seen[key] = true
		schema, err := layout.schema()
		if err != nil {
			return nil, err
		}
		if i == 0 {
			p.fields = schema
		} else if p.fields, err = format.MergeFields(env, p.fields, schema); err != nil {
			return nil, format.CannotMerge(files[i], err)
		}
	}
	return p, nil
}

// schemaFiles returns the files whose schemas make up the table's.
func schemaFiles(in *format.Input, merge bool) []*format.File {
	byPath := func(a, b *format.File) int { return strings.Compare(a.Path, b.Path) }
	var metadata, common []*format.File
	for _, f := range slices.SortedFunc(slices.Values(in.Summaries), byPath) {
		if strings.HasSuffix(f.Path, CommonSummary) {
			common = append(common, f)
		} else {
			metadata = append(metadata, f)
		}
	}
	switch {
	case in.Detect && !in.Options.Has("mergeSchema") && len(in.Files) > 0:
		return in.Files
	case merge:
		return slices.Concat(in.Files, metadata, common)
	case len(in.Summaries) > 0:
		return slices.Concat(common, metadata)[:1]
	}
	return []*format.File{slices.MinFunc(in.Files, byPath)}
}

// findSchema prefers Spark's own, which alone shows which integers are intervals.
func (l *layout) findSchema() (*types.Struct, error) {
	if err := l.root.refusal(); err != nil {
		return nil, err
	}
	if schema, ok := parseSchemaJSON(l.sparkSchema); ok {
		return schema, nil
	}
	return l.root.typ.(*types.Struct), nil
}

func (p *Reader) layouts(ctx context.Context, files []*format.File) ([]*layout, error) {
	layouts := make([]*layout, len(files))
	return layouts, format.ForEachFile(ctx, p.env, files, func(ctx context.Context, i int) (err error) {
		layouts[i], err = plan.Once(ctx, &files[i].Head, func() (*layout, error) { return p.readLayout(ctx, files[i]) })
		return err
	})
}

func (p *Reader) readLayout(ctx context.Context, f *format.File) (*layout, error) {
	tail, err := readTail(ctx, f)
	if err != nil {
		return nil, err
	}
	footer, err := decodeFooter(f, tail)
	if err != nil {
		return nil, err
	}
	shared, err := p.layoutOf(f, footer)
	if err != nil {
		return nil, err
	}
	layout := *shared
	layout.bounds, layout.rows, layout.checked = boundsOf(footer, layout.leaves), footer.rows(), time.Now()
	if f.FS.Remote() || layout.normalized != nil || layout.deep != nil {
		layout.tail = tail
	}
	return &layout, nil
}

// knownLayout is what a footer has been found to mean.
type knownLayout struct {
	mapper schemaMapper
	footer *footer
	layout *layout
}

// latestLayout saves working out the same layout for each of many files, which may be those of as many tables.
var latestLayout atomic.Pointer[knownLayout]

func (p *Reader) layoutOf(f *format.File, decoded *footer) (*layout, error) {
	footer := &footer{Schema: decoded.Schema, Metadata: decoded.Metadata}
	if known := latestLayout.Load(); known != nil && known.mapper == p.mapper && known.footer.sameSchema(footer) {
		return known.layout, nil
	}
	tree, _, err := buildTree(footer.Schema, 0)
	if err != nil {
		return nil, badFooter(f, err)
	}
	mapper := p.mapper
	mapper.path = f.Path
	layout := &layout{normalized: normalizedSchema(tree),
		dates: calendar.ForDates(footer.value, mapper.dates), int96: calendar.ForINT96(footer.value, mapper.int96)}
	for _, column := range tree.children {
		if column.repeats() > maxPlainRepeats {
			layout.deep = append(layout.deep, column.Name)
		}
		layout.leaves = column.numberLeaves(layout.leaves)
		for len(layout.leafColumns) < len(layout.leaves) {
			layout.leafColumns = append(layout.leafColumns, column.Name)
		}
	}
	layout.root = mapper.group(tree)
	layout.schema = sync.OnceValues(layout.findSchema)
	sparkSchema, _ := footer.value(sparkSchemaKey)
	layout.sparkSchema = strings.Clone(sparkSchema)
	var key strings.Builder
	layout.root.signature(&key)
	layout.key = fmt.Sprint(key.String(), layout.dates, layout.int96, len(layout.leaves))
	// A refusal names its file.
	if layout.root.refusal() == nil {
		latestLayout.Store(&knownLayout{p.mapper, footer, layout})
	}
	return layout, nil
}

func (p *Reader) FileSchema() *types.Struct { return p.fields }

// fileRun is files that one call of read_parquet reads.
type fileRun struct {
	layout *layout
	// files are indexes into those of the scan.
	files  []int
	bounds []leafBounds
}

// DuckDB's columns for a row's place in the list of files, and in its file. A file's own column hides one of its name.
const fileIndexColumn, rowIndexColumn = "file_index", "file_row_number"

func (l *layout) hasColumn(name string) bool {
	return slices.ContainsFunc(l.root.parts, func(s *stored) bool { return strings.EqualFold(s.name, name) })
}

// runs groups files by layout. Rows keep the order of the files, unless the layouts alternate too often for one query.
func runs(layouts []*layout, numbered bool) []*fileRun {
	const maxRuns = 100
	var all []*fileRun
	latest := map[string]*fileRun{}
	for i, layout := range layouts {
		run := latest[layout.key]
		if run == nil || run != all[len(all)-1] && len(all) < maxRuns || numbered && layout.hasColumn(fileIndexColumn) {
			run = &fileRun{layout: layout, bounds: make([]leafBounds, len(layout.bounds))}
			all, latest[layout.key] = append(all, run), run
		}
		run.files = append(run.files, i)
		widen(run.bounds, layout.bounds)
	}
	return all
}

func (p *Reader) Scan(ctx context.Context, env table.Env, request format.Request) (ducksql.From, error) {
	if env.AddDamageCheck != nil {
		env.AddDamageCheck(func(ctx context.Context) error { return p.findDamage(ctx, env, request.Files, request.Columns) })
	}
	return p.from(ctx, env, request)
}

func withoutRowIndex(columns []int) []int {
	return slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return column == format.RowIndex })
}

// findDamage reads each file alone, since DuckDB does not say in which one it met a bad page.
func (p *Reader) findDamage(ctx context.Context, env table.Env, files []*format.File, columns []int) error {
	columns = withoutRowIndex(columns)
	q, columnTypes := new(ducksql.Select), make([]types.Type, len(columns))
	for i, column := range columns {
		q.Items, columnTypes[i] = append(q.Items, ducksql.Item{Expr: ducksql.Column(i)}), p.fields.Fields[column].Type
	}
	for _, f := range files {
		var err error
		if q.From, err = p.from(ctx, env, format.Request{Files: []*format.File{f}, Columns: columns}); err != nil {
			return err
		}
		if err := env.Query(ctx, q, columnTypes, func(*vector.Batch) error { return nil }); err != nil {
			problem, _, _ := strings.Cut(cmp.Or(errors.Unwrap(err), err).Error(), "\n")
			return cmp.Or(ctx.Err(), f.Failed(errors.New(problem)))
		}
	}
	return nil
}

func (p *Reader) from(ctx context.Context, env table.Env, request format.Request) (ducksql.From, error) {
	files, columns, numbered := request.Files, request.Columns, request.Numbered
	layouts, err := p.layouts(ctx, files)
	if err != nil {
		return nil, err
	}
	paths, err := p.localPaths(ctx, env, request, layouts)
	if err != nil {
		return nil, err
	}
	for i, path := range paths {
		paths[i] = globEscapes.Replace(path)
		if paths[i] != path && strings.Contains(path, `\`) {
			return nil, sparkerr.Unsupported("the Parquet path %s, which has both a backslash and one of *, ? and [", path)
		}
	}
	union := &ducksql.SetOp{Op: "UNION ALL"}
	for _, run := range runs(layouts, numbered || request.Position) {
		q := &ducksql.Select{From: run.read(paths)}
		c := &conversion{Reader: p, layout: run.layout, path: files[run.files[0]].Path, bounds: run.bounds}
		if p.byID && !run.layout.hasIDs() &&
			!slices.ContainsFunc(p.fields.Fields, func(f types.Field) bool { return IDOf(f).Names != nil }) {
			return nil, files[run.files[0]].Failed(errors.New("its columns have no field IDs, by which the table knows them"))
		}
		for i, column := range columns {
			q.Items = append(q.Items, ducksql.Item{Expr: p.column(c, run.layout, column, request.Paths[i]), As: ducksql.Column(i)})
		}
		if c.err != nil {
			return nil, c.err
		}
		if numbered {
			q.Items = append(q.Items, ducksql.Item{Expr: run.number(), As: ducksql.Column(len(columns))})
		}
		if request.Position {
			q.Items = append(q.Items, ducksql.Item{Expr: run.position(len(files)), As: ducksql.Column(len(q.Items))})
		}
		union.Operands = append(union.Operands, q)
	}
	if len(union.Operands) == 1 {
		return &ducksql.Derived{Query: union.Operands[0]}, nil
	}
	return &ducksql.Derived{Query: union}, nil
}

func (p *Reader) column(c *conversion, layout *layout, column int, path []int) ducksql.Expr {
	switch {
	case column != format.RowIndex:
		// Columns are taken by position, since DuckDB renames those that differ only in case.
		return c.field(layout.root, p.fields.Fields[column], func(i int) ducksql.Expr { return ducksql.Position(i + 1) }, path)
	case layout.hasColumn(rowIndexColumn):
		return c.fail(sparkerr.Unsupported("_metadata of %s, which has a column %s", c.path, rowIndexColumn), types.Long)
	}
	return ducksql.As(ducksql.Ident(rowIndexColumn), types.Long)
}

// globEscapes keeps DuckDB from taking a file's name for a pattern.
var globEscapes = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]")

func (r *fileRun) read(paths []string) ducksql.From {
	own := make([]string, len(r.files))
	for i, f := range r.files {
		own[i] = paths[f]
	}
	read := &ducksql.TableFunc{Name: "read_parquet", Args: []ducksql.Expr{listOf(own)}}
	if slices.ContainsFunc(own, func(path string) bool { return strings.Contains(path, "=") }) {
		read.Options = append(read.Options, ducksql.Option{Name: "hive_partitioning", Value: ducksql.Lit(false)})
	}
	if r.layout.root.hasFloats() {
		// Most writers leave NaN out of a column's maximum, so that x > 5 would skip rows.
		read.Options = append(read.Options, ducksql.Option{Name: "can_have_nan", Value: ducksql.Lit(true)})
	}
	return read
}

// listOf prefers one string, since DuckDB takes about 10 ms to parse and bind a thousand.
func listOf(texts []string) ducksql.Expr {
	const separator = "|"
	if len(texts) == 1 {
		return ducksql.Lit(texts[0])
	}
	if joined := strings.Join(texts, separator); len(texts) > 10 && strings.Count(joined, separator) == len(texts)-1 {
		return ducksql.F("string_split", ducksql.Lit(joined), ducksql.Lit(separator))
	}
	list := make([]ducksql.Expr, len(texts))
	for i, text := range texts {
		list[i] = ducksql.Lit(text)
	}
	return ducksql.F("list_value", list...)
}

// number returns the place of a row's file among those of the scan.
func (r *fileRun) number() ducksql.Expr {
	first, index := ducksql.Lit(r.files[0]), ducksql.As(ducksql.Ident(fileIndexColumn), types.Int)
	if len(r.files) == 1 {
		return first
	}
	if r.files[len(r.files)-1]-r.files[0] == len(r.files)-1 {
		return ducksql.T("$1 + $2", index, first)
	}
	numbers := make([]ducksql.Expr, len(r.files))
	for i, f := range r.files {
		numbers[i] = ducksql.Lit(f)
	}
	return ducksql.T("list_extract($1, $2 + 1)", ducksql.F("list_value", numbers...), index)
}

// position returns a number that grows with a row's place among all the files of the scan.
func (r *fileRun) position(files int) ducksql.Expr {
	var row ducksql.Expr = ducksql.Ident(rowIndexColumn)
	if r.layout.hasColumn(rowIndexColumn) {
		// DuckDB then counts on one thread, in the order of the files.
		row = &ducksql.Aggregate{Name: "row_number", Over: new(ducksql.Window)}
	}
	row = ducksql.As(row, types.Long)
	if files == 1 {
		return row
	}
	return ducksql.T("($1 * $2) | $3", ducksql.As(r.number(), types.Long), ducksql.Lit(int64(1)<<format.PositionBits), row)
}

// ReadsPaths marks a [format.FieldReader].
func (*Reader) ReadsPaths() {}

func (p *Reader) ReadsLike(other format.Reader) bool {
	return p.absent == nil && other.(*Reader).absent == nil
}

const CommonSummary = "_common_metadata"
