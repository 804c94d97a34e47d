package store

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/sparkerr"
)

// TailLister is an FS that can pass over the start of a long folder.
type TailLister interface {
	// ListFrom returns the files directly in dir whose names sort after a given one, in order.
	ListFrom(ctx context.Context, dir, after string) ([]Entry, error)
}

// ListFrom is that of a [TailLister], for any FS. A folder that does not exist is empty.
func ListFrom(ctx context.Context, files FS, dir, after string) (entries []Entry, err error) {
	if lister, ok := files.(TailLister); ok {
		entries, err = lister.ListFrom(ctx, dir, after)
	} else {
		entries, err = files.List(ctx, dir, func(Entry) bool { return false })
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	first := Join(dir, after)
	return slices.DeleteFunc(entries, func(e Entry) bool { return e.Dir || e.Path <= first }), err
}

func (l Local) ListFrom(ctx context.Context, dir, after string) (entries []Entry, err error) {
	if _, err := l.Stat(ctx, dir); err != nil {
		return nil, err
	}
	children, err := os.ReadDir(dir)
	for _, child := range children {
		if path := Join(dir, child.Name()); child.Name() > after {
			info, err := os.Stat(path)
			if err == nil {
				entries = append(entries, entry(path, info))
			} else if !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
	}
	return entries, err
}

// ReadAll returns the whole of a file that has been listed.
func ReadAll(ctx context.Context, files FS, file Entry) ([]byte, error) {
	data := make([]byte, file.Size)
	if len(data) == 0 {
		return data, nil
	}
	return data, files.ReadAt(ctx, file, data, 0)
}

// ReadFile returns the whole of the file at a path.
func ReadFile(ctx context.Context, files FS, path string) ([]byte, error) {
	file, err := files.Stat(ctx, path)
	if err != nil {
		return nil, err
	}
	return ReadAll(ctx, files, file)
}

// WriteFile publishes data at path, by way of a folder that Stage has made.
func WriteFile(ctx context.Context, files FS, stage, path string, data []byte, replace bool) error {
	dir, err := os.MkdirTemp(stage, "file")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	local := filepath.Join(dir, "file")
	if err := os.WriteFile(local, data, 0o666); err != nil {
		return err
	}
	if parent, _ := Split(path); !replace && !files.Remote() {
		// On a file system with no hard links, only the lock keeps one writer from replacing another's file.
		if err := os.MkdirAll(parent, 0o777); err != nil {
			return err
		}
		unlock, err := files.Lock(ctx, parent, true)
		if err != nil {
			return err
		}
		defer unlock()
	}
	return files.Publish(ctx, local, path, replace)
}

// Beside is For, for a file that the log of a table at root names. A log cannot lead to another kind of store.
func Beside(root, path string, settings map[string]string) (FS, string, error) {
	kind := func(path string) string {
		if match := scheme.FindStringSubmatch(path); match != nil && IsRemote(path) {
			return cmp.Or(packages[match[1]], match[1])
		}
		return ""
	}
	if kind(path) != kind(root) {
		return nil, "", sparkerr.Unsupported("the file %s of the table %s, which is in another kind of store", secret.Hide(path), root)
	}
	return For(path, settings)
}
