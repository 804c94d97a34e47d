package source

import (
	"cmp"
	"context"
	"slices"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// textFiles reads each line, or each whole file, as a string.
type textFiles struct {
	lineFormat
	fields *types.Struct
	whole  bool
}

func checkTextSchema(schema *types.Struct) error {
	if len(schema.Fields) != 1 || schema.Fields[0].Type != types.String {
		return sparkerr.New("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "The format text holds one column of strings, not %s.", schema)
	}
	return nil
}

func openText(_ context.Context, _ Env, in *input) (reader, error) {
	t := &textFiles{fields: cmp.Or(in.schema, types.StructOf(types.Field{Name: "value", Type: types.String, Nullable: true}))}
	var badFlag, badCharset error
	t.sep = in.options.get("lineSep")
	t.whole, badFlag = flag("wholetext", in.options.get("wholetext"))
	t.charset, badCharset = charsetNamed(in.options.get("encoding"))
	return t, cmp.Or(badFlag, badCharset, checkTextSchema(t.fields))
}

func (t *textFiles) schema() *types.Struct { return t.fields }

func (t *textFiles) scan(ctx context.Context, _ Env, files []*file, columns []int, numbered bool) (ducksql.From, error) {
	s := &goScan{name: "text", types: slices.Repeat([]types.Type{types.String}, len(columns)), numbered: numbered,
		pieces: t.pieces(files, !t.whole), rowSize: 80,
		newReader: func() pieceReader { return &textReader{lineReader{lineFormat: t.lineFormat}, t.whole} }}
	return s.from(ctx), nil
}

type textReader struct {
	lineReader
	whole bool
}

func (r *textReader) read(out []*vector.Vector) (int, error) {
	for n := range vector.MaxRows {
		line, ok := r.next()
		for more := ok && r.whole; more; {
			line, more = r.advance()
		}
		if !ok || r.err != nil {
			r.close()
			return n, r.err
		}
		if len(out) > 0 && !utf8.ValidString(line) {
			return 0, r.notUTF8()
		}
		for _, column := range out {
			column.SetString(n, line)
		}
	}
	return vector.MaxRows, nil
}

func createText(env Env, schema *types.Struct, o options) (writer, error) {
	end := cmp.Or(o.get("lineSep"), "\n")
	w, err := newStreamWriter(env, ".txt", o)
	w.bind = func(columns []*vector.Vector) rowAppender {
		return func(buf []byte, row int) ([]byte, error) {
			if !columns[0].IsNull(row) {
				buf = append(buf, columns[0].String(row)...)
			}
			return append(buf, end...), nil
		}
	}
	return w, cmp.Or(checkTextSchema(schema), err)
}
