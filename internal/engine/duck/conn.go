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

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/sparkerr"
)

// Conn is one query's connection. It owns that query's callbacks, errors and temporary tables.
// Its statements run one at a time.
type Conn struct {
	// RowsChanged is how many rows the last statement of Exec has stored.
	RowsChanged int64
	measured    func(read, spilled int64)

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
	callbacks  atomic.Int64
	ballast    *ballast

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
	conn.handle, reused = db.takeIdle(conn.setup)
	if !reused && c.Connect(db.handle, &conn.handle) == c.StateError {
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
	conn.ballast = nil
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
	conn.countCallback()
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
