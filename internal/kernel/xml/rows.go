package xml

import "strings"

// Rows finds the records of a file, whose text comes bit by bit.
type Rows struct {
	o *Options
	// AnyTag takes the root's children for the records, whatever rowTag says.
	AnyTag bool
	// Tag is the name of the last record.
	Tag string
	// outer has the names of the open elements around the records.
	outer []string
	Tree
}

// NewRows returns a finder that is at the start of a file.
func NewRows(o *Options) *Rows { return &Rows{o: o} }

// Unclosed returns the name of an element that is still open, or "".
func (r *Rows) Unclosed() string {
	if len(r.outer) == 0 {
		return ""
	}
	return r.outer[len(r.outer)-1]
}

// Next parses the first record in src, and returns where it starts. If it meets a fault, the caller is to go on from start.
// With no record to come, start is the length of src.
func (r *Rows) Next(src string) (start int, fault *Fault) {
	for {
		length := strings.IndexByte(src[start:], '<')
		if length < 0 {
			length = len(src) - start
		}
		if r.reset(src[start+length:]); len(r.outer) == 0 && strings.Trim(src[start:start+length], " \t\r\n") != "" {
			return start, &Fault{Reason: "text stands outside any element"}
		}
		if start += length; start == len(src) || r.step() || r.fault != nil {
			return start, r.fault
		}
		start += r.pos
	}
}

// step passes one tag or the like, or else parses a record and reports true.
func (r *Rows) step() (isRecord bool) {
	switch {
	case len(r.src) < 2:
		return r.short()
	case strings.HasPrefix(r.src, cdata):
		r.skipPast(len(cdata), "]]>")
	case r.src[1] == '!' || r.src[1] == '?':
		r.skipMarkup()
	case r.src[1] == '/' && len(r.outer) == 0:
		r.fail("a tag is closed that is not open")
	case r.src[1] == '/':
		if r.nodes, r.open = append(r.nodes, node{name: r.Unclosed()}), append(r.open, 0); r.endTag() {
			r.outer = r.outer[:len(r.outer)-1]
		}
	default:
		r.pos++
		name, ok := r.name()
		if r.Tag = r.o.Name(name); ok && (r.AnyTag && len(r.outer) == 1 || !r.AnyTag && r.Tag == r.o.RowTag) {
			return r.ParseElement(r.src) == nil
		}
		// The outer elements count towards the limit.
		if r.pos, r.open = 0, r.open[:0]; len(r.outer) == MaxDepth {
			r.open = make([]int, MaxDepth)
		}
		if ok && r.startTag() && len(r.open) > 0 {
			r.outer = append(r.outer, strings.Clone(name))
		}
	}
	return false
}
