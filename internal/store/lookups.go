package store

import (
	"context"
	"io/fs"
	"strings"
	"sync"
)

// Lookups remembers what stores have said while some reads are opened. It saves requests, and
// makes a journal count as the listing showed it, whatever a write has done since.
type Lookups struct {
	// entries maps a path to a function that returns its Entry.
	entries sync.Map
	// listed holds the folders all of whose entries are known.
	listed sync.Map
}

// remembering is a store whose Stat goes by lookups.
type remembering struct {
	FS
	*Lookups
}

func (l *Lookups) Wrap(files FS) FS {
	if _, ok := files.(Surveyor); ok {
		return remembering{files, l}
	}
	return files
}

// Remember is wrap for any store, even one whose requests are cheap.
func (l *Lookups) Remember(files FS) FS { return remembering{Unwrap(files), l} }

// Unwrap undoes wrap, so that a table does not keep the lookups alive.
func Unwrap(files FS) FS {
	if r, ok := files.(remembering); ok {
		return r.FS
	}
	return files
}

func (l *Lookups) add(entries []Entry) {
	for _, e := range entries {
		l.entries.Store(e.Path, func() (Entry, error) { return e, nil })
	}
}

func (r remembering) Stat(ctx context.Context, path string) (Entry, error) {
	dir, _ := Split(path)
	_, complete := r.listed.Load(dir)
	stat, known := r.entries.Load(path)
	if !known && complete && dir != path {
		return Entry{}, fs.ErrNotExist
	} else if !known {
		stat, _ = r.entries.LoadOrStore(path, sync.OnceValues(func() (Entry, error) { return r.FS.Stat(ctx, path) }))
	}
	return stat.(func() (Entry, error))()
}

func (r remembering) List(ctx context.Context, dir string, enter func(Entry) bool) ([]Entry, error) {
	dirs := []string{dir}
	entries, err := r.FS.List(ctx, dir, func(e Entry) bool {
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

// Survey finds many paths of one bucket with a few requests.
func (l *Lookups) Survey(ctx context.Context, settings map[string]string, given []string) {
	const few = 3
	buckets := map[string][]string{}
	for _, path := range given {
		if parts := strings.SplitN(path, "/", 4); len(parts) == 4 && IsRemote(path) {
			if _, known := l.entries.Load(path); !known {
				root := strings.Join(parts[:3], "/")
				buckets[root] = append(buckets[root], path)
			}
		}
	}
	for root, paths := range buckets {
		files, _, _ := For(root, settings)
		if bucket, ok := files.(Surveyor); ok && len(paths) >= few {
			l.add(bucket.Survey(ctx, paths))
		}
	}
}
