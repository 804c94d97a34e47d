// Package spool keeps rows in a temporary file, so that a plan can hold them for long without using memory.
package spool

import (
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/iskra-data/iskra/internal/engine/memory"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
)

// Rows is a file of batches, which is removed once nothing refers to the Rows. It is safe for concurrent reads.
type Rows struct {
	// The file is opened for each use, since a server may hold more of them than it may have descriptors.
	path    string
	size    int64
	count   int64
	batches []extent
	hash    *xxh3.Hasher
}

// extent says where a batch is. Column i runs from bounds[i] to bounds[i+1].
type extent struct {
	rows   int
	bounds []int64
}

// New returns no rows, in a new file in dir.
func New(dir string) (*Rows, error) {
	f, err := os.CreateTemp(dir, "rows-")
	if err != nil {
		return nil, fileError(err)
	}
	r := &Rows{path: f.Name(), hash: xxh3.New()}
	runtime.AddCleanup(r, func(path string) { os.Remove(path) }, r.path)
	return r, fileError(f.Close())
}

func fileError(err error) error {
	if err == nil {
		return nil
	}
	return sparkerr.New(memory.Exceeded, "Local rows are kept in a temporary file, which failed: %w.", err)
}

// Append adds batches. After an error, r must not be used.
func (r *Rows) Append(batches []*vector.Batch) error {
	f, err := os.OpenFile(r.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return fileError(err)
	}
	defer f.Close()
	var buf []byte
	for _, b := range batches {
		for from := 0; from < b.Len; from += vector.MaxRows {
			e := extent{rows: min(vector.MaxRows, b.Len-from), bounds: []int64{r.size}}
			buf = buf[:0]
			for _, column := range b.Columns {
				buf = column.AppendRows(buf, from, e.rows)
				e.bounds = append(e.bounds, r.size+int64(len(buf)))
			}
			if _, err := f.Write(buf); err != nil {
				return fileError(err)
			}
			_, _ = r.hash.Write(buf) // it cannot fail
			r.batches, r.size, r.count = append(r.batches, e), r.size+int64(len(buf)), r.count+int64(e.rows)
		}
	}
	return fileError(f.Close())
}

// Remove deletes the file now. Otherwise it goes once r is garbage.
func (r *Rows) Remove() { _ = os.Remove(r.path) }

// Len returns the number of rows.
func (r *Rows) Len() int64 { return r.count }

// Batches returns the number of batches, none of which is empty or longer than [vector.MaxRows].
func (r *Rows) Batches() int { return len(r.batches) }

// Digest is equal for the same values in the same batches.
func (r *Rows) Digest() [16]byte { return r.hash.Sum128().Bytes() }

// Read stores the given columns of batch n in out, and returns the number of rows.
func (r *Rows) Read(n int, columns []int, out []*vector.Vector) (int, error) {
	e := r.batches[n]
	if len(columns) == 0 {
		return e.rows, nil
	}
	f, err := os.Open(r.path)
	runtime.KeepAlive(r)
	if err != nil {
		return 0, fileError(err)
	}
	defer f.Close()
	buf := buffers.Get().(*[]byte)
	defer buffers.Put(buf)
	for j, i := range columns {
		size := int(e.bounds[i+1] - e.bounds[i])
		*buf = slices.Grow((*buf)[:0], size)[:size]
		if _, err := f.ReadAt(*buf, e.bounds[i]); err != nil {
			return 0, fileError(err)
		}
		out[j].ReadRows(*buf, 0, e.rows)
	}
	return e.rows, nil
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}
