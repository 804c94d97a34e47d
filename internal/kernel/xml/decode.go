package xml

import (
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/csv"
	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/variant"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Decoder converts records into rows of vectors.
type Decoder struct {
	o    *Options
	root *target
	// corrupt is the index of the column for malformed records, or -1.
	corrupt int
	tree    *Tree
	cells   record.Cells
	fault   *Fault
	// made holds the strings and variants that are not part of the text.
	made    []byte
	builder variant.Builder
}

// target is a type within a Decoder's.
type target struct {
	t types.Type
	// children has a struct's fields, or what an array or a map holds.
	children []*target
	// index finds a field by its key, and fields by a node. Either gives -1 for none.
	index    map[string]int
	wildcard int
	fields   finder[int]
}

// NewDecoder returns a Decoder for a struct or a variant. The keys of maps must be strings.
func NewDecoder(o *Options, t types.Type) (*Decoder, error) {
	d := &Decoder{o: o, root: o.newTarget(t), corrupt: -1}
	if coerce.Contains(t, coerce.Is[types.Time]) {
		return nil, record.ErrTime
	} else if coerce.Contains(t, holdsArray) {
		return nil, sparkerr.Unsupported("reading XML as an array or a map of arrays; put a struct between them")
	}
	if columns, ok := t.(*types.Struct); ok {
		for i, f := range columns.Fields {
			if err := o.CheckColumn(f); err != nil {
				return nil, err
			} else if f.Name == o.CorruptColumn {
				d.corrupt = i
				delete(d.root.index, o.key(f.Name))
			}
		}
	}
	return d, o.CheckReading()
}

// PassOver names all the columns of a table, so that those which are not read stay out of the wildcard's.
func (d *Decoder) PassOver(columns *types.Struct) {
	for _, f := range columns.Fields {
		if _, read := d.root.index[d.o.key(f.Name)]; !read && d.o.SingleVariant == "" {
			d.root.index[d.o.key(f.Name)] = -1
		}
	}
}

func holdsArray(t types.Type) bool {
	array, isArray := t.(*types.Array)
	m, isMap := t.(*types.Map)
	return isArray && coerce.Is[*types.Array](array.Elem) || isMap && coerce.Is[*types.Array](m.Value)
}

func (o *Options) newTarget(t types.Type) *target {
	to := &target{t: t, wildcard: -1}
	switch t := t.(type) {
	case *types.Array:
		to.children = []*target{o.newTarget(t.Elem)}
	case *types.Map:
		to.children = []*target{o.newTarget(t.Value)}
	case *types.Struct:
		to.index = make(map[string]int, len(t.Fields))
		for i, f := range t.Fields {
			to.children, to.index[o.key(f.Name)] = append(to.children, o.newTarget(f.Type)), i
		}
		to.wildcard = slices.Index(t.Names(), o.wildcard)
	default:
	}
	return to
}

// Convert converts a record, unless that has a fault already. After one, the row has the columns that came before it.
func (d *Decoder) Convert(tree *Tree, fault *Fault) *Fault {
	d.tree, d.fault, d.made, d.cells = tree, fault, d.made[:0], append(d.cells[:0], record.Cell{})
	switch {
	case fault != nil:
	case d.root.t == types.Variant:
		d.cells[0], _ = d.variant(0)
	case d.o.SingleVariant != "":
		first := d.add(len(d.root.children))
		if d.cells[0].Present, d.cells[0].First = true, first; len(d.root.index) > 0 {
			d.cells[first+d.root.index[d.o.key(d.o.SingleVariant)]], _ = d.variant(0)
		}
	default:
		c, _ := d.object(d.root, 0, true)
		d.cells[0] = c
	}
	return d.fault
}

// Store writes the last record to a row of columns: one for each field of a struct, or a single one for a variant.
func (d *Decoder) Store(columns []*vector.Vector, row int) {
	for i, column := range columns {
		switch root := &d.cells[0]; {
		case d.root.t == types.Variant:
			d.cells.Store(types.Variant, 0, column, row)
		case i == d.corrupt && d.fault != nil:
			column.SetString(row, d.tree.Source())
		case root.Present:
			d.cells.Store(d.root.children[i].t, root.First+i, column, row)
		default:
			column.SetNull(row)
		}
	}
}

func (d *Decoder) add(n int) (first int) {
	first = len(d.cells)
	d.cells = slices.Grow(d.cells, n)[:first+n]
	clear(d.cells[first:])
	return first
}

// link adds a cell to the end of an array or a map. While that grows, its Bits have the index of its last item.
func (d *Decoder) link(list *record.Cell, at int) {
	if list.Count++; list.Count == 1 {
		list.Present, list.First = true, at
	} else {
		d.cells[list.Bits.Lo].Next = at
	}
	list.Bits.Lo = uint64(at)
}

// object converts an element to a struct. If it fails, the cell has the fields before the fault, or none if that is in an attribute.
func (d *Decoder) object(to *target, at int, withAttributes bool) (_ record.Cell, ok bool) {
	nodes, result := d.tree.nodes, record.Cell{Present: true, First: d.add(len(to.children))}
	resolve := func(n *node) int {
		if i, known := to.index[d.o.key(d.o.fieldName(n))]; known {
			return i
		} else if n.kind == element {
			return to.wildcard
		}
		return -1
	}
	var last *found[int]
	for i := at + 1; i < nodes[at].end; i = nodes[i].end {
		n := &nodes[i]
		if !d.o.counts(n) || n.kind == attribute && !withAttributes {
			continue
		}
		if last = to.fields.after(last, n, resolve); last.value < 0 {
			continue
		}
		field, cell := to.children[last.value], result.First+last.value
		repeated := coerce.Is[*types.Array](field.t) && n.kind != attribute
		if repeated {
			field = field.children[0]
		}
		value, ok := d.value(field, i, !repeated || field.index != nil || field.t == types.Variant)
		switch {
		case !ok:
			result.Present = n.kind != attribute
			return result, false
		case repeated:
			d.cells = append(d.cells, value)
			d.link(&d.cells[cell], len(d.cells)-1)
		default:
			d.cells[cell] = value
		}
	}
	return result, true
}

// value converts a node. Spark passes on an element's attributes only in some places.
func (d *Decoder) value(to *target, at int, withAttributes bool) (record.Cell, bool) {
	nodes := d.tree.nodes
	if nodes[at].kind != element {
		return d.scalar(to.t, at, nodes[at].text)
	}
	first, end := d.tree.content(at), nodes[at].end
	switch {
	case to.t == types.String && end-first == 1 && nodes[first].kind != element:
		return d.scalar(to.t, at, nodes[first].text)
	case to.t == types.String:
		start := len(d.made)
		d.appendContent(first, end)
		return d.scalar(to.t, at, vector.AsString(d.made[start:]))
	case to.index != nil && (withAttributes || first < end):
		return d.object(to, at, withAttributes)
	case to.t == types.Variant && (withAttributes || first < end):
		return d.variant(at)
	}
	for first < end && nodes[first].kind == blank {
		first++
	}
	switch {
	case first == end:
		return record.Cell{}, true
	case nodes[first].kind == element && coerce.Is[*types.Map](to.t):
		return d.entries(to.children[0], at, withAttributes)
	case nodes[first].kind == element || slices.ContainsFunc(nodes[first+1:end], func(n node) bool { return n.kind != blank }):
		return d.mismatch(to.t, at, "more than a text")
	}
	return d.scalar(to.t, at, nodes[first].text)
}

// appendContent spells what is in an element as Spark does, with nothing escaped.
func (d *Decoder) appendContent(from, end int) {
	for i := from; i < end; i = d.tree.nodes[i].end {
		n := &d.tree.nodes[i]
		if n.kind != element {
			d.made = append(d.made, n.text...)
			continue
		}
		d.made = append(append(d.made, '<'), n.name...)
		content := d.tree.content(i)
		for _, a := range d.tree.nodes[i+1 : content] {
			d.made = fmt.Appendf(d.made, ` %s="%s"`, a.name, a.text)
		}
		d.made = append(d.made, '>')
		d.appendContent(content, n.end)
		d.made = append(append(append(d.made, "</"...), n.name...), '>')
	}
}

// entries converts an element to a map. Of two values for a key, the later counts.
func (d *Decoder) entries(to *target, at int, withAttributes bool) (result record.Cell, _ bool) {
	nodes, places := d.tree.nodes, map[string]int{}
	for i := at + 1; i < nodes[at].end; i = nodes[i].end {
		if nodes[i].kind == blank || nodes[i].kind == attribute && !withAttributes {
			continue
		}
		value, ok := d.value(to, i, false)
		if !ok {
			return result, false
		}
		key := d.o.fieldName(&nodes[i])
		if places[key] == 0 {
			places[key] = d.add(2)
			d.cells[places[key]].Text = key
			d.link(&result, places[key])
		}
		d.cells[places[key]+1] = value
	}
	return result, true
}

func (d *Decoder) mismatch(t types.Type, at int, found string) (record.Cell, bool) {
	d.fault = &Fault{Reason: fmt.Sprintf("%.100s has %s, which is not a valid %s", d.o.fieldName(&d.tree.nodes[at]), found, types.SQL(t))}
	return record.Cell{}, false
}

func (d *Decoder) scalar(t types.Type, at int, text string) (record.Cell, bool) {
	text, null := d.o.datum(text)
	if null || t == types.Void {
		return record.Cell{}, true
	}
	if c, ok := d.parse(t, text); ok {
		return c, true
	}
	return d.mismatch(t, at, fmt.Sprintf("%.100q", text))
}

func (d *Decoder) parse(t types.Type, text string) (_ record.Cell, ok bool) {
	switch t {
	case types.String:
		return record.Cell{Present: true, Text: text}, true
	case types.Long:
		return record.Integer(csv.ParseInt(text))
	case types.Int:
		return narrow[int32](text)
	case types.Short:
		return narrow[int16](text)
	case types.Byte:
		return narrow[int8](text)
	case types.Double:
		return d.float(text, 64)
	case types.Float:
		return d.float(text, 32)
	case types.Boolean:
		if text == "1" || strings.EqualFold(text, "true") {
			return record.Integer[int32](1, true)
		}
		return record.Integer[int32](0, text == "0" || strings.EqualFold(text, "false"))
	case types.Date:
		return record.Integer(d.o.ParseDate(text))
	case types.Timestamp:
		return record.Integer(d.o.ParseTimestamp(text))
	case types.TimestampNTZ:
		return record.Integer(d.o.ParseTimestampNTZ(text))
	case types.Binary:
		bytes, err := hex.DecodeString(strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(text, "["), "]"), " ", ""))
		return record.Cell{Present: true, Text: vector.AsString(bytes)}, err == nil
	case types.Variant:
		d.addScalar(text)
		return d.finishVariant()
	}
	if t, isDecimal := t.(types.Decimal); isDecimal && text != "" && number.Trim(text) == text {
		n, err := number.ParseDecimal(d.o.PlainDecimal(text), t)
		return record.Cell{Present: true, Bits: n}, err == nil
	}
	return record.Cell{}, false
}

func narrow[T int8 | int16 | int32](text string) (record.Cell, bool) {
	n, ok := csv.ParseInt(text)
	return record.Integer(n, ok && int64(T(n)) == n)
}

// numberPrefix is what Java's NumberFormat reads of a text.
var numberPrefix = regexp.MustCompile(`^-?[\d,]*(\.\d*)?(E-?\d+)?`)

func (d *Decoder) float(text string, bits int) (record.Cell, bool) {
	f, ok := number.ParseJavaFloat(text, bits)
	if !ok && !d.o.WholeNumbers {
		f, ok = number.ParseJavaFloat(strings.ReplaceAll(numberPrefix.FindString(text), ",", ""), bits)
	}
	return record.Float(f), ok
}
