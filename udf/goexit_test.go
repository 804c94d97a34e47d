//go:build cgo

package udf_test

import (
	"errors"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/udf"
)

func TestGoexitAtALateRow(t *testing.T) {
	// Each of the two threads gets past a million rows.
	const rows = 2_400_000
	s, err := iskra.Open(t.Context(), iskra.Threads(2))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	var seen atomic.Int64
	see := func(n int) {
		if seen.Add(int64(n)) >= rows {
			runtime.Goexit()
		}
	}
	type row struct{ ID int64 }
	ids, id := s.Range(0, rows), fn.Col("id")
	byRow := udf.Of1(func(x int64) int64 { see(1); return x })
	byBatch := udf.Vector1(func(x, _ []int64) error { see(len(x)); return nil })
	byGroup := udf.Aggregate1(func(x []int64) (int64, error) { see(len(x)); return 0, nil })
	for name, df := range map[string]iskra.DataFrame{
		"row":       ids.Select(byRow.Call(id).As("id")),
		"vector":    ids.Select(byBatch.Call(id).As("id")),
		"aggregate": ids.GroupBy("id").Agg(byGroup.Call(id).As("x")).Select(fn.Col("x").As("id")),
		"Map":       ids.Transform(udf.Map(func(r row) row { see(1); return r })),
		"Rows": ids.WithColumn("key", id.Mod(fn.Lit(1000))).
			Transform(udf.Rows(func(r []row) []row { see(len(r)); return r }), iskra.PartitionBy("key")),
	} {
		seen.Store(0)
		_, err := iskra.Collect[int64](t.Context(), df.Agg(fn.Sum(id)))
		blamed := errors.Is(err, sparkerr.Condition("FAILED_EXECUTE_UDF"))
		if !blamed || !strings.Contains(err.Error(), "ended its goroutine") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if n, err := ids.Count(t.Context()); n != rows || err != nil {
		t.Errorf("afterwards, counted %d: %v", n, err)
	}
}
