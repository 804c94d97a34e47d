// Package show prints rows in the layout of Spark's show().
package show

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Layout says how a Table looks.
type Layout struct {
	// Truncate is the most characters in a cell. With 0, cells are whole and aligned left.
	Truncate int
	// Vertical prints a line for each value, in place of a line for each row.
	Vertical bool
}

// Table lays out rows of text. It holds them until Flush, to size the columns.
// Rows that come after a Flush can widen a column, and are never cut to fit.
type Table struct {
	Layout
	w       io.Writer
	out     *bytes.Buffer
	names   []string
	widths  []int
	pending [][]string
	printed int
	started bool
}

const minWidth = 3

// NewTable returns a table with the given column names.
func NewTable(w io.Writer, names []string, layout Layout) *Table {
	t := &Table{Layout: layout, w: w, out: new(bytes.Buffer)}
	for _, name := range names {
		name = escapes.Replace(name)
		t.names = append(t.names, name)
		if layout.Vertical {
			t.widths = append(t.widths, minWidth)
		} else {
			t.widths = append(t.widths, max(minWidth, width(name)))
		}
	}
	return t
}

// Add takes over a row, which has a cell for each column.
func (t *Table) Add(cells []string) {
	for i, cell := range cells {
		cells[i] = truncate(escapes.Replace(cell), t.Truncate)
		t.widths[i] = max(t.widths[i], width(cells[i]))
	}
	t.pending = append(t.pending, cells)
}

// Flush prints the rows that were added since the last Flush.
func (t *Table) Flush() error {
	if !t.started && !t.Vertical {
		t.rule()
		t.line(t.names, '|')
		t.rule()
	}
	t.started = true
	for _, cells := range t.pending {
		if t.Vertical {
			t.record(cells)
		} else {
			t.line(cells, '|')
		}
		t.printed++
	}
	t.pending = t.pending[:0]
	return t.drain()
}

// Close prints the rest of the table. With more, it notes that rows were left out.
func (t *Table) Close(more bool) error {
	if err := t.Flush(); err != nil {
		return err
	}
	if !t.Vertical {
		t.rule()
	}
	switch {
	case t.Vertical && t.printed == 0:
		t.out.WriteString("(0 rows)\n")
	case more && t.printed == 1:
		t.out.WriteString("only showing top 1 row\n")
	case more:
		fmt.Fprintf(t.out, "only showing top %d rows\n", t.printed)
	}
	return t.drain()
}

func (t *Table) drain() error {
	_, err := t.out.WriteTo(t.w)
	return err
}

func (t *Table) rule() {
	dashes := make([]string, len(t.widths))
	for i, n := range t.widths {
		dashes[i] = strings.Repeat("-", n)
	}
	t.line(dashes, '+')
}

func (t *Table) line(cells []string, bar byte) {
	t.out.WriteByte(bar)
	for i, cell := range cells {
		if i > 0 {
			t.out.WriteByte(bar)
		}
		if t.Truncate > 0 {
			t.out.WriteString(padding(cell, t.widths[i]))
		}
		t.out.WriteString(cell)
		if t.Truncate <= 0 {
			t.out.WriteString(padding(cell, t.widths[i]))
		}
	}
	t.out.WriteByte(bar)
	t.out.WriteByte('\n')
}

func (t *Table) record(cells []string) {
	nameWidth, cellWidth := minWidth, minWidth
	for i, name := range t.names {
		nameWidth, cellWidth = max(nameWidth, width(name)), max(cellWidth, t.widths[i])
	}
	title := fmt.Sprintf("-RECORD %d", t.printed)
	fmt.Fprintf(t.out, "%s%s\n", title, strings.Repeat("-", max(0, nameWidth+cellWidth+5-len(title))))
	for i, cell := range cells {
		fmt.Fprintf(t.out, " %s%s | %s%s \n", t.names[i], padding(t.names[i], nameWidth), cell, padding(cell, cellWidth))
	}
	if len(cells) == 0 {
		t.out.WriteByte('\n')
	}
}

func padding(cell string, to int) string { return strings.Repeat(" ", to-width(cell)) }

var escapes = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`, "\f", `\f`, "\b", `\b`, "\v", `\v`, "\a", `\a`)

// fullWidth holds the characters that Spark takes to fill two columns of a terminal.
var fullWidth = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x1100, Hi: 0x115F, Stride: 1}, {Lo: 0x2E80, Hi: 0xA4CF, Stride: 1},
	{Lo: 0xAC00, Hi: 0xD7A3, Stride: 1}, {Lo: 0xF900, Hi: 0xFAFF, Stride: 1},
	{Lo: 0xFE10, Hi: 0xFE19, Stride: 1}, {Lo: 0xFE30, Hi: 0xFE6F, Stride: 1},
	{Lo: 0xFF00, Hi: 0xFF60, Stride: 1}, {Lo: 0xFFE0, Hi: 0xFFE6, Stride: 1},
}}

func width(s string) (n int) {
	for _, r := range s {
		n++
		if r >= 0x1100 && (r > 0xFFFF || unicode.Is(fullWidth, r)) {
			n++
		}
	}
	return n
}

// truncate counts in UTF-16 units, as Spark does. Half of a pair of them prints as "?".
func truncate(s string, limit int) string {
	if limit <= 0 || len(s) <= limit {
		return s
	}
	units := utf16.Encode([]rune(s))
	if len(units) <= limit {
		return s
	}
	dots := ""
	if limit > 3 {
		limit, dots = limit-3, "..."
	}
	if last := &units[limit-1]; 0xD800 <= *last && *last < 0xDC00 {
		*last = '?'
	}
	return string(utf16.Decode(units[:limit])) + dots
}
