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
		w.buf = append(w.buf, '\n')
		for range w.depth {
			w.buf = append(w.buf, w.o.Indent...)
		}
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

func (w *writer) escape(value string, inAttribute bool) {
	done := 0
	for i := range len(value) {
		switch c := value[i]; {
		case c > '>' || c >= ' ' && escapes[c] == "":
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
