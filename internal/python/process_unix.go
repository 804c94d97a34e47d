//go:build unix

package python

import (
	"os"
	"os/exec"
	"syscall"
)

// startGroup gives cmd its own process group, so that Ctrl-C reaches only the client.
func startGroup(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd.Start()
}

func killGroup(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }
