//go:build unix

package worker

import (
	"os"
	"syscall"
)

// inherited returns a pipe from the parent. Were a function's own child to hold it too, the parent would not see the worker die.
func inherited(fd uintptr) *os.File {
	syscall.CloseOnExec(int(fd))
	// A read that blocks its thread would hold up a worker that has only one. If this fails, it is just slower.
	_ = syscall.SetNonblock(int(fd), true)
	return os.NewFile(fd, "pipe")
}
