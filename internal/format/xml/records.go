package xml

import (
	"context"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/kernel/xml"
	"github.com/iskra-data/iskra/internal/vector"
)

// recordReader parses the records of one file after another. A record is valid until the next is read.
type recordReader struct {
	format.LineReader
	table *Reader
	rows  *xml.Rows
	// fault is that of the last record's syntax. Nothing after one is read.
	fault *xml.Fault
	// tag is the name of the file's first record.
	tag string
}

var declaredCharset = regexp.MustCompile(`^<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)`)

func (r *recordReader) Open(ctx context.Context, p format.Piece) (err error) {
	r.rows, r.fault, r.tag, r.Lines = xml.NewRows(r.table.dialect), nil, "", r.table.Lines
	r.rows.AnyTag = r.table.anyTag
	if err = r.LineReader.Open(ctx, p); err != nil || !r.table.declared {
		return err
	}
	name := ""
	if match := declaredCharset.FindSubmatch(r.Buf[:min(len(r.Buf), 200)]); match != nil {
		name = string(match[1])
	}
	// A declaration that could be read byte by byte is not in UTF-16, whatever it says.
	if strings.HasPrefix(strings.ToUpper(name), "UTF") {
		return nil
	} else if name == "" && !utf8.Valid(r.Buf[:min(len(r.Buf), 1)]) && format.HasWideBOM(ctx, p.File) {
		name = "UTF-16"
	}
	if r.Charset, err = format.CharsetNamed(name); err != nil || name == "" {
		return err
	}
	return r.LineReader.Open(ctx, p)
}

// next parses a record, and reports whether there is one.
func (r *recordReader) next() bool {
	for r.Err == nil && r.fault == nil {
		text := vector.AsString(r.Buf[r.Pos:])
		start, fault := r.rows.Next(text)
		r.Pos += start
		r.Mark, r.Offset = r.Pos, r.Position()
		switch ended := start == len(text); {
		case !r.Eof && (ended || fault != nil && fault.Short):
			r.Fill()
			continue
		case ended && r.rows.Unclosed() != "" && r.table.dialect.Mode == record.Unset:
			fault = &xml.Fault{Reason: "the file ends before <" + r.rows.Unclosed() + "> is closed"}
		case ended:
			return false
		case fault == nil:
			r.Pos += len(r.rows.Source())
			r.checkTag()
		}
		if r.fault = fault; !utf8.ValidString(r.rows.Source()) && (fault == nil || r.table.dialect.Mode == record.Permissive) {
			r.Err = r.NotUTF8()
		}
		return r.Err == nil
	}
	return false
}

func (r *recordReader) checkTag() {
	if r.tag == "" {
		r.tag = strings.Clone(r.rows.Tag)
	} else if r.table.anyTag && !strings.EqualFold(r.tag, r.rows.Tag) {
		r.Err = r.ErrorAtOffset("XML_ROW_TAG_MISSING", r.Offset,
			"the root has both <"+r.tag+"> and <"+r.rows.Tag+">. Name the element that is a row in the option rowTag.")
	}
}

// keeps reports whether a malformed record is a row. It sets Err if the mode calls for that.
func (r *recordReader) keeps(fault *xml.Fault) bool {
	mode, problem := r.table.dialect.Mode, fault.Reason+"."
	if mode == record.Unset && r.fault == nil {
		problem += format.ReadOnHint
	}
	if mode == record.Unset || mode == record.FailFast || fault.Limit {
		r.Err = r.ErrorAtOffset(format.MalformedRecord, r.Offset+int64(fault.Offset), problem)
	}
	return mode == record.Permissive && r.Err == nil
}
