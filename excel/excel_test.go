//go:build cgo

package excel_test

import (
	"archive/zip"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/iskra-data/iskra"
	_ "github.com/iskra-data/iskra/excel"
	"github.com/iskra-data/iskra/internal/testkit/sessiontest"
	"github.com/iskra-data/iskra/sparkerr"
)

// book is a workbook whose first sheet is Sheet1.
type book struct {
	sessiontest.Site
	*excelize.File
}

func (b book) rows(corner string, rows ...[]any) {
	column, row, err := excelize.CellNameToCoordinates(corner)
	b.Must(err)
	for i, cells := range rows {
		name, _ := excelize.CoordinatesToCellName(column, row+i)
		b.Must(b.SetSheetRow("Sheet1", name, &cells))
	}
}

func (b book) show(from, to, format string) {
	style, err := b.NewStyle(&excelize.Style{CustomNumFmt: &format})
	b.Must(err)
	b.Must(b.SetCellStyle("Sheet1", from, to, style))
}

func (b book) column(corner string, cells ...any) { b.Must(b.SetSheetCol("Sheet1", corner, &cells)) }

func day(n int) time.Time { return time.Date(2024, 2, n, 0, 0, 0, 0, time.UTC) }

var sales = [][]any{{"zip", "name", "day", "amount", "paid"}, {"01234", "Ann, \"A\"", day(1), 1234.5, true},
	{"00501", "Bo\nb", day(13), 0.1, false}, {"90210", "=1+1", day(29), -1.234, true}}

const salesRows = "{01234, Ann, \"A\", 2024-02-01, 1234.5, true} {00501, " +
	"Bo\nb, 2024-02-13, 0.1, false} {90210, =1+1, 2024-02-29, -1.234, true}"

func (b book) sales(corner string) {
	b.rows(corner, sales...)
	column, row, _ := excelize.CellNameToCoordinates(corner)
	from, _ := excelize.CoordinatesToCellName(column+2, row+1)
	to, _ := excelize.CoordinatesToCellName(column+2, row+3)
	b.show(from, to, "m/d/yy")
}

func saved(s sessiontest.Site, fill func(book)) string {
	b, path := book{s, excelize.NewFile()}, filepath.Join(s.TempDir(), "Sales.XLSX")
	fill(b)
	s.Must(b.SaveAs(path))
	return path
}

func TestVariantsGiveTheCleanRows(t *testing.T) {
	for name, change := range map[string]func(book){
		"clean": func(book) {},
		"title": func(b book) {
			b.Must(b.InsertRows("Sheet1", 1, 3))
			b.column("A1", "Sales in February", "As of 1 March")
			b.Must(b.MergeCell("Sheet1", "A1", "E1"))
		},
		"margins":    func(b book) { b.Must(b.InsertRows("Sheet1", 1, 2)); b.Must(b.InsertCols("Sheet1", "A", 2)) },
		"empty row":  func(b book) { b.Must(b.InsertRows("Sheet1", 3, 1)) },
		"styled gap": func(b book) { b.show("A5", "H40", "0.00") },
		"hidden": func(b book) {
			b.Must(b.SetRowVisible("Sheet1", 3, false))
			b.Must(b.SetColVisible("Sheet1", "B", false))
		},
		"empty sheets": func(b book) {
			_, err := b.NewSheet("Empty")
			b.Must(err)
			b.Must(b.MoveSheet("Empty", "Sheet1"))
		},
		"long dates":  func(b book) { b.show("C2", "C4", `[$-407]dddd", "d. mmmm yyyy;@`) },
		"typed dates": func(b book) { b.column("C2", "01.02.2024", "13.02.2024", "29.02.2024") },
		"1904": func(b book) {
			b.Must(b.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}))
			b.sales("A1")
		},
		"money":        func(b book) { b.show("D2", "D4", `#,##0 "days";[Red](#,##0)`) },
		"loose header": func(b book) { b.rows("A1", []any{"zip ", " name"}) },
		"percent":      func(b book) { b.show("D2", "D4", "0%") },
		"typed number": func(b book) { b.column("D3", "0.1") },
		"padded codes": func(b book) { b.column("A2", 1234, 501, 90210); b.show("A2", "A4", "00000") },
		"rich text": func(b book) {
			b.Must(b.SetCellRichText("Sheet1", "B3", []excelize.RichTextRun{{Text: "Bo\n", Font: &excelize.Font{Bold: true}}, {Text: "b"}}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := sessiontest.Open(t)
			df := s.Load(saved(s, func(b book) { b.sales("A1"); change(b) }))
			s.Expect(df, salesRows)
			s.Expect(df.Limit(1).SelectExpr("typeof(struct(*))"), "{struct<zip:string,name:string,day:date,amount:double,paid:boolean>}")
		})
	}
}

func TestWhatIsUnclearIsNamed(t *testing.T) {
	for mention, change := range map[string]func(book){
		"Total":  func(b book) { b.rows("A5", []any{"Total", nil, nil, 1233.366}) },
		"Second": func(b book) { _, _ = b.NewSheet("Second"); b.Must(b.SetCellValue("Second", "A1", 1)) },
		"D3":     func(b book) { b.column("D3", nil); b.Must(b.SetCellFormula("Sheet1", "D3", "D2*2")) },
		"01/02":  func(b book) { b.column("C2", "01/02/2024", "03/02/2024", "04/02/2024") },
	} {
		s := sessiontest.Open(t)
		rows, err := s.Rows(s.Load(saved(s, func(b book) { b.sales("A1"); change(b) })))
		if err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("got %s (error: %v), want a message with %s", rows, err, mention)
		}
	}
}

func TestSheetAndRange(t *testing.T) {
	s := sessiontest.Open(t)
	path := saved(s, func(b book) {
		b.rows("A1", []any{"a", "b"}, []any{1, 2})
		b.sales("C5")
		b.rows("C9", []any{"Total", nil, nil, 1})
		b.Must(b.SetSheetName("Sheet1", "It's 2024"))
	})
	s.Expect(s.Loader().Option("sheet", "it's 2024").Option("range", "C5:G8").Load(path), salesRows)
	s.Expect(s.Read().Format("excel").Option("dataAddress", "'It''s 2024'!$A$1:$B$2").Load(path), "{1, 2}")
	s.ExpectFailure(s.Loader().Option("sheet", "none").Load(path), "INVALID_OPTIONS", "It's 2024")
	s.ExpectFailure(s.Loader().Option("sep", ";").Load(path), sparkerr.NotSupported, "sep")
}

func TestAReportIsReadBack(t *testing.T) {
	s := sessiontest.Open(t, iskra.Setting("spark.sql.session.timeZone", "Asia/Kolkata"))
	df := s.Range(0, 5000).SelectExpr("id", "id / 7 AS ratio",
		"9007199254740993 + id AS long", "date_add(DATE'1899-01-01', int(id)) AS day",
		"timestamp_millis(id * 123456789) AS at", "nullif(id % 3 = 0, id = 9) AS flag", "lpad(id, 6, '0') AS code",
		`elt(int(id % 6) + 1, '=cmd|x', '+1', ' a<b>&', '_x0041_', 'a\t\r\nb', 'é😀') AS text`)
	path := filepath.Join(t.TempDir(), "report.xlsx")
	s.Must(df.Repartition(3).Write().Option("sheet", "Q1").SingleFile().Save(t.Context(), path))
	back := s.Loader().Option("ignoreLeadingWhiteSpace", false).Load(path)
	s.Expect(back.ExceptAll(df).Union(df.ExceptAll(back)).Limit(2), "")

	s.Must(s.Query("SELECT '=1+1' AS `=a`, 1.50 AS price, DATE'2024-02-29' AS day").
		Write().Mode(iskra.Overwrite).SingleFile().Save(t.Context(), path))
	f, err := excelize.OpenFile(path)
	s.Must(err)
	shown, err := f.GetRows("Sheet1")
	stored, _ := f.GetRows("Sheet1", excelize.Options{RawCellValue: true})
	formula, _ := f.GetCellFormula("Sheet1", "A2")
	if got := fmt.Sprint(shown, stored[1], formula); err != nil || got != "[[=a price day] [=1+1 1.50 2024-02-29]] [=1+1 1.5 45351]" {
		t.Errorf("the workbook has %s (error: %v)", got, err)
	}
	s.ExpectError(df.Write().PartitionBy("flag").Format("excel").Save(t.Context(), path+"s"), sparkerr.NotSupported, "partitions")
	for text, mention := range map[string]string{"repeat('x', 32768)": "32767", "char(1)": "U+0001"} {
		err := s.Query("SELECT %s AS a", text).Write().Mode(iskra.Overwrite).SingleFile().Save(t.Context(), path)
		s.ExpectError(err, "TASK_WRITE_FAILED", mention)
	}
}

func TestWhatIsNoWorkbookOrTooLargeIsRefused(t *testing.T) {
	s, path := sessiontest.Open(t), filepath.Join(t.TempDir(), "a.xlsx")
	s.Must(os.WriteFile(path, []byte("a,b\n1,2\n"), 0o600))
	s.ExpectFailure(s.Load(path), "FAILED_READ_FILE", "not an .xlsx")

	file, err := os.Create(path)
	s.Must(err)
	parts := zip.NewWriter(file)
	_, err = parts.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", Method: zip.Deflate, UncompressedSize64: 513 << 20})
	s.Must(cmp.Or(err, parts.Close(), file.Close()))
	s.ExpectFailure(s.Load(path), sparkerr.NotSupported, "512 MiB")

	// One text is stored once, and stands in every cell.
	s.ExpectFailure(s.Load(saved(s, func(b book) { b.column("A1", slices.Repeat([]any{strings.Repeat("x", 32000)}, 17_000)...) })),
		sparkerr.NotSupported, "expands")
}
