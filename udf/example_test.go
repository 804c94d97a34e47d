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
