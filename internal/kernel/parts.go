package kernel

import (
	"sync/atomic"

	"github.com/iskra-data/iskra/internal/vector"
)

// partBytes bounds the arguments and results of one call of a user's function, which works on copies of them.
const partBytes = 8 << 20

// splitter calls a function on parts of a batch.
type splitter struct {
	run Func
	// resultBytes is the size of a result, on average, in the last call.
	resultBytes atomic.Int64
	// seen counts the rows so far. While they are few, so little is known of the results that calls stay small.
	seen atomic.Int64
}

// InParts returns a user's function as a kernel that takes a batch of large values a few rows at a time.
func InParts(run Func) Func { return (&splitter{run: run}).batch }

func (s *splitter) batch(args []*vector.Vector, out *vector.Vector) error {
	for from := 0; from < out.Len; {
		to := s.partEnd(args, out, from)
		results := out
		var err error
		if to-from == out.Len {
			err = s.run(args, out)
		} else if results, err = runPart(s.run, args, out, from, to); err == nil {
			out.Copy(from, results, 0, results.Len)
		}
		if err != nil {
			return err
		}
		s.resultBytes.Store(int64(results.ContentSize(0, results.Len) / results.Len))
		s.seen.Add(int64(results.Len))
		from = to
	}
	return nil
}

// partEnd returns the end of the part that starts at the row from. It has at least one row.
func (s *splitter) partEnd(args []*vector.Vector, out *vector.Vector, from int) int {
	n := out.Len - from
	if most := max(trialRows, 8*s.seen.Load()); out.HasContent() && int64(n) > 4*most {
		n = int(most)
	}
	for ; n > 1; n /= 2 {
		bytes := n * int(s.resultBytes.Load())
		for _, arg := range args {
			bytes += arg.ContentSize(from, n)
		}
		if bytes <= partBytes {
			break
		}
	}
	return from + n
}

// runPart returns the results of some rows in Go's memory.
func runPart(run Func, args []*vector.Vector, out *vector.Vector, from, to int) (*vector.Vector, error) {
	own := make([]*vector.Vector, len(args))
	for i, arg := range args {
		own[i] = vector.New(arg.Type, to-from)
		own[i].Copy(0, arg, from, to-from)
	}
	results := vector.New(out.Type, to-from)
	results.Stop = out.Stop
	return results, run(own, results)
}
