//go:build cgo

package duck

import (
	"slices"

	c "github.com/duckdb/duckdb-go-bindings"
)

// maxIdle is the most connections that wait for another query.
const maxIdle = 16

// idleConn is a connection that has only ever run its setup, and queries to their end.
type idleConn struct {
	handle c.Connection
	setup  string
}

func (db *Database) takeIdle(setup string) (handle c.Connection, ok bool) {
	db.mu.Lock()
	defer db.mu.Unlock()
	for i, idle := range slices.Backward(db.idle) {
		if idle.setup == setup {
			db.idle = slices.Delete(db.idle, i, i+1)
			return idle.handle, true
		}
	}
	return handle, false
}

func (db *Database) putIdle(idle idleConn) {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.idle = append(db.idle, idle)
	if len(db.idle) > maxIdle {
		c.Disconnect(&db.idle[0].handle)
		db.idle = slices.Delete(db.idle, 0, 1)
	}
}
