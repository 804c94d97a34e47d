//go:build cgo

package main

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/bench/internal/plain"
	"github.com/iskra-data/iskra/types"
)

// engines has iskra and plain DuckDB, each with a view of every table in dir.
type engines struct {
	ctx      context.Context
	s        *iskra.Session
	db       *plain.DB
	dir, out string
}

func open(ctx context.Context, dir string) *engines {
	s := must(iskra.Open(ctx, iskra.Setting("spark.sql.session.timeZone", "UTC"), iskra.Setting("spark.sql.timeType.enabled", "true")))
	e := &engines{ctx: ctx, s: s, db: must(plain.Open()), dir: dir, out: must(os.MkdirTemp("", "iskra-wide-"))}
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1) // as the command does
	for _, table := range tables {
		path := filepath.Join(dir, table+".parquet")
		check(e.s.Read().Parquet(path).CreateTempView(ctx, table))
		check(e.db.Exec("CREATE VIEW " + table + " AS FROM " + plain.Quote(path)))
	}
	return e
}

func (e *engines) close() {
	e.db.Close()
	check(e.s.Close())
	check(os.RemoveAll(e.out))
}

func (e *engines) withPaths(sql string) string {
	return strings.NewReplacer("{dir}", e.dir, "{out}", e.out).Replace(sql)
}

// onIskra runs a job, and returns its answer unless it writes.
func (e *engines) onIskra(j job) float64 {
	statements := strings.Split(e.withPaths(j.spark), ";\n")
	var last iskra.DataFrame
	for _, sql := range statements {
		last = must(e.s.SQL(e.ctx, sql))
	}
	if strings.HasPrefix(j.spark, "SET") {
		defer func() { must(e.s.SQL(e.ctx, "RESET "+strings.Fields(j.spark)[1])) }()
	}
	if j.writes() {
		return 0
	}
	return must(iskra.Collect[float64](e.ctx, last.ToDF("answer").SelectExpr("double(answer)")))[0]
}

func (e *engines) onDuckDB(j job) float64 {
	if j.writes() {
		check(e.db.Exec(e.withPaths(j.duckDB)))
		return 0
	}
	return e.number("SELECT answer::DOUBLE FROM (" + e.withPaths(j.duckDB) + ") t(answer)")
}

func (e *engines) number(sql string) float64 {
	return must(e.db.Column(sql, types.Double))[0].(float64)
}

// takeWritten returns a total of the rows that a job has written, if DuckDB reads them, and removes the files.
func (e *engines) takeWritten() float64 {
	var pattern string
	for _, suffix := range []string{"*.csv", "*.csv.gz", "*.json", "*.parquet", "*/*.parquet"} {
		if must(filepath.Glob(filepath.Join(e.out, suffix))) != nil {
			pattern = filepath.Join(e.out, suffix)
		}
	}
	var total float64
	if pattern != "" {
		total = e.number("SELECT sum(id + coalesce(amount, 1)) FROM " + plain.Quote(pattern))
	}
	must(e.s.SQL(e.ctx, "DROP TABLE IF EXISTS written"))
	check(os.RemoveAll(e.out))
	check(os.Mkdir(e.out, 0o755))
	return total
}
