package worker

import (
	"cmp"
	"math"
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/internal/vector"
)

// cutter parts each key's rows of the stream by input. Only the last input's rows are passed on as
// they arrive; those before have to be held.
type cutter struct {
	*Groups
	keys *transform.Sorted
	// most, unless 0, makes a group of that many rows, or of what is left of their batch.
	most int
	err  error

	// rows reads the current key, and rest is what it has given that no input has taken.
	rows transform.Reader
	rest transform.Span
	// views has each input's columns of the batch viewed.
	views  []*vector.Batch
	viewed *vector.Batch

	group transform.Group
	// held has all the rows of each input, but only the first span of the last.
	held []transform.Spans
}

func newCutter(g *Groups, from *call, rowWise bool) *cutter {
	c := &cutter{Groups: g, held: make([]transform.Spans, len(g.Inputs)), views: make([]*vector.Batch, len(g.Inputs))}
	if g.EachRow {
		c.most = 1
	} else if rowWise && len(g.KeyAt) == 0 {
		// A function of single rows need never hold a partition.
		c.most = vector.MaxRows
	}
	for i := range len(g.Inputs) - 1 {
		c.group.Inputs = append(c.group.Inputs, &c.held[i])
	}
	c.group.Inputs = append(c.group.Inputs, c)
	all := make([]int, len(g.Stream.Fields))
	for i := range all {
		all[i] = i
	}
	c.keys = transform.NewSorted(from.batches(g.Stream.Struct), g.KeyAt, all)
	return c
}

// take returns the key's next rows if they are input's, and otherwise none. It skips those that are nobody's.
func (c *cutter) take(input int) transform.Span {
	for c.err == nil {
		if c.rest.N == 0 {
			c.rest, c.err = c.rows.Next()
			if c.rest.N == 0 {
				break
			}
		}
		if c.viewed != c.rest.Batch {
			c.viewed = c.rest.Batch
			for i, at := range c.ColumnsAt {
				c.views[i] = transform.Pick(c.viewed, at)
			}
		}
		owner, rows := int32(0), transform.Span{Batch: c.views[input], From: c.rest.From, N: min(c.rest.N, cmp.Or(c.most, math.MaxInt))}
		if len(c.Inputs) > 1 || c.Single {
			owners := vector.Slice[int32](c.viewed.Columns[c.InputAt])[rows.From:][:rows.N]
			owner = owners[0]
			if int(owner) > input {
				break
			} else if end := slices.IndexFunc(owners, func(other int32) bool { return other != owner }); end >= 0 {
				rows.N = end
			}
		}
		c.rest.From, c.rest.N = rows.From+rows.N, c.rest.N-rows.N
		if owner >= 0 {
			return rows
		}
	}
	return transform.Span{}
}

// Next makes c the reader of the last input's rows.
func (c *cutter) Next() (transform.Span, error) {
	last := len(c.held) - 1
	rows, _ := c.held[last].Next()
	if rows.N == 0 && c.most == 0 {
		rows = c.take(last)
	}
	return rows, c.err
}

// nextGroup returns the next group that gets a call, or nil.
func (c *cutter) nextGroup() (*transform.Group, error) {
	for last := len(c.held) - 1; ; {
		if (c.rows == nil || c.most == 0) && !c.nextKey() {
			return nil, c.err
		}
		for i := range c.held {
			c.held[i] = nil
			for rows := c.take(i); rows.N > 0; rows = c.take(i) {
				c.held[i] = append(c.held[i], rows)
				if i == last {
					break
				}
			}
		}
		if c.err != nil || c.most > 0 && c.held[last] == nil {
			return nil, c.err
		} else if last == 0 || c.zips() {
			return &c.group, nil
		}
	}
}

func (c *cutter) nextKey() bool {
	var g *transform.Group
	g, c.err = c.keys.Next()
	switch {
	case g != nil:
		c.rows, c.rest = g.Inputs[0], (transform.Span{})
		if len(c.KeyAt) > 0 {
			c.group.Key = g.Key
		}
	case c.Single && c.rows == nil:
		c.rows = &transform.Spans{}
	default:
		return false
	}
	return true
}

func (c *cutter) zips() bool {
	lacks := func(rows transform.Spans) bool { return rows == nil }
	switch c.Zip {
	case plan.InnerJoin:
		return !slices.ContainsFunc(c.held, lacks)
	case plan.LeftJoin:
		return !lacks(c.held[0])
	case plan.RightJoin:
		return !lacks(c.held[len(c.held)-1])
	default:
		return true
	}
}
