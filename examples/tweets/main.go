// Command tweets explores an archive of deeply nested, sparse JSON records.
//
//	tweets ARCHIVE OUT
//
// It prints the archive's schema and its commonest hashtags, and writes a record for each use of a hashtag
// to the folder OUT. The file tweets.jsonl beside this one is a small archive.
package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: tweets ARCHIVE OUT")
		os.Exit(2)
	}
	if err := run(context.Background(), os.Stdout, os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, w io.Writer, archive, out string) error {
	s, err := iskra.Open(ctx)
	if err != nil {
		return err
	}
	defer s.Close()

	// The schema is the union of every record's fields. One that a record lacks is null.
	tweets := s.Load(archive)
	schema, err := tweets.Schema(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintln(w, schema.Tree())

	// A path through an array gives an array, and Explode a row for each of its elements.
	uses := tweets.Select(
		fn.Col("id"),
		fn.Explode(fn.Col("entities.hashtags.text")).As("tag"),
		fn.Col("user"),
		fn.Col("retweeted.user.name").As("original_author"),
	)
	tags := uses.GroupBy("tag").Agg(fn.Count(fn.Col("id")).As("uses"), fn.Sum(fn.Col("user.followers")).As("reach"))
	if err := tags.OrderBy(fn.Col("uses").Desc(), fn.Col("tag")).ShowTo(ctx, w, iskra.ShowOptions{}); err != nil {
		return err
	}
	return uses.Write().JSON(ctx, out)
}
