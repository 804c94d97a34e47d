//go:build cgo

// Command manyfiles times the four spellings of a count over many Parquet files, from listing to
// answer, and for a local folder plain DuckDB on the glob. With "generate" it writes the files.
//
//	manyfiles generate|time FILES FOLDER
package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/bench/internal/plain"
	"github.com/iskra-data/iskra/examples/manyfiles/spell"
	_ "github.com/iskra-data/iskra/s3"
	"github.com/iskra-data/iskra/types"
)

const rows = 10_000_000

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: manyfiles generate|time FILES FOLDER")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, action, count, dir string) error {
	n, err := strconv.ParseInt(count, 10, 64)
	if err != nil {
		return err
	}
	s, err := iskra.Open(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	files := spell.Files{Glob: dir + "/*.parquet"}
	for i := range n {
		files.Paths = append(files.Paths, fmt.Sprintf("%s/%04d.parquet", dir, i))
	}
	if action == "generate" {
		return generate(ctx, s, files.Paths)
	}
	peers, place := map[string]func() (any, error){}, "s3"
	var names []string
	for _, way := range spell.Ways {
		names, peers[way.Name] = append(names, way.Name), func() (any, error) { return way.Frame(s, files).Count(ctx) }
	}
	if !strings.Contains(dir, "://") {
		db, err := plain.Open()
		if err != nil {
			return err
		}
		defer db.Close()
		place, names, peers["duckdb"] = "local", append(names, "duckdb"), func() (any, error) {
			counts, err := db.Column("SELECT count(*) FROM read_parquet("+plain.Quote(files.Glob)+") WHERE rating > 0.1", types.Long)
			if err != nil {
				return nil, err
			}
			return counts[0], nil
		}
	}
	// The first round warms up. The later ones are shuffled, so that none always follows the same one.
	for round := range 8 {
		for _, name := range names {
			start := time.Now()
			answer, err := peers[name]()
			if err != nil {
				return err
			}
			if round > 0 {
				fmt.Printf("%s %d files, %s %.4f =%v\n", name, n, place, time.Since(start).Seconds(), answer)
			}
		}
		if round > 0 {
			rand.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		}
	}
	return nil
}

func generate(ctx context.Context, s *iskra.Session, paths []string) error {
	each := rows / int64(len(paths))
	for i, path := range paths {
		ratings := s.Range(int64(i)*each, int64(i+1)*each).
			SelectExpr("id", "pmod(hash(id), 5000) AS item", "pmod(hash(id, 1), 1000000) / 1000000 AS rating")
		if err := ratings.Write().Mode(iskra.Ignore).SingleFile().Save(ctx, path); err != nil {
			return err
		}
	}
	return nil
}
