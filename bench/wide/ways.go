//go:build cgo

package main

import (
	"fmt"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/types"
)

const wayColumns = "SELECT id, qty, amount, kind, email, ts FROM flat"

type event struct {
	ID     int64
	Qty    int32
	Amount *float64
	Kind   string
	Email  *string
	TS     time.Time
}

// timeWays moves six columns between the engine and Go. DuckDB's figure is for producing the same batches and
// converting nothing, which is the least that any way out can take.
func (e *engines) timeWays() {
	timed := func(peer, way string, run func() int) {
		start := time.Now()
		rows := run()
		fmt.Printf("%s %s %.5f =%d\n", peer, way, time.Since(start).Seconds(), rows)
	}
	out := func(way string, run func() int) {
		timed("iskra", way, run)
		timed("duckdb-batches", way, e.countBatches)
	}
	df := must(e.s.SQL(e.ctx, wayColumns)).WithColumn("ts", fn.Col("ts").Cast(types.Timestamp))
	var events []event
	out("Collect", func() int {
		events = must(iskra.Collect[event](e.ctx, df))
		return len(events)
	})
	out("Rows", func() (n int) {
		for _, err := range iskra.Rows[event](e.ctx, df) {
			check(err)
			n++
		}
		return n
	})
	out("Arrow", func() (n int) {
		reader := must(df.Arrow(e.ctx))
		defer reader.Release()
		for reader.Next() {
			n += int(reader.RecordBatch().NumRows())
		}
		check(reader.Err())
		return n
	})
	// The total needs every column.
	count := func(df iskra.DataFrame) int {
		total := df.SelectExpr("count(coalesce(id + qty + amount + length(kind) + length(email) + unix_micros(ts), 0))")
		return int(must(iskra.Collect[int64](e.ctx, total))[0])
	}
	timed("iskra", "FromSlice", func() int { return count(iskra.FromSlice(e.s, events)) })
	timed("iskra", "Arrow out and in", func() int {
		reader := must(df.Arrow(e.ctx))
		defer reader.Release()
		return count(e.s.FromArrow(reader))
	})
}

func (e *engines) countBatches() (n int) {
	rows := must(e.db.Query(wayColumns, []types.Type{types.Long}, false))
	for batch := must(rows.Next()); batch != nil; batch = must(rows.Next()) {
		n += batch.Len
	}
	return n
}
