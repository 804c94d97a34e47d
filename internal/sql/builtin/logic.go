package builtin

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/types"
)

var doubleOrFloat = coerce.OneOf(Double, coerce.To(types.Float))

func logicFuncs() []Func {
	suffixed := func(suffix string) func(*Call, []string) string {
		return func(_ *Call, args []string) string { return "(" + args[0] + suffix + ")" }
	}
	return []Func{
		connective("and", "is false if any condition is, and otherwise null if any is null.", "NULL AND false", "false"),
		connective("or", "is true if any condition is, and otherwise null if any is null.", "NULL OR true", "true"),
		{
			Name: "not", Aliases: []string{"!"}, Traits: Safe | Inspects,
			Doc:      "returns the opposite of a condition.",
			Params:   []Param{{Name: "expr", Type: Boolean}},
			Result:   Always(types.Boolean),
			Lower:    lowerNot,
			Display:  func(_ *Call, args []string) string { return "(NOT " + args[0] + ")" },
			Examples: []Example{{"NOT 1 > 2", "true"}},
		}, {
			Name: "isnull", GoName: "IsNull", Traits: Safe, Nulls: NeverNull,
			Doc:      "reports whether expr is null.",
			Params:   []Param{{Name: "expr"}},
			Result:   Always(types.Boolean),
			Lower:    SQL("$1 IS NULL"),
			Display:  suffixed(" IS NULL"),
			Examples: []Example{{"isnull('')", "false"}},
		}, {
			Name: "isnotnull", GoName: "IsNotNull", Traits: Safe, Nulls: NeverNull,
			Doc:      "reports whether expr is not null.",
			Params:   []Param{{Name: "expr"}},
			Result:   Always(types.Boolean),
			Lower:    SQL("$1 IS NOT NULL"),
			Display:  suffixed(" IS NOT NULL"),
			Examples: []Example{{"isnotnull(array(NULL))", "true"}},
		}, {
			Name: "isnan", GoName: "IsNaN", Traits: Safe, Nulls: NeverNull,
			Doc:      "reports whether expr is NaN. For null it is false.",
			Params:   []Param{{Name: "expr", Type: doubleOrFloat}},
			Result:   Always(types.Boolean),
			Lower:    SQL("coalesce(isnan($1), false)"),
			Examples: []Example{{"isnan(sqrt(-1))", "true"}},
		},
	}
}

func connective(name, doc, example, want string) Func {
	return Func{
		Name: name, GoName: "-", Doc: doc, Traits: Safe | Lazy, Examples: []Example{{example, want}},
		Params: []Param{{Name: "left"}, {Name: "right", Variadic: true}},
		Result: connectiveResult,
		Lower:  func(c *Call) ducksql.Expr { return shortCircuit(c.Args, name == "or") },
		Display: func(_ *Call, args []string) string {
			operator := " " + strings.ToUpper(name) + " "
			return strings.Repeat("(", len(args)-1) + args[0] + operator + strings.Join(args[1:], ")"+operator) + ")"
		},
	}
}

func connectiveResult(c *Call) (types.Type, error) {
	for i, arg := range c.Args {
		var other types.Type = types.Boolean
		if i < 2 {
			other = c.Args[1-i].From
		}
		if t := arg.Type; t != types.Boolean && t != types.Void && (t != types.String || other != types.Boolean || !c.Conf.ANSI) {
			return nil, operandMismatch(c, t, other, Boolean.Name)
		}
		c.Coerce(i, types.Boolean)
	}
	return types.Boolean, nil
}

func anyMayFail(args []Arg) bool {
	return slices.ContainsFunc(args, func(arg Arg) bool { return arg.MayFail })
}

// shortCircuit joins conditions with AND or OR, so that none raises an error on a row that
// an earlier one has settled. Only CASE promises that in DuckDB.
func shortCircuit(conditions []Arg, or bool) ducksql.Expr {
	join, settled := ducksql.And, "NOT $1"
	if or {
		join, settled = ducksql.Or, "$1"
	}
	if !anyMayFail(conditions[1:]) {
		return join((&Call{Args: conditions}).AllSQL()...)
	}
	// Halving keeps a long chain shallow.
	half := len(conditions) / 2
	return ducksql.Let(shortCircuit(conditions[:half], or), func(first ducksql.Expr) ducksql.Expr {
		rest := shortCircuit(conditions[half:], or)
		if slices.ContainsFunc(conditions[:half], func(arg Arg) bool { return arg.Nullable }) {
			rest = join(first, rest)
		}
		return ducksql.When(ducksql.T(settled, first), ducksql.Lit(or), rest)
	})
}

// lowerNot writes <> for the opposite of =, since DuckDB recognizes only that in a correlated subquery.
func lowerNot(c *Call) ducksql.Expr {
	if t, ok := c.SQL(0).(*ducksql.Template); ok && t.Text == "$1 = $2" {
		return ducksql.T("$1 <> $2", t.Args...)
	}
	return c.T("NOT $1")
}
