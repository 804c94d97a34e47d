//go:build cgo

// Command cdf times a Go row function over cached rows beside a bare loop on the same threads,
// a slow function on few rows, and a long chain of WithColumn calls.
// It prints the peer, the workload, the seconds and the answer.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/udf"
	"github.com/iskra-data/iskra/value"
)

const rows = 10_000_000

func normalCDF(v float64) float64 { return 0.5 * math.Erfc(-v/math.Sqrt2) }

var cdf = udf.Of1(normalCDF)

func must[T any](result T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return result
}

func main() {
	ctx := context.Background()
	s := must(iskra.Open(ctx))
	defer s.Close()
	chains(ctx, s)
	fewRows(ctx, s)
	df := s.Range(0, rows).Select(fn.Expr("rand(1)").As("v"))
	must(0, df.Cache(ctx))
	values := must(iskra.Collect[float64](ctx, df))
	inIskra := func() float64 { return must(iskra.Collect[float64](ctx, df.Agg(fn.Sum(cdf.Call(fn.Col("v"))))))[0] }
	// The filter keeps every row, so the loop's work is the same.
	filtered := df.WithColumn("p", cdf.Call(fn.Col("v"))).Filter(fn.Expr("p > 0")).Agg(fn.Sum(fn.Col("p")))
	for range 5 {
		timed("loop", "cdf", func() float64 { return bareLoop(values) })
		timed("iskra", "cdf", inIskra)
		timed("iskra-filtered", "cdf", func() float64 { return must(iskra.Collect[float64](ctx, filtered))[0] })
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	inIskra()
	runtime.ReadMemStats(&after)
	fmt.Printf("# the query allocates %d times for %d rows\n", after.Mallocs-before.Mallocs, rows)
}

func timed(peer, workload string, run func() float64) {
	start := time.Now()
	answer := run()
	fmt.Printf("%s %s %.4f =%v\n", peer, workload, time.Since(start).Seconds(), answer)
}

func bareLoop(values []float64) float64 {
	var wg sync.WaitGroup
	var mu sync.Mutex
	var total float64
	for part := range slices.Chunk(values, len(values)/runtime.GOMAXPROCS(0)+1) {
		wg.Go(func() {
			var sum float64
			for _, v := range part {
				sum += normalCDF(v)
			}
			mu.Lock()
			defer mu.Unlock()
			total += sum
		})
	}
	wg.Wait()
	return total
}

// fewRows times a slow function on rows that are too few for DuckDB to share, and whose order shows.
func fewRows(ctx context.Context, s *iskra.Session) {
	work := func(id int64) (sum float64) {
		for i := range 1000 {
			sum += normalCDF(float64(id+int64(i)) / 1e4)
		}
		return sum
	}
	ids := s.Range(0, 20_000)
	timed("iskra", "slow-function", func() float64 {
		return slices.Max(must(iskra.Collect[float64](ctx, ids.Select(udf.Of1(work).Call(fn.Col("id"))))))
	})
	timed("one-thread", "slow-function", func() (most float64) {
		for id := range int64(20_000) {
			most = max(most, work(id))
		}
		return most
	})
}

// chains builds and runs 1,000 steps on ten rows, each of which replaces or adds a column.
func chains(ctx context.Context, s *iskra.Session) {
	steps := map[string]func(iskra.Column) iskra.Column{
		"once":  func(c iskra.Column) iskra.Column { return c.Plus(fn.Lit(1)) },
		"twice": func(c iskra.Column) iskra.Column { return c.Plus(c).Mod(fn.Lit(1_000_003)) },
	}
	names := map[string]func(int) string{
		"replace": func(int) string { return "x" },
		"add":     func(i int) string { return fmt.Sprint("x", i) },
	}
	for _, how := range []string{"replace", "add"} {
		for _, uses := range []string{"once", "twice"} {
			timed("iskra", "chain-"+how+"-"+uses, func() float64 {
				name := names[how]
				df := s.Range(0, 10).ToDF(name(0))
				for i := range 1000 {
					df = df.WithColumn(name(i+1), steps[uses](fn.Col(name(i))))
				}
				last := must(iskra.Collect[value.Row](ctx, df))[9].Values
				return float64(last[len(last)-1].(int64))
			})
		}
	}
}
