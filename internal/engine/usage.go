package engine

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
)

// Usage is what one action has read and written. Its methods do nothing on nil, which is what most contexts have.
type Usage struct {
	// Measures asks for the bytes that DuckDB reads and spills, which takes its profiler.
	Measures                bool
	BytesRead, BytesSpilled atomic.Int64

	mu    sync.Mutex
	rows  int64
	files []string
}

type usageKey struct{}

// WithUsage returns a context whose action adds to u.
func WithUsage(ctx context.Context, u *Usage) context.Context {
	return context.WithValue(ctx, usageKey{}, u)
}

// UsageOf returns what WithUsage stored, or nil.
func UsageOf(ctx context.Context) *Usage {
	u, _ := ctx.Value(usageKey{}).(*Usage)
	return u
}

// Wrote counts rows, and files, that a write has stored.
func (u *Usage) Wrote(rows int64, files ...string) {
	if u != nil {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.rows, u.files = u.rows+rows, append(u.files, files...)
	}
}

// Written returns all that Wrote has counted.
func (u *Usage) Written() (rows int64, files []string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.rows, u.files
}

// Read counts bytes of a file.
func (u *Usage) Read(n int) {
	if u != nil {
		u.BytesRead.Add(int64(n))
	}
}

// Counting returns a reader that passes the sizes of r's reads to Read.
func (u *Usage) Counting(r io.ReadCloser) io.ReadCloser {
	if u == nil || !u.Measures {
		return r
	}
	return counting{r, u}
}

type counting struct {
	io.ReadCloser
	usage *Usage
}

func (c counting) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	c.usage.Read(n)
	return n, err
}
