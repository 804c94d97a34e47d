//go:build cgo

package udf_test

import (
	"testing"

	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/udf"
)

// A large group is loaded in parts, which here end both at nulls and between them.
func TestAggregateOfALargeGroup(t *testing.T) {
	dot := udf.Aggregate2(func(a []int64, b []string) (sum int64, _ error) {
		for i := range a {
			sum += a[i] * int64(len(b[i]))
		}
		return sum, nil
	})
	df := open(t).Range(0, 20_000).SelectExpr("IF(id % 4999 = 7, NULL, id) AS a", "repeat('x', int(id % 23)) AS b")
	want(t, df.Agg(dot.Call(fn.Col("a"), fn.Col("b")).Eq(fn.Expr("sum(a * length(b))")).As("same")), "struct<same:boolean> [true]")
}
