package csv

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/detect"
	"github.com/iskra-data/iskra/internal/kernel/csv"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/plan"
)

// recordReader reads the records of one piece after another.
type recordReader struct {
	lines    format.LineReader
	table    *Reader
	splitter *csv.Splitter
	// body and order are those of the current file.
	body      int64
	order     []int
	reordered []string
}

func (c *Reader) NewRecords() *recordReader {
	return &recordReader{lines: format.LineReader{Lines: c.Lines}, table: c, splitter: csv.NewSplitter(c.Dialect)}
}

// head reads the start of a file, once for each table.
func (r *recordReader) head(ctx context.Context, f *format.File) (*detect.Row, error) {
	return plan.Once(ctx, &f.Head, func() (*detect.Row, error) {
		if r.table.untidy {
			return r.untidyHead(ctx, f)
		}
		sample, err := r.Sample(ctx, f, 1)
		if len(sample) == 0 {
			return new(detect.Row), err
		}
		if !r.table.Dialect.Header {
			sample[0].Body = 0
		}
		return &sample[0], err
	})
}

// Sample returns the first n records of a file, each with the place where the next starts as its body.
func (r *recordReader) Sample(ctx context.Context, f *format.File, n int) (Sample []detect.Row, err error) {
	defer r.lines.Close()
	if err := r.lines.Open(ctx, format.Piece{File: f, End: format.WholeFile}); err != nil {
		return nil, err
	}
	for r.body = 0; len(Sample) < n; {
		record, ok := r.next()
		if !ok {
			break
		}
		if !utf8.ValidString(record) {
			return nil, r.lines.NotUTF8()
		}
		head := detect.Row{Record: strings.Clone(record), Body: r.lines.Position()}
		for _, field := range r.splitter.Split(record) {
			head.Fields = append(head.Fields, strings.Clone(field))
		}
		Sample = append(Sample, head)
	}
	return Sample, r.lines.Err
}

func (r *recordReader) Open(ctx context.Context, p format.Piece) error {
	head, err := r.head(ctx, p.File)
	if err != nil {
		return err
	}
	r.body = head.Body
	if r.order, err = r.table.order(p.File, head); err != nil {
		return err
	}
	return r.lines.Open(ctx, p)
}

// next returns the next record that is not blank, a comment or above the body.
func (r *recordReader) next() (string, bool) {
	dialect := r.table.Dialect
	for {
		record, ok := r.lines.Next()
		if !ok {
			return "", false
		}
		if r.lines.Offset < r.body || r.isBlank(record) || r.table.summaries == detect.SkipSummaries && r.isTotals(record) {
			continue
		}
		if dialect.MultiLine && r.splitter.EndsInQuotes(record, false) {
			return r.restOfRecord(record)
		}
		return record, true
	}
}

func (r *recordReader) isBlank(record string) bool {
	return r.table.Dialect.Skips(record) || r.table.untidy && isBlankRow(record, r.table.Dialect)
}

func (r *recordReader) isTotals(record string) bool {
	return r.table.untidy && detect.IsTotals(record, r.table.Dialect.Sep)
}

func (r *recordReader) isHeader(record string) bool {
	return r.table.Dialect.Header && record == r.table.First.Record
}

// restOfRecord extends a line that ends inside quotes to where its record ends.
func (r *recordReader) restOfRecord(record string) (string, bool) {
	lines := &r.lines
	for more := true; more; {
		known := int(lines.Position() - lines.Offset)
		record, more = lines.Advance()
		if more {
			more = r.splitter.EndsInQuotes(record[known:], true)
		}
	}
	// Where records end in \r\n, Spark reads it as \n inside quotes.
	if lines.Sep == "" && int(lines.Position()-lines.Offset)-len(record) != 1 {
		record = strings.ReplaceAll(record, "\r\n", "\n")
	}
	return record, lines.Err == nil
}

// arrange puts the fields of a record in the order of the first file.
func (r *recordReader) arrange(fields []string) []string {
	if r.order == nil {
		return fields
	}
	r.reordered = append(r.reordered[:0], fields...)
	for len(r.reordered) < len(r.order) && r.table.Dialect.Mode != record.Unset {
		r.reordered = append(r.reordered, "")
	}
	if len(r.reordered) >= len(r.order) {
		for i, from := range r.order {
			r.reordered[i] = r.table.Dialect.Null
			if from < len(fields) {
				r.reordered[i] = fields[from]
			}
		}
	}
	return r.reordered
}
