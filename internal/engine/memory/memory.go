// Package memory divides an engine's one memory limit between DuckDB and the rows that Go holds.
//
// The shares are fixed, since DuckDB plans a join or a sort by the limit that it sees at the start.
// Only rows that cannot spill borrow from DuckDB's share, where the other choice is to fail.
package memory

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/docker/go-units"

	"github.com/iskra-data/iskra/sparkerr"
)

// Exceeded is the condition of work that neither fits nor spills.
const Exceeded sparkerr.Condition = "UNABLE_TO_ACQUIRE_MEMORY"

// ErrFull is how a callback says that the limit is reached. The engine treats it as DuckDB's running out of memory.
var ErrFull = errors.New("the memory limit is reached")

// ErrWideBatch is ErrFull for the results of one call of a kernel, which might fit if the batch had fewer rows.
var ErrWideBatch = fmt.Errorf("a batch of values is too large: %w", ErrFull)

// DefaultLimit returns four fifths of the machine's memory, or of the container's limit if that is lower.
// DuckDB's own default misses a limit that is set on a parent of the process's cgroup.
func DefaultLimit() int64 {
	bytes, err := memlimit.FromSystem()
	if err != nil {
		bytes = 4 << 30
	}
	if container, err := memlimit.FromCgroup(); err == nil {
		bytes = min(bytes, container)
	}
	return int64(bytes / 5 * 4)
}

// Budget is the limit of one engine, which all its queries share.
type Budget struct {
	Limit int64
	// Resize changes DuckDB's limit. It fails if DuckDB cannot give up so much.
	Resize func(bytes int64) error

	held atomic.Int64

	mu                sync.Mutex
	claimed, borrowed int64
}

// Go returns Go's share.
func (b *Budget) Go() int64 { return b.Limit / 4 }

// DuckDB returns DuckDB's share.
func (b *Budget) DuckDB() int64 { return b.Limit - b.Go() }

// Rows returns the most bytes of rows that Go holds before it spills them. Its collector can double that.
func (b *Budget) Rows() int64 { return b.Go() / 2 }

// Buffer returns how many bytes one scan may compute ahead of DuckDB.
func (b *Budget) Buffer() int64 { return b.Limit / 32 }

// Slice returns how many bytes of rows DuckDB gets at a time, in an aggregation that it cannot spill.
// It holds them up to four times.
func (b *Budget) Slice() int64 { return b.Limit / 16 }

// RowGroup returns the bytes of rows at which a Parquet row group ends. DuckDB holds one for each thread,
// several times over while it encodes that. The upper bound is Spark's.
func (b *Budget) RowGroup(threads int) int64 {
	return min(max(b.DuckDB()/int64(8*threads), 4<<20), 128<<20)
}

// Batch returns the bytes that a column of a batch should stay within. Each thread holds several.
func (b *Budget) Batch(threads int) int64 { return max(b.Limit/int64(4*threads), 16<<20) }

// MostInBatch returns what a column of a batch may take where the batch cannot be made smaller.
func (b *Budget) MostInBatch() int64 { return max(b.Limit/2, 16<<20) }

// MostClaimed returns what all claims together may take, which leaves DuckDB a quarter of the limit.
func (b *Budget) MostClaimed() int64 { return b.Limit - b.Limit/4 }

// Hold counts n more bytes of rows that can spill, and reports whether they fit. A negative n gives bytes back.
func (b *Budget) Hold(n int64) bool { return b.held.Add(n) <= b.Rows() }

// InGo returns the bytes of rows that Go holds.
func (b *Budget) InGo() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.held.Load() + b.claimed
}

// Scarce reports whether claims have taken most of Go's share.
func (b *Budget) Scarce() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.claimed > b.Go()/4*3
}

// Refuse returns the error for work that cannot spill.
func (b *Budget) Refuse(what, advice string) *sparkerr.Error {
	return sparkerr.New(Exceeded, "%s does not fit in the memory limit of %s, and cannot spill. Raise the limit, %s.",
		what, units.BytesSize(float64(b.Limit)), advice)
}

// Claim is memory that cannot spill. It only grows, as the buffers that it stands for do, until it is released.
type Claim struct {
	Budget *Budget
	bytes  int64
}

// Grow raises the claim to n bytes, and reports whether they fit beside the other claims.
func (c *Claim) Grow(n int64) bool {
	b := c.Budget
	if n <= c.bytes {
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	claimed := b.claimed + n - c.bytes
	if claimed > b.MostClaimed() || !b.borrowFor(claimed) {
		return false
	}
	b.claimed, c.bytes = claimed, n
	return true
}

// Release gives the memory back.
func (c *Claim) Release() {
	b := c.Budget
	if c.bytes == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.claimed, c.bytes = b.claimed-c.bytes, 0
	if before := b.borrowed; b.borrowFor(b.claimed) && b.borrowed < before {
		// Go would keep the pages for minutes, while DuckDB takes its share again.
		go debug.FreeOSMemory()
	}
}

// borrowFor takes from DuckDB what the claims have beyond Go's share, in sixteenths of the limit.
func (b *Budget) borrowFor(claimed int64) bool {
	step := b.Limit/16 + 1
	borrowed := (max(0, claimed-b.Go()) + step - 1) / step * step
	if borrowed != b.borrowed && b.Resize(b.DuckDB()-borrowed) != nil {
		return false
	}
	b.borrowed = borrowed
	return true
}
