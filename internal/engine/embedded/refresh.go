//go:build cgo

package embedded

import (
	"maps"
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
)

// refreshCache empties the cache entries whose files the engine has since written. They fill again when next used.
func (q *query) refreshCache() {
	writes := q.history.Len()
	q.mu.Lock()
	var entries cache
	if q.writesSeen != writes {
		entries, q.writesSeen = maps.Clone(q.cache), writes
	}
	q.mu.Unlock()
	for print, entry := range entries {
		if !slices.ContainsFunc(entry.reads, func(r *plan.Read) bool { return q.history.Touches(q.sourceEnv(), r, entry.made) }) {
			continue
		}
		if now, _, err := q.identify(entry.rel); err != nil || now != print {
			q.uncache(func(other *cacheEntry) bool { return other == entry })
			// A plan that no longer works reports that when it is used.
			_ = q.persist(entry.rel, false)
		}
	}
}
