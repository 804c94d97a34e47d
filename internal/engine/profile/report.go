// Package profile is what EXPLAIN ANALYZE measures, and how it is shown.
//
// Lowering fills in [Names], and wraps users' code in the counters of [Functions]. [Names.Steps]
// then turns DuckDB's profile of each statement into steps that use none of the generated names.
package profile

import (
	"fmt"
	"strings"
	"time"
)

// Unmeasured stands for a number of rows or a time that is not known.
const Unmeasured = -1

// Step is one line of a report.
type Step struct {
	Depth int
	Text  string
	Rows  int64
	Time  time.Duration
}

// maxIndent keeps the text of a long chain linear in its length.
const maxIndent = 40

// Format returns steps as a table, with the figures first since a step's text has any length.
func Format(steps []Step) string {
	rows := [][]string{{"rows", "time", "step"}}
	for _, s := range steps {
		rows = append(rows, []string{count(s.Rows), duration(s.Time), strings.Repeat("  ", min(s.Depth, maxIndent)) + s.Text})
	}
	return table(rows)
}

// table aligns all columns but the last to the right.
func table(rows [][]string) string {
	last := len(rows[0]) - 1
	widths := make([]int, last)
	for _, row := range rows {
		for i := range widths {
			widths[i] = max(widths[i], len(row[i]))
		}
	}
	var text strings.Builder
	for _, row := range rows {
		for i, width := range widths {
			fmt.Fprintf(&text, "%*s  ", width, row[i])
		}
		text.WriteString(strings.ReplaceAll(row[last], "\n", `\n`) + "\n")
	}
	return text.String()
}

func count(n int64) string {
	if n == Unmeasured {
		return ""
	}
	text := fmt.Sprint(n)
	for at := len(text) - 3; at > 0; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

func duration(d time.Duration) string {
	if d == Unmeasured {
		return ""
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
}
