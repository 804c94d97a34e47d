package excel

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

type writer struct {
	env    table.Env
	sheet  string
	header bool
}

func create(env table.Env, schema *types.Struct, o format.Options) (format.Writer, error) {
	for _, f := range schema.Fields {
		if coerce.IsNested(f.Type) || f.Type == types.Binary || format.IsParquetOnly(f.Type) {
			return nil, format.UnsupportedType("Excel", f)
		}
	}
	for _, name := range []string{"range", "dataAddress", "compression", "dateFormat", "timestampFormat"} {
		if o.Has(name) {
			return nil, sparkerr.Unsupported("the option %s in writing a workbook", name)
		}
	}
	header, err := format.Flag("header", cmp.Or(o.Get("header"), "true"))
	return &writer{env, cmp.Or(o.Get("sheet"), "Sheet1"), header}, err
}

func (*writer) Suffix() string { return ".xlsx" }

func (w *writer) Write(ctx context.Context, job *format.WriteJob) ([]format.Written, error) {
	others := len(job.Out.Schema.Fields) - len(job.Data)
	if job.Limit > 0 || others > 1 || others == 1 && job.Out.Partitioned == nil {
		return nil, sparkerr.Unsupported("partitions or maxRecordsPerFile in writing a workbook")
	}
	// A frame that has been repartitioned makes one workbook too.
	q := &ducksql.Select{From: job.Rows()}
	for i := range job.Data {
		q.Items = append(q.Items, ducksql.Item{Expr: ducksql.Column(i)})
	}
	job.Group = nil
	book := excelize.NewFile(excelize.Options{TmpDir: w.env.TempDir})
	defer book.Close()
	s := &sheetWriter{writer: w, schema: job.Schema}
	if err := s.start(book); err != nil {
		return nil, err
	}
	columns := make([]types.Type, len(job.Schema.Fields))
	for i, f := range job.Schema.Fields {
		columns[i] = f.Type
	}
	if err := job.Out.Stream(ctx, q, columns, s.add); err != nil {
		return nil, err
	}
	file, err := os.Create(filepath.Join(job.Dir, "0"))
	if err != nil {
		return nil, err
	}
	return []format.Written{{Path: file.Name()}}, cmp.Or(s.out.Flush(), book.Write(file), file.Close())
}

type sheetWriter struct {
	*writer
	schema *types.Struct
	out    *excelize.StreamWriter
	// styles has each column's.
	styles []int
	rows   int
}

func (s *sheetWriter) start(book *excelize.File) error {
	bold, err := book.NewStyle(&excelize.Style{Font: &excelize.Font{Bold: true}})
	if err = cmp.Or(err, book.SetSheetName("Sheet1", s.sheet)); err != nil {
		return err
	} else if s.out, err = book.NewStreamWriter(s.sheet); err != nil {
		return err
	}
	names := make([]any, len(s.schema.Fields))
	for i, f := range s.schema.Fields {
		code, style := numberFormat(f.Type), 0
		if code != "" {
			style, err = book.NewStyle(&excelize.Style{CustomNumFmt: &code})
		}
		// A date that does not fit its column shows as ####.
		if err = cmp.Or(err, s.out.SetColWidth(i+1, i+1, float64(min(60, max(12, len(f.Name), len(code)))+2))); err != nil {
			return err
		}
		s.styles, names[i] = append(s.styles, style), excelize.Cell{StyleID: bold, Value: f.Name}
	}
	if !s.header {
		return nil
	}
	return cmp.Or(s.out.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}), s.addRow(names))
}

func numberFormat(t types.Type) string {
	d, isDecimal := t.(types.Decimal)
	switch {
	case isDecimal && d.Scale > 0:
		return "0." + strings.Repeat("0", min(d.Scale, 15))
	case isDecimal || t == types.Long:
		return "0"
	case t == types.Date:
		return "yyyy-mm-dd"
	case coerce.IsTimestamp(t):
		return "yyyy-mm-dd hh:mm:ss"
	}
	return ""
}

func (s *sheetWriter) addRow(cells []any) error {
	if s.rows == excelize.TotalRows {
		return fmt.Errorf("a sheet holds at most %d rows", excelize.TotalRows)
	}
	s.rows++
	return s.out.SetRow("A"+strconv.Itoa(s.rows), cells)
}

func (s *sheetWriter) add(b *vector.Batch) error {
	cells := make([]any, len(b.Columns))
	for row := range b.Len {
		for i, v := range b.Columns {
			cells[i] = s.cellOf(v.Type, v.Get(row))
			if text, isText := cells[i].(string); isText {
				if err := checkText(text); err != nil {
					return fmt.Errorf("a value of `%s` %w", s.schema.Fields[i].Name, err)
				}
			} else if cells[i] != nil && s.styles[i] != 0 {
				cells[i] = excelize.Cell{StyleID: s.styles[i], Value: cells[i]}
			}
		}
		if err := s.addRow(cells); err != nil {
			return err
		}
	}
	return nil
}

// checkText refuses what excelize would cut or replace.
func checkText(text string) error {
	for _, r := range text {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF {
			return fmt.Errorf("has the character %U, which XML cannot hold", r)
		}
	}
	if len(text) > excelize.TotalCellChars && len(utf16.Encode([]rune(text))) > excelize.TotalCellChars {
		return fmt.Errorf("is longer than the %d characters that a cell holds", excelize.TotalCellChars)
	}
	return nil
}

// cellOf returns a value as text wherever Excel would change it as a number. Text is never a formula.
func (s *sheetWriter) cellOf(t types.Type, value any) any {
	const firstDay, lastDay, daysBefore1970 = 61, 2958465, 25569
	days := math.NaN()
	switch v := value.(type) {
	case nil, bool, string:
		return v
	case int32:
		if t == types.Date {
			days = float64(v)
		}
	case int64:
		if t == types.Timestamp {
			v = datetime.ToLocal(v, s.env.Conf.Zone)
		}
		// A number of days is too coarse for microseconds.
		if coerce.IsTimestamp(t) && v%1000 == 0 {
			days = float64(v/1000) / millisPerDay
		}
	}
	days += daysBefore1970
	if firstDay <= days && days <= lastDay {
		return days
	}
	text := cast.Style{Zone: cmp.Or(s.env.Conf.Zone, time.UTC)}.Text(t, value)
	number, err := strconv.ParseFloat(text, 64)
	digits := len(strings.Trim(strings.NewReplacer(".", "", "-", "").Replace(text), "0"))
	if err != nil || !coerce.IsNumeric(t) || math.IsNaN(number) || math.IsInf(number, 0) || digits > 15 && t != types.Double {
		return text
	}
	return number
}
