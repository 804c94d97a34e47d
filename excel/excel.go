// Package excel lets the embedded engine read and write .xlsx workbooks. Import it for its effect:
//
//	import _ "github.com/iskra-data/iskra/excel"
//
// Load then reads a sheet with the same care as a CSV file. See docs/excel.md.
package excel

import (
	"bytes"
	"context"
	"io"
	"maps"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/csv"
	"github.com/iskra-data/iskra/internal/format/formats"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func init() {
	formats.Register(format.Format{Name: "excel", Extensions: []string{".xlsx", ".xlsm"}, Open: open, Create: create})
}

// reader has each sheet as CSV, in which every real number and date has the one usual spelling. Load's reader of CSV
// then finds the header and the types, and reads what people have typed as text.
type reader struct {
	text   format.Reader
	sheets map[*format.File]*format.File
}

func open(ctx context.Context, env table.Env, in *format.Input) (format.Reader, error) {
	for _, name := range []string{"sep", "delimiter", "quote", "escape", "encoding", "charset", "lineSep", "multiLine"} {
		if in.Options.Has(name) {
			return nil, sparkerr.Unsupported("the option %s for a workbook", name)
		}
	}
	r := &reader{sheets: map[*format.File]*format.File{}}
	asText := &format.Input{Schema: in.Schema, Detect: true, Files: make([]*format.File, len(in.Files)),
		Options: format.Options{"sep": ",", "escape": `"`, "encoding": "UTF-8"}}
	maps.Copy(asText.Options, in.Options)
	err := table.InParallel(ctx, env, len(in.Files), func(ctx context.Context) func(int) error {
		return func(i int) error {
			f := in.Files[i]
			text, err := readSheet(ctx, f, in.Options)
			asText.Files[i] = &format.File{Entry: store.Entry{Path: f.Path, Size: int64(len(text))}, FS: inMemory{text: text}}
			return f.Failed(err)
		}
	})
	if err != nil {
		return nil, err
	}
	for i, f := range in.Files {
		r.sheets[f] = asText.Files[i]
	}
	r.text, err = csv.Open(ctx, env, asText)
	return r, err
}

func (r *reader) FileSchema() *types.Struct { return r.text.FileSchema() }

func (r *reader) Scan(ctx context.Context, env table.Env, request format.Request) (ducksql.From, error) {
	sheets := make([]*format.File, len(request.Files))
	for i, f := range request.Files {
		sheets[i] = r.sheets[f]
	}
	request.Files = sheets
	return r.text.Scan(ctx, env, request)
}

// inMemory is the store of one text, which can only be read.
type inMemory struct {
	store.FS
	text []byte
}

func (inMemory) Remote() bool { return false }

func (m inMemory) Open(_ context.Context, _ store.Entry, offset int64) (io.ReadCloser, error) {
	return io.NopCloser(bytes.NewReader(m.text[offset:])), nil
}

func (m inMemory) ReadAt(_ context.Context, _ store.Entry, p []byte, offset int64) error {
	copy(p, m.text[offset:])
	return nil
}
