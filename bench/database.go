//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
)

func databaseTables(b *bench) error {
	if b.postgres == "" {
		fmt.Println("skipped: it needs -postgres")
		return nil
	}
	program, err := b.build("./bench/database")
	if err != nil {
		return err
	}
	file := filepath.Join(b.data, "orders-5M.parquet")
	if _, err := os.Stat(file); err != nil {
		if _, err := execute(program, "generate", file); err != nil {
			return err
		}
	}
	peers := []peer{{name: "iskra", command: []string{program, file, b.scratch, b.postgres}}}
	if b.spark {
		peers = append(peers, peer{"spark", b.script("database_spark.py", file, b.scratch, b.postgres), true})
	}
	return b.raceAndPrint("5M rows between Parquet and PostgreSQL", peers...)
}
