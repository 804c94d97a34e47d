package providers

import (
	"context"
	"slices"
	"sync"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/files"
)

// OpenAhead starts to pin the tables of several reads, from the last, while the caller goes through
// them from the first with Open and the Env that it returns. Together they are as fast as one read
// of all the paths. It leaves it to Open to report a failure. The caller must call stop.
func (s *Set) OpenAhead(ctx context.Context, env table.Env, reads []*plan.Read) (_ table.Env, stop func()) {
	var unopened []*plan.Read
	var paths []string
	for _, read := range reads {
		if !read.Pinned.IsSet() && files.StoreOptions(read.Options) == nil {
			unopened, paths = append(unopened, read), append(paths, read.Paths...)
		}
	}
	if len(unopened) < 2 {
		return env, func() {}
	}
	env.Lookups = new(store.Lookups)
	env.Lookups.Survey(ctx, env.Conf.Values, paths)
	others := forPaths(env, paths)
	others.Threads--
	ctx, cancel := context.WithCancel(ctx)
	var opening sync.WaitGroup
	opening.Go(func() {
		_ = table.InParallel(ctx, others, len(unopened), func(ctx context.Context) func(int) error {
			return func(i int) error {
				_, _ = s.pinned(ctx, env, unopened[len(unopened)-1-i])
				return nil
			}
		})
	})
	return env, func() { cancel(); opening.Wait() }
}

// forPaths is [format.ForFiles] for paths that a user gave.
func forPaths(env table.Env, paths []string) table.Env {
	if slices.ContainsFunc(paths, store.IsRemote) {
		env.Threads = max(env.Threads, store.Requests)
	}
	return env
}
