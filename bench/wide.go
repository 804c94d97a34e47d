//go:build unix

package main

import (
	"fmt"
	"path/filepath"
	"strconv"
)

// The rows of the wide benchmark's tables.
const smallRows, largeRows = 10_000, 3_000_000

// wideInput returns bench/wide, and the folder with its tables and files.
func (b *bench) wideInput(rows int) (program, dir string, err error) {
	if program, err = b.build("./bench/wide"); err == nil {
		n := strconv.Itoa(rows)
		dir, err = b.input("wide-"+n, func(dir string) []string { return []string{program, "generate", n, dir} })
	}
	return program, dir, err
}

func wide(b *bench) error {
	for _, rows := range []int{smallRows, largeRows} {
		program, dir, err := b.wideInput(rows)
		if err != nil {
			return err
		}
		peers := []peer{
			{name: "iskra", command: []string{program, "jobs", dir}},
			{name: "polars", command: b.script("wide_polars.py", dir)},
		}
		if b.spark {
			peers = append(peers, peer{name: "pyspark", command: b.script("wide_spark.py", dir), slow: true})
		}
		r, err := b.race(true, peers...)
		if err != nil {
			return err
		}
		// One process runs all jobs on both engines.
		clear(r.megabytes)
		r.putWorstFirst()
		r.notes = []string{r.summary("duckdb"), r.summary("polars")}
		fmt.Printf("\n%d rows\n", rows)
		if err := r.print(); err != nil {
			return err
		}
	}
	return nil
}

// waysInAndOut times how rows reach and leave a Go program, the command's user and a PySpark program.
func waysInAndOut(b *bench) error {
	program, dir, err := b.wideInput(largeRows)
	if err != nil {
		return err
	}
	command, err := b.build("./cmd/iskra")
	if err != nil {
		return err
	}
	flat := filepath.Join(dir, "flat.parquet")
	races := []struct {
		title string
		peers []peer
	}{
		{"Go", []peer{{name: "iskra", command: []string{program, "ways", dir}}}},
		{"the command, for the whole process", []peer{{name: "iskra", command: []string{program, "formats", dir, command}}}},
		{"PySpark", []peer{
			{name: "iskra", command: append([]string{command, "exec", "--"}, b.script("pyspark_ways.py", "iskra", flat)...)},
			{name: "pyspark", command: b.script("pyspark_ways.py", "pyspark", flat)},
		}},
	}
	if !b.spark {
		races[2].peers = races[2].peers[:1]
	}
	for _, race := range races {
		r, err := b.race(true, race.peers...)
		if err != nil {
			return err
		}
		clear(r.megabytes)
		r.putWorstFirst()
		fmt.Printf("\n%s\n", race.title)
		if err := r.print(); err != nil {
			return err
		}
	}
	return nil
}
