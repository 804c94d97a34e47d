//go:build cgo

// Package plain runs hand-written SQL on the DuckDB that iskra links, as a peer to measure against.
package plain

import (
	"context"
	"os"
	"runtime"
	"strings"

	"github.com/iskra-data/iskra/internal/engine/duck"
	"github.com/iskra-data/iskra/internal/engine/memory"
	"github.com/iskra-data/iskra/types"
)

// DB is a database and one connection to it.
type DB struct {
	*duck.Conn
	db  *duck.Database
	dir string
}

// Open starts a database with a thread for each core.
func Open() (*DB, error) {
	dir, err := os.MkdirTemp("", "plain-duckdb-")
	if err != nil {
		return nil, err
	}
	// DuckDB's share of this is what it takes by default.
	budget := &memory.Budget{Limit: memory.DefaultLimit() / 3 * 4}
	db, err := duck.Open(duck.Config{Threads: runtime.GOMAXPROCS(0), Memory: budget, TempDir: dir})
	if err != nil {
		return nil, err
	}
	conn, err := db.Connect(context.Background(), nil)
	return &DB{conn, db, dir}, err
}

// Close frees the database.
func (db *DB) Close() {
	db.Conn.Close()
	db.db.Close()
	os.RemoveAll(db.dir)
}

// Column returns the first column of a query's result, which has type t.
func (db *DB) Column(sql string, t types.Type) ([]any, error) {
	rows, err := db.Query(sql, []types.Type{t}, true)
	if err != nil {
		return nil, err
	}
	var values []any
	for {
		batch, err := rows.Next()
		if batch == nil {
			return values, err
		}
		for i := range batch.Len {
			values = append(values, batch.Columns[0].Get(i))
		}
	}
}

// Quote returns text as a SQL string.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
