package variant

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/iskra-data/iskra/sparkerr"
)

// Builder makes variants, with the bytes that Spark would. It keeps the keys that it is given until Finish.
type Builder struct {
	data []byte
	keys []string
	// ids finds a key, once there are too many to search.
	ids map[string]int
	// open has the items so far of each array or object that has not ended.
	open  []item
	depth int
	err   error
}

type item struct{ id, offset int }

// Mark is the start of an array or an object.
type Mark struct{ data, items int }

// Reset drops what has been added.
func (b *Builder) Reset() { *b = Builder{data: b.data[:0], keys: b.keys[:0], open: b.open[:0]} }

// Finish appends the variant as it is stored, and starts the next.
func (b *Builder) Finish(buf []byte) ([]byte, error) {
	defer b.Reset()
	total := 0
	for _, key := range b.keys {
		total += len(key)
	}
	if b.err != nil {
		return buf, b.err
	} else if max(total, len(b.data)) > MaxSize {
		return buf, sparkerr.New("VARIANT_SIZE_LIMIT", "A variant cannot be larger than %d MiB.", MaxSize>>20)
	}
	width, offset := widthOf(max(total, len(b.keys))), 0
	buf = appendUnsigned(appendUnsigned(append(buf, byte(1|(width-1)<<6)), len(b.keys), width), 0, width)
	for _, key := range b.keys {
		offset += len(key)
		buf = appendUnsigned(buf, offset, width)
	}
	for _, key := range b.keys {
		buf = append(buf, key...)
	}
	return append(buf, b.data...), nil
}

func widthOf(n int) int { return max(1, (bits.Len(uint(n))+7)/8) }

func appendUnsigned(buf []byte, n, width int) []byte {
	if width == 1 {
		return append(buf, byte(n))
	}
	return binary.LittleEndian.AppendUint32(buf, uint32(n))[:len(buf)+width]
}

func (b *Builder) primitive(id byte, n uint64) {
	end := len(b.data) + 1 + int(primitives[id].bytes)
	b.data = binary.LittleEndian.AppendUint64(append(b.data, id<<2), n)[:end]
}

// Null adds one.
func (b *Builder) Null() { b.data = append(b.data, idNull) }

// Bool adds a Boolean.
func (b *Builder) Bool(value bool) {
	if value {
		b.data = append(b.data, idTrue<<2)
	} else {
		b.data = append(b.data, idFalse<<2)
	}
}

// Long adds one in as few bytes as it fits.
func (b *Builder) Long(n int64) {
	switch n {
	case int64(int8(n)):
		b.primitive(idInt8, uint64(n))
	case int64(int16(n)):
		b.primitive(idInt16, uint64(n))
	case int64(int32(n)):
		b.primitive(idInt32, uint64(n))
	default:
		b.primitive(idInt64, uint64(n))
	}
}

// Double adds one.
func (b *Builder) Double(f float64) { b.primitive(idDouble, math.Float64bits(f)) }

// Float adds one.
func (b *Builder) Float(f float32) { b.primitive(idFloat, uint64(math.Float32bits(f))) }

// Date adds one.
func (b *Builder) Date(days int32) { b.primitive(idDate, uint64(days)) }

// Timestamp adds one.
func (b *Builder) Timestamp(micros int64) { b.primitive(idTimestamp, uint64(micros)) }

// TimestampNTZ adds one.
func (b *Builder) TimestampNTZ(micros int64) { b.primitive(idTimestampNTZ, uint64(micros)) }

// Decimal adds one of at most 38 digits.
func (b *Builder) Decimal(lo uint64, hi int64, scale int) {
	id := byte(idDecimal16)
	if scale <= 9 && below(lo, hi, 1e9, 0) {
		id = idDecimal4
	} else if scale <= 18 && below(lo, hi, 1e18, 0) {
		id = idDecimal8
	}
	le, end := binary.LittleEndian, len(b.data)+1+int(primitives[id].bytes)
	b.data = le.AppendUint64(le.AppendUint64(append(b.data, id<<2, byte(scale)), lo), uint64(hi))[:end]
}

// String adds one.
func (b *Builder) String(text string) {
	if len(text) < 64 {
		b.data = append(b.data, byte(len(text)<<2|basicShortString))
	} else {
		b.primitive(idString, uint64(len(text)))
	}
	b.data = append(b.data, text...)
}

// Binary adds one.
func (b *Builder) Binary(bytes string) {
	b.primitive(idBinary, uint64(len(bytes)))
	b.data = append(b.data, bytes...)
}

// UUID adds one, from its 16 bytes.
func (b *Builder) UUID(bytes string) { b.data = append(append(b.data, idUUID<<2), bytes...) }

// Begin starts an array or an object.
func (b *Builder) Begin() Mark {
	if b.depth++; b.depth > MaxDepth && b.err == nil {
		b.err = sparkerr.New("VARIANT_SIZE_LIMIT", "A variant cannot be more than %d levels deep.", MaxDepth)
	}
	return Mark{len(b.data), len(b.open)}
}

// Element comes before each value of an array.
func (b *Builder) Element() { b.open = append(b.open, item{offset: len(b.data)}) }

// Key comes before each value of an object.
func (b *Builder) Key(name string) { b.open = append(b.open, item{b.idOf(name), len(b.data)}) }

func (b *Builder) idOf(name string) int {
	const few = 24
	if len(b.keys) < few {
		if id := slices.Index(b.keys, name); id >= 0 {
			return id
		}
	} else {
		if b.ids == nil {
			b.ids = make(map[string]int, 4*few)
			for id, key := range b.keys {
				b.ids[key] = id
			}
		}
		if id, ok := b.ids[name]; ok {
			return id
		}
		b.ids[name] = len(b.keys)
	}
	b.keys = append(b.keys, name)
	return len(b.keys) - 1
}

// CompareKeys orders by UTF-16, as Spark does. That puts the characters past U+FFFF before those from U+E000 on.
func CompareKeys(a, b string) int {
	for i := range min(len(a), len(b)) {
		if x, y := a[i], b[i]; x != y && min(x, y) >= 0xee && (x >= 0xf0) != (y >= 0xf0) {
			return cmp.Compare(y, x)
		} else if x != y {
			return cmp.Compare(x, y)
		}
	}
	return cmp.Compare(len(a), len(b))
}

// EndObject ends one. If it has a key twice, Finish fails.
func (b *Builder) EndObject(m Mark) {
	members, most := b.open[m.items:], 0
	slices.SortFunc(members, func(x, y item) int { return CompareKeys(b.keys[x.id], b.keys[y.id]) })
	for i, member := range members {
		if most = max(most, member.id); i > 0 && member.id == members[i-1].id && b.err == nil {
			b.err = sparkerr.New("VARIANT_DUPLICATE_KEY", "An object in a variant has the key `%.200s` twice.", b.keys[member.id])
		}
	}
	b.end(m, widthOf(most))
}

// EndArray ends one.
func (b *Builder) EndArray(m Mark) { b.end(m, 0) }

// end puts the header in front of the values.
func (b *Builder) end(m Mark, idWidth int) {
	items, size := b.open[m.items:], len(b.data)-m.data
	width, countWidth, large := widthOf(size), 1, 0
	if len(items) > 255 {
		countWidth, large = 4, 1
	}
	first := large<<4 | (width-1)<<2 | basicArray
	if idWidth > 0 {
		first = large<<6 | (idWidth-1)<<4 | (width-1)<<2 | basicObject
	}
	// The header is written after room for the moved values, since appendUnsigned writes past its own end.
	length := 1 + countWidth + len(items)*idWidth + (len(items)+1)*width
	end := len(b.data) + length
	b.data = appendUnsigned(append(slices.Grow(b.data, 2*length+4)[:end], byte(first)), len(items), countWidth)
	for i := 0; i < len(items) && idWidth > 0; i++ {
		b.data = appendUnsigned(b.data, items[i].id, idWidth)
	}
	for _, item := range items {
		b.data = appendUnsigned(b.data, item.offset-m.data, width)
	}
	b.data = appendUnsigned(b.data, size, width)
	copy(b.data[m.data+length:], b.data[m.data:m.data+size])
	copy(b.data[m.data:], b.data[end:])
	b.data, b.open, b.depth = b.data[:end], b.open[:m.items], b.depth-1
}

// Copy adds a value of another variant.
func (b *Builder) Copy(v Value) {
	kind := v.Kind()
	if kind != Object && kind != Array {
		b.data = append(b.data, v.data[:v.size()]...)
		return
	}
	m, items := b.Begin(), v.Items()
	for i := range items.Len {
		if kind == Object {
			b.Key(items.Key(i))
		} else {
			b.Element()
		}
		b.Copy(items.Value(i))
	}
	if kind == Object {
		b.EndObject(m)
	} else {
		b.EndArray(m)
	}
}

// Extract appends a part of a variant as one of its own.
func (b *Builder) Extract(buf []byte, v Value) ([]byte, error) {
	// With more keys than this, each of many parts would be mostly metadata.
	const smallMetadata = 128
	if kind := v.Kind(); kind != Object && kind != Array {
		return append(append(buf, NoKeys...), v.data[:v.size()]...), nil
	} else if size := v.size(); len(v.metadata) <= max(smallMetadata, size) {
		return append(append(buf, v.metadata...), v.data[:size]...), nil
	}
	b.Copy(v)
	return b.Finish(buf)
}
