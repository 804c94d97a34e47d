package grouping

import (
	"github.com/iskra-data/iskra/internal/engine/memory"
	"github.com/iskra-data/iskra/internal/userfn/transform"
)

// This file accounts for the groups that have to be in memory all at once.

const (
	// smallGroup is no more than the buffers that each thread has anyway.
	smallGroup = 2 * segmentBytes
	// A whole group is held as stored rows, as the function's argument and as its result.
	groupCopies = 3
	// A loaded bucket has its rows once more, as they were before they were grouped.
	bucketCopies = groupCopies + 1
)

// newClaim returns one thread's claim, which lasts as long as the job.
func (j *Job) newClaim() *memory.Claim {
	claim := &memory.Claim{Budget: j.env.Memory}
	j.onClose(claim.Release)
	return claim
}

// claim raises c to some copies of a group's bytes.
func (j *Job) claim(c *memory.Claim, bytes, copies int64) error {
	if bytes <= smallGroup || c.Grow(bytes*copies) {
		return nil
	}
	return j.tooLarge()
}

func (j *Job) tooLarge() error {
	return j.env.Memory.Refuse("A whole group of rows", "make the groups smaller, or use a function that streams, such as udf.Stream")
}

// fitAtOnce returns how many of the equal partitions of a job with no keys fit in Go's share, or else 1.
func (j *Job) fitAtOnce(partitions int64) int {
	var bytes int64
	for _, s := range j.Sides {
		for _, c := range s.collectors {
			bytes += c.bytes[0]
		}
	}
	return int(max(1, min(j.env.Memory.Go()/(groupCopies*bytes/partitions+1), maxWorkers)))
}

// claiming has a function that is Whole claim the memory for each group as it reads it.
func (j *Job) claiming(next source) source {
	if !j.Bound.Whole {
		return next
	}
	m := &meter{Job: j, claimed: j.newClaim()}
	readers, group := make([]meteredReader, len(j.Sides)), &transform.Group{}
	for i := range readers {
		group.Inputs = append(group.Inputs, &readers[i])
	}
	return func() (*transform.Group, error) {
		g, err := next()
		if g == nil {
			return nil, err
		}
		group.Key, m.bytes = g.Key, 0
		for i, input := range g.Inputs {
			readers[i] = meteredReader{m, input}
		}
		return group, nil
	}
}

// meter counts the bytes of one thread's group.
type meter struct {
	*Job
	claimed *memory.Claim
	bytes   int64
}

type meteredReader struct {
	*meter
	input transform.Reader
}

// Next leaves the claim to the group's end, so that one which can never fit takes nothing from other queries.
func (r *meteredReader) Next() (transform.Span, error) {
	span, err := r.input.Next()
	switch {
	case err != nil:
		return span, err
	case span.N == 0:
		return span, r.claim(r.claimed, r.bytes, groupCopies)
	}
	r.bytes += span.Batch.Size() * int64(span.N) / int64(span.Batch.Len)
	if r.bytes > max(smallGroup, r.env.Memory.MostClaimed()/groupCopies) {
		return transform.Span{}, r.tooLarge()
	}
	return span, r.stopped()
}
