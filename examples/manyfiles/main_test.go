//go:build cgo

package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAllSpellingsHaveOnePlan(t *testing.T) {
	dir, out := filepath.ToSlash(t.TempDir()), new(strings.Builder)
	if err := run(t.Context(), dir, out); err != nil {
		t.Fatal(err)
	}
	want := ": 320 rows\nOutput id, rating\n  Filter (rating > 0.1)\n    Scan parquet " + dir + "/0.parquet (4 files)\n"
	if strings.Count(out.String(), want) != 4 {
		t.Errorf("got\n%s\nwant four times%s", out, want)
	}
}
