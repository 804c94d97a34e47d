package avro

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/calendar"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// reader reads a table of Avro files.
type reader struct {
	Table
	// schemas has each *avro.Schema by its text, since most files share one.
	schemas    sync.Map
	rebaseMode calendar.Mode
}

// readOptions reads the options that reading and writing share. The schema is nil unless avroSchema gives one.
func readOptions(env table.Env, o format.Options) (m Mapping, schema *Schema, err error) {
	r := record.NewOptionReader(o)
	m = Mapping{
		StableMembers: r.Flag("enableStableIdentifiersForUnionType", false),
		MemberPrefix:  r.Text("stableIdentifierPrefixForUnionType", "member_"),
		Positional:    r.Flag("positionalFieldMatching", false),
		Names:         env.Conf.Names,
	}
	if m.MaxRecursion, err = strconv.Atoi(r.Text("recursiveFieldMaxDepth", "0")); err != nil || m.MaxRecursion > 15 {
		r.Fail(record.InvalidOption("recursiveFieldMaxDepth", o.Get("recursiveFieldMaxDepth"), "an integer up to 15"))
	}
	if o.Has("avroSchemaUrl") || !r.Flag("ignoreExtension", true) {
		r.Fail(sparkerr.Unsupported("the options avroSchemaUrl and ignoreExtension; use avroSchema and pathGlobFilter"))
	}
	if o.Has("avroSchema") {
		if schema, err = Parse(o.Get("avroSchema")); err != nil {
			r.Fail(badAvroSchema(err))
		}
	}
	return m, schema, r.Err
}

func badAvroSchema(err error) error {
	return sparkerr.New("INVALID_OPTIONS", "The option avroSchema cannot be used: %w.", err)
}

func Open(ctx context.Context, env table.Env, in *format.Input) (format.Reader, error) {
	mapping, expected, err := readOptions(env, in.Options)
	merge, badFlag := format.Flag("mergeSchema", in.Options.Get("mergeSchema"))
	mode, badMode := format.RebaseMode(env, in.Options, "datetimeRebaseMode", conf.AvroDatetimeRebase)
	if err = cmp.Or(err, badFlag, badMode); err != nil {
		return nil, err
	}
	a := &reader{Table: Table{Mapping: mapping, Schema: in.Schema, Expected: expected, Evolve: expected != nil},
		rebaseMode: mode}
	if expected != nil {
		columns, err := mapping.Columns(expected)
		if err != nil {
			return nil, badAvroSchema(err)
		}
		a.Schema = cmp.Or(in.Schema, columns)
	}
	if a.Schema == nil {
		files := in.Files
		if !merge && (!in.Detect || in.Options.Has("mergeSchema")) {
			files = files[:1]
		}
		if err := a.infer(ctx, env, files); err != nil {
			return nil, err
		}
	}
	return a, format.CheckNestedNames(env, a.Schema)
}

// infer finds the union of the files' schemas.
func (a *reader) infer(ctx context.Context, env table.Env, files []*format.File) error {
	headers := make([]*Header, len(files))
	err := format.ForEachFile(ctx, env, files, func(ctx context.Context, i int) (err error) {
		headers[i], err = a.header(ctx, files[i])
		return err
	})
	if err != nil {
		return err
	}
	seen := map[*Schema]bool{}
	for i, h := range headers {
		if seen[h.Schema] {
			continue
		}
		seen[h.Schema] = true
		columns, err := a.Columns(h.Schema)
		if err != nil {
			return files[i].Failed(err)
		}
		if i == 0 {
			a.Schema, a.Expected = columns, h.Schema
		} else if a.Schema, err = format.MergeFields(env, a.Schema, columns); err != nil {
			return format.CannotMerge(files[i], err)
		}
	}
	return nil
}

func (a *reader) header(ctx context.Context, f *format.File) (*Header, error) {
	return plan.Once(ctx, &f.Head, func() (*Header, error) {
		r, done, err := f.Open(ctx, 0, nil)
		if err != nil {
			return nil, err
		}
		defer done()
		h, err := ReadHeader(r, a.rebaseMode, func(text string) (*Schema, error) {
			parse, _ := a.schemas.LoadOrStore(text, sync.OnceValues(func() (*Schema, error) { return ParseWriters(text) }))
			return parse.(func() (*Schema, error))()
		})
		return h, f.Failed(err)
	})
}

func (a *reader) FileSchema() *types.Struct { return a.Schema }

func (a *reader) Scan(ctx context.Context, _ table.Env, request format.Request) (ducksql.From, error) {
	s := &format.Scan{Name: "avro", Numbered: request.Numbered, Position: request.Position,
		Pieces: format.Lines{}.Pieces(request.Files, true), RowSize: int64(5*len(a.Schema.Fields) + 1),
		NewReader: func() format.PieceReader { return &pieceReader{table: a, columns: request.Columns} }}
	for _, i := range request.Columns {
		s.Types = append(s.Types, a.Schema.Fields[i].Type)
	}
	return s.From(ctx), nil
}

// pieceReader reads blocks as lines that end in the file's marker, so that threads can share a file as they share text.
type pieceReader struct {
	table   *reader
	columns []int
	blocks  format.LineReader
	// decoder and codec are those of header.
	header  *Header
	decoder *Decoder
	codec   Codec
}

func (r *pieceReader) Open(ctx context.Context, p format.Piece) error {
	h, err := r.table.header(ctx, p.File)
	if err == nil && (r.header == nil || r.header.Layout != h.Layout) {
		r.decoder, err = r.table.NewDecoder(h, r.columns)
	}
	if err == nil && (r.header == nil || r.header.Codec != h.Codec) {
		r.codec, err = NewCodec(h.Codec)
	}
	if err != nil {
		return p.Failed(err)
	}
	r.header, r.blocks.Sep, p.Start = h, h.Sync, max(p.Start, h.Size)
	if format.CodecOf(p.Path) != nil {
		return sparkerr.Unsupported("an Avro file that is compressed as a whole, as %s is", p.Path)
	}
	return r.failed(r.blocks.Open(ctx, p))
}

func (r *pieceReader) Read(out []*vector.Vector) (n int, err error) {
	for err == nil {
		if n, err = r.decoder.Read(out, n); n == vector.MaxRows || err != nil {
			break
		}
		block, ok := r.blocks.Next()
		if !ok {
			r.blocks.Close()
			return n, r.failed(r.blocks.Err)
		}
		err = r.start(block)
	}
	return n, r.failed(err)
}

func (r *pieceReader) start(block string) error {
	records, size, data, err := CutBlock(vector.AsBytes(block))
	// The marker could also occur within the data.
	for more := true; err == nil && more && int64(len(data)) < size; {
		block, more = r.blocks.Advance()
		_, _, data, err = CutBlock(vector.AsBytes(block))
	}
	if marked := r.blocks.Position()-r.blocks.Offset > int64(len(block)); err == nil && (!marked || int64(len(data)) != size) {
		err = fmt.Errorf("the block at byte %d is cut short or damaged", r.blocks.Offset)
	}
	if err == nil && r.codec != nil {
		data, err = r.codec.DecompressBounded(data, MaxBlock)
	}
	r.decoder.Start(data, records)
	return cmp.Or(r.blocks.Err, err)
}

func (r *pieceReader) failed(err error) error {
	if errors.Is(err, format.MalformedRecord) {
		err = fmt.Errorf("a block does not end within %d MiB", format.MaxRecord>>20)
	}
	return r.blocks.Failed(err)
}

func Create(env table.Env, schema *types.Struct, o format.Options) (format.Writer, error) {
	for _, f := range schema.Fields {
		if coerce.Contains(f.Type, func(t types.Type) bool {
			return t == types.CalendarInterval || coerce.HasOtherKeys(t) || format.IsParquetOnly(t)
		}) {
			return nil, format.UnsupportedType("Avro", f)
		}
	}
	mapping, target, err := readOptions(env, o)
	if err = cmp.Or(err, format.CheckNestedNames(env, schema)); err != nil {
		return nil, err
	}
	if target == nil {
		if target, err = SchemaFor(schema, cmp.Or(o.Get("recordName"), "topLevelRecord"), o.Get("recordNamespace")); err != nil {
			return nil, sparkerr.New("INVALID_COLUMN_NAME_AS_PATH", "A name in Avro has only letters, digits and underscores: %w.", err)
		}
	}
	codec := strings.ToLower(cmp.Or(o.OrSetting("compression", env, conf.AvroCompression), "snappy"))
	w := &format.StreamWriter{Extension: "." + codec + ".avro", Threads: env.Threads}
	if codec == "uncompressed" || codec == "none" {
		codec, w.Extension = "null", ".avro"
	}
	if _, err := NewCodec(codec); err != nil {
		return nil, format.UnknownCodec(codec, "uncompressed, snappy, deflate, zstandard, bzip2 or xz")
	}
	newEncoder := func() *Encoder { return &Encoder{Mapping: mapping, Schema: target, Columns: schema} }
	encoder := newEncoder()
	encoder.Bind(vector.NewBatch(schema, 0).Columns)
	if encoder.Err != nil {
		return nil, badAvroSchema(encoder.Err)
	}
	w.Container = func(file io.Writer) (io.WriteCloser, error) { return NewWriter(file, target, codec) }
	w.Bind = func(columns []*vector.Vector) format.RowAppender {
		own := newEncoder()
		appendRow := own.Bind(columns)
		return func(buf []byte, row int) ([]byte, error) {
			buf = appendRow(buf, row)
			if errors.Is(own.Err, ErrNull) {
				return buf, sparkerr.New("AVRO_CANNOT_WRITE_NULL_FIELD", "%w.", own.Err)
			}
			return buf, own.Err
		}
	}
	return w, nil
}
