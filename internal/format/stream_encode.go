package format

import "github.com/iskra-data/iskra/internal/vector"

// RowAppender appends a row of the batch that it was made for.
type RowAppender func(buf []byte, row int) ([]byte, error)

// EncodedRows holds the rows of a batch, and where each ends.
type EncodedRows struct {
	Bytes []byte
	ends  []int
}

// Encode replaces the rows with the first n that appendRow gives.
func (e *EncodedRows) Encode(appendRow RowAppender, n int) (err error) {
	bytes, ends := e.Bytes[:0], append(e.ends[:0], 0)
	for row := 0; row < n && err == nil; row++ {
		bytes, err = appendRow(bytes, row)
		ends = append(ends, len(bytes))
	}
	e.Bytes, e.ends = bytes, ends
	return err
}

func (e *EncodedRows) between(from, to int) []byte { return e.Bytes[e.ends[from]:e.ends[to]] }

// Binder returns the RowAppender for a batch. It runs on several threads at once.
type Binder func(columns []*vector.Vector) RowAppender
