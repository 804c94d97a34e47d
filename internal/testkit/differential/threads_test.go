//go:build cgo

package differential

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
)

type frame = iskra.DataFrame

// orderSteps each lose the order of rows or depend on it. They keep the columns id, k and v; n is from 2 to 9.
var orderSteps = []struct {
	name  string
	apply func(df, source frame, n int) frame
}{
	{"row id", setV("monotonically_increasing_id() + %d")},
	{"rand", setV("bigint(rand(%d) * 1e6)")},
	{"rand in a branch", setV("if(k %% 3 = 0, bigint(randn(%d) * 1e6), v)")},
	{"uuid", setV("xxhash64(uuid(%d)) %% 1000")},
	{"row number with ties", setV("bigint(row_number() OVER (PARTITION BY k ORDER BY id %% %d))")},
	{"lag with ties", setV("lag(id) OVER (PARTITION BY k %% %d ORDER BY k)")},
	{"partition id", setV("bigint(spark_partition_id() + %d)")},
	{"sample", func(df, _ frame, n int) frame { return df.Sample(0.7, int64(n)) }},
	{"random filter", func(df, _ frame, n int) frame {
		return df.Filter(fn.Expr(fmt.Sprintf("k %% 7 > 0 AND rand(%d) < 0.8", n)))
	}},
	{"distinct", func(df, _ frame, n int) frame {
		return df.SelectExpr(fmt.Sprintf("id div %d AS id", n), "k % 5 AS k", "v % 2 AS v").Distinct()
	}},
	{"drop duplicates", func(df, _ frame, n int) frame { return coarsen(df, n).DropDuplicates("id") }},
	{"first and last", func(df, _ frame, n int) frame {
		return coarsen(df, n).GroupBy("id").Agg(fn.Expr("first(k) AS k"), fn.Expr("last(v) AS v"))
	}},
	{"collect", func(df, _ frame, n int) frame {
		return coarsen(df, n).GroupBy("id").Agg(fn.Expr("min(k) AS k"), fn.Expr("xxhash64(collect_list(v)) % 1000 AS v"))
	}},
	{"union", func(df, source frame, n int) frame {
		return source.Filter(fn.Expr(fmt.Sprintf("id %% %d = 0", n))).Union(df)
	}},
	{"join", func(df, source frame, n int) frame {
		other := source.Filter(fn.Expr(fmt.Sprintf("id %% %d = 0", n))).SelectExpr("id AS other", "v AS w")
		return df.Join(other, iskra.Left, fn.Expr("id = other")).SelectExpr("id", "k", "coalesce(w, v) AS v")
	}},
	{"explode", func(df, _ frame, n int) frame {
		return df.SelectExpr("id", "k", fmt.Sprintf("explode(if(k < %d, array(v, k), array(v))) AS v", n))
	}},
	{"sort with ties", func(df, _ frame, _ int) frame { return df.OrderBy(fn.Col("k")) }},
	{"limit", func(df, _ frame, n int) frame { return df.Limit(n * 1000) }},
	{"repartition", func(df, _ frame, n int) frame { return df.Repartition(n) }},
	{"sorted partitions", func(df, _ frame, n int) frame {
		return df.Repartition(n, fn.Col("k")).SortWithinPartitions(fn.Col("v"))
	}},
	{"coalesce", func(df, _ frame, n int) frame { return df.Coalesce(n) }},
}

func setV(format string) func(df, source frame, n int) frame {
	return func(df, _ frame, n int) frame { return df.WithColumn("v", fn.Expr(fmt.Sprintf(format, n))) }
}

func coarsen(df frame, n int) frame { return df.WithColumn("id", fn.Expr(fmt.Sprintf("id div %d", n))) }

// TestThreadsAgree runs random pipelines over six files, on one thread and on four.
// A small input must also give its rows in the same order.
func TestThreadsAgree(t *testing.T) {
	e := engines{T: t}
	var sessions []*iskra.Session
	for _, threads := range []int{1, 4} {
		s, err := iskra.Open(t.Context(), iskra.Threads(threads))
		e.check(err)
		t.Cleanup(func() { e.check(s.Close()) })
		sessions = append(sessions, s)
	}
	small, large := t.TempDir()+"/small", t.TempDir()+"/large"
	for dir, rows := range map[string]int64{small: 18_000, large: 108_000} {
		df := sessions[0].Range(0, rows).SelectExpr(fmt.Sprintf("id * 7919 %% %d AS id", rows), "id % 101 AS k", "id % 1009 AS v")
		e.check(df.Write().Option("maxRecordsPerFile", fmt.Sprint(rows/6)).Parquet(t.Context(), dir))
	}
	for seed := *firstSeed; seed < *firstSeed+*count; seed++ {
		dir := []string{small, large}[seed%2]
		var results [][]int64
		var steps string
		for _, s := range sessions {
			var df frame
			df, steps = orderPipeline(s.Read().Parquet(dir), seed)
			hashes, err := iskra.Collect[int64](t.Context(), df.SelectExpr("xxhash64(id, k, v)"))
			if err != nil {
				t.Fatalf("seed %d (%s): %v", seed, steps, err)
			}
			if dir == large {
				slices.Sort(hashes)
			}
			results = append(results, hashes)
		}
		if !slices.Equal(results[0], results[1]) {
			t.Errorf("seed %d (%s) gives other rows on four threads than on one", seed, steps)
		}
	}
}

func orderPipeline(source frame, seed int) (df frame, steps string) {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	df = source
	var names []string
	for range 2 + random.IntN(3) {
		step := orderSteps[random.IntN(len(orderSteps))]
		df, names = step.apply(df, source, 2+random.IntN(8)), append(names, step.name)
	}
	return df, strings.Join(names, ", ")
}
