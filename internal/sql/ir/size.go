package ir

import (
	"context"
	"math"
)

// SmallRows is the most rows of an input that counts as small.
const SmallRows = 100_000

// bytesPerRow stands in for a count where a table knows only the size of its files.
const bytesPerRow = float64(32<<20) / SmallRows

// Sizes estimates how many rows the inputs of a query have. It must not outlive a change to the tree.
type Sizes struct {
	ctx   context.Context
	known map[Rel]int64
}

// NewSizes returns a Sizes that asks tables under ctx.
func NewSizes(ctx context.Context) *Sizes { return &Sizes{ctx, map[Rel]int64{}} }

// Largest returns the rows of the largest table that rel reads, or Unbounded if that is not known.
func (s *Sizes) Largest(rel Rel) int64 {
	rows, known := s.known[rel]
	if known {
		return rows
	}
	s.known[rel] = 0 // for a recursive CTE, which reads itself
	switch r := rel.(type) {
	case *Scan:
		stats := r.Table.Stats(s.ctx, nil)
		if rows = stats.Rows; rows < 0 && stats.Bytes < 0 {
			rows = Unbounded
		} else if rows < 0 {
			rows = int64(math.Ceil(float64(stats.Bytes) / bytesPerRow))
		}
	case *Local:
		rows = r.rows()
	case *Range:
		rows = int64(min(r.Rows(), Unbounded))
	case *Use:
		rows = s.Largest(r.Shared.Body)
	case *Cached:
		rows = s.Largest(r.Input)
	default:
		for _, input := range Slots(rel) {
			rows = max(rows, s.Largest(*input))
		}
	}
	s.known[rel] = rows
	return rows
}

// IsCounted reports whether rel only filters and extends a table that knows its number of rows, as a columnar one does.
func (s *Sizes) IsCounted(rel Rel) bool {
	switch r := rel.(type) {
	case *Scan:
		return r.Table.Stats(s.ctx, nil).Rows >= 0
	case *Use:
		return r.Shared.Recursion == nil && s.IsCounted(r.Shared.Body)
	case *Extend, *Filter:
		return s.IsCounted(*Slots(r)[0])
	default:
		return false
	}
}
