package ir

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/builtin"
)

// Conjuncts returns the parts of e that AND joins.
func Conjuncts(e Expr) []Expr { return appendParts(nil, e, "and") }

// Conjunction joins conditions with AND. It is nil if there are none.
func Conjunction(conditions ...Expr) Expr { return connect("and", conditions) }

// Disjunction joins conditions with OR. It is nil if there are none.
func Disjunction(conditions ...Expr) Expr { return connect("or", conditions) }

func connect(connective string, conditions []Expr) Expr {
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0]
	}
	return Apply(connective, conditions...)
}

// Disjuncts returns the parts of e that OR joins.
func Disjuncts(e Expr) []Expr { return appendParts(nil, e, "or") }

func appendParts(parts []Expr, e Expr, connective string) []Expr {
	c, ok := e.(*Call)
	if !ok || c.Bound.Func.Name != connective {
		return append(parts, e)
	}
	for _, arg := range c.Args {
		parts = appendParts(parts, arg, connective)
	}
	return parts
}

// IsLogical reports whether e is an AND, an OR, or with one argument a NOT.
func IsLogical(e Expr) bool {
	c, ok := e.(*Call)
	return ok && slices.Contains([]string{"and", "or", "not"}, c.Bound.Func.Name)
}

// Equality returns the two sides of e, if it is = or <=>.
func Equality(e Expr) (left, right Expr, ok bool) {
	if c, isCall := e.(*Call); isCall && (c.Bound.Func == builtin.Lookup("=") || c.Bound.Func == builtin.Lookup("<=>")) {
		return c.Args[0], c.Args[1], true
	}
	return nil, nil, false
}

// IsJoinKey reports whether e is an equality that a hash join can use.
func IsJoinKey(e Expr) bool {
	left, right, ok := Equality(e)
	return ok && ofDifferentTables(left, right)
}

// IsJoinBound reports whether e bounds a value of one table by another's, and at worst overflows.
func IsJoinBound(e Expr) bool {
	c, ok := e.(*Call)
	return ok && c.Bound.Func.Has(builtin.Bounds) && !Has(c, MayReject|HasUDF) &&
		!slices.ContainsFunc(c.Args[1:], func(bound Expr) bool { return !ofDifferentTables(c.Args[0], bound) })
}

func ofDifferentTables(a, b Expr) bool {
	x, y := a.Facts().Sources, b.Facts().Sources
	return x != 0 && y != 0 && x&y == 0
}
