package builtin

import (
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/arith"
	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

func arithmeticFuncs() []Func {
	return []Func{
		withSign(arithmeticFunc("+", arith.Add,
			"adds two numbers or intervals, or an interval to a date or timestamp.", "1.5 + 2", "3.5"), "positive"),
		withSign(arithmeticFunc("-", arith.Sub, "subtracts right from left, or negates its one operand.", "7 - 10", "-3"), "negative"),
		arithmeticFunc("*", arith.Mul, "multiplies a number or an interval by a number.", "1.5 * 1.5", "2.25"),
		arithmeticFunc("/", arith.Div, "divides left by right. The quotient of two integers is a double.", "7 / 2", "3.5"),
		arithmeticFunc("div", arith.Quot, "returns the whole part of left divided by right, as a bigint.", "-7 div 2", "-3"),
		arithmeticFunc("%", arith.Rem, "returns the remainder of a division, with the sign of left.", "-7 % 3", "-1"),
		arithmeticFunc("mod", arith.Rem, "returns the remainder of a division, with the sign of left.", "mod(7.5, 2)", "1.5"),
		arithmeticFunc("pmod", arith.Pmod, "returns the remainder of a division, never negative if right is positive.", "pmod(-7, 3)", "2"),
		arithmeticFunc("try_add", arith.Add, "returns left + right, or null on overflow.", "try_add(127Y, 1Y) IS NULL", "true"),
		arithmeticFunc("try_subtract", arith.Sub, "returns left - right, or null on overflow.", "try_subtract(5, 8)", "-3"),
		arithmeticFunc("try_multiply", arith.Mul, "returns left * right, or null on overflow.",
			"try_multiply(100000, 100000) IS NULL", "true"),
		arithmeticFunc("try_divide", arith.Div, "returns left / right, or null if right is zero.", "try_divide(1, 0) IS NULL", "true"),
		arithmeticFunc("try_mod", arith.Rem, "returns left % right, or null if right is zero.", "try_mod(9, 4)", "1"),
		signFunc("negative", "returns expr with the opposite sign.", "negative(4)", "-4"),
		signFunc("positive", "returns expr as it is.", "positive(-4)", "-4"),
		signFunc("abs", "returns the magnitude of a number or an interval.", "abs(-2.50)", "2.50"),
	}
}

func arithmeticFunc(name string, op arith.Op, doc, example, want string) Func {
	f := Func{
		Name: name, Doc: doc, Params: operandParams, Examples: []Example{{example, want}},
		Result: func(c *Call) (types.Type, error) { return arithmeticResult(c, op) },
		Lower:  func(c *Call) ducksql.Expr { return lowerArithmetic(c, op) },
	}
	if op == arith.Add || op == arith.Mul {
		f.Traits |= Commutative
	}
	switch {
	case strings.HasPrefix(name, "try_"):
		f.Nulls = MaybeNull
	case op.Divides():
		f.Nulls, f.Traits = MaybeNull, RightFirst
	default:
		f.Traits |= LeftFirst | OnlyOverflows
	}
	if name == string(op) && op != arith.Pmod {
		f.GoName, f.Display = "-", func(c *Call, args []string) string {
			if temporal, ok := c.State.(temporalOp); ok {
				return temporal.Display(c, args)
			}
			return Infix(name)(c, args)
		}
	}
	return f
}

// withSign lets an operator also stand before one operand, as the function sign.
func withSign(binary Func, sign string) Func {
	f := binary
	f.Params = []Param{{Name: "left"}, {Name: "right", Optional: true}}
	f.Result = func(c *Call) (types.Type, error) {
		if len(c.Args) == 1 {
			return signResult(c, sign)
		}
		return binary.Result(c)
	}
	f.Lower = func(c *Call) ducksql.Expr {
		if len(c.Args) == 1 {
			return lowerSign(c, sign)
		}
		return binary.Lower(c)
	}
	f.Display = func(c *Call, args []string) string {
		if len(args) == 1 {
			return "(" + f.Name + " " + args[0] + ")"
		}
		return binary.Display(c, args)
	}
	return f
}

func signFunc(name, doc, example, want string) Func {
	f := Func{
		Name: name, Doc: doc, Params: []Param{{Name: "expr"}}, Examples: []Example{{example, want}},
		Result: func(c *Call) (types.Type, error) { return signResult(c, name) },
		Lower:  func(c *Call) ducksql.Expr { return lowerSign(c, name) },
	}
	if name == "positive" {
		f.Display = func(_ *Call, args []string) string { return "(+ " + args[0] + ")" }
	}
	return f
}

func signResult(c *Call, name string) (types.Type, error) {
	if t := c.Args[0].Type; name == "positive" && (coerce.IsANSIInterval(t) || t == types.CalendarInterval) {
		c.Safe = true
		return t, nil
	}
	if name != "positive" {
		if t, handled, err := temporalArithmetic(c, name, false); handled || err != nil {
			return t, err
		}
	}
	if err := c.Want(0, Numeric); err != nil {
		return nil, err
	}
	t := c.Args[0].Type
	c.Safe = name == "positive" || !negationRounds(t) && (!coerce.IsIntegral(t) || !c.Conf.ANSI)
	return t, nil
}

func negationRounds(t types.Type) bool {
	d, ok := t.(types.Decimal)
	return ok && d.Precision > arith.NegatedDigits
}

func lowerSign(c *Call, name string) ducksql.Expr {
	_, temporal := c.State.(temporalOp)
	switch integral := coerce.IsIntegral(c.Type); {
	case temporal:
		return lowerTemporalArithmetic(c)
	case name == "positive":
		return c.SQL(0)
	case negationRounds(c.Type):
		return c.Kernel(arith.NegateDecimal(c.Type.(types.Decimal), name == "abs"))
	case integral && !overflowsAsSpark(c):
		return c.Kernel(arith.Negate(c.Type, name == "abs", castMode(c)))
	case name == "abs":
		return ducksql.F("abs", c.SQL(0))
	case integral:
		return keepOverflow(c, c.T("0 - $1")) // DuckDB widens the negation of a constant, and so misses its overflow
	}
	return c.T("- $1")
}

// overflowsAsSpark reports whether DuckDB's error on an integer overflow is the one that Spark raises.
func overflowsAsSpark(c *Call) bool {
	return castMode(c) == cast.ANSI && (c.Type == types.Int || c.Type == types.Long)
}

// operandTypes are the types at which an operator works. Lower casts the operands that are not yet of them.
type operandTypes [2]types.Type

func arithmeticResult(c *Call, op arith.Op) (types.Type, error) {
	mode := castMode(c)
	if op != arith.Rem && op != arith.Pmod {
		if t, handled, err := temporalArithmetic(c, string(op), mode == cast.Try); handled || err != nil {
			return t, err
		}
	}
	if err := coerceArithmetic(c, op); err != nil {
		return nil, err
	}
	c.State = operandTypes{c.Args[0].Type, c.Args[1].Type}
	for i, arg := range c.Args {
		if mode == cast.Try && arg.From == types.String {
			c.Args[i].Type = types.String // a malformed string gives null too
		}
	}
	operands := c.State.(operandTypes)
	t, overflows := operands[0], coerce.IsIntegral(operands[0]) && !op.Divides()
	if a, ok := t.(types.Decimal); ok {
		exact := exactDecimalType(op, a, operands[1].(types.Decimal))
		t, overflows = boundedDecimalType(c, op, exact), exact.Precision > types.MaxPrecision
		c.Nullable = c.Nullable || mode != cast.ANSI
	} else if op == arith.Div {
		t = types.Double
	}
	c.Safe = mode != cast.ANSI || !overflows && (!op.Divides() || hasPlainDivisor(c))
	if op == arith.Quot {
		return types.Long, nil
	}
	return t, nil
}

func coerceArithmetic(c *Call, op arith.Op) error {
	if c.Conf.ANSI {
		promoteStringOperand(c)
	}
	a, b := c.Args[0].Type, c.Args[1].Type
	plainQuotient := op == arith.Div && !coerce.Is[types.Decimal](a) && (a == types.Void || !coerce.Is[types.Decimal](b))
	for i, arg := range c.Args {
		switch t := arg.Type; {
		case op == arith.Quot &&
			(a == types.Void && b == types.Void || coerce.IsIntegral(t) && !coerce.Is[types.Decimal](c.Args[1-i].Type)):
			c.Coerce(i, types.Long)
		case t == types.String && !c.Conf.ANSI, a == types.Void && b == types.Void,
			plainQuotient && (t == types.Void || coerce.IsNumeric(t)) && a != types.Long:
			c.Coerce(i, types.Double)
		}
	}
	accepts, wanted := coerce.IsNumeric, "numbers"
	if op == arith.Quot {
		accepts, wanted = func(t types.Type) bool { return coerce.IsNumeric(t) && !coerce.IsFloating(t) }, "integers, decimals or intervals"
	}
	widenOperands(c, accepts)
	a, b = c.Args[0].Type, c.Args[1].Type
	if a == b && accepts(a) || coerce.Is[types.Decimal](a) && coerce.Is[types.Decimal](b) {
		return nil
	}
	return operandMismatch(c, a, b, wanted)
}

// hasPlainDivisor reports whether the divisor is a literal that cannot cause an error: not 0, and not -1,
// by which DuckDB refuses to divide the least integer even for a remainder.
func hasPlainDivisor(c *Call) bool {
	arg := c.Args[1]
	if n, ok := integerLiteral(arg); ok {
		return n != 0 && n != -1
	}
	if arg.Literal == nil {
		return false
	}
	switch n := arg.Literal.Value.(type) {
	case float64:
		return n != 0
	case vector.Int128:
		return n != vector.Int128{}
	}
	return false
}

func lowerArithmetic(c *Call, op arith.Op) ducksql.Expr {
	operands, numeric := c.State.(operandTypes)
	if !numeric {
		return lowerTemporalArithmetic(c)
	}
	for i, t := range operands {
		if isNullLiteral(c.Args[i]) {
			return ducksql.Null(c.Type) // and the other operand raises no error
		}
		if arg := &c.Args[i]; arg.Type == types.String {
			arg.SQL = c.Go(cast.Cast{From: types.String, To: t, Mode: cast.Try}.Kernel(), t, arg.SQL)
			arg.Type = t
		}
	}
	switch t := operands[0]; {
	case coerce.Is[types.Decimal](t):
		return lowerDecimalArithmetic(c, op)
	case op == arith.Div:
		return lowerQuotient(c)
	case coerce.IsFloating(t):
		return lowerFloatArithmetic(c, op)
	case !op.Divides() && overflowsAsSpark(c) && !c.Args[0].fromGo && !c.Args[1].fromGo:
		// DuckDB's check for overflow is slow, but it drops that where a column's statistics allow.
		return keepOverflow(c, c.T("$1 "+string(op)+" $2"))
	case op == arith.Rem && hasPlainDivisor(c):
		return c.T("$1 % $2")
	case op == arith.Quot && hasPlainDivisor(c):
		return c.T("$1 // $2")
	}
	return c.Kernel(arith.Integer(op, c.Type, castMode(c)))
}

// keepOverflow hides arithmetic on constants from DuckDB's rule that turns a + 1 > 0 into a > -1, which cannot overflow.
// On columns that rule stays, since it lets a filter reach the scan.
func keepOverflow(c *Call, sql ducksql.Expr) ducksql.Expr {
	if c.Args[0].constant() && c.Args[len(c.Args)-1].constant() {
		return ducksql.F("least", sql)
	}
	return sql
}

// constant reports whether the argument's value is known before the query runs.
func (a Arg) constant() bool { return a.Literal != nil || a.Fold != nil }

func lowerQuotient(c *Call) ducksql.Expr {
	a, b := c.Cast(c.Args[0], types.Double).SQL, c.Cast(c.Args[1], types.Double).SQL
	switch {
	case hasPlainDivisor(c):
		return ducksql.T("$1 / $2", a, b)
	case castMode(c) == cast.ANSI:
		return ducksql.T("$1 // $2", a, b) // on doubles, this is / with an error in place of infinity
	}
	return ducksql.When(ducksql.T("$1 <> 0", b), ducksql.T("$1 / $2", a, b))
}

func lowerFloatArithmetic(c *Call, op arith.Op) ducksql.Expr {
	sql := c.T("$1 " + string(op) + " $2")
	if op == arith.Pmod {
		sql = c.T("CASE WHEN $1 % $2 < 0 THEN ($1 % $2 + $2) % $2 ELSE $1 % $2 END")
	}
	switch {
	case !op.Divides() || hasPlainDivisor(c):
		return sql
	case castMode(c) != cast.ANSI:
		return ducksql.When(c.T("$2 <> 0"), sql)
	}
	byZero := c.Raise(c.Type, func([]any) error { return op.ByZero(cast.ANSI) }, c.SQL(1))
	return ducksql.When(c.T("$2 = 0 AND $1 IS NOT NULL"), byZero, sql)
}
