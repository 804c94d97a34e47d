package kernel

import (
	"errors"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// numbers returns the integers from 0, of which each seventh is null.
func numbers(n int) []*vector.Vector {
	v := vector.New(types.Long, n)
	for i := range n {
		vector.Output[int64](v)[i] = int64(i)
		if i%7 == 0 {
			v.SetNull(i)
		}
	}
	return []*vector.Vector{v}
}

func TestASlowFunctionRunsOnAllThreads(t *testing.T) {
	const threads, rows = 3, 1000
	spell := Of1(func(n int64) string { return strings.Repeat("x", 20) + strconv.FormatInt(n, 10) })
	// Past the trial, no part goes on until all have begun.
	var begun sync.WaitGroup
	begun.Add(threads)
	run := Spread("spell", func(args []*vector.Vector, out *vector.Vector) error {
		time.Sleep(time.Millisecond)
		if out.Len > trialRows {
			begun.Done()
			begun.Wait()
		}
		return spell(args, out)
	}, threads)
	got, want := vector.New(types.String, rows), vector.New(types.String, rows)
	if err := errors.Join(run(numbers(rows), got), spell(numbers(rows), want)); err != nil {
		t.Fatal(err)
	}
	for i := range rows {
		if !got.Same(i, want, i) {
			t.Fatalf("row %d is %v, want %v", i, got.Get(i), want.Get(i))
		}
	}
}

func TestAPanicOnAnotherThreadIsAnError(t *testing.T) {
	run := Spread("last", Of1(func(n int64) int64 {
		time.Sleep(2 * slowRow)
		if n == 99 {
			panic("no more")
		}
		return n
	}), 2)
	err := run(numbers(100), vector.New(types.Long, 100))
	if !errors.Is(err, sparkerr.FunctionFailed) || !strings.Contains(err.Error(), "last panicked: no more") {
		t.Errorf("got %v", err)
	}
}
