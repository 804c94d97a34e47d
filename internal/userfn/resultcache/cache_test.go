package resultcache

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

const batch = 1000

// speller writes a number, padded to a width, and counts its calls.
type speller struct{ width, calls int }

func (s *speller) spell(n int64) string {
	return strings.Repeat(" ", s.width) + strconv.FormatInt(n, 10)
}

func (s *speller) evaluate(args []*vector.Vector, out *vector.Vector) (bool, error) {
	for i, n := range vector.Slice[int64](args[0]) {
		out.SetString(i, s.spell(n))
	}
	s.calls += out.Len
	return false, nil
}

// check runs a kernel on rows whose arguments cycle through distinct values.
func (s *speller) check(t *testing.T, run kernel.Func, rows, distinct int) {
	t.Helper()
	for first := 0; first < rows; first += batch {
		arg, out := vector.New(types.Long, batch), vector.New(types.String, batch)
		for i := range batch {
			vector.Output[int64](arg)[i] = int64((first + i) % distinct)
		}
		if err := run([]*vector.Vector{arg}, out); err != nil {
			t.Fatal(err)
		}
		for i := range batch {
			if got, want := out.String(i), s.spell(int64((first+i)%distinct)); got != want {
				t.Fatalf("row %d is %q, want %q", first+i, got, want)
			}
		}
	}
}

func TestOneCallForEachArgumentAfterProbation(t *testing.T) {
	var s speller
	s.check(t, New(types.String, s.evaluate), 100_000, 3000)
	if s.calls != 3000+probation {
		t.Errorf("%d calls", s.calls)
	}
}

func TestAMemoStopsGrowingAtItsBound(t *testing.T) {
	s := speller{width: 4 << 10}
	m := newMemo(types.String, s.evaluate)
	s.check(t, m.run, 30_000, 15_000)
	if kept := len(m.rows) * s.width; kept > memoBytes+batch*s.width || kept < memoBytes/2 {
		t.Errorf("it keeps %d bytes", kept)
	}
}

func TestAMemoIsDroppedWhereArgumentsDoNotRepeat(t *testing.T) {
	var s speller
	m := newMemo(types.String, s.evaluate)
	s.check(t, m.run, trialRows+batch, trialRows+batch)
	if m.rows != nil {
		t.Errorf("it keeps %d results", len(m.rows))
	}
}

func TestOnlyASlowPureRowFunctionIsRemembered(t *testing.T) {
	const rows, distinct = 30_000, batch
	for _, c := range []struct {
		f     plan.Function
		calls int
	}{
		{plan.Function{ByRow: true, Pure: true}, slowBatches*batch + distinct + probation},
		{plan.Function{ByRow: true}, rows},
		{plan.Function{Pure: true}, rows},
	} {
		var s speller
		c.f.Result, c.f.Bind = types.String, func([]types.Type) (kernel.Func, error) {
			return func(args []*vector.Vector, out *vector.Vector) error {
				time.Sleep(2 * batch * slowCall)
				_, err := s.evaluate(args, out)
				return err
			}, nil
		}
		run, err := Bind(&c.f, []types.Type{types.Long})
		if err != nil {
			t.Fatal(err)
		}
		s.check(t, run, rows, distinct)
		if s.calls != c.calls {
			t.Errorf("by row %t, pure %t: %d calls, want %d", c.f.ByRow, c.f.Pure, s.calls, c.calls)
		}
	}
}
