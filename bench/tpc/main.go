//go:build cgo

// Command tpc generates and runs TPC-H and TPC-DS, with DuckDB's generators and query texts.
//
//	tpc generate tpch|tpcds SCALE DIR    writes DIR/TABLE.parquet and DIR/queries/NAME.sql
//	tpc iskra|duckdb DIR [OUT]           prints each query's seconds, or with OUT saves its rows there
//	tpc compare OUT OUT TOLERANCE        fails unless two such folders hold the same rows
package main

import (
	"context"
	"errors"
	"fmt"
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
	case "iskra":
		return onIskra(ctx, args[1], args[2])
	case "duckdb":
		return onDuckDB(args[1], args[2])
	case "compare":
		tolerance, err := strconv.ParseFloat(args[3], 64)
		if err != nil {
			return err
		}
		return compare(ctx, args[1], args[2], tolerance)
	}
	return errors.New("usage: tpc generate|iskra|duckdb|compare …")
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

// eachQuery times run on each query. out is the file for its rows, or empty.
func eachQuery(peer, dir, outDir string, run func(sql, out string) error) error {
	return eachFile(filepath.Join(dir, "queries", "*.sql"), func(name, path string) error {
		sql, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		var out string
		if outDir != "" {
			out = filepath.Join(outDir, name+".parquet")
			if err := os.MkdirAll(outDir, 0o755); err != nil {
				return err
			}
		}
		start := time.Now()
		if err := run(string(sql), out); err != nil {
			return err
		}
		fmt.Printf("%s %s %.4f\n", peer, name, time.Since(start).Seconds())
		return nil
	})
}

func onIskra(ctx context.Context, dir, outDir string) error {
	s, err := iskra.Open(ctx, iskra.Setting("spark.sql.session.timeZone", "UTC"))
	if err != nil {
		return err
	}
	defer s.Close()
	err = eachFile(filepath.Join(dir, "*.parquet"), func(name, path string) error {
		return s.Read().Parquet(path).CreateTempView(ctx, name)
	})
	if err != nil {
		return err
	}
	return eachQuery("iskra", dir, outDir, func(sql, out string) error {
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
	})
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

func onDuckDB(dir, outDir string) error {
	db, err := plain.Open()
	if err != nil {
		return err
	}
	defer db.Close()
	// With Spark's order of nulls, a LIMIT keeps the same rows.
	err = errors.Join(db.Exec("SET default_null_order = 'nulls_first_on_asc_last_on_desc'"),
		eachFile(filepath.Join(dir, "*.parquet"), func(name, path string) error {
			return db.Exec("CREATE VIEW " + name + " AS FROM read_parquet(" + plain.Quote(path) + ")")
		}))
	if err != nil {
		return err
	}
	return eachQuery("duckdb", dir, outDir, func(sql, out string) error {
		if sql = strings.ReplaceAll(sql, "`", `"`); out != "" {
			sql = "COPY (" + sql + "\n) TO " + plain.Quote(out)
		}
		return db.Exec(sql)
	})
}
