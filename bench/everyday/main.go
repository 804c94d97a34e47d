//go:build cgo

// Command everyday times common jobs that TPC-H lacks, on its tables, beside plain DuckDB.
// It prints the peer, the job, the seconds and an answer.
//
//	everyday DIR SCRATCH
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/bench/internal/plain"
	"github.com/iskra-data/iskra/types"
)

// queries give one double, and have the same text on both engines. {csv} and {json} are files that DuckDB wrote,
// and {global} is its flag for replacing every match.
var queries = []struct{ name, sql string }{
	{"read CSV", "SELECT sum(l_tax) FROM {csv} WHERE l_shipmode = 'AIR'"},
	{"read JSON", "SELECT sum(l_tax) FROM {json} WHERE l_shipmode = 'AIR'"},
	{"pivot",
		"SELECT sum(" + numbered("v#", " + ") + ") FROM (SELECT l_suppkey % 100 AS g, CAST(l_quantity AS INT) AS k, l_tax FROM lineitem) " +
			"PIVOT (sum(l_tax) FOR k IN (" + numbered("# AS v#", ", ") + "))"},
	{"clean text", "SELECT sum(length(regexp_replace(l_comment, '[^a-z]', ''{global}))) FROM lineitem"},
	{"range join", "SELECT count(*) FROM part JOIN supplier ON p_partkey BETWEEN s_suppkey * 20 - 5 AND s_suppkey * 20 + 5"},
}

// numbered returns text for each quantity that a line item can have.
func numbered(text, separator string) string {
	var parts []string
	for n := 1; n <= 50; n++ {
		parts = append(parts, strings.ReplaceAll(text, "#", strconv.Itoa(n)))
	}
	return strings.Join(parts, separator)
}

const written = "SELECT * FROM lineitem WHERE l_orderkey < 1000000"

func must[T any](result T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return result
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: everyday DIR SCRATCH")
	}
	ctx, dir, scratch := context.Background(), os.Args[1], os.Args[2]
	s, db := must(iskra.Open(ctx)), must(plain.Open())
	defer s.Close()
	defer db.Close()
	for _, table := range []string{"lineitem", "part", "supplier"} {
		path := filepath.Join(dir, table+".parquet")
		must(0, s.Load(path).CreateTempView(ctx, table))
		must(0, db.Exec("CREATE VIEW "+table+" AS FROM "+plain.Quote(path)))
	}
	var files []string
	for _, format := range []string{"csv", "json"} {
		ours, theirs := filepath.Join(scratch, "iskra."+format), filepath.Join(scratch, "duckdb."+format)
		files = append(files, "{"+format+"}", plain.Quote(theirs))
		count := func(path string) func() any {
			return func() any { return must(db.Column("SELECT count(*) FROM "+plain.Quote(path), types.Long))[0] }
		}
		job := "write " + strings.ToUpper(format)
		timed("iskra", job, count(ours), func() {
			w := must(s.SQL(ctx, written)).Write().Mode(iskra.Overwrite).SingleFile().Format(format)
			must(0, w.Option("header", true).Save(ctx, ours))
		})
		timed("duckdb", job, count(theirs), func() { must(0, db.Exec("COPY ("+written+") TO "+plain.Quote(theirs))) })
	}
	for _, q := range queries {
		sql := "SELECT CAST((" + strings.NewReplacer(files...).Replace(q.sql) + ") AS DOUBLE)"
		ours, theirs := strings.ReplaceAll(sql, "{global}", ""), strings.ReplaceAll(sql, "{global}", ", 'g'")
		var result any
		answer := func() any { return result }
		timed("iskra", q.name, answer, func() { result = must(iskra.Collect[float64](ctx, must(s.SQL(ctx, ours))))[0] })
		timed("duckdb", q.name, answer, func() { result = must(db.Column(theirs, types.Double))[0] })
	}
	dropDuplicates(ctx, s, db, filepath.Join(scratch, "events.parquet"))
}

// dropDuplicates keeps one of ten million rows for each of a million keys. iskra keeps the first, and DuckDB any.
func dropDuplicates(ctx context.Context, s *iskra.Session, db *plain.DB, path string) {
	const events = "SELECT (hash(i) % 1000000)::BIGINT AS key, i AS id, i / 7 AS amount, " +
		"'shop ' || i % 500 AS shop FROM range(10000000) t(i)"
	must(0, db.Exec("COPY ("+events+") TO "+plain.Quote(path)))
	// It needs every column, and is the same whichever rows are kept.
	const total = "CAST(sum(sign(id + amount + length(shop))) AS DOUBLE)"
	var result any
	answer := func() any { return result }
	timed("iskra", "drop duplicates", answer, func() {
		result = must(iskra.Collect[float64](ctx, s.Read().Parquet(path).DropDuplicates("key").SelectExpr(total)))[0]
	})
	timed("duckdb", "drop duplicates", answer, func() {
		result = must(db.Column("SELECT "+total+" FROM (SELECT DISTINCT ON (key) * FROM "+plain.Quote(path)+")", types.Double))[0]
	})
}

func timed(peer, job string, answer func() any, run func()) {
	start := time.Now()
	run()
	seconds := time.Since(start).Seconds()
	fmt.Printf("%s %s %.4f =%v\n", peer, job, seconds, answer())
}
