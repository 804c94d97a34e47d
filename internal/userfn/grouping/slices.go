package grouping

import (
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// This file runs an aggregation that DuckDB cannot spill on one slice of its groups after the other.

// cells is how many parts a bucket that is too large for a slice can be cut into.
const cells = 4096

// slice is the rows of some buckets whose cells are in a range. It has all the rows of its groups.
type slice struct {
	parts    []part
	from, to int
}

// slicer is one pass over the slices of a job.
type slicer struct {
	*Side
	query   ducksql.Query
	columns []types.Type
	// bucket is the first that is in no slice yet, and pending has the slices that are yet to run.
	bucket  int
	pending []slice
	results Batches
	stop    func()
}

// ScanSlices returns the results of query, which have the given columns, on each slice of the rows of j.
// The job has one side, whose one key is a bigint: the hash of a row's group. The query's scan gets
// the side's Columns, and the rows that one thread took in stay in their order.
func (j *Job) ScanSlices(query ducksql.Query, columns []types.Type) ducksql.ScanReader {
	s := &slicer{Side: j.Sides[0], query: query, columns: columns}
	j.onClose(s.endQuery)
	return s.read
}

func (s *slicer) endQuery() {
	if s.results != nil {
		s.stop()
		s.results = nil
	}
}

func (s *slicer) read(out []*vector.Vector) (int, error) {
	for {
		if s.results != nil {
			b, err := s.results()
			if err != nil {
				return 0, err
			} else if b != nil {
				return b.Len, transform.Span{Batch: b}.Write(out, 0, 0, b.Len)
			}
			s.endQuery()
		}
		if len(s.pending) == 0 {
			if err := s.plan(); err != nil || len(s.pending) == 0 {
				return 0, err
			}
		}
		next := s.pending[0]
		s.pending = s.pending[1:]
		rows, err := s.selection(next.parts, next.has).Take(0)
		if rows != nil {
			s.results, s.stop, err = s.job.env.Query(s.job.ctx, s.query, s.columns, rows)
		}
		if err != nil {
			return 0, err
		}
	}
}

// plan makes a slice of as many of the next buckets as fit in one, or several slices of a large bucket.
func (s *slicer) plan() error {
	next, room := slice{to: cells}, s.job.env.Memory.Slice()
	for ; s.bucket < buckets && room >= 0; s.bucket++ {
		for _, c := range s.collectors {
			room -= c.bytes[s.bucket]
		}
		if room < 0 && next.parts != nil {
			s.pending = []slice{next}
			return nil
		}
		next.parts = append(next.parts, s.parts(s.bucket)...)
	}
	if room < 0 {
		return s.split(next.parts)
	} else if next.parts != nil {
		s.pending = []slice{next}
	}
	return nil
}

// split measures the cells of a bucket, so that large groups which share it need not fit together.
func (s *slicer) split(parts []part) error {
	var sizes [cells]int64
	for all := s.selection(parts, slice{to: cells}.has); ; all.row++ {
		if found, err := all.seek(); err != nil {
			return err
		} else if !found {
			break
		}
		for _, column := range all.stored.Columns {
			sizes[cellOf(all.keys[all.row])] += int64(column.RowsSize(all.row, 1))
		}
	}
	from, bytes := 0, int64(0)
	for cell, size := range sizes {
		if bytes > 0 && size > 0 && bytes+size > s.job.env.Memory.Slice() {
			s.pending, from, bytes = append(s.pending, slice{parts, from, cell}), cell, 0
		}
		bytes += size
	}
	s.pending = append(s.pending, slice{parts, from, cells})
	return nil
}

func cellOf(key int64) int { return int(uint64(key) % cells) }

func (s slice) has(key int64) bool { return s.from <= cellOf(key) && cellOf(key) < s.to }
