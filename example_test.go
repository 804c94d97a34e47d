//go:build cgo

package iskra_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/udf"
)

type Sale struct {
	Shop   string  `iskra:"shop"`
	Day    int     `iskra:"day"`
	Amount float64 `iskra:"amount"`
}

var sales = []Sale{{"north", 1, 12.5}, {"south", 1, 4}, {"north", 2, 7.5}}

func must[T any](result T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return result
}

func Example() {
	ctx := context.Background()
	s, err := iskra.Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()

	totals := iskra.FromSlice(s, sales).
		GroupBy("shop").Agg(fn.Sum(fn.Col("amount")).As("total")).
		OrderBy(fn.Col("total").Desc())
	if err := totals.Show(ctx); err != nil {
		log.Fatal(err)
	}
	// Output:
	// +-----+-----+
	// | shop|total|
	// +-----+-----+
	// |north| 20.0|
	// |south|  4.0|
	// +-----+-----+
}

func ExampleCollect() {
	ctx := context.Background()
	s := must(iskra.Open(ctx))
	defer s.Close()

	type change struct {
		Day    int
		Before sql.Null[float64] // a plain float64 would make the null an error
	}
	byDay := iskra.Window().PartitionBy(fn.Col("shop")).OrderBy(fn.Col("day"))
	df := iskra.FromSlice(s, sales).
		WithColumn("before", fn.Lag(fn.Col("amount")).Over(byDay)).
		FilterExpr("shop = ?", "north").OrderBy(fn.Col("day"))
	fmt.Println(iskra.Collect[change](ctx, df))
	// Output: [{1 {0 false}} {2 {12.5 true}}] <nil>
}

func ExampleRows() {
	ctx := context.Background()
	s := must(iskra.Open(ctx))
	defer s.Close()

	for square, err := range iskra.Rows[int64](ctx, s.Range(1, 4).SelectExpr("id * id")) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(square)
	}
	// Output:
	// 1
	// 4
	// 9
}

func ExampleSession_SQL() {
	ctx := context.Background()
	s := must(iskra.Open(ctx))
	defer s.Close()

	df := must(s.SQL(ctx, "SELECT * FROM sales WHERE amount < :limit",
		sql.Named("sales", iskra.FromSlice(s, sales)), sql.Named("limit", 10)))
	fmt.Println(iskra.Collect[Sale](ctx, df))
	// Output: [{south 1 4} {north 2 7.5}] <nil>
}

func ExampleSession_RegisterFunction() {
	ctx := context.Background()
	s := must(iskra.Open(ctx))
	defer s.Close()

	if err := s.RegisterFunction(ctx, "words", udf.Of1(strings.Fields)); err != nil {
		log.Fatal(err)
	}
	df := must(s.SQL(ctx, "SELECT explode(words(' to be  or not '))"))
	fmt.Println(iskra.Collect[string](ctx, df))
	// Output: [to be or not] <nil>
}

func ExampleDataFrame_Schema() {
	ctx := context.Background()
	s := must(iskra.Open(ctx))
	defer s.Close()

	df := iskra.FromSlice(s, sales)
	fmt.Println(must(df.Schema(ctx)).DDL())
	_, err := df.Select(fn.Col("amont")).Schema(ctx)
	fmt.Println(errors.Is(err, sparkerr.Condition("UNRESOLVED_COLUMN")))
	// Output:
	// shop STRING NOT NULL,day BIGINT NOT NULL,amount DOUBLE NOT NULL
	// true
}
