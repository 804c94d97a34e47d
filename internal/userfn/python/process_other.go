//go:build !unix

package python

import (
	"os"
	"os/exec"
	"runtime"

	"github.com/iskra-data/iskra/sparkerr"
)

func socketPair() (_, _ *os.File, _ error) {
	return nil, nil, sparkerr.Unsupported("Python functions on %s", runtime.GOOS)
}

// With no socket, nothing calls these.

func startGroup(cmd *exec.Cmd) error { return cmd.Start() }
func killGroup(p *os.Process)        { _ = p.Kill() }
func hangUp(socket *os.File)         { socket.Close() }
