package main

import (
	"bytes"
	"io"
	"runtime"
	"time"

	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/show"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

type format string

const (
	tableFormat format = "table"
	csvFormat   format = "csv"
	jsonlFormat format = "jsonl"
)

// printer writes one result. It writes nothing before its first batch, so a query that fails at once prints only its error.
type printer interface {
	print(*vector.Batch) error
	// finish ends a result that has no more rows, and stop one that has failed.
	finish() error
	stop()
}

func (f format) printer(out io.Writer, schema *types.Struct, zone *time.Location) printer {
	style := cast.Style{Zone: zone}
	switch f {
	case csvFormat:
		return newLinePrinter(out, csvHeader(schema), func(b *vector.Batch) cast.Appender { return csvRecord(b, schema, style) })
	case jsonlFormat:
		return newLinePrinter(out, nil, func(b *vector.Batch) cast.Appender { return jsonObject(b.Columns, schema, style) })
	case tableFormat:
	}
	style.Show = true
	return &tablePrinter{table: show.NewTable(out, schema.Names(), show.Layout{}), schema: schema, style: style}
}

// sizingRows is how many rows a table holds back to size its columns.
const sizingRows = 1000

type tablePrinter struct {
	table  *show.Table
	schema *types.Struct
	style  cast.Style
	rows   int
}

func (p *tablePrinter) print(batch *vector.Batch) error {
	columns := make([]cast.Appender, len(batch.Columns))
	for j, v := range batch.Columns {
		columns[j] = p.style.Appender(v, p.schema.Fields[j].Type)
	}
	var buf []byte
	for i := range batch.Len {
		cells := make([]string, len(columns))
		for j, column := range columns {
			buf = column(buf[:0], i)
			cells[j] = string(buf)
		}
		p.table.Add(cells)
	}
	p.rows += batch.Len
	if p.rows < sizingRows {
		return nil
	}
	return p.table.Flush()
}

func (p *tablePrinter) finish() error { return p.table.Close(false) }

func (*tablePrinter) stop() {}

// linePrinter writes a header, and then a line for each row. It formats several batches at once.
type linePrinter struct {
	out      io.Writer
	header   []byte
	pipeline table.Pipeline[[]byte]
}

func newLinePrinter(out io.Writer, header []byte, bind func(*vector.Batch) cast.Appender) *linePrinter {
	p := &linePrinter{out: out, header: header}
	p.pipeline = table.Pipeline[[]byte]{
		Threads: runtime.GOMAXPROCS(0),
		Convert: func(batch *vector.Batch, lines *[]byte) error {
			row, buf := bind(batch), (*lines)[:0]
			for i := range batch.Len {
				buf = append(row(buf, i), '\n')
			}
			*lines = buf
			return nil
		},
		Deliver: func(_ *vector.Batch, lines *[]byte) error { return p.write(*lines) },
	}
	return p
}

func (p *linePrinter) write(lines []byte) error {
	if p.header != nil {
		lines, p.header = append(p.header, lines...), nil
	}
	_, err := p.out.Write(lines)
	return err
}

func (p *linePrinter) print(batch *vector.Batch) error { return p.pipeline.Add(batch) }

func (p *linePrinter) finish() error {
	if err := p.pipeline.Wait(); err != nil {
		return err
	}
	return p.write(nil)
}

func (p *linePrinter) stop() { _ = p.pipeline.Wait() } // the query's error comes first

func csvHeader(schema *types.Struct) (buf []byte) {
	for j, name := range schema.Names() {
		if j > 0 {
			buf = append(buf, ',')
		}
		buf = appendCSVField(buf, []byte(name))
	}
	return append(buf, '\n')
}

func csvRecord(batch *vector.Batch, schema *types.Struct, style cast.Style) cast.Appender {
	columns := make([]cast.Appender, len(batch.Columns))
	for j, v := range batch.Columns {
		if t := schema.Fields[j].Type; coerce.IsNested(t) {
			columns[j] = jsonValue(v, t, style)
		} else {
			columns[j] = plainText(v, t, style)
		}
	}
	var field []byte
	return func(buf []byte, i int) []byte {
		for j, column := range columns {
			if j > 0 {
				buf = append(buf, ',')
			}
			if !batch.Columns[j].IsNull(i) {
				field = column(field[:0], i)
				buf = appendCSVField(buf, field)
			}
		}
		return buf
	}
}

// appendCSVField follows RFC 4180. Unlike encoding/csv, it quotes an empty string to tell it from null.
func appendCSVField(buf, field []byte) []byte {
	if len(field) > 0 && !needsQuotes(field) {
		return append(buf, field...)
	}
	return append(append(append(buf, '"'), bytes.ReplaceAll(field, []byte(`"`), []byte(`""`))...), '"')
}

// needsQuotes is several times as fast as bytes.ContainsAny on a short field.
func needsQuotes(field []byte) bool {
	for _, c := range field {
		if c <= ',' && (c == ',' || c == '"' || c == '\n' || c == '\r') {
			return true
		}
	}
	return false
}
