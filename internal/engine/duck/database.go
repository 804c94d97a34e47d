//go:build cgo

// Package duck runs SQL on DuckDB, and serves the calls that the SQL makes back into Go.
//
// DuckDB cannot unregister a function, so a database has one entry point for each result type.
// A call passes the number of its kernel, which lasts as long as its [Conn].
package duck

import (
	"context"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync"

	c "github.com/duckdb/duckdb-go-bindings"

	"github.com/iskra-data/iskra/internal/engine/memory"
	"github.com/iskra-data/iskra/internal/vector"
)

// Database is an in-memory DuckDB instance.
type Database struct {
	handle  c.Database
	threads int
	memory  *memory.Budget

	mu sync.Mutex
	// admin registers the entry points.
	admin       c.Connection
	entryPoints map[entryKey]entryPoint
	// aggregates holds the number of each registered aggregate among the callbacks.
	aggregates map[string]int64
	// numberedScans counts the copies of the scan function that profiles have needed.
	numberedScans int
	idle          []idleConn
}

// Config sets up a Database. Open sets the Memory's Resize.
type Config struct {
	Threads int
	Memory  *memory.Budget
	TempDir string
	// Tuning holds further settings of DuckDB's.
	Tuning map[string]string
}

// Open starts a database.
func Open(config Config) (*Database, error) {
	if size := c.VectorSize(); size != vector.MaxRows {
		return nil, fmt.Errorf("this DuckDB has vectors of %d rows, and iskra needs %d", size, vector.MaxRows)
	}
	if version := c.LibraryVersion(); !strings.HasPrefix(version, release+".") {
		return nil, fmt.Errorf("this is DuckDB %s, and iskra needs %s", version, release)
	}
	settings := map[string]string{
		"threads":                      strconv.Itoa(config.Threads),
		"memory_limit":                 fmt.Sprintf("%dB", config.Memory.DuckDB()),
		"temp_directory":               config.TempDir,
		"autoinstall_known_extensions": "false",
		"autoload_known_extensions":    "false",
		// The analyzer and lowering have their own limits on depth.
		"max_expression_depth": "100000",
		// One query's internal error must not end a long-lived session.
		"disable_database_invalidation": "true",
	}
	maps.Copy(settings, config.Tuning)
	var options c.Config
	c.CreateConfig(&options)
	defer c.DestroyConfig(&options)
	for name, value := range settings {
		if c.SetConfig(options, name, value) == c.StateError {
			return nil, fmt.Errorf("DuckDB rejects the setting %s=%s", name, value)
		}
	}
	db := &Database{threads: config.Threads, memory: config.Memory, entryPoints: map[entryKey]entryPoint{},
		aggregates: map[string]int64{}}
	var message string
	if c.OpenExt("", &db.handle, options, &message) == c.StateError {
		return nil, &Error{Message: message}
	}
	if c.Connect(db.handle, &db.admin) == c.StateError || !registerScan(db.admin, scanFunction) {
		db.Close()
		return nil, &Error{Message: "cannot connect to the database"}
	}
	db.memory.Resize = db.resize
	return db, nil
}

func (db *Database) resize(bytes int64) error {
	conn, err := db.Connect(context.Background(), nil)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Exec(fmt.Sprintf("SET memory_limit = '%dB'", bytes))
}

// Close frees the database. Its connections must be closed.
func (db *Database) Close() {
	for _, idle := range db.idle {
		c.Disconnect(&idle.handle)
	}
	c.Disconnect(&db.admin)
	c.Close(&db.handle)
	for _, id := range db.aggregates {
		callbacks.Delete(id)
	}
}

// Error is an error that DuckDB itself raised.
type Error struct{ Message string }

func (e *Error) Error() string { return e.Message }
