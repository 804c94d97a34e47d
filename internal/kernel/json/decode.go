package json

import (
	"encoding/base64"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/interval"
	"github.com/iskra-data/iskra/internal/kernel/number"
	"github.com/iskra-data/iskra/internal/kernel/quote"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/variant"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Schema is a type prepared for decoding. It may be shared.
type Schema struct {
	o    *Options
	root *node
	// corrupt is the index of the column for malformed documents, or -1.
	corrupt int
	// hasVariant turns off the quick way, which goes by the places in a document.
	hasVariant bool
}

// node is a type within a Schema.
type node struct {
	t types.Type
	// atomic is t if that is atomic, and otherwise void. opener is the token that starts a container, or end.
	atomic   types.Atomic
	opener   token
	mismatch string
	children []*node
	// name is that of a field. index finds a struct's fields; a hidden one is not in it.
	name   string
	hidden bool
	index  map[string]int
	// lowerIndex is index by the names in lower case.
	lowerIndex map[string]int
}

// NewSchema prepares a struct, an array, a map or a variant for decoding. The keys of maps must be strings.
func NewSchema(o *Options, t types.Type) (*Schema, error) {
	s := &Schema{o: o, root: newNode(t), corrupt: -1, hasVariant: coerce.Has(t, types.Variant) || o.SingleVariant != ""}
	if coerce.Contains(t, coerce.Is[types.Time]) {
		return nil, record.ErrTime
	}
	if columns, ok := t.(*types.Struct); ok {
		for i, f := range columns.Fields {
			if err := o.CheckColumn(f); err != nil {
				return nil, err
			}
			if f.Name == o.CorruptColumn {
				s.corrupt, s.root.children[i].hidden = i, true
				delete(s.root.index, f.Name)
				delete(s.root.lowerIndex, strings.ToLower(f.Name))
			}
		}
	}
	return s, o.CheckReading()
}

func newNode(t types.Type) *node {
	n := &node{t: t, atomic: types.Void, opener: beginObject}
	switch t := t.(type) {
	case *types.Array:
		n.children, n.mismatch = []*node{newNode(t.Elem)}, "a value is not an array"
		n.opener = beginArray
	case *types.Map:
		n.children, n.mismatch = []*node{newNode(t.Value)}, "a value is not an object"
	case *types.Struct:
		n.index, n.mismatch = make(map[string]int, len(t.Fields)), "a value is not an object"
		n.lowerIndex = make(map[string]int, len(t.Fields))
		for i, f := range t.Fields {
			if earlier, ok := n.index[f.Name]; ok {
				n.children[earlier].hidden = true
			}
			n.children = append(n.children, newNode(f.Type))
			n.index[f.Name], n.lowerIndex[strings.ToLower(f.Name)], n.children[i].name = i, i, f.Name
		}
	default:
		n.opener, n.mismatch = end, "a value is not a valid "+types.SQL(t)
		if atomic, ok := t.(types.Atomic); ok {
			n.atomic = atomic
		}
	}
	return n
}

type cell = record.Cell

// outcome says how far a value was converted.
type outcome uint8

const (
	whole outcome = iota
	partial
	lost
)

// Decoder converts documents into rows of vectors.
type Decoder struct {
	scanner
	walker walker
	schema *Schema
	file   bool
	cells  record.Cells
	// rows holds the cell of each row of the last document.
	rows      []int
	respelled []byte
	builder   variant.Builder
	// variants holds those of the last document.
	variants []byte
}

// NewDecoder returns a Decoder that acts like from_json.
func NewDecoder(schema *Schema) *Decoder {
	d := &Decoder{scanner: scanner{syntax: schema.o.syntax}, schema: schema}
	d.walker.adopt = d.adopt
	d.walker.root.follow(schema.root, 0)
	return d
}

// NewFileDecoder returns a Decoder for the records of a file, whose schema is a struct. It takes
// an array of objects as a row for each, and gives a string column any other value as it was written.
func NewFileDecoder(schema *Schema) *Decoder {
	d := NewDecoder(schema)
	d.file = true
	return d
}

// Parse converts a document, which must not change until its rows are stored, and returns their number.
// A blank document has none. A malformed one has a Fault, and the rows that PERMISSIVE gives.
func (d *Decoder) Parse(document string) (rows int, fault *Fault) {
	if d.schema.hasVariant {
		return d.parseAny(document)
	}
	d.begin(document)
	if length := d.walker.walk(document); length > 0 && d.convertValues() {
		d.pos = length
		return 1, nil
	}
	return d.parseAny(document)
}

func (d *Decoder) begin(document string) {
	d.reset(document)
	d.variants = d.variants[:0]
	d.cells, d.rows = append(d.cells[:0], cell{}), append(d.rows[:0], 0)
}

func (d *Decoder) parseAny(document string) (rows int, fault *Fault) {
	d.begin(document)
	root := d.schema.root
	_, isStruct := root.t.(*types.Struct)
	_, isArray := root.t.(*types.Array)
	switch t := d.next(); {
	case t == end:
		return 0, nil
	case t == failed:
	case root.t == types.Variant:
		d.variant(0)
	case isStruct && d.schema.o.SingleVariant != "":
		first := d.allocate(len(root.children))
		if d.fill(0, first, 0); len(root.index) == 0 {
			d.skipChildren()
		} else {
			d.variant(first + root.index[d.schema.o.SingleVariant])
		}
	case t == nullValue:
		d.fail(root.mismatch)
	case t == beginArray && isStruct && d.file:
		d.parseRows()
	case t == beginObject && isArray && root.children[0].index != nil:
		if element := d.allocate(1); d.object(root.children[0], element) != lost {
			d.cells[0] = cell{Present: true, First: element, Count: 1}
		}
	default:
		d.convert(root, 0)
	}
	if d.fault.Reason != "" {
		return len(d.rows), &d.fault
	}
	return len(d.rows), nil
}

func (d *Decoder) parseRows() {
	if d.array(d.schema.root, 0) == lost {
		return
	}
	d.rows = d.rows[:0]
	for at := d.cells[0].First; len(d.rows) < d.cells[0].Count; at = d.cells[at].Next {
		d.rows = append(d.rows, at)
		if !d.cells[at].Present {
			d.fail(d.schema.root.mismatch)
			d.rows = append(d.rows[:0], at)
			return
		}
	}
}

// allocate adds n null cells, and returns the first.
func (d *Decoder) allocate(n int) int {
	first := len(d.cells)
	d.cells = slices.Grow(d.cells, n)[:first+n]
	clear(d.cells[first:])
	return first
}

// convert puts the current value in a cell. It leaves the cell as it was if the value is lost.
func (d *Decoder) convert(n *node, at int) outcome {
	if d.token == fieldName && d.next() == failed {
		return lost
	}
	if n.atomic == types.Variant && d.token != end {
		return d.variant(at)
	} else if d.token == nullValue || d.token == end {
		d.cells[at].Present = false
		return whole
	}
	switch n.t.(type) {
	case *types.Struct:
		if d.token == beginObject {
			return d.object(n, at)
		}
	case *types.Map:
		if d.token == beginObject {
			return d.entries(n.children[0], at)
		}
	case *types.Array:
		if d.token == beginArray {
			return d.array(n.children[0], at)
		}
	default:
		if value, ok := d.scalar(n.t); ok {
			value.Next = d.cells[at].Next
			d.cells[at] = value
			return whole
		}
	}
	if d.token == stringValue {
		text, ok := d.readString()
		if ok && text == "" && d.schema.o.EmptyIsNull && n.name != "" {
			d.cells[at].Present = false
			return whole
		}
	}
	d.fail(n.mismatch)
	return lost
}

func (d *Decoder) fill(at, first, count int) {
	c := &d.cells[at]
	c.Present, c.First, c.Count = true, first, count
}

func (d *Decoder) object(n *node, at int) outcome {
	first, result, field := d.allocate(len(n.children)), whole, -1
	for {
		switch d.next() {
		case failed:
			return lost
		case endObject, end:
			d.fill(at, first, 0)
			return result
		default:
		}
		// Fields mostly come in the schema's order, which spares the look-up.
		name, known := d.name()
		if guess := field + 1; known && guess < len(n.children) && n.children[guess].name == name && !n.children[guess].hidden {
			field = guess
		} else if index, ok := n.index[name]; ok && known {
			field = index
		} else if index, ok := d.otherCase(n, name); ok && known && !d.cells[first+index].Present {
			field = index
		} else {
			known = false
		}
		converted := lost
		if known {
			converted = d.convert(n.children[field], first+field)
			if converted != whole {
				result = partial
			}
		}
		if converted == lost && !d.skipChildren() {
			return lost
		}
	}
}

func (d *Decoder) otherCase(n *node, name string) (field int, ok bool) {
	if d.schema.o.AnyCase {
		field, ok = n.lowerIndex[strings.ToLower(name)]
	}
	return field, ok
}

// link adds n cells for the next item of a list, whose last item so far is in the cell last.
func (d *Decoder) link(last, n int) int {
	at := d.allocate(n)
	if last > 0 {
		d.cells[last].Next = at
	}
	return at
}

func (d *Decoder) array(element *node, at int) outcome {
	first, last, result := len(d.cells), 0, whole
	for count := 0; result != lost; count++ {
		switch d.next() {
		case failed:
			return lost
		case endArray, end:
			d.fill(at, first, count)
			return result
		default:
		}
		last = d.link(last, 1)
		result = max(result, d.convert(element, last))
	}
	return lost
}

// entries converts an object to a map. Like Spark, it keeps keys that come twice.
func (d *Decoder) entries(value *node, at int) outcome {
	first, last, result := len(d.cells), 0, whole
	for count := 0; ; count++ {
		switch d.next() {
		case failed:
			return lost
		case endObject, end:
			if result != lost {
				d.fill(at, first, count)
			}
			return result
		default:
		}
		key, _ := d.name()
		last = d.link(last, 2)
		d.cells[last].Text = valid(key)
		converted := d.convert(value, last+1)
		result = max(result, converted)
		if converted == lost && !d.skipChildren() {
			return lost
		}
	}
}

func (d *Decoder) scalar(t types.Type) (cell, bool) {
	switch {
	case t == types.Void:
		return cell{}, true
	case d.token == stringValue:
		text, ok := d.readString()
		if !ok {
			return cell{}, false
		}
		if d.loneSurrogate {
			text = valid(text)
		}
		return d.fromString(t, text)
	case t == types.String:
		return d.asString()
	case d.token == intValue || d.token == floatValue:
		return d.fromNumber(t)
	case d.token == trueValue:
		return record.Integer[int32](1, t == types.Boolean)
	}
	return record.Integer[int32](0, t == types.Boolean && d.token == falseValue)
}

// asString gives the text of a value that is not a string.
func (d *Decoder) asString() (cell, bool) {
	if start := d.start; d.file && !d.schema.o.Reformat && d.token != endArray && d.token != endObject {
		ok := d.skipChildren()
		return cell{Present: true, Text: d.src[start:d.pos]}, ok
	}
	// The value's own strings are decoded into d.decoded meanwhile.
	var ok bool
	d.respelled, ok = d.appendValue(d.respelled[:0], quote.Pairs)
	first := len(d.decoded)
	d.decoded = append(d.decoded, d.respelled...)
	return cell{Present: true, Text: vector.AsString(d.decoded[first:])}, ok
}

func (d *Decoder) fromNumber(t types.Type) (cell, bool) {
	if d.text == "-0" {
		d.text = "0" // an integer has no negative zero
	}
	switch t {
	case types.Double:
		return record.Float(parseFloat(d.text, 64)), true
	case types.Float:
		return record.Float(parseFloat(d.text, 32)), true
	}
	if t, ok := t.(types.Decimal); ok {
		n, err := number.ParseDecimal(d.text, t)
		return cell{Present: true, Bits: n}, err == nil
	}
	if d.token != intValue {
		return cell{}, false
	}
	n, err := strconv.ParseInt(d.text, 10, 64)
	switch t {
	case types.Byte:
		// Jackson takes a byte as signed or unsigned.
		return record.Integer(n, n >= math.MinInt8 && n <= math.MaxUint8)
	case types.Short:
		return record.Integer(n, n == int64(int16(n)))
	case types.Int:
		return record.Integer(n, n == int64(int32(n)))
	case types.Timestamp:
		return record.Integer(n*1_000_000, err == nil)
	}
	return record.Integer(n, err == nil && t == types.Long)
}

var nonNumbers = []string{"NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF"}

func (d *Decoder) fromString(t types.Type, text string) (cell, bool) {
	switch o := d.schema.o; t {
	case types.String:
		return cell{Present: true, Text: text}, true
	case types.Binary:
		first := len(d.decoded)
		var err error
		d.decoded, err = base64.StdEncoding.AppendDecode(d.decoded, vector.AsBytes(strings.TrimSpace(text)))
		return cell{Present: true, Text: vector.AsString(d.decoded[first:])}, err == nil
	case types.Float, types.Double:
		if !d.nonNumbers || !slices.Contains(nonNumbers, text) {
			return cell{}, false
		}
		return record.Float(parseFloat(text, 64)), true
	case types.Date:
		days, ok := o.ParseDate(text)
		if !ok {
			days, ok = o.ParseDayCount(text)
		}
		return record.Integer(days, ok)
	case types.Timestamp:
		return record.Integer(o.ParseTimestamp(text))
	case types.TimestampNTZ:
		return record.Integer(o.ParseTimestampNTZ(text))
	case types.CalendarInterval:
		v, err := interval.ParseCalendar(text)
		return cell{Present: err == nil, Bits: vector.Int128{Lo: uint64(v.Micros), Hi: int64(v.Months)<<32 | int64(uint32(v.Days))}}, true
	}
	switch t := t.(type) {
	case types.Decimal:
		n, err := number.ParseDecimal(d.schema.o.PlainDecimal(text), t)
		return cell{Present: true, Bits: n}, err == nil && number.Trim(text) == text
	case types.YearMonthInterval:
		n, err := interval.ParseYearMonth(text, t)
		return record.Integer(n, err == nil)
	case types.DayTimeInterval:
		n, err := interval.ParseDayTime(text, t)
		return record.Integer(n, err == nil)
	default:
	}
	return cell{}, false
}
