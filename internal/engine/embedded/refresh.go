//go:build cgo

package embedded

import (
	"maps"
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
)

// This file keeps the cache in step with the files, tables and views that it was computed from.

// followWrites empties the cache entries whose files the engine has since written. They fill again when next used.
func (q *query) followWrites() {
	writes := q.providers.Writes()
	q.mu.Lock()
	var entries cache
	if q.writesSeen != writes {
		entries, q.writesSeen = maps.Clone(q.cache), writes
	}
	q.mu.Unlock()
	for fingerprint, entry := range entries {
		if !slices.ContainsFunc(entry.reads, func(r *plan.Read) bool { return q.providers.WrittenSince(q.tableEnv(), r, entry.made) }) {
			continue
		}
		for _, read := range entry.reads {
			_, _ = q.providers.Follow(q.ctx, q.tableEnv(), read) // a failure shows below
		}
		if now, err := q.identify(entry.rel); err != nil || now.Fingerprint != fingerprint {
			q.uncache(func(other *cacheEntry) bool { return other == entry })
			// A plan that no longer works reports that when it is used.
			_ = q.persist(entry.rel, false)
		}
	}
}

// TablesChanged empties the entries that read a table which has changed, and drops those whose table has gone.
func (q *query) TablesChanged() {
	q.mu.Lock()
	entries := maps.Clone(q.cache)
	q.mu.Unlock()
	for old, entry := range entries {
		q.readsCatalog = false
		now, err := q.identify(entry.rel)
		if err == nil && (now.Fingerprint == old || !q.readsCatalog) {
			continue
		}
		q.uncache(func(e *cacheEntry) bool { return e == entry })
		if err == nil {
			// If this fails, the plan is merely not cached.
			_ = q.persist(entry.rel, false)
		}
	}
}

// ViewDropped frees what was cached under the name of a view that is gone.
func (q *query) ViewDropped(view plan.Relation) {
	q.uncache(func(entry *cacheEntry) bool {
		bound, ok := entry.rel.(*plan.WithViews)
		if !ok || view == nil {
			return false
		}
		input := bound.Input
		if inStatement, ok := input.(*plan.InStatement); ok {
			input = inStatement.Input
		}
		table, ok := input.(*plan.Table)
		return ok && bound.Views[plan.ViewName(table.Name)] == view
	})
}
