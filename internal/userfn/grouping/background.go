package grouping

import (
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/iskra-data/iskra/internal/engine/memory"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/userfn/guard"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
)

// maxWorkers is the most calls that run at once.
const maxWorkers = 1024

// relay runs the function on goroutines, and passes its output to DuckDB in batches. That costs a
// copy, but a function can stream, and how many calls run at once does not depend on DuckDB.
type relay struct {
	*Job
	// queues has one queue for all the output, or where order counts, one for each partition.
	queues chan *memory.Queue
	shared *memory.Queue
	// queueBytes is the room in a partition's queue.
	queueBytes int64
	taking     sync.Mutex
	running    atomic.Int64
	spare      sync.Pool
}

// queueLength lets a partition of the usual size finish while DuckDB reads an earlier one.
const queueLength = segmentRows/vector.MaxRows + 1

func (j *Job) inBackground(newSource func() source, workers int, pass ducksql.ScanPass) ducksql.ScanReaders {
	r := &relay{Job: j, queues: make(chan *memory.Queue, workers), queueBytes: pass.Buffer / int64(workers)}
	if !pass.Ordered {
		r.shared = memory.NewQueue(queueLength, pass.Buffer)
	}
	r.running.Store(int64(workers))
	for range workers {
		w := &worker{caller: j.newCaller(), relay: r, queue: r.shared}
		next := newSource()
		j.workers.Go(func() { w.run(next) })
	}
	return r.reader
}

func (r *relay) reader() ducksql.ScanReader {
	queue := r.shared
	return func(out []*vector.Vector) (int, error) {
		for {
			if queue == nil {
				queue = r.nextQueue()
				if queue == nil {
					return 0, r.stopped()
				}
			}
			if b := queue.Receive(r.ctx); b != nil {
				defer r.spare.Put(b)
				return b.Len, transform.Span{Batch: b}.Write(out, 0, 0, b.Len)
			}
			queue = nil
		}
	}
}

// nextQueue returns nil once there are no more, or the job has stopped.
func (r *relay) nextQueue() (queue *memory.Queue) {
	if r.ctx.Err() == nil {
		select {
		case queue = <-r.queues:
		case <-r.ctx.Done():
		}
	}
	return queue
}

// worker is one goroutine of a relay.
type worker struct {
	*caller
	relay *relay
	queue *memory.Queue
	// batch is the output that has not been sent.
	batch *vector.Batch
}

func (w *worker) run(next source) {
	var err error
	returned := false
	defer func() {
		if p := recover(); p != nil {
			err = sparkerr.Internal("%v\n%s", p, debug.Stack())
		} else if !returned {
			err = w.blame(guard.ErrGoexit)
		}
		// The failure has to show before the end of the output does.
		if err != nil {
			_ = w.fail(err) // the readers return it
		}
		if w.relay.running.Add(-1) == 0 {
			close(w.relay.queues)
			if w.relay.shared != nil {
				w.relay.shared.Close()
			}
		}
	}()
	err = w.work(next)
	returned = true
}

func (w *worker) work(next source) error {
	emit := w.emit
	for {
		g, err := w.take(next)
		if err != nil {
			return err
		} else if g == nil {
			return w.flush()
		}
		if err := w.call(g, emit); err != nil {
			return err
		}
		if w.relay.shared == nil {
			if err := w.flush(); err != nil {
				return err
			}
			w.queue.Close()
		}
	}
}

// take returns the next group, and where order counts, lines up a queue for it.
func (w *worker) take(next source) (*transform.Group, error) {
	if w.relay.shared != nil {
		return next()
	}
	w.relay.taking.Lock()
	defer w.relay.taking.Unlock()
	g, err := next()
	if g == nil {
		return nil, err
	}
	w.queue = memory.NewQueue(queueLength, w.relay.queueBytes)
	select {
	case w.relay.queues <- w.queue:
	case <-w.ctx.Done():
	}
	return g, w.stopped()
}

func (w *worker) emit(rows transform.Rows) error {
	for done, total := 0, rows.Len(); done < total; {
		if w.batch == nil {
			w.newBatch()
		}
		n := min(vector.MaxRows-w.batch.Len, total-done)
		for _, v := range w.batch.Columns {
			v.Extend(n)
		}
		if err := rows.Write(w.out, w.batch.Len, done, n); err != nil {
			return err
		}
		done, w.batch.Len = done+n, w.batch.Len+n
		if w.batch.Len == vector.MaxRows || w.batch.Size() >= segmentBytes {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *worker) newBatch() {
	b, ok := w.relay.spare.Get().(*vector.Batch)
	if !ok {
		b = &vector.Batch{}
		for _, i := range w.Wanted {
			b.Columns = append(b.Columns, vector.Shape(w.Bound.Schema.Fields[i].Type))
		}
	}
	for _, v := range b.Columns {
		v.Reset(0)
	}
	b.Len, w.batch = 0, b
	w.aim(b.Columns)
}

func (w *worker) flush() error {
	b := w.batch
	if b == nil {
		return nil
	}
	w.batch = nil
	return w.queue.Send(w.ctx, b)
}
