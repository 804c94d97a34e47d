package ir

import (
	"iter"
	"slices"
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
			more = more && yield(e)
			if more {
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
		if f := over.Frame; f != nil && (f.Lower.Micros != nil || f.Upper.Micros != nil) {
			over.Frame = new(*f)
			over.Frame.Lower.Micros, over.Frame.Upper.Micros = m.one(f.Lower.Micros), m.one(f.Upper.Micros)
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
	mapped.Args = m.all(u.Args)
	if !m.changed {
		return u
	}
	return NewUDF(mapped)
}

func (s *Subquery) mapArgs(f func(Expr) Expr) Expr {
	m, mapped := mapper{f: f}, *s
	mapped.Values = m.all(s.Values)
	if !m.changed {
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

// Substitute returns e with the columns that refs has a replacement for replaced.
func Substitute(e Expr, refs map[ID]*Ref) Expr {
	if ref, ok := e.(*Ref); ok && refs[ref.ID] != nil {
		return refs[ref.ID]
	}
	return e.mapArgs(func(arg Expr) Expr { return Substitute(arg, refs) })
}

// Renumber returns e with the columns that ids has another ID for given that one.
func Renumber(e Expr, ids map[ID]ID) Expr {
	if ref, ok := e.(*Ref); ok && ids[ref.ID] != 0 {
		other := *ref
		other.ID = ids[ref.ID]
		return &other
	}
	return e.mapArgs(func(arg Expr) Expr { return Renumber(arg, ids) })
}

// Refs returns each use of a column in e.
func Refs(e Expr) (refs []*Ref) {
	for node := range Walk(e) {
		if ref, ok := node.(*Ref); ok {
			refs = append(refs, ref)
		}
	}
	return refs
}
