//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
)

func rowFunction(b *bench) error {
	program, err := b.build("./bench/cdf")
	if err != nil {
		return err
	}
	r, err := b.race(true, peer{name: "iskra", command: []string{program}})
	if err != nil {
		return err
	}
	return r.print()
}

// startUp compares the command with the least that a process that links DuckDB can do.
func startUp(b *bench) error {
	command, err := b.build("./cmd/iskra")
	if err != nil {
		return err
	}
	floor, err := b.build("./bench/floor")
	if err != nil {
		return err
	}
	many := *b
	many.runs *= 10
	r, err := many.race(false, peer{name: "iskra", command: []string{command, "sql", "SELECT 1"}},
		peer{name: "duckdb", command: []string{floor}})
	if err != nil {
		return err
	}
	return r.print()
}

// tpcInput returns bench/tpc, and the folder with a suite's tables and queries.
func (b *bench) tpcInput(suite string) (program, dir string, err error) {
	if program, err = b.build("./bench/tpc"); err == nil {
		dir, err = b.input(suite+"-"+b.scale, func(dir string) []string { return []string{program, "generate", suite, b.scale, dir} })
	}
	return program, dir, err
}

func tpc(suite string) func(*bench) error {
	return func(b *bench) error {
		program, dir, err := b.tpcInput(suite)
		if err != nil {
			return err
		}
		out := func(name string) string { return filepath.Join(b.scratch, suite, name) }
		// Spark rounds the mean and the quotient of decimals to six places, where DuckDB gives a double.
		checks := []struct {
			name, tolerance string
			command         []string
		}{
			{"iskra", "", []string{program, "iskra", dir, out("iskra")}},
			{"duckdb", "1e-5", []string{program, "duckdb", dir, out("duckdb")}},
			{"pyspark", "1e-12", b.script("tpc_spark.py", dir, out("pyspark"))},
		}
		for _, c := range checks {
			if c.name == "pyspark" && !b.spark {
				continue
			}
			_, err = execute(c.command...)
			if err == nil && c.name == "duckdb" && suite == "tpcds" {
				fmt.Println("q78 is compared only with Spark: it rounds 23/40 to 0.58, and DuckDB to 0.57")
				err = os.Remove(filepath.Join(out(c.name), "q78.parquet"))
			}
			if err == nil && c.name != "iskra" {
				err = agree(fmt.Sprintf("iskra and %s, to %s", c.name, c.tolerance),
					program, "compare", out(c.name), out("iskra"), c.tolerance)
			}
			if err != nil {
				return err
			}
		}
		r, err := b.race(true, peer{command: []string{program, "time", dir}})
		if err != nil {
			return err
		}
		r.addTotal()
		b.kept[suite] = r
		return r.print()
	}
}

func asOfJoin(b *bench) error {
	program, err := b.build("./bench/asof")
	if err != nil {
		return err
	}
	return b.raceAndPrint("2M events and 35,000 rates", peer{name: "all", command: []string{program, b.scratch}})
}
