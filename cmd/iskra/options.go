package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"github.com/docker/go-units"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/engine/embedded"
	"github.com/iskra-data/iskra/internal/engine/remote"
	"github.com/iskra-data/iskra/internal/userfn/python"
)

// options holds the flags that all commands take.
type options struct {
	engine engine.Options
	format format
	python python.Options
}

func (o *options) register(flags *pflag.FlagSet) {
	o.engine.Settings = map[string]string{}
	flags.Func("format", "print results as `table|csv|jsonl` (default table)", func(s string) error {
		o.format = format(s)
		if o.format != tableFormat && o.format != csvFormat && o.format != jsonlFormat {
			return errors.New("want table, csv or jsonl")
		}
		return nil
	})
	flags.Func("conf", "set a Spark setting, as `key=value`; may be repeated", func(s string) error {
		key, value, ok := strings.Cut(s, "=")
		o.engine.Settings[key] = value
		if !ok || key == "" {
			return errors.New("want key=value")
		}
		return nil
	})
	flags.Func("warehouse", "keep databases, tables and views in this `folder`, from one run to the next", func(s string) error {
		if s == "" {
			return errors.New("want a folder")
		}
		o.engine.SetWarehouse(s)
		return nil
	})
	o.engine.Remote = os.Getenv("SPARK_REMOTE")
	flags.Func("remote", "run on the cluster at this `address`, such as sc://host:15002 (default $SPARK_REMOTE)", func(s string) error {
		o.engine.Remote = s
		return nil
	})
	flags.Func("threads", "use `n` threads (default one for each core)", func(s string) (err error) {
		if o.engine.Threads, err = strconv.Atoi(s); err != nil || o.engine.Threads < 1 {
			return errors.New("want a positive number")
		}
		return nil
	})
	flags.Func("memory-limit", "spill to disk past this `size`, such as 512m or 4GB", func(s string) (err error) {
		if o.engine.MemoryLimit, err = units.RAMInBytes(s); err != nil || o.engine.MemoryLimit < 1 {
			return errors.New("want a size such as 512m or 4GB")
		}
		return nil
	})
}

// open returns the engine that the flags choose.
func (o *options) open(ctx context.Context) (engine.Engine, error) {
	if o.engine.Remote != "" {
		return remote.Open(ctx, o.engine)
	}
	// While DuckDB's threads hold all of Go's processors, Go's monitor keeps waking to take them back. That costs a tenth of two cores.
	o.engine.Threads = cmp.Or(o.engine.Threads, cores)
	runtime.GOMAXPROCS(cores + 1)
	return embedded.Open(ctx, o.engine)
}

var cores = runtime.GOMAXPROCS(0)

func (o *options) registerPython(flags *pflag.FlagSet) {
	flags.StringVar(&o.python.Executable, "python", "", "run Python functions with this `program` (default $PYSPARK_PYTHON, or python3)")
}

// withRunner opens an engine for the duration of use.
func (o *options) withRunner(cmd *cobra.Command, use func(context.Context, *runner) error) error {
	e, err := o.open(cmd.Context())
	if err == nil {
		err = use(cmd.Context(), &runner{engine: e, format: o.format, stdout: cmd.OutOrStdout(), stderr: cmd.ErrOrStderr()})
		err = errors.Join(err, e.Close())
	}
	if err != nil {
		return failure{err}
	}
	return nil
}

func (o *options) runScript(cmd *cobra.Command, script string) error {
	return o.untilSignal(cmd, func(ctx context.Context, r *runner) error { return r.runScript(ctx, script) })
}

// untilSignal is withRunner with a context that a signal cancels.
func (o *options) untilSignal(cmd *cobra.Command, use func(context.Context, *runner) error) error {
	return o.withRunner(cmd, func(ctx context.Context, r *runner) error {
		ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		// A second signal kills a process that is stuck, say on a full pipe.
		context.AfterFunc(ctx, stop)
		return use(ctx, r)
	})
}
