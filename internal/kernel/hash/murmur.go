package hash

import (
	"encoding/binary"
	"math/bits"
)

// Murmur3 is Spark's variant of 32-bit MurmurHash3. Only the low half of a seed or result counts.
type Murmur3 struct{}

func murmurMix(h, k uint32) uint32 {
	h ^= bits.RotateLeft32(k*0xcc9e2d51, 15) * 0x1b873593
	return bits.RotateLeft32(h, 13)*5 + 0xe6546b64
}

func murmurFinish(h uint32, length int) uint64 {
	h ^= uint32(length)
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return uint64(h ^ h>>16)
}

// Int hashes four bytes.
func (Murmur3) Int(seed uint64, n uint32) uint64 { return murmurFinish(murmurMix(uint32(seed), n), 4) }

// Long hashes eight bytes.
func (Murmur3) Long(seed, n uint64) uint64 {
	return murmurFinish(murmurMix(murmurMix(uint32(seed), uint32(n)), uint32(n>>32)), 8)
}

// Bytes differs from the standard in its tail: each byte past a multiple of four is a signed block of its own.
func (Murmur3) Bytes(seed uint64, b []byte) uint64 {
	h, length := uint32(seed), len(b)
	for ; len(b) >= 4; b = b[4:] {
		h = murmurMix(h, binary.LittleEndian.Uint32(b))
	}
	for _, c := range b {
		h = murmurMix(h, uint32(int8(c)))
	}
	return murmurFinish(h, length)
}
