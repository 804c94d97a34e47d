//go:build cgo

package embedded

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/analyzer"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/sql/lower"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/types"
)

// cache holds the plans whose rows are kept. The session's mutex guards it.
type cache map[analyzer.Fingerprint]*cacheEntry

type cacheEntry struct {
	rel    plan.Relation
	table  string
	schema *types.Struct
	// reads are those in rel, and made is when the entry was.
	reads []*plan.Read
	made  time.Time
	// users counts the cache itself, and the queries that read the table.
	users atomic.Int64
	// turn is held while filled is read or set. Waiting for it can be cancelled.
	turn   chan struct{}
	filled bool
}

func (q *query) HasCache() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.fingerprints || len(q.cache) > 0
}

func (q *query) Cached(fingerprint analyzer.Fingerprint) table.Table {
	entry := q.useEntry(fingerprint)
	if entry == nil {
		return nil
	}
	return &storedTable{name: entry.table, schema: entry.schema, rows: -1, fill: func() error { return q.fill(entry) }}
}

// useEntry returns the cache's entry for a plan, or nil. The entry lasts at least as long as the query.
func (q *query) useEntry(fingerprint analyzer.Fingerprint) *cacheEntry {
	q.mu.Lock()
	defer q.mu.Unlock()
	entry := q.cache[fingerprint]
	if entry == nil || slices.Contains(q.filling, entry) {
		return nil
	}
	entry.users.Add(1)
	q.cleanups = append(q.cleanups, func() { q.releaseEntry(entry) })
	return entry
}

func (q *query) fill(entry *cacheEntry) error {
	select {
	case entry.turn <- struct{}{}:
		defer func() { <-entry.turn }()
	case <-q.ctx.Done():
		return context.Cause(q.ctx)
	}
	if entry.filled {
		return nil
	}
	q.filling = append(q.filling, entry)
	defer func() { q.filling = q.filling[:len(q.filling)-1] }()
	_, err := q.store(entry.rel, entry.table)
	entry.filled = err == nil
	return err
}

// store fills a table with rel's rows.
func (q *query) store(rel plan.Relation, table string) (*ir.Query, error) {
	defer q.unrestricted()()
	optimized, err := q.optimize(rel)
	if err != nil {
		return nil, err
	}
	return optimized, q.attempt(optimized).run(func(program *lower.Program) error {
		return q.exec(q.ctx, program, func(l ducksql.Linker) string {
			return "CREATE OR REPLACE TABLE " + table + " AS " + ducksql.Print(program.Query, l)
		})
	})
}

func (in *instance) releaseEntry(entry *cacheEntry) {
	if entry.users.Add(-1) == 0 {
		in.drop(entry.table)
	}
}

// drop frees a table. If it fails, the table stays until the database closes.
func (in *instance) drop(table string) {
	if conn, err := in.db.Connect(context.Background(), nil); err == nil {
		defer conn.Close()
		_ = conn.Exec("DROP TABLE IF EXISTS " + table)
	}
}

// identify is resolve that also sets the Fingerprint.
func (q *query) identify(rel plan.Relation) (*analyzer.Result, error) {
	q.fingerprints = true
	defer q.unrestricted()()
	return q.resolve(rel)
}

func (q *query) persist(rel plan.Relation, eager bool) error {
	made, opened := time.Now(), len(q.reads)
	analyzed, err := q.identify(rel)
	if err != nil {
		return err
	}
	fingerprint, rel := analyzed.Fingerprint, plan.BindViews(rel, analyzed.Views)
	q.mu.Lock()
	if q.cache == nil {
		q.cache = cache{}
	}
	if q.cache[fingerprint] == nil && q.life.Err() == nil {
		entry := &cacheEntry{rel: rel, table: fmt.Sprintf("cache%d", q.tables.Add(1)), turn: make(chan struct{}, 1)}
		entry.schema, entry.reads, entry.made = analyzed.Schema(), slices.Clone(q.reads[opened:]), made
		entry.users.Store(1)
		q.cache[fingerprint] = entry
	}
	q.mu.Unlock()
	if entry := q.useEntry(fingerprint); eager && entry != nil {
		err = q.fill(entry)
	}
	return err
}

func (q *query) unpersist(rel plan.Relation) error {
	analyzed, err := q.identify(rel)
	if err == nil {
		q.uncache(func(entry *cacheEntry) bool { return q.cache[analyzed.Fingerprint] == entry })
	}
	return err
}

// uncache removes the entries that match. A table goes once no query reads it.
func (s *session) uncache(matches func(*cacheEntry) bool) {
	var removed []*cacheEntry
	s.mu.Lock()
	for fingerprint, entry := range s.cache {
		if matches(entry) {
			removed = append(removed, entry)
			delete(s.cache, fingerprint)
		}
	}
	s.mu.Unlock()
	for _, entry := range removed {
		s.releaseEntry(entry)
	}
}
