package resultcache

import (
	"sync/atomic"
	"time"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

const (
	// slowCall is several times what a look-up costs.
	slowCall = 500 * time.Nanosecond
	// slowBatches in a row tell a slow function from a thread that had to wait.
	slowBatches = 4
)

// Bind is f.Bind for a Go function, with a memo that starts if the function proves slow.
func Bind(f *plan.Function, args []types.Type) (kernel.Func, error) {
	run, err := f.Bind(args)
	if err != nil || !f.ByRow || !f.Pure || !Takes(args) {
		return run, err
	}
	var streak atomic.Int32
	var remembering atomic.Pointer[memo]
	return func(args []*vector.Vector, out *vector.Vector) error {
		if m := remembering.Load(); m != nil {
			return m.run(args, out)
		}
		start := time.Now()
		err := run(args, out)
		if time.Since(start) < time.Duration(out.Len)*slowCall {
			streak.Store(0)
		} else if streak.Add(1) == slowBatches {
			remembering.Store(newMemo(f.Result, func(args []*vector.Vector, out *vector.Vector) (bool, error) {
				return false, run(args, out)
			}))
		}
		return err
	}, nil
}
