package excel

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/sparkerr"
)

// This file finds the cells to read.

// maxExpanded bounds the size of a workbook once it is unzipped, and that of a sheet's text. Both are held in memory.
const maxExpanded = 512 << 20

func tooLarge(path string) error {
	return sparkerr.Unsupported("the workbook %s, which expands to more than %d MiB; save it as CSV", path, maxExpanded>>20)
}

type workbook struct {
	*excelize.File
	path  string
	sheet string
	area
}

// area has the first and the last column and row of a range, from 1.
type area struct{ left, top, right, bottom int }

// readSheet returns the chosen cells as CSV.
func readSheet(ctx context.Context, f *format.File, o format.Options) ([]byte, error) {
	if f.Size > maxExpanded {
		return nil, tooLarge(f.Path)
	}
	data, err := f.ReadAt(ctx, 0, f.Size)
	if err != nil {
		return nil, err
	}
	parts, err := zip.NewReader(bytes.NewReader(data), f.Size)
	if bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")) {
		return nil, sparkerr.Unsupported("the workbook %s, which has a password or is in the old format .xls", f.Path)
	} else if err != nil {
		return nil, errors.New("it is not an .xlsx workbook, or has been cut short")
	}
	// A part that is longer than it says fails as it is read.
	var size uint64
	for _, part := range parts.File {
		size += min(part.UncompressedSize64, maxExpanded+1)
		if size > maxExpanded {
			return nil, tooLarge(f.Path)
		}
	}
	w := &workbook{path: f.Path}
	if w.File, err = excelize.OpenReader(bytes.NewReader(data),
		excelize.Options{UnzipSizeLimit: maxExpanded, UnzipXMLSizeLimit: maxExpanded}); err != nil {
		return nil, err
	}
	defer w.Close()
	if err := w.choose(o); err != nil {
		return nil, err
	}
	rows, err := w.cells(ctx)
	if err != nil {
		return nil, err
	}
	return rows.csv(f.Path)
}

var rangeText = regexp.MustCompile(`^(?:'?(.+?)'?!)?\$?([A-Za-z]{0,3})\$?(\d{0,7})(?::\$?([A-Za-z]{0,3})\$?(\d{0,7}))?$`)

func (w *workbook) choose(o format.Options) error {
	text := cmp.Or(o.Get("range"), o.Get("dataAddress"))
	parts := rangeText.FindStringSubmatch(text)
	if parts == nil {
		return record.InvalidOption("range", text, "one such as B3:F100, B:F or B3")
	}
	column := func(name string) int { n, _ := excelize.ColumnNameToNumber(name); return max(0, n) }
	row := func(digits string) int { n, _ := strconv.Atoi(digits); return n }
	w.area = area{max(1, column(parts[2])), max(1, row(parts[3])),
		cmp.Or(column(parts[4]), excelize.MaxColumns), cmp.Or(row(parts[5]), excelize.TotalRows)}
	if w.left > w.right || w.top > w.bottom {
		return record.InvalidOption("range", text, "one that goes to the right and down")
	}
	names, wanted := w.GetSheetList(), cmp.Or(o.Get("sheet"), strings.ReplaceAll(parts[1], "''", "'"))
	if wanted != "" {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, wanted) })
		if i < 0 {
			return sparkerr.New("INVALID_OPTIONS", "%s has no sheet %q. It has %q.", w.path, wanted, names)
		}
		w.sheet = names[i]
		return nil
	} else if len(names) == 0 {
		return errors.New("it has no sheet")
	}
	inUse := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return len(names) > 1 && !w.isInUse(name) })
	if len(inUse) > 1 {
		return sparkerr.New("UNABLE_TO_INFER_SCHEMA", "%s has the sheets %q. Choose one with the option sheet.", w.path, inUse)
	}
	w.sheet = append(inUse, names[0])[0]
	return nil
}

// isInUse reports whether a sheet is visible and has a value.
func (w *workbook) isInUse(sheet string) bool {
	rows, err := w.Rows(sheet)
	if visible, _ := w.GetSheetVisible(sheet); err != nil || !visible {
		return false
	}
	defer rows.Close()
	for rows.Next() {
		if cells, _ := rows.Columns(raw); len(cells) > 0 {
			return true
		}
	}
	return false
}

var raw = excelize.Options{RawCellValue: true}

// hasText reports whether any part of the workbook has one of some texts.
func (w *workbook) hasText(texts ...string) (has bool) {
	w.Pkg.Range(func(_, part any) bool {
		data, _ := part.([]byte)
		has = slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(data, []byte(text)) })
		return !has
	})
	return has
}

// resultChecker returns a function that refuses a formula which has not been worked out. A program that writes one leaves
// its value out, or empty, or gives 0 and asks for a calculation.
func (w *workbook) resultChecker() func(column, row int, value string) error {
	leftOut := w.hasText("</f></c>")
	suspect := map[string]bool{"": leftOut || w.hasText("</f><v/>", "</f><v />", "</f><v></v>"),
		"0": w.hasText(`fullCalcOnLoad="1"`) && w.hasText("</f><v>0</v>")}
	return func(column, row int, value string) error {
		if !suspect[value] {
			return nil
		}
		name, _ := excelize.CoordinatesToCellName(column, row) // it was read from there
		formula, err := w.GetCellFormula(w.sheet, name)
		// That of a merged range is its first cell's, and a formula may give the empty string.
		if own, _ := w.GetCellValue(w.sheet, name, raw); formula == "" || own != value || err != nil {
			return err
		} else if kind, _ := w.GetCellType(w.sheet, name); kind == excelize.CellTypeFormula && !leftOut {
			return nil
		}
		return fmt.Errorf("the formula in %s has no saved result; open the workbook in a spreadsheet program, and save it", name)
	}
}
