package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// maxEmptyValues bounds the values of no bytes in a block, whose number its size cannot bound.
const maxEmptyValues = 1 << 22

var errShort = errors.New("a value runs past the end of its block")

// cursor reads the values of a block. After a fault, it gives zeros.
type cursor struct {
	data    []byte
	pos     int
	empties int64
	err     error
}

func (c *cursor) fail(err error) {
	c.pos = len(c.data)
	if c.err == nil {
		c.err = err
	}
}

func (c *cursor) long() int64 {
	n, size := binary.Varint(c.data[c.pos:])
	if size <= 0 {
		c.fail(errShort)
		return 0
	}
	c.pos += size
	return n
}

func (c *cursor) take(n int64) []byte {
	if n < 0 || n > int64(len(c.data)-c.pos) {
		c.fail(errShort)
		return nil
	}
	c.pos += int(n)
	return c.data[c.pos-int(n) : c.pos]
}

// bits reads a little-endian number of so many bytes.
func (c *cursor) bits(size int64) uint64 {
	var b [8]byte
	copy(b[:], c.take(size))
	return binary.LittleEndian.Uint64(b[:])
}

// choice reads a number below n, or gives -1.
func (c *cursor) choice(n int) int {
	i := c.long()
	if i < 0 || i >= int64(n) {
		c.fail(fmt.Errorf("a union or enum has no alternative %d", i))
	}
	if c.err != nil {
		return -1
	}
	return int(i)
}

// claim returns n if so many values can follow, and otherwise 0.
func (c *cursor) claim(n int64, empty bool) int {
	if n < 0 || empty && n > maxEmptyValues-c.empties || !empty && n > int64(len(c.data)-c.pos) {
		c.fail(fmt.Errorf("a block claims to have %d values, which it cannot hold", n))
		return 0
	}
	if empty {
		c.empties += n
	}
	return int(n)
}

// items returns the number of items in the next run of an array or map, which is 0 at its end.
func (c *cursor) items(list *node) int {
	n := c.long()
	if n < 0 {
		n = -n
		c.long()
	}
	return c.claim(n, list.Type == "array" && list.parts[0].empty)
}

func (c *cursor) skip(n *node, depth int) {
	if depth > 5*maxDepth {
		c.fail(fmt.Errorf("values are nested more than %d deep", 5*maxDepth))
	}
	if n.empty || c.err != nil {
		return
	}
	switch n.Type {
	case "int", "long", "enum":
		c.long()
	case "string", "bytes":
		c.take(c.long())
	case "boolean":
		c.take(1)
	case "float":
		c.take(4)
	case "double":
		c.take(8)
	case "fixed":
		c.take(int64(n.Size))
	case "union":
		if i := c.choice(len(n.parts)); i >= 0 {
			c.skip(n.parts[i], depth+1)
		}
	case "record":
		for _, field := range n.parts {
			c.skip(field, depth+1)
		}
	default:
		for count := c.items(n); count > 0; count = c.items(n) {
			for range count {
				if n.Type == "map" {
					c.take(c.long())
				}
				c.skip(n.parts[0], depth+1)
			}
		}
	}
}
