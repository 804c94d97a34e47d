//go:build cgo

package fn_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
)

var shop, day, amount = fn.Col("shop"), fn.Col("day"), fn.Col("amount")

// show prints a column's values over three sales.
func show(c iskra.Column) {
	ctx := context.Background()
	s, err := iskra.Open(ctx, iskra.Remote(""))
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()
	sales := s.FromRows("shop STRING, day STRING, amount INT",
		[][]any{{"north", "2024-02-01", 30}, {"north", "2024-02-05", 5}, {"south", "2024-02-29", nil}})
	values, err := iskra.Collect[string](ctx,
		sales.WithColumn("day", fn.ToDate(day)).Select(c.As("v")).SelectExpr("ifnull(string(v), 'NULL')"))
	if err != nil {
		fmt.Println(err)
	}
	fmt.Println(strings.Join(values, " | "))
}

func ExampleWhen() {
	show(fn.When(amount.Gt(10), "large").Otherwise("small"))
	// Output: large | small | small
}

func ExampleCoalesce() {
	show(fn.Coalesce(amount, fn.Lit(0)))
	// Output: 30 | 5 | 0
}

func ExampleRound() {
	show(fn.Round(amount.Div(7), 2))
	// Output: 4.29 | 0.71 | NULL
}

func ExampleConcatWs() {
	show(fn.ConcatWs("/", shop, amount))
	// Output: north/30 | north/5 | south
}

func ExampleUpper() {
	show(fn.Upper(shop))
	// Output: NORTH | NORTH | SOUTH
}

func ExampleSubstring() {
	show(fn.Substring(shop, 1, 2))
	// Output: no | no | so
}

func ExampleLpad() {
	show(fn.Lpad(amount, 4, "0"))
	// Output: 0030 | 0005 | NULL
}

func ExampleSplit() {
	show(fn.Split(shop, "r"))
	// Output: [no, th] | [no, th] | [south]
}

func ExampleRegexpReplace() {
	show(fn.RegexpReplace(shop, "[aeiou]", "_"))
	// Output: n_rth | n_rth | s__th
}

func ExampleRegexpExtract() {
	show(fn.RegexpExtract(shop, "^(.)o", 1))
	// Output: n | n | s
}

func ExampleDateFormat() {
	show(fn.DateFormat(day, "d MMM yyyy"))
	// Output: 1 Feb 2024 | 5 Feb 2024 | 29 Feb 2024
}

func ExampleDateAdd() {
	show(fn.DateAdd(day, 30))
	// Output: 2024-03-02 | 2024-03-06 | 2024-03-30
}

func ExampleDateTrunc() {
	show(fn.DateTrunc("month", day))
	// Output: 2024-02-01 00:00:00 | 2024-02-01 00:00:00 | 2024-02-01 00:00:00
}

func ExampleToDate() {
	show(fn.ToDate(fn.Lit("29.02.2024"), "dd.MM.yyyy"))
	// Output: 2024-02-29 | 2024-02-29 | 2024-02-29
}

func ExampleExplode() {
	show(fn.Explode(fn.Array(amount, amount.Times(2))))
	// Output: 30 | 60 | 5 | 10 | NULL | NULL
}

func ExampleRowNumber() {
	show(fn.RowNumber().Over(iskra.Window().PartitionBy(shop).OrderBy(day)))
	// Output: 1 | 2 | 1
}

func ExampleLag() {
	show(fn.Lag(amount, 1, 0).Over(iskra.Window().OrderBy(day)))
	// Output: 0 | 30 | 5
}

func ExampleSum_rolling() {
	show(fn.Sum(amount).Over(iskra.Window().OrderBy(day).RangeBetween(-7*24*time.Hour, iskra.CurrentRow)))
	// Output: 30 | 35 | NULL
}

func ExampleSum() {
	show(fn.Sum(amount))
	// Output: 35
}

func ExampleAvg() {
	show(fn.Avg(amount))
	// Output: 17.5
}

func ExampleCountDistinct() {
	show(fn.CountDistinct(shop))
	// Output: 2
}

func ExampleCollectList() {
	show(fn.CollectList(shop))
	// Output: [north, north, south]
}

func ExampleTransform() {
	show(fn.Transform(fn.Array(amount), func(x iskra.Column) iskra.Column { return x.Plus(1) }))
	// Output: [31] | [6] | [null]
}

func ExampleExpr() {
	show(fn.Expr("amount * ?", 2))
	// Output: 60 | 10 | NULL
}
