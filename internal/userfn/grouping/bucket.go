package grouping

import (
	"math/bits"
	"slices"

	"github.com/iskra-data/iskra/internal/kernel/collection"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/internal/vector"
)

// bucket is the rows of one bucket, group by group. It can be loaded again with another.
type bucket struct {
	job   *Job
	keys  keyTable
	sides []bucketSide

	hashes []uint64
	order  []int32
	buf    []byte
}

// bucketSide has the rows of group i in spans[ends[i-1]:ends[i]], or if there are no spans,
// in those rows of grouped.
type bucketSide struct {
	ends          []int32
	spans         []transform.Span
	flat, grouped *segment
	// ids has the group of each piece, or of each row of flat.
	ids    []int32
	pieces []piece
}

func newBucket(j *Job) *bucket {
	b := &bucket{job: j, sides: make([]bucketSide, len(j.Sides))}
	for i, s := range j.Sides {
		b.sides[i].flat, b.sides[i].grouped = s.newSegment(), s.newSegment()
	}
	return b
}

func (b *bucket) groups() int { return len(b.keys.rows) }

func (b *bucket) load(n int) error {
	b.keys.reset()
	for i, s := range b.job.Sides {
		if err := b.identify(&b.sides[i], s, n); err != nil {
			return err
		}
	}
	for i, s := range b.job.Sides {
		b.arrange(&b.sides[i], s)
	}
	return nil
}

// identify sets own.ids: for the pieces if each has one key, and otherwise for a copy of all rows.
func (b *bucket) identify(own *bucketSide, s *Side, n int) error {
	flat := own.flat.reset(0)
	own.pieces, own.ids = own.pieces[:0], own.ids[:0]
	inPlace := len(s.Presort) == 0
	for _, c := range s.collectors {
		inPlace = inPlace && c.spill.extents[n] == nil && !slices.ContainsFunc(c.pieces[n], func(p piece) bool { return !p.oneKey })
	}
	for _, c := range s.collectors {
		for _, e := range c.spill.extents[n] {
			if err := c.spill.read(e, flat, &b.buf); err != nil {
				return err
			}
		}
		for _, p := range c.pieces[n] {
			if inPlace {
				b.hashes = p.hash(b.hashes, int(p.from), 1)
				own.pieces, own.ids = append(own.pieces, p), append(own.ids, b.keys.find(b.hashes[0], p.key, p.from, false))
			} else {
				flat.append(p.Batch, int(p.from), int(p.n))
			}
		}
	}
	if flat.Len == 0 {
		return nil
	}
	// The hash is enough only among the keys of flat itself.
	exact := flat.hashIsExact() && b.groups() == 0
	own.ids = resized(own.ids, flat.Len)
	for from := 0; from < flat.Len; from += vector.MaxRows {
		b.hashes = flat.hash(b.hashes, from, min(vector.MaxRows, flat.Len-from))
		b.keys.findAll(own.ids[from:], b.hashes, flat.key, int32(from), exact)
	}
	return nil
}

// arrange is a counting sort by group.
func (b *bucket) arrange(own *bucketSide, s *Side) {
	next := resized(own.ends, b.groups())
	clear(next)
	for _, id := range own.ids {
		next[id]++
	}
	countsToStarts(next)
	order := resized(b.order, len(own.ids))
	for i, id := range own.ids {
		order[next[id]] = int32(i)
		next[id]++
	}
	own.ends, own.spans, b.order = next, own.spans[:0], order
	if len(own.pieces) > 0 {
		for _, i := range order {
			p := own.pieces[i]
			own.spans = append(own.spans, transform.Span{Batch: p.input, From: int(p.from), N: int(p.n)})
		}
		return
	}
	if len(s.Presort) > 0 && len(order) > 0 {
		compare, from := comparer(own.flat, s.Presort), int32(0)
		for _, end := range own.ends {
			slices.SortFunc(order[from:end], compare)
			from = end
		}
	}
	own.grouped.reset(0).take(own.flat, order)
}

// comparer orders the rows of s, and keeps those that tie in their order.
func comparer(s *segment, orders []Order) func(i, j int32) int {
	values := make([]func(i, j int) int, len(orders))
	for k, o := range orders {
		values[k] = collection.Order(s.Columns[o.Column])
	}
	return func(i, j int32) int {
		for k, o := range orders {
			order, v := values[k](int(i), int(j)), s.Columns[o.Column]
			if order == 0 {
				continue
			}
			reversed := o.Descending
			if v.IsNull(int(i)) || v.IsNull(int(j)) {
				reversed = !o.NullsFirst
			}
			if reversed {
				return -order
			}
			return order
		}
		return int(i - j)
	}
}

// cursor is the Group that one thread is at.
type cursor struct {
	transform.Group
	readers []transform.Spans
	single  []transform.Span
}

func newCursor(sides int) *cursor {
	c := &cursor{readers: make([]transform.Spans, sides), single: make([]transform.Span, sides)}
	for i := range c.readers {
		c.Inputs = append(c.Inputs, &c.readers[i])
	}
	return c
}

// point moves c to a group, and reports whether that gets a call.
func (b *bucket) point(c *cursor, id int) bool {
	zip, last := b.job.Zip, len(b.sides)-1
	for i := range b.sides {
		own, from := &b.sides[i], 0
		if id > 0 {
			from = int(own.ends[id-1])
		}
		end := int(own.ends[id])
		if from == end && (zip == plan.InnerJoin || zip == plan.LeftJoin && i == 0 || zip == plan.RightJoin && i == last) {
			return false
		}
		if len(own.spans) > 0 {
			c.readers[i] = own.spans[from:end]
		} else {
			c.single[i] = transform.Span{Batch: own.grouped.input, From: from, N: end - from}
			c.readers[i] = c.single[i : i+1]
		}
	}
	key := b.keys.rows[id]
	c.Key = transform.Span{Batch: key.batch, From: int(key.row), N: 1}
	return true
}

// keyTable numbers keys in order of arrival.
type keyTable struct {
	slots []keySlot
	shift uint
	rows  []keyRow
}

type keySlot struct {
	hash uint64
	// id is the key's number plus one.
	id int32
}

type keyRow struct {
	batch *vector.Batch
	row   int32
}

func (t *keyTable) reset() {
	t.resize(max(16, 1<<bits.Len(uint(4*len(t.rows)))))
	t.rows = t.rows[:0]
}

func (t *keyTable) resize(size int) {
	t.slots, t.shift = resized(t.slots, size), uint(64-bits.TrailingZeros(uint(size)))
	clear(t.slots)
}

// home skips the bits that all hashes of a bucket share.
func (t *keyTable) home(hash uint64) int { return int(hash << bucketBits >> (t.shift & 63)) }

func (t *keyTable) findAll(ids []int32, hashes []uint64, keys *vector.Batch, from int32, exact bool) {
	for i, hash := range hashes {
		if slot := &t.slots[t.home(hash)]; exact && slot.hash == hash && slot.id != 0 {
			ids[i] = slot.id - 1
		} else {
			ids[i] = t.find(hash, keys, from+int32(i), exact)
		}
	}
}

// find returns the number of the key in a row, which it adds if it is new. With exact, it trusts the hash.
func (t *keyTable) find(hash uint64, keys *vector.Batch, row int32, exact bool) int32 {
	at := t.home(hash)
	for ; t.slots[at].id != 0; at = (at + 1) & (len(t.slots) - 1) {
		if slot := t.slots[at]; slot.hash == hash {
			if known := &t.rows[slot.id-1]; exact || keys.Same(int(row), known.batch, int(known.row)) {
				return slot.id - 1
			}
		}
	}
	t.rows = append(t.rows, keyRow{keys, row})
	t.slots[at] = keySlot{hash, int32(len(t.rows))}
	if 3*len(t.rows) > len(t.slots) {
		t.grow()
	}
	return int32(len(t.rows) - 1)
}

func (t *keyTable) grow() {
	old := t.slots
	t.slots = nil
	t.resize(2 * len(old))
	for _, slot := range old {
		if slot.id != 0 {
			at := t.home(slot.hash)
			for t.slots[at].id != 0 {
				at = (at + 1) & (len(t.slots) - 1)
			}
			t.slots[at] = slot
		}
	}
}
