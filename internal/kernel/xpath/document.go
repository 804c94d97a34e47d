package xpath

import (
	"encoding/xml"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/antchfx/xpath"

	"github.com/iskra-data/iskra/sparkerr"
)

// maxDepth is how deep a document's elements may nest.
const maxDepth = 1000

type node struct {
	kind       xpath.NodeType
	name, text string
	parent     *node
	// index is the node's place among its parent's children or attributes.
	index int
	// order grows through the document.
	order                int64
	children, attributes []*node
}

func (n *node) add(child *node) *node {
	child.parent, child.index = n, len(n.children)
	n.children = append(n.children, child)
	return child
}

// parse drops namespaces, which Spark's paths do not see.
func parse(text string) (*node, error) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	// The text has been decoded already, whatever its declaration says.
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	current, depth, roots := &node{kind: xpath.RootNode}, 0, 0
	for {
		order := decoder.InputOffset() + 1
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) && roots == 1 {
			return current, nil
		} else if errors.Is(err, io.EOF) {
			return nil, errors.New("it does not have exactly one root element")
		} else if err != nil {
			return nil, err
		}
		switch t := token.(type) {
		case xml.StartElement:
			depth++
			if depth == 1 {
				roots++
			} else if depth > maxDepth {
				return nil, errors.New("its elements nest more than 1000 deep")
			}
			current = current.add(&node{kind: xpath.ElementNode, name: t.Name.Local, order: order})
			current.setAttributes(t.Attr)
		case xml.EndElement:
			current, depth = current.parent, depth-1
		case xml.Comment:
			current.add(&node{kind: xpath.CommentNode, text: string(t), order: order})
		case xml.CharData:
			if depth > 0 {
				current.addText(string(t), order)
			} else if strings.Trim(string(t), whitespace) != "" {
				return nil, errors.New("it has text outside the root element")
			}
		}
	}
}

func (n *node) setAttributes(attributes []xml.Attr) {
	for _, a := range attributes {
		if a.Name.Space != "xmlns" && a.Name.Local != "xmlns" {
			n.attributes = append(n.attributes,
				&node{kind: xpath.AttributeNode, name: a.Name.Local, text: a.Value, parent: n, index: len(n.attributes),
					order: n.order + 1 + int64(len(n.attributes))})
		}
	}
}

// addText joins text and CDATA sections into one node, which keeps the pieces as its children.
func (n *node) addText(text string, order int64) {
	if last := len(n.children) - 1; last >= 0 && n.children[last].kind == xpath.TextNode {
		n.children[last].add(&node{kind: xpath.TextNode, text: text})
	} else {
		n.add(&node{kind: xpath.TextNode, text: text, order: order})
	}
}

func (n *node) writeText(out *strings.Builder) {
	out.WriteString(n.text)
	for _, child := range n.children {
		if child.kind != xpath.CommentNode {
			child.writeText(out)
		}
	}
}

// cursor is the xpath.NodeNavigator over nodes.
type cursor struct{ at *node }

func (c *cursor) NodeType() xpath.NodeType  { return c.at.kind }
func (c *cursor) LocalName() string         { return c.at.name }
func (c *cursor) Prefix() string            { return "" }
func (c *cursor) Copy() xpath.NodeNavigator { return &cursor{c.at} }
func (c *cursor) MoveToParent() bool        { return c.move(c.at.parent) }
func (c *cursor) MoveToFirst() bool         { return c.at.index > 0 && c.toSibling(0) }
func (c *cursor) MoveToNext() bool          { return c.toSibling(c.at.index + 1) }
func (c *cursor) MoveToPrevious() bool      { return c.toSibling(c.at.index - 1) }

// Identity spares the library counting a node's siblings, which makes //b quadratic.
func (c *cursor) Identity() uint64 { return uint64(c.at.order) }

func (n *node) value() string {
	var text strings.Builder
	n.writeText(&text)
	return text.String()
}

// Value refuses what the library would take for a number and XPath does not, such as 1e3.
func (c *cursor) Value() string {
	text := c.at.value()
	if n, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && !math.IsNaN(n) && math.IsNaN(Result{text}.Number()) {
		panic(sparkerr.Unsupported("the value %.40q as an operand in an XPath expression", text))
	}
	return text
}

func (c *cursor) MoveTo(other xpath.NodeNavigator) bool { return c.move(other.(*cursor).at) }

func (c *cursor) MoveToRoot() {
	for c.MoveToParent() {
	}
}

func (c *cursor) MoveToChild() bool { return c.at.kind != xpath.TextNode && c.pick(c.at.children, 0) }

func (c *cursor) MoveToNextAttribute() bool {
	if c.at.kind == xpath.AttributeNode {
		return c.pick(c.at.parent.attributes, c.at.index+1)
	}
	return c.pick(c.at.attributes, 0)
}

func (c *cursor) toSibling(i int) bool {
	return c.at.parent != nil && c.at.kind != xpath.AttributeNode && c.pick(c.at.parent.children, i)
}

func (c *cursor) pick(nodes []*node, i int) bool { return 0 <= i && i < len(nodes) && c.move(nodes[i]) }

func (c *cursor) move(to *node) bool {
	if to != nil {
		c.at = to
	}
	return to != nil
}
