//go:build cgo

// Command asof times an as-of join of 2M events to 35,000 daily rates, in iskra and in DuckDB.
// With SPARK_REMOTE set, it also runs the join on that cluster, which must see the folder.
//
//	asof SCRATCH
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/bench/internal/plain"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/types"
)

func must[T any](result T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return result
}

// checksum changes if any event gets another rate.
const checksum = "sum((id % 1009 + 1) * rate)"

func main() {
	ctx, events, rates := context.Background(), os.Args[1]+"/events.parquet", os.Args[1]+"/rates.parquet"
	s := must(iskra.Open(ctx, iskra.Remote(""), iskra.Setting("spark.sql.session.timeZone", "UTC")))
	defer s.Close()
	for path, df := range map[string]iskra.DataFrame{
		events: s.Range(0, 2_000_000).SelectExpr("id", "concat('C', pmod(hash(id), 10)) AS currency",
			"timestamp_seconds(1400000000 + pmod(xxhash64(id), 3600 * 86400)) AS at"),
		rates: s.Range(0, 35_000).SelectExpr("concat('C', id % 10) AS currency", "timestamp_seconds(1400025600 + id DIV 10 * 86400) AS day",
			"pmod(hash(id), 9973) AS rate"),
	} {
		must(0, df.Write().Mode(iskra.Overwrite).SingleFile().Parquet(ctx, path))
	}
	inGo := func(s *iskra.Session) int64 {
		joined := s.Read().Parquet(events).JoinAsOf(s.Read().Parquet(rates), iskra.Left, fn.Col("at").Ge(fn.Col("day")), "currency")
		return must(iskra.Collect[int64](ctx, joined.SelectExpr(checksum)))[0]
	}
	db := must(plain.Open())
	defer db.Close()
	query := fmt.Sprintf("SELECT CAST(%s AS BIGINT) FROM %s e ASOF LEFT JOIN %s r ON e.currency = r.currency AND e.at >= r.day",
		checksum, plain.Quote(events), plain.Quote(rates))
	measure := func(peer string, run func() int64) {
		start, answer := time.Now(), run()
		fmt.Printf("%s join %f =%d\n", peer, time.Since(start).Seconds(), answer)
	}
	for range 3 {
		measure("iskra", func() int64 { return inGo(s) })
		measure("iskra-sql", func() int64 { return must(iskra.Collect[int64](ctx, must(s.SQL(ctx, query))))[0] })
		measure("duckdb-2.0", func() int64 { return must(db.Column(query, types.Long))[0].(int64) })
	}
	if os.Getenv("SPARK_REMOTE") != "" {
		cluster := must(iskra.Open(ctx))
		defer cluster.Close()
		measure("cluster", func() int64 { return inGo(cluster) })
	}
}
