package grouping

import (
	"sync/atomic"

	"github.com/iskra-data/iskra/types"

	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/internal/vector"
)

// This file calls a function for the partitions that have no rows, as Spark does.

func (j *Job) noteFilled(numbers *vector.Vector, rows int) {
	seen := map[int32]bool{}
	for _, number := range vector.Slice[int32](numbers)[:rows] {
		if !seen[number] {
			seen[number] = true
			j.filled.Store(number, true)
		}
	}
}

// withEmptyPartitions has each source go on to the empty partitions once the others are taken.
func (j *Job) withEmptyPartitions(newSource func() source) func() source {
	var taken atomic.Int64
	return func() source {
		next := newSource()
		return func() (*transform.Group, error) {
			if g, err := next(); g != nil || err != nil {
				return g, err
			}
			for n := taken.Add(1) - 1; n < int64(j.InputPartitions); n = taken.Add(1) - 1 {
				if _, filled := j.filled.Load(int32(n)); !filled {
					key := &vector.Batch{Len: 1, Columns: []*vector.Vector{vector.New(types.Int, 1)}}
					key.Columns[0].Set(0, int32(n))
					return &transform.Group{Key: transform.Span{Batch: key, N: 1}, Inputs: []transform.Reader{new(partReader)}}, nil
				}
			}
			return nil, nil
		}
	}
}
