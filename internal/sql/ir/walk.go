package ir

import (
	"fmt"
	"iter"
	"math"
	"reflect"
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/types"
)

// MapArgs returns e with f applied to each direct argument, or e itself if f changed nothing.
// Like all walkers here, it does not enter a subquery's relation.
func MapArgs(e Expr, f func(Expr) Expr) Expr { return e.mapArgs(f) }

// Args returns e's direct arguments, in a slice that the caller must not change.
func Args(e Expr) []Expr {
	if c, ok := e.(*Call); ok && c.Filter == nil && c.Over == nil {
		return slices.Clip(c.Args)
	}
	var args []Expr
	e.mapArgs(func(arg Expr) Expr {
		args = append(args, arg)
		return arg
	})
	return args
}

// Walk yields e and all that is in it, parents first.
func Walk(e Expr) iter.Seq[Expr] {
	return func(yield func(Expr) bool) {
		more := true
		var visit func(Expr) Expr
		visit = func(e Expr) Expr {
			if more = more && yield(e); more {
				e.mapArgs(visit)
			}
			return e
		}
		visit(e)
	}
}

// mapper applies a function to expressions, and notes whether it changed any.
type mapper struct {
	f       func(Expr) Expr
	changed bool
}

func (m *mapper) one(e Expr) Expr {
	if e == nil {
		return nil
	}
	mapped := m.f(e)
	m.changed = m.changed || mapped != e
	return mapped
}

func (m *mapper) all(exprs []Expr) []Expr {
	mapped, copied := exprs, false
	for i, e := range exprs {
		if one := m.one(e); one != e {
			if !copied {
				mapped, copied = slices.Clone(exprs), true
			}
			mapped[i] = one
		}
	}
	return mapped
}

func (l *Literal) mapArgs(func(Expr) Expr) Expr { return l }
func (r *Ref) mapArgs(func(Expr) Expr) Expr     { return r }
func (v *Var) mapArgs(func(Expr) Expr) Expr     { return v }

func (l *Lambda) mapArgs(f func(Expr) Expr) Expr {
	if body := f(l.Body); body != l.Body {
		return NewLambda(l.Vars, body)
	}
	return l
}

func (c *Call) mapArgs(f func(Expr) Expr) Expr {
	m, mapped := mapper{f: f}, *c
	mapped.Args, mapped.Filter = m.all(c.Args), m.one(c.Filter)
	if c.Over != nil {
		over := *c.Over
		over.PartitionBy, over.OrderBy = m.all(over.PartitionBy), slices.Clone(over.OrderBy)
		for i := range over.OrderBy {
			over.OrderBy[i].Expr = m.one(over.OrderBy[i].Expr)
		}
		mapped.Over = &over
	}
	if !m.changed {
		return c
	}
	return NewCall(mapped)
}

func (u *UDF) mapArgs(f func(Expr) Expr) Expr {
	m, mapped := mapper{f: f}, *u
	if mapped.Args = m.all(u.Args); !m.changed {
		return u
	}
	return NewUDF(mapped)
}

func (s *Subquery) mapArgs(f func(Expr) Expr) Expr {
	m, mapped := mapper{f: f}, *s
	if mapped.Values = m.all(s.Values); !m.changed {
		return s
	}
	return NewSubquery(mapped)
}

func (g *Grouping) mapArgs(f func(Expr) Expr) Expr {
	m := mapper{f: f}
	if args := m.all(g.Args); m.changed {
		return NewGrouping(g.All, args)
	}
	return g
}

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
	return (names == "< >" || names == "> <" || names == "<= >=" || names == ">= <=") && q.equal(x.Args[0], y.Args[1]) && q.equal(x.Args[1], y.Args[0])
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

// Conjuncts returns the parts of e that AND joins.
func Conjuncts(e Expr) []Expr { return appendParts(nil, e, "and") }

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
