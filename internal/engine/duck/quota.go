//go:build cgo

package duck

import (
	"cmp"

	"github.com/iskra-data/iskra/internal/engine/memory"
)

// PreferSmallBatches has a kernel fail as soon as its results pass what a batch should take, for an owner
// that can then start over with smaller batches. That ends once a row of a result has been read.
func (conn *Conn) PreferSmallBatches() { conn.batchBytes.Store(conn.db.memory.Batch(conn.db.threads)) }

// runWithinQuota bounds the results of a call. DuckDB does not count those that are part of a larger expression.
func (k *kernelCall) runWithinQuota(f *frame) (err error) {
	f.quota.Left = cmp.Or(k.conn.batchBytes.Load(), k.conn.db.memory.MostInBatch())
	if f.out.Len == 1 {
		f.quota.Left = max(f.quota.Left, k.conn.db.memory.Limit)
	}
	defer func() {
		// The quota has panicked, though a user's function would have made an error of its own of that.
		if f.quota.Left < 0 {
			_, err = recover(), memory.ErrWideBatch
		}
	}()
	return k.Run(f.args, f.out)
}
