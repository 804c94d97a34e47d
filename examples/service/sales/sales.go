// Package sales answers HTTP requests about a cached frame of orders.
package sales

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
)

// Timeout is how long a request's query may run.
const Timeout = 5 * time.Second

// Total is the sales of one product.
type Total struct {
	Product string `json:"product"`
	Orders  int64  `json:"orders"`
	Cents   int64  `json:"cents"`
}

// Sample returns n made-up orders, with the columns region, product and cents.
func Sample(s *iskra.Session, n int64) iskra.DataFrame {
	return s.Range(0, n).SelectExpr("concat('r', id % 20) AS region", "concat('p', id % 97) AS product", "id * 7919 % 10007 AS cents")
}

// Top returns the five best-selling products of a region, among orders of at least minCents.
func Top(ctx context.Context, orders iskra.DataFrame, region string, minCents int64) ([]Total, error) {
	cents := fn.Col("cents")
	return iskra.Collect[Total](ctx, orders.
		Filter(fn.Col("region").Eq(region).And(cents.Ge(minCents))).
		GroupBy("product").Agg(fn.Count(cents).As("orders"), fn.Sum(cents).As("cents")).
		OrderBy(cents.Desc(), fn.Col("product")).Limit(5))
}

// Handler caches the orders, and serves GET /top?region=r3&min=500, POST /sql and GET /metrics.
func Handler(ctx context.Context, orders iskra.DataFrame, metrics *Metrics) (http.Handler, error) {
	if err := orders.Cache(ctx); err != nil {
		return nil, err
	}
	// The first action fills the cache, which no request should wait for.
	if _, err := orders.Count(ctx); err != nil {
		return nil, err
	}
	restricted, err := orders.Session().Restricted(ctx, map[string]iskra.DataFrame{"orders": orders})
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /sql", func(w http.ResponseWriter, r *http.Request) { serveSQL(w, r, restricted) })
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) { metrics.serve(w, r, orders.Session()) })
	mux.HandleFunc("GET /top", func(w http.ResponseWriter, r *http.Request) { serveTop(w, r, orders) })
	return mux, nil
}

func serveTop(w http.ResponseWriter, r *http.Request, orders iskra.DataFrame) {
	params := r.URL.Query()
	region := params.Get("region")
	minCents, err := strconv.ParseInt(params.Get("min"), 10, 64)
	if err != nil || region == "" || !utf8.ValidString(region) {
		http.Error(w, "give a region, and a whole number as min", http.StatusBadRequest)
		return
	}
	// The request's context also ends, and so stops the query, if the client goes away.
	ctx, cancel := context.WithTimeout(r.Context(), Timeout)
	defer cancel()
	switch totals, err := Top(ctx, orders, region, minCents); {
	case errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled):
		http.Error(w, "the query was stopped", http.StatusServiceUnavailable)
	case err != nil:
		http.Error(w, "the query failed", http.StatusInternalServerError)
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(totals) // it fails only if the client has gone
	}
}
