package json

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/kernel/json"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/vector"
)

const (
	jsonSpace = " \t\r\n"
	// recordSeparator starts each value of a JSON text sequence (RFC 7464).
	recordSeparator = 0x1e
)

// recordReader cuts one piece after another into documents. A document is valid until the next is read.
type recordReader struct {
	format.LineReader
	table *Reader
	// inArray says that the outermost array is open, and last is the last byte consumed outside a document, or '}' for one.
	inArray bool
	last    byte
}

func (j *Reader) newRecords() *recordReader {
	return &recordReader{LineReader: format.LineReader{Lines: j.Lines}, table: j}
}

func (r *recordReader) Open(ctx context.Context, p format.Piece) error {
	r.inArray, r.last = false, 0
	return r.LineReader.Open(ctx, p)
}

// linesAhead returns the text that comes next, if it has a record on each line.
func (r *recordReader) linesAhead() string {
	if r.table.layout != jsonLines || r.Sep != "" {
		return ""
	}
	return vector.AsString(r.Ahead())
}

func (r *recordReader) nextDocument() (document string, ok bool) {
	if r.table.layout >= jsonFirst {
		document, ok = r.nextObject()
	} else {
		document, ok = r.Next()
	}
	for more := ok && r.table.layout == jsonWhole; more; {
		document, more = r.Advance()
	}
	if ok && r.Err == nil && !utf8.ValidString(document) {
		r.Err = r.NotUTF8()
	}
	return document, ok && r.Err == nil
}

// nextObject returns the next object that stands alone or in an outermost array.
func (r *recordReader) nextObject() (string, bool) {
	loose := r.table.layout == jsonSequence
	for {
		c, ok := r.peek()
		afterValue := r.last == '}' || r.last == ']'
		switch {
		case !ok && r.inArray:
			return r.stop("the text ends before the array is closed.")
		case !ok:
			return "", false
		case loose && c == recordSeparator:
		case !r.inArray && afterValue && !loose && r.table.dialect.Mode == record.FailFast:
			return "", false
		case !r.inArray && afterValue && !loose:
			return r.stop("text follows the first value. If each line is a record, leave out the option multiLine; Load reads either form.")
		case c == ',' && afterValue:
		case c == '[' && !r.inArray:
			r.inArray = true
		case c == ']' && r.inArray && (r.last != ',' || loose):
			r.inArray = false
		case r.inArray && afterValue:
			return r.stop("a comma is missing.")
		case c != '{':
			return r.stop("a record is not an object.")
		default:
			r.last = '}'
			return r.restOfObject(), true
		}
		r.last, r.Pos = c, r.Pos+1
	}
}

func (r *recordReader) stop(problem string) (string, bool) {
	if r.Err == nil {
		r.Err = r.ErrorAtOffset(format.MalformedRecord, r.Position(), problem)
	}
	return "", false
}

// peek moves to the next byte that is neither white space nor in a comment.
func (r *recordReader) peek() (byte, bool) {
	var comment objectScanner
	for r.Err == nil {
		for ; r.Pos < len(r.Buf); r.Pos++ {
			if c := r.Buf[r.Pos]; comment.within != 0 || c == '/' && r.table.comments {
				comment.scan(r.Buf[r.Pos : r.Pos+1])
			} else if strings.IndexByte(jsonSpace, c) < 0 {
				r.Mark, r.Offset = r.Pos, r.Position()
				return c, true
			}
		}
		r.Mark = r.Pos
		if r.Eof {
			break
		}
		r.Fill()
	}
	return 0, false
}

// restOfObject returns the object at mark, or all the text if it is not closed.
func (r *recordReader) restOfObject() string {
	var object objectScanner
	for r.Err == nil {
		if n := object.scan(r.Buf[r.Pos:]); n > 0 {
			r.Pos += n
			break
		}
		r.Pos = len(r.Buf)
		if r.Eof {
			break
		}
		r.Fill()
	}
	return vector.AsString(r.Buf[r.Mark:r.Pos])
}

// objectScanner finds where an object ends, in text that comes bit by bit. It leaves faults to the decoder.
type objectScanner struct {
	depth int
	// within is the quote of an open string, '/' after a slash, '\n' in a line comment, or '*' in another.
	within byte
	// pending says that the last byte was a backslash in a string, or a star in a comment.
	pending bool
}

// scan returns the length of text up to the end of the object, or 0 if that is yet to come.
func (s *objectScanner) scan(text []byte) int {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; s.within {
		case 0:
			switch c {
			case '"', '\'', '/':
				s.within = c
			case '{':
				s.depth++
			case '}':
				s.depth--
				if s.depth == 0 {
					return i + 1
				}
			}
		case '/':
			s.within = '\n'
			if c == '*' {
				s.within = c
			}
		case '\n':
			if c == '\n' || c == '\r' {
				s.within = 0
			}
		case '*':
			if s.pending && c == '/' {
				s.within = 0
			}
			s.pending = c == '*'
		default:
			for !s.pending && c != s.within && c != '\\' && i+1 < len(text) {
				i++
				c = text[i]
			}
			if c == s.within && !s.pending {
				s.within = 0
			}
			s.pending = c == '\\' && !s.pending
		}
	}
	return 0
}

// check returns the error, if the mode calls for one, for a document of which so much was consumed.
func (r *recordReader) check(document string, fault *json.Fault, consumed int) error {
	mode := r.table.dialect.Mode
	if fault == nil && mode == record.Unset && consumed < len(document) && r.table.hasMore(document[consumed:]) {
		return r.ErrorAtOffset(format.MalformedRecord, r.Offset+int64(consumed), "text follows the record on its line. "+
			"Load reads several records on a line; with the option mode at PERMISSIVE, the rest is passed over.")
	}
	if fault == nil || !r.table.strict() {
		return nil
	}
	problem := fault.Reason + "."
	if fault.Field != "" {
		problem = fmt.Sprintf("%s, in the field %.100q.", fault.Reason, fault.Field)
	}
	if r.table.layout == jsonLines && fault.Offset >= len(document)-1 && !strings.HasSuffix(document, "}") {
		problem += " If records span lines, set the option multiLine to true."
	}
	if mode == record.Unset {
		problem += format.ReadOnHint
	}
	return r.ErrorAtOffset(format.MalformedRecord, r.Offset+int64(fault.Offset), problem)
}
