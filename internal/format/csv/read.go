// Package csv reads and writes CSV files.
package csv

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/detect"
	"github.com/iskra-data/iskra/internal/kernel/csv"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Reader reads a table of CSV files.
type Reader struct {
	format.Lines
	env     table.Env
	Dialect *csv.Options
	// untidy allows a title above the header, and rows of nothing but separators.
	untidy bool
	// summaries is the option summaryRows, which applies where untidy is set.
	summaries string
	// positional says that the user has asked for headers not to be compared.
	positional bool
	// First is the start of the first file that is not empty, at firstPath.
	First     *detect.Row
	firstPath string
	fields    *types.Struct
	columns   []csv.Column
	width     int
}

func Open(ctx context.Context, env table.Env, in *format.Input) (format.Reader, error) {
	if in.Detect && len(in.Files) > 0 {
		return load(ctx, env, in)
	}
	c, err := NewReader(ctx, env, in, in.Options, false)
	if err != nil {
		return nil, err
	}
	if in.Schema != nil {
		return c, c.useSchema(in.Schema)
	}
	schema := c.HeaderSchema()
	if c.Dialect.InferSchema {
		if err := c.infer(ctx, in.Files, schema); err != nil {
			return nil, err
		}
	}
	return c, c.useSchema(schema)
}

func NewReader(ctx context.Context, env table.Env, in *format.Input, o format.Options, untidy bool) (*Reader, error) {
	dialect, err := csv.ParseOptions(o, env.Conf)
	if err != nil {
		return nil, err
	}
	if dialect.Mode, err = record.ParseMode(o.OrSetting("mode", env, conf.ReadMode)); err != nil {
		return nil, err
	}
	if in.Schema == nil {
		// A header may have any name; no string is this one.
		dialect.CorruptColumn = "\xff"
	}
	c := &Reader{env: env, Dialect: dialect, untidy: untidy, First: new(detect.Row),
		positional: o.Has("enforceSchema") && !dialect.EnforceNames}
	c.Sep, c.summaries = dialect.LineSep, strings.ToLower(o.Get("summaryRows"))
	if c.summaries != "" && c.summaries != detect.SkipSummaries && c.summaries != detect.KeepSummaries {
		return nil, record.InvalidOption("summaryRows", c.summaries, "skip or keep")
	}
	if c.Charset, err = format.CharsetNamed(dialect.Encoding); err != nil {
		return nil, err
	}
	r := c.NewRecords()
	for _, f := range in.Files {
		if c.First, err = r.head(ctx, f); err != nil || c.First.Fields != nil {
			c.firstPath = f.Path
			break
		}
	}
	return c, err
}

// HeaderSchema returns a column of strings for each field of the first record, named as Spark names them.
func (c *Reader) HeaderSchema() *types.Struct {
	uses := map[string]int{}
	for _, name := range c.First.Fields {
		uses[c.env.Conf.FoldName(name)]++
	}
	fields := make([]types.Field, len(c.First.Fields))
	for i, name := range c.First.Fields {
		if !c.Dialect.Header || name == "" || name == c.Dialect.Null {
			name = "_c" + strconv.Itoa(i)
		} else if uses[c.env.Conf.FoldName(name)] > 1 {
			name += strconv.Itoa(i)
		}
		fields[i] = types.Field{Name: name, Type: types.String, Nullable: true}
	}
	return types.StructOf(fields...)
}

func (c *Reader) useSchema(schema *types.Struct) (err error) {
	if err := CheckTypes(schema); err != nil {
		return err
	}
	c.fields = schema
	if c.columns, c.width, err = csv.Columns(c.Dialect, schema); err != nil {
		return err
	}
	var names []string
	for _, column := range c.columns {
		if column.Field != csv.Corrupt {
			names = append(names, column.Name)
		}
	}
	if c.width < len(c.columns) && c.Dialect.Mode == record.Unset {
		c.Dialect.Mode = record.Permissive
	}
	if c.Dialect.Header && c.Dialect.EnforceNames && c.First.Fields != nil && !c.SameNames(names, c.First.Fields) {
		return sparkerr.New("FAILED_READ_FILE.NO_HINT",
			"The header of %s is %q, but the schema has %q.", c.firstPath, c.First.Fields, names)
	}
	return nil
}

func CheckTypes(schema *types.Struct) error {
	for _, f := range schema.Fields {
		if coerce.IsNested(f.Type) || f.Type == types.CalendarInterval || f.Type == types.Void || format.IsParquetOnly(f.Type) {
			return format.UnsupportedType("CSV", f)
		}
	}
	return nil
}

func (c *Reader) SameNames(a, b []string) bool {
	return slices.EqualFunc(a, b, c.env.Conf.SameName)
}

// order returns where a file has each column of the first file, or nil if they are in the same places.
func (c *Reader) order(f *format.File, head *detect.Row) ([]int, error) {
	if !c.Dialect.Header || c.positional || head.Fields == nil || c.SameNames(head.Fields, c.First.Fields) {
		return nil, nil
	}
	places := map[string]int{}
	for i, name := range head.Fields {
		places[c.env.Conf.FoldName(name)] = i
	}
	var order []int
	for _, name := range c.First.Fields {
		if i, ok := places[c.env.Conf.FoldName(name)]; ok {
			order = append(order, i)
			delete(places, c.env.Conf.FoldName(name))
		}
	}
	if len(order) != len(head.Fields) || len(order) != len(c.First.Fields) {
		return nil, sparkerr.New("FAILED_READ_FILE.NO_HINT", "%s has the columns %q, but %s has %q. Read them separately and unite them "+
			"by name, or set the option enforceSchema to true to match columns by position.",
			c.firstPath, c.First.Fields, f.Path, head.Fields)
	}
	return order, nil
}

// infer gives the fields of schema the types that hold for every record.
func (c *Reader) infer(ctx context.Context, files []*format.File, schema *types.Struct) error {
	format.KeepInflated(c.env, files)
	pieces := c.Pieces(files, !c.Dialect.MultiLine)
	found := make([]*csv.Inferrer, len(pieces))
	var allStrings atomic.Bool
	err := table.InParallel(ctx, c.env, len(pieces), func(ctx context.Context) func(int) error {
		r := c.newBlockReader(len(schema.Fields))
		return func(i int) error {
			in := csv.NewInferrer(c.Dialect, len(schema.Fields))
			found[i] = in
			if allStrings.Load() {
				return nil
			}
			goOn := func(open bool) bool {
				if !open {
					allStrings.Store(true)
				}
				return open
			}
			return r.each(ctx, pieces[i], func(b *csv.Block) bool { return goOn(in.AddBlock(b, r.order)) },
				func(fields []string) bool { return goOn(in.Add(fields)) })
		}
	})
	if err != nil {
		return err
	}
	for _, in := range found[1:] {
		found[0].Merge(in)
	}
	for i := range schema.Fields {
		schema.Fields[i].Type = found[0].Type(i)
	}
	return nil
}

func (c *Reader) FileSchema() *types.Struct { return c.fields }

func (c *Reader) Scan(ctx context.Context, _ table.Env, request format.Request) (ducksql.From, error) {
	s := &format.Scan{Name: "csv", Numbered: request.Numbered, Position: request.Position,
		Pieces: c.Pieces(request.Files, !c.Dialect.MultiLine), RowSize: int64(10*c.width + 1)}
	var columns []csv.Column
	read := map[int]bool{}
	for _, i := range request.Columns {
		columns, s.Types, read[c.columns[i].Field] = append(columns, c.columns[i]), append(s.Types, c.columns[i].Type), true
	}
	if len(read) == 1 && read[csv.Corrupt] && c.width > 0 {
		return nil, format.OnlyCorruptColumn(columns[0].Name)
	}
	delete(read, csv.Corrupt)
	anyWidth := c.Dialect.Mode != record.Unset && len(read) < c.width && c.Dialect.PruneColumns
	s.NewReader = func() format.PieceReader {
		decoder := csv.NewDecoder(c.Dialect, columns, c.width)
		decoder.AnyWidth, decoder.Padded = anyWidth, c.Dialect.Mode == record.Unset || c.untidy
		return &pieceReader{blockReader: c.newBlockReader(c.width), decoder: decoder}
	}
	return s.From(ctx), nil
}

// What Load works out holds only for the files that it saw.
func (c *Reader) ReadsLike(other format.Reader) bool {
	o, ok := other.(*Reader)
	return ok && !c.untidy && !o.untidy && (!c.Dialect.Header || slices.Equal(c.First.Fields, o.First.Fields))
}
