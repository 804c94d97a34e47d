package worker

import (
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/transform"
	"github.com/iskra-data/iskra/internal/vector"
)

// piece is adjacent rows of one batch that have one key and one input.
type piece struct {
	rows, key transform.Span
	input     int
	// starts is set for the first piece of a group.
	starts bool
}

// cutter cuts the stream into groups. Only the last input's rows are passed on as they arrive; those before have to be held.
type cutter struct {
	*Groups
	call *call
	// eachBatch makes each batch a group, so that a function of single rows never holds a partition.
	eachBatch bool
	pieces    []piece
	lastKey   transform.Span
	ended     bool
	err       error

	group transform.Group
	held  []transform.Spans
}

// peek returns the next piece, or nil at the end.
func (c *cutter) peek() *piece {
	for len(c.pieces) == 0 && !c.ended {
		schema, batches, err := c.call.receive(c.Stream.Struct)
		c.ended, c.err = schema == nil || err != nil, err
		for _, b := range batches {
			c.cut(b)
		}
	}
	if len(c.pieces) == 0 {
		return nil
	}
	return &c.pieces[0]
}

func (c *cutter) cut(b *vector.Batch) {
	keys, inputs := transform.Pick(b, c.KeyAt), make([]*vector.Batch, len(c.Inputs))
	for i, at := range c.ColumnsAt {
		inputs[i] = transform.Pick(b, at)
	}
	var inputOf []int32
	if len(inputs) > 1 || c.Single {
		inputOf = vector.Slice[int32](b.Columns[c.InputAt])
	}
	for row, previous := 0, -1; row < b.Len; row++ {
		input := 0
		if inputOf != nil {
			input = int(inputOf[row])
		}
		follows := input == previous
		if previous = input; input < 0 {
			continue
		}
		starts := c.lastKey.Batch == nil || c.EachRow || c.eachBatch && row == 0 || !keys.Same(row, c.lastKey.Batch, c.lastKey.From)
		if starts || !follows {
			c.lastKey = transform.Span{Batch: keys, From: row, N: 1}
			c.pieces = append(c.pieces, piece{transform.Span{Batch: inputs[input], From: row}, c.lastKey, input, starts})
		}
		c.pieces[len(c.pieces)-1].rows.N++
	}
}

// Next makes c the reader of the last input's rows.
func (c *cutter) Next() (transform.Span, error) {
	p := c.peek()
	if p == nil || p.starts {
		return transform.Span{}, c.err
	}
	c.pieces = c.pieces[1:]
	return p.rows, nil
}

// nextGroup returns the next group that gets a call, or nil.
func (c *cutter) nextGroup() (*transform.Group, error) {
	last, first := len(c.Inputs)-1, c.group.Inputs == nil
	if first {
		c.held = make([]transform.Spans, last)
		for i := range c.held {
			c.group.Inputs = append(c.group.Inputs, &c.held[i])
		}
		c.group.Inputs = append(c.group.Inputs, c)
	}
	for {
		p := c.peek()
		for ; p != nil && !p.starts; p = c.peek() {
			c.pieces = c.pieces[1:]
		}
		if p == nil && first && c.Single {
			return &c.group, c.err
		} else if p == nil {
			return nil, c.err
		}
		if p.starts = false; len(c.KeyAt) > 0 {
			c.group.Key = p.key
		}
		clear(c.held)
		for ; p != nil && !p.starts && p.input < last; p = c.peek() {
			c.held[p.input] = append(c.held[p.input], p.rows)
			c.pieces = c.pieces[1:]
		}
		if c.err != nil || last == 0 || c.zips(p != nil && !p.starts) {
			return &c.group, c.err
		}
	}
}

func (c *cutter) zips(onLast bool) bool {
	switch c.Zip {
	case plan.InnerJoin:
		return onLast && !slices.ContainsFunc(c.held, func(rows transform.Spans) bool { return len(rows) == 0 })
	case plan.LeftJoin:
		return len(c.held[0]) > 0
	case plan.RightJoin:
		return onLast
	default:
		return true
	}
}
