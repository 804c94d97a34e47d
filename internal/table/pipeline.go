package table

import (
	"cmp"

	"github.com/iskra-data/iskra/internal/vector"
)

// maxPipelined bounds the text and elements of a batch that is worked on beside others.
const maxPipelined = 4 << 20

// Pipeline converts several batches at once while their query goes on, and delivers the results in order.
type Pipeline[T any] struct {
	Threads int
	// Convert runs on several threads. Its result may hold an earlier one, whose buffers it can reuse.
	Convert func(b *vector.Batch, result *T) error
	// Deliver runs on one thread at a time. The batch is still valid.
	Deliver func(b *vector.Batch, result *T) error

	// running has the oldest first.
	running []*pipelined[T]
}

type pipelined[T any] struct {
	result T
	// err is the first of this batch and those before it. It is set when done is closed.
	err  error
	done chan struct{}
}

// Add starts on b. It may return the error of an earlier batch. In any case, call Wait in the end.
func (p *Pipeline[T]) Add(b *vector.Batch) error {
	task, size := &pipelined[T]{done: make(chan struct{})}, 0
	for _, column := range b.Columns {
		size += column.ContentSize(0, b.Len)
	}
	if len(p.running) > p.Threads {
		oldest := p.running[0]
		<-oldest.done
		if oldest.err != nil {
			return oldest.err
		}
		task.result, p.running = oldest.result, p.running[1:]
	}
	var before *pipelined[T]
	if len(p.running) > 0 {
		before = p.running[len(p.running)-1]
	}
	p.running = append(p.running, task)
	if b.Keep == nil || p.Threads == 1 || size > maxPipelined {
		p.run(b, task, before, func() {})
		if size > maxPipelined {
			task.result = *new(T)
		}
		return task.err
	}
	go p.run(b, task, before, b.Keep())
	return nil
}

func (p *Pipeline[T]) run(b *vector.Batch, task, before *pipelined[T], release func()) {
	defer close(task.done)
	defer release()
	task.err = Guarded(func() error { return p.Convert(b, &task.result) })
	if before != nil {
		<-before.done
		task.err = cmp.Or(before.err, task.err)
	}
	if task.err == nil {
		task.err = Guarded(func() error { return p.Deliver(b, &task.result) })
	}
}

// Wait returns the first error once every batch is done with.
func (p *Pipeline[T]) Wait() error {
	if len(p.running) == 0 {
		return nil
	}
	last := p.running[len(p.running)-1]
	<-last.done
	return last.err
}
