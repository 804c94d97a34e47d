package parquet

import (
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// DuckDB goes by a column's converted type, and for most logical types by nothing else: it would read a
// decimal that has only a logical type as its unscaled integer. It also fails on a file that has a BSON
// column, or a map under the old annotation, and it has its own form of a variant. It is given such a file as a copy with another schema.

// normalizedSchema returns the elements of a tree as DuckDB needs them, or nil if they need no change.
func normalizedSchema(root *node) []element {
	var elements []element
	changed := false
	var visit func(n *node, inMap bool)
	visit = func(n *node, inMap bool) {
		e := n.element
		converted := e.normalConverted(inMap)
		changed = changed || converted != e.converted() || e.Logical.Variant != nil
		e.Converted = &converted
		if converted == convertedNone {
			e.Converted = nil
		}
		if decimal := e.Logical.Decimal; decimal != nil {
			changed = changed || e.Scale != decimal.Scale || e.Precision != decimal.Precision
			e.Scale, e.Precision = decimal.Scale, decimal.Precision
		}
		// DuckDB knows these, and the converted type now stands for the others.
		l := e.Logical
		e.Logical = logicalType{Time: l.Time, Timestamp: l.Timestamp, Unknown: l.Unknown, UUID: l.UUID, Float16: l.Float16}
		elements = append(elements, e)
		for _, child := range n.children {
			visit(child, converted == convertedMap)
		}
	}
	visit(root, false)
	if !changed {
		return nil
	}
	return elements
}

// normalConverted returns the converted type that says what e's annotations do.
func (e *element) normalConverted(inMap bool) int32 {
	switch l, converted := &e.Logical, e.converted(); {
	case converted == convertedBSON:
		return convertedNone
	case l.Map != nil && !inMap, converted == convertedMapKeyValue && !inMap && e.Children == 1:
		return convertedMap
	case l.List != nil:
		return convertedList
	case l.Decimal != nil:
		return convertedDecimal
	case l.Date != nil:
		return convertedDate
	case converted != convertedNone:
		return converted
	case l.String != nil || l.Enum != nil || l.JSON != nil:
		return convertedUTF8
	case l.Integer != nil && (!l.Integer.Signed || l.Integer.Bits < 32):
		width := int32(bits.TrailingZeros8(uint8(l.Integer.Bits) / 8))
		if l.Integer.Signed {
			return convertedInt8 + width
		}
		return convertedUint8 + width
	}
	return convertedNone
}

// withSchema returns the tail of a file with another schema.
func withSchema(tail []byte, schema []element) ([]byte, error) {
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), schema)
	return withField(tail, schemaField, thriftList, encoded), err
}
