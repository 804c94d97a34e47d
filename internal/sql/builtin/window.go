package builtin

import (
	"math"
	"strings"

	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// overScores returns an example that lists a window function's results for the scores 10, 20, 20 and 30.
func overScores(call, want string) []Example {
	return []Example{{
		"SELECT " + call + " OVER (ORDER BY score) FROM VALUES (10), (20), (20), (30) AS t(score) ORDER BY score, 1",
		strings.ReplaceAll(want, " ", "\n"),
	}}
}

func windowFuncs() []Func {
	// The ranks take arguments, and ignore them in favour of the window's order.
	ranking := func(name, doc string, t types.Type, want string) Func {
		return Func{
			Name: name, Doc: doc, Kind: Window, Params: []Param{{Name: "ignored", Optional: true, Variadic: true}},
			Result: Always(t), Nulls: NeverNull, Traits: Safe | Frameless, Examples: overScores(name+"()", want),
			Lower:   func(c *Call) ducksql.Expr { return c.Agg(name) },
			Display: func(c *Call, _ []string) string { return Upper(c, nil) },
		}
	}
	offset := func(name, doc, want string) Func {
		return Func{
			Name: name, Doc: doc, Kind: Window,
			Params: []Param{
				{Name: "input"},
				{Name: "offset", Type: Int, Default: Default(1), Const: true},
				{Name: "default", Default: &ducksql.Literal{Type: types.Void}},
			},
			Result: offsetWindowResult, Lower: lowerNullAwareWindow, Traits: Safe | Frameless | OrderSensitive | TakesIgnoreNulls,
			Examples: overScores(name+"(score, 1, 0)", want),
		}
	}
	return []Func{{
		Name:     "row_number",
		Doc:      "returns the row's position in its partition, counted from 1.",
		Kind:     Window,
		Result:   Always(types.Int),
		Nulls:    NeverNull,
		Lower:    Native("row_number"),
		Traits:   Safe | Frameless | OrderSensitive,
		Examples: overScores("row_number()", "1 2 3 4"),
	},
		ranking("rank", "returns one more than the number of rows that sort before this one.", types.Int, "1 2 2 4"),
		ranking("dense_rank", "returns the row's rank, with no gaps after ties.", types.Int, "1 2 2 3"),
		ranking("percent_rank", "returns (rank - 1) / (rows - 1), or 0 in a partition of one row.", types.Double,
			"0.0 0.3333333333333333 0.3333333333333333 1.0"),
		{
			Name:     "cume_dist",
			Doc:      "returns the share of the partition's rows that sort before this one or tie with it.",
			Kind:     Window,
			Result:   Always(types.Double),
			Nulls:    NeverNull,
			Lower:    Native("cume_dist"),
			Traits:   Safe | Frameless,
			Examples: overScores("cume_dist()", "0.25 0.75 0.75 1.0"),
		}, {
			Name:     "ntile",
			Doc:      "splits the partition into buckets of nearly equal size, and returns the row's bucket, counted from 1.",
			Kind:     Window,
			Params:   []Param{{Name: "buckets", Type: coerce.Only(Int), Default: Default(1), Const: true}},
			Result:   func(c *Call) (types.Type, error) { return types.Int, needAtLeast(c, 0, 1) },
			Nulls:    NeverNull,
			Lower:    Native("ntile"),
			Traits:   Safe | Frameless | OrderSensitive,
			Examples: overScores("ntile(3)", "1 1 2 3"),
		},
		offset("lead", "returns input from the row that is offset rows later, or default if there is none.", "20 20 30 0"),
		offset("lag", "returns input from the row that is offset rows earlier, or default if there is none.", "0 10 20 20"),
		{
			Name:   "nth_value",
			Doc:    "returns input from the frame's row number offset, counted from 1, or null if there is none.",
			Kind:   Window,
			Params: []Param{{Name: "input"}, {Name: "offset", Type: Int, Const: true}},
			Result: func(c *Call) (types.Type, error) { return c.Args[0].Type, needAtLeast(c, 1, 1) },
			Lower:  lowerNullAwareWindow,
			Display: func(c *Call, args []string) string {
				if c.IgnoreNulls {
					return c.Written(c.Name, args) + " ignore nulls"
				}
				return c.Written(c.Name, args)
			},
			Traits:   Safe | TakesIgnoreNulls,
			Examples: overScores("nth_value(score, 2)", "NULL 20 20 20"),
		},
	}
}

// needAtLeast checks argument i, a constant int.
func needAtLeast(c *Call, i int, least int32) error {
	switch n, ok := Known[int32](c, i); {
	case !ok:
		return c.Mismatch("UNEXPECTED_NULL", "The %s must not be null.", c.Func.Param(i).Name)
	case n < least:
		return c.Mismatch("VALUE_OUT_OF_RANGE", "The %s must be at least %d, but is %d.", c.Func.Param(i).Name, least, n)
	}
	return nil
}

func offsetWindowResult(c *Call) (types.Type, error) {
	switch offset, ok := Known[int32](c, 1); {
	case !ok:
		return nil, c.Mismatch("UNEXPECTED_NULL", "The offset must not be null.")
	case offset == math.MinInt32 && c.Func.Name == "lag" && c.Conf.ANSI:
		return nil, sparkerr.New("ARITHMETIC_OVERFLOW", "`lag` negates its offset, and %d overflows.", offset)
	}
	t := c.Args[0].Type
	err := c.Want(2, coerce.To(t))
	c.Nullable = c.Args[0].Nullable || c.Args[2].Nullable
	return t, err
}

func lowerNullAwareWindow(c *Call) ducksql.Expr {
	// An offset of 0 gives the row's own value, also where that is null.
	offset, _ := Known[int32](c, 1)
	return c.Aggregate(&ducksql.Aggregate{Name: c.Func.Name, Args: c.AllSQL(), IgnoreNulls: c.IgnoreNulls && offset != 0})
}
