package vector

import (
	"encoding/binary"
	"math"
	"unsafe"
)

// text is DuckDB's string: up to 12 bytes in place, or a 4-byte prefix and an address.
type text struct {
	length uint32
	bytes  [12]byte
}

const inlineLength = 12

func (t *text) address() *unsafe.Pointer { return (*unsafe.Pointer)(unsafe.Pointer(&t.bytes[4])) }

func (t *text) string() string {
	if t.length <= inlineLength {
		return unsafe.String(&t.bytes[0], t.length)
	}
	return unsafe.String((*byte)(*t.address()), t.length)
}

// heap hands out the bytes of long strings from blocks, since each call into DuckDB
// costs more than the copy.
type heap struct {
	free      []byte
	blockSize int
	blocks    [][]byte // keeps Go's blocks alive: the collector cannot see a text's address
	size      int      // that of the blocks together
}

func (v *Vector) allocate(row, size int) []byte {
	h := &v.heap
	if size > len(h.free) {
		if size > math.MaxInt32 {
			panic("a string or binary value is over the limit of 2 GiB")
		}
		h.blockSize = min(max(4*h.blockSize, 256), 32<<10)
		n := max(size, h.blockSize)
		v.spend(n)
		if v.foreign != nil {
			h.free = v.foreign.Allocate(row, n)
		} else {
			h.free = make([]byte, n)
			h.blocks, h.size = append(h.blocks, h.free), h.size+n
		}
	}
	b := h.free[:size]
	h.free = h.free[size:]
	return b
}

// String returns row i of a string or binary vector, without a copy.
func (v *Vector) String(i int) string { return raw[text](v)[i].string() }

// Bytes returns row i of a string or binary vector, without a copy. It must not be changed.
func (v *Vector) Bytes(i int) []byte { return AsBytes(v.String(i)) }

// SetString copies s into row i of a string or binary vector.
// The caller sees to it that a string vector gets valid UTF-8.
func (v *Vector) SetString(i int, s string) {
	t := &raw[text](v)[i]
	if len(s) <= inlineLength {
		t.setShort(AsBytes(s))
		return
	}
	b := v.allocate(i, len(s))
	copy(b, s)
	t.length = uint32(len(s))
	copy(t.bytes[:4], s)
	*(*uintptr)(unsafe.Pointer(&t.bytes[4])) = uintptr(unsafe.Pointer(&b[0]))
}

// setShort copies by overlapping words, which is quicker than a call of memmove.
func (t *text) setShort(b []byte) {
	le := binary.LittleEndian
	*t = text{length: uint32(len(b))}
	switch n := len(b); {
	case n >= 4:
		le.PutUint32(t.bytes[:], le.Uint32(b))
		le.PutUint32(t.bytes[n/2-2:], le.Uint32(b[n/2-2:]))
		le.PutUint32(t.bytes[n-4:], le.Uint32(b[n-4:]))
	case n > 0:
		t.bytes[0], t.bytes[n/2], t.bytes[n-1] = b[0], b[n/2], b[n-1]
	}
}

// shortMasks keeps a text's length and as many of its bytes.
var shortMasks = func() (masks [inlineLength + 1][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{1<<(32+8*n) - 1, 1<<(8*max(0, n-4)) - 1}
	}
	return masks
}()

// SetFromBuffer is SetBytes for a part of the caller's own buffer. It may read the bytes that follow b.
func (v *Vector) SetFromBuffer(i int, b []byte) {
	if len(b) > inlineLength || cap(b) < inlineLength {
		v.SetString(i, AsString(b))
		return
	}
	le, mask := binary.LittleEndian, &shortMasks[len(b)]
	t := &raw[[2]uint64](v)[i]
	t[0], t[1] = (uint64(len(b))|uint64(le.Uint32(b[:4]))<<32)&mask[0], le.Uint64(b[4:inlineLength])&mask[1]
}

// SetBytes is SetString for a byte slice.
func (v *Vector) SetBytes(i int, b []byte) { v.SetString(i, AsString(b)) }

// AsString views b as a string. b must not change while the string is in use.
func AsString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// AsBytes views s as bytes, which must not be changed.
func AsBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
