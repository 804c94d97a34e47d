package ir

import (
	"fmt"
	"hash/maphash"
	"math"
	"reflect"
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/types"
)

// Equal reports whether a and b are one expression, up to the order of operands. Two volatile calls never are.
func Equal(a, b Expr) bool { return EqualAs(a, b, nil) }

// EqualAs is Equal of a and Substitute(b, refs).
func EqualAs(a, b Expr, refs map[ID]*Ref) bool { return (&equality{refs: refs}).equal(a, b) }

type equality struct {
	// vars pairs the variables of the lambdas being compared.
	vars map[*Var]*Var
	refs map[ID]*Ref
}

func (q *equality) equal(a, b Expr) bool {
	if ref, ok := b.(*Ref); ok && q.refs[ref.ID] != nil {
		b = q.refs[ref.ID]
	}
	if a == b {
		return true
	}
	if a == nil || b == nil || a.Facts().Forks != b.Facts().Forks || Has(a, Volatile) {
		return false
	}
	if x, y, ok := sameFunc(a, b); ok {
		switch f := x.Bound.Func; {
		case slices.Contains(associative, f.Name):
			return q.permuted(terms(nil, x, x), terms(nil, y, y))
		case f.Has(builtin.Commutative):
			return q.permuted(x.Args, slices.Clone(y.Args))
		case f.Name == "in":
			return q.equal(x.Args[0], y.Args[0]) && q.permuted(x.Args[1:], slices.Clone(y.Args[1:]))
		}
	}
	if !q.sameNode(a, b) {
		return q.mirrored(a, b)
	}
	return slices.EqualFunc(Args(a), Args(b), q.equal)
}

// associative names the functions in a run of which Spark ignores both order and parentheses.
var associative = []string{"+", "*", "and", "or", "&", "|", "^", "greatest", "least"}

func sameFunc(a, b Expr) (x, y *Call, ok bool) {
	x, _ = a.(*Call)
	y, _ = b.(*Call)
	return x, y, x != nil && y != nil && x.Bound.Func == y.Bound.Func && types.Equal(x.Type, y.Type)
}

// terms appends the operands of the run of top's function that starts at e.
func terms(all []Expr, top *Call, e Expr) []Expr {
	_, call, ok := sameFunc(top, e)
	if !ok {
		return append(all, e)
	}
	for _, arg := range call.Args {
		all = terms(all, top, arg)
	}
	return all
}

// permuted reports whether the lists are equal but for their order. It reorders bs.
func (q *equality) permuted(as, bs []Expr) bool {
	if len(as) != len(bs) {
		return false
	}
	for _, a := range as {
		i := slices.IndexFunc(bs, func(b Expr) bool { return q.equal(a, b) })
		if i < 0 {
			return false
		}
		bs[i] = bs[0]
		bs = bs[1:]
	}
	return true
}

// mirrored reports whether a and b are one comparison written both ways, as x < y and y > x are.
func (q *equality) mirrored(a, b Expr) bool {
	x, isCall := a.(*Call)
	y, ok := b.(*Call)
	if !isCall || !ok {
		return false
	}
	names := x.Bound.Func.Name + " " + y.Bound.Func.Name
	return (names == "< >" || names == "> <" || names == "<= >=" || names == ">= <=") &&
		q.equal(x.Args[0], y.Args[1]) && q.equal(x.Args[1], y.Args[0])
}

func (q *equality) sameNode(a, b Expr) bool {
	switch a := a.(type) {
	case *Literal:
		b, ok := b.(*Literal)
		return ok && types.Equal(a.Type, b.Type) && sameValue(a.Value, b.Value)
	case *Ref:
		b, ok := b.(*Ref)
		return ok && a.ID == b.ID
	case *Var:
		return Expr(q.vars[a]) == b
	case *Lambda:
		b, ok := b.(*Lambda)
		if !ok || len(a.Vars) != len(b.Vars) {
			return false
		}
		if q.vars == nil {
			q.vars = map[*Var]*Var{}
		}
		for i, v := range a.Vars {
			q.vars[v] = b.Vars[i]
		}
		return true
	case *Call:
		b, ok := b.(*Call)
		return ok && sameCall(a, b)
	case *UDF:
		b, ok := b.(*UDF)
		return ok && a.Func == b.Func && slices.Equal(a.Names, b.Names)
	case *Grouping:
		b, ok := b.(*Grouping)
		return ok && a.All == b.All
	case *Subquery:
		b, ok := b.(*Subquery)
		return ok && a.Kind == b.Kind && plan.SameSQL(a.Written, b.Written)
	}
	return false
}

// sameValue tells -0.0 from 0.0, at any depth.
func sameValue(a, b any) bool {
	switch x := a.(type) {
	case string, int32, int64:
		return a == b
	case float64:
		y, ok := b.(float64)
		return ok && math.Float64bits(x) == math.Float64bits(y)
	}
	return reflect.DeepEqual(a, b) && fmt.Sprint(a) == fmt.Sprint(b)
}

func sameCall(a, b *Call) bool {
	x, y := a.Bound, b.Bound
	sameOrder := func(p, q builtin.OrderArg) bool { return p.Descending == q.Descending && p.NullsFirst == q.NullsFirst }
	return x.Func == y.Func && types.Equal(x.Type, y.Type) && x.Distinct == y.Distinct && x.IgnoreNulls == y.IgnoreNulls &&
		slices.EqualFunc(x.WithinGroup, y.WithinGroup, sameOrder) && len(a.Args) == len(b.Args) && a.Over == b.Over
}

var hashSeed = maphash.MakeSeed()

// Hash returns a number that is the same for expressions that are [Equal].
// It sums over the columns and literals, so that their order does not count.
func Hash(e Expr) (sum uint64) {
	for node := range Walk(e) {
		switch node := node.(type) {
		case *Ref:
			sum += maphash.Comparable(hashSeed, node.ID)
		case *Literal:
			sum += maphash.String(hashSeed, fmt.Sprint(node.Value))
		default:
		}
	}
	return sum
}
