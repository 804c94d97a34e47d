package grouping

import (
	"math"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// Selection reads some of the rows of a side whose one key is a bigint. Those that one thread
// took in stay in their order.
type Selection struct {
	in    partReader
	parts []part
	// wants says whether to read the rows that have a key.
	wants func(key int64) bool
	// The rows of stored from row to end are what is left of the current part.
	stored   *segment
	keys     []int64
	row, end int
	picked   []int32
	out      *segment
}

func (s *Side) selection(parts []part, wants func(key int64) bool) *Selection {
	return &Selection{in: partReader{side: s}, parts: parts, wants: wants, out: s.newSegment()}
}

// RowsWithKey selects the rows that have a key.
func (s *Side) RowsWithKey(key int64) *Selection {
	v, hash := vector.New(types.Long, 1), make([]uint64, 1)
	vector.Output[int64](v)[0] = key
	v.Hash(hash, 0)
	return s.selection(s.parts(bucketOf(hash[0])), func(other int64) bool { return other == key })
}

// seek moves to the next row that is wanted, and reports whether there is one.
func (s *Selection) seek() (found bool, err error) {
	for {
		for ; s.row < s.end; s.row++ {
			if s.wants(s.keys[s.row]) {
				return true, nil
			}
		}
		if err = s.in.side.job.stopped(); err != nil || len(s.parts) == 0 {
			return false, err
		}
		if s.stored, s.row, err = s.in.load(s.parts[0]); err != nil {
			return false, err
		}
		s.keys, s.end, s.parts = vector.Slice[int64](s.stored.key.Columns[0]), s.row+s.parts[0].rows, s.parts[1:]
	}
}

// Take returns the next rows, up to limit of them unless that is 0, or nil if none is left.
// Their batches have the side's Columns, and a bounded size.
func (s *Selection) Take(limit int64) (Batches, error) {
	if found, err := s.seek(); !found {
		return nil, err
	}
	if limit == 0 {
		limit = math.MaxInt64
	}
	return func() (*vector.Batch, error) {
		err := s.fill(int(min(limit, vector.MaxRows)))
		if err != nil || s.out.Len == 0 {
			return nil, err
		}
		limit -= int64(s.out.Len)
		return s.out.input, nil
	}, nil
}

func (s *Selection) fill(rows int) error {
	for s.out.reset(0); s.out.Len < rows && s.out.Size() < segmentBytes; {
		if found, err := s.seek(); !found {
			return err
		}
		s.picked = s.picked[:0]
		for ; s.row < s.end && s.out.Len+len(s.picked) < rows; s.row++ {
			if s.wants(s.keys[s.row]) {
				s.picked = append(s.picked, int32(s.row))
			}
		}
		s.out.take(s.stored, s.picked)
	}
	return nil
}
