//go:build cgo && linux

package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/udf"
)

func slow[T any](x T) T {
	time.Sleep(2 * time.Millisecond)
	return x
}

func slowly(df func(events iskra.DataFrame) iskra.DataFrame) func(context.Context, job) error {
	return func(ctx context.Context, j job) error {
		j.rows = 100_000
		return drain(ctx, df(j.events(10_000)))
	}
}

// slowWork spends its time in one call into Go for a batch, or outside DuckDB.
var slowWork = []work{
	{"slow-row-function", slowly(func(df iskra.DataFrame) iskra.DataFrame {
		return df.Select(udf.Of1(slow[int64]).Call(fn.Col("value")))
	})},
	{"slow-aggregate", slowly(func(df iskra.DataFrame) iskra.DataFrame {
		return df.GroupBy("key").Agg(udf.Aggregate1(func(v []int64) (int, error) { return slow(len(v)), nil }).Call(fn.Col("value")))
	})},
	{"slow-map", slowly(func(df iskra.DataFrame) iskra.DataFrame { return df.Transform(udf.Map(slow[event])) })},
	{"slow-transform", slowly(func(df iskra.DataFrame) iskra.DataFrame {
		return df.Transform(udf.Rows(slow[[]event]), iskra.PartitionBy("key"))
	})},
	{"slow-stream", slowly(func(df iskra.DataFrame) iskra.DataFrame {
		return df.Transform(udf.Stream(func(_ context.Context, rows iter.Seq[event], yield func(event) bool) error {
			rows(func(e event) bool { return yield(slow(e)) })
			return nil
		}))
	})},
	{"slow-reader", func(ctx context.Context, j job) error {
		for row, err := range iskra.Rows[event](ctx, j.events(1000)) {
			slow(row)
			if err != nil {
				return err
			}
		}
		return nil
	}},
	{"csv-inference", func(ctx context.Context, j job) error {
		// The same file many times over is as much work as a large one.
		_, err := j.Read().Option("inferSchema", true).CSV(slices.Repeat([]string{filepath.Join(j.dir, "input")}, 200)...).Schema(ctx)
		return err
	}},
	{"csv-load", func(ctx context.Context, j job) error {
		return drain(ctx, j.Load(slices.Repeat([]string{filepath.Join(j.dir, "input")}, 200)...))
	}},
}

// reportCancels cancels each kind of work at several moments, and times how long its call then takes to return.
func reportCancels(ctx context.Context, dir, only string) {
	s := must(iskra.Open(ctx, iskra.Remote(""), iskra.MemoryLimit(2<<30)))
	defer s.Close()
	must(0, job{s, dir, 500_000}.events(1000).Write().CSV(ctx, filepath.Join(dir, "input")))
	var all []time.Duration
	for _, w := range slices.Concat(heavyWork, slowWork) {
		if only != "" && w.name != only {
			continue
		}
		var waits []time.Duration
		for delay := 20 * time.Millisecond; delay < 2*time.Second; delay *= 3 {
			deadline := time.Now().Add(delay)
			ctx, cancel := context.WithDeadline(ctx, deadline)
			if err := w.run(ctx, job{s, dir, 10_000_000}); errors.Is(err, context.DeadlineExceeded) {
				waits = append(waits, time.Since(deadline))
			} else if !errors.Is(err, tooLarge) {
				must(0, err)
			}
			cancel()
		}
		printWaits(w.name, waits)
		all = append(all, waits...)
	}
	printWaits("all", all)
}

func printWaits(name string, waits []time.Duration) {
	if waits != nil {
		fmt.Printf("%-20s %3d cancels, median %4d ms, worst %4d ms\n",
			name, len(waits), median(waits).Milliseconds(), slices.Max(waits).Milliseconds())
	}
}
