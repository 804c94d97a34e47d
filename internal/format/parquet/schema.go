package parquet

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format/calendar"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Parquet's physical types.
const (
	physicalBoolean = iota
	physicalInt32
	physicalInt64
	physicalInt96
	physicalFloat
	physicalDouble
	physicalBytes
	physicalFixedBytes
)

// Parquet's converted types, the older form of its logical types.
const (
	convertedNone            = -1
	convertedUTF8            = 0
	convertedMap             = 1
	convertedMapKeyValue     = 2
	convertedList            = 3
	convertedEnum            = 4
	convertedDecimal         = 5
	convertedDate            = 6
	convertedTimeMillis      = 7
	convertedTimeMicros      = 8
	convertedTimestampMillis = 9
	convertedTimestampMicros = 10
	convertedUint8           = 11
	convertedInt8            = 15
	convertedInt64           = 18
	convertedJSON            = 19
	convertedBSON            = 20
	convertedInterval        = 21
)

const (
	repeated = 2
	// maxNesting limits the depth of a file's schema.
	maxNesting = 200
)

// held says how DuckDB's value of a Parquet column differs from the storage of its Spark type.
type held uint8

const (
	asStorage held = iota
	asOther        // a cast gives the storage
	asZoned        // TIMESTAMPTZ
	asNanos        // nanoseconds, with or without a zone
	asUUID
	asTime
	asOnlyField // a repeated struct of one field shows as that field
	asRefused
)

// stored is a column of a Parquet file, or a part of one.
type stored struct {
	name string
	id   *int32
	// typ is the type that Spark infers. If it infers none, err says why, and unless held is
	// asRefused, a schema can still read the leaf as typ.
	typ  types.Type
	err  error
	held held
	// A leaf has a place among the file's leaves, a physical type, and as a timestamp, perhaps milliseconds.
	leaf     int
	physical int32
	millis   bool
	// parts is a struct's fields, an array's element, or a map's key and value.
	parts []*stored
}

// signature writes all that decides how the column is read.
func (s *stored) signature(b *strings.Builder) {
	fmt.Fprintf(b, "%q %d %T %d", s.name, s.held, s.typ, s.leaf)
	if s.id != nil {
		fmt.Fprint(b, "#", *s.id)
	}
	if s.parts == nil {
		fmt.Fprint(b, s.typ, s.physical, s.millis)
	}
	b.WriteByte('(')
	for _, part := range s.parts {
		part.signature(b)
	}
	b.WriteByte(')')
}

func (s *stored) hasFloats() bool {
	return s.typ != nil && coerce.IsFloating(s.typ) || slices.ContainsFunc(s.parts, (*stored).hasFloats)
}

// refusal returns why some leaf cannot be read, or nil.
func (s *stored) refusal() error {
	for _, part := range s.parts {
		if err := part.refusal(); err != nil {
			return err
		}
	}
	return s.err
}

// node is an element with those below it.
type node struct {
	element
	children []*node
	// leaf is the number of leaves before it.
	leaf int
}

func buildTree(elements []element, depth int) (*node, []element, error) {
	if len(elements) == 0 || depth > maxNesting || !utf8.ValidString(elements[0].Name) {
		return nil, nil, fmt.Errorf("its schema is corrupt, or more than %d levels deep", maxNesting)
	}
	n, rest := &node{element: elements[0]}, elements[1:]
	for range n.Children {
		child, after, err := buildTree(rest, depth+1)
		if err != nil {
			return nil, nil, err
		}
		n.children, rest = append(n.children, child), after
	}
	return n, rest, nil
}

// numberLeaves appends the leaves below n, which are in the order of a row group's columns.
func (n *node) numberLeaves(leaves []*element) []*element {
	n.leaf = len(leaves)
	if len(n.children) == 0 && n.Physical != nil {
		leaves = append(leaves, &n.element)
	}
	for _, child := range n.children {
		leaves = child.numberLeaves(leaves)
	}
	return leaves
}

func (e *element) converted() int32 {
	if e.Converted == nil {
		return convertedNone
	}
	return *e.Converted
}

// schemaMapper maps Parquet's types to Spark's.
type schemaMapper struct {
	path                  string
	inferNTZ, nanosAsLong bool
	// detect reads what Spark refuses: timestamps in nanoseconds, UUIDs and floats of 16 bits.
	detect bool
	// dates and int96 are the calendars of files that do not show theirs.
	dates, int96 calendar.Mode
}

func (m *schemaMapper) field(n *node) *stored {
	s := m.value(n)
	if n.Repetition == repeated {
		s = arrayOf(s)
	}
	s.name, s.id = n.Name, n.ID
	return s
}

func arrayOf(elem *stored) *stored {
	return &stored{typ: types.ArrayOf(elem.typ), parts: []*stored{elem}}
}

// value maps n as if it were not repeated.
func (m *schemaMapper) value(n *node) *stored {
	converted := n.converted()
	switch {
	case len(n.children) == 0:
		s := m.leaf(&n.element)
		if s.held != asRefused {
			s.leaf, s.physical = n.leaf, *n.Physical
		}
		return s
	case n.Logical.Variant != nil:
		s := m.group(n)
		s.typ = types.Variant
		return s
	case converted == convertedList || n.Logical.List != nil:
		item := n.children[0]
		if len(n.children) != 1 || item.Repetition != repeated {
			return m.illegal(&n.element, "a LIST with no repeated field", "")
		}
		// Older writers repeat the element itself, and not a group round it.
		if len(item.children) != 1 || item.Name == "array" || item.Name == n.Name+"_tuple" {
			return arrayOf(m.value(item))
		}
		return arrayOf(m.field(item.children[0]))
	case converted == convertedMap || converted == convertedMapKeyValue || n.Logical.Map != nil:
		pair := n.children[0]
		if len(n.children) != 1 || pair.Repetition != repeated || len(pair.children) != 2 {
			return m.illegal(&n.element, "a MAP that is not pairs of key and value", "")
		}
		key, value := m.field(pair.children[0]), m.field(pair.children[1])
		return &stored{typ: types.MapOf(key.typ, value.typ), parts: []*stored{key, value}}
	}
	return m.group(n)
}

func (m *schemaMapper) group(n *node) *stored {
	s, fields := &stored{parts: make([]*stored, len(n.children))}, make([]types.Field, len(n.children))
	for i, child := range n.children {
		s.parts[i] = m.field(child)
		fields[i] = types.Field{Name: child.Name, Type: s.parts[i].typ, Nullable: true}
	}
	s.typ = types.StructOf(fields...)
	if n.Repetition == repeated && len(fields) == 1 {
		s.held = asOnlyField
	}
	return s
}

func (m *schemaMapper) illegal(e *element, kind, hint string) *stored {
	return &stored{held: asRefused, err: sparkerr.New("PARQUET_TYPE_ILLEGAL",
		"The column `%s` of %s is %s, for which Spark has no type.%s", e.Name, m.path, kind, hint)}
}

// unlessDetected returns s, a leaf whose type only Load infers.
func (m *schemaMapper) unlessDetected(e *element, kind, hint string, s *stored) *stored {
	if !m.detect {
		s.err = m.illegal(e, kind, hint).err
	}
	return s
}

func (m *schemaMapper) refuse(e *element, kind string) *stored {
	return &stored{held: asRefused, err: sparkerr.Unsupported("the type %s of the column `%s` in %s", kind, e.Name, m.path)}
}

func (m *schemaMapper) leaf(e *element) *stored {
	logical, converted := &e.Logical, e.converted()
	switch {
	case e.Physical == nil || *e.Physical < 0 || *e.Physical > physicalFixedBytes:
		return m.illegal(e, "an empty group", "")
	case logical.Decimal != nil:
		return m.decimal(e, logical.Decimal.Precision, logical.Decimal.Scale)
	case converted == convertedDecimal:
		return m.decimal(e, e.Precision, e.Scale)
	case logical.Date != nil || converted == convertedDate:
		return &stored{typ: types.Date}
	case logical.Timestamp != nil:
		return m.timestamp(e)
	case converted == convertedTimestampMillis || converted == convertedTimestampMicros || *e.Physical == physicalInt96:
		return &stored{typ: types.Timestamp, millis: converted == convertedTimestampMillis}
	case logical.Integer != nil:
		return integer(int(logical.Integer.Bits), logical.Integer.Signed)
	case convertedUint8 <= converted && converted <= convertedInt64:
		return integer(8<<((converted-convertedUint8)%4), converted >= convertedInt8)
	case logical.String != nil || converted == convertedUTF8:
		return &stored{typ: types.String}
	case logical.Enum != nil || logical.JSON != nil || converted == convertedEnum || converted == convertedJSON:
		return &stored{typ: types.String, held: asOther}
	case logical.Unknown != nil:
		return &stored{typ: physicalTypes[*e.Physical], held: asOther}
	case logical.Time != nil || converted == convertedTimeMillis || converted == convertedTimeMicros:
		return m.time(e)
	case logical.Geometry != nil || logical.Geography != nil:
		return m.refuse(e, "GEOMETRY or GEOGRAPHY")
	case logical.UUID != nil:
		return m.unlessDetected(e, "a UUID", " Read it with Load, or as binary.", &stored{typ: types.String, held: asUUID})
	case logical.Float16 != nil:
		return m.unlessDetected(e, "a FLOAT16", " Read it with Load.", &stored{typ: types.Float})
	case converted == convertedInterval:
		return m.illegal(e, "an INTERVAL", "")
	}
	return &stored{typ: physicalTypes[*e.Physical]}
}

var physicalTypes = [...]types.Type{
	physicalBoolean: types.Boolean, physicalInt32: types.Int, physicalInt64: types.Long, physicalInt96: types.Timestamp,
	physicalFloat: types.Float, physicalDouble: types.Double, physicalBytes: types.Binary, physicalFixedBytes: types.Binary,
}

func integer(bits int, signed bool) *stored {
	s := &stored{typ: types.Decimal{Precision: 20}}
	if !signed {
		bits, s.held = 2*bits, asOther
	}
	if t, ok := map[int]types.Type{8: types.Byte, 16: types.Short, 32: types.Int, 64: types.Long}[bits]; ok {
		s.typ = t
	}
	return s
}

func (m *schemaMapper) decimal(e *element, precision, scale int32) *stored {
	if precision < 1 || precision > types.MaxPrecision || scale < 0 || scale > precision {
		return m.illegal(e, fmt.Sprintf("a DECIMAL(%d,%d)", precision, scale), "")
	}
	return &stored{typ: types.Decimal{Precision: int(precision), Scale: int(scale)}}
}

func (m *schemaMapper) time(e *element) *stored {
	t, s := e.Logical.Time, &stored{typ: types.Time{Precision: types.MaxTimePrecision}, held: asTime}
	switch {
	case t == nil || t.UTC || t.Unit.Nanos != nil:
		return m.illegal(e, "a TIME in UTC or in nanoseconds", "")
	case t.Unit.Millis != nil:
		return m.unlessDetected(e, "a TIME in milliseconds", " Read it with Load.", s)
	}
	return s
}

func (m *schemaMapper) timestamp(e *element) *stored {
	stamp, s := e.Logical.Timestamp, &stored{typ: types.Timestamp}
	s.millis = stamp.Unit.Millis != nil
	if stamp.UTC {
		s.held = asZoned
	} else if m.inferNTZ {
		s.typ = types.TimestampNTZ
	}
	if stamp.Unit.Nanos == nil {
		return s
	}
	s.held = asNanos
	if m.nanosAsLong {
		s.typ = types.Long
		return s
	}
	return m.unlessDetected(e, "a timestamp in nanoseconds", " Read it with Load, or set "+conf.ParquetNanosAsLong.Key+" to true.", s)
}
