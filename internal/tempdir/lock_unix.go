//go:build unix

package tempdir

import (
	"io/fs"
	"os"
	"syscall"
)

// tryLock needs a file that is open for writing, which NFS asks of an exclusive lock.
func tryLock(f *os.File) bool {
	return syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
}

// createLocked returns a new file that is locked from the moment that it is at path, or nil.
func createLocked(path string) *os.File {
	f, err := os.Create(path + ".new")
	if err != nil {
		return nil
	}
	if !tryLock(f) || os.Rename(f.Name(), path) != nil {
		f.Close()
		return nil
	}
	return f
}

// takeOver returns a folder's lock if its owner has gone, and otherwise nil.
func takeOver(root *os.Root) *os.File {
	f, err := root.OpenFile(LockName, os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	if !tryLock(f) {
		f.Close()
		return nil
	}
	return f
}

func isOurs(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}
