// Package detect is how Load works out a CSV file's separator, its header and the way in which its numbers and dates
// are written. Where the file is ambiguous, it returns an error that names the cause.
package detect

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/csv"
	"github.com/iskra-data/iskra/sparkerr"
)

// UsualWidth returns the commonest number of fields, and how many records have it.
func UsualWidth(sample []Row) (width, rows int) {
	counts := map[int]int{}
	for _, row := range sample {
		n := len(row.Fields)
		counts[n]++
		if counts[n] > rows || counts[n] == rows && n > width {
			width, rows = n, counts[n]
		}
	}
	return width, rows
}

func filled(fields []string) (n int) {
	for _, field := range fields {
		if field != "" {
			n++
		}
	}
	return n
}

// TitleRows returns how many rows lie above the header. Only sparse rows count, and only where a
// full row of names follows them, so that no row of data is taken for a title.
func TitleRows(sample []Row) int {
	width, _ := UsualWidth(sample)
	for i, row := range sample {
		n := filled(row.Fields)
		// A row of names above the first values shows that a row with gaps is a heading over them.
		namesFollow := 2*n <= width && i+2 < len(sample) && len(sample[i+1].Fields) == width &&
			slices.ContainsFunc(sample[i+2].Fields, isValue) &&
			!slices.ContainsFunc(sample[i+1].Fields, func(name string) bool { return isNullWord(name) || isValue(name) })
		alone := n == 1 && row.Fields[0] != "" && (width > 2 || width > len(row.Fields))
		if alone || namesFollow || len(row.Fields) < width && 2*n <= width || strings.HasPrefix(row.Record, "sep=") {
			continue
		}
		if slices.ContainsFunc(row.Fields, func(name string) bool { return isValue(name) && !isYear(name) }) {
			break
		}
		return i
	}
	if len(sample) > 0 && len(sample[0].Record) == len("sep=;") && strings.HasPrefix(sample[0].Record, "sep=") {
		return 1
	}
	return 0
}

func isYear(text string) bool {
	n, ok := csv.ParseInt(text)
	return ok && 1800 <= n && n <= 2200
}

// HasHeader returns "false" if the first row has values wherever the rest has numbers or dates.
func HasHeader(path string, sample []Row) (string, error) {
	if len(sample) == 0 {
		return "true", nil
	}
	values, years := 0, 0
	for i, cell := range sample[0].Fields {
		typed, text := len(sample) == 1 && isValue(cell), false
		for _, row := range sample[1:] {
			if i < len(row.Fields) && row.Fields[i] != "" && !isNullWord(row.Fields[i]) {
				value := isValue(row.Fields[i])
				typed, text = typed || value, text || !value
			}
		}
		switch {
		case !typed || text || cell == "" || isNullWord(cell):
		case !isValue(cell):
			return "true", nil
		case isYear(cell) && !slices.ContainsFunc(sample[1:], func(row Row) bool { return i < len(row.Fields) && isYear(row.Fields[i]) }):
			years++
		default:
			values++
		}
	}
	if years > 0 && values == 0 {
		return "", ambiguous("The first row of %s, %.100q, could be names or values. Set the option header to true or false.",
			path, sample[0].Record)
	}
	if values > 0 {
		return "false", nil
	}
	return "true", nil
}

func ambiguous(format string, args ...any) error {
	return sparkerr.New("UNABLE_TO_INFER_SCHEMA", format, args...)
}

// Row is the start of a file.
type Row struct {
	// Record is the header, or else the first record, and fields its fields. An empty file has none.
	Record string
	Fields []string
	// Body is where the records of data start.
	Body int64
	// Units is the first of those records, if it seems to hold units.
	Units string
}
