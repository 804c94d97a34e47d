// Command iskra runs Spark SQL with no JVM. See docs/cli.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	_ "github.com/iskra-data/iskra/azure"
	_ "github.com/iskra-data/iskra/cmd/iskra/internal/quickstart"
	_ "github.com/iskra-data/iskra/excel"
	_ "github.com/iskra-data/iskra/gcs"
	_ "github.com/iskra-data/iskra/iceberg"
	_ "github.com/iskra-data/iskra/mysql"
	_ "github.com/iskra-data/iskra/postgres"
	_ "github.com/iskra-data/iskra/s3"
	_ "github.com/iskra-data/iskra/sqlite"
)

// The exit statuses.
const (
	exitFailed      = 1
	exitWrongCall   = 2
	exitInterrupted = 130
)

func main() {
	// Dying of SIGPIPE would leave the engine's temporary files behind.
	signal.Ignore(syscall.SIGPIPE)
	os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// failure marks an error that came after the arguments were accepted.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (status int) {
	root := rootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	var passedOn exitStatus
	switch {
	case err == nil, errors.Is(err, syscall.EPIPE):
		return 0
	case errors.As(err, &passedOn):
		return int(passedOn)
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case errors.As(err, new(failure)):
		fmt.Fprintln(stderr, err)
		return exitFailed
	}
	fmt.Fprintf(stderr, "iskra: %v\nRun '%s --help' for usage.\n", err, cmd.CommandPath())
	return exitWrongCall
}

func rootCommand() *cobra.Command {
	opts := &options{format: tableFormat}
	root := &cobra.Command{
		Use:   "iskra",
		Short: "Spark SQL with no JVM",
		Long: "iskra runs Spark SQL with no JVM.\n\n" +
			"With no command it starts a shell, or runs the statements on standard input if that is not a terminal.",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if isTerminal(cmd.InOrStdin()) {
				return opts.withRunner(cmd, runShell)
			}
			script, err := io.ReadAll(cmd.InOrStdin())
			if err != nil {
				return failure{err}
			}
			return opts.runScript(cmd, string(script))
		},
	}
	opts.register(root.PersistentFlags())
	formats := []cobra.Completion{string(tableFormat), string(csvFormat), string(jsonlFormat)}
	// It fails only for a flag that does not exist.
	_ = root.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	root.AddCommand(opts.sqlCommand())
	root.AddCommand(opts.serveCommand())
	root.AddCommand(opts.runCommand())
	root.AddCommand(opts.execCommand())
	return root
}

// release is the version that tools/release/build gives the linker.
var release string

func version() string {
	var module string
	if info, ok := debug.ReadBuildInfo(); ok {
		module = info.Main.Version
	}
	return cmp.Or(release, module, "(devel)") + ", with Spark 4.1's SQL"
}
