package csv

import (
	"cmp"
	"maps"
	"strings"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/kernel/csv"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

func Create(env table.Env, schema *types.Struct, o format.Options) (format.Writer, error) {
	dialect, err := csv.ParseOptions(o, env.Conf)
	if err = cmp.Or(CheckTypes(schema), err); err != nil {
		return nil, err
	}
	encoder, err := csv.NewEncoder(dialect, schema)
	if err != nil {
		return nil, err
	}
	if o.Has("codec") && !o.Has("compression") { // only CSV has this older name
		o = maps.Clone(o)
		o["compression"] = o.Get("codec")
	}
	w, err := format.NewStreamWriter(env, "."+cmp.Or(o.Get("extension"), "csv"), o)
	if strings.ContainsAny(w.Extension, `/\`) {
		return nil, record.InvalidOption("extension", o.Get("extension"), "letters")
	}
	end := cmp.Or(dialect.LineSep, "\n")
	if dialect.Header {
		w.Header = append(encoder.AppendHeader(nil), end...)
	}
	w.Bind = func(columns []*vector.Vector) format.RowAppender {
		own, _ := csv.NewEncoder(dialect, schema) // checked above
		own.Bind(columns)
		return func(buf []byte, row int) ([]byte, error) {
			start := len(buf)
			buf = own.Append(buf, row)
			if len(buf) == start {
				// Readers pass over an empty line, so the row would be lost.
				buf = append(buf, `""`...)
			}
			return append(buf, end...), nil
		}
	}
	return w, err
}
