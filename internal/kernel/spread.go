package kernel

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
)

const (
	// slowRow is many times what it costs to copy a row to another thread and back.
	slowRow = 500 * time.Nanosecond
	// trialRows are the first rows, which show whether a function is slow.
	trialRows = 16
)

// spreader shares the batches of a slow function with the threads that are not calling it.
type spreader struct {
	run     Func
	threads int32
	// busy counts the threads in the function.
	busy        atomic.Int32
	tried, slow atomic.Bool
}

// Spread returns a user's row function as a kernel that keeps all threads busy if it is slow. DuckDB
// gives one thread each 122,880 rows of a table, and all of a scan from Go whose order matters.
func Spread(name string, run Func, threads int) Func {
	if threads < 2 {
		return run
	}
	return (&spreader{run: Blamed(name, run), threads: int32(threads)}).batch
}

func (s *spreader) batch(args []*vector.Vector, out *vector.Vector) error {
	s.busy.Add(1)
	defer s.busy.Add(-1)
	from := 0
	if out.Len > trialRows && !s.tried.Swap(true) {
		results, err := s.part(args, out, 0, trialRows)
		if err != nil {
			return err
		}
		from = trialRows
		out.Copy(0, results, 0, from)
	}
	parts := 1
	for s.slow.Load() && parts < out.Len-from && s.takeThread() {
		parts++
	}
	if parts == 1 && from == 0 {
		return s.timed(args, out)
	}
	start := func(i int) int { return from + i*(out.Len-from)/parts }
	results, errs := make([]*vector.Vector, parts), make([]error, parts)
	var others sync.WaitGroup
	for i := 1; i < parts; i++ {
		errs[i] = sparkerr.New(sparkerr.FunctionFailed, "A function ended its goroutine.")
		others.Go(func() {
			defer s.busy.Add(-1)
			results[i], errs[i] = s.part(args, out, start(i), start(i+1))
		})
	}
	results[0], errs[0] = s.part(args, out, start(0), start(1))
	others.Wait()
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	for i, result := range results {
		out.Copy(start(i), result, 0, result.Len)
	}
	return nil
}

func (s *spreader) takeThread() bool {
	busy := s.busy.Load()
	return busy < s.threads && s.busy.CompareAndSwap(busy, busy+1)
}

// part returns the results of some rows in Go's memory, since only one thread may write to out.
func (s *spreader) part(args []*vector.Vector, out *vector.Vector, from, to int) (*vector.Vector, error) {
	return runPart(s.timed, args, out, from, to)
}

func (s *spreader) timed(args []*vector.Vector, out *vector.Vector) error {
	start := time.Now()
	err := s.run(args, out)
	if slow := time.Since(start) > time.Duration(out.Len)*slowRow; slow != s.slow.Load() {
		s.slow.Store(slow)
	}
	return err
}
