// Package guard makes errors of the other ways in which a user's function can end.
package guard

import (
	"errors"
	"fmt"
	"iter"
	"runtime/debug"
	"sync"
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
// it returns what blame makes of [ErrGoexit]. Call it for each batch, not for each row or group.
//
// Nothing stops an exit, so f gets a coroutine to lose. That runs on the caller's thread.
// It cannot serve the next batch too, since only the thread that made a coroutine in a callback can resume it.
func Goexit(f func() error, blame func(error) error) error {
	c := calls.Get().(*call)
	c.f, c.returned = f, false
	next, _ := iter.Pull(c.body)
	if _, exited := next(); exited {
		return blame(ErrGoexit)
	}
	err := c.err
	c.f, c.err = nil, nil
	calls.Put(c)
	return err
}

// call is the state of one [Goexit]. It is pooled, since allocation is most of the guard's cost.
type call struct {
	f        func() error
	err      error
	returned bool
	// body is run, as a value.
	body iter.Seq[struct{}]
}

var calls = sync.Pool{New: func() any {
	c := new(call)
	c.body = c.run
	return c
}}

func (c *call) run(yield func(struct{}) bool) {
	defer func() {
		if p := recover(); p != nil {
			panic(p)
		} else if !c.returned {
			// The coroutine stays here for good: its end would take the caller with it.
			yield(struct{}{})
		}
	}()
	c.err, c.returned = c.f(), true
}
