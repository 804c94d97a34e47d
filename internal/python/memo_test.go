package python

import (
	"testing"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// negate runs a memo of -x over rows whose arguments cycle through distinct values. Each result counts as resultBytes.
func negate(t *testing.T, rows, distinct, resultBytes int) (m *memo, calls int) {
	t.Helper()
	m = newMemo(types.Long, func(args []*vector.Vector, out *vector.Vector) (evaluation, error) {
		for i, x := range vector.Slice[int64](args[0]) {
			vector.Output[int64](out)[i] = -x
		}
		calls += out.Len
		return evaluation{bytes: resultBytes * out.Len}, nil
	})
	const batch = 1000
	for first := 0; first < rows; first += batch {
		arg, out := vector.New(types.Long, batch), vector.New(types.Long, batch)
		for i := range batch {
			vector.Output[int64](arg)[i] = int64((first + i) % distinct)
		}
		if err := m.run([]*vector.Vector{arg}, out); err != nil {
			t.Fatal(err)
		}
		for i, got := range vector.Slice[int64](out) {
			if want := -int64((first + i) % distinct); got != want {
				t.Fatalf("row %d is %d, want %d", first+i, got, want)
			}
		}
	}
	return m, calls
}

func TestMemoCallsOncePerArgumentAfterProbation(t *testing.T) {
	if _, calls := negate(t, 100_000, 3000, 8); calls != 3000+probation {
		t.Errorf("%d calls", calls)
	}
}

func TestMemoStopsGrowingAtItsBound(t *testing.T) {
	const resultBytes = 8 << 10
	m, _ := negate(t, 100_000, 20_000, resultBytes)
	if kept := len(m.rows) * resultBytes; kept > memoBytes || kept < memoBytes/2 {
		t.Errorf("it keeps %d bytes", kept)
	}
}

func TestMemoIsDroppedWhereArgumentsDoNotRepeat(t *testing.T) {
	if m, _ := negate(t, trialRows+1000, trialRows+1000, 8); m.rows != nil {
		t.Errorf("it keeps %d results", len(m.rows))
	}
}
