// Package xml reads and writes XML files.
package xml

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/kernel/xml"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Reader reads a table of XML files.
type Reader struct {
	format.Lines
	dialect *xml.Options
	// anyTag takes the root's children for the rows, and declared lets each file name its character set.
	anyTag, declared bool
	fields           *types.Struct
}

var errNoRowTag = sparkerr.New("XML_ROW_TAG_MISSING", "XML needs the option rowTag, which names the element that is a row.")

func Open(ctx context.Context, env table.Env, in *format.Input) (format.Reader, error) {
	dialect, err := xml.ParseOptions(in.Options, env.Conf)
	if err != nil {
		return nil, err
	} else if !dialect.MultiLine {
		return nil, sparkerr.Unsupported("reading XML with multiLine false, which takes each line for a row")
	}
	charset := cmp.Or(in.Options.Get("encoding"), in.Options.Get("charset"))
	x := &Reader{dialect: dialect, fields: in.Schema, anyTag: !in.Options.Has("rowTag"), declared: charset == ""}
	var badMode, badCharset error
	x.Charset, badCharset = format.CharsetNamed(charset)
	dialect.Mode, badMode = record.ParseMode(in.Options.OrSetting("mode", env, conf.ReadMode))
	if x.anyTag && !in.Detect {
		return nil, errNoRowTag
	} else if err := cmp.Or(badMode, badCharset, dialect.CheckReading()); err != nil {
		return nil, err
	}
	if dialect.Mode == record.Unset && in.Schema == nil {
		// The files may have an element of any name; no string is this one.
		dialect.CorruptColumn = "\xff"
	} else if dialect.Mode == record.Unset && slices.Contains(in.Schema.Names(), dialect.CorruptColumn) {
		dialect.Mode = record.Permissive
	}
	dialect.WholeNumbers, dialect.KeepZeros = dialect.Mode == record.Unset, in.Detect
	if name := dialect.SingleVariant; x.fields == nil && name != "" {
		x.fields = types.StructOf(types.Field{Name: name, Type: types.Variant, Nullable: true})
	} else if x.fields == nil {
		if err := x.infer(ctx, env, in); err != nil {
			return nil, err
		}
	}
	if coerce.Contains(x.fields, coerce.HasOtherKeys) {
		return nil, sparkerr.New("DATATYPE_MISMATCH.INVALID_XML_MAP_KEY_TYPE", "The keys of a map that is read from XML are strings.")
	}
	_, err = xml.NewDecoder(dialect, x.fields)
	return x, cmp.Or(err, format.CheckNestedNames(env, x.fields))
}

// infer finds the schema that holds every record.
func (x *Reader) infer(ctx context.Context, env table.Env, in *format.Input) error {
	format.KeepInflated(env, in.Files)
	pieces := x.Pieces(in.Files, false)
	found := make([]*xml.Inferrer, len(pieces))
	err := table.InParallel(ctx, env, len(pieces), func(ctx context.Context) func(int) error {
		r := &recordReader{table: x}
		return func(i int) error {
			defer r.Close()
			found[i] = xml.NewInferrer(x.dialect)
			for r.Err = r.Open(ctx, pieces[i]); r.next(); {
				if r.fault == nil {
					found[i].Add(&r.rows.Tree)
				} else if r.keeps(r.fault) {
					found[i].AddCorrupt()
				}
			}
			return r.Err
		}
	})
	if err != nil {
		return err
	}
	for _, other := range found[1:] {
		found[0].Merge(other)
	}
	if x.fields = found[0].Schema(); in.Detect && !x.anyTag && len(x.fields.Fields) == 0 {
		return sparkerr.New("UNABLE_TO_INFER_SCHEMA", "%s has no element <%s> with anything in it. Letter case and a prefix count.",
			in.Files[0].Path, x.dialect.RowTag)
	}
	return nil
}

func (x *Reader) FileSchema() *types.Struct { return x.fields }

func (x *Reader) Scan(ctx context.Context, _ table.Env, request format.Request) (ducksql.From, error) {
	s := &format.Scan{Name: "xml", Numbered: request.Numbered, Position: request.Position,
		Pieces: x.Pieces(request.Files, false), RowSize: int64(30*len(x.fields.Fields) + 10)}
	wanted := s.Select(x.fields, request.Columns)
	if len(request.Columns) == 1 && wanted.Fields[0].Name == x.dialect.CorruptColumn {
		return nil, format.OnlyCorruptColumn(x.dialect.CorruptColumn)
	}
	s.NewReader = func() format.PieceReader {
		decoder, _ := xml.NewDecoder(x.dialect, wanted) // Open has checked the types
		decoder.PassOver(x.fields)
		return &pieceReader{recordReader{table: x}, decoder}
	}
	return s.From(ctx), nil
}

// pieceReader decodes records into vectors.
type pieceReader struct {
	recordReader
	decoder *xml.Decoder
}

func (r *pieceReader) Read(out []*vector.Vector) (n int, _ error) {
	for n < vector.MaxRows {
		if !r.next() {
			r.Close()
			break
		}
		if fault := r.decoder.Convert(&r.rows.Tree, r.fault); fault == nil || r.keeps(fault) {
			r.decoder.Store(out, n)
			n++
		}
	}
	return n, r.Err
}

func Create(env table.Env, schema *types.Struct, o format.Options) (format.Writer, error) {
	dialect, err := xml.ParseOptions(o, env.Conf)
	if err != nil {
		return nil, err
	} else if !o.Has("rowTag") {
		return nil, errNoRowTag
	}
	if charset := cmp.Or(o.Get("encoding"), o.Get("charset")); charset != "" && !o.Has("declaration") {
		dialect.Declaration = strings.Replace(dialect.Declaration, "UTF-8", charset, 1)
	}
	_, badType := xml.NewEncoder(dialect, schema)
	w, badStream := format.NewStreamWriter(env, ".xml", o)
	w.Header, w.Footer, err = dialect.Frame()
	w.Bind = func(columns []*vector.Vector) format.RowAppender {
		own, _ := xml.NewEncoder(dialect, schema) // checked above
		own.InFile = true
		own.Bind(columns)
		return own.Append
	}
	return w, cmp.Or(badType, badStream, err, format.CheckNestedNames(env, schema))
}
