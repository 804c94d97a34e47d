// Command manyfiles writes four Parquet files to a new folder, which may be on S3, and counts their
// well-rated rows in four ways. It prints each count and plan, which are all the same.
//
//	go run ./examples/manyfiles ratings
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/examples/manyfiles/spell"
	_ "github.com/iskra-data/iskra/s3"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manyfiles FOLDER")
	}
	if err := run(context.Background(), os.Args[1], os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, dir string, out io.Writer) error {
	s, err := iskra.Open(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	files := spell.Files{Glob: dir + "/*.parquet"}
	for i := range int64(4) {
		path := fmt.Sprintf("%s/%d.parquet", dir, i)
		ratings := s.Range(i*100, i*100+100).SelectExpr("id", "id % 10 / 10 AS rating")
		if err := ratings.Write().SingleFile().Save(ctx, path); err != nil {
			return err
		}
		files.Paths = append(files.Paths, path)
	}
	for _, way := range spell.Ways {
		df := way.Frame(s, files)
		count, err := df.Count(ctx)
		if err != nil {
			return err
		}
		plan, err := df.Explain(ctx)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s: %d rows\n%s\n", way.Name, count, plan)
	}
	return nil
}
