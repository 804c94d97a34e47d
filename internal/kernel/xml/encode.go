package xml

import (
	"fmt"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/variant"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Encoder converts rows of vectors into records.
type Encoder struct {
	writer
	t       types.Type
	root    *column
	scratch []byte
	// InFile indents the records as the children of a root.
	InFile bool
}

// column is a vector with what is needed to write it.
type column struct {
	t        types.Type
	v        *vector.Vector
	children []*column
	// text is nil for a struct, an array and a map.
	text cast.Appender
	// tags is set for a field that is an element with only text in it.
	tags *tags
}

// NewEncoder returns an Encoder for values of a struct or a variant.
func NewEncoder(o *Options, t types.Type) (*Encoder, error) {
	switch {
	case o.attributePrefix == "":
		return nil, record.InvalidOption("attributePrefix", "", "a text that is not empty, for writing")
	case coerce.Contains(t, coerce.Is[types.Time]):
		return nil, record.ErrTime
	case coerce.Contains(t, func(t types.Type) bool { return coerce.IsANSIInterval(t) || t == types.CalendarInterval }):
		return nil, sparkerr.New("UNSUPPORTED_DATATYPE", "XML has no intervals. Cast them to strings.")
	}
	return &Encoder{writer: writer{o: o}, t: t}, o.CheckWriting()
}

// Bind sets the vectors that Append reads: one for each field of a struct, or a single one for a variant.
func (e *Encoder) Bind(columns []*vector.Vector) {
	t, isStruct := e.t.(*types.Struct)
	if !isStruct || len(t.Fields) == 1 && t.Fields[0].Name == e.o.SingleVariant && t.Fields[0].Type == types.Variant {
		e.root = e.bind(types.Variant, columns[0])
		return
	}
	e.root = &column{t: t, children: e.bindFields(t, columns)}
}

func (e *Encoder) bindFields(t *types.Struct, vectors []*vector.Vector) []*column {
	fields := make([]*column, len(t.Fields))
	for i, f := range t.Fields {
		fields[i] = e.bind(f.Type, vectors[i])
		if fields[i].text != nil && f.Type != types.Variant && f.Name != e.o.valueTag && !e.o.isAttribute(f.Name) {
			fields[i].tags = e.o.tagsOf(f.Name)
		}
	}
	return fields
}

func (e *Encoder) bind(t types.Type, v *vector.Vector) *column {
	c := &column{t: t, v: v}
	switch t := t.(type) {
	case *types.Struct:
		c.children = e.bindFields(t, v.Children)
		return c
	case *types.Array:
		c.children = []*column{e.bind(t.Elem, v.Children[0])}
		return c
	case *types.Map:
		c.children = []*column{e.bind(t.Key, v.Children[0].Children[0]), e.bind(t.Value, v.Children[0].Children[1])}
		return c
	default:
	}
	switch t {
	case types.Date:
		c.text = cast.AppendEach(v, e.o.AppendDate)
	case types.Timestamp:
		c.text = cast.AppendEach(v, e.o.AppendTimestamp)
	case types.TimestampNTZ:
		c.text = cast.AppendEach(v, e.o.AppendTimestampNTZ)
	case types.Variant:
		c.text = func(buf []byte, row int) []byte { return cast.AppendJSON(buf, variant.Of(v.String(row)), e.o.Zone) }
	case types.Binary:
		c.text = func(buf []byte, row int) []byte { return fmt.Appendf(buf, "[% X]", v.Bytes(row)) }
	default:
		c.text = cast.Style{Scientific: true}.Present(v, t)
	}
	return c
}

// Append appends a row.
func (e *Encoder) Append(buf []byte, row int) ([]byte, error) {
	if e.buf, e.depth, e.inTag, e.err = buf, 0, false, nil; e.InFile {
		e.depth = 1
	}
	if e.element(e.o.RowTag, e.root, row); e.o.Indent == "" {
		e.buf = append(e.buf, '\n')
	}
	return e.buf, e.err
}

func (c *column) isNull(row int) bool { return c.v != nil && c.v.IsNull(row) }

// textOf is valid until the next call.
func (e *Encoder) textOf(c *column, row int) string {
	switch {
	case c.isNull(row):
		return e.o.null
	case c.t == types.String:
		return c.v.String(row)
	case c.text == nil:
		e.fail("An attribute or a key cannot be of the type %s.", types.SQL(c.t))
		return ""
	}
	e.scratch = c.text(e.scratch[:0], row)
	return vector.AsString(e.scratch)
}

func (o *Options) isAttribute(name string) bool {
	return strings.HasPrefix(name, o.attributePrefix) && name != o.valueTag
}

// member writes a field or an entry: as an attribute, or as an element for each of its values.
func (e *Encoder) member(name string, c *column, row int) {
	switch {
	case c.isNull(row) && !e.o.hasNull:
	case e.o.isAttribute(name):
		e.attribute(name[len(e.o.attributePrefix):], e.textOf(c, row))
	case c.text == nil && !c.isNull(row) && coerce.Is[*types.Array](c.t):
		offset, n := c.v.List(row)
		for i := range n {
			e.element(name, c.children[0], offset+i)
		}
	default:
		e.element(name, c, row)
	}
}

func (e *Encoder) element(name string, c *column, row int) {
	switch {
	case c.isNull(row) && !e.o.hasNull:
	case name == e.o.valueTag:
		e.content(c, row)
	case c.t == types.Variant && !c.isNull(row):
		e.variant(name, variant.Of(c.v.String(row)))
	default:
		e.start(name)
		e.content(c, row)
		e.end(name)
	}
}

func (e *Encoder) content(c *column, row int) {
	if c.text != nil || c.isNull(row) {
		e.text(e.textOf(c, row))
		return
	}
	if t, ok := c.t.(*types.Struct); ok {
		e.fields(t, c.children, row)
		return
	}
	offset, n := c.v.List(row)
	for _, attributes := range [...]bool{true, false} {
		for at := offset; at < offset+n; at++ {
			name, value := e.o.itemTag, c.children[0]
			if len(c.children) == 2 {
				name, value = strings.Clone(e.textOf(c.children[0], at)), c.children[1]
			}
			if e.o.isAttribute(name) == attributes {
				e.member(name, value, at)
			}
		}
	}
}

// fields writes a struct's attributes, and then its elements.
func (e *Encoder) fields(t *types.Struct, fields []*column, row int) {
	for i, c := range fields {
		if c.tags == nil && e.o.isAttribute(t.Fields[i].Name) {
			e.member(t.Fields[i].Name, c, row)
		}
	}
	for i, c := range fields {
		if c.tags != nil && !c.isNull(row) {
			e.leaf(c.tags, e.textOf(c, row))
		} else if !e.o.isAttribute(t.Fields[i].Name) {
			e.member(t.Fields[i].Name, c, row)
		}
	}
}

func (e *Encoder) variant(name string, v variant.Value) {
	switch kind := v.Kind(); {
	case kind == variant.Array:
		for items, i := v.Items(), 0; i < items.Len; i++ {
			if items.Value(i).Kind() == variant.Array {
				e.variant(e.o.itemTag, items.Value(i))
			} else {
				e.variant(name, items.Value(i))
			}
		}
	case kind == variant.Object:
		e.start(name)
		for _, attributes := range [...]bool{true, false} {
			for items, i := v.Items(), 0; i < items.Len; i++ {
				if e.o.isAttribute(items.Key(i)) == attributes {
					e.variant(items.Key(i), items.Value(i))
				}
			}
		}
		e.end(name)
	case kind == variant.Null && !e.o.hasNull:
		e.start(name)
		e.end(name)
	case e.o.isAttribute(name):
		e.attribute(name[len(e.o.attributePrefix):], e.scalarText(v))
	case name == e.o.valueTag:
		e.text(e.scalarText(v))
	default:
		e.start(name)
		e.text(e.scalarText(v))
		e.end(name)
	}
}

func (e *Encoder) scalarText(v variant.Value) string {
	switch buf := e.scratch[:0]; v.Kind() {
	case variant.Null:
		return e.o.null
	case variant.String:
		return v.Text()
	case variant.Date:
		e.scratch = e.o.AppendDate(buf, int32(v.Int()))
	case variant.Timestamp:
		e.scratch = e.o.AppendTimestamp(buf, v.Int())
	case variant.TimestampNTZ:
		e.scratch = e.o.AppendTimestampNTZ(buf, v.Int())
	default:
		e.scratch = cast.AppendJSON(buf, v, e.o.Zone)
	}
	return strings.Trim(vector.AsString(e.scratch), `"`)
}
