package grouping

import (
	"bufio"
	"context"
	"encoding/binary"
	"os"

	"github.com/iskra-data/iskra/internal/engine/memory"
	"github.com/iskra-data/iskra/sparkerr"
)

// spillFile holds the rows of a collector that did not fit in memory.
type spillFile struct {
	file    *os.File
	writer  *bufio.Writer
	size    int64
	extents [buckets][]extent
	buf     []byte
}

// extent is a part of the file that holds pieces of one bucket, each as its number of rows and then its columns.
type extent struct {
	offset      int64
	bytes, rows int
}

func spillError(err error) error {
	if err == nil {
		return nil
	}
	return sparkerr.New(memory.Exceeded, "The rows do not fit in memory, and a temporary file failed: %w.", err)
}

// write appends the pieces, bucket by bucket. With apart, each piece is an extent of its own.
func (f *spillFile) write(ctx context.Context, dir string, pieces *[buckets][]piece, apart bool) (err error) {
	if f.file == nil {
		if f.file, err = os.CreateTemp(dir, "transform-"); err != nil {
			return spillError(err)
		}
		f.writer = bufio.NewWriterSize(f.file, 1<<20)
	}
	for bucket := range pieces {
		var last *extent
		for _, p := range pieces[bucket] {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if last == nil || apart || last.bytes >= segmentBytes {
				f.extents[bucket] = append(f.extents[bucket], extent{offset: f.size})
				last = &f.extents[bucket][len(f.extents[bucket])-1]
			}
			f.buf = binary.AppendUvarint(f.buf[:0], uint64(p.n))
			for _, v := range p.Columns {
				f.buf = v.AppendRows(f.buf, int(p.from), int(p.n))
			}
			if _, err := f.writer.Write(f.buf); err != nil {
				return spillError(err)
			}
			last.bytes, last.rows, f.size = last.bytes+len(f.buf), last.rows+int(p.n), f.size+int64(len(f.buf))
		}
	}
	return spillError(f.writer.Flush())
}

// read appends the rows of e to s, by way of buf. Several threads may read at once.
func (f *spillFile) read(e extent, s *segment, buf *[]byte) error {
	*buf = resized(*buf, e.bytes)
	if _, err := f.file.ReadAt(*buf, e.offset); err != nil {
		return spillError(err)
	}
	for rest := *buf; len(rest) > 0; {
		n, size := binary.Uvarint(rest)
		at := s.extend(int(n))
		rest = rest[size:]
		for _, v := range s.Columns {
			rest = v.ReadRows(rest, at, int(n))
		}
	}
	return nil
}

func (f *spillFile) close() {
	file := f.file
	if file == nil {
		return
	}
	// Nothing more is read, and the engine removes the whole folder in the end.
	if os.Remove(file.Name()) == nil && f.size > slowToFree {
		go file.Close()
		return
	}
	_ = file.Close()
	_ = os.Remove(file.Name()) // Windows removes no file that is open
}

// slowToFree is the size from which a cancelled query should not wait for the system to free a file's pages.
const slowToFree = 64 << 20
