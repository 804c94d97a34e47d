package kernel

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
)

// Blamed returns a user's function as a kernel whose errors and panics name it.
func Blamed(name string, run Func) Func {
	return func(args []*vector.Vector, out *vector.Vector) (err error) {
		defer func() {
			switch r := recover().(type) {
			case nil:
			case error:
				// It can be the engine's, which has found no room for a result.
				err = sparkerr.New(sparkerr.FunctionFailed, "The function %s panicked: %w\n%s", name, r, debug.Stack()).
					With("functionName", name, "reason", fmt.Sprint(r))
			default:
				err = sparkerr.New(sparkerr.FunctionFailed, "The function %s panicked: %v\n%s", name, r, debug.Stack()).
					With("functionName", name, "reason", fmt.Sprint(r))
			}
		}()
		if err = run(args, out); err != nil && !errors.Is(err, sparkerr.FunctionFailed) {
			err = sparkerr.New(sparkerr.FunctionFailed, "The function %s failed: %w", name, err).
				With("functionName", name, "reason", err.Error())
		}
		return err
	}
}
