package main

import (
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/show"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// fittedPrinter prints a table that fits a terminal, with the first and the last rows.
type fittedPrinter struct {
	out           io.Writer
	schema        *types.Struct
	style         cast.Style
	width, height int
	first, last   [][]string
	rows          int
}

// half is how many rows each end gets. The other lines hold the rules, the header, the gap, the count, the time and the prompt.
func (p *fittedPrinter) half() int { return max(2, (p.height-9)/2) }

func (p *fittedPrinter) print(batch *vector.Batch) error {
	columns := make([]cast.Appender, len(batch.Columns))
	for j, v := range batch.Columns {
		columns[j] = p.style.Appender(v, p.schema.Fields[j].Type)
	}
	for i := 0; i < batch.Len; i++ {
		end := &p.first
		if len(p.first) == p.half() {
			end, i = &p.last, max(i, batch.Len-p.half())
		}
		cells := make([]string, len(columns))
		for j, column := range columns {
			cells[j] = string(column(nil, i))
		}
		*end = append(*end, cells)
	}
	p.last, p.rows = p.last[max(0, len(p.last)-p.half()):], p.rows+batch.Len
	return nil
}

func (*fittedPrinter) stop() {}

func (p *fittedPrinter) finish() error {
	lines := append([][]string{p.schema.Names()}, p.first...)
	if p.rows > len(p.first)+len(p.last) {
		lines = append(lines, slices.Repeat([]string{"..."}, len(p.schema.Fields)))
	}
	lines = append(lines, p.last...)
	columns, cut := p.fit(lines)
	for _, cells := range lines {
		for j := range columns {
			cells[j] = shortened(cells[j], cut)
		}
	}
	table := show.NewTable(p.out, lines[0][:columns], show.Layout{})
	for _, cells := range lines[1:] {
		table.Add(cells[:columns])
	}
	count := fmt.Sprintf("%d rows", p.rows)
	if p.rows == 1 {
		count = "1 row"
	}
	if columns < len(p.schema.Fields) {
		count += fmt.Sprintf(", %d of %d columns", columns, len(p.schema.Fields))
	}
	if err := table.Close(false); err != nil {
		return err
	}
	_, err := fmt.Fprintln(p.out, count)
	return err
}

// fit returns how many columns fit, and the length at which their cells have to be cut for that.
func (p *fittedPrinter) fit(lines [][]string) (columns, cut int) {
	const shortest = 26 // a timestamp, or nearly any number
	widths := make([]int, len(lines[0]))
	for _, cells := range lines {
		for j, cell := range cells {
			widths[j] = max(3, widths[j], utf8.RuneCountInString(cell))
		}
	}
	fitting := func(cut int) (n int) {
		for used := 1; n < len(widths); n++ {
			used += min(widths[n], cut) + 1
			if used > p.width {
				break
			}
		}
		return n
	}
	columns = max(1, fitting(shortest))
	for cut = max(p.width, shortest); cut > shortest && fitting(cut) < columns; {
		cut--
	}
	return columns, cut
}

func shortened(cell string, limit int) string {
	if utf8.RuneCountInString(cell) <= limit {
		return cell
	}
	return string([]rune(cell)[:limit-3]) + "..."
}
