package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/source/avro"
	"github.com/iskra-data/iskra/internal/source/calendar"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// avroFiles reads a table of Avro files.
type avroFiles struct {
	avro.Table
	// schemas has each *avro.Schema by its text, since most files share one.
	schemas    sync.Map
	rebaseMode calendar.Mode
}

// avroOptions reads the options that reading and writing share. The schema is nil unless avroSchema gives one.
func avroOptions(env Env, o options) (m avro.Mapping, schema *avro.Schema, err error) {
	r := record.NewOptionReader(o)
	m = avro.Mapping{
		StableMembers: r.Flag("enableStableIdentifiersForUnionType", false),
		MemberPrefix:  r.Text("stableIdentifierPrefixForUnionType", "member_"),
		Positional:    r.Flag("positionalFieldMatching", false),
		CaseSensitive: env.Conf.CaseSensitive,
	}
	if m.MaxRecursion, err = strconv.Atoi(r.Text("recursiveFieldMaxDepth", "0")); err != nil || m.MaxRecursion > 15 {
		r.Fail(record.InvalidOption("recursiveFieldMaxDepth", o.get("recursiveFieldMaxDepth"), "an integer up to 15"))
	}
	if o.has("avroSchemaUrl") || !r.Flag("ignoreExtension", true) {
		r.Fail(sparkerr.Unsupported("the options avroSchemaUrl and ignoreExtension; use avroSchema and pathGlobFilter"))
	}
	if o.has("avroSchema") {
		if schema, err = avro.Parse(o.get("avroSchema")); err != nil {
			r.Fail(badAvroSchema(err))
		}
	}
	return m, schema, r.Err
}

func badAvroSchema(err error) error {
	return sparkerr.New("INVALID_OPTIONS", "The option avroSchema cannot be used: %w.", err)
}

// rebaseMode returns the calendar of the files that do not show theirs.
func rebaseMode(env Env, o options, format, name string) (calendar.Mode, error) {
	return calendar.ParseMode(name, o.orSetting(name, env, "spark.sql."+format+"."+name+"InRead"))
}

func openAvro(ctx context.Context, env Env, in *input) (reader, error) {
	mapping, expected, err := avroOptions(env, in.options)
	merge, badFlag := flag("mergeSchema", in.options.get("mergeSchema"))
	mode, badMode := rebaseMode(env, in.options, "avro", "datetimeRebaseMode")
	if err = cmp.Or(err, badFlag, badMode); err != nil {
		return nil, err
	}
	a := &avroFiles{Table: avro.Table{Mapping: mapping, Schema: in.schema, Expected: expected, Evolve: expected != nil},
		rebaseMode: mode}
	if expected != nil {
		columns, err := mapping.Columns(expected)
		if err != nil {
			return nil, badAvroSchema(err)
		}
		a.Schema = cmp.Or(in.schema, columns)
	}
	if a.Schema == nil {
		files := in.files
		if !merge && (!in.detect || in.options.has("mergeSchema")) {
			files = files[:1]
		}
		if err := a.infer(ctx, env, files); err != nil {
			return nil, err
		}
	}
	return a, checkNestedNames(env, a.Schema)
}

// infer finds the union of the files' schemas.
func (a *avroFiles) infer(ctx context.Context, env Env, files []*file) error {
	headers := make([]*avro.Header, len(files))
	err := forEachFile(ctx, env, files, func(ctx context.Context, i int) (err error) {
		headers[i], err = a.header(ctx, files[i])
		return err
	})
	if err != nil {
		return err
	}
	seen := map[*avro.Schema]bool{}
	for i, h := range headers {
		if seen[h.Schema] {
			continue
		}
		seen[h.Schema] = true
		columns, err := a.Columns(h.Schema)
		if err != nil {
			return files[i].failed(err)
		}
		if i == 0 {
			a.Schema, a.Expected = columns, h.Schema
		} else if a.Schema, err = mergeFields(env, a.Schema, columns); err != nil {
			return cannotMerge(files[i], err)
		}
	}
	return nil
}

func (a *avroFiles) header(ctx context.Context, f *file) (*avro.Header, error) {
	return plan.Once(ctx, &f.head, func() (*avro.Header, error) {
		r, done, err := f.open(ctx, 0, nil)
		if err != nil {
			return nil, err
		}
		defer done()
		h, err := avro.ReadHeader(r, a.rebaseMode, func(text string) (*avro.Schema, error) {
			parse, _ := a.schemas.LoadOrStore(text, sync.OnceValues(func() (*avro.Schema, error) { return avro.ParseWriters(text) }))
			return parse.(func() (*avro.Schema, error))()
		})
		return h, f.failed(err)
	})
}

func (a *avroFiles) schema() *types.Struct { return a.Schema }

func (a *avroFiles) scan(ctx context.Context, _ Env, files []*file, columns []int, numbered bool) (ducksql.From, error) {
	s := &goScan{name: "avro", numbered: numbered, pieces: lineFormat{}.pieces(files, true), rowSize: int64(5*len(a.Schema.Fields) + 1),
		newReader: func() pieceReader { return &avroReader{table: a, columns: columns} }}
	for _, i := range columns {
		s.types = append(s.types, a.Schema.Fields[i].Type)
	}
	return s.from(ctx), nil
}

// avroReader reads blocks as lines that end in the file's marker, so that threads can share a file as they share text.
type avroReader struct {
	table   *avroFiles
	columns []int
	blocks  lineReader
	// decoder and codec are those of header.
	header  *avro.Header
	decoder *avro.Decoder
	codec   avro.Codec
}

func (r *avroReader) open(ctx context.Context, p piece) error {
	h, err := r.table.header(ctx, p.file)
	if err == nil && (r.header == nil || r.header.Layout != h.Layout) {
		r.decoder, err = r.table.NewDecoder(h, r.columns)
	}
	if err == nil && (r.header == nil || r.header.Codec != h.Codec) {
		r.codec, err = avro.NewCodec(h.Codec)
	}
	if err != nil {
		return p.failed(err)
	}
	r.header, r.blocks.sep, p.start = h, h.Sync, max(p.start, h.Size)
	if codecOf(p.Path) != nil {
		return sparkerr.Unsupported("an Avro file that is compressed as a whole, as %s is", p.Path)
	}
	return r.failed(r.blocks.open(ctx, p))
}

func (r *avroReader) read(out []*vector.Vector) (n int, err error) {
	for err == nil {
		if n, err = r.decoder.Read(out, n); n == vector.MaxRows || err != nil {
			break
		}
		block, ok := r.blocks.next()
		if !ok {
			r.blocks.close()
			return n, r.failed(r.blocks.err)
		}
		err = r.start(block)
	}
	return n, r.failed(err)
}

func (r *avroReader) start(block string) error {
	records, size, data, err := avro.CutBlock(vector.AsBytes(block))
	// The marker could also occur within the data.
	for more := true; err == nil && more && int64(len(data)) < size; {
		block, more = r.blocks.advance()
		_, _, data, err = avro.CutBlock(vector.AsBytes(block))
	}
	if marked := r.blocks.position()-r.blocks.offset > int64(len(block)); err == nil && (!marked || int64(len(data)) != size) {
		err = fmt.Errorf("the block at byte %d is cut short or damaged", r.blocks.offset)
	}
	if err == nil && r.codec != nil {
		data, err = r.codec.DecompressBounded(data, avro.MaxBlock)
	}
	r.decoder.Start(data, records)
	return cmp.Or(r.blocks.err, err)
}

func (r *avroReader) failed(err error) error {
	if errors.Is(err, malformedRecord) {
		err = fmt.Errorf("a block does not end within %d MiB", maxRecord>>20)
	}
	return r.blocks.failed(err)
}

func createAvro(env Env, schema *types.Struct, o options) (writer, error) {
	for _, f := range schema.Fields {
		if coerce.Contains(f.Type, func(t types.Type) bool { return t == types.CalendarInterval || hasOtherKeys(t) }) {
			return nil, unsupportedType("Avro", f)
		}
	}
	mapping, target, err := avroOptions(env, o)
	if err = cmp.Or(err, checkNestedNames(env, schema)); err != nil {
		return nil, err
	}
	if target == nil {
		if target, err = avro.SchemaFor(schema, cmp.Or(o.get("recordName"), "topLevelRecord"), o.get("recordNamespace")); err != nil {
			return nil, sparkerr.New("INVALID_COLUMN_NAME_AS_PATH", "A name in Avro has only letters, digits and underscores: %w.", err)
		}
	}
	codec := strings.ToLower(cmp.Or(o.orSetting("compression", env, "spark.sql.avro.compression.codec"), "snappy"))
	w := &streamWriter{extension: "." + codec + ".avro", batchEncoder: batchEncoder{env: env}}
	if codec == "uncompressed" || codec == "none" {
		codec, w.extension = "null", ".avro"
	}
	if _, err := avro.NewCodec(codec); err != nil {
		return nil, unknownCodec(codec, "uncompressed, snappy, deflate, zstandard, bzip2 or xz")
	}
	newEncoder := func() *avro.Encoder { return &avro.Encoder{Mapping: mapping, Schema: target, Columns: schema} }
	encoder := newEncoder()
	if encoder.Bind(vector.NewBatch(schema, 0).Columns); encoder.Err != nil {
		return nil, badAvroSchema(encoder.Err)
	}
	w.container = func(file io.Writer) (io.WriteCloser, error) { return avro.NewWriter(file, target, codec) }
	w.bind = func(columns []*vector.Vector) rowAppender {
		own := newEncoder()
		appendRow := own.Bind(columns)
		return func(buf []byte, row int) ([]byte, error) {
			if buf = appendRow(buf, row); errors.Is(own.Err, avro.ErrNull) {
				return buf, sparkerr.New("AVRO_CANNOT_WRITE_NULL_FIELD", "%w.", own.Err)
			}
			return buf, own.Err
		}
	}
	return w, nil
}

// hasOtherKeys reports whether t is a map whose keys are not strings.
func hasOtherKeys(t types.Type) bool {
	m, ok := t.(*types.Map)
	return ok && m.Key != types.String
}
