// Package pack turns several strings into one short key, and back.
//
// Each column has a dictionary that gives its first few thousand distinct values a code of one
// or two bytes. Any other value is written out, so memory is bounded whatever the data.
// Two keys are equal exactly if their strings are.
package pack

import (
	"encoding/binary"
	"hash/maphash"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/iskra-data/iskra/internal/vector"
)

const (
	nullCode = iota
	spelledCode
	firstCode

	endCode   = 1 << 14 // so that a code has at most two bytes
	slots     = 1 << 15
	maxLength = 256
)

// Codec packs and unpacks the rows of one query. It is safe for concurrent use.
type Codec struct {
	once    sync.Once
	seed    maphash.Seed
	columns []dictionary
}

// dictionary is an open-addressed table of codes that only grows, so that it is read without a lock.
type dictionary struct {
	slots  [slots]atomic.Uint32
	values [endCode]string
	full   atomic.Bool

	mu    sync.Mutex
	count uint32
}

// find returns the code of s, or 0 and the slot for it.
func (d *dictionary) find(s string, hash uint64) (code uint32, slot uint64) {
	for slot = hash % slots; ; slot = (slot + 1) % slots {
		code = d.slots[slot].Load()
		if code == 0 || d.values[code] == s {
			return code, slot
		}
	}
}

func (d *dictionary) code(s string, seed maphash.Seed) uint32 {
	if len(s) > maxLength {
		return spelledCode
	}
	// A miss is final only if the table was already full before the search.
	hash, full := maphash.String(seed, s), d.full.Load()
	if code, _ := d.find(s, hash); code != 0 {
		return code
	} else if full {
		return spelledCode
	}
	return d.add(s, hash)
}

func (d *dictionary) add(s string, hash uint64) uint32 {
	d.mu.Lock()
	defer d.mu.Unlock()
	code, slot := d.find(s, hash)
	if code != 0 || d.full.Load() {
		return max(code, spelledCode)
	}
	code = firstCode + d.count
	d.count++
	d.values[code] = strings.Clone(s)
	d.slots[slot].Store(code)
	d.full.Store(code == endCode-1)
	return code
}

// Pack is the kernel from string columns to their binary key.
func (c *Codec) Pack(args []*vector.Vector, out *vector.Vector) error {
	c.once.Do(func() { c.seed, c.columns = maphash.MakeSeed(), make([]dictionary, len(args)) })
	// One column at a time keeps its dictionary in the processor's cache.
	codes := make([]uint16, out.Len*len(args))
	for i, arg := range args {
		for row := range out.Len {
			if !arg.IsNull(row) {
				codes[row*len(args)+i] = uint16(c.columns[i].code(arg.String(row), c.seed))
			}
		}
	}
	var key []byte
	for row := range out.Len {
		key = key[:0]
		for i, code := range codes[row*len(args):][:len(args)] {
			key = binary.AppendUvarint(key, uint64(code))
			if code == spelledCode {
				s := args[i].String(row)
				key = append(binary.AppendUvarint(key, uint64(len(s))), s...)
			}
		}
		out.SetBytes(row, key)
	}
	return nil
}

// Unpack is the kernel from a key to a struct of its strings.
func (c *Codec) Unpack(args []*vector.Vector, out *vector.Vector) error {
	for row := range out.Len {
		key := args[0].Bytes(row)
		next := func() uint64 {
			n, size := binary.Uvarint(key)
			key = key[size:]
			return n
		}
		for i, field := range out.Children {
			switch code := next(); code {
			case nullCode:
				field.SetNull(row)
			case spelledCode:
				n := next()
				field.SetBytes(row, key[:n])
				key = key[n:]
			default:
				field.SetString(row, c.columns[i].values[code])
			}
		}
	}
	return nil
}
