package xml

import (
	"strings"

	"github.com/iskra-data/iskra/sparkerr"
)

// writer lays out elements as Spark's does.
type writer struct {
	o     *Options
	buf   []byte
	depth int
	// margin is a line's end and as many indents as have been needed.
	margin string
	// inTag says that the last start tag can still take attributes, and hasChildren that the open element has an element in it.
	inTag, hasChildren bool
	err                error
}

func (w *writer) fail(format string, args ...any) {
	if w.err == nil {
		w.err = sparkerr.New("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", format, args...)
	}
}

func (w *writer) name(name string) {
	valid := name != "" && startsName(name[0])
	for i := range len(name) {
		valid = valid && classes[name[i]] == nameByte
	}
	// Without validateName a name may be odd, but never markup.
	if !valid && (w.o.validateNames || name == "" || strings.ContainsAny(name, `<>&"'/=`)) {
		w.fail("%.100q cannot be a name in XML. Rename the column or key.", name)
	}
	w.buf = append(w.buf, name...)
}

func (w *writer) leaveTag() {
	if w.inTag {
		w.buf, w.inTag = append(w.buf, '>'), false
	}
}

func (w *writer) newLine() {
	if w.o.Indent != "" {
		size := 1 + w.depth*len(w.o.Indent)
		if size > len(w.margin) {
			w.margin = "\n" + strings.Repeat(w.o.Indent, w.depth)
		}
		w.buf = append(w.buf, w.margin[:size]...)
	}
}

func (w *writer) start(name string) {
	if w.leaveTag(); w.depth > 0 {
		w.newLine()
	}
	w.buf = append(w.buf, '<')
	w.name(name)
	w.depth, w.inTag, w.hasChildren = w.depth+1, true, false
}

func (w *writer) end(name string) {
	if w.depth--; w.inTag {
		w.buf, w.inTag, w.hasChildren = append(w.buf, "/>"...), false, true
		return
	} else if w.hasChildren {
		w.newLine()
	}
	w.buf, w.hasChildren = append(append(append(w.buf, "</"...), name...), '>'), true
}

// tags are those of an element that holds only text.
type tags struct{ start, end string }

// tagsOf returns nil for a bad name, which is an error only once it is written.
func (o *Options) tagsOf(name string) *tags {
	w := writer{o: o}
	if w.name(name); w.err != nil {
		return nil
	}
	return &tags{"<" + name + ">", "</" + name + ">"}
}

// leaf does the work of start, text and end, for most of what a file holds.
func (w *writer) leaf(t *tags, value string) {
	if w.leaveTag(); w.depth > 0 {
		w.newLine()
	}
	w.buf = append(w.buf, t.start...)
	w.escape(value, false)
	w.buf, w.hasChildren = append(w.buf, t.end...), true
}

func (w *writer) attribute(name, value string) {
	if !w.inTag {
		w.fail("The attribute %.100q comes after the content of its element.", name)
	}
	w.buf = append(w.buf, ' ')
	w.name(name)
	w.buf = append(w.buf, `="`...)
	w.escape(value, true)
	w.buf = append(w.buf, '"')
}

func (w *writer) text(value string) {
	w.leaveTag()
	w.escape(value, false)
}

var escapes = [...]string{'<': "&lt;", '>': "&gt;", '&': "&amp;", '"': "&quot;", '\r': "&#xd;", '\n': "&#xa;", '\t': "&#x9;"}

// plainBytes are written as they are, wherever they stand.
var plainBytes = func() (plain [256]bool) {
	for c := int(' '); c < len(plain); c++ {
		plain[c] = c >= len(escapes) || escapes[c] == ""
	}
	return plain
}()

func (w *writer) escape(value string, inAttribute bool) {
	done := 0
	for i := range len(value) {
		switch c := value[i]; {
		case plainBytes[c]:
		case escapes[c] == "":
			w.fail("XML cannot hold the character %q of %.100q.", c, value)
		case c == '>' && (inAttribute || i > done && value[i-1] != ']'):
		case !inAttribute && (c == '"' || c == '\n' || c == '\t'):
		default:
			w.buf, done = append(append(w.buf, value[done:i]...), escapes[c]...), i+1
		}
	}
	w.buf = append(w.buf, value[done:]...)
}

// Frame returns what a file has before and after its records.
func (o *Options) Frame() (header, footer []byte, err error) {
	w := &writer{o: o}
	if o.Declaration != "" {
		w.buf = []byte("<?xml " + o.Declaration + "?>\n")
	}
	// The option may give attributes too, as in: books lang='en'
	name, attributes, _ := strings.Cut(o.RootTag, " ")
	w.start(name)
	for pair := range strings.FieldsSeq(attributes) {
		key, value, _ := strings.Cut(pair, "=")
		w.attribute(key, strings.Trim(value, `"'`))
	}
	if w.leaveTag(); o.Indent == "" {
		w.buf = append(w.buf, '\n')
	}
	header, w.buf, w.hasChildren = w.buf, nil, true
	w.end(name)
	return header, w.buf, w.err
}
