//go:build unix

package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// onCluster races bench/udf with PySpark on the cluster that SPARK_REMOTE names.
func onCluster(b *bench) error {
	if os.Getenv("SPARK_REMOTE") == "" {
		fmt.Println("skipped: set SPARK_REMOTE, for instance to what tools/local-cluster prints")
		return nil
	}
	program, err := b.build("./bench/udf")
	if err != nil {
		return err
	}
	size := strconv.Itoa(b.clusterRows)
	own := func(variant string) peer {
		return peer{name: "iskra", command: []string{program, "-answers", size, variant}}
	}
	// Whichever peer came first would pay for the JVM's warming up.
	if _, err := execute(own("quick").command...); err != nil {
		return err
	}
	r, err := b.race(true, own("quick"),
		peer{name: "pyspark", command: b.script("udf_bench.py", "pyspark", size, "quick")}, own("fugue-sql"),
		peer{"iskra", own("20k-groups").command, true}, peer{"pyspark", b.script("udf_bench.py", "pyspark", size, "20k-groups"), true})
	if err != nil {
		return err
	}
	// A FugueSQL script stands beside PySpark's plain SQL.
	for _, row := range r.rows {
		if workload, ok := strings.CutSuffix(row, " fugue-sql"); ok {
			r.seconds[[2]string{row, "pyspark"}] = r.seconds[[2]string{workload + " sql", "pyspark"}]
		}
	}
	// The clients' memory says nothing of the work.
	clear(r.megabytes)
	return r.print()
}
