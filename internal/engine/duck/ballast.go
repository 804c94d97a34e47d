//go:build cgo

package duck

import (
	"sync"
	"weak"
)

// Go collects garbage whenever its heap has doubled. A query's rows are in DuckDB's memory, so that heap is tiny, and a
// long query would have it collected every few batches. Such a query keeps alive a block that nothing reads, as a floor.
type ballast [32 << 20]byte

const (
	// callbacksBeforeBallast spares short queries the allocation.
	callbacksBeforeBallast = 256
	// minLimitForBallast keeps the garbage that the block allows small beside the memory limit.
	minLimitForBallast = 2 << 30
)

// sharedBallast is the one block of the process, for as long as any query holds it.
var sharedBallast struct {
	sync.Mutex
	weak.Pointer[ballast]
}

func (conn *Conn) countCallback() {
	if conn.callbacks.Load() >= callbacksBeforeBallast || conn.callbacks.Add(1) != callbacksBeforeBallast ||
		conn.db.memory.Limit < minLimitForBallast {
		return
	}
	sharedBallast.Lock()
	defer sharedBallast.Unlock()
	if conn.ballast = sharedBallast.Value(); conn.ballast == nil {
		conn.ballast = new(ballast)
		sharedBallast.Pointer = weak.Make(conn.ballast)
	}
}
