//go:build cgo

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/iskra-data/iskra/bench/internal/plain"
)

// timeFormats has the command print a table in each of its formats. DuckDB writes the same rows, within this process.
func (e *engines) timeFormats(command string) {
	sql := "FROM " + plain.Quote(filepath.Join(e.dir, "flat.parquet"))
	for _, format := range []string{"csv", "jsonl", "table"} {
		cmd, out := exec.Command(command, "--format", format, "sql", sql), must(os.Create(filepath.Join(e.out, "iskra")))
		cmd.Stdout, cmd.Stderr = out, os.Stderr
		start := time.Now()
		check(cmd.Run())
		fmt.Printf("iskra %s %.5f\n", format, time.Since(start).Seconds())
		check(out.Close())
		if format != "table" {
			start = time.Now()
			check(e.db.Exec("COPY (" + sql + ") TO " + plain.Quote(filepath.Join(e.out, "duckdb."+format))))
			fmt.Printf("duckdb %s %.5f\n", format, time.Since(start).Seconds())
		}
	}
}
