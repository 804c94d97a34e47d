package providers

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/files"
)

// historyLength bounds a history. A table that is older than all that it holds is opened again.
const historyLength = 4096

// history is the locations that an engine has written, so that its reads can follow them.
type history struct {
	mu     sync.Mutex
	writes []pastWrite
	count  int
}

type pastWrite struct {
	path  string
	ended time.Time
	// appended says that the write only added files.
	appended bool
}

// Outdate has whatever has opened a location open it again. The options are those of its store.
func (h *history) Outdate(env table.Env, location string, options map[string]string) {
	h.add(env, location, options, false)
}

func (h *history) add(env table.Env, location string, options map[string]string, appended bool) {
	if _, path, err := store.For(location, files.StoreSettings(env.Conf.Values, options)); err == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.writes = append(h.writes[max(0, len(h.writes)+1-historyLength):], pastWrite{path, time.Now(), appended})
		h.count++
	}
}

// Writes returns the number of writes so far.
func (h *history) Writes() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.count
}

// WrittenSince reports whether a path of read was written at or after a moment.
func (h *history) WrittenSince(env table.Env, read *plan.Read, since time.Time) bool {
	return h.changedSince(env, read, since, true)
}

func (h *history) changedSince(env table.Env, read *plan.Read, since time.Time, countAppends bool) bool {
	h.mu.Lock()
	writes := h.writes
	h.mu.Unlock()
	first, _ := slices.BinarySearchFunc(writes, since, func(w pastWrite, t time.Time) int { return w.ended.Compare(t) })
	if first == len(writes) || first == 0 && len(writes) == historyLength {
		return first < len(writes)
	}
	for _, given := range read.Locations() {
		_, path, err := store.For(given, files.StoreSettings(env.Conf.Values, read.Options))
		if err == nil && slices.ContainsFunc(writes[first:], func(w pastWrite) bool {
			return (countAppends || !w.appended) && overlap(path, w.path)
		}) {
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
