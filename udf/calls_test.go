//go:build cgo

package udf_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/udf"
	"github.com/iskra-data/iskra/value"
)

func TestAFunctionRunsOnceForARow(t *testing.T) {
	const rows = 1000
	var calls atomic.Int64
	ctx, s := t.Context(), open(t)
	if err := s.RegisterFunction(ctx, "f", udf.Of1(func(n int64) int64 { calls.Add(1); return n + 1 })); err != nil {
		t.Fatal(err)
	}
	if err := s.Range(0, rows).CreateTempView(ctx, "t"); err != nil {
		t.Fatal(err)
	}
	for query, distinctCalls := range map[string]int64{
		"FROM t |> WHERE f(id) > 0 AND f(id + 1) > 0 AND f(id + 2) > 0":                                 3,
		"FROM t |> WHERE f(id) > 0 |> WHERE f(id + 1) > 0 |> WHERE int(string(id)) >= 0":                2,
		"FROM t |> WHERE f(id) > 0 |> EXTEND id * 2 AS b |> WHERE b >= 0 |> WHERE f(b) > 0":             2,
		"FROM t JOIN range(1000) u USING (id) |> WHERE f(t.id) > 0 AND f(t.id + 1) > 0":                 2,
		"FROM t |> EXTEND f(id) AS a |> WHERE a > 0 AND a % 5000 <> 0":                                  1,
		"FROM t |> EXTEND f(id) AS a |> WHERE a > 0 |> EXTEND f(a) + 1 AS b |> WHERE b > a":             2,
		"FROM t |> SELECT f(id), f(id) + 1, CASE WHEN id > 5 THEN f(id) END":                            1,
		"FROM t |> EXTEND f(int(string(id))) AS a |> EXTEND f(int(string(id))) * 2 AS b |> WHERE b > 0": 1,
		"FROM t |> SELECT CASE f(id) WHEN -1 THEN 1 WHEN -2 THEN 2 END":                                 1,
		"FROM t |> AGGREGATE sum(f(id)), max(f(id)), count(DISTINCT f(id)) GROUP BY id % 3":             1,
	} {
		calls.Store(0)
		df, err := s.SQL(ctx, query)
		if err == nil {
			_, err = iskra.Collect[value.Row](ctx, df)
		}
		if err != nil || calls.Load() != distinctCalls*rows {
			t.Errorf("%s: %d calls, want %d: %v", query, calls.Load(), distinctCalls*rows, err)
		}
	}
}

// Functions borrow a few entry points of DuckDB's, and the rest share one.
func TestConcurrentQueriesKeepTheirOwnFunctions(t *testing.T) {
	const queries, functions = 4, 12
	s := open(t)
	var all sync.WaitGroup
	for q := range int64(queries) {
		all.Go(func() {
			for round := range int64(10) {
				column, want := fn.Col("id"), int64(0)
				for i := range int64(functions) {
					step := q*1000 + round*functions + i
					column, want = udf.Of1(func(n int64) int64 { return 3*n + step }).Call(column), 3*want+step
				}
				if got, err := iskra.Collect[int64](t.Context(), s.Range(0, 2).Select(column)); err != nil || got[0] != want {
					t.Errorf("got %v, want %d first: %v", got, want, err)
				}
			}
		})
	}
	all.Wait()
}
