//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
)

// userFunctions races bench/udf with its peers. The variants of the grouped workload, and Spark, which
// is slow, run only at the smaller size. No Python peer runs on tiny groups, where it takes minutes.
func userFunctions(b *bench) error {
	program, err := b.build("./bench/udf")
	if err != nil {
		return err
	}
	const size = "10000000"
	peers := b.udfPeers(program, size)
	for _, variant := range []string{"20k-groups", "tiny-groups", "random-order", "sleep", "fugue-sql"} {
		peers = append(peers, peer{name: "iskra", command: []string{program, "-answers", size, variant}})
		if variant != "tiny-groups" && variant != "fugue-sql" {
			peers = append(peers, peer{name: "polars", command: b.script("udf_bench.py", "polars", size, variant)})
		}
	}
	if b.spark {
		peers = append(peers, peer{"pyspark", b.script("udf_bench.py", "pyspark", size), true},
			peer{"fugue", b.script("udf_bench.py", "fugue", size), true})
	}
	if err := b.raceAndPrint(size+" cached rows", peers...); err != nil {
		return err
	}
	return b.raceAndPrint("40000000 cached rows", b.udfPeers(program, "40000000")...)
}

func (b *bench) udfPeers(program, size string) []peer {
	return []peer{
		{name: "iskra", command: []string{program, "-answers", size}},
		{name: "polars", command: b.script("udf_bench.py", "polars", size)},
		{name: "duckdb-2.0", command: []string{program, "-answers", "-duckdb", size}},
	}
}

func largeUserFunctions(b *bench) error {
	program, err := b.build("./bench/udf")
	if err != nil {
		return err
	}
	if err := b.raceAndPrint("200000000 cached rows", b.udfPeers(program, "200000000")...); err != nil {
		return err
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
