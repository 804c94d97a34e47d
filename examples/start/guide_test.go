//go:build cgo

package main

import (
	"context"
	"fmt"
	"log"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/udf"
	"github.com/iskra-data/iskra/value"
)

func Example() {
	main()
	// Output:
	// +---------+-----+
	// |   domain|total|
	// +---------+-----+
	// |a.example|   40|
	// |b.example|    5|
	// +---------+-----+
}

func open() (context.Context, *iskra.Session) {
	ctx := context.Background()
	s, err := iskra.Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	return ctx, s
}

func Example_collect() {
	ctx, s := open()
	defer s.Close()

	type Sale struct {
		Day    value.Date
		Amount int
	}
	north := s.Load("sales.csv").FilterExpr("shop = ?", "north")
	rows, err := iskra.Collect[Sale](ctx, north)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rows)
	// Output:
	// [{2025-03-01 30} {2025-03-02 10}]
}

var size = udf.Of1(func(amount int) string {
	if amount >= 20 {
		return "large"
	}
	return "small"
})

func Example_function() {
	ctx, s := open()
	defer s.Close()

	sized := s.Load("sales.csv").WithColumn("size", size.Call(fn.Col("amount")))
	if err := sized.Show(ctx); err != nil {
		log.Fatal(err)
	}
	// Output:
	// +----------+-----+------+-----+
	// |       day| shop|amount| size|
	// +----------+-----+------+-----+
	// |2025-03-01|north|    30|large|
	// |2025-03-01|south|     5|small|
	// |2025-03-02|north|    10|small|
	// +----------+-----+------+-----+
}

type Entry struct{ Amount int }
type Balance struct{ Balance int }

var running = udf.Rows(func(entries []Entry) []Balance {
	balances, sum := make([]Balance, len(entries)), 0
	for i, entry := range entries {
		sum += entry.Amount
		balances[i].Balance = sum
	}
	return balances
})

func Example_transform() {
	ctx, s := open()
	defer s.Close()

	ledger := s.Load("sales.csv").Transform(running,
		iskra.PartitionBy("shop"), iskra.Presort(fn.Col("day")), iskra.OutputSchema("*,balance:long"))
	if err := ledger.OrderBy(fn.Cols("shop", "day")...).Show(ctx); err != nil {
		log.Fatal(err)
	}
	// Output:
	// +----------+-----+------+-------+
	// |       day| shop|amount|balance|
	// +----------+-----+------+-------+
	// |2025-03-01|north|    30|     30|
	// |2025-03-02|north|    10|     40|
	// |2025-03-01|south|     5|      5|
	// +----------+-----+------+-------+
}
