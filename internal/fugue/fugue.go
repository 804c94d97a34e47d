// Package fugue runs FugueSQL scripts on any engine.
//
// A script is first compiled, as a whole, to a list of steps, so that a syntax error or an unknown
// name stops it before anything runs. Each step then builds a plan from those of its inputs. A SELECT
// goes to the engine as text, with its frames bound and its parameters as values.
package fugue

import (
	"context"
	"fmt"
	"io"

	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/userfn/transform"
)

// MaxDepth is how deep statements, values and types may nest.
const MaxDepth = 100

// Config is what a script can refer to.
type Config struct {
	Engine engine.Engine
	Frames map[string]plan.Relation
	// Params holds the Go value of each {{name}}.
	Params map[string]any
	// Resolve, unless nil, finds the function that USING names.
	Resolve Resolver
	// Print shows a frame.
	Print func(context.Context, Print) error
	// CheckpointDir is where checkpoints and YIELD FILE write.
	CheckpointDir string
	// Concurrency is the value of CONCURRENCY, or 0 for the number of processors.
	Concurrency int
	// KeepResults says that the caller will read the last frame and the yielded ones.
	KeepResults bool
}

// Resolver returns the function with a name such as "f", "pkg.f" or "space:f".
// It returns the zero Function for a name that it does not know.
type Resolver func(ctx context.Context, name string) (Function, error)

// Function is what USING can name. At most one of its fields is set.
type Function struct {
	// Transform serves TRANSFORM and OUTTRANSFORM.
	Transform *transform.Func
	// Process serves CREATE, PROCESS and OUTPUT. It may return nil, but then only serves OUTPUT.
	Process func(context.Context, Call) (plan.Relation, error)
}

// Call is the arguments of a function over whole frames.
type Call struct {
	Inputs []plan.Relation
	// Names has the name that the script gave each input, as in `a:df`, or "".
	Names []string
	// Params is a JSON object, or empty.
	Params string
}

// Print is one frame of a PRINT statement.
type Print struct {
	Frame plan.Relation
	// Rows is the most rows to show.
	Rows  int
	Title string
	// Count is the number of rows in Frame, or negative unless the script asked for it.
	Count int64
}

// Around writes any title to w, calls show, and then writes any count.
func (p Print) Around(w io.Writer, show func() error) (err error) {
	if p.Title != "" {
		_, err = fmt.Fprintln(w, p.Title)
	}
	if err == nil {
		err = show()
	}
	if err == nil && p.Count >= 0 {
		_, err = fmt.Fprintln(w, "Total count:", p.Count)
	}
	return err
}

// Result is the frames that a script leaves. They may read what it cached, until Close.
type Result struct {
	// Last is nil if no statement gave a frame.
	Last   plan.Relation
	Yields map[string]plan.Relation
	run    *run
}

// Close frees what the script still holds.
func (r *Result) Close() error { return r.run.releaseAll() }

// Run runs a script. If that fails, it leaves nothing cached.
func Run(ctx context.Context, script string, config Config) (*Result, error) {
	p, err := compile(ctx, script, &config)
	if err != nil {
		return nil, err
	}
	return p.run(ctx, &config)
}
