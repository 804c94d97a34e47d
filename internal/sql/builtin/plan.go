package builtin

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// planFuncs are the functions that only iskra's own passes put in a plan.
func planFuncs() []Func {
	return []Func{{
		Name: "sort_key", GoName: "-", Traits: Safe | Hidden, Nulls: NeverNull,
		Doc:    "returns a binary value that sorts as some keys do. After each key come the constants descending and nullsFirst.",
		Params: []Param{{Name: "keys", Variadic: true}},
		Result: Always(types.Binary),
		Lower: func(c *Call) ducksql.Expr {
			var keys []ducksql.Order
			for key := range slices.Chunk(c.Args, 3) {
				keys = append(keys, ducksql.Order{
					Expr: OrderKey(key[0].SQL, key[0].Type), Descending: key[1].Literal.Value == true,
					NullsFirst: key[2].Literal.Value == true})
			}
			return ducksql.SortKey(keys)
		},
	}, {
		Name: "shown as", GoName: "-", Traits: Safe | Hidden,
		Doc:     "returns a value, and has a constant text as its column's name.",
		Params:  []Param{{Name: "expr"}, {Name: "text", Type: String, Const: true}},
		Result:  TypeOf(0),
		Lower:   SQL("$1"),
		Display: func(c *Call, _ []string) string { return c.Args[1].Literal.Value.(string) },
	}, {
		Name: "within length", GoName: "-", Traits: Hidden,
		Doc:    "returns a text for a column of n characters. It drops spaces past those, and fails on anything else.",
		Params: []Param{{Name: "str", Type: String}, {Name: "n", Type: Int, Const: true}},
		Result: Always(types.String),
		Lower: func(c *Call) ducksql.Expr {
			return c.T("CASE WHEN length(rtrim($1, ' ')) > $2 THEN $3 ELSE left($1, $2) END", c.Raise(types.String, func(args []any) error {
				return sparkerr.New("EXCEED_LIMIT_LENGTH", "A text of %d characters does not fit a CHAR or VARCHAR of %d.",
					utf8.RuneCountInString(args[0].(string)), args[1]).With("limit", fmt.Sprint(args[1]))
			}, c.AllSQL()...))
		},
	}, {
		Name: "nth_extreme", GoName: "-", Kind: Aggregate, Traits: Safe | Hidden,
		Doc:    "returns the nth greatest or least value, or null if there are fewer.",
		Params: []Param{{Name: "expr"}, {Name: "n", Type: Long, Const: true}, {Name: "greatest", Type: Boolean, Const: true}},
		Result: func(c *Call) (types.Type, error) {
			c.Nullable = true
			return c.Args[0].Type, nil
		},
		Lower: func(c *Call) ducksql.Expr {
			name := "min"
			if greatest, _ := Known[bool](c, 2); greatest {
				name = "max"
			}
			if n, _ := Known[int64](c, 1); n > 1 {
				return ducksql.F("list_extract", c.Agg(name, c.SQL(0), c.SQL(1)), c.SQL(1))
			}
			return c.Agg(name, c.SQL(0))
		},
	}, {
		Name: "avg_of_parts", GoName: "-", Kind: Aggregate, Traits: Hidden, Nulls: MaybeNull,
		Doc:    "returns the mean of numbers of the call's Target type, given the sums and counts of parts of them.",
		Params: []Param{{Name: "sum"}, {Name: "count", Type: Long}},
		Result: func(c *Call) (types.Type, error) { return meanType(c.Target), nil },
		Lower: func(c *Call) ducksql.Expr {
			total, count := c.Agg("sum", c.SQL(0)), ducksql.T("nullif($1, 0)", ducksql.As(c.Agg("sum", c.SQL(1)), types.Long))
			if from, ok := c.Target.(types.Decimal); ok {
				return c.Go(decimalMean(from, c.Type.(types.Decimal), true), c.Type, total, count)
			}
			return ducksql.T("$1::DOUBLE / $2", total, count)
		},
	}}
}
