package vector

import "slices"

// HasContent reports whether the values of v vary in size: whether they hold strings, arrays or maps.
func (v *Vector) HasContent() bool {
	return v.layout == stringLayout || v.layout == listLayout || slices.ContainsFunc(v.Children, (*Vector).HasContent)
}

// ContentSize returns the bytes of the strings and elements in n rows, from row from on.
func (v *Vector) ContentSize(from, n int) (bytes int) {
	switch v.layout {
	case stringLayout:
		texts := raw[text](v)
		for i := from; i < from+n; i++ {
			if !v.IsNull(i) {
				bytes += int(texts[i].length)
			}
		}
	case listLayout:
		for i := from; i < from+n; i++ {
			if !v.IsNull(i) {
				bytes += v.Children[0].RowsSize(v.List(i))
			}
		}
	case structLayout:
		for _, child := range v.Children {
			bytes += child.ContentSize(from, n)
		}
	default:
	}
	return bytes
}

// RowsSize returns the bytes that a copy of n rows would take, from row from on.
func (v *Vector) RowsSize(from, n int) int { return n*v.rowSize() + v.ContentSize(from, n) }

// rowSize returns the bytes of a row without its content.
func (v *Vector) rowSize() int {
	size := v.layout.size()
	if v.layout == structLayout {
		for _, child := range v.Children {
			size += child.rowSize()
		}
	}
	return size
}

// Quota bounds the content that is written to a view, which DuckDB does not always count against its limit.
type Quota struct {
	// Left is the bytes that may still be written. Writing more panics with the Quota, and leaves it negative.
	Left int64
}

// SetQuota makes v draw on q.
func (v *Vector) SetQuota(q *Quota) {
	v.quota = q
	for _, child := range v.Children {
		child.SetQuota(q)
	}
}

func (v *Vector) spend(bytes int) {
	if v.quota == nil {
		return
	}
	v.quota.Left -= int64(bytes)
	if v.quota.Left < 0 {
		panic(v.quota)
	}
}
