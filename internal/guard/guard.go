// Package guard makes errors of the other ways in which a user's function can end.
package guard

import (
	"errors"
	"fmt"
	"iter"
	"runtime/debug"
	"sync/atomic"
)

// Recover, when deferred, stores a panic in err.
func Recover(err *error) {
	switch p := recover().(type) {
	case nil:
	case error:
		*err = fmt.Errorf("panic: %w\n%s", p, debug.Stack())
	default:
		*err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
	}
}

// ErrGoexit is the error of a function that called runtime.Goexit, as a test's Fatal does.
var ErrGoexit = errors.New("it ended its goroutine")

// Goexit calls f. If that ends its goroutine, which on one of DuckDB's threads would crash the process,
// it returns what blame makes of [ErrGoexit]. It costs too much to call for each row or group.
//
// Nothing stops an exit, so f gets a coroutine to lose. That runs on the caller's thread.
func Goexit(f func() error, blame func(error) error) (err error) {
	next, _ := iter.Pull(func(yield func(struct{}) bool) {
		returned := false
		defer func() {
			if p := recover(); p != nil {
				panic(p)
			} else if !returned {
				// The coroutine stays here for good: its end would take the caller with it.
				yield(struct{}{})
			}
		}()
		err, returned = f(), true
	})
	if _, exited := next(); exited {
		return blame(ErrGoexit)
	}
	return err
}

// Batches keeps [Goexit] to a function's first rows in a query, which are all that a test is likely
// to have. Past them, it would take a few percent of a fast function's time. It is safe for concurrent use.
type Batches struct{ rows atomic.Int64 }

const guardedRows = 1 << 20

// Guards reports whether the next batch, of at most n rows, is among the first.
func (b *Batches) Guards(n int) bool {
	if b.rows.Load() >= guardedRows {
		return false
	}
	b.rows.Add(int64(n))
	return true
}
