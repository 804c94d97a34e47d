package builtin

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/collection"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

func collectingFuncs() []Func {
	return []Func{{
		Name:     "collect_list",
		Aliases:  []string{"array_agg"},
		Doc:      "returns an array of the values that are not null.",
		Params:   []Param{{Name: "expr"}},
		Result:   func(c *Call) (types.Type, error) { return &types.Array{Elem: c.Args[0].Type}, nil },
		Nulls:    NeverNull,
		Lower:    func(c *Call) ducksql.Expr { return lowerCollect(c, c.Distinct) },
		Display:  Named("collect_list"),
		Traits:   Safe | OrderSensitive,
		Examples: overRows("collect_list(x)", "(7), (NULL), (4), (7)", "[7, 4, 7]"),
	}, {
		Name:   "collect_set",
		Doc:    "returns an array of the distinct values that are not null, in no particular order.",
		Params: []Param{{Name: "expr"}},
		Result: func(c *Call) (types.Type, error) {
			if coerce.Contains(c.Args[0].Type, coerce.Is[*types.Map]) {
				return nil, c.Mismatch("UNSUPPORTED_INPUT_TYPE", "The input of `collect_set` cannot hold a map.")
			}
			return &types.Array{Elem: c.Args[0].Type}, nil
		},
		Nulls:    NeverNull,
		Lower:    func(c *Call) ducksql.Expr { return sorted(c, collected(c, true)) },
		Traits:   Safe,
		Examples: overRows("sort_array(collect_set(x))", "(7), (NULL), (4), (7)", "[4, 7]"),
	}, {
		Name:    "listagg",
		Aliases: []string{"string_agg"},
		Doc:     "joins the strings or binary values that are not null, in the order of WITHIN GROUP, with delimiter between them.",
		Params: []Param{
			{Name: "expr", Type: coerce.OneOf(String, Binary)},
			{Name: "delimiter", Default: &ducksql.Literal{Type: types.Void}, Const: true},
		},
		Result:   listaggResult,
		Lower:    lowerListagg,
		Display:  displayListagg,
		Traits:   Safe | OrderSensitive | TakesWithinGroup,
		Examples: overRows("listagg(x, '/') WITHIN GROUP (ORDER BY x)", "('up'), (NULL), ('down')", "down/up"),
	}}
}

func lowerCollect(c *Call, distinct bool) ducksql.Expr {
	if distinct && !c.Windowed {
		return sorted(c, collected(c, true))
	}
	return collected(c, distinct)
}

func collected(c *Call, distinct bool) ducksql.Expr {
	list := c.Aggregate(&ducksql.Aggregate{Name: "list", Args: c.AllSQL(), Distinct: distinct, Filter: allPresent(c.Args[0])})
	return ducksql.T("coalesce($1, [])", list)
}

// sorted puts distinct values in order. Any is allowed, but DuckDB's would change from run to run.
func sorted(c *Call, list ducksql.Expr) ducksql.Expr {
	if t := c.Args[0].Type; t == types.String || coerce.IsIntegral(t) {
		return c.Go(collection.Sort(false, true), types.ArrayOf(t), ducksql.As(list, types.ArrayOf(t)))
	}
	return ducksql.F("list_sort", list)
}

func listaggResult(c *Call) (types.Type, error) {
	input := c.Args[0]
	if c.Args[1].Type != types.Void {
		if err := c.Want(1, coerce.OneOf(String, Binary)); err != nil {
			return nil, err
		}
		if c.Args[1].Type != input.Type {
			return nil, c.Mismatch("DATA_DIFF_TYPES", "The values and the delimiter should both be strings, or both binary.")
		}
	}
	for _, key := range c.WithinGroup {
		if err := needOrder(c, key.Type); err != nil {
			return nil, err
		}
		if c.Distinct && (len(c.WithinGroup) > 1 || key.Type != input.Type || !strings.EqualFold(key.text(), input.text())) {
			return nil, withinGroupError(c, "MISMATCH_WITH_DISTINCT_INPUT", "with DISTINCT can be ordered only by its input")
		}
	}
	if len(c.WithinGroup) > 0 {
		return input.Type, needWholePartition(c)
	}
	return input.Type, nil
}

func lowerListagg(c *Call) ducksql.Expr {
	agg := &ducksql.Aggregate{Name: "string_agg", Args: c.AllSQL()[:1], Distinct: c.Distinct, OrderBy: aggregateOrder(c.WithinGroup...)}
	if c.Distinct {
		agg.OrderBy = aggregateOrder(OrderArg{Arg: c.Args[0], Descending: len(c.WithinGroup) > 0 && c.WithinGroup[0].Descending})
	}
	text, _ := Known[string](c, 1)
	if c.Type == types.String && (c.Windowed || c.Distinct) {
		agg.Args = append(agg.Args, ducksql.Lit(text))
		return c.Aggregate(agg)
	}
	agg.Name, agg.Filter = "list", allPresent(c.Args[0])
	delimiter, _ := Known[[]byte](c, 1)
	delimiter = slices.Concat(delimiter, []byte(text))
	return c.Go(kernel.Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
		parts := args[0].Children[0]
		return func(buf []byte, i int) ([]byte, error) {
			offset, n := args[0].List(i)
			for j := range n {
				if j > 0 {
					buf = append(buf, delimiter...)
				}
				buf = append(buf, parts.String(offset+j)...)
			}
			return buf, nil
		}
	}), c.Type, c.Aggregate(agg))
}

func displayListagg(c *Call, args []string) string {
	if len(c.WithinGroup) == 0 {
		return c.Written(c.Name, args)
	}
	keys := make([]string, len(c.WithinGroup))
	for i, key := range c.WithinGroup {
		direction, nulls := " ASC", " NULLS LAST"
		if key.Descending {
			direction = " DESC"
		}
		if key.NullsFirst {
			nulls = " NULLS FIRST"
		}
		keys[i] = key.text() + direction + nulls
	}
	return c.Written("listagg", args) + " WITHIN GROUP (ORDER BY " + strings.Join(keys, ", ") + ")"
}
