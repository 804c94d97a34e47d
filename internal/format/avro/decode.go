package avro

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	lib "github.com/twmb/avro"

	"github.com/iskra-data/iskra/internal/format/calendar"
	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// step reads a value into a row.
type step func(c *cursor, v *vector.Vector, row int)

// Table says how the records of any file become rows.
type Table struct {
	Mapping
	Schema *types.Struct
	// Expected, if set, is the Avro schema behind Schema. It shows which member of a union is which, and
	// with Evolve, it gives the aliases and defaults of fields.
	Expected *Schema
	Evolve   bool
}

// Decoder reads the records of one schema, block by block.
type Decoder struct {
	cursor
	record step
	row    vector.Vector
	empty  bool
	left   int
}

// NewDecoder returns a Decoder for some columns of the files that have this header.
func (t *Table) NewDecoder(h *Header, columns []int) (*Decoder, error) {
	p := &planner{Table: t, rebase: h.rebase}
	var expected *node
	if t.Expected != nil {
		expected = t.Expected.root.members()[0]
	}
	// A row is never null, so a null in place of a record is refused.
	root := h.Schema.root
	record := p.union(root, func(n *node) step {
		if n.Type != "record" {
			return func(c *cursor, _ *vector.Vector, _ int) { c.fail(errors.New("a value is not a record")) }
		}
		return p.record(n, expected, t.Schema, columns)
	})
	return &Decoder{record: record, empty: root.empty}, p.err
}

// Start begins a block of so many records.
func (d *Decoder) Start(data []byte, records int64) {
	d.cursor = cursor{data: data}
	d.left = d.claim(records, d.empty)
}

// Read fills the columns from a row on, until they are full or the block ends, and returns the next row.
func (d *Decoder) Read(columns []*vector.Vector, row int) (int, error) {
	for d.row.Children = columns; d.left > 0 && row < vector.MaxRows && d.err == nil; d.left, row = d.left-1, row+1 {
		d.record(&d.cursor, &d.row, row)
	}
	if d.left == 0 && d.pos < len(d.data) {
		d.fail(errors.New("a block has more data than its records"))
	}
	return row, d.err
}

// planner builds steps, and keeps the first error.
type planner struct {
	*Table
	rebase calendar.Rebase
	err    error
}

func setNull(_ *cursor, v *vector.Vector, row int) { v.SetNull(row) }

// union reads whichever branch n has, if it is a union.
func (p *planner) union(n *node, branch func(*node) step) step {
	if n.Type != "union" {
		return branch(n)
	}
	steps := make([]step, len(n.parts))
	for i, part := range n.parts {
		steps[i] = branch(part)
	}
	return func(c *cursor, v *vector.Vector, row int) {
		if i := c.choice(len(steps)); i >= 0 {
			steps[i](c, v, row)
		}
	}
}

func (p *planner) value(n, expected *node, t types.Type, name string) step {
	members := n.members()
	if expected != nil {
		members = expected.members()
	}
	s, isStruct := t.(*types.Struct)
	return p.union(n, func(n *node) step {
		switch {
		case n.Type == "null":
			return setNull
		case isStruct && len(members) > 1:
			return p.member(n, members, s, name)
		case expected != nil && len(members) == 1 && members[0].Type == n.Type:
			return p.single(n, members[0], t, name)
		}
		return p.single(n, nil, t, name)
	})
}

// member reads one branch of a union into its field of a struct, and makes the other fields null.
func (p *planner) member(n *node, members []*node, s *types.Struct, name string) step {
	m := slices.IndexFunc(members, func(m *node) bool { return m.Type == n.Type && m.label() == n.label() && m.Namespace == n.Namespace })
	if m < 0 && p.Evolve {
		wider := map[string][]string{"int": {"long", "float", "double"}, "long": {"float", "double"}, "float": {"double"},
			"string": {"bytes"}, "bytes": {"string"}}[n.Type]
		m = slices.IndexFunc(members, func(m *node) bool { return slices.Contains(wider, m.Type) })
	}
	if m < 0 {
		p.err = cmp.Or(p.err, fmt.Errorf("the union `%s` has the member %s, which the table's lacks", name, n.label()))
		return nil
	}
	at := slices.Index(s.Names(), p.memberName(members, m))
	if at < 0 && len(s.Fields) == len(members) {
		at = m
	} else if at < 0 && p.MaxRecursion <= 0 {
		p.err = cmp.Or(p.err, fmt.Errorf("the union `%s` has %d members, which do not fit %s", name, len(members), types.SQL(s)))
	}
	var read step
	if at >= 0 {
		read = p.single(n, members[m], s.Fields[at].Type, name)
	}
	return func(c *cursor, v *vector.Vector, row int) {
		if at < 0 {
			c.skip(n, 0)
		}
		for i, field := range v.Children {
			if i == at {
				read(c, field, row)
			} else if i < len(s.Fields) {
				field.SetNull(row)
			}
		}
	}
}

// single reads a value that is not a union. If expected is set, it is of the same kind.
func (p *planner) single(n, expected *node, t types.Type, name string) step {
	var item *node
	if expected != nil && len(expected.parts) > 0 {
		item = expected.parts[0]
	}
	switch t := t.(type) {
	case *types.Struct:
		if n.Type == "record" {
			all := make([]int, len(t.Fields))
			for i := range all {
				all[i] = i
			}
			return p.record(n, expected, t, all)
		}
	case *types.Array:
		if n.Type == "array" {
			return list(n, p.value(n.parts[0], item, t.Elem, name))
		}
	case *types.Map:
		if n.Type == "map" && t.Key == types.String {
			value := p.value(n.parts[0], item, t.Value, name)
			return list(n, func(c *cursor, entries *vector.Vector, row int) {
				readString(c, entries.Children[0], row)
				value(c, entries.Children[1], row)
			})
		}
	default:
		if read := p.leaf(n, expected, t); read != nil {
			return read
		}
	}
	p.err = cmp.Or(p.err, n.misfit(name, t))
	return nil
}

// record reads some fields of s into the children of a vector.
func (p *planner) record(n, expected *node, s *types.Struct, wanted []int) step {
	type field struct {
		read  step
		child int
	}
	fields := make([]field, len(n.parts))
	var absent []field
	for child, i := range wanted {
		f := s.Fields[i]
		at, err := p.fieldFor(n, i, f.Name)
		p.err = cmp.Or(p.err, err)
		var known *node
		missing := step(setNull)
		if expected != nil {
			if e, _ := p.fieldFor(expected, i, f.Name); e >= 0 {
				known = expected.parts[e]
				if p.Evolve {
					at, missing = p.evolve(n, expected.Fields[e], known, f)
				}
			}
		}
		switch {
		case at < 0:
			absent = append(absent, field{missing, child})
		case fields[at].read != nil:
			p.err = cmp.Or(p.err, fmt.Errorf("two columns match the field `%s`", n.Fields[at].Name))
		default:
			fields[at] = field{p.value(n.parts[at], known, f.Type, f.Name), child}
		}
	}
	return func(c *cursor, v *vector.Vector, row int) {
		for i, f := range fields {
			if f.read == nil {
				c.skip(n.parts[i], 0)
			} else {
				f.read(c, v.Children[f.child], row)
			}
		}
		for _, f := range absent {
			f.read(c, v.Children[f.child], row)
		}
	}
}

// evolve finds an expected field in a record by its name or an alias, or else returns the step that gives its default.
func (p *planner) evolve(record *node, expected lib.SchemaField, n *node, f types.Field) (int, step) {
	for _, name := range slices.Concat([]string{expected.Name}, expected.Aliases) {
		if at := slices.IndexFunc(record.Fields, func(f lib.SchemaField) bool { return f.Name == name }); at >= 0 {
			return at, nil
		}
	}
	var data []byte
	schema, err := expected.Type.Schema(lib.WithLaxNames(nil))
	if !expected.HasDefault {
		err = fmt.Errorf("it lacks the field `%s`, for which avroSchema has no default", expected.Name)
	} else if err == nil {
		data, err = schema.Encode(expected.Default)
	}
	p.err = cmp.Or(p.err, err)
	read := p.value(n, n, f.Type, f.Name)
	return -1, func(c *cursor, v *vector.Vector, row int) {
		block, pos := c.data, c.pos
		c.data, c.pos = data, 0
		read(c, v, row)
		c.data, c.pos = block, pos
	}
}

func list(n *node, item step) step {
	return func(c *cursor, v *vector.Vector, row int) {
		items := v.Children[0]
		first := items.Len
		// A run is taken bit by bit, so that memory grows only with what is there.
		for count := c.items(n); count > 0; count = c.items(n) {
			for ; count > 0 && c.err == nil; count -= min(count, vector.MaxRows) {
				for i := v.SetList(row, min(count, vector.MaxRows)); i < items.Len; i++ {
					item(c, items, i)
				}
			}
		}
		// The runs lie side by side, and now become one list.
		total := items.Len - first
		items.Truncate(first)
		v.SetList(row, total)
		if n.Type == "map" && c.err == nil && items.Children[0].HasDuplicates(first, total) {
			c.fail(errors.New("a map has a key twice"))
		}
	}
}

func readString(c *cursor, v *vector.Vector, row int) {
	text := c.take(c.long())
	if !utf8.Valid(text) {
		c.fail(errors.New("a string is not UTF-8"))
		return
	}
	v.SetBytes(row, text)
}

// leaf returns nil unless every value of n is one of t.
func (p *planner) leaf(n, expected *node, t types.Type) step {
	from := n.leafType()
	bytes := func(c *cursor) []byte {
		if n.Type == "fixed" {
			return c.take(int64(n.Size))
		}
		return c.take(c.long())
	}
	switch {
	case n.Type == "int" || n.Type == "long":
		return p.integer(n, from, t)
	case from == types.Boolean && t == from:
		return func(c *cursor, v *vector.Vector, row int) { vector.Output[bool](v)[row] = c.boolean() }
	case from == types.Float && t == from:
		return func(c *cursor, v *vector.Vector, row int) {
			vector.Output[float32](v)[row] = math.Float32frombits(uint32(c.bits(4)))
		}
	case from == types.Float && t == types.Double:
		return func(c *cursor, v *vector.Vector, row int) {
			vector.Output[float64](v)[row] = float64(math.Float32frombits(uint32(c.bits(4))))
		}
	case from == types.Double && t == from:
		return func(c *cursor, v *vector.Vector, row int) {
			vector.Output[float64](v)[row] = math.Float64frombits(c.bits(8))
		}
	case n.Type == "enum" && t == types.String:
		return p.enum(n, expected)
	case t == types.String && (n.Type == "string" || n.Type == "bytes" && from == types.Binary):
		return readString
	case t == types.Binary && (n.Type == "string" || n.Type == "bytes" || n.Type == "fixed"):
		return func(c *cursor, v *vector.Vector, row int) { v.SetBytes(row, bytes(c)) }
	}
	narrow, isDecimal := from.(types.Decimal)
	wide, ok := t.(types.Decimal)
	if !isDecimal || !ok || wide.Scale < narrow.Scale || wide.Precision-wide.Scale < narrow.Precision-narrow.Scale {
		return nil
	}
	return func(c *cursor, v *vector.Vector, row int) {
		value, ok := fromBigEndian(bytes(c))
		if ok = ok && decimal.Fits(value, narrow.Precision); ok {
			value, ok = decimal.Rescale(value, narrow.Scale, wide)
		}
		if !ok {
			c.fail(fmt.Errorf("a value does not fit %s", types.SQL(narrow)))
			return
		}
		v.SetDecimal(row, value)
	}
}

func (c *cursor) boolean() bool {
	b := c.bits(1)
	if b > 1 {
		c.fail(errors.New("a boolean is neither true nor false"))
	}
	return b == 1
}

func (p *planner) enum(n, expected *node) step {
	symbols := slices.Clone(n.Symbols)
	for i, symbol := range symbols {
		if p.Evolve && expected != nil && !slices.Contains(expected.Symbols, symbol) {
			symbols[i] = expected.EnumDefault
		}
	}
	return func(c *cursor, v *vector.Vector, row int) {
		if i := c.choice(len(symbols)); i >= 0 && symbols[i] == "" {
			c.fail(fmt.Errorf("the enum %s of avroSchema lacks %s", n.Name, n.Symbols[i]))
		} else if i >= 0 {
			v.SetString(row, symbols[i])
		}
	}
}

func fromBigEndian(b []byte) (n vector.Int128, fits bool) {
	if len(b) > 0 && b[0] >= 0x80 {
		n = vector.Int128From(-1)
	}
	for _, c := range b {
		if top := n.Hi >> 55; top != 0 && top != -1 {
			return n, false
		}
		n = vector.Int128{Hi: n.Hi<<8 | int64(n.Lo>>56), Lo: n.Lo<<8 | uint64(c)}
	}
	return n, true
}

const microsPerDay = 86_400_000_000

// microsPer returns the length of the unit of a timestamp. Like Spark, it takes a plain number as milliseconds.
func (n *node) microsPer() int64 {
	if n.LogicalType == "timestamp-micros" || n.LogicalType == "local-timestamp-micros" {
		return 1
	}
	return 1000
}

func (p *planner) integer(n *node, from, t types.Type) step {
	isInt, plain := n.Type == "int", n.LogicalType == "" && coerce.IsIntegral(from)
	least, most, factor := int64(math.MinInt64), int64(math.MaxInt64), int64(1)
	if isInt {
		least, most = math.MinInt32, math.MaxInt32
	}
	switch {
	case coerce.IsTimestamp(t) && (coerce.IsTimestamp(from) || plain && !isInt):
		factor = n.microsPer()
	case t == types.TimestampNTZ && from == types.Date:
		factor = microsPerDay
	case t == from, isInt && t == types.Int, t == types.Long &&
		!coerce.IsANSIInterval(from), plain && t == types.Double && (isInt || p.Evolve),
		plain && t == types.Float && p.Evolve,
		plain && isInt && (t == types.Date || coerce.Is[types.YearMonthInterval](t)), plain &&
			!isInt && coerce.Is[types.DayTimeInterval](t):
	case plain && isInt && t == types.Float:
		// Avro's own promotion, which avroSchema asks for, may round. A plain schema may not.
		least, most = -1<<24, 1<<24
	case plain && isInt && t == types.Byte:
		least, most = math.MinInt8, math.MaxInt8
	case plain && isInt && t == types.Short:
		least, most = math.MinInt16, math.MaxInt16
	default:
		return nil
	}
	least, most = max(least, math.MinInt64/factor), min(most, math.MaxInt64/factor)
	read := func(c *cursor) int64 {
		value := c.long()
		if value < least || value > most {
			c.fail(fmt.Errorf("%d is out of range for %s", value, types.SQL(t)))
		}
		return value * factor
	}
	if p.rebase.Mode != calendar.Corrected {
		read = p.rebased(read, from, t)
	}
	switch {
	case t == types.Byte:
		return store[int8](read)
	case t == types.Short:
		return store[int16](read)
	case t == types.Int || t == types.Date || coerce.Is[types.YearMonthInterval](t):
		return store[int32](read)
	case t == types.Float:
		return store[float32](read)
	case t == types.Double:
		return store[float64](read)
	}
	return store[int64](read)
}

// rebased converts what read gives from Spark's old calendar, if it is a date or an instant.
func (p *planner) rebased(read func(*cursor) int64, from, t types.Type) func(*cursor) int64 {
	convert := p.rebase.Timestamps()
	switch {
	case t == types.Date || from == types.Date && t == types.TimestampNTZ:
		perDay := int64(1)
		if t != types.Date {
			perDay = microsPerDay
		}
		convert = func(value int64) (int64, error) {
			days, err := p.rebase.Date(int32(value / perDay))
			return int64(days) * perDay, err
		}
	case t != types.Timestamp:
		return read
	}
	return func(c *cursor) int64 {
		value, err := convert(read(c))
		if err != nil {
			c.fail(err)
		}
		return value
	}
}

func store[T int8 | int16 | int32 | int64 | float32 | float64](read func(*cursor) int64) step {
	return func(c *cursor, v *vector.Vector, row int) { vector.Output[T](v)[row] = T(read(c)) }
}
