//go:build cgo

// Command udf times Go functions and their SQL forms over a cached table of (id, v), as
// bench/peers/udf_bench.py does for the peers. Every run ends in sum(v). It prints the peer,
// the workload, the way and the median seconds of three runs.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-data/iskra"
)

// way is one way to compute a workload. Run ends in sum(v), or to give an answer that can be
// checked, in sum(abs(v)): the first is 0 for a column less its means, whatever the groups.
type way struct {
	name string
	run  func(total string) (float64, error)
}

// idOf gives each variant's id in terms of the row's number i, with {rows} for the number of rows.
var idOf = map[string]string{
	"":             "i DIV 10000",
	"quick":        "i DIV 10000",
	"fugue-sql":    "i DIV 10000",
	"sleep":        "i DIV 10000",
	"20k-groups":   "i * 20000 DIV {rows}",
	"tiny-groups":  "i * 1000000 DIV {rows}",
	"random-order": scrambled,
	"parquet":      scrambled,
}

const (
	scrambled = "(i * 2654435761 % 1000000007) * 48271 % 2147483647 % ({rows} DIV 10000)"
	valueOf   = "i * 40503 % 1000003 / 1000003e0"
)

func main() {
	iskra.Worker()
	log.SetFlags(0)
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	duckdb := flag.Bool("duckdb", false, "time hand-written SQL on plain DuckDB instead")
	answers := flag.Bool("answers", false, "end each line with an answer to compare")
	file := flag.String("file", "", "for the parquet variant, the `path` that -duckdb writes and iskra reads under a 1 GB limit")
	flag.Parse()
	rows, err := strconv.ParseInt(flag.Arg(0), 10, 64)
	variant := flag.Arg(1)
	id, known := idOf[variant]
	if err != nil || rows < 10_000 || !known || (variant == "parquet") != (*file != "") {
		return fmt.Errorf("usage: udf [flags] ROWS [VARIANT], with at least 10000 rows and a variant among %q; parquet goes with -file",
			slices.Sorted(maps.Keys(idOf))[1:])
	}
	t := table{rows: rows, id: strings.ReplaceAll(id, "{rows}", fmt.Sprint(rows)), variant: variant, file: *file}
	peer, open := "iskra", onIskra
	if *duckdb {
		peer, open = "duckdb-2.0", onDuckDB
	}
	ways, done, err := open(ctx, t)
	defer done()
	for i := 0; i < len(ways) && err == nil; i++ {
		err = ways[i].report(peer, *answers, *file != "")
	}
	return err
}

// table describes the input.
type table struct {
	rows              int64
	id, variant, file string
}

// report times w three times, or with once, only in the run that gives the answer.
func (w way) report(peer string, answers, once bool) error {
	var seconds []float64
	var answer float64
	totals := []string{"sum(v)", "sum(v)", "sum(v)"}
	if once {
		totals = nil
	}
	if answers || once {
		totals = append(totals, "sum(abs(v))")
	}
	for _, total := range totals {
		start := time.Now()
		var err error
		if answer, err = w.run(total); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		seconds = append(seconds, time.Since(start).Seconds())
	}
	seconds = slices.Sorted(slices.Values(seconds[:min(3, len(seconds))]))
	fmt.Printf("%s %s %.4f", peer, w.name, seconds[len(seconds)/2])
	if answers {
		fmt.Printf(" =%v", answer)
	}
	fmt.Println()
	return nil
}
