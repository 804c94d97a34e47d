// Package text reads and writes lines of text.
package text

import (
	"cmp"
	"context"
	"slices"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// reader reads each line, or each whole file, as a string.
type reader struct {
	format.Lines
	fields *types.Struct
	whole  bool
}

func checkSchema(schema *types.Struct) error {
	if len(schema.Fields) != 1 || schema.Fields[0].Type != types.String {
		return sparkerr.New("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "The format text holds one column of strings, not %s.", schema)
	}
	return nil
}

func Open(_ context.Context, _ table.Env, in *format.Input) (format.Reader, error) {
	t := &reader{fields: cmp.Or(in.Schema, types.StructOf(types.Field{Name: "value", Type: types.String, Nullable: true}))}
	var badFlag, badCharset error
	t.Sep = in.Options.Get("lineSep")
	t.whole, badFlag = format.Flag("wholetext", in.Options.Get("wholetext"))
	t.Charset, badCharset = format.CharsetNamed(in.Options.Get("encoding"))
	return t, cmp.Or(badFlag, badCharset, checkSchema(t.fields))
}

func (t *reader) FileSchema() *types.Struct { return t.fields }

func (t *reader) Scan(ctx context.Context, _ table.Env, request format.Request) (ducksql.From, error) {
	s := &format.Scan{Name: "text", Types: slices.Repeat([]types.Type{types.String}, len(request.Columns)),
		Numbered: request.Numbered, Position: request.Position,
		Pieces: t.Pieces(request.Files, !t.whole), RowSize: 80,
		NewReader: func() format.PieceReader { return &pieceReader{format.LineReader{Lines: t.Lines}, t.whole} }}
	return s.From(ctx), nil
}

type pieceReader struct {
	format.LineReader
	whole bool
}

func (r *pieceReader) Read(out []*vector.Vector) (int, error) {
	for n := range vector.MaxRows {
		line, ok := r.Next()
		for more := ok && r.whole; more; {
			line, more = r.Advance()
		}
		if !ok || r.Err != nil {
			r.Close()
			return n, r.Err
		}
		if len(out) > 0 && !utf8.ValidString(line) {
			return 0, r.NotUTF8()
		}
		for _, column := range out {
			column.SetString(n, line)
		}
	}
	return vector.MaxRows, nil
}

func Create(env table.Env, schema *types.Struct, o format.Options) (format.Writer, error) {
	end := cmp.Or(o.Get("lineSep"), "\n")
	w, err := format.NewStreamWriter(env, ".txt", o)
	w.Bind = func(columns []*vector.Vector) format.RowAppender {
		return func(buf []byte, row int) ([]byte, error) {
			if !columns[0].IsNull(row) {
				buf = append(buf, columns[0].String(row)...)
			}
			return append(buf, end...), nil
		}
	}
	return w, cmp.Or(checkSchema(schema), err)
}

func (*reader) ReadsLike(format.Reader) bool { return true }
