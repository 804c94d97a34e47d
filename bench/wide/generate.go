//go:build cgo

package main

import (
	"context"
	_ "embed"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/bench/internal/plain"
)

//go:embed tables.sql
var tablesSQL string

// tables are the Parquet files that the jobs know by name.
var tables = []string{"events", "users", "shops", "flat"}

func generate(rows int, dir string) {
	db := must(plain.Open())
	defer db.Close()
	check(os.MkdirAll(dir, 0o755))
	check(db.Exec(strings.ReplaceAll(tablesSQL, "{rows}", strconv.Itoa(rows))))
	save := func(source, name string) {
		check(db.Exec("COPY " + source + " TO " + plain.Quote(filepath.Join(dir, name))))
	}
	for _, table := range tables {
		save(table, table+".parquet")
	}
	for _, name := range []string{"flat.csv", "flat.csv.gz", "flat.json"} {
		save("flat", name)
	}
	save("(SELECT id, name, place, tags, scores, ts FROM events)", "nested.json")
	save("(SELECT id, doc::JSON::VARIANT AS v FROM events)", "variants.parquet")

	ctx := context.Background()
	s := must(iskra.Open(ctx))
	defer s.Close()
	flat := s.Load(filepath.Join(dir, "flat.parquet"))
	check(flat.Write().Option("rowTag", "event").SingleFile().Save(ctx, filepath.Join(dir, "flat.xml")))
}
