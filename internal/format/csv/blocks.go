package csv

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/detect"
	"github.com/iskra-data/iskra/internal/kernel/csv"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/vector"
)

// blockReader reads regular records by the block. The one after each block, which may be of any kind, is read on its own.
type blockReader struct {
	*recordReader
	// block is nil if the options allow none.
	block *csv.Block
	width int
	// special marks the first bytes of the records that may not be data.
	special [256]bool
	// most bounds the next block, so that little work is lost where blocks keep ending early.
	most int
	// failures counts the attempts in a row that found no block, and rest the records to read before the next.
	failures, rest int
	// totals is the last record that each has passed on, if it is a row of totals.
	totals string
}

func (c *Reader) newBlockReader(width int) *blockReader {
	r := &blockReader{recordReader: c.NewRecords(), block: csv.NewBlock(c.Dialect, width), width: width, most: vector.MaxRows}
	for i := range r.special {
		b := byte(i)
		r.special[b] = b <= ' ' || b == c.Dialect.Comment || c.untidy && (b == c.Dialect.Sep[0] || detect.MayStartTotals(b))
	}
	if c.First.Record != "" {
		r.special[c.First.Record[0]] = r.special[c.First.Record[0]] || c.Dialect.Header
	}
	return r
}

// nextBlock returns up to most of the records that come next, or nil.
func (r *blockReader) nextBlock(most int) *csv.Block {
	if r.block == nil || r.lines.Position() < r.body || r.order != nil && len(r.order) != r.width {
		return nil
	}
	if r.rest > 0 {
		r.rest--
		return nil
	}
	r.block.Split(r.lines.Ahead(), min(most, r.most))
	r.block.CutAt(&r.special, func(record string) bool { return r.isBlank(record) || r.isTotals(record) || r.isHeader(record) })
	if r.block.Rows == 0 {
		r.consume(0)
		return nil
	}
	return r.block
}

// consume moves past the first rows of the last block.
func (r *blockReader) consume(rows int) {
	r.lines.Pos += r.block.Size(rows)
	r.most = max(r.most/2, 2*rows+4)
	if rows > 0 {
		r.failures = 0
	} else {
		r.failures++
		r.rest = min(r.failures/4, 64)
	}
}

// placeOf returns where the current file has a field of the first.
func (r *blockReader) placeOf(field int) int {
	if r.order != nil {
		return r.order[field]
	}
	return field
}

// each passes a piece's records to visitBlock, or their fields to visit, until one of those returns false.
// Like Spark's inference, it leaves out repeats of the header.
func (r *blockReader) each(ctx context.Context, p format.Piece, visitBlock func(*csv.Block) bool, visit func(fields []string) bool) error {
	defer r.lines.Close()
	if err := r.Open(ctx, p); err != nil {
		return err
	}
	for {
		if block := r.nextBlock(vector.MaxRows); block != nil {
			if !visitBlock(block) {
				return nil
			}
			r.consume(block.Rows)
		}
		record, ok := r.next()
		if !ok {
			return r.lines.Err
		}
		r.totals = ""
		if r.isTotals(record) {
			r.totals = strings.Clone(record)
		}
		if !r.isHeader(record) && !visit(r.arrange(r.splitter.Split(record))) {
			return nil
		}
	}
}

// pieceReader decodes records into vectors.
type pieceReader struct {
	*blockReader
	decoder *csv.Decoder
}

func (r *pieceReader) Read(out []*vector.Vector) (int, error) {
	r.decoder.Bind(out)
	mode := r.table.Dialect.Mode
	for n := 0; n < vector.MaxRows; {
		if block := r.nextBlock(vector.MaxRows - n); block != nil {
			rows := r.decoder.DecodeBlock(block, r.order, n)
			r.consume(rows)
			n += rows
			if n == vector.MaxRows {
				break
			}
		}
		text, ok := r.next()
		if !ok {
			r.lines.Close()
			return n, r.lines.Err
		}
		if !utf8.ValidString(text) {
			return 0, r.lines.NotUTF8()
		}
		fields := r.arrange(r.decoder.Split(text))
		if mode == record.DropMalformed {
			if fault := r.decoder.Check(fields, n); fault != nil && !fault.PastLimit() {
				continue
			}
		}
		fault := r.decoder.DecodeFields(text, fields, n)
		if fault != nil && mode != record.Permissive || fault.PastLimit() || mode == record.Unset && r.decoder.Unclosed() {
			return 0, r.malformed(fault)
		}
		n++
	}
	return vector.MaxRows, nil
}

func (r *pieceReader) malformed(fault *csv.Fault) error {
	problem := "a quote is not closed."
	if !r.decoder.Unclosed() {
		problem = fault.Error() + "."
	} else if !r.table.Dialect.MultiLine {
		problem += " If values span lines, set the option multiLine to true."
	}
	if r.table.Dialect.Mode == record.Unset && !fault.PastLimit() {
		problem += format.ReadOnHint
	}
	return r.lines.ErrorAt(format.MalformedRecord, problem)
}
