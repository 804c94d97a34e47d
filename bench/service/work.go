//go:build cgo && linux

package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"sync"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/udf"
)

// job is a Session with a folder for its files, and the size of its work.
type job struct {
	*iskra.Session
	dir  string
	rows int64
}

// work is one kind of query.
type work struct {
	name string
	run  func(ctx context.Context, j job) error
}

type event struct {
	Key, Value int64
	Text       string
}

// events returns rows of about 64 bytes, whose keys come in no order.
func (j job) events(keys int64) iskra.DataFrame {
	return j.Range(0, j.rows).SelectExpr(fmt.Sprintf("id * 7919 %% %d AS key", keys), "id * 104729 % 1000000007 AS value",
		"concat('an event with the number ', id) AS text")
}

// drain computes all of df and keeps nothing.
func drain(ctx context.Context, df iskra.DataFrame) error {
	return df.Write().Format("noop").Mode(iskra.Append).Save(ctx, "none")
}

var (
	unchanged = udf.Rows(func(rows []event) []event { return rows })
	streamed  = udf.Stream(func(_ context.Context, rows iter.Seq[event], yield func(event) bool) error {
		rows(yield)
		return nil
	})
	counted = udf.Aggregate1(func(texts []string) (int, error) { return len(texts), nil })
)

func sortEvents(ctx context.Context, j job) error {
	return drain(ctx, j.events(1000).OrderBy(fn.Col("value")))
}

func transformBy(t iskra.Transformer, keys int64) func(context.Context, job) error {
	return func(ctx context.Context, j job) error {
		return drain(ctx, j.events(keys).Transform(t, iskra.PartitionBy("key")))
	}
}

func aggregateBy(c iskra.Column, keys int64) func(context.Context, job) error {
	return func(ctx context.Context, j job) error { return drain(ctx, j.events(keys).GroupBy("key").Agg(c)) }
}

func writeAndRead(format string) func(context.Context, job) error {
	return func(ctx context.Context, j job) error {
		path := filepath.Join(j.dir, format)
		if err := j.events(1000).Write().Mode(iskra.Overwrite).Format(format).Save(ctx, path); err != nil {
			return err
		}
		return drain(ctx, j.Read().Format(format).SchemaDDL("key bigint, value bigint, text string").Load(path))
	}
}

func cacheEvents(ctx context.Context, j job) error {
	df := j.events(1001)
	return errors.Join(df.Cache(ctx), drain(ctx, df), df.Unpersist(context.WithoutCancel(ctx)))
}

// heavyWork holds much memory, or would if nothing stopped it.
var heavyWork = []work{
	{"sort", sortEvents},
	{"join", func(ctx context.Context, j job) error {
		return drain(ctx, j.events(1000).JoinUsing(j.events(999).ToDF("k", "value", "t"), iskra.Inner, "value"))
	}},
	{"window", func(ctx context.Context, j job) error {
		return drain(ctx, j.events(1000).SelectExpr("*", "rank() OVER (PARTITION BY key ORDER BY value)"))
	}},
	{"distinct", func(ctx context.Context, j job) error { return drain(ctx, j.events(1000).Distinct()) }},
	{"transform", transformBy(unchanged, 10_000)},
	{"transform-sort", func(ctx context.Context, j job) error {
		return drain(ctx, j.events(10_000).Transform(unchanged, iskra.PartitionBy("key")).OrderBy(fn.Col("value")))
	}},
	{"one-group-stream", transformBy(streamed, 1)},
	{"one-group-slice", transformBy(unchanged, 1)},
	{"one-partition-slice", func(ctx context.Context, j job) error {
		return drain(ctx, j.events(1).Transform(unchanged, iskra.Partitions(1, iskra.Hash)))
	}},
	{"one-group-zip", func(ctx context.Context, j job) error {
		first := udf.Zip2(func(_ context.Context, a, _ []event) ([]event, error) { return a, nil })
		return drain(ctx, j.events(1).Transform(first, iskra.PartitionBy("key"), iskra.Zip(iskra.Inner, j.events(1).Limit(5))))
	}},
	{"collect-list", aggregateBy(fn.Expr("collect_list(text)"), 10_000)},
	{"go-aggregate", aggregateBy(counted.Call(fn.Col("text")), 10_000)},
	{"one-group-aggregate", aggregateBy(counted.Call(fn.Col("text")), 1)},
	{"median", aggregateBy(fn.Expr("median(value)"), 1)},
	{"cache", cacheEvents},
	{"checkpoint", func(ctx context.Context, j job) error {
		result, err := j.FugueSQL(ctx, "SELECT * FROM events CHECKPOINT\nSELECT max(text) AS last YIELD DATAFRAME AS last",
			iskra.FugueOptions{Frames: map[string]iskra.DataFrame{"events": j.events(1000)}, CheckpointDir: j.dir})
		if err != nil {
			return err
		}
		return result.Close()
	}},
	{"csv", writeAndRead("csv")},
	{"json", writeAndRead("json")},
	{"parquet", writeAndRead("parquet")},
	{"four-at-once", func(ctx context.Context, j job) error {
		j.rows /= 2
		runs := []func(context.Context, job) error{sortEvents, cacheEvents, transformBy(unchanged, 10_000), transformBy(unchanged, 9_999)}
		failures := make([]error, len(runs))
		var all sync.WaitGroup
		for i, run := range runs {
			all.Go(func() { failures[i] = run(ctx, j) })
		}
		all.Wait()
		return errors.Join(failures...)
	}},
}
