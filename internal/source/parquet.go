package source

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/iskra-data/iskra/internal/ducksql"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// parquetFiles has DuckDB read a table of Parquet files. DuckDB is only ever given files of one
// layout together, since it would cast the columns of others without a word.
type parquetFiles struct {
	env    Env
	mapper schemaMapper
	fields *types.Struct
}

// parquetLayout is the columns of a file.
type parquetLayout struct {
	root *stored
	// sparkSchema is the JSON that Spark left in the footer, if any.
	sparkSchema string
	julian      bool
	// schema returns the columns as Spark reads them.
	schema func() (*types.Struct, error)
	// key is the same for files that can be read together.
	key string
	// tail is the end of a remote file, from its footer or earlier.
	tail []byte
	// checked is when the footer was read, which showed the file to be as it was listed.
	checked time.Time
	// magnitudes keeps what readMagnitudes found.
	magnitudes *plan.Pin
}

func openParquet(ctx context.Context, env Env, in *input) (reader, error) {
	for _, name := range []string{"datetimeRebaseMode", "int96RebaseMode"} {
		if err := checkCalendar(name, in.options.orSetting(name, env, "spark.sql.parquet."+name+"InRead")); err != nil {
			return nil, err
		}
	}
	for _, key := range []string{"spark.sql.parquet.binaryAsString", "spark.sql.parquet.int96TimestampConversion", "spark.sql.parquet.fieldId.read.enabled"} {
		if settingIs(env, key, true) {
			return nil, sparkerr.Unsupported("the setting %s", key)
		}
	}
	p := &parquetFiles{env: env, fields: in.schema, mapper: schemaMapper{
		inferNTZ:      !settingIs(env, "spark.sql.parquet.inferTimestampNTZ.enabled", false),
		nanosAsLong:   settingIs(env, nanosAsLong, true),
		nanosAsMicros: in.detect,
	}}
	merge, err := flag("mergeSchema", in.options.orSetting("mergeSchema", env, "spark.sql.parquet.mergeSchema"))
	if err != nil || p.fields != nil {
		return p, err
	}
	files := in.files
	if !merge && (!in.detect || in.options.has("mergeSchema")) {
		files = []*file{slices.MinFunc(files, func(a, b *file) int { return strings.Compare(a.Path, b.Path) })}
	}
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
		} else if p.fields, err = mergeFields(env, p.fields, schema); err != nil {
			return nil, cannotMerge(files[i], err)
		}
	}
	return p, nil
}

func cannotMerge(f *file, err error) error {
	return sparkerr.New("CANNOT_MERGE_SCHEMAS", "%s does not fit the files before it: the column %v. Give a schema with the wider type.", f.Path, err)
}

// findSchema prefers Spark's own, which alone shows which integers are intervals.
func (l *parquetLayout) findSchema() (*types.Struct, error) {
	if err := l.root.refusal(); err != nil {
		return nil, err
	}
	if schema, ok := parseSchemaJSON(l.sparkSchema); ok {
		return schema, nil
	}
	return l.root.typ.(*types.Struct), nil
}

func (p *parquetFiles) layouts(ctx context.Context, files []*file) ([]*parquetLayout, error) {
	layouts := make([]*parquetLayout, len(files))
	return layouts, forEachFile(ctx, p.env, files, func(ctx context.Context, i int) (err error) {
		layouts[i], err = plan.Once(ctx, &files[i].head, func() (*parquetLayout, error) { return p.readLayout(ctx, files[i]) })
		return err
	})
}

func (p *parquetFiles) readLayout(ctx context.Context, f *file) (*parquetLayout, error) {
	tail, err := readTail(ctx, f)
	if err != nil {
		return nil, err
	}
	footer := new(footer)
	if err := decodeFooter(f, tail, footer); err != nil {
		return nil, err
	} else if len(footer.Schema) == 0 {
		return nil, badFooter(f, errCorruptFooter)
	}
	shared, err := p.layoutOf(f, footer)
	if err != nil {
		return nil, err
	}
	layout := *shared
	layout.magnitudes = new(plan.Pin)
	if layout.checked = time.Now(); f.fs.Remote() {
		layout.tail = tail
	}
	return &layout, nil
}

// knownLayout is what a footer has been found to mean.
type knownLayout struct {
	mapper schemaMapper
	footer *footer
	layout *parquetLayout
}

// latestLayout saves working out the same layout for each of many files, which may be those of as many tables.
var latestLayout atomic.Pointer[knownLayout]

func (p *parquetFiles) layoutOf(f *file, footer *footer) (*parquetLayout, error) {
	if known := latestLayout.Load(); known != nil && known.mapper == p.mapper && known.footer.equal(footer) {
		return known.layout, nil
	}
	tree, _, err := buildTree(footer.Schema, 0)
	if err != nil {
		return nil, badFooter(f, err)
	}
	mapper := p.mapper
	mapper.path = f.Path
	layout := &parquetLayout{root: mapper.group(tree), julian: footer.julian()}
	layout.schema = sync.OnceValues(layout.findSchema)
	sparkSchema, _ := footer.value(sparkSchemaKey)
	layout.sparkSchema = strings.Clone(sparkSchema)
	var key strings.Builder
	layout.root.signature(&key)
	layout.key = key.String() + strconv.FormatBool(layout.julian)
	// A refusal names its file.
	if layout.root.refusal() == nil {
		latestLayout.Store(&knownLayout{p.mapper, footer, layout})
	}
	return layout, nil
}

func (p *parquetFiles) schema() *types.Struct { return p.fields }

// parquetRun is files that one call of read_parquet reads.
type parquetRun struct {
	layout *parquetLayout
	// files are indexes into those of the scan.
	files []int
}

// fileIndexColumn is DuckDB's column for a row's place in the list of files. A file's own column of that name hides it.
const fileIndexColumn = "file_index"

// runs groups files by layout. Rows keep the order of the files, unless the layouts alternate too often for one query.
func runs(layouts []*parquetLayout, numbered bool) []*parquetRun {
	const maxRuns = 100
	var all []*parquetRun
	latest := map[string]*parquetRun{}
	for i, layout := range layouts {
		run := latest[layout.key]
		if run == nil || run != all[len(all)-1] && len(all) < maxRuns ||
			numbered && slices.ContainsFunc(layout.root.parts, func(s *stored) bool { return strings.EqualFold(s.name, fileIndexColumn) }) {
			run = &parquetRun{layout: layout}
			all, latest[layout.key] = append(all, run), run
		}
		run.files = append(run.files, i)
	}
	return all
}

func (p *parquetFiles) scan(ctx context.Context, env Env, files []*file, columns []int, numbered bool) (ducksql.From, error) {
	if env.Suspect != nil {
		env.Suspect(func(ctx context.Context) error { return p.findDamage(ctx, env, files, columns) })
	}
	return p.from(ctx, env, files, columns, numbered)
}

// findDamage reads each file alone, since DuckDB does not say in which one it met a bad page.
func (p *parquetFiles) findDamage(ctx context.Context, env Env, files []*file, columns []int) error {
	q, columnTypes := new(ducksql.Select), make([]types.Type, len(columns))
	for i, column := range columns {
		q.Items, columnTypes[i] = append(q.Items, ducksql.Item{Expr: ducksql.Column(i)}), p.fields.Fields[column].Type
	}
	for _, f := range files {
		var err error
		if q.From, err = p.from(ctx, env, []*file{f}, columns, false); err != nil {
			return err
		}
		if err := env.Query(ctx, q, columnTypes, func(*vector.Batch) error { return nil }); err != nil {
			problem, _, _ := strings.Cut(cmp.Or(errors.Unwrap(err), err).Error(), "\n")
			return cmp.Or(ctx.Err(), f.failed(errors.New(problem)))
		}
	}
	return nil
}

func (p *parquetFiles) from(ctx context.Context, env Env, files []*file, columns []int, numbered bool) (ducksql.From, error) {
	layouts, err := p.layouts(ctx, files)
	if err != nil {
		return nil, err
	}
	paths, err := p.localPaths(ctx, env, files, layouts, columns)
	if err != nil {
		return nil, err
	}
	for i, path := range paths {
		if paths[i] = globEscapes.Replace(path); paths[i] != path && strings.Contains(path, `\`) {
			return nil, sparkerr.Unsupported("the Parquet path %s, which has both a backslash and one of *, ? and [", path)
		}
	}
	union := &ducksql.SetOp{Op: "UNION ALL"}
	for _, run := range runs(layouts, numbered) {
		q, c := &ducksql.Select{From: run.read(paths)}, &conversion{env: p.env, path: files[run.files[0]].Path, julian: run.layout.julian}
		for i, column := range columns {
			// Columns are taken by position, since DuckDB renames those that differ only in case.
			e := c.field(run.layout.root, p.fields.Fields[column], func(i int) ducksql.Expr { return ducksql.Position(i + 1) })
			q.Items = append(q.Items, ducksql.Item{Expr: e, As: ducksql.Column(i)})
		}
		if c.err != nil {
			return nil, c.err
		}
		if numbered {
			q.Items = append(q.Items, ducksql.Item{Expr: run.number(), As: ducksql.Column(len(columns))})
		}
		union.Operands = append(union.Operands, q)
	}
	if len(union.Operands) == 1 {
		return &ducksql.Derived{Query: union.Operands[0]}, nil
	}
	return &ducksql.Derived{Query: union}, nil
}

// globEscapes keeps DuckDB from taking a file's name for a pattern.
var globEscapes = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]")

func (r *parquetRun) read(paths []string) ducksql.From {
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
func (r *parquetRun) number() ducksql.Expr {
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
