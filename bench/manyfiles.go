//go:build unix

package main

import (
	"fmt"
	"os"
	"slices"
)

// manyFiles also runs on S3 if ISKRA_BENCH_S3 names a folder there, such as s3://bucket/bench.
func manyFiles(b *bench) error {
	program, err := b.build("./bench/manyfiles")
	if err != nil {
		return err
	}
	var places []peer
	for _, n := range []string{"4", "1000"} {
		generate := func(dir string) []string { return []string{program, "generate", n, dir} }
		dir, err := b.input("ratings-"+n, generate)
		if err != nil {
			return err
		}
		places = append(places, peer{command: []string{program, "time", n, dir}})
		if root := os.Getenv("ISKRA_BENCH_S3"); root != "" {
			dir = root + "/ratings-" + n
			if _, err := execute(generate(dir)...); err != nil {
				return err
			}
			places = append(places, peer{command: []string{program, "time", n, dir}})
		}
	}
	r, err := b.race(true, places...)
	if err != nil {
		return err
	}
	for _, row := range r.rows {
		var times []float64
		for _, way := range []string{"chain", "fold", "paths", "glob"} {
			times = append(times, median(r.seconds[[2]string{row, way}]))
		}
		note := fmt.Sprintf("%s: the slowest spelling takes %.2f× the fastest", row, slices.Max(times)/slices.Min(times))
		if plain := r.seconds[[2]string{row, "duckdb"}]; plain != nil {
			note += fmt.Sprintf(", and %.2f× DuckDB", slices.Max(times)/median(plain))
		}
		r.notes = append(r.notes, note+"\n")
	}
	return r.print()
}
