package builtin

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/collection"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/types"
)

func conditionalFuncs() []Func {
	zero := Constant(Default(0))
	return []Func{{
		Name: "when", GoName: "-", Traits: Safe | Lazy | Hidden, Nulls: NeverNull,
		Doc:      "returns the value after the first condition that is true, or else the one left over, or null.",
		Params:   []Param{{Name: "condition"}, {Name: "rest", Variadic: true}},
		Result:   whenResult,
		Lower:    lowerCase,
		Display:  caseDisplay,
		Examples: []Example{{"CASE WHEN 1 > 2 THEN 'a' WHEN 2 > 1 THEN 'b' END", "b"}},
	}, {
		Name: "if", Traits: Safe | Lazy, Nulls: NeverNull,
		Doc:      "returns yes if condition is true, and no if it is false or null.",
		Params:   []Param{{Name: "condition", Type: coerce.Only(Boolean)}, {Name: "yes"}, {Name: "no"}},
		Result:   caseResult,
		Lower:    lowerCase,
		Display:  func(c *Call, args []string) string { return "(" + Upper(c, args) + ")" },
		Examples: []Example{{"if(3 > 2, 'more', 'less')", "more"}},
	}, {
		Name: "coalesce", Traits: Safe | Lazy, Nulls: NullIfAll,
		Doc:      "returns the first of its arguments that is not null.",
		Params:   []Param{{Name: "exprs", Variadic: true}},
		Result:   func(c *Call) (types.Type, error) { return c.Unify() },
		Lower:    lowerCoalesce,
		Examples: []Example{{"coalesce(NULL, 4, 5)", "4"}},
	}, {
		Name: "nvl", Aliases: []string{"ifnull"}, Traits: Safe | Lazy, Nulls: NullIfAll,
		Doc:      "returns expr, or fallback if that is null.",
		Params:   []Param{{Name: "expr"}, {Name: "fallback"}},
		Result:   func(c *Call) (types.Type, error) { return c.Unify() },
		Lower:    lowerCoalesce,
		Examples: []Example{{"nvl(NULL, 'none')", "none"}},
	}, {
		Name: "nvl2", Traits: Safe | Lazy, Nulls: NeverNull,
		Doc:      "returns present if expr is not null, and otherwise absent.",
		Params:   []Param{{Name: "expr"}, {Name: "present"}, {Name: "absent"}},
		Result:   func(c *Call) (types.Type, error) { return branchResult(c, []int{1, 2}, true) },
		Lower:    SQL("CASE WHEN $1 IS NOT NULL THEN $2 ELSE $3 END"),
		Examples: []Example{{"nvl2(0, 'set', 'unset')", "set"}},
	}, {
		Name: "nullif", GoName: "NullIf", Traits: Safe, Nulls: MaybeNull,
		Doc:      "returns expr, or null if that equals other.",
		Params:   []Param{{Name: "expr"}, {Name: "other"}},
		Result:   func(c *Call) (types.Type, error) { return nullIfResult(c, c.Args[1]) },
		Lower:    func(c *Call) ducksql.Expr { return lowerNullIf(c, c.Args[1]) },
		Examples: []Example{{"nullif('n/a', 'n/a') IS NULL", "true"}},
	}, {
		Name: "nullifzero", GoName: "NullIfZero", Traits: Safe, Nulls: MaybeNull,
		Doc:      "returns expr, or null if that is zero.",
		Params:   []Param{{Name: "expr"}},
		Result:   func(c *Call) (types.Type, error) { return nullIfResult(c, zero) },
		Lower:    func(c *Call) ducksql.Expr { return lowerNullIf(c, zero) },
		Examples: []Example{{"nullifzero(0.0) IS NULL", "true"}},
	}, {
		Name: "zeroifnull", GoName: "ZeroIfNull", Traits: Safe, Nulls: NeverNull,
		Doc:    "returns expr, or zero if that is null.",
		Params: []Param{{Name: "expr"}},
		Result: func(c *Call) (types.Type, error) {
			result, err := rehearse(c, "coalesce", c.Args[0], zero)
			return result.Type, err
		},
		Lower:    func(c *Call) ducksql.Expr { return c.Invoke("coalesce", c.Args[0], zero).SQL },
		Examples: []Example{{"zeroifnull(NULL)", "0"}},
	}, {
		Name: "nanvl", GoName: "NaNvl", Traits: Safe | Lazy,
		Doc:      "returns expr, or fallback if that is NaN.",
		Params:   []Param{{Name: "expr", Type: doubleOrFloat}, {Name: "fallback", Type: doubleOrFloat}},
		Result:   nanvlResult,
		Lower:    SQL("CASE WHEN isnan($1) THEN $2 ELSE $1 END"),
		Examples: []Example{{"nanvl(double('NaN'), 0)", "0.0"}},
	},
		farthestFunc("greatest", 1, "greatest(4, NULL, 9, 2)", "9"),
		farthestFunc("least", -1, "least('pear', 'fig')", "fig"),
		{
			Name: "decode", Traits: Safe | Lazy, Nulls: NeverNull,
			Doc: "with two arguments, reads binary as text in the named charset. With more, it takes them in pairs " +
				"of a value and a result, and returns the result for the first value that equals expr, or else the argument left over.",
			Params: []Param{{Name: "expr"}, {Name: "rest", Variadic: true}},
			Result: decodeResult, Lower: lowerDecode,
			Examples: []Example{{"decode(2, 1, 'one', 2, 'two', 'many')", "two"}},
		},
	}
}

// branchResult types a call that gives one of the arguments at the given indexes, or if they
// are not exhaustive null.
func branchResult(c *Call, branches []int, exhaustive bool) (types.Type, error) {
	t, err := c.Unify(branches...)
	c.Nullable = !exhaustive || slices.ContainsFunc(branches, func(i int) bool { return c.Args[i].Nullable })
	return t, err
}

// pairedResult types a call whose arguments from first on are pairs of a test and a result,
// and perhaps a last result.
func pairedResult(c *Call, first int, check func(test int) error) (types.Type, error) {
	var branches []int
	for i := first; i < len(c.Args); i += 2 {
		if i+1 < len(c.Args) {
			if err := check(i); err != nil {
				return nil, err
			}
		}
		branches = append(branches, min(i+1, len(c.Args)-1))
	}
	return branchResult(c, branches, (len(c.Args)-first)%2 == 1)
}

func caseResult(c *Call) (types.Type, error) {
	return pairedResult(c, 0, func(i int) error {
		if c.Args[i].Type != types.Boolean {
			return c.WrongType(i, Boolean.Name)
		}
		return nil
	})
}

// whenResult is caseResult, except that the branches after WHEN true have no say in nullability.
func whenResult(c *Call) (types.Type, error) {
	t, err := caseResult(c)
	nullable := false
	for i := 0; i+1 < len(c.Args); i += 2 {
		nullable = nullable || c.Args[i+1].Nullable
		if l := c.Args[i].Literal; l != nil && l.Value == true {
			c.Nullable = nullable
			break
		}
	}
	return t, err
}

func lowerCase(c *Call) ducksql.Expr { return ducksql.When(c.AllSQL()...) }

func caseDisplay(_ *Call, args []string) string {
	var b strings.Builder
	b.WriteString("CASE")
	for ; len(args) > 1; args = args[2:] {
		b.WriteString(" WHEN " + args[0] + " THEN " + args[1])
	}
	if len(args) == 1 {
		b.WriteString(" ELSE " + args[0])
	}
	return b.String() + " END"
}

func lowerCoalesce(c *Call) ducksql.Expr {
	for len(c.Args) > 1 && isNullLiteral(c.Args[0]) {
		c.Args = c.Args[1:] // or DuckDB would fold the CASE below away
	}
	if !anyMayFail(c.Args[1:]) {
		return ducksql.F("coalesce", c.AllSQL()...)
	}
	// DuckDB evaluates an argument ahead of time if two COALESCEs share it, but not from inside a CASE.
	return ducksql.When(ducksql.T("$1 IS NOT NULL", c.SQL(0)), c.SQL(0), ducksql.F("coalesce", c.AllSQL()[1:]...))
}

func nullIfResult(c *Call, other Arg) (types.Type, error) {
	_, err := rehearse(c, "=", c.Args[0], other)
	return c.Args[0].Type, err
}

func lowerNullIf(c *Call, other Arg) ducksql.Expr {
	return ducksql.When(c.Invoke("=", c.Args[0], other).SQL, ducksql.Null(c.Type), c.SQL(0))
}

func nanvlResult(c *Call) (types.Type, error) {
	if c.Args[1].From == types.Void {
		c.Coerce(1, c.Args[0].Type)
	}
	return c.Unify()
}

func farthestFunc(name string, sign int, example, want string) Func {
	return Func{
		Name: name, Traits: Safe, Nulls: NullIfAll, Examples: []Example{{example, want}},
		Doc:    "returns the " + name + " of its arguments, and skips nulls.",
		Params: []Param{{Name: "expr"}, {Name: "others", Variadic: true}},
		Result: farthestResult,
		Lower: func(c *Call) ducksql.Expr {
			// On floats and nested values, DuckDB loses the sign of zero and puts nulls last.
			if coerce.IsNested(c.Type) || c.Type == types.Float {
				return c.Kernel(collection.Farthest(sign))
			}
			return ducksql.F(name, c.AllSQL()...)
		},
	}
}

func farthestResult(c *Call) (types.Type, error) {
	var common types.Type = types.Void
	for _, arg := range c.Args {
		wider := coerce.WiderWithoutStrings(common, arg.Type, c.Conf.ANSI)
		if wider == nil {
			return nil, c.Mismatch("DATA_DIFF_TYPES", "`%s` cannot compare %s with %s.", c.Name, Quoted(common), Quoted(arg.Type))
		}
		common = wider
	}
	for i := range c.Args {
		c.Coerce(i, common)
	}
	return common, requireOrderable(c, common)
}

func decodeResult(c *Call) (types.Type, error) {
	if len(c.Args) == 2 {
		text, err := rehearse(c, "decode_charset", c.Args...)
		c.Nullable = true
		return text.Type, err
	}
	t, err := pairedResult(c, 1, func(i int) error {
		_, err := rehearse(c, "<=>", c.Args[0], c.Args[i])
		return err
	})
	if err == nil && len(c.Args)%2 == 1 {
		// Spark's missing default is a null string, which takes part in the choice of type.
		t = coerce.Common(append(decodeResultTypes(c), types.String), c.Conf.ANSI)
		if t == nil {
			return nil, c.Mismatch("DATA_DIFF_TYPES", "With no default, the results of `decode` must have a common type with a string.")
		}
		for i := 2; i < len(c.Args); i += 2 {
			c.Coerce(i, t)
		}
	}
	return t, err
}

func decodeResultTypes(c *Call) (ts []types.Type) {
	for i := 2; i < len(c.Args); i += 2 {
		ts = append(ts, c.Args[i].From)
	}
	return ts
}

func lowerDecode(c *Call) ducksql.Expr {
	if len(c.Args) == 2 {
		return c.Invoke("decode_charset", c.Args...).SQL
	}
	branches := c.AllSQL()[1:]
	for i := 1; i+1 < len(c.Args); i += 2 {
		branches[i-1] = c.Invoke("<=>", c.Args[0], c.Args[i]).SQL
	}
	return ducksql.When(branches...)
}
