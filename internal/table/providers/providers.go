// Package providers is the one list of the kinds of table, and the engine's way to them.
//
// To add a kind, write a package with a [table.Provider], and add a line to New.
package providers

import (
	"context"
	"slices"
	"time"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/internal/table/inmemory"
)

// Set is one engine's providers, and the history of its writes. It is safe for concurrent use.
type Set struct {
	history
	providers []table.Provider
}

// New returns every provider. A format belongs to the first that accepts its name.
func New() *Set {
	return &Set{providers: []table.Provider{
		inmemory.New(),
		files.Provider{},
	}}
}

// For returns the provider of a format.
func (s *Set) For(format string) table.Provider {
	return s.providers[slices.IndexFunc(s.providers, func(p table.Provider) bool { return p.Accepts(format) })]
}

// snapshot is what a plan.Read pins.
type snapshot struct {
	table.Table
	// opened is when the provider began to look for it.
	opened time.Time
}

// Open returns the table that read names. As in Spark, it is the same snapshot in every action, even after
// an append. Only an overwrite by this engine, or a refresh, replaces it.
func (s *Set) Open(ctx context.Context, env table.Env, read *plan.Read) (table.Table, error) {
	return s.open(ctx, env, read, read.FollowsAppends)
}

// Follow is Open that also takes in what this engine has appended. Spark does that for the reads in a cached plan.
func (s *Set) Follow(ctx context.Context, env table.Env, read *plan.Read) (table.Table, error) {
	return s.open(ctx, env, read, true)
}

func (s *Set) open(ctx context.Context, env table.Env, read *plan.Read, followAppends bool) (table.Table, error) {
	pinned, err := s.pinned(ctx, env, read)
	if err != nil || read.Frozen || !s.changedSince(env, read, pinned.opened, followAppends) {
		return pinned.Table, err
	}
	latest := snapshot{opened: time.Now()}
	if latest.Table, err = pinned.Latest(ctx, env); err != nil {
		return nil, err
	}
	read.Pinned.Set(latest)
	return latest.Table, nil
}

func (s *Set) pinned(ctx context.Context, env table.Env, read *plan.Read) (snapshot, error) {
	return plan.Once(ctx, &read.Pinned, func() (snapshot, error) {
		began := time.Now()
		t, err := s.For(read.Format).Open(ctx, env, read)
		return snapshot{t, began}, err
	})
}

// Write stores out as write asks.
func (s *Set) Write(ctx context.Context, env table.Env, write *plan.Write, out table.Output) error {
	// A write that fails may have changed files too.
	defer s.add(env, write.Location(), write.Options, write.Mode != plan.Overwrite)
	return s.For(write.Format).Write(ctx, env, write, out)
}

// ReadOf returns a plan that always reads t.
func ReadOf(origin plan.Origin, t table.Table) *plan.Read {
	read := &plan.Read{Node: plan.NewNode(origin), Frozen: true}
	read.Pinned.Set(snapshot{Table: t})
	return read
}
