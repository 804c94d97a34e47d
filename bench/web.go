//go:build unix

package main

import (
	"fmt"
	"path/filepath"
	"strconv"
)

func (b *bench) clicks(sessions int) (string, error) {
	n := strconv.Itoa(sessions)
	return b.input("clicks-"+n, func(dir string) []string { return b.script("make_clicks.py", dir, n) })
}

func (b *bench) output(name string) string { return filepath.Join(b.scratch, name+".parquet") }

func webReport(b *bench) error {
	dir, err := b.clicks(b.sessions)
	if err != nil {
		return err
	}
	program, err := b.build("./examples/webanalytics")
	if err != nil {
		return err
	}
	peers := []peer{{name: "iskra", command: []string{program, dir, b.output("iskra")}}}
	for _, name := range []string{"duckdb", "polars", "pyspark"} {
		if name != "pyspark" || b.spark {
			peers = append(peers, peer{name, b.script("web_report.py", name, dir, b.output(name)), name == "pyspark"})
		}
	}
	r, err := b.race(false, peers...)
	if err != nil {
		return err
	}
	for _, p := range peers[1:] {
		if err := agree("iskra and "+p.name, b.script("same_rows.py", b.output("iskra"), b.output(p.name))...); err != nil {
			return err
		}
	}
	b.kept["web"] = r
	return r.print()
}

// largeWebReport runs the report on ten times the input, also under a memory limit. DuckDB runs once, for its answer.
func largeWebReport(b *bench) error {
	small, err := b.clicks(b.sessions)
	if err != nil {
		return err
	}
	large, err := b.clicks(10 * b.sessions)
	if err != nil {
		return err
	}
	program, err := b.build("./examples/webanalytics")
	if err != nil {
		return err
	}
	r, err := b.race(false,
		peer{name: "1×", command: []string{program, small, b.output("1×")}},
		peer{name: "10×", command: []string{program, large, b.output("10×")}},
		peer{name: "10×-in-2GB", command: []string{"env", "ISKRA_MEMORY_LIMIT=2000000000", program, large, b.output("10×-in-2GB")}},
		peer{"10×-duckdb", b.script("web_report.py", "duckdb", large, b.output("duckdb")), true})
	if err != nil {
		return err
	}
	seconds := func(peer string) float64 { return median(r.seconds[[2]string{wholeProcess, peer}]) }
	r.notes = append(r.notes, fmt.Sprintf("ten times the input takes %.1f× the time\n", seconds("10×")/seconds("1×")))
	if err := r.print(); err != nil {
		return err
	}
	return agree("iskra in 2 GB and duckdb", b.script("same_rows.py", b.output("10×-in-2GB"), b.output("duckdb"))...)
}

const threeRows = `from pyspark.sql import SparkSession
SparkSession.builder.getOrCreate().createDataFrame([(1, "a"), (2, "b"), (3, "c")], "id int, name string").show()`

// pySparkPrograms runs unchanged PySpark programs under iskra exec, and with -spark on Spark too.
func pySparkPrograms(b *bench) error {
	dir, err := b.clicks(b.sessions)
	if err != nil {
		return err
	}
	command, err := b.build("./cmd/iskra")
	if err != nil {
		return err
	}
	race := func(title string, program func(peer string) []string) error {
		peers := []peer{{name: "iskra", command: append([]string{command, "exec", "--"}, program("iskra")...)}}
		if b.spark {
			peers = append(peers, peer{"pyspark", program("pyspark"), true})
		}
		fmt.Printf("\n%s\n", title)
		r, err := b.race(false, peers...)
		if err != nil {
			return err
		}
		// Both engines work in several processes.
		clear(r.megabytes)
		return r.print()
	}
	if err := race("show three rows", func(string) []string { return []string{b.python, "-c", threeRows} }); err != nil {
		return err
	}
	lines, err := b.input("lines", func(dir string) []string { return b.script("word_count.py", dir, "1000000") })
	if err != nil {
		return err
	}
	if err := race("word count", func(string) []string { return b.script("word_count.py", lines) }); err != nil {
		return err
	}
	err = race("web report", func(peer string) []string { return b.script("web_report.py", "pyspark", dir, b.output("exec-"+peer)) })
	if err != nil || !b.spark {
		return err
	}
	return agree("iskra and pyspark", b.script("same_rows.py", b.output("exec-iskra"), b.output("exec-pyspark"))...)
}
