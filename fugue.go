package iskra

import (
	"context"
	"encoding/json"
	"io"
	"os"

	"github.com/iskra-data/iskra/internal/fugue"
	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/userfn/guard"
)

// FugueOptions is what a FugueSQL script can refer to. All of it is optional.
type FugueOptions struct {
	// Frames holds frames by the names that the script knows them by.
	Frames map[string]DataFrame
	// Params holds the value of each {{name}}, which is anything that fn.Lit takes.
	Params map[string]any
	// Transformers holds the functions of TRANSFORM and OUTTRANSFORM, by the names after USING.
	Transformers map[string]Transformer
	// Processors holds those of CREATE, PROCESS and OUTPUT.
	Processors map[string]Processor
	// Output is where PRINT writes. If it is nil, that is standard output.
	Output io.Writer
	// CheckpointDir is the folder for the files of CHECKPOINT and YIELD FILE.
	CheckpointDir string
}

// Processor is a function over whole frames, which a script calls in this process.
// For OUTPUT it may return the zero DataFrame.
type Processor func(ctx context.Context, call ProcessorCall) (DataFrame, error)

// ProcessorCall is the arguments of a [Processor].
type ProcessorCall struct {
	Session *Session
	// Inputs is in the script's order, and is empty for CREATE.
	Inputs []DataFrame
	// Named holds the inputs that the script names, as in `PROCESS old:a, new:b`.
	Named map[string]DataFrame
	// Params is the script's parameters as a JSON object, to be decoded with json.Unmarshal.
	Params json.RawMessage
}

// FugueResult is the frames that a script leaves. They are lazy, like any other.
type FugueResult struct {
	// Last is the frame of the last statement that gave one, or else the zero DataFrame.
	Last DataFrame
	// Yields holds the frames of YIELD by name.
	Yields map[string]DataFrame
	result *fugue.Result
}

// Close frees the cached rows and temporary checkpoints that the frames read. Call it once you have read them.
func (r *FugueResult) Close() error {
	if r == nil || r.result == nil {
		return nil
	}
	return r.result.Close()
}

// FugueSQL runs a script, which docs/fuguesql.md describes. Its PRINT, SAVE and other effects
// happen in their order, and the first that fails ends the script.
func (s *Session) FugueSQL(ctx context.Context, script string, options FugueOptions) (*FugueResult, error) {
	o := plan.Caller()
	if err := s.ready(ctx); err != nil {
		return nil, o.Blame(err)
	}
	config := fugue.Config{Engine: s.engine, Frames: map[string]plan.Relation{}, Params: options.Params,
		CheckpointDir: options.CheckpointDir, KeepResults: true,
		Resolve: func(_ context.Context, name string) (fugue.Function, error) { return s.resolve(o, options, name) },
		Print:   func(ctx context.Context, p fugue.Print) error { return s.print(ctx, options.Output, p) },
	}
	for name, df := range options.Frames {
		config.Frames[name] = df.planIn(s, o)
	}
	ran, err := fugue.Run(ctx, script, config)
	if err != nil {
		return nil, o.Blame(err)
	}
	result := &FugueResult{Yields: map[string]DataFrame{}, result: ran}
	if ran.Last != nil {
		result.Last = DataFrame{s, ran.Last}
	}
	for name, rel := range ran.Yields {
		result.Yields[name] = DataFrame{s, rel}
	}
	return result, nil
}

func (s *Session) resolve(o plan.Origin, options FugueOptions, name string) (f fugue.Function, err error) {
	transformer, ok := options.Transformers[name]
	processor := options.Processors[name]
	switch {
	case ok && processor != nil:
		err = opaque.Misuse("The name %s is both a transformer's and a processor's.", name)
	case ok:
		f.Transform, err = opaque.Transformer(transformer).Plan()
	case processor != nil:
		f.Process = func(ctx context.Context, call fugue.Call) (plan.Relation, error) {
			return s.process(ctx, o, processor, call)
		}
	}
	return f, err
}

func (s *Session) process(ctx context.Context, o plan.Origin, processor Processor, in fugue.Call) (_ plan.Relation, err error) {
	defer guard.Recover(&err)
	call := ProcessorCall{Session: s, Named: map[string]DataFrame{}, Params: json.RawMessage("{}")}
	if in.Params != "" {
		call.Params = json.RawMessage(in.Params)
	}
	for i, rel := range in.Inputs {
		call.Inputs = append(call.Inputs, DataFrame{s, rel})
		if in.Names[i] != "" {
			call.Named[in.Names[i]] = call.Inputs[i]
		}
	}
	df, err := processor(ctx, call)
	if err != nil || df.rel == nil {
		return nil, err
	}
	return df.planIn(s, o), nil
}

func (s *Session) print(ctx context.Context, w io.Writer, p fugue.Print) error {
	if w == nil {
		w = os.Stdout
	}
	df := DataFrame{s, p.Frame}
	if p.Rows == 0 {
		df = df.Limit(0)
	}
	return p.Around(w, func() error { return df.ShowTo(ctx, w, ShowOptions{Rows: p.Rows, Truncate: -1}) })
}
