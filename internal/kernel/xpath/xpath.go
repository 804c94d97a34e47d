// Package xpath evaluates XPath 1.0 on XML text, with the conversions of Spark's xpath functions.
package xpath

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/antchfx/xpath"

	"github.com/iskra-data/iskra/sparkerr"
)

const whitespace = " \t\r\n"

// Path is a compiled expression. It is for one thread.
type Path struct{ expr *xpath.Expr }

// maxPath keeps a chain of operators, which the library evaluates by recursion, within the stack.
const maxPath = 1 << 20

// Compile parses an expression.
func Compile(path string) (Path, error) {
	if len(path) > maxPath {
		return Path{}, sparkerr.Unsupported("an XPath expression of more than 1 MiB")
	}
	expr, err := xpath.Compile(path)
	if err != nil {
		return Path{}, sparkerr.New("FAILED_FUNCTION_CALL", "%q is not an XPath expression: %w.", path, err)
	}
	return Path{expr}, nil
}

// Result is a bool, a float64, a string, or nodes in the document's order.
type Result struct{ value any }

// Evaluate applies the path to a document.
func (p Path) Evaluate(document string) (result Result, err error) {
	root, err := parse(document)
	if err != nil {
		return result, sparkerr.New("FAILED_FUNCTION_CALL", "%.100q is not XML: %w.", document, err)
	}
	defer func() {
		// This is how the library reports an argument of the wrong type.
		switch r := recover().(type) {
		case nil:
		case *sparkerr.Error:
			err = r
		default:
			err = sparkerr.New("FAILED_FUNCTION_CALL", "Cannot evaluate %s: %v.", p.expr, r)
		}
	}()
	result.value = p.expr.Evaluate(&cursor{root})
	if found, ok := result.value.(*xpath.NodeIterator); ok {
		var nodes []*node
		for found.MoveNext() {
			nodes = append(nodes, found.Current().(*cursor).at)
		}
		slices.SortFunc(nodes, func(a, b *node) int { return cmp.Compare(a.order, b.order) })
		result.value = slices.Compact(nodes)
	}
	return result, nil
}

// List returns each node's own value, which for an element is null.
func (r Result) List() (any, error) {
	nodes, ok := r.value.([]*node)
	if !ok {
		return nil, sparkerr.New("FAILED_FUNCTION_CALL", "The path of `xpath` must select nodes.")
	}
	values := make([]any, len(nodes))
	for i, n := range nodes {
		if n.kind != xpath.ElementNode && n.kind != xpath.RootNode {
			values[i] = n.text
		}
	}
	return values, nil
}

// Boolean is XPath's boolean().
func (r Result) Boolean() bool {
	switch v := r.value.(type) {
	case []*node:
		return len(v) > 0
	case float64:
		return v != 0 && !math.IsNaN(v)
	case string:
		return v != ""
	}
	return r.value == true
}

// Text is XPath's string().
func (r Result) Text() string {
	switch v := r.value.(type) {
	case []*node:
		if len(v) > 0 {
			return v[0].value()
		}
	case float64:
		return strings.NewReplacer("+Inf", "Infinity", "Inf", "Infinity").Replace(strconv.FormatFloat(v+0, 'f', -1, 64))
	case bool:
		return strconv.FormatBool(v)
	case string:
		return v
	}
	return ""
}

// Number is XPath's number(), which takes no exponent.
func (r Result) Number() float64 {
	switch v := r.value.(type) {
	case float64:
		return v
	case bool:
		if v {
			return 1
		}
		return 0
	}
	text := strings.Trim(r.Text(), whitespace)
	if n, err := strconv.ParseFloat(text, 64); err == nil && strings.Trim(text, "-.0123456789") == "" {
		return n
	}
	return math.NaN()
}
