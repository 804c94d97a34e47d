//go:build !unix

package python

import (
	"os"
	"os/exec"
	"runtime"

	"github.com/iskra-data/iskra/sparkerr"
)

func startGroup(*exec.Cmd) error { return sparkerr.Unsupported("Python functions on %s", runtime.GOOS) }

func killGroup(*os.Process) {}
