//go:build cgo && linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/bench/internal/plain"
	"github.com/iskra-data/iskra/examples/service/sales"
	"github.com/iskra-data/iskra/sqldriver"
	"github.com/iskra-data/iskra/types"
)

const topSQL = `SELECT sum(cents)::BIGINT AS total, product, count(cents) AS orders FROM orders
	WHERE region = %s AND cents >= %s GROUP BY product ORDER BY total DESC, product LIMIT 5`

// reportRequests takes turns between the ways to ask one question, each time with other values.
func reportRequests(ctx context.Context) {
	const rows, requests = 100_000, 1000
	s := must(iskra.Open(ctx, iskra.Remote("")))
	defer s.Close()
	orders := sales.Sample(s, rows)
	server := httptest.NewServer(must(sales.Handler(ctx, orders, new(sales.Metrics))))
	defer server.Close()
	must(0, orders.CreateTempView(ctx, "orders"))
	pool := sqldriver.OpenDB(s)
	defer pool.Close()
	observed := must(iskra.Open(ctx, iskra.Remote(""), iskra.OnQuery(new(sales.Metrics).Count)))
	defer observed.Close()
	observedOrders := sales.Sample(observed, rows)
	must(0, observedOrders.Cache(ctx))
	db := must(plain.Open())
	defer db.Close()
	must(0, db.Exec(fmt.Sprintf(`CREATE TABLE orders AS SELECT 'r' || id %% 20 AS region, 'p' || id %% 97 AS product,
		id * 7919 %% 10007 AS cents FROM range(%d) t(id)`, rows)))

	inDuckDB := func(region, minCents string) int64 {
		return must(db.Column(fmt.Sprintf(topSQL, plain.Quote(region), minCents), types.Long))[0].(int64)
	}
	plainServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		minCents := strconv.Itoa(must(strconv.Atoi(r.FormValue("min"))))
		must(0, json.NewEncoder(w).Encode([]sales.Total{{Cents: inDuckDB(r.FormValue("region"), minCents)}}))
	}))
	defer plainServer.Close()
	overHTTP := func(server *httptest.Server) func(string, int64) int64 {
		return func(region string, minCents int64) int64 {
			response := must(http.Get(fmt.Sprintf("%s/top?region=%s&min=%d", server.URL, region, minCents)))
			defer response.Body.Close()
			var totals []sales.Total
			must(0, json.Unmarshal(must(io.ReadAll(response.Body)), &totals))
			return totals[0].Cents
		}
	}
	ways := []struct {
		name string
		best func(region string, minCents int64) int64
	}{
		{"DuckDB 2.0", func(region string, minCents int64) int64 { return inDuckDB(region, fmt.Sprint(minCents)) }},
		{"DataFrame", func(region string, minCents int64) int64 {
			return must(sales.Top(ctx, orders, region, minCents))[0].Cents
		}},
		{"SQL", func(region string, minCents int64) int64 {
			df := must(s.SQL(ctx, fmt.Sprintf(topSQL, "?", "?"), region, minCents))
			return must(iskra.Collect[struct{ Total int64 }](ctx, df))[0].Total
		}},
		{"SQL through database/sql", func(region string, minCents int64) (total int64) {
			must(0, pool.QueryRowContext(ctx, fmt.Sprintf(topSQL, "?", "?"), region, minCents).Scan(&total, new(string), new(int64)))
			return total
		}},
		{"DataFrame with a hook", func(region string, minCents int64) int64 {
			return must(sales.Top(ctx, observedOrders, region, minCents))[0].Cents
		}},
		{"DuckDB over HTTP", overHTTP(plainServer)},
		{"the service", overHTTP(server)},
	}
	times := make([][]time.Duration, len(ways))
	for n := range requests {
		answers := map[int64]bool{}
		for i, way := range ways {
			start := time.Now()
			answers[way.best(fmt.Sprint("r", n%20), int64(n))] = true
			times[i] = append(times[i], time.Since(start))
		}
		if len(answers) > 1 {
			panic(fmt.Sprint("the answers differ: ", answers))
		}
	}
	fmt.Printf("medians of %d requests on %d cached rows\n", requests, rows)
	for i, way := range ways {
		fmt.Printf("%-16s %5.2f ms %+5.2f ms\n", way.name, 1e3*median(times[i]).
			Seconds(), 1e3*(median(times[i])-median(times[0])).Seconds())
	}
}
