package excel

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/sync/errgroup"

	"github.com/iskra-data/iskra/internal/table"
)

// This file turns cells into text. A date is a number whose style shows it as one, and excelize's stream of rows has no
// styles. So each such style is changed to show a mark, and the sheet is read twice over: as it is stored, and as it is shown.

const (
	dateMark     = "‹date›"
	momentMark   = "‹moment›"
	durationMark = "‹duration›"
)

var (
	// notCode matches the parts of a number format that are literal text, a colour or a locale.
	notCode = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^hms\]][^\]]*\]|\[magenta\]|general|am/pm`)
	// padded matches a format such as 00000, which shows a code with its leading zeros.
	padded = regexp.MustCompile(`^00+$`)
)

// markOf returns "" for a style that shows no date or time.
func markOf(style *excelize.Style) string {
	code := ""
	switch id := style.NumFmt; {
	case style.CustomNumFmt != nil:
		code = notCode.ReplaceAllString(strings.ToLower(*style.CustomNumFmt), "")
	case id == 22:
		code = "dh"
	case 18 <= id && id <= 21, 32 <= id && id <= 35, 45 <= id && id <= 47, id == 55, id == 56:
		code = "h"
	case 14 <= id && id <= 17, 27 <= id && id <= 36, 50 <= id && id <= 58:
		code = "d"
	}
	switch day, clock := strings.ContainsAny(code, "dy"), strings.ContainsAny(code, "hs"); {
	case day && clock:
		return momentMark
	case clock:
		return durationMark
	case day || strings.Contains(code, "m"):
		return dateMark
	}
	return ""
}

func (w *workbook) markStyles() error {
	marked := map[string]*int{"": nil}
	if _, err := w.GetStyle(0); err != nil {
		return nil //nolint:nilerr // a workbook need have no styles
	}
	for i := range len(w.Styles.CellXfs.Xf) {
		style, err := w.GetStyle(i)
		if err != nil {
			return err
		} else if style.CustomNumFmt != nil && padded.MatchString(*style.CustomNumFmt) {
			continue
		}
		mark := markOf(style)
		if _, known := marked[mark]; !known {
			model, err := w.NewStyle(&excelize.Style{CustomNumFmt: new(fmt.Sprintf(`"%s";"%[1]s";"%[1]s";@`, mark))})
			if err != nil {
				return err
			}
			marked[mark] = w.Styles.CellXfs.Xf[model].NumFmtID
		}
		w.Styles.CellXfs.Xf[i].NumFmtID = marked[mark]
	}
	return nil
}

// grid is the text of a range's cells. A row ends at its last value.
type grid struct {
	rows [][]string
	// twofold has the real numbers, such as 1.234, that would be thousands if the sheet had decimal commas, and hasCommas says that it may.
	twofold   []*string
	hasCommas bool
}

var decimalComma = regexp.MustCompile(`\d,\d`)

// pass returns the rows of the range, as they are stored or as they are shown.
func (w *workbook) pass(ctx context.Context, as excelize.Options) (all [][]string, _ error) {
	rows, err := w.Rows(w.sheet)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for n, size := 1, 0; n <= w.bottom && rows.Next(); n++ {
		row, err := rows.Columns(as)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		row = row[min(w.left-1, len(row)):min(w.right, len(row))]
		if n < w.top {
			row = nil
		}
		for _, cell := range row {
			size += len(cell) + 16
		}
		all = append(all, row)
		if size > maxExpanded {
			return nil, tooLarge(w.path)
		}
	}
	return all, rows.Error()
}

func (w *workbook) cells(ctx context.Context) (*grid, error) {
	properties, err := w.GetWorkbookProps()
	if err = cmp.Or(err, w.markStyles()); err != nil {
		return nil, err
	}
	g, shown := new(grid), [][]string{}
	var passes errgroup.Group
	for rows, as := range map[*[][]string]excelize.Options{&g.rows: raw, &shown: {}} {
		passes.Go(func() error { return table.Guarded(func() (err error) { *rows, err = w.pass(ctx, as); return err }) })
	}
	if err := passes.Wait(); err != nil {
		return nil, err
	}
	checkResult := w.resultChecker()
	for n, row := range g.rows {
		looks := append(shown[n], make([]string, max(0, len(row)-len(shown[n])))...)
		for i, value := range row {
			if err := checkResult(w.left+i, n+1, value); err != nil {
				return nil, err
			}
			row[i] = textOf(value, looks[i], properties.Date1904 != nil && *properties.Date1904)
			g.note(&row[i])
		}
	}
	return g, nil
}

func (g *grid) note(cell *string) {
	if point := len(*cell) - 4; point > 0 && point < 5 && (*cell)[point] == '.' && isNumber(*cell) {
		g.twofold = append(g.twofold, cell)
	}
	g.hasCommas = g.hasCommas || strings.Contains(*cell, ",") && decimalComma.MatchString(*cell)
}

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil
}

func textOf(value, look string, from1904 bool) string {
	number, err := strconv.ParseFloat(value, 64)
	switch {
	case err != nil:
		return value
	case look == "TRUE" || look == "FALSE":
		return look
	case look == durationMark && math.Abs(number) < 1e6:
		return durationText(number)
	case (look == dateMark || look == momentMark) && 0 <= number && number < 2958466: // up to the year 9999
		return dateText(number, look == momentMark, from1904)
	case len(look) > len(value) && strings.TrimLeft(look, "0") == strings.TrimLeft(value, "0"):
		return look
	case look == value || !strings.ContainsAny(value, ".eE"):
		return value
	}
	// It may be stored with 17 digits, as 0.1 is.
	return strconv.FormatFloat(number, map[bool]byte{true: 'f', false: 'E'}[math.Abs(number) < 1e15 && math.Abs(number) > 1e-7], -1, 64)
}

const millisPerDay = 24 * 60 * 60 * 1000

func dateText(days float64, withClock, from1904 bool) string {
	start := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		start = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days < 60 {
		days++ // Excel counts a 29 February in 1900
	}
	millis := int64(math.Round(days * millisPerDay))
	moment := time.UnixMilli(start.UnixMilli() + millis).UTC()
	if withClock || millis%millisPerDay != 0 {
		return moment.Format(time.DateTime + ".999")
	}
	return moment.Format(time.DateOnly)
}

// durationText is also for a time of day.
func durationText(days float64) string {
	millis := int64(math.Round(math.Abs(days) * millisPerDay))
	text := fmt.Sprintf("%02d", millis/3_600_000) + time.UnixMilli(millis).UTC().Format(":04:05.999")
	if days < 0 {
		return "-" + text
	}
	return text
}

// margin returns how many columns lie to the left of the table. They may have a title above it.
func (g *grid) margin() int {
	filled := func(cell string) bool { return cell != "" }
	margin, started := math.MaxInt, false
	for _, row := range g.rows {
		if first := slices.IndexFunc(row, filled); first >= 0 {
			if !started && slices.ContainsFunc(row[first+1:], filled) {
				margin, started = first, true
			}
			margin = min(margin, first)
		}
	}
	return margin
}

// csv keeps each row on the line of its number, for messages.
func (g *grid) csv(path string) (text []byte, _ error) {
	for _, cell := range g.twofold {
		if g.hasCommas {
			*cell += "0"
		}
	}
	margin, width := g.margin(), 0
	for _, row := range g.rows {
		width = max(width, len(row))
	}
	for _, row := range g.rows {
		for i := margin; i < width && len(row) > margin; i++ {
			switch {
			case i >= len(row):
			case strings.ContainsAny(row[i], ",\"\r\n"):
				text = append(text, `"`+strings.ReplaceAll(row[i], `"`, `""`)+`"`...)
			default:
				text = append(text, row[i]...)
			}
			if i < width-1 {
				text = append(text, ',')
			}
		}
		text = append(text, '\n')
		if len(text) > maxExpanded {
			return nil, tooLarge(path)
		}
	}
	return text, nil
}
