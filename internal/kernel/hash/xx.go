package hash

import (
	"encoding/binary"
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// XX64 is the standard XXH64, on little-endian numbers.
type XX64 struct{}

const (
	prime1 = 0x9E3779B185EBCA87
	prime2 = 0xC2B2AE3D27D4EB4F
	prime3 = 0x165667B19E3779F9
	prime4 = 0x85EBCA77C2B2AE63
	prime5 = 0x27D4EB2F165667C5
)

func xxFinish(h uint64) uint64 {
	h = (h ^ h>>33) * prime2
	h = (h ^ h>>29) * prime3
	return h ^ h>>32
}

// Int hashes four bytes, without setting up a digest.
func (XX64) Int(seed uint64, n uint32) uint64 {
	return xxFinish(bits.RotateLeft64((seed+prime5+4)^uint64(n)*prime1, 23)*prime2 + prime3)
}

// Long hashes eight bytes, without setting up a digest.
func (XX64) Long(seed, n uint64) uint64 {
	return xxFinish(bits.RotateLeft64((seed+prime5+8)^bits.RotateLeft64(n*prime2, 31)*prime1, 27)*prime1 + prime4)
}

// Bytes hashes b.
func (XX64) Bytes(seed uint64, b []byte) uint64 {
	if len(b) < 32 {
		return xxShort(seed, b)
	}
	var d xxhash.Digest
	d.ResetWithSeed(seed)
	_, _ = d.Write(b) // never fails
	return d.Sum64()
}

// xxShort hashes fewer bytes than one stripe, for which setting up a digest would be most of the work.
func xxShort(seed uint64, b []byte) uint64 {
	h := seed + prime5 + uint64(len(b))
	for ; len(b) >= 8; b = b[8:] {
		h = bits.RotateLeft64(h^bits.RotateLeft64(binary.LittleEndian.Uint64(b)*prime2, 31)*prime1, 27)*prime1 + prime4
	}
	if len(b) >= 4 {
		h, b = bits.RotateLeft64(h^uint64(binary.LittleEndian.Uint32(b))*prime1, 23)*prime2+prime3, b[4:]
	}
	for _, c := range b {
		h = bits.RotateLeft64(h^uint64(c)*prime5, 11) * prime1
	}
	return xxFinish(h)
}
