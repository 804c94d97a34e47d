//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

// userFunctions races bench/udf with its peers at each size. Spark, which is slow, runs only at the
// smallest. No Python peer runs on tiny groups, where a call for each takes it minutes.
func userFunctions(b *bench) error {
	program, err := b.build("./bench/udf")
	if err != nil {
		return err
	}
	for i, rows := range []int{10_000_000, 40_000_000, 200_000_000} {
		size := strconv.Itoa(rows)
		var peers []peer
		for _, variant := range []string{"", "20k-groups", "tiny-groups", "random-order", "sleep"} {
			if variant == "sleep" && i > 0 {
				continue
			}
			peers = append(peers, peer{name: "iskra", command: []string{program, "-answers", size, variant}})
			if variant != "tiny-groups" {
				peers = append(peers, peer{name: "polars", command: b.script("udf_bench.py", "polars", size, variant)})
			}
			if b.spark && i == 0 && variant != "tiny-groups" {
				peers = append(peers, peer{"pyspark", b.script("udf_bench.py", "pyspark", size, variant), true})
			}
		}
		peers = append(peers, peer{name: "iskra", command: []string{program, "-answers", size, "fugue-sql"}},
			peer{name: "duckdb-2.0", command: []string{program, "-answers", "-duckdb", size}})
		if b.spark && i == 0 {
			peers = append(peers, peer{"fugue", b.script("udf_bench.py", "fugue", size), true})
		}
		if err := b.raceAndPrint(size+" cached rows", peers...); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(b.data, 0o777); err != nil {
		return err
	}
	file := filepath.Join(b.data, "points-200M.parquet")
	return b.raceAndPrint("200000000 rows from Parquet; iskra runs the Go function under a 1 GB limit, and DuckDB the SQL form",
		peer{"duckdb-2.0", []string{program, "-answers", "-duckdb", "-file", file, "200000000", "parquet"}, true},
		peer{name: "iskra", command: []string{program, "-answers", "-file", file, "200000000", "parquet"}})
}

func (b *bench) raceAndPrint(title string, peers ...peer) error {
	fmt.Printf("\n%s\n", title)
	r, err := b.race(true, peers...)
	if err != nil {
		return err
	}
	b.kept[title] = r
	return r.print()
}
