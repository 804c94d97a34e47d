//go:build cgo

package embedded

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/iskra-data/iskra/internal/catalog"
	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/analyzer"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/sql/lower"
	"github.com/iskra-data/iskra/internal/sql/optimizer"
	"github.com/iskra-data/iskra/internal/sql/ordering"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/internal/vector"
)

// This file takes a plan as far as the optimized tree. On the way, the analyzer and the catalog call back into it.

// optimize returns rel as it will run.
func (q *query) optimize(rel plan.Relation) (*ir.Query, error) { return q.optimizeFor(rel, false) }

// optimizeFor is optimize that, for files, also finds the partition that each row is written in.
func (q *query) optimizeFor(rel plan.Relation, files bool) (*ir.Query, error) {
	analyzed, err := q.resolve(rel)
	if err == nil {
		err = ordering.Apply(q.ctx, &analyzed.Query, ordering.Options{Conf: q.conf, ForFiles: files})
	}
	if err != nil {
		return nil, err
	}
	options := optimizer.Options{Excluded: conf.ExcludedRules.In(q.conf), CallsGo: lower.CallsGo}
	return &analyzed.Query, optimizer.Apply(q.ctx, &analyzed.Query, options)
}

// resolve returns rel as it was written, which is enough to check or describe it.
func (q *query) resolve(rel plan.Relation) (*analyzer.Result, error) {
	q.followWrites()
	if q.profiler == nil && q.opening == nil && q.OnlyViews() == nil { // a profiler times each read apart
		env, stop := q.providers.OpenAhead(q.ctx, q.tableEnv(), readsIn(rel, map[plan.Relation]bool{}, nil))
		q.opening = &env
		defer func() { stop(); q.opening = nil }()
	}
	return analyzer.Analyze(q.ctx, rel, q.conf, q)
}

// readsIn appends the reads among rel and its inputs.
func readsIn(rel plan.Relation, seen map[plan.Relation]bool, reads []*plan.Read) []*plan.Read {
	if rel == nil || seen[rel] {
		return reads
	}
	seen[rel] = true
	if read, ok := rel.(*plan.Read); ok {
		return append(reads, read)
	}
	for _, input := range rel.Inputs() {
		reads = readsIn(input, seen, reads)
	}
	return reads
}

func (q *query) Open(ctx context.Context, read *plan.Read) (table.Table, error) {
	env := q.opening
	if env == nil {
		env = new(q.tableEnv())
	}
	start, first := time.Now(), !read.Pinned.IsSet()
	t, err := q.providers.Open(ctx, *env, read)
	if read.Pinned.IsSet() && !read.Frozen {
		q.reads = append(q.reads, read)
	}
	if err != nil {
		return nil, err
	}
	if q.profiler != nil && first {
		q.profiler.opened(t, time.Since(start))
	}
	if q.substitute.table != nil && t.Version() == q.substitute.version {
		return q.substitute.table, nil
	}
	return t, nil
}

// Revalidate has a view's files listed again if another process has replaced any. What is cached stays as it is.
func (q *query) Revalidate(read *plan.Read) {
	if !read.Pinned.IsSet() || read.Frozen || q.onlyChecks {
		return
	}
	t, err := q.providers.Open(q.ctx, q.tableEnv(), read)
	if listed, ok := t.(*files.Table); err == nil && ok && !slices.Contains(q.CachedReads(), read) && listed.IsStale(q.ctx) {
		for _, location := range read.Locations() {
			q.providers.Outdate(q.tableEnv(), location, read.Options)
		}
	}
}

func (q *query) Table(name []string, options map[string]string) (plan.Relation, []string, error) {
	rows, fullName, err := q.Action.Table(name, options)
	q.readsCatalog = q.readsCatalog || fullName != nil
	return rows, fullName, err
}

func (q *query) Evaluate(analyzed *ir.Query) (rows [][]any, err error) {
	err = q.each(analyzed, func(b *vector.Batch) error {
		rows = append(rows, b.Rows()...)
		return nil
	})
	return rows, err
}

func (q *query) Resolve(rel plan.Relation) (*catalog.Resolved, error) {
	analyzed, err := q.resolve(rel)
	if err != nil {
		return nil, err
	}
	temporary := slices.Collect(maps.Keys(analyzed.Variables))
	for name, f := range analyzed.Functions {
		if f.SQL != nil {
			temporary = append(temporary, name)
		}
	}
	return &catalog.Resolved{Schema: analyzed.Schema(), Views: analyzed.Views, Temporary: temporary}, nil
}

func (q *query) Rows(rel plan.Relation) ([][]any, error) {
	optimized, err := q.optimize(rel)
	if err != nil {
		return nil, err
	}
	return q.Evaluate(optimized)
}

func (q *query) Write(w *plan.Write) error { return q.write(w, w.Input) }

func (q *query) Reads() []*plan.Read { return q.reads }

func (q *query) CachedReads() (reads []*plan.Read) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, entry := range q.cache {
		reads = append(reads, entry.reads...)
	}
	return reads
}
