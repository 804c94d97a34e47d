package format

import (
	"context"

	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
)

// RowAppender appends a row of the batch that it was made for.
type RowAppender func(buf []byte, row int) ([]byte, error)

// minPartRows is about the fewest rows that repay handing them to another thread.
const minPartRows = 256

// BatchEncoder turns batches into bytes on several threads, since DuckDB hands them over on one.
type BatchEncoder struct {
	Env   table.Env
	Bind  func(columns []*vector.Vector) RowAppender
	parts [vector.MaxRows / minPartRows]encodedRows
}

// encodedRows holds consecutive rows, and where each ends.
type encodedRows struct {
	// columns has a copy of the rows, since reading a vector can write to its scratch space.
	columns []*vector.Vector
	bytes   []byte
	ends    []int
}

func (e *BatchEncoder) encode(part *encodedRows, columns []*vector.Vector, from, to int) (err error) {
	for i, column := range columns {
		if i == len(part.columns) {
			part.columns = append(part.columns, vector.New(column.Type, 0))
		}
		part.columns[i].Reset(to - from)
		part.columns[i].Copy(0, column, from, to-from)
	}
	appendRow, bytes, ends := e.Bind(part.columns), part.bytes[:0], part.ends[:0]
	for row := 0; row < to-from && err == nil; row++ {
		bytes, err = appendRow(bytes, row)
		ends = append(ends, len(bytes))
	}
	part.bytes, part.ends = bytes, ends
	return err
}

// each encodes the first n rows of columns, and then passes them to visit in order.
func (e *BatchEncoder) each(ctx context.Context, columns []*vector.Vector, n int, visit func(row int, bytes []byte) error) error {
	parts := e.parts[:max(1, min(e.Env.Threads, n/minPartRows, len(e.parts)))]
	err := table.InParallel(ctx, e.Env, len(parts), func(context.Context) func(int) error {
		return func(i int) error { return e.encode(&parts[i], columns, i*n/len(parts), (i+1)*n/len(parts)) }
	})
	row := 0
	for _, part := range parts {
		for i, start := 0, 0; i < len(part.ends) && err == nil; i++ {
			err = visit(row, part.bytes[start:part.ends[i]])
			row, start = row+1, part.ends[i]
		}
	}
	return err
}
