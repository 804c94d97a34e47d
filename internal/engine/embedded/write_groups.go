//go:build cgo

package embedded

import (
	"context"
	"slices"
	"sync"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/lower"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/userfn/grouping"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// This file writes the files of many groups, such as a table's partitions. DuckDB's own PARTITION_BY
// keeps no order, cannot spill all that it buffers, and takes time that grows with the square of the groups.

const (
	// A group of up to packedRows shares a COPY with others, up to packedGroups of them and packedBytes in all.
	packedRows   = vector.MaxRows
	packedGroups = 256
	packedBytes  = 4 << 20
	// directGroups is how many groups PARTITION_BY gets, where it may be used. It spares their rows the trip through Go.
	directGroups = 512
)

// groupWriter holds rows by group, and hands them to DuckDB a file at a time.
type groupWriter struct {
	*query
	files table.FileSeries
	side  *grouping.Side

	mu sync.Mutex
	// rows counts those of each group. rowBytes is the greatest mean size of a batch's rows.
	rows     []int64
	rowBytes int64
}

func (q *query) copyGroups(ctx context.Context, program *lower.Program, files table.FileSeries) error {
	width := len(files.Columns)
	w := &groupWriter{query: q, files: files}
	w.side = &grouping.Side{Types: append(slices.Clip(files.Columns), types.Long), Keys: []int{width}}
	for i := range width {
		w.side.Columns = append(w.side.Columns, i)
	}
	job := &grouping.Job{Sides: []*grouping.Side{w.side}}
	job.Start(ctx, q.jobEnv())
	defer job.Close()
	if err := w.gather(ctx, program); err != nil {
		return err
	}
	threads := q.threads
	if program.Frugal {
		threads = 1
	}
	return q.translate(w.copyAll(ctx, threads))
}

func (w *groupWriter) copyAll(ctx context.Context, threads int) error {
	batches := w.batches()
	return table.InParallel(ctx, table.Env{Threads: threads}, len(batches), func(ctx context.Context) func(int) error {
		return func(i int) error {
			if len(batches[i]) == 1 {
				return w.copyGroup(ctx, batches[i][0])
			}
			return w.copyPacked(ctx, batches[i])
		}
	})
}

// gather takes in the rows of the groups that DuckDB does not partition by itself.
func (w *groupWriter) gather(ctx context.Context, program *lower.Program) (err error) {
	if w.files.Partition == nil {
		err = w.stream(ctx, program, w.files.Rows, w.side.Types, w.add)
	} else {
		direct := &ducksql.Select{From: &ducksql.Derived{Query: w.files.Rows}}
		var columns []ducksql.Expr
		for i := range w.side.Types {
			c := ducksql.Column(i)
			columns, direct.Items = append(columns, c), append(direct.Items, ducksql.Item{Expr: c, As: c})
		}
		isDirect := ducksql.T("$1 < $2", columns[len(columns)-1], ducksql.Lit(directGroups))
		direct.Where = []ducksql.Expr{ducksql.When(isDirect, ducksql.Lit(true), lower.Sink("rows to write", w.add, columns))}
		err = w.files.Partition(&ducksql.Derived{Query: direct})
	}
	if err != nil {
		return err
	}
	return w.side.Finish()
}

func (w *groupWriter) add(b *vector.Batch) error {
	groups, bytes := vector.Slice[int64](b.Columns[len(w.files.Columns)]), 0
	for _, v := range b.Columns {
		bytes += v.RowsSize(0, b.Len)
	}
	w.copied.Add(int64(b.Len))
	w.mu.Lock()
	for _, group := range groups {
		for group >= int64(len(w.rows)) {
			w.rows = append(w.rows, 0)
		}
		w.rows[group]++
	}
	w.rowBytes = max(w.rowBytes, int64(bytes/max(1, b.Len)))
	w.mu.Unlock()
	return w.side.Add(b)
}

// batches lists the groups of each COPY.
func (w *groupWriter) batches() (batches [][]int) {
	var packed []int
	var bytes int64
	for group, rows := range w.rows {
		switch {
		case rows == 0:
		case rows > packedRows || 0 < w.files.Limit && w.files.Limit < rows:
			batches = append(batches, []int{group})
		default:
			bytes += rows * w.rowBytes
			if len(packed) == packedGroups || len(packed) > 0 && bytes > packedBytes {
				batches, packed, bytes = append(batches, packed), nil, rows*w.rowBytes
			}
			packed = append(packed, group)
		}
	}
	if packed != nil {
		batches = append(batches, packed)
	}
	return batches
}

func (w *groupWriter) copyGroup(ctx context.Context, group int) error {
	for rows := w.side.RowsWithKey(int64(group)); ; {
		next, err := rows.Take(w.files.Limit)
		if next == nil {
			return err
		}
		if err := w.copyBatches(ctx, w.files.Path(group), w.files.Options, next); err != nil {
			return err
		}
	}
}

// copyPacked writes small groups as one file, in which each batch ends a row group, and has that split.
func (w *groupWriter) copyPacked(ctx context.Context, groups []int) error {
	parts := make([]table.FilePart, len(groups))
	for i, group := range groups {
		parts[i] = table.FilePart{Path: w.files.Path(group), Rows: w.rows[group]}
	}
	var current grouping.Batches
	next := func() (b *vector.Batch, err error) {
		if current != nil {
			b, err = current()
		}
		if b != nil || err != nil || len(groups) == 0 {
			return b, err
		}
		current, err = w.side.RowsWithKey(int64(groups[0])).Take(0)
		if err != nil {
			return nil, err
		}
		groups = groups[1:]
		return current()
	}
	path := parts[0].Path + ".packed"
	options := append(slices.Clip(w.files.Options), ducksql.Option{Name: "ROW_GROUP_SIZE", Value: ducksql.Lit(1)},
		ducksql.Option{Name: "WRITE_BLOOM_FILTER", Value: ducksql.Lit(false)})
	if err := w.copyBatches(ctx, path, options, next); err != nil {
		return err
	}
	return w.files.Split(path, parts)
}

// copyBatches runs beside other calls of it, so it leaves the query's state alone.
func (w *groupWriter) copyBatches(ctx context.Context, path string, options []ducksql.Option, read grouping.Batches) error {
	conn, err := w.db.Connect(ctx, nil)
	if err != nil {
		return err
	}
	defer conn.Close()
	scan := &ducksql.Scan{Name: "rows to write", Types: w.files.Columns, Rows: -1, Ordered: true}
	return conn.Exec(w.printCopy(w.files.Select(scan), path, options, batchLinker{conn, read}))
}
