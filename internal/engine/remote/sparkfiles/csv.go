package sparkfiles

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/format"
	csvformat "github.com/iskra-data/iskra/internal/format/csv"
	"github.com/iskra-data/iskra/internal/format/detect"
	"github.com/iskra-data/iskra/internal/kernel/csv"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// loadCSV settles the dialect and the types on a sample, and has Spark check them against all rows.
// Spark reads the columns as text, and the plan converts them.
func (r *clusterRead) loadCSV(ctx context.Context) (plan.Relation, error) {
	f, err := r.sample(ctx)
	if err != nil {
		return nil, err
	}
	if format.HasWideBOM(ctx, f) {
		return nil, cannotLoad(f.Path, "it is in UTF-16")
	}
	given := maps.Clone(r.options)
	r.options = csvformat.LoadDefaults(r.env, given)
	if err := csvformat.DetectDialect(ctx, r.env, f, r.options); err != nil {
		return nil, err
	}
	in := &format.Input{Files: []*format.File{f}, Options: given}
	c, err := csvformat.NewReader(ctx, r.env, in, r.options, true)
	if err != nil {
		return nil, err
	}
	head, err := c.NewRecords().Sample(ctx, f, csvformat.SampleRecords)
	switch {
	case err != nil:
		return nil, err
	case len(head) == 0:
		return build.Project(build.Limit(r.text(false), 0)), nil
	case strings.HasPrefix(head[0].Record, "sep=") || c.Dialect.Header && detect.TitleRows(head) > 0:
		return nil, cannotLoad(f.Path, fmt.Sprintf("it cannot pass over the line %.60q above the header", head[0].Record))
	}
	// The sample may end within a record.
	f.Size = head[len(head)-1].Body
	s, err := detect.NewNormalizer(c.Dialect, r.options)
	if err != nil {
		return nil, err
	}
	var places []int
	if r.schema != nil {
		in.Schema = files.WithoutColumns(r.env, r.schema, r.partitions)
		if c, err = csvformat.NewReader(ctx, r.env, in, r.options, true); err != nil {
			return nil, err
		}
		places = c.PlacesOf(in.Schema)
	}
	givenTypes, err := in.GivenTypes(r.env.Conf.Names, c.HeaderSchema())
	if err != nil {
		return nil, err
	}
	plain := csvformat.WithoutSpellings(r.options)
	found, err := c.SurveyAll(ctx, in, plain, s, s.Surveys(len(c.First.Fields), in.Schema, places, givenTypes))
	if err != nil {
		return nil, err
	}
	r.options["multiline"], r.options["escape"] = plain["multiline"], plain["escape"]
	hasBlankRows, err := r.checkLines(ctx, c.Dialect, given)
	if err == nil && c.Dialect.Header && !given.Has("enforceSchema") {
		err = r.checkHeaders(ctx)
	}
	if err != nil {
		return nil, err
	}
	schema, byPosition := c.HeaderSchema(), r.relation("csv")
	rel, columns := r.readAsText(len(head[0].Fields), hasBlankRows)
	if in.Schema == nil && given.Has("inferSchema") && !c.Dialect.InferSchema {
		found = make([]detect.Survey, len(found))
	} else if err := r.completeSurvey(ctx, rel, columns, found, s, schema); err != nil {
		return nil, err
	}
	spares := columns[len(schema.Fields):]
	if in.Schema == nil {
		for i := range schema.Fields {
			places, schema.Fields[i].Type = append(places, i), cmp.Or(givenTypes[i], schema.Fields[i].Type)
		}
	} else {
		named := slices.DeleteFunc(in.Schema.Names(), func(name string) bool { return name == c.Dialect.CorruptColumn })
		reordered := c.MatchesByName(in.Schema) && !c.SameNames(named, schema.Names())
		if !reordered && !hasBlankRows && !slices.ContainsFunc(found, func(c detect.Survey) bool { return c.Has(detect.Untidy) }) {
			return byPosition, nil
		}
		if !c.MatchesByName(in.Schema) && len(places) != len(found) || slices.Contains(places, csv.Corrupt) ||
			c.Dialect.Mode != record.Unset && c.Dialect.Mode != record.FailFast {
			return nil, cannotLoad(f.Path, "it cannot both convert its spellings and keep records that do not fit the schema")
		}
		schema = in.Schema
	}
	var exprs []plan.Expr
	for i, field := range schema.Fields {
		// As in Spark, a partition takes the place of a column of its name.
		if r.env.Conf.FieldIndex(r.partitions, field.Name) < 0 {
			exprs = append(exprs, build.As(r.converted(columns[places[i]], &found[places[i]], field.Type), field.Name))
		} else {
			exprs = append(exprs, build.Column(field.Name))
		}
	}
	for _, p := range r.partitions {
		if r.env.Conf.FieldIndex(schema.Fields, p.Name) < 0 {
			exprs = append(exprs, build.Column(p.Name))
		}
	}
	for _, spare := range spares {
		rel = build.Filter(rel,
			build.SQL("assert_true(? IS NULL, ?) IS NULL", spare, "A row of "+f.Path+" has a value to the right of the last column."))
	}
	return build.Project(rel, exprs...), nil
}

// readAsText returns the records as strings, and their fields.
func (r *clusterRead) readAsText(width int, dropBlankRows bool) (plan.Relation, []plan.Expr) {
	var columns []plan.Expr
	r.schema = new(types.Struct)
	for i := range width {
		name := "_text" + strconv.Itoa(i)
		r.schema.Fields = append(r.schema.Fields, types.Field{Name: name, Type: types.String, Nullable: true})
		columns = append(columns, build.Column(name))
	}
	r.schema.Fields = append(r.schema.Fields, r.partitions...)
	rel := r.relation("csv")
	if dropBlankRows {
		rel = build.Filter(rel, build.SQL("? IS NOT NULL", &plan.Call{Name: "coalesce", Args: columns}))
	}
	return rel, columns
}

// regexText returns a Java regular expression for text.
func regexText(text string) (pattern string) {
	for _, c := range text {
		pattern += fmt.Sprintf(`\x{%x}`, c)
	}
	return pattern
}

// wellQuoted returns a regular expression for a line that is a whole record.
func wellQuoted(dialect *csv.Options, escape string) string {
	quote, sep := regexText(string(dialect.Quote)), regexText(dialect.Sep)
	inside := `[^Q]++|QQ`
	if escape != string(dialect.Quote) {
		inside = strings.ReplaceAll(`[^QE]++|E.`, "E", regexText(escape))
	}
	field := ` *+(?:Q(?:` + inside + `)*+Q *+|(?!Q)(?:(?!S).)*+)`
	return strings.NewReplacer("Q", quote, "S", sep).Replace(`(?s)^` + field + `(?:S` + field + `)*+$`)
}

// checkLines looks at every line for what the sample may lack. Spark can share a file between
// tasks only if no value spans lines.
func (r *clusterRead) checkLines(ctx context.Context, dialect *csv.Options, given format.Options) (hasBlankRows bool, err error) {
	misquoted := func(escape string) plan.Expr {
		return build.SQL("any(contains(value, ?) AND value NOT RLIKE ?)", string(dialect.Quote), wellQuoted(dialect, cmp.Or(escape, `"`)))
	}
	lines := build.Project(r.text(false), build.SQL("value"), build.As(build.SQL("input_file_name()"), "file"))
	rows, err := r.Rows(ctx, build.Project(lines,
		build.SQL("max(if(is_valid_utf8(value), NULL, file))"),
		build.SQL("any(value RLIKE ?)", `^\s*+(?:`+regexText(dialect.Sep)+` *+)++$`),
		misquoted(r.options["escape"]), misquoted(`\`)))
	if err != nil {
		return false, err
	}
	if name, ok := rows[0][0].(string); ok && dialect.Encoding == "" {
		return false, notUTF8(name)
	}
	switch {
	case rows[0][2] != true || dialect.MultiLine:
	case rows[0][3] == false && !given.Has("escape"):
		r.options["escape"] = `\`
	case !given.Has("multiLine"):
		r.options["multiline"] = "true"
	}
	return rows[0][1] == true, nil
}

// checkHeaders fails unless all files have one header, since Spark matches their columns by position.
func (r *clusterRead) checkHeaders(ctx context.Context) error {
	if len(r.files) < 2 {
		return nil
	}
	f, err := r.sample(ctx)
	if err != nil {
		return err
	}
	data, err := f.FS.(sampler).content(ctx)
	lines := strings.Split(string(data), "\n")
	comment := r.options.Get("comment")
	i := slices.IndexFunc(lines, func(line string) bool {
		return strings.TrimSpace(line) != "" && (comment == "" || !strings.HasPrefix(line, comment))
	})
	if i < 0 {
		return err
	}
	header := build.Literal(types.Binary, []byte(lines[i]))
	bare := func(line any) plan.Expr {
		return build.SQL(`lower(translate(make_valid_utf8(CAST(? AS STRING)), '" ', ''))`, line)
	}
	others, err := r.Rows(ctx, build.Limit(build.Filter(&plan.Aggregate{
		Unary: plan.Unary{Input: build.Project(build.Filter(r.text(false), build.SQL("trim(value) <> ''")),
			build.SQL("value"), build.As(build.SQL("input_file_name()"), "file"))},
		Keys: []plan.Expr{build.Column("file")},
		Aggs: []plan.Expr{build.As(build.SQL("any(CASE WHEN octet_length(value) < 2 * octet_length(?) + 99 THEN ? = ? ELSE false END)",
			header, bare(build.SQL("value")), bare(header)), "same")},
	}, build.SQL("NOT same")), 1))
	if len(others) > 0 {
		return sparkerr.New("FAILED_READ_FILE.NO_HINT",
			"%s has other columns than %s, or has them in another order, which Spark would mix up. "+
				"Read them separately and unite them by name, or set the option enforceSchema to true to match columns by position.",
			others[0][0], f.Path)
	}
	return err
}

// completeSurvey makes the survey of a sample hold for all rows, and settles schema's types. Each round
// asks Spark for values that do not fit what is known so far. Usually there are none.
func (r *clusterRead) completeSurvey(
	ctx context.Context, rel plan.Relation, columns []plan.Expr, found []detect.Survey, s *detect.Normalizer, schema *types.Struct,
) error {
	var stuck error
	for settled := make([]bool, len(found)); ; {
		var probes []plan.Expr
		var owners []int
		for i := range found {
			for _, misfit := range r.misfits(columns[i], &found[i]) {
				if example := build.SQL("if(?, ?, NULL)", misfit, columns[i]); !settled[i] {
					probes, owners = append(probes, build.SQL("min(?)", example), build.SQL("max(?)", example)), append(owners, i, i)
				}
			}
		}
		if probes == nil {
			break
		}
		rows, err := r.Rows(ctx, build.Project(rel, probes...))
		if err != nil {
			return err
		}
		before, examples := slices.Clone(found), map[int]string{}
		for j, example := range rows[0] {
			if text, ok := example.(string); ok {
				s.Add(&found[owners[j]], text, nil)
				examples[owners[j]] = text
			}
		}
		for i := range found {
			settled[i] = found[i] == before[i]
			// A value that is not of its given type fails when it is read.
			if settled[i] && examples[i] != "" && found[i].Given == nil {
				stuck = cannotLoad(r.files[0].Path, fmt.Sprintf(
					"it has no way to convert %q in the column `%s`; name its format with Read", examples[i], schema.Fields[i].Name))
			}
		}
	}
	_, err := s.Settle(found, schema, r.files[0].Path)
	return cmp.Or(err, stuck)
}
