package csv

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/detect"
	"github.com/iskra-data/iskra/internal/kernel/csv"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/types"
)

// SampleRecords is how many records decide the separator and the header. Types hold for all.
const SampleRecords = 200

func LoadDefaults(env table.Env, given format.Options) format.Options {
	o := format.Options{"escape": `"`, "multiline": "true", "ignoreleadingwhitespace": "true", "ignoretrailingwhitespace": "true",
		"unescapedquotehandling": "RAISE_ERROR"}
	if !given.Has("multiLine") {
		// Which records are malformed must not depend on the multiLine that Load arrives at.
		o["columnpruning"] = conf.CSVColumnPruning.TextIn(env.Conf)
	}
	maps.Copy(o, given)
	return o
}

// load reads CSV as people save it. The user's options settle what they name.
func load(ctx context.Context, env table.Env, in *format.Input) (format.Reader, error) {
	o := LoadDefaults(env, in.Options)
	sampled := in.Files[0]
	if !o.Has("encoding") && !o.Has("charset") && format.HasWideBOM(ctx, sampled) {
		o["encoding"] = "UTF-16"
	}
	if err := DetectDialect(ctx, env, sampled, o); err != nil {
		return nil, err
	}
	c, err := NewReader(ctx, env, in, o, true)
	if err != nil {
		return nil, err
	}
	schema := c.HeaderSchema()
	given, err := in.GivenTypes(env.Conf.Names, schema)
	if err != nil {
		return nil, err
	} else if in.Schema == nil && o.Has("inferSchema") && !c.Dialect.InferSchema {
		for i, t := range given {
			schema.Fields[i].Type = t
		}
		return c, c.useSchema(schema)
	}
	normalizer, err := detect.NewNormalizer(c.Dialect, o)
	if err != nil {
		return nil, err
	}
	var places []int
	if in.Schema != nil {
		places = c.PlacesOf(in.Schema)
	}
	found, err := c.SurveyAll(ctx, in, WithoutSpellings(o), normalizer, normalizer.Surveys(len(schema.Fields), in.Schema, places, given))
	if err != nil {
		return nil, err
	}
	spellings, err := normalizer.Settle(found, schema, c.firstPath)
	if err != nil {
		return nil, err
	}
	for i, t := range given {
		schema.Fields[i].Type = t
	}
	if err := c.useSchema(cmp.Or(in.Schema, schema)); err != nil {
		return nil, err
	}
	for i := range c.columns {
		column := &c.columns[i]
		if places != nil {
			column.Field = places[i]
		}
		if 0 <= column.Field && column.Field < len(spellings) {
			column.Respell, column.KeepsUsual = spellings[column.Field], normalizer.KeepsUsual(found[column.Field])
		}
	}
	if places != nil && c.MatchesByName(in.Schema) {
		c.width = len(schema.Fields)
	}
	return c, nil
}

// WithoutSpellings returns the options for reading what the normalizer has rewritten in the usual way.
func WithoutSpellings(o format.Options) format.Options {
	plain := maps.Clone(o)
	delete(plain, "dateformat")
	delete(plain, "timestampformat")
	delete(plain, "locale")
	return plain
}

// MatchesByName reports whether the header names every column of a schema, which then need not be in its order.
func (c *Reader) MatchesByName(schema *types.Struct) bool {
	header := c.HeaderSchema().Fields
	return c.Dialect.Header && !c.positional && !slices.ContainsFunc(schema.Fields, func(f types.Field) bool {
		return f.Name != c.Dialect.CorruptColumn && c.env.Conf.FieldIndex(header, f.Name) < 0
	})
}

// PlacesOf returns the field of a record for each column of a schema.
func (c *Reader) PlacesOf(schema *types.Struct) []int {
	header, byName := c.HeaderSchema().Fields, c.MatchesByName(schema)
	places, next := make([]int, len(schema.Fields)), 0
	for i, f := range schema.Fields {
		switch {
		case f.Name == c.Dialect.CorruptColumn:
			places[i] = csv.Corrupt
		case byName:
			places[i] = c.env.Conf.FieldIndex(header, f.Name)
		default:
			places[i], next = next, next+1
		}
	}
	return places
}

func UsualSeparator(name string) string {
	return cmp.Or(map[string]string{".tsv": "\t", ".tab": "\t", ".psv": "|"}[format.Extension(name)], ",")
}

// DetectDialect sets the options sep and header, where the user has not.
func DetectDialect(ctx context.Context, env table.Env, f *format.File, o format.Options) error {
	usual := UsualSeparator(f.Path)
	// Commas come last, since they also occur in numbers and sentences.
	candidates := []string{"\t", ";", "|", ","}
	if o.Has("sep") || o.Has("delimiter") {
		usual, candidates = cmp.Or(o.Get("sep"), o.Get("delimiter")), nil
	}
	sampleWith := func(sep string) ([]detect.Row, error) {
		o["sep"] = sep
		c, err := NewReader(ctx, env, &format.Input{}, o, true)
		if err != nil {
			return nil, err
		}
		return c.NewRecords().Sample(ctx, f, SampleRecords)
	}
	sep, best := usual, 0
	for _, candidate := range candidates {
		sample, err := sampleWith(candidate)
		if err != nil {
			return err
		}
		if len(sample) > 0 && sample[0].Record == "sep="+candidate {
			sep = candidate
			break
		}
		if width, rows := detect.UsualWidth(sample); width > 1 && rows > best && (2*rows > len(sample) || detect.TitleRows(sample) > 0) {
			sep, best = candidate, rows
		}
	}
	sample, err := sampleWith(sep)
	if err != nil || o.Has("header") {
		return err
	}
	o["header"], err = detect.HasHeader(f.Path, sample[detect.TitleRows(sample):])
	return err
}

func isBlankRow(record string, dialect *csv.Options) bool {
	for i := range len(record) {
		if c := record[i]; c > ' ' && strings.IndexByte(dialect.Sep, c) < 0 {
			return false
		}
	}
	return true
}

// untidyHead finds the header below any title, and leaves out the empty columns that a spreadsheet adds at the right.
func (r *recordReader) untidyHead(ctx context.Context, f *format.File) (*detect.Row, error) {
	sample, err := r.Sample(ctx, f, SampleRecords)
	if len(sample) == 0 {
		return new(detect.Row), err
	}
	var body int64
	if strings.HasPrefix(sample[0].Record, "sep=") && len(sample) > 1 {
		body, sample = sample[0].Body, sample[1:]
	}
	if r.table.Dialect.Header {
		sample = sample[detect.TitleRows(sample):]
		body = sample[0].Body
	}
	head := detect.Row{Record: sample[0].Record, Fields: sample[0].Fields, Body: body}
	if r.table.Dialect.Header && detect.StartsWithUnits(sample[1:]) {
		head.Units = sample[1].Record
		if r.table.summaries == detect.SkipSummaries {
			head.Body = sample[1].Body
		}
	}
	for last := len(head.Fields) - 1; last > 0; last-- {
		if slices.ContainsFunc(sample, func(row detect.Row) bool {
			return last < len(row.Fields) && row.Fields[last] != r.table.Dialect.Null
		}) {
			break
		}
		head.Fields = head.Fields[:last]
	}
	return &head, err
}

// SurveyAll adds every value to the blank surveys, and leaves c with the dialect that reads them. It first tries
// what is usual and quickest: one record on each line, and a quote written twice.
func (c *Reader) SurveyAll(
	ctx context.Context, in *format.Input, o format.Options, s *detect.Normalizer, blank []detect.Survey,
) ([]detect.Survey, error) {
	type attempt struct{ multiLine, escape string }
	var attempts []attempt
	for _, a := range []attempt{{"false", `"`}, {"true", `"`}, {"false", `\`}, {"true", `\`}} {
		a = attempt{cmp.Or(in.Options.Get("multiLine"), a.multiLine), cmp.Or(in.Options.Get("escape"), a.escape)}
		if !slices.Contains(attempts, a) {
			attempts = append(attempts, a)
		}
	}
	// If none fits, the scan is to report the fault as the usual dialect sees it.
	attempts = append(attempts, attempt{cmp.Or(in.Options.Get("multiLine"), "true"), attempts[0].escape})
	for _, f := range in.Files {
		if head, err := c.NewRecords().head(ctx, f); err != nil {
			return nil, err
		} else if head.Units != "" && c.summaries == "" {
			return nil, detect.SummaryRow(f.Path, "units", head.Units)
		}
	}
	format.KeepInflated(c.env, in.Files)
	for i := 0; ; i++ {
		o["multiline"], o["escape"] = attempts[i].multiLine, attempts[i].escape
		next, err := NewReader(ctx, c.env, in, o, true)
		if err != nil {
			return nil, err
		}
		*c = *next
		found, fits, err := c.survey(ctx, in.Files, s, blank, i == len(attempts)-1)
		if fits || err != nil {
			return found, err
		}
	}
}

// survey returns what each column holds. Unless it is to go on regardless, it stops at a quote that does not fit the dialect.
func (c *Reader) survey(
	ctx context.Context, files []*format.File, s *detect.Normalizer, blank []detect.Survey, regardless bool,
) (found []detect.Survey, fits bool, err error) {
	pieces, width := c.Pieces(files, !c.Dialect.MultiLine), len(blank)
	parts := make([][]detect.Survey, len(pieces))
	// totals has the last record of each piece that has any, where that is a row of totals.
	totals := make([]*string, len(pieces))
	var misfit atomic.Bool
	err = table.InParallel(ctx, c.env, len(pieces), func(ctx context.Context) func(int) error {
		r, buf := c.newBlockReader(width), make([]byte, 0, 64)
		return func(i int) error {
			if misfit.Load() {
				return nil
			}
			part := slices.Clone(blank)
			parts[i] = part
			var last string
			return r.each(ctx, pieces[i], func(b *csv.Block) bool {
				last, totals[i] = "", &last
				for j := range part {
					if !part[j].IsText() {
						s.AddBlock(&part[j], b, r.placeOf(j), buf)
					}
				}
				return !misfit.Load()
			}, func(fields []string) bool {
				if !regardless && !r.splitter.WellQuoted() {
					misfit.Store(true)
					return false
				}
				last, totals[i] = r.totals, &last
				for j, field := range fields[:min(width, len(fields))] {
					if !part[j].IsText() && field != c.Dialect.Null {
						s.Add(&part[j], field, buf)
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
		if totals[i] != nil && p.Index != ended {
			ended = p.Index
			if *totals[i] != "" && c.summaries == "" {
				return nil, false, detect.SummaryRow(p.Path, "totals", *totals[i])
			}
		}
	}
	for _, part := range parts[1:] {
		for j := range part {
			parts[0][j].Merge(part[j])
		}
	}
	return parts[0], true, nil
}
