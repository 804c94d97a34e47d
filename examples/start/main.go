// Command start is the README's example. Its tests hold the rest of docs/getting-started.md.
package main

import (
	"context"
	"log"
	"strings"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/udf"
)

var domain = udf.Of1(func(email string) string { return email[strings.LastIndex(email, "@")+1:] })

func main() {
	ctx := context.Background()
	s, err := iskra.Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()

	// s.Load("orders/*.csv") would read files.
	orders := s.FromRows("email STRING, amount INT", [][]any{{"ana@a.example", 30}, {"bo@b.example", 5}, {"cy@a.example", 10}})
	totals := orders.Filter(fn.Col("amount").Gt(0)).WithColumn("domain", domain.Call(fn.Col("email"))).
		GroupBy("domain").Agg(fn.Sum(fn.Col("amount")).As("total"))
	if err := totals.OrderBy(fn.Col("domain")).Show(ctx); err != nil {
		log.Fatal(err)
	}
}
