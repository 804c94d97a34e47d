package builtin

import (
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// pickingFuncs are the aggregates that return one of their input values.
func pickingFuncs() []Func {
	extreme := func(name, doc, want string) Func {
		return Func{
			Name: name, Doc: doc, Params: []Param{{Name: "expr"}}, Result: extremeResult,
			Lower:  func(c *Call) ducksql.Expr { return lowerExtreme(c, name) },
			Traits: Safe, Examples: overRows(name+"(x)", "(5), (NULL), (2), (8)", want),
		}
	}
	extremeBy := func(name, doc, want string) Func {
		return Func{
			Name: name + "_by", Doc: doc, Params: []Param{{Name: "expr"}, {Name: "key"}}, Result: extremeResult,
			Lower:  func(c *Call) ducksql.Expr { return lowerExtreme(c, name) },
			Traits: Safe, Examples: overPairs(name+"_by(y, x)", "('fig', 4), ('plum', 9), ('pear', 2)", want),
		}
	}
	positional := func(name, end, doc, want string, aliases ...string) Func {
		return Func{
			Name: name, Aliases: aliases, Doc: doc + " With ignoreNulls it skips nulls.",
			Params: []Param{{Name: "expr"}, {Name: "ignoreNulls", Optional: true, Const: true}},
			Result: positionalResult, Display: displayFirstArg,
			Lower:    func(c *Call) ducksql.Expr { return lowerPositional(c, end) },
			Traits:   Safe | OrderSensitive | TakesIgnoreNulls,
			Examples: overRows(name+"(x), "+name+"(x, true)", "(NULL), (3), (6), (NULL)", want),
		}
	}
	return []Func{
		extreme("min", "returns the least value.", "2"),
		extreme("max", "returns the greatest value.", "8"),
		extremeBy("min", "returns expr from a row with the least key.", "pear"),
		extremeBy("max", "returns expr from a row with the greatest key.", "plum"),
		positional("first", "first", "returns the first value.", "NULL | 3", "first_value"),
		positional("last", "last", "returns the last value.", "NULL | 6", "last_value"),
		positional("any_value", "first", "returns one of the values.", "NULL | 3"),
		{
			Name: "mode",
			Doc: "returns the most frequent value. Of several it returns the least if deterministic is true, " +
				"the first in the order of WITHIN GROUP, or else any.",
			Params:   []Param{{Name: "expr", Optional: true}, {Name: "deterministic", Optional: true, Const: true}},
			Result:   modeResult,
			Lower:    lowerMode,
			Display:  displayMode,
			Traits:   Safe | TakesWithinGroup,
			Examples: overRows("mode(x)", "('b'), ('a'), ('b')", "b"),
		},
	}
}

func extremeResult(c *Call) (types.Type, error) {
	return c.Args[0].Type, needOrder(c, c.Args[len(c.Args)-1].Type)
}

// lowerExtreme picks the first argument by the "min" or "max" of the last.
func lowerExtreme(c *Call, end string) ducksql.Expr {
	last := c.Args[len(c.Args)-1]
	key := OrderKey(last.SQL, last.Type)
	if len(c.Args) == 1 && key == last.SQL {
		return c.Agg(end, key)
	}
	// DuckDB's plain arg_max would skip a null value that has the greatest key.
	return c.Agg("arg_"+end+"_null", c.SQL(0), key)
}

// booleanOption returns the value of the optional argument i, a constant.
func booleanOption(c *Call, i int) (bool, error) {
	value, ok := Known[bool](c, i)
	if i < len(c.Args) && !ok {
		return false, c.WrongType(i, Boolean.Name)
	}
	return value, nil
}

func positionalResult(c *Call) (types.Type, error) {
	ignoreNulls, err := booleanOption(c, 1)
	c.IgnoreNulls = c.IgnoreNulls || ignoreNulls
	return c.Args[0].Type, err
}

// lowerPositional picks the "first" or "last" value.
func lowerPositional(c *Call, end string) ducksql.Expr {
	switch {
	case c.Windowed:
		return c.Aggregate(&ducksql.Aggregate{Name: end + "_value", Args: c.AllSQL()[:1], IgnoreNulls: c.IgnoreNulls})
	case c.IgnoreNulls:
		return aggWhere(c, allPresent(c.Args[0]), end, c.SQL(0))
	}
	return c.Agg(end, c.SQL(0))
}

func withinGroupError(c *Call, sub, problem string) error {
	return sparkerr.New(sparkerr.Condition("INVALID_WITHIN_GROUP_EXPRESSION."+sub), "The function `%s` %s.", c.Name, problem)
}

// needOneOrdering checks a call whose input is the key of WITHIN GROUP.
func needOneOrdering(c *Call) error {
	switch {
	case len(c.WithinGroup) == 0:
		return withinGroupError(c, "WITHIN_GROUP_MISSING", "needs WITHIN GROUP (ORDER BY ...)")
	case c.Distinct:
		return withinGroupError(c, "DISTINCT_UNSUPPORTED", "does not take DISTINCT with WITHIN GROUP")
	case len(c.WithinGroup) > 1:
		return withinGroupError(c, "WRONG_NUM_ORDERINGS", "takes one key in WITHIN GROUP")
	}
	return nil
}

func needWholePartition(c *Call) error {
	if c.Framed {
		return sparkerr.New("INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC", "The window of `%s` cannot have an ORDER BY or a frame.", c.Name)
	}
	return nil
}

// displayOrdering returns a WITHIN GROUP clause of one key.
func displayOrdering(key Arg, descending bool) string {
	if descending {
		return " WITHIN GROUP (ORDER BY " + key.text() + " DESC)"
	}
	return " WITHIN GROUP (ORDER BY " + key.text() + ")"
}

func modeResult(c *Call) (types.Type, error) {
	if len(c.Args) == 0 {
		if err := needOneOrdering(c); err != nil {
			return nil, err
		}
	} else if len(c.WithinGroup) > 0 {
		return nil, withinGroupError(c, "WRONG_NUM_ORDERINGS", "takes either an argument or WITHIN GROUP")
	}
	if _, err := booleanOption(c, 1); err != nil {
		return nil, err
	}
	input, ordered := modeInput(c)
	switch {
	case ordered && c.Distinct:
		return nil, withinGroupError(c, "DISTINCT_UNSUPPORTED", "does not take DISTINCT with an order")
	case ordered:
		return input.Type, needOrder(c, input.Type)
	}
	return input.Type, nil
}

// modeInput returns the values, and whether their order breaks ties.
func modeInput(c *Call) (input OrderArg, ordered bool) {
	if len(c.Args) == 0 {
		return c.WithinGroup[0], true
	}
	ordered, _ = Known[bool](c, 1)
	return OrderArg{Arg: c.Args[0]}, ordered
}

func lowerMode(c *Call) ducksql.Expr {
	input, ordered := modeInput(c)
	mode := &ducksql.Aggregate{Name: "mode", Args: []ducksql.Expr{input.SQL}, Distinct: c.Distinct}
	if ordered {
		// Of tied values, DuckDB returns the one that it met first.
		mode.OrderBy = aggregateOrder(input)
	}
	return c.Aggregate(mode)
}

func displayMode(c *Call, args []string) string {
	if input, ordered := modeInput(c); ordered {
		return "mode()" + displayOrdering(input.Arg, !input.Descending) // Spark shows the opposite direction.
	}
	return displayFirstArg(c, args)
}
