package vector

import (
	"fmt"
	"unsafe"
)

// Copy copies n rows of src, from row from on, to the rows of v from at on.
// The two have the same storage type.
func (v *Vector) Copy(at int, src *Vector, from, n int) {
	if v.layout != src.layout || at+n > v.Len || from+n > src.Len {
		panic(fmt.Sprintf("cannot copy %d rows of %s[%d:%d] to %s[%d:%d]", n, src.Type, from, src.Len, v.Type, at, v.Len))
	}
	switch v.layout {
	case structLayout:
		for j, child := range v.Children {
			child.Copy(at, src.Children[j], from, n)
		}
	case listLayout:
		for i := range n {
			if !src.IsNull(from + i) {
				offset, length := src.List(from + i)
				v.Children[0].Copy(v.SetList(at+i, length), src.Children[0], offset, length)
			}
		}
	case stringLayout:
		for i := range n {
			if !src.IsNull(from + i) {
				v.SetString(at+i, src.String(from+i))
			}
		}
	default:
		copy(v.rowBytes(at, n), src.rowBytes(from, n))
	}
	if src.valid != nil {
		for i := range n {
			if src.IsNull(from + i) {
				v.SetNull(at + i)
			}
		}
	}
}

func (v *Vector) rowBytes(from, n int) []byte {
	size := v.layout.size()
	return unsafe.Slice((*byte)(v.data), v.Len*size)[from*size : (from+n)*size]
}

// Clone returns a copy of v in Go memory.
func (v *Vector) Clone() *Vector {
	clone := New(v.Type, v.Len)
	clone.Copy(0, v, 0, v.Len)
	return clone
}

// Clone returns a copy of b in Go memory.
func (b *Batch) Clone() *Batch {
	clone := &Batch{Len: b.Len, Columns: make([]*Vector, len(b.Columns))}
	for i, column := range b.Columns {
		clone.Columns[i] = column.Clone()
	}
	return clone
}
