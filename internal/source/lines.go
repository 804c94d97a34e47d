package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
)

const (
	// pieceSize is how much of a plain text file one thread takes at a time.
	pieceSize = 4 << 20
	// lineBuffer fits a core's cache.
	lineBuffer = 128 << 10
	maxRecord  = 256 << 20
	bom        = "\uFEFF"
)

// piece is the part of a file that holds the lines which start from start to before end.
type piece struct {
	*file
	// index is the file's place among those that are read.
	index      int
	start, end int64
}

// wholeFile is the end of a piece that has no limit.
const wholeFile = 1 << 62

// lineFormat is how a file of text is cut into lines.
type lineFormat struct {
	// sep is empty for any of \n, \r\n and \r.
	sep     string
	charset encoding.Encoding
}

// pieces divides files so that threads can share them, if whole lines are all that a reader needs.
func (lf lineFormat) pieces(files []*file, divisible bool) []piece {
	divisible = divisible && lf.charset == nil && (len(lf.sep) <= 1 || lf.sep == "\r\n")
	var pieces []piece
	for i, f := range files {
		start := int64(0)
		if divisible && codecOf(f.Path) == nil {
			for ; start+pieceSize < f.Size; start += pieceSize {
				pieces = append(pieces, piece{f, i, start, start + pieceSize})
			}
		}
		pieces = append(pieces, piece{f, i, start, wholeFile})
	}
	return pieces
}

// lineReader reads the lines of one piece after another. A line is valid until the next is read.
type lineReader struct {
	lineFormat
	piece
	// offset is where the last line starts in the file's text, and err why reading stopped early.
	offset int64
	err    error

	ctx  context.Context
	in   io.Reader
	done func()
	// buf holds the file's text from base on. The last line starts at mark, and the next at pos.
	buf       []byte
	base      int64
	mark, pos int
	// lf and cr are where the next \n and \r are, or len(buf). They are stale once below pos.
	lf, cr int
	eof    bool
}

func (r *lineReader) open(ctx context.Context, p piece) error {
	r.close()
	// Starting one line end early shows whether a line starts exactly at p.start.
	base := max(0, p.start-int64(max(1, len(r.sep))))
	in, done, err := p.open(ctx, base, r.charset)
	if err != nil {
		return err
	}
	*r = lineReader{lineFormat: r.lineFormat, piece: p, ctx: ctx, in: in, done: done, buf: r.buf[:0], base: base}
	r.fill()
	if p.start > 0 {
		r.advance()
	} else if bytes.HasPrefix(r.buf, []byte(bom)) {
		r.pos = len(bom)
	}
	return r.err
}

func (r *lineReader) close() {
	if r.done != nil {
		r.done()
		r.done = nil
	}
}

// position returns where the next line starts in the file's text.
func (r *lineReader) position() int64 { return r.base + int64(r.pos) }

// next returns the next line, without its end.
func (r *lineReader) next() (line string, ok bool) {
	if r.mark, r.offset = r.pos, r.position(); r.offset >= r.end {
		return "", false
	}
	return r.advance()
}

// advance returns the last line extended by the next, with the line end between them.
func (r *lineReader) advance() (lines string, ok bool) {
	for r.err == nil {
		if end, next := r.findEnd(); next > 0 {
			r.pos = next
			return vector.AsString(r.buf[r.mark:end]), true
		}
		if r.eof {
			ok, r.pos = r.pos < len(r.buf), len(r.buf)
			return vector.AsString(r.buf[r.mark:]), ok
		}
		r.fill()
	}
	return "", false
}

// findEnd returns where the line at pos ends and the next starts, or zeros if buf does not show that.
func (r *lineReader) findEnd() (end, next int) {
	if r.sep != "" {
		if i := bytes.Index(r.buf[r.pos:], vector.AsBytes(r.sep)); i >= 0 {
			return r.pos + i, r.pos + i + len(r.sep)
		}
		return 0, 0
	}
	if r.lf < r.pos {
		r.lf = r.find('\n')
	}
	if r.cr < r.pos {
		r.cr = r.find('\r')
	}
	switch {
	case r.lf < r.cr:
		return r.lf, r.lf + 1
	case r.cr+1 >= len(r.buf) && (r.cr == len(r.buf) || !r.eof):
		return 0, 0
	case r.lf == r.cr+1 && r.lf < len(r.buf):
		return r.cr, r.lf + 1
	}
	return r.cr, r.cr + 1
}

func (r *lineReader) find(c byte) int {
	if i := bytes.IndexByte(r.buf[r.pos:], c); i >= 0 {
		return r.pos + i
	}
	return len(r.buf)
}

// fill drops what precedes mark, and reads more.
func (r *lineReader) fill() {
	kept := r.buf[r.mark:]
	if len(kept) >= maxRecord {
		r.err = r.errorAt(malformedRecord,
			fmt.Sprintf("the record is longer than the limit of %d MiB. Is a quote not closed?", maxRecord>>20))
		return
	}
	if size := max(lineBuffer, min(2*len(kept), maxRecord)); size > cap(r.buf) {
		r.buf = make([]byte, size)
	}
	r.buf = r.buf[:cap(r.buf)]
	n := copy(r.buf, kept)
	r.base, r.pos, r.mark, r.lf, r.cr = r.base+int64(r.mark), r.pos-r.mark, 0, -1, -1
	// Little is needed past the end of the piece.
	limit := int(min(int64(len(r.buf)), max(r.end-r.base+4096, int64(2*n))))
	var err error
	for got := 0; n < limit && err == nil; n += got {
		got, err = r.in.Read(r.buf[n:limit])
	}
	if r.buf, r.eof = r.buf[:n], errors.Is(err, io.EOF); r.eof {
		err = nil
	}
	r.err = r.failed(cmp.Or(r.ctx.Err(), err))
}

// errorAt returns an error that names the file and the last line. Lines are counted only now,
// by reading the file again, so that threads need not know where their pieces lie.
func (r *lineReader) errorAt(condition sparkerr.Condition, problem string) error {
	counter := lineReader{lineFormat: r.lineFormat}
	defer counter.close()
	line := 1
	if counter.open(r.ctx, piece{file: r.file, end: r.offset}) == nil {
		for _, ok := counter.next(); ok; _, ok = counter.next() {
			line++
		}
	}
	return sparkerr.New(condition, "%s, line %d: %s", r.Path, line, problem)
}

func (r *lineReader) notUTF8() error {
	return r.errorAt("MALFORMED_CHARACTER_CODING", "the text is not UTF-8. Name its character set, such as windows-1252 or UTF-16, in the option encoding.")
}
