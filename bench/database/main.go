//go:build cgo

// Command database times 5M rows on their way into PostgreSQL and out. bench/peers/database_spark.py does the same work.
//
//	database generate FILE
//	database FILE SCRATCH URL
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/iskra-data/iskra"
	_ "github.com/iskra-data/iskra/postgres"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	ctx := context.Background()
	s, err := iskra.Open(ctx, iskra.Remote(""))
	must(err)
	defer s.Close()
	if os.Args[1] == "generate" {
		must(s.Range(0, 5_000_000).SelectExpr("id", "int(xxhash64(id) % 500000) AS customer", "xxhash64(id, 1) / 1e15 AS score",
			"CAST(pmod(xxhash64(id, 2), 100000) / 100 AS DECIMAL(12, 2)) AS amount", "date_add(DATE'2020-01-01', int(id DIV 5000)) AS day",
			"timestamp_micros(1600000000000000 + id * 1234567) AS at", "id % 3 = 0 AS paid",
			"if(id % 10 = 0, NULL, concat('note ', hex(xxhash64(id, 3)))) AS note").Write().SingleFile().Parquet(ctx, os.Args[2]))
		return
	}
	url, out := os.Args[3], filepath.Join(os.Args[2], "read")
	start := time.Now()
	must(s.Load(os.Args[1]).Write().Format("jdbc").Option("url", url).Option("dbtable", "iskra_bench").Mode(iskra.Overwrite).Save(ctx, ""))
	fmt.Println("iskra write", time.Since(start).Seconds())
	whole := s.Read().Format("jdbc").Option("url", url).Option("dbtable", "iskra_bench")
	// The first read of new rows has the server mark them as committed.
	_, err = whole.Load().Count(ctx)
	must(err)
	halves := whole.Option("partitionColumn", "id").Option("lowerBound", 0).Option("upperBound", 5_000_000).Option("numPartitions", 2)
	for i, reader := range []iskra.Reader{whole, halves} {
		start = time.Now()
		must(reader.Load().Write().Mode(iskra.Overwrite).Parquet(ctx, out))
		seconds := time.Since(start).Seconds()
		sums, err := iskra.Collect[int64](ctx, s.Load(out).SelectExpr("sum(hash(*))"))
		must(err)
		fmt.Printf("iskra %s %f =%d\n", []string{"read", "read in two partitions"}[i], seconds, sums[0])
	}
}
