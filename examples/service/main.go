// Command service is an HTTP service that runs a query on a cached frame for each request.
//
//	go run ./examples/service &
//	curl 'http://127.0.0.1:8080/top?region=r3&min=500'
//	curl http://127.0.0.1:8080/sql -d 'SELECT region, sum(cents) FROM orders GROUP BY ALL'
//	curl http://127.0.0.1:8080/metrics
package main

import (
	"context"
	"flag"
	"log"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"syscall"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/examples/service/sales"
)

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "the `address` to serve on")
	path := flag.String("orders", "", "a `path` with the columns region, product and cents (default: made-up orders)")
	flag.Parse()
	if err := run(*address, *path); err != nil {
		log.Fatal(err)
	}
}

func run(address, path string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	metrics := new(sales.Metrics)
	s, err := iskra.Open(ctx, iskra.MemoryLimit(1<<30), iskra.Logger(slog.Default()), iskra.OnQuery(metrics.Count))
	if err != nil {
		return err
	}
	defer s.Close()
	orders := sales.Sample(s, 1_000_000)
	if path != "" {
		orders = s.Load(path)
	}
	handler, err := sales.Handler(ctx, orders, metrics)
	if err != nil {
		return err
	}
	server := &http.Server{Addr: address, Handler: handler, ReadHeaderTimeout: sales.Timeout}
	failed := make(chan error, 1)
	go func() { failed <- server.ListenAndServe() }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.Background())
	}
}
