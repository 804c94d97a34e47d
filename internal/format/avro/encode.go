package avro

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	lib "github.com/twmb/avro"

	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

type object = map[string]any

// SchemaFor returns the schema in which Spark writes rows. They must have no calendar interval,
// time or variant, and only strings as the keys of maps.
func SchemaFor(columns *types.Struct, name, namespace string) (*Schema, error) {
	text, _ := json.Marshal(describe(columns, false, name, namespace))
	// Other programs refuse the names that Parse lets pass.
	if _, err := lib.Parse(string(text)); err != nil {
		return nil, err
	}
	return Parse(string(text))
}

func describe(t types.Type, nullable bool, name, namespace string) any {
	if nullable && t != types.Void {
		return []any{describe(t, false, name, namespace), "null"}
	}
	inner := strings.TrimPrefix(namespace+"."+name, ".")
	switch t := t.(type) {
	case *types.Struct:
		fields := make([]object, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = object{"name": f.Name, "type": describe(f.Type, f.Nullable, f.Name, inner)}
		}
		return object{"type": "record", "name": name, "namespace": namespace, "fields": fields}
	case *types.Array:
		return object{"type": "array", "items": describe(t.Elem, t.ContainsNull, name, namespace)}
	case *types.Map:
		return object{"type": "map", "values": describe(t.Value, t.ValueContainsNull, name, namespace)}
	case types.Decimal:
		size := int(math.Ceil((float64(t.Precision)*math.Log2(10) + 1) / 8))
		return object{"type": "fixed", "name": "fixed", "namespace": inner, "size": size,
			"logicalType": "decimal", "precision": t.Precision, "scale": t.Scale}
	case types.YearMonthInterval:
		return object{"type": "int", catalystType: t.String()}
	case types.DayTimeInterval:
		return object{"type": "long", catalystType: t.String()}
	case types.Atomic, types.Time:
	}
	switch t {
	case types.Date:
		return object{"type": "int", "logicalType": "date"}
	case types.Timestamp:
		return object{"type": "long", "logicalType": "timestamp-micros"}
	case types.TimestampNTZ:
		return object{"type": "long", "logicalType": "local-timestamp-micros"}
	}
	return primitiveNames[t]
}

var primitiveNames = map[types.Type]string{types.Void: "null",
	types.Boolean: "boolean", types.Byte: "int", types.Short: "int", types.Int: "int",
	types.Long: "long", types.Float: "float", types.Double: "double", types.String: "string", types.Binary: "bytes"}

// appender appends the encoding of a row.
type appender = func(buf []byte, row int) []byte

// Encoder converts rows into the records of a schema.
type Encoder struct {
	Mapping
	Schema  *Schema
	Columns *types.Struct
	// Err is the first column or value that did not fit the schema. What was appended since is not to be used.
	Err error
}

// ErrNull is the fault of a null where the schema allows none.
var ErrNull = errors.New("its Avro type does not allow null")

func (e *Encoder) fail(err error) appender {
	e.Err = cmp.Or(e.Err, err)
	return nil
}

// Bind returns the function that appends a row of these columns, which must not be called if Err is set.
func (e *Encoder) Bind(columns []*vector.Vector) appender {
	root := e.Schema.root
	if members := root.members(); len(members) != 1 || members[0].Type != "record" {
		return e.fail(errors.New("the schema is not that of a record"))
	}
	return root.tagged(root.members()[0], e.record(root.members()[0], e.Columns, columns))
}

// tagged adds to what appends a branch the number of that branch, if n is a union.
func (n *node) tagged(branch *node, value appender) appender {
	if n.Type != "union" {
		return value
	}
	i := int64(slices.Index(n.parts, branch))
	return func(buf []byte, row int) []byte { return value(binary.AppendVarint(buf, i), row) }
}

func nothing(buf []byte, _ int) []byte { return buf }

func (e *Encoder) null(n *node, name string) appender {
	if n.Type == "null" {
		return nothing
	}
	if i := slices.IndexFunc(n.parts, func(n *node) bool { return n.Type == "null" }); i >= 0 && n.Type == "union" {
		return n.tagged(n.parts[i], nothing)
	}
	return func(buf []byte, _ int) []byte {
		e.fail(fmt.Errorf("`%s` is null, but %w", name, ErrNull))
		return buf
	}
}

func (e *Encoder) value(n *node, t types.Type, v *vector.Vector, name string) appender {
	members, null := n.members(), e.null(n, name)
	var present appender
	switch s, isStruct := t.(*types.Struct); {
	case t == types.Void:
		return null
	case len(members) == 1:
		present = n.tagged(members[0], e.single(members[0], t, v, name))
	case widest(members) == t:
		wide := members[slices.IndexFunc(members, func(n *node) bool { return n.Type == primitiveNames[t] })]
		present = n.tagged(wide, e.single(wide, t, v, name))
	case isStruct && len(s.Fields) == len(members):
		branches := make([]appender, len(members))
		for i, member := range members {
			branches[i] = n.tagged(member, e.single(member, s.Fields[i].Type, v.Children[i], name))
		}
		present = func(buf []byte, row int) []byte {
			branch, found := null, 0
			for i := range branches {
				if !v.Children[i].IsNull(row) {
					branch, found = branches[i], found+1
				}
			}
			if found > 1 {
				e.fail(fmt.Errorf("the union `%s` has more than one member that is not null", name))
			}
			return branch(buf, row)
		}
	default:
		return e.fail(n.misfit(name, t))
	}
	return func(buf []byte, row int) []byte {
		if v.IsNull(row) {
			return null(buf, row)
		}
		return present(buf, row)
	}
}

func (e *Encoder) record(n *node, s *types.Struct, columns []*vector.Vector) appender {
	fields := make([]appender, len(n.parts))
	for i, part := range n.parts {
		fields[i] = e.null(part, n.Fields[i].Name)
	}
	for i, f := range s.Fields {
		at, err := e.fieldFor(n, i, f.Name)
		if err != nil || at < 0 {
			return e.fail(cmp.Or(err, fmt.Errorf("the record %s has no field for `%s`", n.Name, f.Name)))
		}
		fields[at] = e.value(n.parts[at], f.Type, columns[i], f.Name)
	}
	return func(buf []byte, row int) []byte {
		for _, field := range fields {
			buf = field(buf, row)
		}
		return buf
	}
}

func appendList(v *vector.Vector, item appender) appender {
	return func(buf []byte, row int) []byte {
		first, n := v.List(row)
		if n > 0 {
			buf = binary.AppendVarint(buf, int64(n))
		}
		for i := range n {
			buf = item(buf, first+i)
		}
		return append(buf, 0)
	}
}

func appendBytes(buf, b []byte) []byte { return append(binary.AppendVarint(buf, int64(len(b))), b...) }

func (e *Encoder) single(n *node, t types.Type, v *vector.Vector, name string) appender {
	switch t := t.(type) {
	case *types.Struct:
		if n.Type == "record" {
			return e.record(n, t, v.Children)
		}
	case *types.Array:
		if n.Type == "array" {
			return appendList(v, e.value(n.parts[0], t.Elem, v.Children[0], name))
		}
	case *types.Map:
		if entries := v.Children[0].Children; n.Type == "map" {
			value := e.value(n.parts[0], t.Value, entries[1], name)
			return appendList(v, func(buf []byte, i int) []byte { return value(appendBytes(buf, entries[0].Bytes(i)), i) })
		}
	case types.Decimal:
		if n.leafType() == types.Type(t) {
			return appendDecimal(n, vector.Slice[vector.Int128](v))
		}
	default:
		if leaf := e.leaf(n, t, v, name); leaf != nil {
			return leaf
		}
	}
	return e.fail(n.misfit(name, t))
}

func appendDecimal(n *node, values []vector.Int128) appender {
	return func(buf []byte, row int) []byte {
		var all [16]byte
		binary.BigEndian.PutUint64(all[:], uint64(values[row].Hi))
		binary.BigEndian.PutUint64(all[8:], values[row].Lo)
		b, sign := all[:], byte(values[row].Hi>>63)
		for len(b) > 1 && b[0] == sign && b[1]>>7 == sign>>7 {
			b = b[1:]
		}
		if n.Type == "bytes" {
			return appendBytes(buf, b)
		}
		for range n.Size - len(b) {
			buf = append(buf, sign)
		}
		return append(buf, b...)
	}
}

func (e *Encoder) leaf(n *node, t types.Type, v *vector.Vector, name string) appender {
	to := n.leafType()
	switch {
	case coerce.IsTimestamp(t) && (to == t || to == types.Long && n.LogicalType == ""):
		values, unit := vector.Slice[int64](v), n.microsPer()
		return func(buf []byte, row int) []byte {
			units := values[row] / unit
			if values[row]%unit < 0 {
				units--
			}
			return binary.AppendVarint(buf, units)
		}
	case n.Type == "int" && (primitiveNames[t] == "int" || t == types.Date || coerce.Is[types.YearMonthInterval](t)),
		n.Type == "long" && (coerce.IsIntegral(t) || coerce.Is[types.DayTimeInterval](t)):
		values := vector.Slice[int64](v)
		return func(buf []byte, row int) []byte { return binary.AppendVarint(buf, values[row]) }
	case to != t:
		return nil
	case t == types.Boolean:
		values := vector.Slice[bool](v)
		return func(buf []byte, row int) []byte {
			if values[row] {
				return append(buf, 1)
			}
			return append(buf, 0)
		}
	case t == types.Float:
		values := vector.Slice[float32](v)
		return func(buf []byte, row int) []byte {
			return binary.LittleEndian.AppendUint32(buf, math.Float32bits(values[row]))
		}
	case t == types.Double:
		values := vector.Slice[float64](v)
		return func(buf []byte, row int) []byte {
			return binary.LittleEndian.AppendUint64(buf, math.Float64bits(values[row]))
		}
	case n.Type == "enum":
		return func(buf []byte, row int) []byte {
			i := slices.Index(n.Symbols, v.String(row))
			if i < 0 {
				e.fail(fmt.Errorf("`%s` is %.100q, which the enum %s lacks", name, v.String(row), n.Name))
			}
			return binary.AppendVarint(buf, int64(i))
		}
	case n.Type == "fixed":
		return func(buf []byte, row int) []byte {
			if len(v.Bytes(row)) != n.Size {
				e.fail(fmt.Errorf("`%s` has %d bytes, and must have %d", name, len(v.Bytes(row)), n.Size))
			}
			return append(buf, v.Bytes(row)...)
		}
	}
	return func(buf []byte, row int) []byte { return appendBytes(buf, v.Bytes(row)) }
}
