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

// socketPair returns sockets that block. The engine's threads are not Go's own, and waking one
// through the runtime's poller costs more than many a call.
func socketPair() (ours, theirs *os.File, _ error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	for _, fd := range pair {
		syscall.CloseOnExec(fd)
		_ = syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_SNDBUF, bufferSize) // a smaller one is only slower
	}
	return os.NewFile(uintptr(pair[0]), "worker"), os.NewFile(uintptr(pair[1]), "engine"), nil
}

// hangUp also wakes a blocked read, which would outlast the worker if a child of it kept the socket.
func hangUp(socket *os.File) {
	_ = syscall.Shutdown(int(socket.Fd()), syscall.SHUT_RDWR)
	socket.Close()
}
