//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
)

func lakeTables(b *bench) error {
	program, err := b.build("./bench/lake")
	if err != nil {
		return err
	}
	// An Iceberg table cannot move, so this input is made in its place.
	dir := filepath.Join(b.data, "lake")
	if _, err := os.Stat(filepath.Join(dir, "many", "_delta_log", "_last_checkpoint")); err != nil {
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
		for _, command := range [][]string{{program, "generate", dir}, b.script("lake_deltalake.py", "generate", dir)} {
			if _, err := execute(command...); err != nil {
				return err
			}
		}
	}
	r, err := b.race(true, peer{name: "iskra", command: []string{program, "time", dir, b.scratch}},
		peer{name: "deltalake", command: b.script("lake_deltalake.py", "time", dir, b.scratch)},
		peer{name: "limited", command: []string{program, "time", dir, b.scratch, "1000"}})
	if err != nil {
		return err
	}
	against := func(row, peerRow, peer string) {
		r.notes = append(r.notes, fmt.Sprintf("%s: %.2f× %s\n", row, r.median(row, "iskra")/r.median(peerRow, peer), peer))
	}
	against("scan", "scan", "parquet")
	against("scan with vectors", "scan", "parquet")
	against("scan of Iceberg", "scan of Iceberg", "parquet")
	against("one partition", "one partition", "deltalake")
	against("merge", "merge", "deltalake")
	return r.print()
}
