package source

import (
	"context"
	"io/fs"
	"strings"
	"sync"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/store"
)

// lookups remembers what stores have said while some reads are opened. It saves requests, and
// makes a journal count as the listing showed it, whatever a write has done since.
type lookups struct {
	// entries maps a path to a function that returns its Entry.
	entries sync.Map
	// listed holds the folders all of whose entries are known.
	listed sync.Map
}

// remembering is a store whose Stat goes by lookups.
type remembering struct {
	store.FS
	*lookups
}

func (l *lookups) wrap(files store.FS) store.FS {
	if _, ok := files.(store.Surveyor); ok {
		return remembering{files, l}
	}
	return files
}

// plainStore undoes wrap, so that a table does not keep the lookups alive.
func plainStore(files store.FS) store.FS {
	if r, ok := files.(remembering); ok {
		return r.FS
	}
	return files
}

func (l *lookups) add(entries []store.Entry) {
	for _, e := range entries {
		l.entries.Store(e.Path, func() (store.Entry, error) { return e, nil })
	}
}

func (r remembering) Stat(ctx context.Context, path string) (store.Entry, error) {
	dir, _ := store.Split(path)
	_, complete := r.listed.Load(dir)
	stat, known := r.entries.Load(path)
	if !known && complete && dir != path {
		return store.Entry{}, fs.ErrNotExist
	} else if !known {
		stat, _ = r.entries.LoadOrStore(path, sync.OnceValues(func() (store.Entry, error) { return r.FS.Stat(ctx, path) }))
	}
	return stat.(func() (store.Entry, error))()
}

func (r remembering) List(ctx context.Context, dir string, enter func(store.Entry) bool) ([]store.Entry, error) {
	dirs := []string{dir}
	entries, err := r.FS.List(ctx, dir, func(e store.Entry) bool {
		entered := enter(e)
		if entered {
			dirs = append(dirs, e.Path)
		}
		return entered
	})
	if err == nil {
		r.add(entries)
		for _, dir := range dirs {
			r.listed.Store(dir, true)
		}
	}
	return entries, err
}

// survey finds many paths of one bucket with a few requests.
func (l *lookups) survey(ctx context.Context, env Env, given []string) {
	const few = 3
	buckets := map[string][]string{}
	for _, path := range given {
		if parts := strings.SplitN(path, "/", 4); len(parts) == 4 && store.IsRemote(path) {
			if _, known := l.entries.Load(path); !known {
				root := strings.Join(parts[:3], "/")
				buckets[root] = append(buckets[root], path)
			}
		}
	}
	for root, paths := range buckets {
		files, _, _ := store.For(root, env.Conf.Values)
		if bucket, ok := files.(store.Surveyor); ok && len(paths) >= few {
			l.add(bucket.Survey(ctx, paths))
		}
	}
}

// Pinned is Open, but for a read that has been opened before gives the same table.
func Pinned(ctx context.Context, env Env, read *plan.Read) (Table, error) {
	return plan.Once(ctx, &read.Pinned, func() (Table, error) { return Open(ctx, env, read) })
}

// OpenAhead starts to pin the tables of several reads, from the last, while the caller goes through
// them from the first with Pinned and the Env that it returns. Together they are as fast as one read
// of all the paths. It leaves it to Pinned to report a failure. The caller must call stop.
func OpenAhead(ctx context.Context, env Env, reads []*plan.Read) (_ Env, stop func()) {
	var unopened []*plan.Read
	var paths []string
	for _, read := range reads {
		if !read.Pinned.IsSet() && storeOptions(read.Options) == nil {
			unopened, paths = append(unopened, read), append(paths, read.Paths...)
		}
	}
	if len(unopened) < 2 {
		return env, func() {}
	}
	env.lookups = new(lookups)
	env.lookups.survey(ctx, env, paths)
	others := env.forPaths(paths)
	others.Threads--
	ctx, cancel := context.WithCancel(ctx)
	var opening sync.WaitGroup
	opening.Go(func() {
		_ = inParallel(ctx, others, len(unopened), func(ctx context.Context) func(int) error {
			return func(i int) error {
				_, _ = Pinned(ctx, env, unopened[len(unopened)-1-i])
				return nil
			}
		})
	})
	return env, func() { cancel(); opening.Wait() }
}
