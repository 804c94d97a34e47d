package vector

import (
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"
)

// This file tells rows apart as a grouping does: nulls are equal, so are NaNs, and 0.0 is -0.0.

// Hash mixes the rows from row from on into hashes. Equal rows change a hash alike.
func (v *Vector) Hash(hashes []uint64, from int) {
	switch {
	case v.valid == nil && v.layout == int32Layout:
		hashIntegers(hashes, raw[int32](v)[from:])
	case v.valid == nil && v.layout == int64Layout:
		hashIntegers(hashes, raw[int64](v)[from:])
	default:
		for i, h := range hashes {
			hashes[i] = mix(h, v.digest(from+i))
		}
	}
}

// HashIsExact reports whether different rows of v are sure to change a hash differently.
func (v *Vector) HashIsExact() bool {
	return v.layout < stringLayout && v.layout.size() <= 8 && !v.HasNulls()
}

func hashIntegers[T int32 | int64](hashes []uint64, values []T) {
	for i, x := range values[:len(hashes)] {
		hashes[i] = mix(hashes[i], uint64(x))
	}
}

// mix is one to one in x.
func mix(h, x uint64) uint64 {
	h = (bits.RotateLeft64(h, 23) ^ x) * 0x9e3779b97f4a7c15
	return (h ^ h>>32) * 0xd6e8feb86659fd93
}

// Scramble spreads each bit of x over the whole result.
func Scramble(x uint64) uint64 {
	h := mix(0, x)
	return h ^ h>>32
}

const nullDigest = 0x5851f42d4c957f2d

// digest is the value itself, for one of at most 8 bytes.
func (v *Vector) digest(i int) (h uint64) {
	if v.IsNull(i) {
		return nullDigest
	}
	switch v.layout {
	case boolLayout:
		return uint64(raw[uint8](v)[i])
	case float32Layout:
		return floatBits(float64(raw[float32](v)[i]))
	case float64Layout:
		return floatBits(raw[float64](v)[i])
	case int128Layout, intervalLayout:
		halves := raw[[2]uint64](v)[i]
		return mix(halves[0], halves[1])
	case stringLayout:
		return xxh3.HashString(v.String(i))
	case listLayout:
		offset, n := v.List(i)
		for j := range n {
			h = mix(h+1, v.Children[0].digest(offset+j))
		}
	case structLayout:
		for _, child := range v.Children {
			h = mix(h, child.digest(i))
		}
	default:
		return uint64(v.integer(i))
	}
	return h
}

func floatBits(f float64) uint64 {
	switch {
	case f == 0:
		return 0
	case math.IsNaN(f):
		return math.MaxUint64
	}
	return math.Float64bits(f)
}

// Same reports whether row i of v equals row j of w, which has the same storage type.
func (v *Vector) Same(i int, w *Vector, j int) bool {
	if a, b := v.IsNull(i), w.IsNull(j); a || b {
		return a == b
	}
	switch v.layout {
	case int128Layout, intervalLayout:
		return raw[[2]uint64](v)[i] == raw[[2]uint64](w)[j]
	case stringLayout:
		return v.String(i) == w.String(j)
	case listLayout:
		x, m := v.List(i)
		y, n := w.List(j)
		for k := 0; m == n && k < n; k++ {
			if !v.Children[0].Same(x+k, w.Children[0], y+k) {
				return false
			}
		}
		return m == n
	case structLayout:
		for k, child := range v.Children {
			if !child.Same(i, w.Children[k], j) {
				return false
			}
		}
		return true
	default:
		return v.digest(i) == w.digest(j)
	}
}

// Same reports whether row i of b equals row j of other in every column.
func (b *Batch) Same(i int, other *Batch, j int) bool {
	for k, column := range b.Columns {
		if !column.Same(i, other.Columns[k], j) {
			return false
		}
	}
	return true
}
