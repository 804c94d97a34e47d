// Package variant reads and builds values of Spark's VARIANT type, in Parquet's binary encoding of it.
//
// The engine stores a variant as one blob: its metadata, which says how long it is, and then its value. Bytes from outside
// go through [Check], so reading does not test its offsets. Nothing here allocates for each value.
package variant

import (
	"encoding/binary"
	"math"
)

// Kind is the type of a value.
type Kind uint8

// The kinds. The encoding has several sizes of Long, of Decimal and of String.
const (
	Null Kind = iota
	Boolean
	Long
	Double
	Float
	Decimal
	Date
	Timestamp
	TimestampNTZ
	Binary
	String
	UUID
	Object
	Array
	unknown
)

// The low two bits of a value's first byte.
const (
	basicPrimitive = iota
	basicShortString
	basicObject
	basicArray
)

// The other six bits of a primitive.
const (
	idNull = iota
	idTrue
	idFalse
	idInt8
	idInt16
	idInt32
	idInt64
	idDouble
	idDecimal4
	idDecimal8
	idDecimal16
	idDate
	idTimestamp
	idTimestampNTZ
	idFloat
	idBinary
	idString
	idUUID = 20
)

// primitives has the kind of each, and the bytes that follow its first. A text has as many more as those say.
var primitives = [64]struct {
	kind  Kind
	bytes uint8
}{idTrue: {Boolean, 0}, idFalse: {Boolean, 0}, idInt8: {Long, 1}, idInt16: {Long, 2}, idInt32: {Long, 4}, idInt64: {Long, 8},
	idDouble: {Double, 8}, idDecimal4: {Decimal, 5}, idDecimal8: {Decimal, 9}, idDecimal16: {Decimal, 17}, idDate: {Date, 4},
	idTimestamp: {Timestamp, 8}, idTimestampNTZ: {TimestampNTZ, 8}, idFloat: {Float, 4}, idBinary: {Binary, 4}, idString: {String, 4},
	idUUID: {UUID, 16}}

// NoKeys is the metadata of a variant that has no object.
const NoKeys = "\x01\x00\x00"

// Value is a view of a variant, or of a part of one. The zero Value is absent, which is not the same as Null.
type Value struct {
	metadata string
	// data starts with the value, and may go on past it.
	data string
}

// Of returns the value of a stored variant.
func Of(stored string) Value {
	metadata, value := Split(stored)
	return Value{metadata, value}
}

// In returns a value that has passed [Check] with this metadata.
func In(metadata, value string) Value { return Value{metadata, value} }

// Split returns the two parts of a stored variant.
func Split(stored string) (metadata, value string) {
	width := int(stored[0]>>6) + 1
	keys := unsigned(stored, 1, width)
	end := 1 + width*(keys+2) + unsigned(stored, 1+width*(keys+1), width)
	return stored[:end], stored[end:]
}

func unsigned(data string, at, width int) int {
	n := int(data[at])
	for i := 1; i < width; i++ {
		n |= int(data[at+i]) << (8 * i)
	}
	return n
}

// Absent reports whether v is the zero Value.
func (v Value) Absent() bool { return v.data == "" }

// Kind returns that of a value that is not absent.
func (v Value) Kind() Kind {
	switch id := v.data[0] >> 2; v.data[0] & 3 {
	case basicShortString:
		return String
	case basicObject:
		return Object
	case basicArray:
		return Array
	default:
		if id > idString && id != idUUID {
			return unknown
		}
		return primitives[id].kind
	}
}

// Bool returns a Boolean.
func (v Value) Bool() bool { return v.data[0]>>2 == idTrue }

// Int returns a Long, the days of a Date, or the microseconds of a timestamp.
func (v Value) Int() int64 { return signed(v.data[1:], int(primitives[v.data[0]>>2].bytes)) }

func signed(data string, width int) int64 {
	switch width {
	case 1:
		return int64(int8(data[0]))
	case 2:
		return int64(int16(binary.LittleEndian.Uint16([]byte(data[:2]))))
	case 4:
		return int64(int32(binary.LittleEndian.Uint32([]byte(data[:4]))))
	}
	return int64(binary.LittleEndian.Uint64([]byte(data[:8])))
}

// Double returns a Double.
func (v Value) Double() float64 { return math.Float64frombits(uint64(v.Int())) }

// Float returns a Float.
func (v Value) Float() float32 { return math.Float32frombits(uint32(v.Int())) }

// Decimal returns the two halves of a Decimal's unscaled value, and its scale.
func (v Value) Decimal() (lo uint64, hi int64, scale int) {
	width := int(primitives[v.data[0]>>2].bytes) - 1
	n := signed(v.data[2:], width)
	if hi = n >> 63; width == 16 {
		hi = signed(v.data[10:], 8)
	}
	return uint64(n), hi, int(v.data[1])
}

// Text returns the bytes of a String, a Binary or a UUID.
func (v Value) Text() string {
	switch header := v.data[0]; {
	case header&3 == basicShortString:
		return v.data[1 : 1+header>>2]
	case header>>2 == idUUID:
		return v.data[1:17]
	}
	return v.data[5 : 5+unsigned(v.data, 1, 4)]
}

// Items is the elements of an array, or the members of an object in the order of their keys.
type Items struct {
	of Value
	// Len counts them. ids, offsets and values are where those lists start.
	Len, ids, offsets, values int
	idWidth, offsetWidth      int
}

// Items opens an Array or an Object.
func (v Value) Items() Items {
	info := int(v.data[0] >> 2)
	items, large := Items{of: v, ids: 2, offsetWidth: info&3 + 1}, info&4 != 0
	if v.data[0]&3 == basicObject {
		items.idWidth, large = info>>2&3+1, info&16 != 0
	}
	if large {
		items.ids = 5
	}
	items.Len = unsigned(v.data, 1, items.ids-1)
	items.offsets = items.ids + items.Len*items.idWidth
	items.values = items.offsets + (items.Len+1)*items.offsetWidth
	return items
}

func (s *Items) offset(i int) int {
	return unsigned(s.of.data, s.offsets+i*s.offsetWidth, s.offsetWidth)
}

func (s *Items) id(i int) int { return unsigned(s.of.data, s.ids+i*s.idWidth, s.idWidth) }

// Value returns that of item i.
func (s *Items) Value(i int) Value { return Value{s.of.metadata, s.of.data[s.values+s.offset(i):]} }

// Key returns that of member i.
func (s *Items) Key(i int) string { return key(s.of.metadata, s.id(i)) }

func key(metadata string, id int) string {
	width := int(metadata[0]>>6) + 1
	texts := metadata[1+width*(unsigned(metadata, 1, width)+2):]
	return texts[unsigned(metadata, 1+width*(id+1), width):unsigned(metadata, 1+width*(id+2), width)]
}

// Member returns the value of a key, which is absent unless v is an object that has it.
func (v Value) Member(name string) Value {
	if v.Absent() || v.data[0]&3 != basicObject {
		return Value{}
	}
	// Writers differ in how they order keys outside ASCII, so a binary search could miss one.
	items := v.Items()
	for i := range items.Len {
		if items.Key(i) == name {
			return items.Value(i)
		}
	}
	return Value{}
}

// Element is Member for an array.
func (v Value) Element(i int) Value {
	if !v.Absent() && v.data[0]&3 == basicArray {
		if items := v.Items(); i < items.Len {
			return items.Value(i)
		}
	}
	return Value{}
}

// size returns the length of the value's own bytes.
func (v Value) size() int {
	switch header := v.data[0]; {
	case header&3 == basicShortString:
		return 1 + int(header>>2)
	case header&3 != basicPrimitive:
		items := v.Items()
		return items.values + items.offset(items.Len)
	case header>>2 == idString || header>>2 == idBinary:
		return 5 + unsigned(v.data, 1, 4)
	default:
		return 1 + int(primitives[header>>2].bytes)
	}
}
