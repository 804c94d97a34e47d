package builtin

import (
	"encoding/binary"
	"math/bits"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

const (
	bitmapBytes = 4096
	bitmapBits  = 8 * bitmapBytes
)

func bitmapAggregates() []Func {
	combining := func(name, doc, want string, flip uint64) Func {
		merge := bitmapFold(name, flip)
		return Func{
			Name: name, Doc: doc, Params: []Param{{Name: "bitmap", Type: coerce.Only(Binary)}},
			Result: Always(types.Binary), Nulls: NeverNull, Traits: Safe,
			Lower:    func(c *Call) ducksql.Expr { return fold(c, merge, c.SQL(0)) },
			Examples: overRows("bitmap_count("+name+"(x))", "(X'0C'), (X'06')", want),
		}
	}
	return []Func{{
		Name:     "bitmap_construct_agg",
		Doc:      "returns a bitmap of 32,768 bits in which those at the given positions are set.",
		Params:   []Param{{Name: "position", Type: Long}},
		Result:   Always(types.Binary),
		Nulls:    NeverNull,
		Lower:    lowerBitmapConstruct,
		Examples: overRows("bitmap_count(bitmap_construct_agg(x))", "(5), (900), (5)", "2"),
	},
		combining("bitmap_or_agg", "returns the union of the bitmaps.", "3", 0),
		combining("bitmap_and_agg", "returns the intersection of the bitmaps.", "1", ^uint64(0)),
	}
}

func bitmapFuncs() []Func {
	return []Func{{
		Name:     "bitmap_bucket_number",
		Doc:      "returns the number of the bitmap that holds n.",
		Params:   []Param{{Name: "n", Type: Long}},
		Result:   Always(types.Long),
		Lower:    SQL("CASE WHEN $1 > 0 THEN 1 + ($1 - 1) // 32768 ELSE $1 // 32768 END"),
		Traits:   Safe,
		Examples: []Example{{"bitmap_bucket_number(40000)", "2"}},
	}, {
		Name:     "bitmap_bit_position",
		Doc:      "returns the position of n in its bitmap.",
		Params:   []Param{{Name: "n", Type: Long}},
		Result:   Always(types.Long),
		Lower:    SQL("CASE WHEN $1 > 0 THEN ($1 - 1) % 32768 ELSE -($1 % 32768) END"),
		Traits:   Safe,
		Examples: []Example{{"bitmap_bit_position(40000)", "7231"}},
	}, {
		Name:   "bitmap_count",
		Doc:    "returns the number of bits that are set in bitmap.",
		Params: []Param{{Name: "bitmap", Type: coerce.Class("BINARY", func(t types.Type) bool { return t == types.Binary }, nil)}},
		Result: Always(types.Long),
		Lower: Kernel(kernel.Of1(func(bitmap []byte) (n int64) {
			for _, b := range bitmap {
				n += int64(bits.OnesCount8(b))
			}
			return n
		})),
		Traits:   Safe,
		Examples: []Example{{"bitmap_count(X'0F01')", "5"}},
	}}
}

func lowerBitmapConstruct(c *Call) ducksql.Expr {
	return c.Go(kernel.Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
		positions := vector.Slice[int64](args[0].Children[0])
		return func(bitmap []byte, i int) ([]byte, error) {
			bitmap = append(bitmap, make([]byte, bitmapBytes)...)
			offset, n := args[0].List(i)
			for _, position := range positions[offset : offset+n] {
				if position < 0 || position >= bitmapBits {
					return nil, sparkerr.New("INVALID_BITMAP_POSITION", "The position %d is not from 0 to %d.", position, bitmapBits-1)
				}
				bitmap[position/8] |= 1 << (position % 8)
			}
			return bitmap, nil
		}
	}), types.Binary, lowerCollect(c, true))
}

// bitmapFold is the union of bitmaps, each with the bits of flip inverted. With all of them, it gives
// the intersection, as the complement of the union of the complements. A short bitmap ends in zeros.
func bitmapFold(name string, flip uint64) *kernel.Fold {
	unite := func(into, from []byte, flip uint64) {
		for i := 0; i < bitmapBytes; i += 8 {
			var word [8]byte
			copy(word[:], from[min(i, len(from)):])
			united := binary.LittleEndian.Uint64(into[i:]) | (binary.LittleEndian.Uint64(word[:]) ^ flip)
			binary.LittleEndian.PutUint64(into[i:], united)
		}
	}
	return &kernel.Fold{
		Name: name, Input: types.Binary, Result: types.Binary, Size: bitmapBytes,
		Add: func(states vector.States, input *vector.Vector) {
			for i := range states {
				if !input.IsNull(i) {
					unite(states.Bytes(i, bitmapBytes), input.Bytes(i), flip)
				}
			}
		},
		Merge: func(into, from vector.States) {
			for i := range into {
				unite(into.Bytes(i, bitmapBytes), from.Bytes(i, bitmapBytes), 0)
			}
		},
		Finish: func(states vector.States, out *vector.Vector, offset int) {
			result := make([]byte, bitmapBytes)
			for i := range states {
				clear(result)
				unite(result, states.Bytes(i, bitmapBytes), flip)
				out.SetBytes(offset+i, result)
			}
		},
	}
}
