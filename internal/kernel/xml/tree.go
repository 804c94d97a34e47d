package xml

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/vector"
)

// MaxDepth is how deep elements may nest.
const MaxDepth = 1000

type kind uint8

const (
	element kind = iota
	attribute
	text
	// blank is a text of white space.
	blank
)

// node is a part of a record. An element is followed by its attributes, and then by its content.
type node struct {
	kind kind
	// end is the index after the node and all that is in it.
	end        int
	name, text string
}

// Fault says why a text is malformed.
type Fault struct {
	Reason string
	// Offset is where in the text.
	Offset int
	// Short says that the text only ends too early.
	Short bool
	// Limit says that it is past a limit, which no mode lets pass.
	Limit bool
}

func (f *Fault) Error() string { return f.Reason }

// Tree is a parsed element. It refers to the text that it came from.
//
// The parser is not encoding/xml's, which allocates for each token and cannot stop at the end of a buffer.
type Tree struct {
	src     string
	pos     int
	nodes   []node
	open    []int
	decoded []byte
	fault   *Fault
}

// Source returns the text of the element, or of all that was given if it is malformed.
func (t *Tree) Source() string { return t.src }

func (t *Tree) fail(format string, args ...any) bool {
	if t.fault == nil {
		t.fault = &Fault{Reason: fmt.Sprintf(format, args...), Offset: t.pos}
	}
	return false
}

func (t *Tree) short() bool {
	if t.fault == nil {
		t.fault = &Fault{Reason: "the text ends too early", Offset: len(t.src), Short: true}
	}
	return false
}

func (t *Tree) reset(src string) {
	t.src, t.pos, t.nodes, t.open, t.decoded, t.fault = src, 0, t.nodes[:0], t.open[:0], t.decoded[:0], nil
}

// ParseDocument parses a document up to the end of its root. Whatever follows is ignored.
func (t *Tree) ParseDocument(src string) *Fault {
	t.reset(src)
	start := len(src) - len(strings.TrimPrefix(src, "\uFEFF"))
	for t.pos = start; t.fault == nil; {
		t.skipSpace()
		switch rest := src[t.pos:]; {
		case len(rest) < 2:
			t.short()
		case rest[0] != '<':
			t.fail("text precedes the first element")
		case t.pos > start && strings.HasPrefix(rest, "<?xml "):
			t.fail("the declaration is not at the very start")
		case rest[1] == '?' || rest[1] == '!':
			t.skipMarkup()
		default:
			t.element()
			return t.fault
		}
	}
	return t.fault
}

// ParseElement parses the element that src starts with.
func (t *Tree) ParseElement(src string) *Fault {
	if t.reset(src); t.element() {
		t.src = src[:t.pos]
	}
	return t.fault
}

func (t *Tree) element() bool {
	for ok := t.startTag(); ok; {
		if len(t.open) == 0 {
			return true
		} else if !t.text() {
			break
		}
		switch t.src[t.pos+1] {
		case '/':
			ok = t.endTag()
		case '!', '?':
			ok = t.skipMarkup()
		default:
			ok = t.startTag()
		}
	}
	return false
}

// The classes of bytes.
const (
	nameByte = 1 << iota
	spaceByte
	// special is any that a text cannot simply keep.
	special
)

var classes = func() (table [256]uint8) {
	for c := range table {
		switch r := rune(c); {
		case c >= utf8.RuneSelf || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_:.-", r):
			table[c] = nameByte
		case c == ' ' || c == '\t' || c == '\n':
			table[c] = spaceByte
		case c == '\r':
			table[c] = spaceByte | special
		case c < ' ' || c == '<' || c == '&' || c == ']':
			table[c] = special
		}
	}
	return table
}()

func (t *Tree) skipSpace() {
	for t.pos < len(t.src) && classes[t.src[t.pos]]&spaceByte != 0 {
		t.pos++
	}
}

func startsName(c byte) bool { return classes[c] == nameByte && (c >= 'A' || c == ':') }

// name reads one that something follows.
func (t *Tree) name() (string, bool) {
	src, start, end := t.src, t.pos, t.pos
	for end < len(src) && classes[src[end]] == nameByte {
		end++
	}
	if end == len(src) {
		return "", t.short()
	} else if !startsName(src[start]) {
		return "", t.fail("a name cannot start with %q", src[start])
	}
	t.pos = end
	return src[start:end], true
}

func (t *Tree) expect(c byte) bool {
	if t.skipSpace(); t.pos == len(t.src) {
		return t.short()
	} else if t.src[t.pos] != c {
		return t.fail("%q is missing", c)
	}
	t.pos++
	return true
}

func (t *Tree) startTag() bool {
	t.pos++
	name, ok := t.name()
	at := len(t.nodes)
	t.nodes = append(t.nodes, node{kind: element, name: name})
	for ok {
		last := t.pos
		switch t.skipSpace(); {
		case t.pos+1 >= len(t.src) && !strings.HasSuffix(t.src[t.pos:], ">"):
			return t.short()
		case t.src[t.pos] == '>' && len(t.open) == MaxDepth:
			t.fault = &Fault{Reason: fmt.Sprintf("elements nest deeper than the limit of %d", MaxDepth), Offset: t.pos, Limit: true}
			return false
		case t.src[t.pos] == '>':
			t.pos, t.open = t.pos+1, append(t.open, at)
			return t.uniqueAttributes(at + 1)
		case t.src[t.pos] == '/' && t.src[t.pos+1] == '>':
			t.pos, t.nodes[at].end = t.pos+2, len(t.nodes)
			return t.uniqueAttributes(at + 1)
		case t.pos == last:
			return t.fail("the tag <%.100s> is not closed", name)
		}
		ok = t.attribute()
	}
	return false
}

func (t *Tree) uniqueAttributes(first int) bool {
	attributes := t.nodes[first:]
	var seen map[string]bool
	if len(attributes) > 16 {
		seen = make(map[string]bool, len(attributes))
	}
	for i := range attributes {
		name, twice := attributes[i].name, false
		if seen != nil {
			twice, seen[name] = seen[name], true
		}
		for j := 0; j < i && seen == nil; j++ {
			twice = twice || attributes[j].name == name
		}
		if twice {
			return t.fail("the attribute %.100s is given twice", name)
		}
	}
	return true
}

func (t *Tree) attribute() bool {
	name, ok := t.name()
	if !ok || !t.expect('=') {
		return false
	} else if t.skipSpace(); t.pos == len(t.src) {
		return t.short()
	}
	quote := t.src[t.pos]
	if quote != '"' && quote != '\'' {
		return t.fail("the value of %.100s is not in quotes", name)
	}
	t.pos++
	length := strings.IndexByte(t.src[t.pos:], quote)
	if length < 0 {
		return t.short()
	}
	end, value := t.pos+length, t.src[t.pos:t.pos+length]
	for i := range len(value) {
		if c := value[i]; c < ' ' || c == '&' || c == '<' {
			first := len(t.decoded)
			ok = t.decode(end, true)
			value = vector.AsString(t.decoded[first:])
			break
		}
	}
	t.pos, t.nodes = end+1, append(t.nodes, node{kind: attribute, end: len(t.nodes) + 1, name: name, text: value})
	return ok
}

func (t *Tree) endTag() bool {
	at := t.open[len(t.open)-1]
	want := t.nodes[at].name
	t.pos += 2
	if rest := t.src[t.pos:]; len(rest) > len(want) && rest[len(want)] == '>' && rest[:len(want)] == want {
		t.pos += len(want) + 1
	} else if name, ok := t.name(); !ok || name != want || !t.expect('>') {
		return t.fail("<%.100s> is closed by </%.100s>", want, name)
	}
	t.open, t.nodes[at].end = t.open[:len(t.open)-1], len(t.nodes)
	return true
}

const cdata = "<![CDATA["

// text reads up to the next markup that is not CDATA, and makes sure of two bytes of that.
func (t *Tree) text() bool {
	src, end, all := t.src, t.pos, uint8(spaceByte)
	for ; end < len(src) && classes[src[end]]&special == 0; end++ {
		all &= classes[src[end]]
	}
	value := src[t.pos:end]
	if end+1 < len(src) && src[end] == '<' && src[end+1] != '!' {
		t.pos = end
	} else {
		first := len(t.decoded)
		if !t.decodeText() {
			return false
		}
		if value, all = vector.AsString(t.decoded[first:]), 0; strings.Trim(value, " \t\r\n") == "" {
			all = spaceByte
		}
	}
	if n := (node{kind: text, end: len(t.nodes) + 1, text: value}); value != "" {
		if all != 0 {
			n.kind = blank
		}
		t.nodes = append(t.nodes, n)
	}
	return true
}

func (t *Tree) decodeText() bool {
	for {
		length := strings.IndexByte(t.src[t.pos:], '<')
		if length < 0 || t.pos+length+1 == len(t.src) {
			return t.short()
		} else if !t.decode(t.pos+length, false) {
			return false
		}
		rest, isCDATA := strings.CutPrefix(t.src[t.pos:], cdata)
		if !isCDATA {
			return true
		}
		content, _, closed := strings.Cut(rest, "]]>")
		if !closed {
			return t.short()
		}
		t.decoded, t.pos = append(t.decoded, lineEnds.Replace(content)...), t.pos+len(cdata)+len(content)+len("]]>")
	}
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// decode appends the text up to end, with its references replaced, and its line ends as XML reads them.
func (t *Tree) decode(end int, inAttribute bool) bool {
	for ; t.pos < end; t.pos++ {
		c := t.src[t.pos]
		switch {
		case c == '&':
			name, _, closed := strings.Cut(t.src[t.pos+1:end], ";")
			r, ok := reference(name)
			if !ok || !closed {
				return t.fail("&%.20s; is not a character or one of XML's own five entities, and no others are read", name)
			}
			t.decoded, t.pos = utf8.AppendRune(t.decoded, r), t.pos+len(name)+1
			continue
		case c == '<' || c < ' ' && classes[c]&spaceByte == 0 || c == ']' && !inAttribute && strings.HasPrefix(t.src[t.pos:], "]]>"):
			return t.fail("the character %q cannot stand here", c)
		case c == '\r' && t.src[t.pos+1] == '\n':
			continue
		case c < ' ' && inAttribute:
			c = ' '
		case c == '\r':
			c = '\n'
		}
		t.decoded = append(t.decoded, c)
	}
	return true
}

var entities = map[string]rune{"lt": '<', "gt": '>', "amp": '&', "apos": '\'', "quot": '"'}

func reference(name string) (rune, bool) {
	digits, isNumber := strings.CutPrefix(name, "#")
	if !isNumber {
		r, ok := entities[name]
		return r, ok
	}
	base := 10
	if hex, isHex := strings.CutPrefix(digits, "x"); isHex {
		digits, base = hex, 16
	}
	n, err := strconv.ParseUint(digits, base, 21)
	r := rune(n)
	return r, err == nil && utf8.ValidRune(r) && r != 0xFFFE && r != 0xFFFF && (r >= ' ' || classes[r]&spaceByte != 0)
}

// skipMarkup passes a comment, a processing instruction or a DOCTYPE.
func (t *Tree) skipMarkup() bool {
	switch rest := t.src[t.pos:]; {
	case strings.HasPrefix(rest, "<?"):
		return t.skipPast(2, "?>")
	case strings.HasPrefix(rest, "<!--"):
		if !t.skipPast(4, "--") || t.pos == len(t.src) {
			return t.short()
		}
		t.pos++
		return t.src[t.pos-1] == '>' || t.fail("a comment has -- in it")
	case len(rest) < len(cdata):
		return t.short()
	case strings.HasPrefix(rest, "<!DOCTYPE") && len(t.open) == 0:
		return t.skipDoctype()
	}
	return t.fail("<! starts neither a comment nor CDATA")
}

func (t *Tree) skipPast(opener int, closer string) bool {
	length := strings.Index(t.src[t.pos+opener:], closer)
	if length < 0 {
		return t.short()
	}
	t.pos += opener + length + len(closer)
	return true
}

func (t *Tree) skipDoctype() bool {
	depth := 0
	for ok := true; ok && t.pos < len(t.src); {
		switch rest := t.src[t.pos:]; {
		case rest[0] == '"' || rest[0] == '\'':
			ok = t.skipPast(1, rest[:1])
			continue
		case strings.HasPrefix(rest, "<!--") || strings.HasPrefix(rest, "<?"):
			ok = t.skipMarkup()
			continue
		case rest[0] == '<':
			depth++
		case rest[0] == '>':
			depth--
		}
		if t.pos++; depth == 0 {
			return true
		}
	}
	return t.short()
}

// content returns the index of the first node of an element that is no attribute.
func (t *Tree) content(at int) int {
	i := at + 1
	for i < t.nodes[at].end && t.nodes[i].kind == attribute {
		i++
	}
	return i
}
