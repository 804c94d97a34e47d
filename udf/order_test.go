//go:build cgo

package udf_test

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/udf"
)

func TestReorderingCannotMisalignColumns(t *testing.T) {
	s, err := iskra.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	type row struct{ V int }
	type rank struct{ Rank int }
	type columns struct{ V []int }
	byValue := func(a, b row) int { return cmp.Compare(a.V, b.V) }
	df := query(t, s, "SELECT * FROM VALUES ('c', 30L), ('a', 10L), ('b', 20L) AS t(name, v)")
	for name, c := range map[string]struct {
		f      iskra.Transformer
		schema string
	}{
		"in place":  {udf.Rows(func(rows []row) []row { slices.SortFunc(rows, byValue); return rows }), "*"},
		"in a copy": {udf.Rows(func(rows []row) []row { return slices.SortedFunc(slices.Values(rows), byValue) }), "*"},
		"on the way": {udf.Rows(func(rows []row) []rank {
			slices.SortFunc(rows, byValue)
			return []rank{{1}, {2}, {3}}
		}), "*,rank:long"},
		"pointers":        {udf.Rows(func(rows []*struct{ V *int64 }) []*struct{ V *int64 } { slices.Reverse(rows); return rows }), "*"},
		"a narrower copy": {udf.Rows(func([]row) []struct{ V int32 } { return []struct{ V int32 }{{10}, {20}, {30}} }), "*"},
		"strings": {udf.Rows(func(rows []struct{ Name string }) []rank {
			slices.Reverse(rows)
			return make([]rank, 3)
		}), "*,rank:long"},
		"a column": {udf.Columns(func(_ context.Context, c columns) (columns, error) { slices.Sort(c.V); return c, nil }), "*"},
	} {
		if got, err := table(t, df.Transform(c.f, iskra.OutputSchema(c.schema))); err == nil ||
			!strings.Contains(err.Error(), "changed the order") {
			t.Errorf("sorting %s gives %s, %v", name, got, err)
		}
	}
	double := udf.Rows(func(rows []row) []row {
		for i := range rows {
			rows[i].V *= 2
		}
		return rows
	})
	if got, err := table(t, df.Transform(double, iskra.OutputSchema("*"))); err != nil || !strings.HasSuffix(got, "[a 20][b 40][c 60]") {
		t.Errorf("changing values in place gives %s, %v", got, err)
	}
}

// BenchmarkPassThrough is mostly the cost of the check.
func BenchmarkPassThrough(b *testing.B) {
	s, err := iskra.Open(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	defer s.Close()
	df := s.Range(0, 2_000_000).SelectExpr("id", "id DIV 1000 AS k", "id * 0.5D AS v").
		Transform(udf.Rows(centre), iskra.PartitionBy("k"), iskra.OutputSchema("*")).SelectExpr("sum(id + v)")
	for b.Loop() {
		if _, err := iskra.Collect[float64](b.Context(), df); err != nil {
			b.Fatal(err)
		}
	}
}
