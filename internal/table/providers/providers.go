// Package providers is the one list of the kinds of table, and the engine's way to them.
//
// To add a kind, write a package with a [table.Provider], and add a line to New.
package providers

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/format/formats"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/database"
	"github.com/iskra-data/iskra/internal/table/delta"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/internal/table/inmemory"
	"github.com/iskra-data/iskra/internal/table/lake"
)

// Set is one engine's providers, and the history of its writes. It is safe for concurrent use.
type Set struct {
	history
	providers []table.Provider
}

// optional has the providers of the packages that a program has imported.
var optional []func() table.Provider

// Register adds a provider. Only a package's init function may call it.
func Register(create func() table.Provider) { optional = append(optional, create) }

// New returns every provider. A format belongs to the first that accepts its name.
func New() *Set {
	s := &Set{providers: []table.Provider{inmemory.New(), delta.New(), database.Provider{}}}
	for _, create := range optional {
		s.providers = append(s.providers, create())
	}
	s.providers = append(s.providers, files.Provider{})
	return s
}

// Lake returns the provider of Delta Lake or of Iceberg.
func (s *Set) Lake(format string) (lake.Format, error) {
	if f, ok := s.For(format).(lake.Format); ok {
		return f, nil
	}
	_, err := formats.Named(format)
	return nil, err
}

// forRead also knows a table format by its folder, if the read leaves the format open.
func (s *Set) forRead(ctx context.Context, env table.Env, read *plan.Read) table.Provider {
	paths := read.Locations()
	if !read.Detect || read.Format != "" || len(paths) != 1 || strings.HasPrefix(paths[0], "https:") {
		return s.For(read.Format)
	}
	// A request is spared for what is most likely a file.
	if store.IsRemote(paths[0]) && (formats.ByExtension(paths[0]) != nil || strings.ContainsAny(paths[0], "*?[{")) {
		return s.For(read.Format)
	}
	if from, path, err := store.For(paths[0], files.StoreSettings(env.Conf.Values, read.Options)); err == nil {
		for _, p := range s.providers {
			if f, ok := p.(lake.Format); ok && f.Holds(ctx, from, path) {
				return f
			}
		}
	}
	return s.For(read.Format)
}

// For returns the provider of a format.
func (s *Set) For(format string) table.Provider {
	return s.providers[slices.IndexFunc(s.providers, func(p table.Provider) bool { return p.Accepts(format) })]
}

// Open returns the table that read names. As in Spark, it is the same snapshot in every action, even after
// an append. Only an overwrite by this engine, or a refresh, replaces it. A [table.Live] is the exception.
func (s *Set) Open(ctx context.Context, env table.Env, read *plan.Read) (table.Table, error) {
	return s.open(ctx, env, read, read.FollowsAppends)
}

// Follow is Open that also takes in what this engine has appended. Spark does that for the reads in a cached plan.
func (s *Set) Follow(ctx context.Context, env table.Env, read *plan.Read) (table.Table, error) {
	return s.open(ctx, env, read, true)
}

func (s *Set) open(ctx context.Context, env table.Env, read *plan.Read, followAppends bool) (table.Table, error) {
	pinned, err := s.pinned(ctx, env, read)
	if err != nil || read.Frozen {
		return pinned.Table, err
	}
	_, live := pinned.Table.(table.Live)
	outdated := live && !env.OnlyChecks && pinned.Opened.Before(env.Conf.Now)
	if !outdated && !s.changedSince(env, read, pinned.Opened, followAppends || live) {
		return pinned.Table, nil
	}
	latest := table.Pinned{Opened: time.Now()}
	if latest.Table, err = pinned.Latest(ctx, env); err != nil {
		return nil, err
	}
	read.Pinned.Set(latest)
	return latest.Table, nil
}

func (s *Set) pinned(ctx context.Context, env table.Env, read *plan.Read) (table.Pinned, error) {
	return plan.Once(ctx, &read.Pinned, func() (table.Pinned, error) {
		began := time.Now()
		t, err := s.forRead(ctx, env, read).Open(ctx, env, read)
		return table.Pinned{Table: t, Opened: began}, err
	})
}

// Write stores out as write asks.
func (s *Set) Write(ctx context.Context, env table.Env, write *plan.Write, out table.Output) error {
	// A write that fails may have changed files too.
	defer s.add(env, write.Location(), write.Options, write.Mode != plan.Overwrite)
	return s.For(write.Format).(table.Writer).Write(ctx, env, write, out)
}
