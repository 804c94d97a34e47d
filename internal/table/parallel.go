package table

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/iskra-data/iskra/sparkerr"
)

// Guarded keeps a fault on one of our goroutines from ending the user's program.
func Guarded(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = sparkerr.Internal("%v", p)
		}
	}()
	return f()
}

// InParallel does jobs 0 to n-1. Each thread gets its function from newWorker.
func InParallel(ctx context.Context, env Env, n int, newWorker func(ctx context.Context) func(job int) error) error {
	if n == 1 && ctx.Err() == nil {
		// A union of a thousand one-file reads would start a thousand goroutines.
		return Guarded(func() error { return newWorker(ctx)(0) })
	}
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(n, max(1, env.Threads)) {
		group.Go(func() error {
			return Guarded(func() error {
				do := newWorker(ctx)
				for job := int(taken.Add(1)) - 1; job < n; job = int(taken.Add(1)) - 1 {
					if err := ctx.Err(); err != nil {
						return err
					}
					if err := do(job); err != nil {
						return err
					}
				}
				return nil
			})
		})
	}
	return group.Wait()
}
