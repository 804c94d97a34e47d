package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/iskra-data/iskra/internal/kernel/json"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// jsonLayout is how the documents of a file are told apart.
type jsonLayout uint8

const (
	jsonLines jsonLayout = iota
	// jsonWhole is one document, which stands or falls as a whole.
	jsonWhole
	// jsonFirst is one object or array. The elements of an array are read one by one, so it may have any size.
	jsonFirst
	// jsonSequence is any number of objects and arrays, wherever their lines end.
	jsonSequence
)

// jsonFiles reads a table of JSON files.
type jsonFiles struct {
	lineFormat
	dialect  *json.Options
	layout   jsonLayout
	comments bool
	// foldCase is set once inference has met keys that differ only in case.
	foldCase bool
	fields   *types.Struct
}

func openJSON(ctx context.Context, env Env, in *input) (reader, error) {
	j, err := newJSONFiles(ctx, env, in)
	if err != nil {
		return nil, err
	}
	if j.fields == nil {
		err = j.infer(ctx, env, in.files)
		if in.detect && j.layout == jsonLines && !in.options.has("multiLine") && errors.Is(err, malformedRecord) {
			// The first line can mislead, but if no layout fits, its fault is the likelier one.
			if j.layout = jsonSequence; j.infer(ctx, env, in.files) == nil {
				err = nil
			}
		}
		if err == nil && !env.Conf.CaseSensitive && checkNestedNames(env, j.fields) != nil {
			j.foldCase, j.dialect.AnyCase = true, in.detect
			err = j.infer(ctx, env, in.files)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, f := range j.fields.Fields {
		if coerce.Contains(f.Type, hasOtherKeys) {
			return nil, sparkerr.New("INVALID_JSON_SCHEMA_MAP_TYPE", "The keys of a map read from JSON are strings, but `%s` has the type %s.", f.Name, types.SQL(f.Type))
		}
	}
	_, err = json.NewSchema(j.dialect, j.fields)
	return j, cmp.Or(err, checkJSONTypes(env, j.fields))
}

func newJSONFiles(ctx context.Context, env Env, in *input) (*jsonFiles, error) {
	dialect, err := json.ParseOptions(in.options, env.Conf)
	if err != nil {
		return nil, err
	}
	j := &jsonFiles{dialect: dialect, fields: in.schema, comments: strings.EqualFold(in.options.get("allowComments"), "true")}
	var badMode, badCharset error
	dialect.Mode, badMode = record.ParseMode(in.options.orSetting("mode", env, ModeSetting))
	if dialect.Mode == record.Unset && in.schema == nil {
		// The files may have a field of any name; no string is this one.
		dialect.CorruptColumn = "\xff"
	} else if dialect.Mode == record.Unset && slices.Contains(in.schema.Names(), dialect.CorruptColumn) {
		dialect.Mode = record.Permissive
	}
	dialect.EmptyIsNull = dialect.Mode == record.Unset
	dialect.AnyCase = in.detect && in.schema != nil && !env.Conf.CaseSensitive
	// Spark has a value's bytes at hand only where it decodes them itself.
	dialect.Reformat = dialect.Encoding != "" && !in.detect
	sampled := slices.IndexFunc(in.files, func(f *file) bool { return f.Size > 0 })
	if dialect.Encoding == "" && (in.detect || dialect.MultiLine) && sampled >= 0 && hasWideBOM(ctx, in.files[sampled]) {
		dialect.Encoding = "UTF-16"
	}
	j.sep = dialect.LineSep
	j.charset, badCharset = charsetNamed(dialect.Encoding)
	switch {
	case in.detect && dialect.MultiLine:
		j.layout = jsonSequence
	case dialect.MultiLine && j.strict():
		j.layout = jsonFirst
	case dialect.MultiLine:
		j.layout = jsonWhole
	case in.detect && sampled >= 0 && !in.options.has("multiLine") && j.sep == "" && !j.startsWithLine(ctx, in.files[sampled]):
		j.layout = jsonSequence
	}
	return j, cmp.Or(badMode, badCharset)
}

// strict reports whether a malformed record is an error.
func (j *jsonFiles) strict() bool {
	return j.dialect.Mode == record.Unset || j.dialect.Mode == record.FailFast
}

// startsWithLine reports whether a file seems to have an object on each line. Either of the first two
// lines will do, since one may be damaged.
func (j *jsonFiles) startsWithLine(ctx context.Context, f *file) bool {
	r, done, err := f.open(ctx, 0, j.charset)
	if err != nil {
		return true
	}
	defer done()
	start, _ := io.ReadAll(io.LimitReader(r, lineBuffer))
	text := strings.TrimLeft(string(start), bom+jsonSpace)
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	if strings.HasPrefix(text, "[") {
		return false
	}
	if len(lines) == 1 && len(start) == lineBuffer {
		return true
	}
	return slices.ContainsFunc(lines[:min(2, len(lines))], func(line string) bool {
		var object objectScanner
		end := object.scan(vector.AsBytes(line))
		return line[0] == '{' && end > 0 && !j.hasMore(line[end:])
	})
}

// hasMore reports whether what follows a document could hold data.
func (j *jsonFiles) hasMore(rest string) bool {
	for rest != "" {
		if rest = strings.TrimLeft(rest, jsonSpace+",;"); !j.comments || !strings.HasPrefix(rest, "/*") {
			return rest != "" && (!j.comments || !strings.HasPrefix(rest, "//"))
		}
		_, rest, _ = strings.Cut(rest, "*/")
	}
	return false
}

func checkJSONTypes(env Env, schema *types.Struct) error {
	for _, f := range schema.Fields {
		if coerce.Contains(f.Type, func(t types.Type) bool { return t == types.CalendarInterval }) {
			return unsupportedType("JSON", f)
		}
	}
	return checkNestedNames(env, schema)
}

// infer finds the schema that holds every record.
func (j *jsonFiles) infer(ctx context.Context, env Env, files []*file) error {
	all, err := json.NewInferrer(j.dialect)
	if err != nil {
		return err
	}
	all.FoldCase = j.foldCase
	pieces := j.pieces(files, j.layout == jsonLines)
	// Merging in the order of the pieces gives the same types on any number of threads.
	var mu sync.Mutex
	found, merged, corrupt := make([]*json.Inferrer, len(pieces)), 0, false
	err = inParallel(ctx, env, len(pieces), func(ctx context.Context) func(int) error {
		r := j.newRecords()
		return func(i int) error {
			in, _ := json.NewInferrer(j.dialect)
			in.FoldCase = j.foldCase
			faulty, err := r.observe(ctx, pieces[i], in)
			mu.Lock()
			defer mu.Unlock()
			for found[i], corrupt = in, corrupt || faulty; merged < len(found) && found[merged] != nil; merged++ {
				all.Merge(found[merged])
				found[merged] = nil
			}
			return err
		}
	})
	j.fields = all.Schema(corrupt && j.dialect.Mode == record.Permissive)
	return err
}

// observe passes the documents of a piece to in, and reports whether any is malformed.
func (r *jsonRecords) observe(ctx context.Context, p piece, in *json.Inferrer) (faulty bool, err error) {
	defer r.close()
	if err := r.open(ctx, p); err != nil {
		return false, err
	}
	for document, ok := r.nextDocument(); ok; document, ok = r.nextDocument() {
		fault := in.AddRecord(document)
		if err := r.check(document, fault, in.Consumed()); err != nil {
			return false, err
		}
		faulty = faulty || fault != nil
	}
	return faulty, r.err
}

func (j *jsonFiles) schema() *types.Struct { return j.fields }

func (j *jsonFiles) scan(ctx context.Context, _ Env, files []*file, columns []int, numbered bool) (ducksql.From, error) {
	s := &goScan{name: "json", numbered: numbered, pieces: j.pieces(files, j.layout == jsonLines), rowSize: int64(20*len(j.fields.Fields) + 3)}
	wanted := new(types.Struct)
	for _, i := range columns {
		wanted.Fields, s.types = append(wanted.Fields, j.fields.Fields[i]), append(s.types, j.fields.Fields[i].Type)
	}
	if len(columns) == 1 && wanted.Fields[0].Name == j.dialect.CorruptColumn {
		return nil, onlyCorruptColumn(j.dialect.CorruptColumn)
	}
	schema, err := json.NewSchema(j.dialect, wanted)
	s.newReader = func() pieceReader {
		return &jsonReader{jsonRecords: j.newRecords(), decoder: json.NewFileDecoder(schema)}
	}
	return s.from(ctx), err
}

// jsonReader decodes documents into vectors.
type jsonReader struct {
	*jsonRecords
	decoder *json.Decoder
	// The last document has so many rows, some of which are stored.
	rows, stored int
}

func (r *jsonReader) read(out []*vector.Vector) (int, error) {
	for n := 0; n < vector.MaxRows; {
		if r.stored < r.rows {
			r.decoder.Store(r.stored, out, n)
			r.stored, n = r.stored+1, n+1
			continue
		}
		document, ok := r.nextDocument()
		if !ok {
			r.close()
			return n, r.err
		}
		rows, fault := r.decoder.Parse(document)
		if err := r.check(document, fault, r.decoder.Consumed()); err != nil {
			return 0, err
		}
		if fault == nil || r.table.dialect.Mode == record.Permissive {
			r.rows, r.stored = rows, 0
		}
	}
	return vector.MaxRows, nil
}

func createJSON(env Env, schema *types.Struct, o options) (writer, error) {
	dialect, err := json.ParseOptions(o, env.Conf)
	if err = cmp.Or(checkJSONTypes(env, schema), err); err != nil {
		return nil, err
	}
	if _, err := json.NewEncoder(dialect, schema); err != nil {
		return nil, err
	}
	end := cmp.Or(dialect.LineSep, "\n")
	w, err := newStreamWriter(env, ".json", o)
	w.bind = func(columns []*vector.Vector) rowAppender {
		own, _ := json.NewEncoder(dialect, schema) // checked above
		own.Bind(columns)
		return func(buf []byte, row int) ([]byte, error) { return append(own.Append(buf, row), end...), nil }
	}
	return w, err
}
