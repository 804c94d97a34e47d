//go:build cgo

package duck

import (
	"fmt"
	"os"
	"time"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
)

// Profile is what DuckDB measured of a connection's statements. It is complete once that has closed.
type Profile struct {
	Statements []Statement
	// Kernels has the name of each kernel, by the number in its calls.
	Kernels map[int64]string
	// Scans has at n the scan that the function go_scan_n reads.
	Scans []*ducksql.Scan

	path string
	// started is when the running statement did, or zero.
	started time.Time
}

// Statement is one statement's part of a Profile.
type Statement struct {
	// JSON is nil if DuckDB wrote no profile, as for a statement that was not read to its end.
	JSON []byte
	// Elapsed lasts until the next statement starts.
	Elapsed time.Duration
}

// Profile turns on DuckDB's profiler for the statements that follow, which writes to a file in dir.
func (conn *Conn) Profile(dir string) (*Profile, error) {
	file, err := os.CreateTemp(dir, "profile*.json")
	if err != nil {
		return nil, err
	}
	p := &Profile{path: file.Name(), Kernels: map[int64]string{}}
	conn.AfterClose(func() {
		p.turn()
		for k, id := range conn.kernels {
			p.Kernels[id] = k.Name
		}
	})
	if err := file.Close(); err != nil {
		return nil, err
	}
	err = conn.Exec("SET enable_profiling = 'json'; " + ducksql.PrintSet("profiling_output", p.path) + "; SET profiling_coverage = 'ALL'")
	conn.profile = p
	return p, err
}

// turn ends one statement's part, and starts the next.
func (p *Profile) turn() {
	if !p.started.IsZero() {
		text, _ := os.ReadFile(p.path) // a missing profile is reported as such
		p.Statements = append(p.Statements, Statement{text, time.Since(p.started)})
	}
	_ = os.Remove(p.path) // its folder goes with the engine
	p.started = time.Now()
}

// scanFunction returns a function that reads s and no other scan of this connection, since a
// profile shows the function's name and not its argument.
func (p *Profile) scanFunction(db *Database, s *ducksql.Scan) string {
	name := fmt.Sprintf("%s_%d", scanFunction, len(p.Scans))
	p.Scans = append(p.Scans, s)
	db.mu.Lock()
	defer db.mu.Unlock()
	// If this fails, so does the query, on a function that does not exist.
	if len(p.Scans) > db.numberedScans && registerScan(db.admin, name) {
		db.numberedScans++
	}
	return name
}
