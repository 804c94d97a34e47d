package ducksql

import (
	"slices"
	"sync/atomic"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Scan reads rows from Go. Its columns are Column(0), Column(1) and so on.
type Scan struct {
	Name  string
	Types []types.Type
	// Rows estimates the number of rows, or is negative.
	Rows int64
	// Ordered is set by lowering where the order of the rows shows in the result.
	Ordered bool
	// Open starts one pass over the rows; a query may make several.
	Open func(ScanPass) (ScanReaders, error)
}

// ScanPass describes a pass over a Scan.
type ScanPass struct {
	// Done is closed when the query ends, after which the pass frees what it holds.
	Done <-chan struct{}
	// Ordered says that there will be one reader, which must give the rows in their order.
	Ordered bool
	Threads int
	// Buffer is how many bytes of rows the pass may compute before they are asked for.
	Buffer int64
}

// ScanReaders returns the reader for one more of DuckDB's threads.
type ScanReaders func() ScanReader

// ScanReader fills the first rows of out, which has room for vector.MaxRows, and returns their
// number. It returns 0 once no work is left.
type ScanReader func(out []*vector.Vector) (int, error)

// ScanChunks returns a scan whose threads take chunks 0 to count-1 in turn. fill is as a ScanReader for one chunk.
// With positioned, the scan has a further bigint column that grows from row to row.
func ScanChunks(name string, columns []types.Type, rows int64, count uint64, positioned bool,
	fill func(chunk uint64, out []*vector.Vector) (int, error)) *Scan {
	if positioned {
		columns = append(slices.Clip(columns), types.Long)
		fillColumns := fill
		fill = func(chunk uint64, out []*vector.Vector) (int, error) {
			n, err := fillColumns(chunk, out[:len(out)-1])
			FillPositions(out[len(out)-1], int64(chunk)*vector.MaxRows, n)
			return n, err
		}
	}
	return &Scan{Name: name, Types: columns, Rows: rows, Open: func(ScanPass) (ScanReaders, error) {
		var taken atomic.Uint64
		read := func(out []*vector.Vector) (int, error) {
			if next := taken.Add(1); next <= count {
				return fill(next-1, out)
			}
			return 0, nil
		}
		return func() ScanReader { return read }, nil
	}}
}

// ScanBatches returns a scan of the columns at indexes, which have the given types, in batches of any length.
func ScanBatches(name string, batches []*vector.Batch, indexes []int, columns []types.Type, positioned bool) *Scan {
	type chunk struct {
		batch       *vector.Batch
		start, rows int
	}
	var chunks []chunk
	var rows int64
	for _, batch := range batches {
		for start := 0; start < batch.Len; start += vector.MaxRows {
			chunks = append(chunks, chunk{batch, start, min(vector.MaxRows, batch.Len-start)})
		}
		rows += int64(batch.Len)
	}
	return ScanChunks(name, columns, rows, uint64(len(chunks)), positioned, func(n uint64, out []*vector.Vector) (int, error) {
		for j, i := range indexes {
			out[j].Copy(0, chunks[n].batch.Columns[i], chunks[n].start, chunks[n].rows)
		}
		return chunks[n].rows, nil
	})
}

// FillPositions sets the first n rows of a bigint vector to first, first+1 and so on.
func FillPositions(out *vector.Vector, first int64, n int) {
	positions := vector.Output[int64](out)[:n]
	for i := range positions {
		positions[i] = first + int64(i)
	}
}
