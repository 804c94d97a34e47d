package vector

import (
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
		*t = text{length: uint32(len(s))}
		copy(t.bytes[:], s)
		return
	}
	b := v.allocate(i, len(s))
	copy(b, s)
	t.length = uint32(len(s))
	copy(t.bytes[:4], s)
	*(*uintptr)(unsafe.Pointer(&t.bytes[4])) = uintptr(unsafe.Pointer(&b[0]))
}

// SetBytes is SetString for a byte slice.
func (v *Vector) SetBytes(i int, b []byte) { v.SetString(i, AsString(b)) }

// AsString views b as a string. b must not change while the string is in use.
func AsString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// AsBytes views s as bytes, which must not be changed.
func AsBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
