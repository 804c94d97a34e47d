package builtin

import (
	"slices"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func aggregateFuncs() []Func {
	funcs := slices.Concat(countingFuncs(), sumFuncs(), pickingFuncs(), logicalAggregates(), collectingFuncs(),
		statisticFuncs(), regressionFuncs(), percentileFuncs(), bitmapAggregates(), productFunc())
	for i := range funcs {
		funcs[i].Kind = Aggregate
	}
	return slices.Concat(funcs, groupingFuncs(), bitmapFuncs(), planFuncs())
}

// overRows returns an example of an aggregate over the rows of a table with the column x.
func overRows(call, rows, want string) []Example {
	return []Example{{"SELECT " + call + " FROM VALUES " + rows + " AS t(x)", want}}
}

// overPairs is overRows for a table with the columns y and x.
func overPairs(call, rows, want string) []Example {
	return []Example{{"SELECT " + call + " FROM VALUES " + rows + " AS t(y, x)", want}}
}

// aggWhere is [Call.Agg] over the rows that meet a condition.
func aggWhere(c *Call, filter ducksql.Expr, name string, args ...ducksql.Expr) ducksql.Expr {
	return c.Aggregate(&ducksql.Aggregate{Name: name, Args: args, Distinct: c.Distinct, Filter: filter})
}

// fold is [Call.Agg] for an aggregate of Go's.
func fold(c *Call, f *kernel.Fold, input ducksql.Expr) ducksql.Expr {
	return c.Aggregate(&ducksql.Aggregate{Name: f.Name, Fold: f, Args: []ducksql.Expr{input}, Distinct: c.Distinct})
}

// allPresent returns the condition that none of args is null, or nil where none can be.
func allPresent(args ...Arg) ducksql.Expr {
	var conditions []ducksql.Expr
	for _, arg := range args {
		if arg.Nullable {
			conditions = append(conditions, ducksql.T("$1 IS NOT NULL", arg.SQL))
		}
	}
	if conditions == nil {
		return nil
	}
	return ducksql.And(conditions...)
}

func countingFuncs() []Func {
	return []Func{{
		Name:   "count",
		Doc:    "returns the number of rows in which no argument is null.",
		Params: []Param{{Name: "expr", Variadic: true}},
		Result: Always(types.Long),
		Nulls:  NeverNull,
		Lower: func(c *Call) ducksql.Expr {
			l, literal := c.SQL(0).(*ducksql.Literal)
			switch {
			case len(c.Args) > 1:
				return aggWhere(c, allPresent(c.Args...), "count", ducksql.Pack(c.AllSQL()...))
			case literal && l.Value != nil && !c.Distinct:
				return c.Agg("count_star")
			}
			return c.Agg("count", c.SQL(0))
		},
		Traits:   Safe,
		Examples: overRows("count(*), count(x), count(DISTINCT x)", "(4), (4), (NULL)", "3 | 2 | 1"),
	}, {
		Name:     "count_if",
		Doc:      "returns the number of rows for which condition is true.",
		Params:   []Param{{Name: "condition", Type: Boolean}},
		Result:   Always(types.Long),
		Nulls:    NeverNull,
		Lower:    func(c *Call) ducksql.Expr { return c.Agg("count", c.T("CASE WHEN $1 THEN true END")) },
		Traits:   Safe,
		Examples: overRows("count_if(x > 3)", "(2), (4), (6)", "2"),
	}, {
		Name:   "approx_count_distinct",
		Doc:    "estimates the number of distinct values with HyperLogLog++. relativeSD is the standard error to aim for, 0.05 by default.",
		Params: []Param{{Name: "expr"}, {Name: "relativeSD", Optional: true}},
		Result: approxCountResult,
		Nulls:  NeverNull,
		Lower:  lowerApproxCount,
		// Spark leaves the precision out of the name.
		Display:  displayFirstArg,
		Traits:   Safe,
		Examples: overRows("approx_count_distinct(x)", "('a'), ('b'), ('a')", "2"),
	}}
}

func displayFirstArg(c *Call, args []string) string { return c.Written(c.Name, args[:1]) }

func logicalAggregates() []Func {
	declare := func(name, doc string, want *coerce.Want, rows, result string, aliases ...string) Func {
		return Func{
			Name: name, Aliases: aliases, Doc: doc, Params: []Param{{Name: "expr", Type: want}}, Result: TypeOf(0),
			Lower: Native(name), Traits: Safe, Examples: overRows(name+"(x)", rows, result),
		}
	}
	return []Func{
		declare("bool_and", "reports whether all values are true.", Boolean, "(true), (false)", "false", "every"),
		declare("bool_or", "reports whether any value is true.", Boolean, "(true), (false)", "true", "any", "some"),
		declare("bit_and", "returns the bitwise AND of all values.", Integral, "(12), (10)", "8"),
		declare("bit_or", "returns the bitwise OR of all values.", Integral, "(12), (10)", "14"),
		declare("bit_xor", "returns the bitwise XOR of all values.", Integral, "(12), (10)", "6"),
	}
}

// groupingFuncs are declared for their documentation: the analyzer replaces each proper use.
func groupingFuncs() []Func {
	refuse := func(c *Call) ducksql.Expr {
		return c.Refuse(sparkerr.New("UNSUPPORTED_GROUPING_EXPRESSION", "`%s` needs GROUPING SETS, CUBE or ROLLUP.", c.Name))
	}
	return []Func{{
		Name:     "grouping",
		Doc:      "returns 1 if the row's grouping set leaves out col, and otherwise 0.",
		Params:   []Param{{Name: "col"}},
		Result:   Always(types.Byte),
		Nulls:    NeverNull,
		Lower:    refuse,
		Examples: []Example{{"SELECT x, grouping(x) FROM VALUES ('a') AS t(x) GROUP BY ROLLUP (x) ORDER BY 2", "a | 0\nNULL | 1"}},
	}, {
		Name:   "grouping_id",
		GoName: "GroupingID",
		Doc: "returns a bit for each grouping column, " +
			"set if the row's grouping set leaves it out. The last column has the lowest bit.",
		Params:   []Param{{Name: "cols", Optional: true, Variadic: true}},
		Result:   Always(types.Long),
		Nulls:    NeverNull,
		Lower:    refuse,
		Examples: []Example{{"SELECT grouping_id() FROM VALUES (1, 2) AS t(x, y) GROUP BY ROLLUP (x, y) ORDER BY 1", "0\n1\n3"}},
	}}
}
