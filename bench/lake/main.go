//go:build cgo

// Command lake times Delta and Iceberg tables. bench/peers/lake_deltalake.py does the same work with deltalake.
//
//	lake generate DIR
//	lake time DIR SCRATCH [MEGABYTES]    with a memory limit, it only merges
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
	_ "github.com/iskra-data/iskra/iceberg"
)

const (
	orders = `SELECT id, xxhash64(id) % 500000 customer, pmod(xxhash64(id, 1), 100000) / 100 amount,
		elt(int(pmod(xxhash64(id, 2), 3)) + 1, 'open', 'paid', 'sent') status, date_add(DATE'2020-01-01', int(id DIV 10000)) day,
		concat('note ', hex(pmod(xxhash64(id, 3), 1000000000))) note FROM `
	scan  = "SELECT sum(customer + amount + length(status) + day(day) + length(note)) + count(DISTINCT status) + max(id) FROM "
	merge = "MERGE INTO %s t USING parquet.`$dir/updates` s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
)

// dir is the folder of the inputs, which SQL calls $dir.
var dir string

func main() {
	dir = os.Args[2]
	switch {
	case os.Args[1] == "generate":
		generate()
	case len(os.Args) > 4:
		megabytes, err := strconv.ParseInt(os.Args[4], 10, 64)
		must(err)
		timeMerge("limited", "orders", "merge", iskra.MemoryLimit(megabytes*1e6))
	default:
		for _, run := range [][2]string{
			{"parquet scan", scan + "parquet.`$dir/plain`"}, {"iskra scan", scan + "delta.`$dir/orders`"},
			{"iskra scan with vectors", scan + "delta.`$dir/vectors`"},
			{"parquet scan of Iceberg", scan + "parquet.`$dir/plain-iceberg`"}, {"iskra scan of Iceberg", scan + "iceberg.`$dir/iceberg`"},
			{"iskra one partition", "SELECT double(sum(v)) FROM delta.`$dir/many` WHERE k = 7"},
		} {
			seconds, answer := measure(run[1])
			fmt.Printf("%s %f =%v\n", run[0], seconds, answer)
		}
		timeMerge("iskra", "orders", "merge")
		timeMerge("iskra", "vectors", "merge with vectors")
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// measure runs a statement in a new session, which has read nothing yet, and returns the first value of its result.
func measure(statement string, options ...iskra.Option) (seconds, answer float64) {
	ctx := context.Background()
	s, err := iskra.Open(ctx, append(options, iskra.Remote(""))...)
	must(err)
	defer s.Close()
	start := time.Now()
	df, err := s.SQL(ctx, strings.ReplaceAll(statement, "$dir", dir))
	must(err)
	if strings.HasPrefix(statement, "SELECT") {
		values, err := iskra.Collect[struct{ Answer float64 }](ctx, df.ToDF("answer"))
		must(err)
		answer = values[0].Answer
	}
	return time.Since(start).Seconds(), answer
}

func timeMerge(peer, table, row string, options ...iskra.Option) {
	target := filepath.Join(os.Args[3], "merged")
	must(os.CopyFS(target, os.DirFS(filepath.Join(dir, table))))
	defer os.RemoveAll(target)
	seconds, _ := measure(fmt.Sprintf(merge, "delta.`"+target+"`"), options...)
	_, answer := measure(scan+"delta.`"+target+"`", options...)
	fmt.Printf("%s %s %f =%v\n", peer, row, seconds, answer)
}

// generate makes 10M orders in ten files, several times over, and 100,000 updates that are spread over all the files.
func generate() {
	for name, using := range map[string]string{"orders": "delta", "vectors": "delta", "iceberg": "iceberg"} {
		table := using + ".`$dir/" + name + "`"
		measure("CREATE TABLE " + table + " USING " + using + " AS " + orders + "range(1000000)")
		for i := 1; i < 10; i++ {
			measure(fmt.Sprintf("INSERT INTO %s %srange(%d, %d)", table, orders, i*1e6, (i+1)*1e6))
		}
	}
	measure("ALTER TABLE delta.`$dir/vectors` SET TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')")
	measure("DELETE FROM delta.`$dir/vectors` WHERE pmod(xxhash64(id, 4), 100) = 0")
	measure(
		"CREATE TABLE updates USING parquet LOCATION '$dir/updates' AS SELECT id, customer, amount + 1 amount, 'back' status, day, note " +
			"FROM (" + orders + "(SELECT id * 110 + pmod(xxhash64(id), 110) id FROM range(100000))) ORDER BY xxhash64(id)")
	for from, to := range map[string]string{"orders": "plain", "iceberg/data": "plain-iceberg"} {
		files, err := filepath.Glob(filepath.Join(dir, from, "*.parquet"))
		must(err)
		must(os.Mkdir(filepath.Join(dir, to), 0o777))
		for _, file := range files {
			must(os.Link(file, filepath.Join(dir, to, filepath.Base(file))))
		}
	}
}
