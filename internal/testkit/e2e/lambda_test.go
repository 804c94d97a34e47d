//go:build cgo

package e2e_test

import (
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/iskratest"
)

// TestLambdasMatchTheirSQL leaves the answers to the golden files, and checks the order of each lambda's arguments.
func TestLambdasMatchTheirSQL(t *testing.T) {
	df := open(t).Range(0, 1).SelectExpr("array(5, -2, 9) AS a", "array(1, 7) AS b", "map(1, 10, 8, 3) AS m")
	a, b, m := fn.Col("a"), fn.Col("b"), fn.Col("m")
	positive := func(x iskra.Column) iskra.Column { return x.Gt(fn.Lit(0)) }
	minus, greater := iskra.Column.Minus, iskra.Column.Gt
	longs, err := iskra.ParseType("array<bigint>")
	check(t, err)
	for text, column := range map[string]iskra.Column{
		"transform(a, (x, i) -> x - i)":        fn.TransformIndexed(a, minus),
		"filter(a, x -> x > 0)":                fn.Filter(a, positive),
		"forall(a, x -> x > 0)":                fn.Forall(a, positive),
		"array_sort(a, (x, y) -> x - y)":       fn.ArraySortFunc(a, minus),
		"zip_with(a, b, (x, y) -> x - y)":      fn.ZipWith(a, b, minus),
		"transform_keys(m, (k, v) -> k - v)":   fn.TransformKeys(m, minus),
		"transform_values(m, (k, v) -> k - v)": fn.TransformValues(m, minus),
		"map_filter(m, (k, v) -> k > v)":       fn.MapFilter(m, greater),
		"CAST(a AS ARRAY<BIGINT>)":             a.Cast(longs),
	} {
		t.Run(text, func(t *testing.T) { iskratest.Equal(t, df.Select(column.As("v")), df.SelectExpr(text+" AS v")) })
	}
}
