package grouping

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/iskra-data/iskra/internal/engine/memory"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/internal/vector"
)

// source gives one thread its next group, or nil when none is left.
type source func() (*transform.Group, error)

// dealer hands out the groups of a job that has keys, for one pass.
type dealer struct {
	*Job
	// small lists the buckets that a thread can load, and large those that DuckDB has to sort.
	small, large []int
	// zipped has the size of each bucket of a cotransform, which is loaded however large it is.
	zipped     [buckets]int64
	taken      atomic.Int64
	largeTaken atomic.Bool

	// shared is the bucket from which threads take one group at a time.
	sharing     sync.Mutex
	shared      *bucket
	next        int
	sharedClaim *memory.Claim
}

func (j *Job) newDealer() *dealer {
	d, limit := &dealer{Job: j, sharedClaim: j.newClaim()}, j.env.Memory.Rows()
	// Loading takes about four times a bucket's size, and every thread may be at it.
	most := max(limit/int64(4*j.env.Threads), min(limit/4, 8<<20))
	for n := range buckets {
		var bytes, rows int64
		for _, s := range j.Sides {
			for _, c := range s.collectors {
				bytes += c.bytes[n]
				for _, e := range c.spill.extents[n] {
					rows += int64(e.rows)
				}
				for _, p := range c.pieces[n] {
					rows += int64(p.n)
				}
			}
		}
		if len(j.Sides) > 1 {
			d.zipped[n] = bytes
		}
		if (bytes > most || rows > 1<<30) && len(j.Sides) == 1 {
			d.large = append(d.large, n)
		} else if rows > 0 {
			d.small = append(d.small, n)
		}
	}
	return d
}

// loadNext loads the next bucket that no thread has taken, and reports whether there was one.
func (d *dealer) loadNext(b *bucket, claim *memory.Claim) (bool, error) {
	if n := int(d.taken.Add(1)); n <= len(d.small) {
		if err := d.claim(claim, d.zipped[d.small[n-1]], bucketCopies); err != nil {
			return false, err
		}
		return true, b.load(d.small[n-1])
	}
	return false, nil
}

// byBucket is the source for a thread that takes a bucket at a time.
func (d *dealer) byBucket() source {
	b, c, claim, next := newBucket(d.Job), newCursor(len(d.Sides)), d.newClaim(), 0
	return d.afterLarge(func() (*transform.Group, error) {
		for {
			for next < b.groups() {
				next++
				if b.point(c, next-1) {
					return &c.Group, nil
				}
			}
			if more, err := d.loadNext(b, claim); !more || err != nil {
				return nil, err
			}
			next = 0
		}
	})
}

// byGroup is the source for a thread that takes a group at a time, so that none is idle while another has groups waiting.
func (d *dealer) byGroup() source {
	c := newCursor(len(d.Sides))
	return d.afterLarge(func() (*transform.Group, error) {
		d.sharing.Lock()
		defer d.sharing.Unlock()
		for {
			for d.shared != nil && d.next < d.shared.groups() {
				d.next++
				if d.shared.point(c, d.next-1) {
					return &c.Group, nil
				}
			}
			// Other threads may still be reading the last one.
			b := newBucket(d.Job)
			if more, err := d.loadNext(b, d.sharedClaim); !more || err != nil {
				return nil, err
			}
			d.shared, d.next = b, 0
		}
	})
}

// afterLarge has the first thread that asks go through the large buckets before it turns to rest.
func (d *dealer) afterLarge(rest source) source {
	if d.large == nil || d.largeTaken.Swap(true) {
		return rest
	}
	var sorted source
	done := false
	return func() (g *transform.Group, err error) {
		if done {
			return rest()
		}
		if sorted == nil {
			groups, err := d.sortLarge()
			if err != nil {
				return nil, err
			}
			sorted = d.claiming(groups.Next)
		}
		if g, err = sorted(); g != nil || err != nil {
			return g, err
		}
		done = true
		return rest()
	}
}

func (d *dealer) sortLarge() (*transform.Sorted, error) {
	s := d.Sides[0]
	var parts []part
	for _, n := range d.large {
		parts = append(parts, s.parts(n)...)
	}
	var orders []Order
	for _, key := range s.Keys {
		orders = append(orders, Order{Column: key})
	}
	in, out := &partReader{side: s}, s.newSegment()
	var stored *segment
	var rest transform.Span
	sorted, stop, err := d.env.Sort(d.ctx, s.Types, append(orders, s.Presort...), func() (_ *vector.Batch, err error) {
		if rest.N == 0 {
			if len(parts) == 0 {
				return nil, nil
			}
			if stored, rest.From, err = in.load(parts[0]); err != nil {
				return nil, err
			}
			rest.N, parts = parts[0].rows, parts[1:]
		}
		n := min(rest.N, vector.MaxRows)
		out.reset(0).append(stored.Batch, rest.From, n)
		rest.From, rest.N = rest.From+n, rest.N-n
		return out.Batch, nil
	})
	if err != nil {
		return nil, err
	}
	d.onClose(stop)
	return transform.NewSorted(func() (*vector.Batch, error) {
		b, err := sorted()
		if b == nil {
			return nil, err
		}
		return b.Clone(), nil
	}, s.Keys, s.Columns), nil
}

// part is rows of a bucket: a piece in memory, or else an extent of a file.
type part struct {
	extent
	piece piece
	file  *spillFile
}

// parts lists a bucket's rows, each collector's in the order in which they came.
func (s *Side) parts(n int) (parts []part) {
	for _, c := range s.collectors {
		for _, e := range c.spill.extents[n] {
			parts = append(parts, part{extent: e, file: &c.spill})
		}
		for _, p := range c.pieces[n] {
			parts = append(parts, part{extent: extent{rows: int(p.n)}, piece: p})
		}
	}
	return parts
}

// partReader reads a range of the rows of a side that has no keys.
type partReader struct {
	side  *Side
	parts []part
	// starts has the first row of each part.
	starts    []int64
	from, end int64
	// keep says that the rows of one part must outlast the reading of the next.
	keep bool

	loaded *segment
	last   part
	buf    []byte
}

// load returns the segment that has p's rows, and the first of them.
func (r *partReader) load(p part) (*segment, int, error) {
	switch {
	case p.file == nil:
		return p.piece.segment, int(p.piece.from), nil
	case p == r.last:
		return r.loaded, 0, nil
	case r.loaded == nil || r.keep:
		r.loaded = r.side.newSegment()
	}
	r.last = p
	return r.loaded, 0, p.file.read(p.extent, r.loaded.reset(0), &r.buf)
}

func (r *partReader) Next() (transform.Span, error) {
	if r.from == r.end {
		return transform.Span{}, nil
	}
	i, _ := slices.BinarySearch(r.starts, r.from+1)
	p, skipped := r.parts[i-1], int(r.from-r.starts[i-1])
	s, first, err := r.load(p)
	if err != nil {
		return transform.Span{}, err
	}
	n := min(r.end-r.from, int64(p.rows-skipped))
	r.from += n
	return transform.Span{Batch: s.input, From: first + skipped, N: int(n)}, nil
}

// ranges cuts the rows of a job that has no keys into partitions of equal size, for one pass.
type ranges struct {
	readers []partReader
	rows    []int64
	count   int64
	taken   atomic.Int64
}

func (j *Job) newRanges() *ranges {
	r := &ranges{}
	for _, s := range j.Sides {
		reader, rows := partReader{side: s, parts: s.parts(0), keep: j.Bound.Whole}, int64(0)
		for _, p := range reader.parts {
			reader.starts, rows = append(reader.starts, rows), rows+int64(p.rows)
		}
		r.readers, r.rows = append(r.readers, reader), append(r.rows, rows)
	}
	r.count = int64(j.Partitions)
	switch {
	case len(j.Sides) > 1:
		r.count = 1
	case r.count == 0:
		r.count = int64(len(r.readers[0].parts))
	case r.count < 0:
		r.count = r.rows[0]
	}
	// No partition is empty, but for the one of an empty input.
	r.count = max(1, min(r.count, r.rows[0]))
	return r
}

func (r *ranges) source() source {
	readers, g := slices.Clone(r.readers), &transform.Group{}
	for i := range readers {
		g.Inputs = append(g.Inputs, &readers[i])
	}
	return func() (*transform.Group, error) {
		n := r.taken.Add(1)
		if n > r.count {
			return nil, nil
		}
		for i, rows := range r.rows {
			start := func(n int64) int64 { return rows/r.count*n + min(n, rows%r.count) }
			readers[i].from, readers[i].end = start(n-1), start(n)
		}
		return g, nil
	}
}
