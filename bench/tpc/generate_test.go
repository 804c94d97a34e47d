//go:build cgo && unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestGenerate(t *testing.T) {
	for suite, want := range map[string][2]int{"tpch": {8, 22}, "tpcds": {24, 99}} {
		dir := t.TempDir()
		if err := generate(suite, "0", dir); err != nil {
			t.Fatal(err)
		}
		tables, _ := filepath.Glob(filepath.Join(dir, "*.parquet"))
		queries, _ := filepath.Glob(filepath.Join(dir, "queries", "*.sql"))
		if got := [2]int{len(tables), len(queries)}; got != want {
			t.Errorf("%s has %v tables and queries, want %v", suite, got, want)
		}
	}
}

// This program has the generators, so it shows that the release check knows them.
func TestReleaseCheckFindsTheGenerators(t *testing.T) {
	out, err := exec.Command("../../tools/release/no-tpc", os.Args[0]).CombinedOutput()
	_, marks, _ := strings.Cut(string(out), ":\n")
	if err == nil || strings.Count(marks, "\n") != 8 {
		t.Errorf("got %v, and want all eight marks in:\n%s", err, out)
	}
}
