//go:build cgo

// Command floor opens DuckDB and runs SELECT 1: the least time in which any program on it can start.
package main

import (
	"log"

	duckdb "github.com/duckdb/duckdb-go-bindings"
)

func main() {
	var db duckdb.Database
	var conn duckdb.Connection
	var result duckdb.Result
	if duckdb.Open("", &db) == duckdb.StateError || duckdb.Connect(db, &conn) == duckdb.StateError ||
		duckdb.Query(conn, "SELECT 1", &result) == duckdb.StateError {
		log.Fatal("DuckDB does not start")
	}
	duckdb.DestroyResult(&result)
	duckdb.Disconnect(&conn)
	duckdb.Close(&db)
}
