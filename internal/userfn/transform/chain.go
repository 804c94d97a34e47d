package transform

import (
	"slices"

	"github.com/iskra-data/iskra/internal/vector"
)

// Chain is spans, one after the other, as Rows. It suits a function that is Whole.
type Chain struct {
	Spans []Span
	ends  []int
}

// Reset empties c.
func (c *Chain) Reset() { c.Spans, c.ends = c.Spans[:0], c.ends[:0] }

// Add appends a span that has rows.
func (c *Chain) Add(s Span) { c.Spans, c.ends = append(c.Spans, s), append(c.ends, c.Len()+s.N) }

// Load makes c all that r gives.
func (c *Chain) Load(r Reader) error {
	for c.Reset(); ; {
		s, err := r.Next()
		if s.N == 0 || err != nil {
			return err
		}
		c.Add(s)
	}
}

// Len returns the number of rows.
func (c *Chain) Len() int {
	if len(c.ends) == 0 {
		return 0
	}
	return c.ends[len(c.ends)-1]
}

// Write copies rows of each column.
func (c *Chain) Write(out []*vector.Vector, at, from, n int) error {
	for i, v := range out {
		if v != nil {
			c.Copy(v, at, i, from, n)
		}
	}
	return nil
}

// Copy copies n rows of one column, from row from on, to the rows of v from at on.
func (c *Chain) Copy(v *vector.Vector, at, column, from, n int) {
	for i, _ := slices.BinarySearch(c.ends, from+1); n > 0; i++ {
		s, left := c.Spans[i], c.ends[i]-from
		count := min(n, left)
		v.Copy(at, s.Batch.Columns[column], s.From+s.N-left, count)
		at, from, n = at+count, from+count, n-count
	}
}
