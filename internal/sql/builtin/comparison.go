package builtin

import (
	"slices"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/collection"
	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

func comparisonFuncs() []Func {
	equal := comparisonFunc("=", "=", "reports whether left equals right. NaN equals itself.", "2 = 2.0", "true")
	equal.Aliases, equal.Traits = []string{"=="}, equal.Traits|Commutative
	unequal := comparisonFunc("!=", "<>", "reports whether left differs from right.", "'a' != 'A'", "true")
	unequal.Aliases = []string{"<>"}
	unequal.Display = func(c *Call, args []string) string { return "(NOT " + equal.Display(c, args) + ")" }
	same := comparisonFunc("<=>", nullSafeEqual, "is like =, but takes null as a value that equals itself.", "NULL <=> NULL", "true")
	same.Nulls, same.Traits = NeverNull, Safe
	named := same
	named.Name, named.GoName, named.Display, named.Examples = "equal_null", "", nil, []Example{{"equal_null(3, NULL)", "false"}}
	return []Func{
		equal, unequal, same, named,
		comparisonFunc("<", "<", "reports whether left is less than right.", "'apple' < 'pear'", "true"),
		comparisonFunc("<=", "<=", "reports whether left is at most right.", "array(1, 2) <= array(1)", "false"),
		comparisonFunc(">", ">", "reports whether left is greater than right. NaN is the greatest number.",
			"double('NaN') > 1e308", "true"),
		comparisonFunc(">=", ">=", "reports whether left is at least right.", "DATE '2024-05-01' >= '2024-04-30'", "true"),
		{
			Name: "in", GoName: "-", Traits: Safe | Lazy,
			Doc:    "reports whether expr equals one of the values. With no match, a null among them gives null.",
			Params: []Param{{Name: "expr"}, {Name: "values", Variadic: true, Optional: true}},
			Result: inResult, Lower: lowerIn,
			Display: func(_ *Call, args []string) string {
				return "(" + args[0] + " IN (" + strings.Join(args[1:], ", ") + "))"
			},
			Examples: []Example{{"3 IN (1, 3, 5)", "true"}},
		}, {
			Name: "between", GoName: "-", Traits: Safe | Lazy | Bounds,
			Doc:    "reports whether input lies from lower to upper, both included.",
			Params: []Param{{Name: "input"}, {Name: "lower"}, {Name: "upper"}},
			Result: betweenResult, Lower: lowerBetween,
			Examples: []Example{{"5 BETWEEN 1 AND 5", "true"}},
		},
	}
}

const nullSafeEqual = "IS NOT DISTINCT FROM"

func comparisonFunc(name, operator, doc, example, want string) Func {
	ordering := operator != "=" && operator != "<>" && operator != nullSafeEqual
	f := Func{
		Name: name, GoName: "-", Doc: doc, Params: operandParams, Traits: Safe | LeftFirst, Examples: []Example{{example, want}},
		Result:  func(c *Call) (types.Type, error) { return types.Boolean, coerceComparison(c, ordering) },
		Lower:   SQL("$1 " + operator + " $2"),
		Display: func(c *Call, args []string) string { return equalityDisplay(c, name, args) },
	}
	if ordering {
		f.Result, f.Lower, f.Display = orderingResult, lowerOrdering, orderingDisplay
		f.Traits |= Bounds
	}
	return f
}

// equalityDisplay shows a boolean that is compared with a literal 1 or 0 as Spark rewrites it.
func equalityDisplay(c *Call, name string, args []string) string {
	for i, arg := range c.Args {
		other := c.Args[1-i]
		if arg.From != types.Boolean || other.Literal == nil || !coerce.IsNumeric(other.From) {
			continue
		}
		text := args[i]
		switch n, err := strconv.ParseFloat(args[1-i], 64); {
		case err != nil || n != 0 && n != 1:
			continue
		case n == 0:
			text = "(NOT " + text + ")"
		}
		if name == "<=>" {
			return "((" + args[i] + " IS NOT NULL) AND " + text + ")"
		}
		return text
	}
	return Infix(name)(c, args)
}

// wholeBound is a decimal literal that an integer is compared with. Spark rounds it to a bigint.
type wholeBound struct {
	index int
	value int64
}

// settledOrdering is the answer, even for null, of a comparison whose wholeBound is past any bigint.
type settledOrdering bool

func orderingResult(c *Call) (types.Type, error) {
	for i, arg := range c.Args {
		t, isDecimal := arg.Type.(types.Decimal)
		if !isDecimal || arg.Literal == nil || arg.Literal.Value == nil || !coerce.IsIntegral(c.Args[1-i].Type) {
			continue
		}
		rounded := func(mode decimal.Rounding) (int64, bool) {
			n, _ := decimal.Round(arg.Literal.Value.(vector.Int128), t.Scale, 0, mode, types.Decimal{Precision: types.MaxPrecision})
			return n.Int64()
		}
		floor, floorFits := rounded(decimal.Floor)
		ceiling, ceilingFits := rounded(decimal.Ceiling)
		switch upper := (c.Func.Name[0] == '<') == (i == 1); {
		case !floorFits || !ceilingFits:
			c.State, c.Nullable = settledOrdering(upper == (decimal.Sign(arg.Literal.Value.(vector.Int128)) > 0)), false
		case upper == strings.HasSuffix(c.Func.Name, "="):
			c.State = wholeBound{i, floor}
		default:
			c.State = wholeBound{i, ceiling}
		}
		return types.Boolean, nil
	}
	return types.Boolean, coerceComparison(c, true)
}

func lowerOrdering(c *Call) ducksql.Expr {
	switch state := c.State.(type) {
	case settledOrdering:
		return ducksql.Lit(bool(state))
	case wholeBound:
		c.Args[state.index].SQL = ducksql.Lit(state.value)
	}
	if mayNestNull(c.Args[0].Type) || mayNestNull(c.Args[1].Type) {
		// array(NULL) < array(1) is true in Spark and false in DuckDB.
		return ducksql.T("$1 "+c.Func.Name+" 0", c.Go(collection.Compare(), types.Byte, c.AllSQL()...))
	}
	return c.T("$1 " + c.Func.Name + " $2")
}

func orderingDisplay(c *Call, args []string) string {
	switch state := c.State.(type) {
	case settledOrdering:
		return strconv.FormatBool(bool(state))
	case wholeBound:
		args[state.index] = strconv.FormatInt(state.value, 10)
	}
	return Infix(c.Func.Name)(c, args)
}

// mayNestNull reports whether a value of type t can hold a null.
func mayNestNull(t types.Type) bool {
	return coerce.Contains(t, func(t types.Type) bool {
		switch t := t.(type) {
		case *types.Array:
			return t.ContainsNull
		case *types.Struct:
			return slices.ContainsFunc(t.Fields, func(f types.Field) bool { return f.Nullable })
		default:
		}
		return false
	})
}

func coerceComparison(c *Call, ordering bool) error {
	if c.Conf.ANSI {
		promoteStringOperand(c)
	} else {
		coerceLegacyComparison(c, ordering)
	}
	widenOperands(c, func(types.Type) bool { return true })
	a, b := c.Args[0].Type, c.Args[1].Type
	if x, ok := a.(types.Decimal); ok && coerce.Is[types.Decimal](b) {
		a = coerce.WiderDecimal(x, b.(types.Decimal))
		c.Coerce(0, a)
		c.Coerce(1, a)
	} else if !coerce.SameShape(a, b) {
		return operandMismatch(c, a, b, "")
	}
	return requireOrderable(c, a)
}

// coerceLegacyComparison casts a string to the other side's type, and in an equality a boolean to a number.
func coerceLegacyComparison(c *Call, ordering bool) {
	for i, arg := range c.Args {
		switch other := c.Args[1-i].Type; {
		case arg.Type == types.String && coerce.Is[types.Decimal](other):
			c.Coerce(i, types.Double)
		case arg.Type == types.String && coerce.IsAtomic(other) && !coerce.IsANSIInterval(other),
			arg.Type == types.Boolean && coerce.IsNumeric(other) && !ordering:
			c.Coerce(i, other)
		}
	}
}

func inResult(c *Call) (types.Type, error) {
	t := c.Args[0].Type
	if slices.ContainsFunc(c.Args, func(arg Arg) bool { return !coerce.SameShape(arg.Type, t) }) {
		var err error
		if t, err = c.Unify(); err != nil {
			return nil, err
		}
	}
	return types.Boolean, requireOrderable(c, t)
}

const (
	// DuckDB makes a longer list a join, which evaluates the input even on rows that a CASE keeps from it.
	longestInlineList = 4
	// A longer list costs DuckDB more than pushing it down is likely to save.
	longestNativeList = 64
)

func lowerIn(c *Call) ducksql.Expr {
	long := len(c.Args)-1 > longestInlineList
	hoisted := long && c.Args[0].MayFail
	// DuckDB compares a struct or an array with each item in turn.
	if hoisted || long && coerce.IsNested(c.Args[0].Type) || len(c.Args)-1 > longestNativeList {
		if values, constant := listedValues(c); constant {
			return c.Go(collection.Among(c.Args[0].Type, values), types.Boolean, c.SQL(0))
		}
	}
	switch {
	case len(c.Args) == 1 && c.Conf.ANSI:
		return ducksql.Lit(false)
	case len(c.Args) == 1:
		return c.Strict(ducksql.Lit(false))
	case !hoisted && !anyMayFail(c.Args[1:]):
		return &ducksql.In{Args: c.AllSQL()}
	}
	tests := make([]Arg, len(c.Args)-1)
	for i, value := range c.Args[1:] {
		tests[i] = Arg{SQL: ducksql.T("$1 = $2", c.SQL(0), value.SQL), Nullable: true, MayFail: value.MayFail}
	}
	return ducksql.When(ducksql.T("$1 IS NOT NULL", c.SQL(0)), shortCircuit(tests, true))
}

// listedValues returns the values in the list of IN, if all are constants.
func listedValues(c *Call) ([]any, bool) {
	values := make([]any, len(c.Args)-1)
	for i := range values {
		var known bool
		if l, ok := c.SQL(i + 1).(*ducksql.Literal); ok {
			values[i] = l.Value
		} else {
			values[i], known = c.Value(i + 1)
			if !known {
				return nil, false
			}
		}
	}
	return values, true
}

func betweenResult(c *Call) (types.Type, error) {
	for i, name := range []string{">=", "<="} {
		test, err := rehearse(c, name, c.Args[0], c.Args[i+1])
		if err != nil {
			return nil, err
		}
		c.Nullable = c.Nullable || test.Nullable
	}
	return types.Boolean, nil
}

func lowerBetween(c *Call) ducksql.Expr {
	input := evaluated(c.Args[0])
	upper := c.Invoke("<=", input, c.Args[2])
	// Spark evaluates a constant bound whatever the rows, and a guard would keep DuckDB from skipping by it.
	if c.Args[2].Fold != nil && input.Fold == nil {
		upper.MayFail = false
	}
	return shortCircuit([]Arg{c.Invoke(">=", input, c.Args[1]), upper}, false)
}

// evaluated returns a call's first argument for further uses, by which time it has raised any error.
func evaluated(arg Arg) Arg {
	arg.MayFail = false
	return arg
}
