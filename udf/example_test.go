//go:build cgo

package udf_test

import (
	"context"
	"fmt"
	"log"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/udf"
)

var translate = udf.Bind(func(words map[string]string) iskra.Function {
	return udf.Of1(func(word string) string { return words[word] })
})

func ExampleBind() {
	ctx := context.Background()
	s, err := iskra.Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()

	toGerman := translate(map[string]string{"spark": "Funke", "duck": "Ente"})
	df := iskra.FromSlice(s, []string{"duck", "spark"}).Select(toGerman.Call(fn.Col("value")))
	fmt.Println(iskra.Collect[string](ctx, df))
	// Output: [Ente Funke] <nil>
}

type sale struct {
	Shop   string
	Amount float64
}

type share struct{ Share float64 }

// shares is plain Go, and can be tested without a Session.
func shares(sales []sale) []share {
	var total float64
	for _, s := range sales {
		total += s.Amount
	}
	out := make([]share, len(sales))
	for i, s := range sales {
		out[i].Share = s.Amount / total
	}
	return out
}

var sharesOfShop = udf.Rows(shares)

func ExampleRows() {
	ctx := context.Background()
	s, err := iskra.Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()

	sales := iskra.FromSlice(s, []sale{{"north", 30}, {"south", 5}, {"north", 10}})
	err = sales.Transform(sharesOfShop, iskra.PartitionBy("Shop"), iskra.OutputSchema("*,share:double")).OrderBy(fn.Col("share")).Show(ctx)
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// +-----+------+-----+
	// | Shop|Amount|share|
	// +-----+------+-----+
	// |north|  10.0| 0.25|
	// |north|  30.0| 0.75|
	// |south|   5.0|  1.0|
	// +-----+------+-----+
}

var difference = udf.Reduce(func(a, b int) int { return a - b })

func ExampleReduce() {
	ctx := context.Background()
	s, err := iskra.Open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()

	fmt.Println(difference.Run(ctx, iskra.FromSlice(s, []int{1, 7, 5, 2})))
	// Output: -13 <nil>
}
