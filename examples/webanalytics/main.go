// Command webanalytics makes an hourly report from a web server's click log.
//
//	webanalytics                    shows the report for one state, from a small bundled sample
//	webanalytics DIR OUT.parquet    writes the whole report for the files in DIR
//
// DIR holds clicks.csv, and the tables countries.txt and cities.txt, whose lines are spelling=name.
// With SPARK_REMOTE set it runs on that cluster, which must see the files under the same paths.
package main

import (
	"context"
	"embed"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
)

//go:embed sample
var sample embed.FS

func main() {
	iskra.Worker()
	args := os.Args[1:]
	if len(args) != 0 && len(args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: webanalytics [DIR OUT.parquet]")
		os.Exit(2)
	}
	if err := run(os.Stdout, args); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(w io.Writer, args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	s, err := iskra.Open(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	if len(args) == 0 {
		return showSample(ctx, s, w)
	}
	return writeReport(ctx, s, w, args[0], args[1])
}

func showSample(ctx context.Context, s *iskra.Session, w io.Writer) error {
	dir, err := os.MkdirTemp("", "webanalytics")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, sample); err != nil {
		return err
	}
	in, err := read(ctx, s, filepath.Join(dir, "sample"))
	if err != nil {
		return err
	}
	return report(in).
		Filter(fn.Col("country").Eq("Country 0").And(fn.Col("state").Eq("Län 0"))).
		OrderBy(fn.Cols(keys...)...).
		ShowTo(ctx, w, iskra.ShowOptions{})
}

func writeReport(ctx context.Context, s *iskra.Session, w io.Writer, dir, out string) error {
	start := time.Now()
	in, err := read(ctx, s, dir)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "read: %.2f s\n", time.Since(start).Seconds())
	start = time.Now()
	if err := report(in).Write().Mode(iskra.Overwrite).Parquet(ctx, out); err != nil {
		return err
	}
	fmt.Fprintf(w, "processing: %.2f s\n", time.Since(start).Seconds())
	return nil
}
