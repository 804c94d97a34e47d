package source

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel/csv"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// ModeSetting is the setting that gives the option mode its default.
const ModeSetting = "spark.iskra.read.mode"

const readOnHint = " To read on, set the option mode to PERMISSIVE, which gives nulls, or to DROPMALFORMED."

// csvFiles reads a table of CSV files.
type csvFiles struct {
	lineFormat
	env     Env
	dialect *csv.Options
	// untidy allows a title above the header, and rows of nothing but separators.
	untidy bool
	// summaries is the option summaryRows, which applies where untidy is set.
	summaries string
	// positional says that the user has asked for headers not to be compared.
	positional bool
	// first is the start of the first file that is not empty, at firstPath.
	first     *csvHead
	firstPath string
	fields    *types.Struct
	columns   []csv.Column
	width     int
}

// csvHead is the start of a file.
type csvHead struct {
	// record is the header, or else the first record, and fields its fields. An empty file has none.
	record string
	fields []string
	// body is where the records of data start.
	body int64
	// units is the first of those records, if it seems to hold units.
	units string
}

func openCSV(ctx context.Context, env Env, in *input) (reader, error) {
	if in.detect && len(in.files) > 0 {
		return loadCSV(ctx, env, in)
	}
	c, err := newCSVFiles(ctx, env, in, in.options, false)
	if err != nil {
		return nil, err
	}
	if in.schema != nil {
		return c, c.useSchema(in.schema)
	}
	schema := c.headerSchema()
	if c.dialect.InferSchema {
		if err := c.infer(ctx, in.files, schema); err != nil {
			return nil, err
		}
	}
	return c, c.useSchema(schema)
}

func newCSVFiles(ctx context.Context, env Env, in *input, o options, untidy bool) (*csvFiles, error) {
	dialect, err := csv.ParseOptions(o, env.Conf)
	if err != nil {
		return nil, err
	}
	if dialect.Mode, err = record.ParseMode(o.orSetting("mode", env, ModeSetting)); err != nil {
		return nil, err
	}
	if in.schema == nil {
		// A header may have any name; no string is this one.
		dialect.CorruptColumn = "\xff"
	}
	c := &csvFiles{env: env, dialect: dialect, untidy: untidy, first: new(csvHead), positional: o.has("enforceSchema") && !dialect.EnforceNames}
	c.sep, c.summaries = dialect.LineSep, strings.ToLower(o.get("summaryRows"))
	if c.summaries != "" && c.summaries != skipSummaries && c.summaries != keepSummaries {
		return nil, record.InvalidOption("summaryRows", c.summaries, "skip or keep")
	}
	if c.charset, err = charsetNamed(dialect.Encoding); err != nil {
		return nil, err
	}
	r := c.newRecords()
	for _, f := range in.files {
		if c.first, err = r.head(ctx, f); err != nil || c.first.fields != nil {
			c.firstPath = f.Path
			break
		}
	}
	return c, err
}

// headerSchema returns a column of strings for each field of the first record, named as Spark names them.
func (c *csvFiles) headerSchema() *types.Struct {
	uses := map[string]int{}
	for _, name := range c.first.fields {
		uses[foldName(c.env, name)]++
	}
	fields := make([]types.Field, len(c.first.fields))
	for i, name := range c.first.fields {
		if !c.dialect.Header || name == "" || name == c.dialect.Null {
			name = "_c" + strconv.Itoa(i)
		} else if uses[foldName(c.env, name)] > 1 {
			name += strconv.Itoa(i)
		}
		fields[i] = types.Field{Name: name, Type: types.String, Nullable: true}
	}
	return types.StructOf(fields...)
}

func (c *csvFiles) useSchema(schema *types.Struct) (err error) {
	if err := checkCSVTypes(schema); err != nil {
		return err
	}
	c.fields = schema
	if c.columns, c.width, err = csv.Columns(c.dialect, schema); err != nil {
		return err
	}
	var names []string
	for _, column := range c.columns {
		if column.Field != csv.Corrupt {
			names = append(names, column.Name)
		}
	}
	if c.width < len(c.columns) && c.dialect.Mode == record.Unset {
		c.dialect.Mode = record.Permissive
	}
	if c.dialect.Header && c.dialect.EnforceNames && c.first.fields != nil && !c.sameNames(names, c.first.fields) {
		return sparkerr.New("FAILED_READ_FILE.NO_HINT", "The header of %s is %q, but the schema has %q.", c.firstPath, c.first.fields, names)
	}
	return nil
}

func checkCSVTypes(schema *types.Struct) error {
	for _, f := range schema.Fields {
		if coerce.IsNested(f.Type) || f.Type == types.CalendarInterval || f.Type == types.Void {
			return unsupportedType("CSV", f)
		}
	}
	return nil
}

func unsupportedType(format string, f types.Field) error {
	return sparkerr.New("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "%s cannot hold the column `%s` of the type %s.", format, f.Name, types.SQL(f.Type))
}

func (c *csvFiles) sameNames(a, b []string) bool {
	return slices.EqualFunc(a, b, func(a, b string) bool { return foldName(c.env, a) == foldName(c.env, b) })
}

// order returns where a file has each column of the first file, or nil if they are in the same places.
func (c *csvFiles) order(f *file, head *csvHead) ([]int, error) {
	if !c.dialect.Header || c.positional || head.fields == nil || c.sameNames(head.fields, c.first.fields) {
		return nil, nil
	}
	places := map[string]int{}
	for i, name := range head.fields {
		places[foldName(c.env, name)] = i
	}
	var order []int
	for _, name := range c.first.fields {
		if i, ok := places[foldName(c.env, name)]; ok {
			order = append(order, i)
			delete(places, foldName(c.env, name))
		}
	}
	if len(order) != len(head.fields) || len(order) != len(c.first.fields) {
		return nil, sparkerr.New("FAILED_READ_FILE.NO_HINT", "%s has the columns %q, but %s has %q. Read them separately and unite them "+
			"by name, or set the option enforceSchema to true to match columns by position.", c.firstPath, c.first.fields, f.Path, head.fields)
	}
	return order, nil
}

// infer gives the fields of schema the types that hold for every record.
func (c *csvFiles) infer(ctx context.Context, files []*file, schema *types.Struct) error {
	pieces := c.pieces(files, !c.dialect.MultiLine)
	found := make([]*csv.Inferrer, len(pieces))
	var allStrings atomic.Bool
	err := inParallel(ctx, c.env, len(pieces), func(ctx context.Context) func(int) error {
		r := c.newRecords()
		return func(i int) error {
			in := csv.NewInferrer(c.dialect, len(schema.Fields))
			if found[i] = in; allStrings.Load() {
				return nil
			}
			return r.each(ctx, pieces[i], func(fields []string) bool {
				if !in.Add(fields) {
					allStrings.Store(true)
					return false
				}
				return true
			})
		}
	})
	if err != nil {
		return err
	}
	for _, in := range found[1:] {
		found[0].Merge(in)
	}
	for i := range schema.Fields {
		schema.Fields[i].Type = found[0].Type(i)
	}
	return nil
}

func (c *csvFiles) schema() *types.Struct { return c.fields }

func (c *csvFiles) scan(ctx context.Context, _ Env, files []*file, wanted []int, numbered bool) (ducksql.From, error) {
	s := &goScan{name: "csv", numbered: numbered, pieces: c.pieces(files, !c.dialect.MultiLine), rowSize: int64(10*c.width + 1)}
	var columns []csv.Column
	read := map[int]bool{}
	for _, i := range wanted {
		columns, s.types, read[c.columns[i].Field] = append(columns, c.columns[i]), append(s.types, c.columns[i].Type), true
	}
	if len(read) == 1 && read[csv.Corrupt] && c.width > 0 {
		return nil, onlyCorruptColumn(columns[0].Name)
	}
	delete(read, csv.Corrupt)
	// Spark counts a record's fields only if the query needs them all.
	anyWidth := c.dialect.Mode != record.Unset && len(read) < c.width && !settingIs(c.env, "spark.sql.csv.parser.columnPruning.enabled", false)
	s.newReader = func() pieceReader {
		decoder := csv.NewDecoder(c.dialect, columns, c.width)
		decoder.AnyWidth, decoder.Padded = anyWidth, c.dialect.Mode == record.Unset || c.untidy
		return &csvReader{csvRecords: c.newRecords(), decoder: decoder}
	}
	return s.from(ctx), nil
}

func onlyCorruptColumn(name string) error {
	return sparkerr.New("UNSUPPORTED_FEATURE.QUERY_ONLY_CORRUPT_RECORD_COLUMN",
		"Only the columns that a query uses are checked, so it cannot use `%s` alone. Use other columns too, or cache the table first.", name)
}

// csvRecords reads the records of one piece after another.
type csvRecords struct {
	lines    lineReader
	table    *csvFiles
	splitter *csv.Splitter
	// body and order are those of the current file.
	body      int64
	order     []int
	reordered []string
	// totals is the last record that each has passed on, if it is a row of totals.
	totals string
}

func (c *csvFiles) newRecords() *csvRecords {
	return &csvRecords{lines: lineReader{lineFormat: c.lineFormat}, table: c, splitter: csv.NewSplitter(c.dialect)}
}

// head reads the start of a file, once for each table.
func (r *csvRecords) head(ctx context.Context, f *file) (*csvHead, error) {
	return plan.Once(ctx, &f.head, func() (*csvHead, error) {
		if r.table.untidy {
			return r.untidyHead(ctx, f)
		}
		sample, err := r.sample(ctx, f, 1)
		if len(sample) == 0 {
			return new(csvHead), err
		}
		if !r.table.dialect.Header {
			sample[0].body = 0
		}
		return &sample[0], err
	})
}

// sample returns the first n records of a file, each with the place where the next starts as its body.
func (r *csvRecords) sample(ctx context.Context, f *file, n int) (sample []csvHead, err error) {
	defer r.lines.close()
	if err := r.lines.open(ctx, piece{file: f, end: wholeFile}); err != nil {
		return nil, err
	}
	for r.body = 0; len(sample) < n; {
		record, ok := r.next()
		if !ok {
			break
		}
		if !utf8.ValidString(record) {
			return nil, r.lines.notUTF8()
		}
		head := csvHead{record: strings.Clone(record), body: r.lines.position()}
		for _, field := range r.splitter.Split(record) {
			head.fields = append(head.fields, strings.Clone(field))
		}
		sample = append(sample, head)
	}
	return sample, r.lines.err
}

func (r *csvRecords) open(ctx context.Context, p piece) error {
	head, err := r.head(ctx, p.file)
	if err != nil {
		return err
	}
	r.body = head.body
	if r.order, err = r.table.order(p.file, head); err != nil {
		return err
	}
	return r.lines.open(ctx, p)
}

// next returns the next record that is not blank, a comment or above the body.
func (r *csvRecords) next() (string, bool) {
	dialect := r.table.dialect
	for {
		record, ok := r.lines.next()
		if !ok {
			return "", false
		}
		if r.lines.offset < r.body || dialect.Skips(record) || r.table.untidy && isBlankRow(record, dialect) {
			continue
		}
		if r.table.untidy && r.table.summaries == skipSummaries && isTotals(record, dialect.Sep) {
			continue
		}
		if dialect.MultiLine && r.splitter.EndsInQuotes(record, false) {
			return r.restOfRecord(record)
		}
		return record, true
	}
}

// restOfRecord extends a line that ends inside quotes to where its record ends.
func (r *csvRecords) restOfRecord(record string) (string, bool) {
	lines := &r.lines
	for more := true; more; {
		known := int(lines.position() - lines.offset)
		if record, more = lines.advance(); more {
			more = r.splitter.EndsInQuotes(record[known:], true)
		}
	}
	// Where records end in \r\n, Spark reads it as \n inside quotes.
	if lines.sep == "" && int(lines.position()-lines.offset)-len(record) != 1 {
		record = strings.ReplaceAll(record, "\r\n", "\n")
	}
	return record, lines.err == nil
}

// arrange puts the fields of a record in the order of the first file.
func (r *csvRecords) arrange(fields []string) []string {
	if r.order == nil {
		return fields
	}
	r.reordered = append(r.reordered[:0], fields...)
	for len(r.reordered) < len(r.order) && r.table.dialect.Mode != record.Unset {
		r.reordered = append(r.reordered, "")
	}
	if len(r.reordered) >= len(r.order) {
		for i, from := range r.order {
			if r.reordered[i] = r.table.dialect.Null; from < len(fields) {
				r.reordered[i] = fields[from]
			}
		}
	}
	return r.reordered
}

// each passes the fields of a piece's records to visit, until that returns false.
// Like Spark's inference, it leaves out repeats of the header.
func (r *csvRecords) each(ctx context.Context, p piece, visit func(fields []string) bool) error {
	defer r.lines.close()
	if err := r.open(ctx, p); err != nil {
		return err
	}
	for record, ok := r.next(); ok; record, ok = r.next() {
		if r.totals = ""; r.table.untidy && isTotals(record, r.table.dialect.Sep) {
			r.totals = strings.Clone(record)
		}
		if (!r.table.dialect.Header || record != r.table.first.record) && !visit(r.arrange(r.splitter.Split(record))) {
			break
		}
	}
	return r.lines.err
}

// csvReader decodes records into vectors.
type csvReader struct {
	*csvRecords
	decoder *csv.Decoder
}

func (r *csvReader) read(out []*vector.Vector) (int, error) {
	r.decoder.Bind(out)
	mode := r.table.dialect.Mode
	for n := 0; n < vector.MaxRows; {
		text, ok := r.next()
		if !ok {
			r.lines.close()
			return n, r.lines.err
		}
		if !utf8.ValidString(text) {
			return 0, r.lines.notUTF8()
		}
		fields := r.arrange(r.decoder.Split(text))
		if mode == record.DropMalformed && r.decoder.Check(fields, n) != nil {
			continue
		}
		fault := r.decoder.DecodeFields(text, fields, n)
		if fault != nil && mode != record.Permissive || mode == record.Unset && r.decoder.Unclosed() {
			return 0, r.malformed(fault)
		}
		n++
	}
	return vector.MaxRows, nil
}

func (r *csvReader) malformed(fault *csv.Fault) error {
	problem := "a quote is not closed."
	if !r.decoder.Unclosed() {
		problem = fault.Error() + "."
	} else if !r.table.dialect.MultiLine {
		problem += " If values span lines, set the option multiLine to true."
	}
	if r.table.dialect.Mode == record.Unset {
		problem += readOnHint
	}
	return r.lines.errorAt(malformedRecord, problem)
}

func createCSV(env Env, schema *types.Struct, o options) (writer, error) {
	dialect, err := csv.ParseOptions(o, env.Conf)
	if err = cmp.Or(checkCSVTypes(schema), err); err != nil {
		return nil, err
	}
	encoder, err := csv.NewEncoder(dialect, schema)
	if err != nil {
		return nil, err
	}
	w, err := newStreamWriter(env, "."+cmp.Or(o.get("extension"), "csv"), o)
	if strings.ContainsAny(w.extension, `/\`) {
		return nil, record.InvalidOption("extension", o.get("extension"), "letters")
	}
	end := cmp.Or(dialect.LineSep, "\n")
	if dialect.Header {
		w.header = append(encoder.AppendHeader(nil), end...)
	}
	w.bind = func(columns []*vector.Vector) rowAppender {
		own, _ := csv.NewEncoder(dialect, schema) // checked above
		own.Bind(columns)
		return func(buf []byte, row int) ([]byte, error) {
			start := len(buf)
			if buf = own.Append(buf, row); len(buf) == start {
				// Readers pass over an empty line, so the row would be lost.
				buf = append(buf, `""`...)
			}
			return append(buf, end...), nil
		}
	}
	return w, err
}
