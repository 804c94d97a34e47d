//go:build cgo

package e2e_test

import (
	"context"
	"errors"
	"iter"
	"sync"
	"testing"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/udf"
)

// Each call is so slow that the one batch would take minutes, were it run to its end.
func TestCancelStopsWithinABatch(t *testing.T) {
	const rows = 2000
	s, err := iskra.Open(t.Context(), iskra.Remote(""), iskra.Threads(1))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	df := s.Range(0, rows)
	var calls int
	var cancel func()
	slow := func(id int64) int64 {
		calls++
		cancel()
		time.Sleep(50 * time.Millisecond)
		return id
	}
	for name, df := range map[string]iskra.DataFrame{
		"reader":   df,
		"function": df.Select(udf.Of1(slow).Call(fn.Col("id"))),
		"aggregate": df.GroupBy("id").Agg(udf.Aggregate1(func(ids []int64) (int64, error) {
			return slow(ids[0]), nil
		}).Call(fn.Col("id"))).Drop("id"),
		"map":      df.Transform(udf.Map(slow)),
		"flat map": df.Transform(udf.FlatMap(func(id int64) []int64 { return []int64{slow(id)} })),
		"filter":   df.Transform(udf.Filter(func(id int64) bool { return slow(id) > 0 })),
		"stream": df.Transform(udf.Stream(func(_ context.Context, ids iter.Seq[int64], yield func(int64) bool) error {
			ids(func(id int64) bool { return yield(slow(id)) })
			return nil
		})),
	} {
		ctx, stop := context.WithCancel(t.Context())
		calls, cancel = 0, stop
		var last error
		for id, err := range iskra.Rows[int64](ctx, df) {
			last = err
			if err == nil {
				slow(id)
			}
		}
		if !errors.Is(last, context.Canceled) || calls >= rows/2 {
			t.Errorf("the %s ended with %v after %d calls", name, last, calls)
		}
	}
}

// The first query to use a pivot finds its values, and the others wait for that.
func TestCancelWhileAnotherQueryAnalyzes(t *testing.T) {
	entered, release := make(chan struct{}), make(chan struct{})
	block := sync.OnceFunc(func() {
		close(entered)
		<-release
	})
	blocking := udf.Of1(func(id int64) int64 {
		block()
		return id
	})
	df := embedded(t).Range(0, 1).WithColumn("key", blocking.Call(fn.Col("id"))).GroupBy("id").Pivot("key").Count()
	first := make(chan error)
	go func() {
		_, err := df.Schema(t.Context())
		first <- err
	}()
	<-entered
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := df.Schema(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the second query gives %v", err)
	}
	close(release)
	if err := <-first; err != nil {
		t.Error(err)
	}
}
