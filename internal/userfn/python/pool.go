// Package python runs Python functions in a pool of worker processes, over Arrow.
//
// A pickled function from PySpark goes in, and a plan.Function or a transform.Func comes out, so
// it runs as a Go function does. A thread of the engine borrows a worker for one call. A worker
// that dies, or whose query is cancelled, is killed and never used again.
package python

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/tempdir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Options says how to start workers.
type Options struct {
	// Executable is the Python to run. The default is $PYSPARK_PYTHON, or else python3.
	Executable string
	// FollowClient lets the shim's clients replace that with their own Python, folder and module path.
	FollowClient bool
	// Output gets what functions print. The default is standard error.
	Output io.Writer
}

// Pool holds the workers of one session. It starts none until it has a function.
type Pool struct {
	options  Options
	lastTask atomic.Uint64
	declared sync.Map // see intern
	// uncollected counts the bytes of files since removeWith last ran the collector.
	uncollected atomic.Int64

	mu     sync.Mutex
	all    []*worker
	idle   []*worker
	closed bool
	// temp is nil until the pool has a file to keep.
	temp *tempdir.Dir
	// files is the folder of the session's artifacts, if it has any. Modules are imported from it and from archives.
	files    string
	archives []string
}

var errClosed = sparkerr.New("INVALID_HANDLE.SESSION_CLOSED", "The session is closed.")

// NewPool returns an empty pool.
func NewPool(options Options) *Pool {
	options.Executable = cmp.Or(options.Executable, os.Getenv("PYSPARK_PYTHON"), "python3")
	if options.Output == nil {
		options.Output = os.Stderr
	}
	return &Pool{options: options}
}

// Exception is what a Python function raised. The queries that it fails have it among their causes.
type Exception struct{ Traceback string }

func (e *Exception) Error() string { return strings.TrimSpace(e.Traceback) }

// Close ends the workers, which fails any query that is using one.
func (p *Pool) Close() error {
	p.mu.Lock()
	all, temp := p.all, p.temp
	p.all, p.idle, p.temp, p.closed = nil, nil, nil, true
	p.mu.Unlock()
	for _, w := range all {
		w.kill()
	}
	if temp == nil {
		return nil
	}
	return temp.Remove()
}

// program is a function, and what it takes to run it.
type program struct {
	// module is the one in the worker that loads the code.
	module string
	// code is nil if it is in codeFile.
	code     []byte
	codeFile string
	version  string
	imports  []string
	client   atomic.Pointer[client]
}

// warm starts a first worker, which imports its modules while the query is being planned.
func (p *Pool) warm(f *program) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.all) == 0 && !p.closed {
		// If it cannot start, neither can the one that the first call asks for.
		if w, err := p.start(f); err == nil {
			p.idle = append(p.idle, w)
		}
	}
}

func (p *Pool) executable(f *program) string {
	if c := f.client.Load(); c != nil {
		return c.Executable
	}
	return p.options.Executable
}

func (p *Pool) start(f *program) (*worker, error) {
	w, err := startWorker(p.executable(f), f.client.Load().environ(), p.options.Output, f.imports)
	if err == nil {
		p.all = append(slices.DeleteFunc(p.all, func(w *worker) bool { return !w.alive() }), w)
	}
	return w, err
}

func (p *Pool) borrow(f *program) (*worker, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errClosed
	}
	p.idle = slices.DeleteFunc(p.idle, func(w *worker) bool { return !w.alive() })
	for i, w := range slices.Backward(p.idle) {
		if w.executable == p.executable(f) {
			p.idle = slices.Delete(p.idle, i, i+1)
			return w, nil
		}
	}
	return p.start(f)
}

func (p *Pool) giveBack(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w.alive() && !p.closed {
		p.idle = append(p.idle, w)
		w.closeEnded()
	}
}

// sweep frees what idle workers hold for queries that have ended.
func (p *Pool) sweep() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.idle {
		w.closeEnded()
	}
}

func (w *worker) closeEnded() {
	for t := range w.tasks {
		if t.ctx.Err() != nil {
			delete(w.tasks, t)
			// A dead worker is dropped when it is next looked at.
			_ = w.send(tagClose, t.id)
		}
	}
}

// task is one use of a function in one query. Each worker that runs it loads it once.
type task struct {
	*program
	pool *Pool
	id   uint64
	spec []byte
	ctx  context.Context
	fail context.CancelCauseFunc
}

// spec tells a worker how to call a function.
type spec struct {
	Module string `json:"module"`
	// Kind is PySpark's eval type.
	Kind int32 `json:"kind"`
	// Shape says what a call carries: "batch", "lists" of rows, a "group", the partition's number for a "stream",
	// a table function's arguments to "describe", or nothing for a "hint".
	Shape string `json:"shape"`
	// Inputs and Result are Arrow schemas.
	Inputs [][]byte `json:"inputs"`
	Result []byte   `json:"result"`
	Names  []string `json:"names"`
	Keys   int      `json:"keys"`
	Params string   `json:"params"`
	// Watch asks whether the function draws random numbers.
	Watch    bool              `json:"watch"`
	Conf     map[string]string `json:"conf"`
	Client   *client           `json:"client"`
	Files    string            `json:"files"`
	Archives []string          `json:"archives"`
}

func (p *Pool) newTask(ctx context.Context, f *program, s spec) *task {
	s.Module, s.Client, s.Conf = f.module, f.client.Load(), workerSettings(conf.FromContext(ctx))
	p.mu.Lock()
	s.Files, s.Archives = p.files, p.archives
	p.mu.Unlock()
	t := &task{program: f, pool: p, id: p.lastTask.Add(1)}
	t.spec, _ = json.Marshal(s) // nothing in it can fail
	t.ctx, t.fail = context.WithCancelCause(ctx)
	context.AfterFunc(t.ctx, p.sweep)
	return t
}

func workerSettings(q *conf.Query) map[string]string {
	settings := map[string]string{conf.TimeZone.Key: q.Zone.String()}
	for key, value := range q.Values {
		if strings.HasPrefix(key, "spark.sql.execution.") || strings.HasPrefix(key, "spark.sql.legacy.execution.") {
			settings[key] = value
		}
	}
	return settings
}

// call runs x on any worker. A failure also stops the task's other calls, which the query would wait for.
func (t *task) call(x *exchange) error {
	if t.ctx.Err() != nil {
		return context.Cause(t.ctx)
	}
	w, err := t.pool.borrow(t.program)
	if err != nil {
		return err
	}
	defer t.pool.giveBack(w)
	if err = w.call(t.ctx, t, x); errors.As(err, new(*Exception)) || err != nil && x.pull == nil {
		t.fail(err)
	}
	return err
}

// ask makes one call, whose answer is a string.
func (p *Pool) ask(ctx context.Context, f *program, s spec, input ...[]byte) (answer string, err error) {
	t := p.newTask(ctx, f, s)
	defer t.fail(nil)
	err = t.call(&exchange{input: input, output: func(stream []byte) error {
		batches, err := decode(types.StructOf(types.Field{Type: types.String}), stream)
		for _, b := range batches {
			answer = b.Columns[0].String(0)
		}
		return err
	}})
	return answer, err
}
