package files

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
)

// historyLength bounds a History. A table that is older than all that it holds is listed again.
const historyLength = 4096

// History is the paths that an engine has written, so that its reads can follow them. It is safe for concurrent use.
type History struct {
	mu     sync.Mutex
	writes []pastWrite
	count  int
}

type pastWrite struct {
	path  string
	ended time.Time
}

// Add notes that a write has ended. One that failed may have changed files too.
func (h *History) Add(env table.Env, write *plan.Write) {
	given := write.Path
	if given == "" {
		given = write.Options["path"]
	}
	if _, path, err := store.For(given, StoreSettings(env.Conf.Values, write.Options)); err == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.writes = append(h.writes[max(0, len(h.writes)+1-historyLength):], pastWrite{path, time.Now()})
		h.count++
	}
}

// Len returns the number of writes so far.
func (h *History) Len() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.count
}

// Touches reports whether a path of read was written at or after a moment.
func (h *History) Touches(env table.Env, read *plan.Read, since time.Time) bool {
	h.mu.Lock()
	writes := h.writes
	h.mu.Unlock()
	first, _ := slices.BinarySearchFunc(writes, since, func(w pastWrite, t time.Time) int { return w.ended.Compare(t) })
	if first == len(writes) || first == 0 && len(writes) == historyLength {
		return first < len(writes)
	}
	for _, given := range pathsOf(read) {
		_, path, err := store.For(given, StoreSettings(env.Conf.Values, read.Options))
		if err == nil && slices.ContainsFunc(writes[first:], func(w pastWrite) bool { return overlap(path, w.path) }) {
			return true
		}
	}
	return false
}

// overlap reports whether what a path or glob matches could lie in or above what was written.
func overlap(read, written string) bool {
	read, written = store.Join(read, ""), store.Join(written, "")
	if i := strings.IndexAny(read, `*?[{\`); i >= 0 {
		read = read[:i]
	}
	return strings.HasPrefix(read, written) || strings.HasPrefix(written, read)
}

// Current returns the table that read has pinned, unless its paths have since been written. Then it pins a new one.
func (h *History) Current(ctx context.Context, env table.Env, read *plan.Read, pinned table.Table) (table.Table, error) {
	t, ok := pinned.(*Table)
	if !ok || !h.Touches(env, read, t.listed) {
		return pinned, nil
	}
	again := &plan.Read{Node: read.Node, Format: read.Format, Paths: read.Paths, Options: read.Options,
		Schema: read.Schema, PartitionBy: read.PartitionBy, Detect: read.Detect}
	// As in Spark, the frame keeps its columns; but those of CSV would then be matched by position.
	if !read.Detect && read.Schema == nil && t.format != "csv" {
		again.Schema = t.fields
	}
	env.Lookups = nil
	fresh, err := Open(ctx, env, again)
	if err == nil {
		read.Pinned.Set(fresh)
	}
	return fresh, err
}

// Version returns a digest of the paths, sizes and times of the files that t reads.
func Version(t table.Table) string {
	h := sha256.New()
	if opened, ok := t.(*Table); ok {
		for _, f := range opened.files {
			fmt.Fprintln(h, len(f.Path), f.Path, f.Size, f.Modified.UnixNano())
		}
	}
	return t.String() + string(h.Sum(nil))
}
