package memory

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/iskra-data/iskra/internal/vector"
)

// Queue passes batches between goroutines. It is full at a number of batches or of bytes, but always has room for one.
type Queue struct {
	batches chan queued
	bytes   int64
	room    *semaphore.Weighted
}

type queued struct {
	batch *vector.Batch
	bytes int64
}

// NewQueue returns an empty Queue.
func NewQueue(batches int, bytes int64) *Queue {
	return &Queue{make(chan queued, batches), bytes, semaphore.NewWeighted(bytes)}
}

// Send waits for room for b, which is in Go memory.
func (q *Queue) Send(ctx context.Context, b *vector.Batch) error {
	bytes := min(b.Size(), q.bytes)
	if q.room.Acquire(ctx, bytes) == nil {
		select {
		case q.batches <- queued{b, bytes}:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

// Receive returns nil once ctx has ended, or the queue is closed and empty.
func (q *Queue) Receive(ctx context.Context) *vector.Batch {
	if ctx.Err() != nil {
		return nil
	}
	select {
	case next := <-q.batches:
		q.room.Release(next.bytes)
		return next.batch
	case <-ctx.Done():
		return nil
	}
}

// Close says that nothing more will be sent.
func (q *Queue) Close() { close(q.batches) }
