package source

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/iskra-data/iskra/internal/kernel/csv"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// sampleRecords is how many records decide the separator and the header. Types hold for all.
const sampleRecords = 200

func loadDefaults(given options) options {
	o := options{"escape": `"`, "multiline": "true", "ignoreleadingwhitespace": "true", "ignoretrailingwhitespace": "true",
		"unescapedquotehandling": "RAISE_ERROR"}
	maps.Copy(o, given)
	return o
}

// loadCSV reads CSV as people save it. The user's options settle what they name.
func loadCSV(ctx context.Context, env Env, in *input) (reader, error) {
	o := loadDefaults(in.options)
	sampled := in.files[0]
	if !o.has("encoding") && !o.has("charset") && hasWideBOM(ctx, sampled) {
		o["encoding"] = "UTF-16"
	}
	if err := detectDialect(ctx, env, sampled, o); err != nil {
		return nil, err
	}
	c, err := newCSVFiles(ctx, env, in, o, true)
	if err != nil {
		return nil, err
	}
	schema := c.headerSchema()
	if in.schema == nil && o.has("inferSchema") && !c.dialect.InferSchema {
		return c, c.useSchema(schema)
	}
	speller, err := newSpeller(c.dialect, o)
	if err != nil {
		return nil, err
	}
	var places []int
	if in.schema != nil {
		places = c.placesOf(in.schema)
	}
	found, err := c.surveyAll(ctx, in, withoutSpellings(o), speller, speller.surveys(len(schema.Fields), in.schema, places))
	if err != nil {
		return nil, err
	}
	spellings, err := speller.settle(found, schema, c.firstPath)
	if err != nil {
		return nil, err
	}
	if err := c.useSchema(cmp.Or(in.schema, schema)); err != nil {
		return nil, err
	}
	for i := range c.columns {
		column := &c.columns[i]
		if places != nil {
			column.Field = places[i]
		}
		if 0 <= column.Field && column.Field < len(spellings) {
			column.Respell = spellings[column.Field]
		}
	}
	if places != nil && c.matchesByName(in.schema) {
		c.width = len(schema.Fields)
	}
	return c, nil
}

// withoutSpellings returns the options for reading what the speller has rewritten in the usual way.
func withoutSpellings(o options) options {
	plain := maps.Clone(o)
	delete(plain, "dateformat")
	delete(plain, "timestampformat")
	delete(plain, "locale")
	return plain
}

// matchesByName reports whether the header names every column of a schema, which then need not be in its order.
func (c *csvFiles) matchesByName(schema *types.Struct) bool {
	header := c.headerSchema().Fields
	return c.dialect.Header && !c.positional && !slices.ContainsFunc(schema.Fields, func(f types.Field) bool {
		return f.Name != c.dialect.CorruptColumn && fieldIndex(c.env, header, f.Name) < 0
	})
}

// placesOf returns the field of a record for each column of a schema.
func (c *csvFiles) placesOf(schema *types.Struct) []int {
	header, byName := c.headerSchema().Fields, c.matchesByName(schema)
	places, next := make([]int, len(schema.Fields)), 0
	for i, f := range schema.Fields {
		switch {
		case f.Name == c.dialect.CorruptColumn:
			places[i] = csv.Corrupt
		case byName:
			places[i] = fieldIndex(c.env, header, f.Name)
		default:
			places[i], next = next, next+1
		}
	}
	return places
}

func hasWideBOM(ctx context.Context, f *file) bool {
	r, done, err := f.open(ctx, 0, nil)
	if err != nil {
		return false
	}
	defer done()
	start, _ := io.ReadAll(io.LimitReader(r, 2))
	return bytes.Equal(start, []byte{0xff, 0xfe}) || bytes.Equal(start, []byte{0xfe, 0xff})
}

func usualSeparator(name string) string {
	return cmp.Or(map[string]string{".tsv": "\t", ".tab": "\t", ".psv": "|"}[extension(name)], ",")
}

// detectDialect sets the options sep and header, where the user has not.
func detectDialect(ctx context.Context, env Env, f *file, o options) error {
	usual := usualSeparator(f.Path)
	// Commas come last, since they also occur in numbers and sentences.
	candidates := []string{"\t", ";", "|", ","}
	if o.has("sep") || o.has("delimiter") {
		usual, candidates = cmp.Or(o.get("sep"), o.get("delimiter")), nil
	}
	sampleWith := func(sep string) ([]csvHead, error) {
		o["sep"] = sep
		c, err := newCSVFiles(ctx, env, &input{}, o, true)
		if err != nil {
			return nil, err
		}
		return c.newRecords().sample(ctx, f, sampleRecords)
	}
	sep, best := usual, 0
	for _, candidate := range candidates {
		sample, err := sampleWith(candidate)
		if err != nil {
			return err
		}
		if len(sample) > 0 && sample[0].record == "sep="+candidate {
			sep = candidate
			break
		}
		if width, rows := usualWidth(sample); width > 1 && rows > best && (2*rows > len(sample) || titleRows(sample) > 0) {
			sep, best = candidate, rows
		}
	}
	sample, err := sampleWith(sep)
	if err != nil || o.has("header") {
		return err
	}
	o["header"], err = detectHeader(f, sample[titleRows(sample):])
	return err
}

// usualWidth returns the commonest number of fields, and how many records have it.
func usualWidth(sample []csvHead) (width, rows int) {
	counts := map[int]int{}
	for _, row := range sample {
		n := len(row.fields)
		if counts[n]++; counts[n] > rows || counts[n] == rows && n > width {
			width, rows = n, counts[n]
		}
	}
	return width, rows
}

func isBlankRow(record string, dialect *csv.Options) bool {
	for i := range len(record) {
		if c := record[i]; c > ' ' && strings.IndexByte(dialect.Sep, c) < 0 {
			return false
		}
	}
	return true
}

func filled(fields []string) (n int) {
	for _, field := range fields {
		if field != "" {
			n++
		}
	}
	return n
}

// titleRows returns how many rows lie above the header. Only sparse rows count, and only where a
// full row of names follows them, so that no row of data is taken for a title.
func titleRows(sample []csvHead) int {
	width, _ := usualWidth(sample)
	for i, row := range sample {
		n := filled(row.fields)
		// A row of names above the first values shows that a row with gaps is a heading over them.
		namesFollow := 2*n <= width && i+2 < len(sample) && len(sample[i+1].fields) == width && slices.ContainsFunc(sample[i+2].fields, isValue) &&
			!slices.ContainsFunc(sample[i+1].fields, func(name string) bool { return isNullWord(name) || isValue(name) })
		alone := n == 1 && row.fields[0] != "" && (width > 2 || width > len(row.fields))
		if alone || namesFollow || len(row.fields) < width && 2*n <= width || strings.HasPrefix(row.record, "sep=") {
			continue
		}
		if slices.ContainsFunc(row.fields, func(name string) bool { return isValue(name) && !isYear(name) }) {
			break
		}
		return i
	}
	if len(sample) > 0 && len(sample[0].record) == len("sep=;") && strings.HasPrefix(sample[0].record, "sep=") {
		return 1
	}
	return 0
}

func isYear(text string) bool {
	n, ok := csv.ParseInt(text)
	return ok && 1800 <= n && n <= 2200
}

// detectHeader returns "false" if the first row has values wherever the rest has numbers or dates.
func detectHeader(f *file, sample []csvHead) (string, error) {
	if len(sample) == 0 {
		return "true", nil
	}
	values, years := 0, 0
	for i, cell := range sample[0].fields {
		typed, text := len(sample) == 1 && isValue(cell), false
		for _, row := range sample[1:] {
			if i < len(row.fields) && row.fields[i] != "" && !isNullWord(row.fields[i]) {
				value := isValue(row.fields[i])
				typed, text = typed || value, text || !value
			}
		}
		switch {
		case !typed || text || cell == "" || isNullWord(cell):
		case !isValue(cell):
			return "true", nil
		case isYear(cell) && !slices.ContainsFunc(sample[1:], func(row csvHead) bool { return i < len(row.fields) && isYear(row.fields[i]) }):
			years++
		default:
			values++
		}
	}
	if years > 0 && values == 0 {
		return "", ambiguous("The first row of %s, %.100q, could be names or values. Set the option header to true or false.", f.Path, sample[0].record)
	}
	if values > 0 {
		return "false", nil
	}
	return "true", nil
}

func ambiguous(format string, args ...any) error {
	return sparkerr.New("UNABLE_TO_INFER_SCHEMA", format, args...)
}

// untidyHead finds the header below any title, and leaves out the empty columns that a spreadsheet adds at the right.
func (r *csvRecords) untidyHead(ctx context.Context, f *file) (*csvHead, error) {
	sample, err := r.sample(ctx, f, sampleRecords)
	if len(sample) == 0 {
		return new(csvHead), err
	}
	var body int64
	if strings.HasPrefix(sample[0].record, "sep=") && len(sample) > 1 {
		body, sample = sample[0].body, sample[1:]
	}
	if r.table.dialect.Header {
		sample = sample[titleRows(sample):]
		body = sample[0].body
	}
	head := csvHead{record: sample[0].record, fields: sample[0].fields, body: body}
	if r.table.dialect.Header && startsWithUnits(sample[1:]) {
		if head.units = sample[1].record; r.table.summaries == skipSummaries {
			head.body = sample[1].body
		}
	}
	for last := len(head.fields) - 1; last > 0; last-- {
		if slices.ContainsFunc(sample, func(row csvHead) bool { return last < len(row.fields) && row.fields[last] != r.table.dialect.Null }) {
			break
		}
		head.fields = head.fields[:last]
	}
	return &head, err
}

// surveyAll adds every value to the blank surveys, and leaves c with the dialect that reads them. It first tries
// what is usual and quickest: one record on each line, and a quote written twice.
func (c *csvFiles) surveyAll(ctx context.Context, in *input, o options, s *speller, blank []survey) ([]survey, error) {
	type attempt struct{ multiLine, escape string }
	var attempts []attempt
	for _, a := range []attempt{{"false", `"`}, {"true", `"`}, {"false", `\`}, {"true", `\`}} {
		a = attempt{cmp.Or(in.options.get("multiLine"), a.multiLine), cmp.Or(in.options.get("escape"), a.escape)}
		if !slices.Contains(attempts, a) {
			attempts = append(attempts, a)
		}
	}
	// If none fits, the scan is to report the fault as the usual dialect sees it.
	attempts = append(attempts, attempt{cmp.Or(in.options.get("multiLine"), "true"), attempts[0].escape})
	for _, f := range in.files {
		if head, err := c.newRecords().head(ctx, f); err != nil {
			return nil, err
		} else if head.units != "" && c.summaries == "" {
			return nil, summaryRow(f, "units", head.units)
		}
	}
	for i := 0; ; i++ {
		o["multiline"], o["escape"] = attempts[i].multiLine, attempts[i].escape
		next, err := newCSVFiles(ctx, c.env, in, o, true)
		if err != nil {
			return nil, err
		}
		*c = *next
		found, fits, err := c.survey(ctx, in.files, s, blank, i == len(attempts)-1)
		if fits || err != nil {
			return found, err
		}
	}
}

// survey returns what each column holds. Unless it is to go on regardless, it stops at a quote that does not fit the dialect.
func (c *csvFiles) survey(ctx context.Context, files []*file, s *speller, blank []survey, regardless bool) (found []survey, fits bool, err error) {
	pieces, width := c.pieces(files, !c.dialect.MultiLine), len(blank)
	parts := make([][]survey, len(pieces))
	// totals has the last record of each piece that has any, where that is a row of totals.
	totals := make([]*string, len(pieces))
	var misfit atomic.Bool
	err = inParallel(ctx, c.env, len(pieces), func(ctx context.Context) func(int) error {
		r, buf := c.newRecords(), make([]byte, 0, 64)
		return func(i int) error {
			if misfit.Load() {
				return nil
			}
			part := slices.Clone(blank)
			parts[i] = part
			var last string
			return r.each(ctx, pieces[i], func(fields []string) bool {
				if !regardless && !r.splitter.WellQuoted() {
					misfit.Store(true)
					return false
				}
				if last = r.totals; totals[i] == nil {
					totals[i] = &last
				}
				for j, field := range fields[:min(width, len(fields))] {
					if !part[j].isText() && field != c.dialect.Null {
						s.add(&part[j], field, buf)
					}
				}
				return true
			})
		}
	})
	if err != nil || misfit.Load() {
		return nil, false, err
	}
	ended := -1
	for i, p := range slices.Backward(pieces) {
		if totals[i] != nil && p.index != ended {
			if ended = p.index; *totals[i] != "" && c.summaries == "" {
				return nil, false, summaryRow(p.file, "totals", *totals[i])
			}
		}
	}
	for _, part := range parts[1:] {
		for j := range part {
			parts[0][j].merge(part[j])
		}
	}
	return parts[0], true, nil
}
