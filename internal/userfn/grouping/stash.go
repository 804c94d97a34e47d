package grouping

import (
	"os"
	"sync"
	"sync/atomic"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Place is the type of a row's place in a Stash: its offset and its size.
var Place = types.StructOf(types.Field{Type: types.Long}, types.Field{Type: types.Long})

// Stash keeps rows in a temporary file, so that DuckDB can sort their places instead. It is safe for concurrent use.
type Stash struct {
	Dir string

	create sync.Once
	file   *os.File
	err    error
	size   atomic.Int64
}

// Close removes the file. No kernel of s may be running.
func (s *Stash) Close() { (&spillFile{file: s.file, size: s.size.Load()}).close() }

// Put is a kernel that stores its arguments, and gives their Place.
func (s *Stash) Put(args []*vector.Vector, out *vector.Vector) error {
	s.create.Do(func() { s.file, s.err = os.CreateTemp(s.Dir, "sort-") })
	if s.err != nil {
		return spillError(s.err)
	}
	// A null in one of DuckDB's vectors has no value that AppendRows could read, so each row is copied first.
	copies := make([]*vector.Vector, len(args))
	for i, arg := range args {
		copies[i] = vector.Shape(arg.Type)
	}
	offsets, sizes := vector.Output[int64](out.Children[0]), vector.Output[int64](out.Children[1])
	var buf []byte
	for from, to := 0, 0; from < out.Len; from = to {
		for buf = buf[:0]; to < out.Len && len(buf) < segmentBytes; to++ {
			offsets[to] = int64(len(buf))
			for i, arg := range args {
				copies[i].Reset(1)
				copies[i].Copy(0, arg, to, 1)
				buf = copies[i].AppendRows(buf, 0, 1)
			}
			sizes[to] = int64(len(buf)) - offsets[to]
		}
		start := s.size.Add(int64(len(buf))) - int64(len(buf))
		if _, err := s.file.WriteAt(buf, start); err != nil {
			return spillError(err)
		}
		for row := from; row < to; row++ {
			offsets[row] += start
		}
	}
	return nil
}

// Get is a kernel that takes a Place, and gives a struct of the values that are stored there.
func (s *Stash) Get(args []*vector.Vector, out *vector.Vector) error {
	offsets, sizes := vector.Slice[int64](args[0].Children[0]), vector.Slice[int64](args[0].Children[1])
	var buf []byte
	return kernel.EachRow(args, out, func(row int) error {
		buf = resized(buf, int(sizes[row]))
		if _, err := s.file.ReadAt(buf, offsets[row]); err != nil {
			return spillError(err)
		}
		rest := buf
		for _, field := range out.Children {
			rest = field.ReadRows(rest, row, 1)
		}
		return nil
	})
}
