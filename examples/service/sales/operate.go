package sales

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/value"
)

// Metrics counts a session's queries.
type Metrics struct{ queries, failures, micros, rows atomic.Int64 }

// Count is the hook for iskra.OnQuery.
func (m *Metrics) Count(_ context.Context, r iskra.QueryReport) {
	m.queries.Add(1)
	m.micros.Add(r.Elapsed.Microseconds())
	m.rows.Add(r.Rows)
	if r.Err != nil {
		m.failures.Add(1)
	}
}

// serve writes the text format of Prometheus.
func (m *Metrics) serve(w http.ResponseWriter, r *http.Request, s *iskra.Session) {
	stats, err := s.Stats(r.Context())
	if err != nil {
		http.Error(w, "the session has no stats", http.StatusInternalServerError)
		return
	}
	fmt.Fprintln(w, "iskra_queries_total", m.queries.Load())
	fmt.Fprintln(w, "iskra_failures_total", m.failures.Load())
	fmt.Fprintln(w, "iskra_query_seconds_total", float64(m.micros.Load())/1e6)
	fmt.Fprintln(w, "iskra_rows_total", m.rows.Load())
	fmt.Fprintln(w, "iskra_running_queries", len(stats.Running))
	fmt.Fprintln(w, "iskra_memory_bytes", stats.MemoryUsed)
}

const maxText, maxRows = 64 << 10, 1000

// serveSQL answers the query in a request's body. The restricted session bounds what it reads, and this function its size and time.
func serveSQL(w http.ResponseWriter, r *http.Request, restricted *iskra.Session) {
	text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxText))
	if err != nil {
		http.Error(w, "the query is too long", http.StatusRequestEntityTooLarge)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), Timeout)
	defer cancel()
	var rows []value.Row
	df, err := restricted.SQL(ctx, string(text))
	if err == nil {
		rows, err = iskra.Collect[value.Row](ctx, df.Limit(maxRows))
	}
	failure, isKnown := errors.AsType[*sparkerr.Error](err)
	switch {
	case errors.Is(err, sparkerr.Forbidden):
		http.Error(w, failure.Message, http.StatusForbidden)
	case isKnown && !errors.Is(err, sparkerr.Bug) && !errors.Is(err, sparkerr.ReadFailed):
		http.Error(w, failure.Message, http.StatusBadRequest)
	case err != nil:
		http.Error(w, "the query failed or was stopped", http.StatusServiceUnavailable)
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(rows) // it fails only if the client has gone
	}
}
