package json

import (
	"math"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// This file is the Decoder's quick way through a regular document whose values all have the schema's types.

// adopt ties a place to its part of the schema. One that reports and has no node is left to the scanner.
func (d *Decoder) adopt(parent, child *place) {
	n := parent.node
	if n == nil || n.children == nil {
		return
	}
	index, known := n.index[child.name]
	if child.isElement {
		index, known = 0, n.index == nil
	}
	if known {
		child.follow(n.children[index], index)
	} else if _, ok := n.lowerIndex[strings.ToLower(child.name)]; ok && d.schema.o.AnyCase {
		child.report = anyToken
	}
}

func (p *place) follow(n *node, index int) {
	_, p.keyed = n.t.(*types.Map)
	p.node, p.index, p.report = n, index, anyToken
}

// DecodeLines stores the regular records that text starts with, one on each line, in the rows of columns from row on.
// It returns their length, and the next row.
func (d *Decoder) DecodeLines(text string, columns []*vector.Vector, row int) (length, next int) {
	if d.begin(""); d.schema.hasVariant {
		return 0, row
	}
	length = d.walker.eachLine(text, func(text string) bool {
		d.src, d.decoded, d.cells = text, d.decoded[:0], d.cells[:1]
		if row == vector.MaxRows || !d.convertValues() {
			return false
		}
		d.Store(0, columns, row)
		row++
		return true
	})
	return length, row
}

// convertValues fills the cells with what the walker has found, or reports false.
func (d *Decoder) convertValues() bool {
	for _, v := range d.walker.values {
		p, at := v.at, 0
		switch parent := p.parent; {
		case p.node == nil:
			return false
		case parent == nil:
		case !p.isElement:
			at = d.cells[parent.cell].First + p.index
		case v.token == fieldName:
			d.cells[d.addItem(parent, 2)].Text = d.src[v.start+1 : v.end-1]
			continue
		case parent.keyed:
			at = parent.last + 1
		default:
			at = d.addItem(parent, 1)
		}
		if !d.convertRegular(v, at) {
			return false
		}
	}
	return true
}

// addItem adds n cells to the array or map that is open at p.
func (d *Decoder) addItem(p *place, n int) int {
	p.last = d.link(p.last, n)
	d.cells[p.cell].Count++
	return p.last
}

func (d *Decoder) convertRegular(v value, at int) bool {
	n, c := v.at.node, &d.cells[at]
	switch v.token {
	case nullValue:
		return true
	case beginObject, beginArray:
		first := len(d.cells)
		if n.index != nil {
			d.allocate(len(n.children))
		}
		d.fill(at, first, 0)
		v.at.cell, v.at.last = at, 0
		return v.token == n.opener
	case stringValue:
		if n.atomic == types.String {
			c.Present, c.Text = true, d.src[v.start+1:v.end-1]
			return true
		}
	case intValue, floatValue:
		if p, ok := number.ScanPlain(d.walker.text[v.start:v.end]); ok && fromPlain(p, n.atomic, c) {
			return true
		}
	default:
	}
	if n.opener != end {
		return false
	}
	d.seek(v)
	converted, ok := d.scalar(n.t)
	converted.Next = c.Next
	*c = converted
	return ok
}

// fromPlain converts the commonest numbers.
func fromPlain(p number.Plain, t types.Atomic, c *cell) (ok bool) {
	switch n := p.Unscaled(); t {
	case types.Long, types.Int:
		c.Bits, ok = vector.Int128From(n), p.Scale == 0 && (t == types.Long || n == int64(int32(n)))
	case types.Double:
		var f float64
		f, ok = p.Double()
		// The integer -0 is 0.
		c.Bits.Lo, ok = math.Float64bits(f), ok && (n != 0 || !p.Negative)
	default:
	}
	c.Present = ok
	return ok
}
