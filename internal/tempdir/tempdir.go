// Package tempdir makes private temporary folders, and removes those that killed processes have left.
//
// A folder's owner holds a lock on a file in it, which the system releases however the process ends. Unlike a process
// ID, a lock is never reused, and means the same in all containers that share the folder. Two rules keep a sweep safe:
// the file gets its name only once it is locked, and a folder without it is left alone.
package tempdir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// LockName is the empty file that a folder has for as long as it lasts.
const LockName = "iskra-owner.lock"

var folderName = regexp.MustCompile(`^iskra-[a-z]+-\d+$`)

// Dir is a folder that only this user can enter.
type Dir struct {
	Path string
	// lock is nil on a file system without locks, where no sweep removes the folder.
	lock  *os.File
	swept chan struct{}
}

// New makes a folder in the system's temporary one, and sweeps that in the background.
// The purpose, a word in lower case, becomes part of the name.
func New(purpose string) (*Dir, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	path, err := os.MkdirTemp(parent, "iskra-"+purpose+"-")
	if err != nil {
		return nil, err
	}
	d := &Dir{Path: path, lock: createLocked(filepath.Join(path, LockName)), swept: make(chan struct{})}
	go func() {
		defer close(d.swept)
		sweep(parent)
	}()
	return d, nil
}

// Remove removes the folder. It also waits for the sweep, or short programs would never finish one.
func (d *Dir) Remove() error {
	<-d.swept
	root, err := os.OpenRoot(d.Path)
	if err == nil {
		return remove(root, d.lock)
	}
	d.lock.Close()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// remove removes a folder, and closes root and lock. The lock's file goes last, so that a sweep can finish the
// work if this process is killed.
func remove(root *os.Root, lock *os.File) error {
	entries, err := fs.ReadDir(root.FS(), ".")
	for _, entry := range entries {
		if entry.Name() != LockName {
			err = errors.Join(err, root.RemoveAll(entry.Name()))
		}
	}
	lock.Close()
	if err == nil {
		_ = root.Remove(LockName) // a sweep may have come first
	}
	root.Close()
	if err != nil {
		return err
	}
	return os.RemoveAll(root.Name())
}

// sweep removes this user's folders in parent whose owners have gone. What it cannot remove waits for the next sweep.
func sweep(parent string) {
	listing, err := os.Open(parent)
	if err != nil {
		return
	}
	defer listing.Close()
	for err == nil {
		var names []string
		names, err = listing.Readdirnames(1024)
		for _, name := range names {
			if folderName.MatchString(name) {
				removeIfAbandoned(filepath.Join(parent, name))
			}
		}
	}
}

func removeIfAbandoned(path string) {
	seen, err := os.Lstat(path)
	if err != nil || !seen.IsDir() || !isOurs(seen) {
		return
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return
	}
	defer root.Close()
	// The name could have become a link to another folder in the meantime.
	opened, err := root.Stat(".")
	if err != nil || !os.SameFile(seen, opened) {
		return
	}
	if lock := takeOver(root); lock != nil {
		_ = remove(root, lock)
	}
}
