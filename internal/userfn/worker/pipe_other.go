//go:build !unix

package worker

import "os"

func inherited(fd uintptr) *os.File { return os.NewFile(fd, "pipe") }
