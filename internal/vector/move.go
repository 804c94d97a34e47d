package vector

import "encoding/binary"

// This file moves rows between vectors that are used again, and to and from bytes.

// Reset gives a vector in Go memory n rows of no particular value, each of which must then be written.
// It keeps its buffers, and strings that were read from it are no longer valid.
func (v *Vector) Reset(n int) {
	v.forget()
	v.resize(n)
}

func (v *Vector) forget() {
	v.Len, v.valid, v.heap = 0, nil, heap{blockSize: v.heap.blockSize / 4}
	for _, child := range v.Children {
		child.forget()
	}
}

// Size returns the bytes that the rows of a vector in Go memory take.
func (v *Vector) Size() int {
	size := v.Len*v.layout.size() + 8*len(v.valid) + v.heap.size
	for _, child := range v.Children {
		size += child.Size()
	}
	return size
}

// Size returns the bytes that a batch in Go memory takes. Its columns may be nil.
func (b *Batch) Size() (bytes int64) {
	for _, v := range b.Columns {
		if v != nil {
			bytes += int64(v.Size())
		}
	}
	return bytes
}

// Take copies the given rows of src to the rows of v from at on.
func Take[Row int | int32](v *Vector, at int, src *Vector, rows []Row) {
	switch size := v.layout.size(); {
	case v.layout == structLayout:
		for j, child := range v.Children {
			Take(child, at, src.Children[j], rows)
		}
	case v.layout == stringLayout:
		to, from := raw[text](v)[at:], raw[text](src)
		for i, row := range rows {
			if t := &from[row]; t.length <= inlineLength {
				to[i] = *t
			} else if !src.IsNull(int(row)) {
				v.SetString(at+i, t.string())
			}
		}
	case v.layout == listLayout:
		for i, row := range rows {
			v.Copy(at+i, src, int(row), 1)
		}
	case size == 1:
		take[uint8](v, at, src, rows)
	case size == 2:
		take[uint16](v, at, src, rows)
	case size == 4:
		take[uint32](v, at, src, rows)
	case size == 8:
		take[uint64](v, at, src, rows)
	default:
		take[[2]uint64](v, at, src, rows)
	}
	if src.valid == nil {
		return
	}
	for i, row := range rows {
		if src.IsNull(int(row)) {
			v.SetNull(at + i)
		}
	}
}

func take[T any, Row int | int32](v *Vector, at int, src *Vector, rows []Row) {
	to, from := raw[T](v)[at:][:len(rows)], raw[T](src)
	for i, row := range rows {
		to[i] = from[row]
	}
}

// AppendRows appends n rows, from row from on, in a form that only this process's [Vector.ReadRows] reads.
func (v *Vector) AppendRows(buf []byte, from, n int) []byte {
	switch v.layout {
	case structLayout:
		for _, child := range v.Children {
			buf = child.AppendRows(buf, from, n)
		}
	case listLayout:
		for i := from; i < from+n; i++ {
			// In a view, the place of a null has any bytes.
			offset, length := 0, 0
			if !v.IsNull(i) {
				offset, length = v.List(i)
			}
			buf = v.Children[0].AppendRows(binary.AppendUvarint(buf, uint64(length)), offset, length)
		}
	case stringLayout:
		for i := from; i < from+n; i++ {
			var s string
			if !v.IsNull(i) {
				s = v.String(i)
			}
			buf = append(binary.AppendUvarint(buf, uint64(len(s))), s...)
		}
	default:
		buf = append(buf, v.rowBytes(from, n)...)
	}
	// The nulls follow as the gaps between them.
	for last := from - 1; ; {
		next := v.nextNull(last+1, from+n)
		if next == from+n {
			return append(buf, 0)
		}
		buf, last = binary.AppendUvarint(buf, uint64(next-last)), next
	}
}

// ReadRows stores the n rows that buf starts with in the rows of v from at on, and returns the rest of buf.
func (v *Vector) ReadRows(buf []byte, at, n int) []byte {
	number := func() int {
		x, size := binary.Uvarint(buf)
		buf = buf[size:]
		return int(x)
	}
	switch v.layout {
	case structLayout:
		for _, child := range v.Children {
			buf = child.ReadRows(buf, at, n)
		}
	case listLayout:
		for i := range n {
			length := number()
			buf = v.Children[0].ReadRows(buf, v.SetList(at+i, length), length)
		}
	case stringLayout:
		for i := range n {
			length := number()
			v.SetBytes(at+i, buf[:length])
			buf = buf[length:]
		}
	default:
		buf = buf[copy(v.rowBytes(at, n), buf):]
	}
	for row, gap := at-1, number(); gap > 0; gap = number() {
		row += gap
		v.SetNull(row)
	}
	return buf
}

// TakeFromBatches is Take from several vectors. A row is the index of one times MaxRows, plus its place there.
func TakeFromBatches(v *Vector, at int, batches []*Vector, rows []int64) {
	switch size := v.layout.size(); {
	case v.layout < stringLayout && size == 4:
		takeFromBatches[uint32](v, at, batches, rows)
	case v.layout < stringLayout && size == 8:
		takeFromBatches[uint64](v, at, batches, rows)
	case v.layout == stringLayout:
		// Fetching all before looking at any lets the processor wait for many at once.
		takeFromBatches[text](v, at, batches, rows)
		for i, row := range rows {
			if raw[text](v)[at+i].length > inlineLength {
				v.Copy(at+i, batches[row/MaxRows], int(row%MaxRows), 1)
			}
		}
	default:
		for i, row := range rows {
			v.Copy(at+i, batches[row/MaxRows], int(row%MaxRows), 1)
		}
	}
}

func takeFromBatches[T any](v *Vector, at int, batches []*Vector, rows []int64) {
	to := raw[T](v)[at:][:len(rows)]
	for i, row := range rows {
		src := batches[row/MaxRows]
		to[i] = raw[T](src)[row%MaxRows]
		if src.IsNull(int(row % MaxRows)) {
			v.SetNull(at + i)
		}
	}
}
