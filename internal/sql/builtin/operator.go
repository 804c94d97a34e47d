package builtin

import (
	"slices"

	"github.com/iskra-data/iskra/internal/kernel/decimal"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

func operatorFuncs() []Func {
	return slices.Concat(arithmeticFuncs(), comparisonFuncs(), logicFuncs())
}

var operandParams = []Param{{Name: "left"}, {Name: "right"}}

// widenOperands applies the casts that all binary operators share, once strings are dealt with.
// Two decimals keep their own types, and so do operands whose common type the operator does not accept.
func widenOperands(c *Call, accepts func(types.Type) bool) {
	for i := range 2 {
		arg, other := c.Args[i], c.Args[1-i].Type
		switch {
		case coerce.IsIntegral(arg.Type) && coerce.Is[types.Decimal](other):
			c.Coerce(i, operandAsDecimal(arg))
		case coerce.Is[types.Decimal](arg.Type) && coerce.IsFloating(other):
			c.Coerce(i, types.Double)
		}
	}
	a, b := c.Args[0].Type, c.Args[1].Type
	if common := coerce.Tightest(a, b, c.Conf.ANSI); common != nil && accepts(common) {
		c.Coerce(0, common)
		c.Coerce(1, common)
	}
}

// operandAsDecimal returns the decimal type for an integer. A literal gets no more digits than it has,
// so that the result loses no more scale than it must.
func operandAsDecimal(arg Arg) types.Decimal {
	if n, ok := integerLiteral(arg); ok && arg.Type != types.Byte {
		return types.Decimal{Precision: decimal.Digits(vector.Int128From(n))}
	}
	return coerce.DecimalFor(arg.Type)
}

func integerLiteral(arg Arg) (int64, bool) {
	if arg.Literal == nil || !coerce.IsIntegral(arg.Literal.Type) {
		return 0, false
	}
	switch n := arg.Literal.Value.(type) {
	case int8:
		return int64(n), true
	case int16:
		return int64(n), true
	case int32:
		return int64(n), true
	case int64:
		return n, true
	}
	return 0, false
}

// promoteStringOperand casts a string and an operand of another type to their common type, as ANSI mode does.
func promoteStringOperand(c *Call) {
	a, b := c.Args[0].Type, c.Args[1].Type
	if a != types.String && b != types.String {
		return
	}
	if common := coerce.Wider(a, b, true); common != nil {
		c.Coerce(0, common)
		c.Coerce(1, common)
	}
}

// operandMismatch returns the error for operands that are not both of the wanted type.
func operandMismatch(c *Call, a, b types.Type, wanted string) error {
	if !coerce.SameShape(a, b) {
		return c.Mismatch("BINARY_OP_DIFF_TYPES", "the operands have the incompatible types %s and %s.", Quoted(a), Quoted(b))
	}
	return c.Mismatch("BINARY_OP_WRONG_TYPE", "the operator takes %s, not %s.", wanted, Quoted(a))
}

func requireOrderable(c *Call, t types.Type) error {
	if coerce.IsOrderable(t) {
		return nil
	}
	return c.Mismatch("INVALID_ORDERING_TYPE", "`%s` cannot compare values of the type %s.", c.Name, Quoted(t))
}

// rehearse binds a call that Lower will Invoke, for its errors, type and nullability.
// If that call or one of its implicit casts can fail, c is not Safe.
func rehearse(c *Call, name string, args ...Arg) (Arg, error) {
	call := &Call{Func: Lookup(name), Name: name, Args: slices.Clone(args), Conf: c.Conf}
	if err := Bind(call); err != nil {
		return Arg{}, err
	}
	c.Safe = c.Safe && call.Safe
	for _, arg := range call.Args {
		implicit := &Call{Func: Lookup("cast"), Name: "cast", Args: []Arg{arg}, Conf: c.Conf, Target: arg.Type}
		implicit.Args[0].Type = arg.From
		c.Safe = c.Safe && (coerce.SameShape(arg.From, arg.Type) || Bind(implicit) == nil && implicit.Safe)
	}
	return Arg{Type: call.Type, Nullable: call.Nullable, Text: call.String}, nil
}

// isNullLiteral reports whether a lowered argument is the constant null.
func isNullLiteral(arg Arg) bool {
	l, ok := arg.SQL.(*ducksql.Literal)
	return ok && l.Value == nil
}
