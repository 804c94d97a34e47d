package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/iskra-data/iskra/internal/connect/server"
	"github.com/iskra-data/iskra/internal/tempdir"
	"github.com/iskra-data/iskra/internal/userfn/python"
)

// exitStatus is the status of the command that `iskra exec` ran.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func (o *options) execCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec [flags] -- COMMAND [ARGUMENT...]",
		Short: "Run a PySpark program on iskra",
		Long:  "Run a command with SPARK_REMOTE set to a private server, and exit with its status.",
		Example: "  iskra exec -- python job.py\n" +
			"  iskra exec -- spark-submit --py-files lib.zip job.py\n" +
			"  iskra exec --memory-limit 4g -- pytest",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// Catching signals from here on lets the temporary files be removed.
			signals := make(chan os.Signal, 8)
			signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGPIPE)
			if !signal.Ignored(syscall.SIGHUP) { // as under nohup
				signal.Notify(signals, syscall.SIGHUP)
			}
			defer signal.Stop(signals)
			o.python.FollowClient = true
			var status exitStatus
			err := o.withServer(cmd.Context(), server.Options{IdleTimeout: 10 * 365 * 24 * time.Hour}, func(url string) (err error) {
				status, err = runClient(cmd, args, url, signals)
				return err
			})
			if err == nil && status != 0 {
				return status
			}
			return err
		},
	}
	cmd.Flags().SetInterspersed(false)
	return cmd
}

// runClient returns the status that a shell would report.
func runClient(cmd *cobra.Command, args []string, url string, signals <-chan os.Signal) (exitStatus, error) {
	dir, err := tempdir.New("shim")
	if err != nil {
		return 0, err
	}
	defer func() { _ = dir.Remove() }() // a later run sweeps what is left
	shim, err := python.InstallShim(dir.Path, url)
	if err != nil {
		return 0, err
	}
	args = python.WithLauncher(dir.Path, args)
	client := exec.Command(args[0], args[1:]...)
	client.Env = append(os.Environ(), shim...)
	client.Stdin, client.Stdout, client.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	if err := client.Start(); err != nil {
		fmt.Fprintln(client.Stderr, "iskra:", err)
		if errors.Is(err, os.ErrPermission) {
			return 126, nil
		}
		return 127, nil
	}
	done := make(chan error)
	go func() { done <- client.Wait() }()
	onTerminal := isTerminal(client.Stdin) || isTerminal(client.Stderr)
	for {
		select {
		case s := <-signals:
			// A terminal sends its keys' signals to the client too, and a second Ctrl-C would cut its clean-up short.
			if s != syscall.SIGPIPE && (!onTerminal || s != syscall.SIGINT && s != syscall.SIGQUIT) {
				_ = client.Process.Signal(s) // it may have just exited
			}
		case err := <-done:
			exit, ok := errors.AsType[*exec.ExitError](err)
			if !ok {
				return 0, err
			}
			if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return 128 + exitStatus(status.Signal()), nil
			}
			return exitStatus(exit.ExitCode()), nil
		}
	}
}
