package format

import (
	"bufio"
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
	// LineBuffer fits a core's cache.
	LineBuffer = 128 << 10
	MaxRecord  = 256 << 20
	BOM        = "\uFEFF"
)

// Piece is the part of a file that holds the lines which start from start to before end.
type Piece struct {
	*File
	// Index is the file's place among those that are read.
	Index      int
	Start, End int64
}

// WholeFile is the end of a piece that has no limit.
const WholeFile = 1 << 62

// Lines is how a file of text is cut into lines.
type Lines struct {
	// Sep is empty for any of \n, \r\n and \r.
	Sep     string
	Charset encoding.Encoding
}

// Pieces divides files so that threads can share them, if whole lines are all that a reader needs.
func (lf Lines) Pieces(files []*File, divisible bool) []Piece {
	divisible = divisible && lf.Charset == nil && (len(lf.Sep) <= 1 || lf.Sep == "\r\n")
	var pieces []Piece
	for i, f := range files {
		start := int64(0)
		if divisible && !f.compressed() {
			for ; start+pieceSize < f.textSize(); start += pieceSize {
				pieces = append(pieces, Piece{f, i, start, start + pieceSize})
			}
		}
		pieces = append(pieces, Piece{f, i, start, WholeFile})
	}
	return pieces
}

// LineReader reads the lines of one piece after another. A line is valid until the next is read.
type LineReader struct {
	Lines
	Piece
	// Offset is where the last line starts in the file's text, and err why reading stopped early.
	Offset int64
	Err    error

	Ctx  context.Context
	in   io.Reader
	done func()
	// Buf holds the file's text from base on. The last line starts at mark, and the next at pos.
	Buf       []byte
	base      int64
	Mark, Pos int
	// lf and cr are where the next \n and \r are, or len(buf). They are stale once below pos.
	lf, cr int
	Eof    bool
}

func (r *LineReader) Open(ctx context.Context, p Piece) error {
	r.Close()
	// Starting one line end early shows whether a line starts exactly at p.start.
	base := max(0, p.Start-int64(max(1, len(r.Sep))))
	in, done, err := p.Open(ctx, base, r.Charset)
	if err != nil {
		return err
	}
	*r = LineReader{Lines: r.Lines, Piece: p, Ctx: ctx, in: in, done: done, Buf: r.Buf[:0], base: base}
	r.Fill()
	if p.Start > 0 {
		r.Advance()
	} else if bytes.HasPrefix(r.Buf, []byte(BOM)) {
		r.Pos = len(BOM)
	}
	return r.Err
}

func (r *LineReader) Close() {
	if r.done != nil {
		r.done()
		r.done = nil
	}
}

// Position returns where the next line starts in the file's text.
func (r *LineReader) Position() int64 { return r.base + int64(r.Pos) }

// Ahead returns the part of the piece that has been read and comes next. It may end within a line.
func (r *LineReader) Ahead() []byte {
	return r.Buf[r.Pos:max(int64(r.Pos), min(int64(len(r.Buf)), r.End-r.base))]
}

// Next returns the next line, without its end.
func (r *LineReader) Next() (line string, ok bool) {
	r.Mark, r.Offset = r.Pos, r.Position()
	if r.Offset >= r.End {
		return "", false
	}
	return r.Advance()
}

// Advance returns the last line extended by the next, with the line end between them.
func (r *LineReader) Advance() (lines string, ok bool) {
	for r.Err == nil {
		if end, next := r.findEnd(); next > 0 {
			r.Pos = next
			return vector.AsString(r.Buf[r.Mark:end]), true
		}
		if r.Eof {
			ok, r.Pos = r.Pos < len(r.Buf), len(r.Buf)
			return vector.AsString(r.Buf[r.Mark:]), ok
		}
		r.Fill()
	}
	return "", false
}

// findEnd returns where the line at pos ends and the next starts, or zeros if buf does not show that.
func (r *LineReader) findEnd() (end, next int) {
	if r.Sep != "" {
		if i := bytes.Index(r.Buf[r.Pos:], vector.AsBytes(r.Sep)); i >= 0 {
			return r.Pos + i, r.Pos + i + len(r.Sep)
		}
		return 0, 0
	}
	if r.lf < r.Pos {
		r.lf = r.find('\n')
	}
	if r.cr < r.Pos {
		r.cr = r.find('\r')
	}
	switch {
	case r.lf < r.cr:
		return r.lf, r.lf + 1
	case r.cr+1 >= len(r.Buf) && (r.cr == len(r.Buf) || !r.Eof):
		return 0, 0
	case r.lf == r.cr+1 && r.lf < len(r.Buf):
		return r.cr, r.lf + 1
	}
	return r.cr, r.cr + 1
}

func (r *LineReader) find(c byte) int {
	if i := bytes.IndexByte(r.Buf[r.Pos:], c); i >= 0 {
		return r.Pos + i
	}
	return len(r.Buf)
}

// Fill drops what precedes mark, and reads more.
func (r *LineReader) Fill() {
	kept := r.Buf[r.Mark:]
	if len(kept) >= MaxRecord {
		r.Err = r.ErrorAt(MalformedRecord,
			fmt.Sprintf("the record is longer than the limit of %d MiB. Is a quote not closed?", MaxRecord>>20))
		return
	}
	if size := max(LineBuffer, min(2*len(kept), MaxRecord)); size > cap(r.Buf) {
		r.Buf = make([]byte, size)
	}
	r.Buf = r.Buf[:cap(r.Buf)]
	n := copy(r.Buf, kept)
	r.base, r.Pos, r.Mark, r.lf, r.cr = r.base+int64(r.Mark), r.Pos-r.Mark, 0, -1, -1
	// Little is needed past the end of the piece.
	limit := int(min(int64(len(r.Buf)), max(r.End-r.base+4096, int64(2*n))))
	got, err := fill(r.in, r.Buf[n:limit])
	r.Buf, r.Eof = r.Buf[:n+got], errors.Is(err, io.EOF)
	if r.Eof {
		err = nil
	}
	r.Err = r.Failed(cmp.Or(r.Ctx.Err(), err))
}

// ErrorAt returns an error that names the file and the last line. Lines are counted only now,
// by reading the file again, so that threads need not know where their pieces lie.
func (r *LineReader) ErrorAt(condition sparkerr.Condition, problem string) error {
	counter := LineReader{Lines: r.Lines}
	defer counter.Close()
	line := 1
	if counter.Open(r.Ctx, Piece{File: r.File, End: r.Offset}) == nil {
		for _, ok := counter.Next(); ok; _, ok = counter.Next() {
			line++
		}
	}
	return sparkerr.New(condition, "%s, line %d: %s", r.Path, line, problem)
}

func (r *LineReader) NotUTF8() error {
	return r.ErrorAt("MALFORMED_CHARACTER_CODING",
		"the text is not UTF-8. Name its character set, such as windows-1252 or UTF-16, in the option encoding.")
}

// ErrorAtOffset returns an error that names the line and column at an offset in the file's text, which it reads again.
func (r *LineReader) ErrorAtOffset(condition sparkerr.Condition, offset int64, problem string) error {
	in, done, err := r.File.Open(r.Ctx, 0, r.Charset)
	if err != nil {
		return err
	}
	defer done()
	line, column, text := 1, 1, bufio.NewReaderSize(io.LimitReader(in, offset), LineBuffer)
	for last := rune(0); ; {
		c, _, err := text.ReadRune()
		switch {
		case err != nil:
			return sparkerr.New(condition, "%s, line %d, column %d: %s", r.Path, line, column, problem)
		case c == '\r' || c == '\n' && last != '\r':
			line, column = line+1, 1
		case c != '\n' && c != '\uFEFF':
			column++
		}
		last = c
	}
}
