package lower

import (
	"math"
	"sync/atomic"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// leaf reads the needed columns of from, which are at the given indexes of columns.
func (l *lowerer) leaf(from ducksql.From, columns []*ir.Ref, indexes []int, value func(n int) ducksql.Expr, r request) *block {
	items := make([]ducksql.Item, len(indexes))
	for n, i := range indexes {
		items[n] = ducksql.Item{Expr: value(n), As: column(columns[i])}
	}
	l.program.Ordered = l.program.Ordered || r.ordered
	if scan, ok := from.(*ducksql.Scan); ok {
		own := *scan
		own.Ordered, from = r.ordered, &own
	}
	l.trace.read(from, columns, items)
	return l.derived(&ducksql.Select{Items: items, From: from}, items, 0)
}

func nthColumn(n int) ducksql.Expr { return ducksql.Column(n) }

func needed(columns []*ir.Ref, need idSet) []int {
	var indexes []int
	for i, c := range columns {
		if need.has(column(c)) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (l *lowerer) scan(rel *ir.Scan, r request) (*block, error) {
	indexes := needed(rel.Columns, r.need)
	rows, err := rel.Table.Scan(l.ctx, l.env, table.Request{Columns: indexes, Filter: l.partitionFilter(rel)})
	if err != nil {
		return nil, err
	}
	return l.leaf(rows.From, rel.Columns, indexes, func(n int) ducksql.Expr { return rows.Columns[n] }, r), nil
}

func (l *lowerer) cached(rel *ir.Cached, r request) (*block, error) {
	stored := setOf(rel.Columns)
	for _, id := range ir.Columns(nil, rel.Input) {
		// A later filter or sort can reach back to a column that was left out of the cache.
		if c := ducksql.Column(id); r.need.has(c) && !stored.has(c) {
			return l.rel(rel.Input, r)
		}
	}
	name, err := rel.Table()
	if err != nil {
		return nil, err
	}
	indexes := needed(rel.Columns, r.need)
	return l.leaf(&ducksql.Table{Name: name}, rel.Columns, indexes, func(n int) ducksql.Expr { return ducksql.Column(indexes[n]) }, r), nil
}

func (l *lowerer) values(rel *ir.Values) (*block, error) {
	if len(rel.Columns) == 0 {
		return &block{}, nil
	}
	s, values := l.newStep(request{}), &ducksql.Values{}
	s.conditional++
	for _, c := range rel.Columns {
		values.Columns = append(values.Columns, column(c))
	}
	for _, row := range rel.Rows {
		cells := make([]ducksql.Expr, len(row))
		for i, cell := range row {
			cells[i] = s.expr(cell)
		}
		values.Rows = append(values.Rows, cells)
	}
	return &block{from: values, columns: values.Columns}, s.err
}

// chunked returns a scan whose threads take chunks 0 to count-1 in turn.
func chunked(name string, columns []types.Type, rows int64, count uint64,
	fill func(chunk uint64, out []*vector.Vector) (int, error)) *ducksql.Scan {
	return &ducksql.Scan{Name: name, Types: columns, Rows: rows, Open: func(ducksql.ScanPass) (ducksql.ScanReaders, error) {
		var taken atomic.Uint64
		read := func(out []*vector.Vector) (int, error) {
			if next := taken.Add(1); next <= count {
				return fill(next-1, out)
			}
			return 0, nil
		}
		return func() ducksql.ScanReader { return read }, nil
	}}
}

func (l *lowerer) local(rel *ir.Local, r request) *block {
	type chunk struct {
		batch       *vector.Batch
		start, rows int
	}
	var chunks []chunk
	var rows int64
	for _, batch := range rel.Batches {
		for start := 0; start < batch.Len; start += vector.MaxRows {
			chunks = append(chunks, chunk{batch, start, min(vector.MaxRows, batch.Len-start)})
		}
		rows += int64(batch.Len)
	}
	indexes := needed(rel.Columns, r.need)
	columns := make([]types.Type, len(indexes))
	for n, i := range indexes {
		columns[n] = rel.Columns[i].Type
	}
	count, fill := len(chunks), func(n uint64, out []*vector.Vector) (int, error) {
		for j, i := range indexes {
			out[j].Copy(0, chunks[n].batch.Columns[i], chunks[n].start, chunks[n].rows)
		}
		return chunks[n].rows, nil
	}
	if file := rel.Spooled; file != nil {
		rows, count = file.Len(), file.Batches()
		fill = func(n uint64, out []*vector.Vector) (int, error) { return file.Read(int(n), indexes, out) }
	}
	return l.leaf(chunked("local rows", columns, rows, uint64(count), fill), rel.Columns, indexes, nthColumn, r)
}

// count is a scan of our own, since DuckDB's range runs on one thread.
func (l *lowerer) count(rel *ir.Range, r request) *block {
	var rows uint64
	if rel.Step > 0 && rel.End > rel.Start {
		rows = (uint64(rel.End)-uint64(rel.Start)-1)/uint64(rel.Step) + 1
	} else if rel.Step < 0 && rel.End < rel.Start {
		rows = (uint64(rel.Start)-uint64(rel.End)-1)/-uint64(rel.Step) + 1
	}
	chunks := rows/vector.MaxRows + min(1, rows%vector.MaxRows)
	fill := func(n uint64, out []*vector.Vector) (int, error) {
		first := n * vector.MaxRows
		ids, id := vector.Output[int64](out[0])[:min(vector.MaxRows, rows-first)], rel.Start+int64(first)*rel.Step
		for i := range ids {
			ids[i] = id
			id += rel.Step
		}
		return len(ids), nil
	}
	scan := chunked("range", []types.Type{types.Long}, int64(min(rows, math.MaxInt64)), chunks, fill)
	return l.leaf(scan, []*ir.Ref{rel.Column}, []int{0}, nthColumn, r)
}
