//go:build cgo

// Command tpc generates and runs TPC-H and TPC-DS, with DuckDB's generators and query texts.
//
//	tpc generate tpch|tpcds SCALE DIR    writes DIR/TABLE.parquet and DIR/queries/NAME.sql
//	tpc time DIR                         prints each query's seconds on iskra and on plain DuckDB, which take turns
//	tpc iskra|duckdb DIR OUT             saves each query's rows in OUT
//	tpc compare OUT OUT TOLERANCE        fails unless two such folders hold the same rows
package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/bench/internal/plain"
)

func main() {
	if err := run(context.Background(), append(os.Args[1:], "", "", "", "")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	switch args[0] {
	case "generate":
		return generate(args[1], args[2], args[3])
	case "time", "iskra", "duckdb":
		peers, done, err := open(ctx, args[1])
		defer done()
		if err != nil {
			return err
		} else if args[0] == "time" {
			return race(args[1], peers)
		}
		return saveAll(args[1], args[2], peers[args[0]])
	case "compare":
		tolerance, err := strconv.ParseFloat(args[3], 64)
		if err != nil {
			return err
		}
		return compare(ctx, args[1], args[2], tolerance)
	}
	return errors.New("usage: tpc generate|time|iskra|duckdb|compare …")
}

// eachFile calls visit with the stem and path of each file that matches, and gathers its errors.
func eachFile(pattern string, visit func(name, path string) error) error {
	paths, err := filepath.Glob(pattern)
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("nothing matches %s", pattern)
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		if failure := visit(name, path); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", name, failure))
		}
	}
	return err
}

func eachQuery(dir string, visit func(name, sql string) error) error {
	return eachFile(filepath.Join(dir, "queries", "*.sql"), func(name, path string) error {
		sql, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return visit(name, string(sql))
	})
}

// peer runs a query, and saves its rows in the file out unless that is empty.
type peer func(sql, out string) error

// race lets the peers take turns on each query, so that a slow moment of the machine falls on both.
func race(dir string, peers map[string]peer) error {
	names := []string{"iskra", "duckdb"}
	return eachQuery(dir, func(query, sql string) error {
		seconds, first := make([]float64, len(names)), rand.IntN(2)
		for _, i := range []int{first, 1 - first} {
			start := time.Now()
			if err := peers[names[i]](sql, ""); err != nil {
				return err
			}
			seconds[i] = time.Since(start).Seconds()
		}
		for i, name := range names {
			fmt.Printf("%s %s %.4f\n", name, query, seconds[i])
		}
		return nil
	})
}

func saveAll(dir, outDir string, run peer) error {
	if err := os.MkdirAll(outDir, 0o755); err != nil {
		return err
	}
	return eachQuery(dir, func(name, sql string) error { return run(sql, filepath.Join(outDir, name+".parquet")) })
}

// open gives each peer a database of its own, with a view of each table.
func open(ctx context.Context, dir string) (peers map[string]peer, done func(), err error) {
	s, err := iskra.Open(ctx, iskra.Setting("spark.sql.session.timeZone", "UTC"))
	if err != nil {
		return nil, func() {}, err
	}
	db, err := plain.Open()
	if err != nil {
		return nil, func() { s.Close() }, err
	}
	// With Spark's order of nulls, a LIMIT keeps the same rows.
	err = errors.Join(db.Exec("SET default_null_order = 'nulls_first_on_asc_last_on_desc'"),
		eachFile(filepath.Join(dir, "*.parquet"), func(name, path string) error {
			return errors.Join(s.Read().Parquet(path).CreateTempView(ctx, name),
				db.Exec("CREATE VIEW "+name+" AS FROM read_parquet("+plain.Quote(path)+")"))
		}))
	return map[string]peer{
		"iskra": func(sql, out string) error { return onIskra(ctx, s, sql, out) },
		"duckdb": func(sql, out string) error {
			sql = strings.ReplaceAll(sql, "`", `"`)
			if out != "" {
				sql = "COPY (" + sql + "\n) TO " + plain.Quote(out)
			}
			return db.Exec(sql)
		},
	}, func() { s.Close(); db.Close() }, err
}

func onIskra(ctx context.Context, s *iskra.Session, sql, out string) error {
	df, err := s.SQL(ctx, sql)
	if err != nil {
		return err
	}
	if out != "" {
		return save(ctx, df, out)
	}
	reader, err := df.Arrow(ctx)
	if err != nil {
		return err
	}
	defer reader.Release()
	for reader.Next() {
	}
	return reader.Err()
}

// save names the columns by position, since a query's own names may repeat.
func save(ctx context.Context, df iskra.DataFrame, out string) error {
	schema, err := df.Schema(ctx)
	if err != nil {
		return err
	}
	names := make([]string, len(schema.Fields))
	for i := range names {
		names[i] = "c" + strconv.Itoa(i)
	}
	return df.ToDF(names...).Write().Mode(iskra.Overwrite).SingleFile().Parquet(ctx, out)
}
