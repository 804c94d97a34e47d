package store

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/iskra-data/iskra/sparkerr"
)

// Local is the machine's own file system.
type Local struct{}

// StagePrefix starts the name of every staging folder.
const StagePrefix = ".iskra-"

func entry(path string, info fs.FileInfo) Entry {
	return Entry{Path: path, Size: info.Size(), Modified: info.ModTime(), Dir: info.IsDir()}
}

// Stat refuses pipes and devices, which can be neither read twice nor replaced.
func (Local) Stat(_ context.Context, path string) (Entry, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, syscall.ENOTDIR):
		return Entry{}, fs.ErrNotExist
	case errors.Is(err, fs.ErrNotExist):
		if _, aside := os.Lstat(asidePath(path)); aside == nil {
			return Entry{}, fmt.Errorf("%w: the old data is at %s; run the write again", ErrUnfinished, asidePath(path))
		}
		return Entry{}, err
	case err != nil:
		return Entry{}, err
	case !info.IsDir() && !info.Mode().IsRegular():
		return Entry{}, sparkerr.Unsupported("%s, which is neither a file nor a folder", path)
	}
	return entry(path, info), nil
}

// ErrUnfinished says that a path is missing because a write stopped while it replaced it.
var ErrUnfinished = errors.New("a write to this path did not finish")

// List follows symbolic links, except those that lead back to a folder above them.
func (Local) List(ctx context.Context, dir string, enter func(Entry) bool) ([]Entry, error) {
	var entries []Entry
	var walk func(dir string, above []fs.FileInfo) error
	walk = func(dir string, above []fs.FileInfo) error {
		children, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		for _, child := range children {
			path := Join(dir, child.Name())
			info, err := os.Stat(path)
			if err != nil {
				// A broken link is listed as a file, so that reading it fails and removing it works.
				if info, err = os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
					continue
				} else if err != nil {
					return err
				}
			}
			e := entry(path, info)
			e.Link = child.Type()&fs.ModeSymlink != 0
			entries = append(entries, e)
			if e.Dir && enter(e) && !slices.ContainsFunc(above, func(a fs.FileInfo) bool { return os.SameFile(a, info) }) {
				if err := walk(path, append(above, info)); err != nil {
					return err
				}
			}
		}
		return ctx.Err()
	}
	root, err := os.Stat(dir)
	if err == nil {
		err = walk(dir, []fs.FileInfo{root})
	}
	return entries, err
}

func unchanged(file Entry, info fs.FileInfo, err error) error {
	if err == nil && (info.Size() != file.Size || !file.Modified.IsZero() && !info.ModTime().Equal(file.Modified)) {
		return ErrChanged
	}
	return err
}

// Open checks the file's size and time against those listed.
func (Local) Open(_ context.Context, file Entry, offset int64) (io.ReadCloser, error) {
	// The flag means nothing to a file, and saves the four calls with which os would set and clear it.
	f, err := os.OpenFile(file.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err := unchanged(file, info, err); err != nil {
		f.Close()
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(f, offset, file.Size-offset), f}, nil
}

// ReadAt checks the file as Open does.
func (l Local) ReadAt(ctx context.Context, file Entry, p []byte, offset int64) error {
	r, err := l.Open(ctx, file, offset)
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = io.ReadFull(r, p)
	return err
}

// Remote returns false.
func (Local) Remote() bool { return false }

// Unchanged returns an error unless a local file is as it was listed.
func Unchanged(file Entry) error {
	info, err := os.Stat(file.Path)
	return unchanged(file, info, err)
}

// URI returns a file URI.
func (Local) URI(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(path, "/")}).String()
}

// ownPrefix starts the names of what a write to target keeps beside it.
func ownPrefix(target string) string {
	_, name := Split(target)
	return fmt.Sprintf("%s%08x-", StagePrefix, crc32.ChecksumIEEE([]byte(name)))
}

func asidePath(target string) string {
	dir, _ := Split(target)
	return Join(dir, ownPrefix(target)+"old")
}

// Stage uses the target's own file system, so that publishing is a rename. It also clears up
// after earlier writes to target whose processes have gone.
func (l Local) Stage(ctx context.Context, target string, inside bool, _ string) (string, func(), error) {
	home, prefix := target, ownPrefix(target)+"new"
	if !inside {
		home, _ = Split(target)
	}
	if err := os.MkdirAll(home, 0o777); err != nil {
		return "", nil, err
	}
	unlock, err := l.Lock(ctx, home, true)
	if err != nil {
		return "", nil, err
	}
	defer unlock()
	if _, err := os.Lstat(target); err == nil {
		_ = os.RemoveAll(asidePath(target))
	} else {
		_ = os.Rename(asidePath(target), target)
	}
	children, _ := os.ReadDir(home)
	for _, child := range children {
		if path := Join(home, child.Name()); strings.HasPrefix(child.Name(), prefix) && abandoned(path) {
			_ = os.RemoveAll(path)
		}
	}
	dir, err := os.MkdirTemp(home, prefix)
	if err != nil {
		return "", nil, err
	}
	release, err := l.Lock(ctx, dir, true)
	if err != nil {
		return "", nil, errors.Join(err, os.Remove(dir))
	}
	return dir, func() { _ = os.RemoveAll(dir); release() }, nil
}

// Publish renames. What replaces other data reaches the disk first.
func (Local) Publish(_ context.Context, local, path string, replace bool) error {
	dir, _ := Split(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	staged, err := os.Stat(local)
	if err != nil {
		return err
	}
	old, missing := os.Lstat(path)
	if !replace {
		// A link, unlike a rename, fails if another writer came first.
		if missing == nil || !staged.IsDir() && errors.Is(os.Link(local, path), fs.ErrExist) {
			return fs.ErrExist
		}
		return os.Rename(local, path)
	}
	if err := flush(local); err != nil {
		return err
	}
	if missing != nil || !old.IsDir() && !staged.IsDir() {
		return os.Rename(local, path)
	}
	aside := asidePath(path)
	if err := os.Rename(path, aside); err != nil {
		return err
	}
	if err := os.Rename(local, path); err != nil {
		return errors.Join(err, os.Rename(aside, path))
	}
	return os.RemoveAll(aside)
}

func flush(path string) error {
	if children, err := os.ReadDir(path); err == nil {
		for _, child := range children {
			err = errors.Join(err, flush(Join(path, child.Name())))
		}
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// Remove removes a symbolic link, never what it points to.
func (Local) Remove(_ context.Context, root string, files []string) error {
	for _, path := range files {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			return err
		}
		for dir, _ := Split(path); len(dir) > len(root); dir, _ = Split(dir) {
			if syscall.Rmdir(dir) != nil {
				break
			}
		}
	}
	return nil
}
