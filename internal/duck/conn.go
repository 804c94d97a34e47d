//go:build cgo

package duck

import (
	"context"
	"fmt"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	c "github.com/duckdb/duckdb-go-bindings"

	"github.com/iskra-data/iskra/internal/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Conn is one query's connection. It owns that query's callbacks, errors and temporary tables.
// Its statements run one at a time.
type Conn struct {
	db     *Database
	handle c.Connection
	ctx    context.Context
	cancel context.CancelCauseFunc
	// stopped is set soon after ctx ends, for loops that cannot afford to ask that.
	stopped atomic.Bool
	// watching ends once nothing but the owner uses the handle. unwatch reports whether it has come before any interrupt.
	watching sync.WaitGroup
	unwatch  func() bool
	closing  chan struct{}
	setup    string
	// changed says that a statement may have left something behind, and unfinished that a query has not reached its end.
	changed, unfinished bool

	// batchBytes, unless it is 0, bounds the results of one call of a kernel.
	batchBytes atomic.Int64

	kernels map[*ducksql.KernelFunc]int64
	rows    *Rows
	after   []func()
	profile *Profile

	mu       sync.Mutex
	ids      []int64
	failures []error
}

// callbacks holds what SQL refers to by number: kernels, scans, and the passes and readers of scans.
var (
	callbacks    sync.Map
	lastCallback atomic.Int64
)

// Connect returns a connection whose statements stop when ctx ends.
// If progress is not nil, it is called now and then with the share of the work that is done.
// The setup statements change its settings, and cost nothing if an idle connection has run the same.
func (db *Database) Connect(ctx context.Context, progress func(float64), setup ...string) (*Conn, error) {
	if progress != nil {
		setup = append(slices.Clip(setup), "SET enable_progress_bar_print = false", "SET enable_progress_bar = true")
	}
	conn := &Conn{db: db, kernels: map[*ducksql.KernelFunc]int64{}, closing: make(chan struct{}), setup: strings.Join(setup, "; ")}
	var reused bool
	if conn.handle, reused = db.takeIdle(conn.setup); !reused && c.Connect(db.handle, &conn.handle) == c.StateError {
		return nil, &Error{Message: "cannot connect to the database"}
	}
	conn.ctx, conn.cancel = context.WithCancelCause(ctx)
	conn.watching.Add(1)
	conn.unwatch = context.AfterFunc(conn.ctx, conn.interrupt)
	if !reused && conn.setup != "" {
		if err := conn.Exec(conn.setup); err != nil {
			conn.Close()
			return nil, err
		}
		conn.changed = false
	}
	if progress != nil {
		conn.watching.Go(func() { conn.report(progress) })
	}
	return conn, nil
}

func (conn *Conn) report(progress func(float64)) {
	for tick := time.Tick(100 * time.Millisecond); conn.ctx.Err() == nil; {
		select {
		case <-tick:
			report := c.QueryProgress(conn.handle)
			percent, _, _ := c.QueryProgressTypeMembers(&report)
			progress(percent / 100)
		case <-conn.ctx.Done():
		}
	}
}

func (conn *Conn) interrupt() {
	defer conn.watching.Done()
	conn.stopped.Store(true)
	// An interrupt is lost if it comes just before a statement starts, so repeat it.
	for {
		c.Interrupt(conn.handle)
		select {
		case <-conn.closing:
			return
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// Close stops the running statement, waits for its callbacks, and frees them.
func (conn *Conn) Close() {
	clean := !conn.unfinished && conn.unwatch()
	if clean {
		conn.watching.Done()
	}
	conn.cancel(nil)
	conn.closeRows()
	close(conn.closing)
	conn.watching.Wait()
	if clean && !conn.changed {
		conn.db.putIdle(idleConn{conn.handle, conn.setup})
	} else {
		c.Disconnect(&conn.handle)
	}
	for _, f := range conn.after {
		f()
	}
	conn.mu.Lock()
	defer conn.mu.Unlock()
	for _, id := range conn.ids {
		callbacks.Delete(id)
	}
}

// Context returns the context that ends when the connection stops.
func (conn *Conn) Context() context.Context { return conn.ctx }

// AfterClose has Close call f once no callback is running.
func (conn *Conn) AfterClose(f func()) { conn.after = append(conn.after, f) }

func (conn *Conn) register(callback any) int64 {
	id := lastCallback.Add(1)
	callbacks.Store(id, callback)
	conn.mu.Lock()
	defer conn.mu.Unlock()
	conn.ids = append(conn.ids, id)
	return id
}

// guard runs a callback. If that fails, it returns the message to hand to DuckDB.
//
// The message is only a handle. DuckDB may swallow the error, as when it tries to fold a constant
// in a branch, so an error counts only once its handle comes back.
func (conn *Conn) guard(what string, callback func() error) (message string) {
	var err error
	defer func() {
		if r := recover(); r == errNoRoom {
			err = errNoRoom
		} else if r != nil {
			err = sparkerr.Internal("%s panicked: %v\n%s", what, r, debug.Stack())
		}
		if err != nil {
			conn.mu.Lock()
			defer conn.mu.Unlock()
			conn.failures = append(conn.failures, err)
			message = fmt.Sprintf("iskra failure #%d", len(conn.failures)-1)
		}
	}()
	if err = conn.ctx.Err(); err == nil {
		err = callback()
	}
	return ""
}

var failureHandle = regexp.MustCompile(`iskra failure #(\d+)`)

func (conn *Conn) failure(message string) error {
	if conn.ctx.Err() != nil {
		return context.Cause(conn.ctx)
	}
	conn.mu.Lock()
	defer conn.mu.Unlock()
	if match := failureHandle.FindStringSubmatch(message); match != nil {
		if n, err := strconv.Atoi(match[1]); err == nil && n < len(conn.failures) {
			return conn.failures[n]
		}
	}
	return &Error{Message: message}
}

// ready returns why no statement can start, if there is a reason.
func (conn *Conn) ready() error {
	conn.closeRows()
	if conn.profile != nil {
		conn.profile.turn()
	}
	if conn.ctx.Err() != nil {
		return context.Cause(conn.ctx)
	}
	return nil
}

// Exec runs statements for their effect.
func (conn *Conn) Exec(sql string) error {
	if err := conn.ready(); err != nil {
		return err
	}
	conn.changed = true
	var result c.Result
	defer c.DestroyResult(&result)
	if c.Query(conn.handle, sql, &result) == c.StateError {
		return conn.failure(c.ResultError(&result))
	}
	return nil
}

// Rows is a statement's result. It lasts until its Conn closes or starts another statement.
type Rows struct {
	conn      *Conn
	statement c.PreparedStatement
	result    c.Result
	chunk     c.DataChunk
	batch     vector.Batch
}

// Query starts a query whose first columns have the given types. Unless whole is set, its rows
// are computed as they are read.
func (conn *Conn) Query(sql string, columns []types.Type, whole bool) (*Rows, error) {
	if err := conn.ready(); err != nil {
		return nil, err
	}
	r := &Rows{conn: conn}
	conn.rows, conn.changed, conn.unfinished = r, conn.changed || conn.unfinished, true
	var state c.State
	if whole {
		state = c.Query(conn.handle, sql, &r.result)
	} else if c.Prepare(conn.handle, sql, &r.statement) == c.StateError {
		return nil, conn.failure(c.PrepareError(r.statement))
	} else {
		state = c.ExecutePreparedStreaming(r.statement, &r.result)
	}
	if state == c.StateError {
		return nil, conn.failure(c.ResultError(&r.result))
	}
	for i, t := range columns {
		// Reading a vector as another type would give garbage, so make sure.
		got, err := storageType(c.ColumnLogicalType(&r.result, c.IdxT(i)))
		if err != nil || ducksql.TypeName(got) != ducksql.TypeName(t) {
			return nil, sparkerr.Internal("column %d should be %s, but DuckDB gives %v (%v)", i, t, got, err)
		}
		r.batch.Columns = append(r.batch.Columns, vector.Shape(t))
	}
	return r, nil
}

// Next returns the next batch, which is valid until the next call, or nil at the end.
func (r *Rows) Next() (*vector.Batch, error) {
	c.DestroyDataChunk(&r.chunk)
	if r.conn.ctx.Err() != nil {
		return nil, context.Cause(r.conn.ctx)
	}
	if r.chunk = c.FetchChunk(r.result); r.chunk.Ptr == nil {
		if message := c.ResultError(&r.result); message != "" || r.conn.ctx.Err() != nil {
			return nil, r.conn.failure(message)
		}
		r.conn.unfinished = false
		return nil, nil
	}
	r.conn.batchBytes.Store(0)
	r.batch.Len = int(c.DataChunkGetSize(r.chunk))
	for i, column := range r.batch.Columns {
		view(column, c.DataChunkGetVector(r.chunk, c.IdxT(i)), r.batch.Len)
	}
	return &r.batch, nil
}

func (conn *Conn) closeRows() {
	if r := conn.rows; r != nil {
		c.DestroyDataChunk(&r.chunk)
		c.DestroyResult(&r.result)
		c.DestroyPrepare(&r.statement)
		conn.rows = nil
	}
}
