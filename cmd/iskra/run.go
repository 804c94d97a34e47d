package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/iskra-data/iskra/internal/fugue"
	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/userfn/python"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/value"
)

// scriptOptions holds the flags of iskra run, and the parameters of iskra sql.
type scriptOptions struct {
	*options
	params        map[string]any
	checkpointDir string
}

func (o *options) runCommand() *cobra.Command {
	script := &scriptOptions{options: o, params: map[string]any{}}
	cmd := &cobra.Command{
		Use:     "run [flags] SCRIPT",
		Short:   "Run a FugueSQL script, or Spark SQL where the name ends in .sql",
		Example: "  iskra run --param day=2024-01-31 --param top:=10 report.fsql",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return script.run(cmd, args[0]) },
	}
	script.registerParams(cmd.Flags())
	cmd.Flags().StringVar(&script.checkpointDir, "checkpoint-dir", "", "keep the files of CHECKPOINT and YIELD FILE in this `folder`")
	o.registerPython(cmd.Flags())
	return cmd
}

func (o *scriptOptions) registerParams(flags *pflag.FlagSet) {
	flags.FuncP("param", "p", "set a parameter, as `name=text` or name:=JSON; may be repeated", o.setParam)
}

func (o *scriptOptions) sqlParams() plan.Params {
	named := map[string]plan.Expr{}
	for name, value := range o.params {
		named[name] = opaque.Literal(plan.Origin{}, value)
	}
	return plan.Params{Named: named}
}

func (o *scriptOptions) setParam(s string) error {
	name, text, ok := strings.Cut(s, "=")
	name, typed := strings.CutSuffix(name, ":")
	if _, repeated := o.params[name]; !ok || name == "" || repeated {
		return errors.New("want name=text or name:=JSON, once for each name")
	}
	o.params[name] = text
	if !typed {
		return nil
	}
	var value any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if !json.Valid([]byte(text)) || decoder.Decode(&value) != nil {
		return errors.New("want JSON after :=")
	}
	o.params[name] = withGoNumbers(value)
	return nil
}

// withGoNumbers keeps a whole number whole, so that it can be a LIMIT.
func withGoNumbers(parsed any) any {
	switch v := parsed.(type) {
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return int(n)
		} else if wide, err := value.ParseDecimal(v.String()); err == nil && wide.Scale() == 0 {
			return wide
		}
		x, _ := v.Float64() // out of range, it is infinite
		return x
	case []any:
		for i := range v {
			v[i] = withGoNumbers(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = withGoNumbers(v[key])
		}
	}
	return parsed
}

func (o *scriptOptions) run(cmd *cobra.Command, path string) (err error) {
	var script []byte
	if path == "-" {
		script, err = io.ReadAll(cmd.InOrStdin())
	} else {
		script, err = os.ReadFile(path)
	}
	if err != nil {
		return failure{err}
	}
	return o.untilSignal(cmd, func(ctx context.Context, r *runner) error {
		if !strings.EqualFold(filepath.Ext(path), ".sql") {
			pool := python.NewPool(o.python)
			defer pool.Close()
			return o.runFugue(ctx, r, string(script), o.functionsFor(path, pool))
		}
		r.params = o.sqlParams()
		return r.runScript(ctx, strings.TrimPrefix(string(script), "\ufeff"))
	})
}

// functionsFor returns what finds the USING names of the script at a path.
// They are Python functions, from modules beside the script or in the working directory.
func (o *scriptOptions) functionsFor(path string, pool *python.Pool) fugue.Resolver {
	return func(ctx context.Context, name string) (fugue.Function, error) {
		if o.engine.Remote != "" {
			return fugue.Function{}, sparkerr.Unsupported("Python functions with --remote (%s)", name)
		}
		f, err := pool.Import(ctx, name, filepath.Dir(path), ".")
		return fugue.Function{Transform: f}, err
	}
}

func (o *scriptOptions) runFugue(ctx context.Context, r *runner, script string, functions fugue.Resolver) error {
	result, err := fugue.Run(ctx, script, fugue.Config{Engine: r.engine, Params: o.params, Resolve: functions,
		Print: r.printFrame, CheckpointDir: o.checkpointDir, Concurrency: o.engine.Threads})
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		return err
	}
	return result.Close()
}

// printFrame keeps titles and counts out of the output that programs read.
func (r *runner) printFrame(ctx context.Context, p fugue.Print) error {
	notes := r.stdout
	if r.format != tableFormat {
		notes = r.stderr
	}
	first := &plan.Limit{Unary: plan.Unary{Node: plan.NewNode(plan.Origin{}), Input: p.Frame}, Count: opaque.Literal(plan.Origin{}, p.Rows)}
	return p.Around(notes, func() error { return r.runStatement(ctx, first) })
}
