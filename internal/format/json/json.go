// Package json reads and writes JSON files.
package json

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/kernel/json"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/table"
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

// Reader reads a table of JSON files.
type Reader struct {
	format.Lines
	dialect  *json.Options
	layout   jsonLayout
	comments bool
	// foldCase is set once inference has met keys that differ only in case.
	foldCase bool
	fields   *types.Struct
}

func Open(ctx context.Context, env table.Env, in *format.Input) (format.Reader, error) {
	j, err := newReader(ctx, env, in)
	if err != nil {
		return nil, err
	}
	if name := j.dialect.SingleVariant; j.fields == nil && name != "" {
		j.fields = types.StructOf(types.Field{Name: name, Type: types.Variant, Nullable: true})
	} else if j.fields == nil {
		err = j.infer(ctx, env, in.Files)
		if in.Detect && j.layout == jsonLines && !in.Options.Has("multiLine") && errors.Is(err, format.MalformedRecord) {
			// The first line can mislead, but if no layout fits, its fault is the likelier one.
			j.layout = jsonSequence
			if j.infer(ctx, env, in.Files) == nil {
				err = nil
			}
		}
		if err == nil && !env.Conf.CaseSensitive && format.CheckNestedNames(env, j.fields) != nil {
			j.foldCase, j.dialect.AnyCase = true, in.Detect
			err = j.infer(ctx, env, in.Files)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, f := range j.fields.Fields {
		if coerce.Contains(f.Type, coerce.HasOtherKeys) {
			return nil, sparkerr.New("INVALID_JSON_SCHEMA_MAP_TYPE",
				"The keys of a map read from JSON are strings, but `%s` has the type %s.", f.Name, types.SQL(f.Type))
		}
	}
	_, err = json.NewSchema(j.dialect, j.fields)
	return j, cmp.Or(err, checkTypes(env, j.fields))
}

func newReader(ctx context.Context, env table.Env, in *format.Input) (*Reader, error) {
	dialect, err := json.ParseOptions(in.Options, env.Conf)
	if err != nil {
		return nil, err
	}
	j := &Reader{dialect: dialect, fields: in.Schema, comments: strings.EqualFold(in.Options.Get("allowComments"), "true")}
	var badMode, badCharset error
	dialect.Mode, badMode = record.ParseMode(in.Options.OrSetting("mode", env, conf.ReadMode))
	if dialect.Mode == record.Unset && in.Schema == nil {
		// The files may have a field of any name; no string is this one.
		dialect.CorruptColumn = "\xff"
	} else if dialect.Mode == record.Unset && slices.Contains(in.Schema.Names(), dialect.CorruptColumn) {
		dialect.Mode = record.Permissive
	}
	dialect.EmptyIsNull = dialect.Mode == record.Unset
	dialect.AnyCase = in.Detect && in.Schema != nil && !env.Conf.CaseSensitive
	// Spark has a value's bytes at hand only where it decodes them itself.
	dialect.Reformat = dialect.Encoding != "" && !in.Detect
	sampled := slices.IndexFunc(in.Files, func(f *format.File) bool { return f.Size > 0 })
	if dialect.Encoding == "" && (in.Detect || dialect.MultiLine) && sampled >= 0 && format.HasWideBOM(ctx, in.Files[sampled]) {
		dialect.Encoding = "UTF-16"
	}
	j.Sep = dialect.LineSep
	j.Charset, badCharset = format.CharsetNamed(dialect.Encoding)
	switch {
	case in.Detect && dialect.MultiLine:
		j.layout = jsonSequence
	case dialect.MultiLine && j.strict() && dialect.SingleVariant == "":
		j.layout = jsonFirst
	case dialect.MultiLine:
		j.layout = jsonWhole
	case in.Detect && sampled >= 0 && !in.Options.Has("multiLine") && j.Sep == "" && !j.StartsWithLine(ctx, in.Files[sampled]):
		j.layout = jsonSequence
	}
	return j, cmp.Or(badMode, badCharset)
}

// strict reports whether a malformed record is an error.
func (j *Reader) strict() bool {
	return j.dialect.Mode == record.Unset || j.dialect.Mode == record.FailFast
}

// StartsWithLine reports whether a file seems to have an object on each line. Either of the first two
// lines will do, since one may be damaged.
func (j *Reader) StartsWithLine(ctx context.Context, f *format.File) bool {
	r, done, err := f.Open(ctx, 0, j.Charset)
	if err != nil {
		return true
	}
	defer done()
	start, _ := io.ReadAll(io.LimitReader(r, format.LineBuffer))
	text := strings.TrimLeft(string(start), format.BOM+jsonSpace)
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	if strings.HasPrefix(text, "[") {
		return false
	}
	if len(lines) == 1 && len(start) == format.LineBuffer {
		return true
	}
	return slices.ContainsFunc(lines[:min(2, len(lines))], func(line string) bool {
		var object objectScanner
		end := object.scan(vector.AsBytes(line))
		return line[0] == '{' && end > 0 && !j.hasMore(line[end:])
	})
}

// hasMore reports whether what follows a document could hold data.
func (j *Reader) hasMore(rest string) bool {
	for rest != "" {
		rest = strings.TrimLeft(rest, jsonSpace+",;")
		if !j.comments || !strings.HasPrefix(rest, "/*") {
			return rest != "" && (!j.comments || !strings.HasPrefix(rest, "//"))
		}
		_, rest, _ = strings.Cut(rest, "*/")
	}
	return false
}

func checkTypes(env table.Env, schema *types.Struct) error {
	for _, f := range schema.Fields {
		if coerce.Contains(f.Type, func(t types.Type) bool { return t == types.CalendarInterval || coerce.Is[types.Time](t) }) {
			return format.UnsupportedType("JSON", f)
		}
	}
	return format.CheckNestedNames(env, schema)
}

// infer finds the schema that holds every record.
func (j *Reader) infer(ctx context.Context, env table.Env, files []*format.File) error {
	all, err := json.NewInferrer(j.dialect)
	if err != nil {
		return err
	}
	all.FoldCase = j.foldCase
	format.KeepInflated(env, files)
	pieces := j.Pieces(files, j.layout == jsonLines)
	// Merging in the order of the pieces gives the same types on any number of threads.
	var mu sync.Mutex
	found, merged, corrupt := make([]*json.Inferrer, len(pieces)), 0, false
	err = table.InParallel(ctx, env, len(pieces), func(ctx context.Context) func(int) error {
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
func (r *recordReader) observe(ctx context.Context, p format.Piece, in *json.Inferrer) (faulty bool, err error) {
	defer r.Close()
	if err := r.Open(ctx, p); err != nil {
		return false, err
	}
	for {
		if text := r.linesAhead(); text != "" {
			r.Pos += in.SkipLines(text)
		}
		document, ok := r.nextDocument()
		if !ok {
			return faulty, r.Err
		}
		fault := in.AddRecord(document)
		if err := r.check(document, fault, in.Consumed()); err != nil {
			return false, err
		}
		faulty = faulty || fault != nil
	}
}

func (j *Reader) FileSchema() *types.Struct { return j.fields }

func (j *Reader) Scan(ctx context.Context, _ table.Env, request format.Request) (ducksql.From, error) {
	s := &format.Scan{Name: "json", Numbered: request.Numbered, Position: request.Position,
		Pieces: j.Pieces(request.Files, j.layout == jsonLines), RowSize: int64(20*len(j.fields.Fields) + 3)}
	wanted := s.Select(j.fields, request.Columns)
	if len(request.Columns) == 1 && wanted.Fields[0].Name == j.dialect.CorruptColumn {
		return nil, format.OnlyCorruptColumn(j.dialect.CorruptColumn)
	}
	schema, err := json.NewSchema(j.dialect, wanted)
	s.NewReader = func() format.PieceReader {
		return &pieceReader{recordReader: j.newRecords(), decoder: json.NewFileDecoder(schema)}
	}
	return s.From(ctx), err
}

// pieceReader decodes documents into vectors.
type pieceReader struct {
	*recordReader
	decoder *json.Decoder
	// The last document has so many rows, some of which are stored.
	rows, stored int
}

func (r *pieceReader) Read(out []*vector.Vector) (int, error) {
	for n := 0; n < vector.MaxRows; {
		if r.stored < r.rows {
			r.decoder.Store(r.stored, out, n)
			r.stored, n = r.stored+1, n+1
			continue
		}
		if text := r.linesAhead(); text != "" {
			length, next := r.decoder.DecodeLines(text, out, n)
			r.Pos, n = r.Pos+length, next
			if n == vector.MaxRows {
				break
			}
		}
		document, ok := r.nextDocument()
		if !ok {
			r.Close()
			return n, r.Err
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

func Create(env table.Env, schema *types.Struct, o format.Options) (format.Writer, error) {
	dialect, err := json.ParseOptions(o, env.Conf)
	if err = cmp.Or(checkTypes(env, schema), err); err != nil {
		return nil, err
	}
	if _, err := json.NewEncoder(dialect, schema); err != nil {
		return nil, err
	}
	end := cmp.Or(dialect.LineSep, "\n")
	w, err := format.NewStreamWriter(env, ".json", o)
	w.Bind = func(columns []*vector.Vector) format.RowAppender {
		own, _ := json.NewEncoder(dialect, schema) // checked above
		own.Bind(columns)
		return func(buf []byte, row int) ([]byte, error) { return append(own.Append(buf, row), end...), nil }
	}
	return w, err
}

func (j *Reader) ReadsLike(other format.Reader) bool {
	o, ok := other.(*Reader)
	return ok && j.layout == o.layout && j.dialect.Encoding == o.dialect.Encoding && j.dialect.AnyCase == o.dialect.AnyCase
}
