package grouping

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

const (
	// With 512 buckets, one of 10M rows fits a core's cache, and a segment's share of it is still worth a copy.
	bucketBits = 9
	buckets    = 1 << bucketBits
	// A segment ends at whichever of these comes first.
	segmentRows  = 128 << 10
	segmentBytes = 4 << 20
	// Runs of equal keys that are this long on average stay where they are.
	longRun = 64
)

func bucketOf(hash uint64) int { return int(hash >> (64 - bucketBits)) }

// segment is stored rows of a side.
type segment struct {
	*vector.Batch
	// input and key are the views that the function gets.
	input, key *vector.Batch
}

// pools has the spare batches for each list of types. Memory that is new to the process costs more to touch than to fill.
var pools = struct {
	sync.Mutex
	byTypes map[string]*sync.Pool
}{byTypes: map[string]*sync.Pool{}}

// maxPools bounds pools in a program whose types, with their field names, keep changing.
const maxPools = 64

func segmentPool(columns []types.Type) *sync.Pool {
	key := fmt.Sprint(columns)
	pools.Lock()
	defer pools.Unlock()
	if pools.byTypes[key] == nil {
		if len(pools.byTypes) == maxPools {
			clear(pools.byTypes)
		}
		pools.byTypes[key] = &sync.Pool{}
	}
	return pools.byTypes[key]
}

// newSegment returns a segment with no rows.
func (s *Side) newSegment() *segment {
	b := &vector.Batch{}
	for _, t := range s.Types {
		b.Columns = append(b.Columns, vector.Shape(t))
	}
	return s.view(b)
}

func (s *Side) view(b *vector.Batch) *segment {
	return &segment{b, transform.Pick(b, s.Columns), transform.Pick(b, s.Keys)}
}

// spareSegment is newSegment for one that goes back to the pool.
func (s *Side) spareSegment() *segment {
	if b, ok := s.pool.Get().(*vector.Batch); ok {
		return s.view(b).reset(0)
	}
	return s.newSegment()
}

// reset makes room for n rows, all of which must then be written.
func (s *segment) reset(n int) *segment {
	for _, v := range s.Columns {
		v.Reset(n)
	}
	s.Len, s.input.Len, s.key.Len = n, n, n
	return s
}

// extend adds n rows, and returns the first.
func (s *segment) extend(n int) int {
	for _, v := range s.Columns {
		v.Extend(n)
	}
	s.Len += n
	s.input.Len, s.key.Len = s.Len, s.Len
	return s.Len - n
}

func (s *segment) append(b *vector.Batch, from, n int) {
	at := s.extend(n)
	for i, v := range s.Columns {
		v.Copy(at, b.Columns[i], from, n)
	}
}

// take appends the given rows of src.
func (s *segment) take(src *segment, rows []int32) {
	at := s.extend(len(rows))
	for i, v := range s.Columns {
		vector.Take(v, at, src.Columns[i], rows)
	}
}

// hash returns the hashes of the keys of n rows, in buf if that has room.
func (s *segment) hash(buf []uint64, from, n int) []uint64 {
	buf = resized(buf, n)
	clear(buf)
	for _, key := range s.key.Columns {
		key.Hash(buf, from)
	}
	return buf
}

// hashIsExact reports whether two keys with one hash are sure to be equal.
func (s *segment) hashIsExact() bool {
	return len(s.key.Columns) == 1 && s.key.Columns[0].HashIsExact()
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// piece is rows of a segment that belong to one bucket.
type piece struct {
	*segment
	from, n int32
	// oneKey says that all the rows have the same key.
	oneKey bool
}

// collector holds the rows that one thread has taken in. Without keys, they are all in bucket 0, in order.
type collector struct {
	*Side
	busy atomic.Bool
	rows int64
	// open takes the next rows.
	open *segment

	held      []*segment
	heldBytes int64
	pieces    [buckets][]piece
	// bytes estimates each bucket's size, in memory and in the file.
	bytes [buckets]int64
	spill spillFile

	hashes []uint64
	order  []int32
}

// add takes in n rows of b. It halves a batch of wide rows, so that segments keep to their size.
func (c *collector) add(b *vector.Batch, from, n int) error {
	bytes := 0
	for _, v := range b.Columns {
		bytes += v.ContentSize(from, n)
	}
	if bytes > segmentBytes && n > 1 {
		if err := c.add(b, from, n/2); err != nil {
			return err
		}
		return c.add(b, from+n/2, n-n/2)
	}
	if c.open == nil {
		c.open = c.spareSegment()
	}
	if c.open.Len > 0 && (c.open.Len+n > segmentRows || c.open.Size() >= segmentBytes) {
		if err := c.flush(); err != nil {
			return err
		}
		return c.add(b, from, n)
	}
	if c.open.Len == 0 && c.rows >= segmentRows && len(c.held) > 0 {
		// The input is large, so spare the copies of growing bit by bit.
		c.open.reset(c.held[len(c.held)-1].Len).reset(0)
	}
	c.open.append(b, from, n)
	c.rows += int64(n)
	return nil
}

// flush deals the open segment's rows to the buckets.
func (c *collector) flush() error {
	s := c.open
	if s == nil || s.Len == 0 {
		return nil
	}
	c.open = nil
	size := s.Size()
	keep := func(bucket int, p piece) {
		c.pieces[bucket] = append(c.pieces[bucket], p)
		c.bytes[bucket] += size * int64(p.n) / int64(s.Len)
	}
	if len(c.Keys) == 0 {
		keep(0, piece{segment: s, n: int32(s.Len)})
	} else {
		c.hashes = s.hash(c.hashes, 0, s.Len)
		if c.findRuns(s) {
			from := int32(0)
			for _, end := range c.order {
				keep(bucketOf(c.hashes[from]), piece{s, from, end - from, true})
				from = end
			}
		} else {
			ends := c.orderByBucket()
			c.open, s = s, c.spareSegment()
			s.reset(0).take(c.open, c.order)
			c.open.reset(0)
			from := int32(0)
			for bucket, end := range ends {
				if end > from {
					keep(bucket, piece{s, from, end - from, false})
				}
				from = end
			}
		}
	}
	c.held, c.heldBytes = append(c.held, s), c.heldBytes+size
	if c.job.env.Memory.Hold(size) {
		return nil
	}
	return c.spillHeld()
}

func (c *collector) spillHeld() error {
	if len(c.held) == 0 {
		return nil
	}
	defer c.release()
	return c.spill.write(c.job.ctx, c.job.env.TempDir, &c.pieces, len(c.Keys) == 0)
}

// findRuns reports whether s has few runs of equal keys, and if so leaves their ends in c.order.
func (c *collector) findRuns(s *segment) bool {
	ends, exact, last := c.order[:0], s.hashIsExact(), c.hashes[0]
	for i, h := range c.hashes {
		if h != last || !exact && i > 0 && !s.key.Same(i-1, s.key, i) {
			ends, last = append(ends, int32(i)), h
			if len(ends) > s.Len/longRun {
				return false
			}
		}
	}
	c.order = append(ends, int32(s.Len))
	return true
}

// orderByBucket leaves the rows in c.order, bucket by bucket, and returns where each bucket ends.
func (c *collector) orderByBucket() (next [buckets]int32) {
	for _, h := range c.hashes {
		next[bucketOf(h)]++
	}
	countsToStarts(next[:])
	order := resized(c.order, len(c.hashes))
	for i, h := range c.hashes {
		at := &next[bucketOf(h)]
		order[*at] = int32(i)
		*at++
	}
	c.order = order
	return next
}

func countsToStarts(counts []int32) {
	var start int32
	for i, n := range counts {
		counts[i], start = start, start+n
	}
}

// release gives up the rows in memory.
func (c *collector) release() {
	for _, s := range c.held {
		c.pool.Put(s.Batch)
	}
	for i := range c.pieces {
		clear(c.pieces[i])
		c.pieces[i] = c.pieces[i][:0]
	}
	c.job.env.Memory.Hold(-c.heldBytes)
	c.held, c.heldBytes = nil, 0
}

func (c *collector) close() {
	if c.open != nil {
		c.held = append(c.held, c.open)
	}
	c.release()
	c.spill.close()
}
