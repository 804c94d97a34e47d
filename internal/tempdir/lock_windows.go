package tempdir

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// openUnshared returns a file that nobody else can open until it is closed, or nil.
func openUnshared(path string, disposition uint32) *os.File {
	name, err := syscall.UTF16PtrFromString(path)
	if err != nil {
		return nil
	}
	handle, err := syscall.CreateFile(name, syscall.GENERIC_WRITE, 0, nil, disposition, syscall.FILE_ATTRIBUTE_NORMAL, 0)
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(handle), path)
}

func createLocked(path string) *os.File { return openUnshared(path, syscall.CREATE_NEW) }

func takeOver(root *os.Root) *os.File {
	return openUnshared(filepath.Join(root.Name(), LockName), syscall.OPEN_EXISTING)
}

// isOurs relies on each user having a temporary folder of their own.
func isOurs(fs.FileInfo) bool { return true }
