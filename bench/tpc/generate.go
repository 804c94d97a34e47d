//go:build cgo

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/bench/internal/plain"
	"github.com/iskra-data/iskra/types"
)

var generators = map[string]string{"tpch": "dbgen", "tpcds": "dsdgen"}

// Spark quotes a name with backticks, and would take "order count" as a string.
var quotedName = regexp.MustCompile(`"([^"\n]+)"`)

func generate(suite, scale, dir string) error {
	if _, err := strconv.ParseFloat(scale, 64); err != nil || generators[suite] == "" {
		return fmt.Errorf("cannot generate %q at scale %q", suite, scale)
	}
	db, err := plain.Open()
	if err != nil {
		return err
	}
	defer db.Close()
	if err := os.MkdirAll(filepath.Join(dir, "queries"), 0o755); err != nil {
		return err
	}
	if err := db.Exec("CALL " + generators[suite] + "(sf = " + scale + ")"); err != nil {
		return err
	}
	tables, err := db.Column("SHOW TABLES", types.String)
	if err != nil {
		return err
	}
	for _, table := range tables {
		name := table.(string)
		if err := db.Exec("COPY " + name + " TO " + plain.Quote(filepath.Join(dir, name+".parquet"))); err != nil {
			return err
		}
	}
	queries, err := db.Column("SELECT query FROM "+suite+"_queries() ORDER BY query_nr", types.String)
	if err != nil {
		return err
	}
	for i, query := range queries {
		text := quotedName.ReplaceAllString(strings.TrimRight(query.(string), "; \n"), "`$1`")
		if err := os.WriteFile(filepath.Join(dir, "queries", fmt.Sprintf("q%02d.sql", i+1)), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
