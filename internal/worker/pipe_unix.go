//go:build unix

package worker

import (
	"os"
	"syscall"
)

// inherited returns a pipe from the parent. Were a function's own child to hold it too, the parent would not see the worker die.
func inherited(fd uintptr) *os.File {
	syscall.CloseOnExec(int(fd))
	return os.NewFile(fd, "pipe")
}
