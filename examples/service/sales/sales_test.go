//go:build cgo

package sales

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/iskra-data/iskra"
)

func TestHandler(t *testing.T) {
	metrics := new(Metrics)
	s, err := iskra.Open(t.Context(), iskra.Remote(""), iskra.OnQuery(metrics.Count))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	handler, err := Handler(t.Context(), s.FromRows("region string, product string, cents bigint",
		[][]any{{"north", "tea", 300}, {"north", "tea", 500}, {"north", "jam", 700}, {"o'hare", "jam", 100}}), metrics)
	if err != nil {
		t.Fatal(err)
	}
	check := func(ctx context.Context, query string, status int, body string) {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequestWithContext(ctx, http.MethodGet, "/top?"+query, nil))
		if got := strings.TrimSpace(w.Body.String()); w.Code != status || status == http.StatusOK && got != body {
			t.Errorf("%s gives %d %s, want %d %s", query, w.Code, got, status, body)
		}
	}
	var requests sync.WaitGroup
	for query, body := range map[string]string{
		"region=north&min=0":    `[{"product":"tea","orders":2,"cents":800},{"product":"jam","orders":1,"cents":700}]`,
		"region=north&min=400":  `[{"product":"jam","orders":1,"cents":700},{"product":"tea","orders":1,"cents":500}]`,
		"region=o%27hare&min=0": `[{"product":"jam","orders":1,"cents":100}]`,
		"region=south&min=0":    `[]`,
	} {
		requests.Go(func() { check(t.Context(), query, http.StatusOK, body) })
	}
	requests.Wait()
	for _, query := range []string{"min=1", "region=north&min=x", "region=%ff&min=1"} {
		check(t.Context(), query, http.StatusBadRequest, "")
	}
	for request, want := range map[string]string{"POST /sql SELECT sum(cents) AS c FROM orders": `[{"c":1600}]`,
		"POST /sql FROM 'main.go'":       "reads only the views",
		"POST /sql SELECT x FROM orders": "`x`", "GET /metrics ": "iskra_running_queries 0"} {
		parts, w := strings.SplitN(request, " ", 3), httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), parts[0], parts[1], strings.NewReader(parts[2])))
		if !strings.Contains(w.Body.String(), want) {
			t.Errorf("%s gives %s, want %s", request, w.Body, want)
		}
	}
	if metrics.failures.Load() != 2 {
		t.Errorf("%d queries count as failed", metrics.failures.Load())
	}
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	check(gone, "region=north&min=0", http.StatusServiceUnavailable, "")
}
