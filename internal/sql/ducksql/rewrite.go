package ducksql

import (
	"iter"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/sql/coerce"
)

// MapArgs returns e with f applied to each direct argument. It does not enter subqueries.
func MapArgs(e Expr, f func(Expr) Expr) Expr {
	all := func(args []Expr) []Expr {
		mapped := make([]Expr, len(args))
		for i, arg := range args {
			mapped[i] = f(arg)
		}
		return mapped
	}
	orders := func(orders []Order) []Order {
		orders = slices.Clone(orders)
		for i := range orders {
			orders[i].Expr = f(orders[i].Expr)
		}
		return orders
	}
	switch e := e.(type) {
	case *Template:
		return &Template{e.Text, all(e.Args)}
	case *Call:
		return &Call{e.Name, all(e.Args)}
	case *Chain:
		return &Chain{e.Op, all(e.Args)}
	case *Case:
		return &Case{all(e.Args)}
	case *In:
		return &In{all(e.Args)}
	case *Struct:
		return &Struct{all(e.Args), e.Names}
	case *Kernel:
		return &Kernel{e.KernelFunc, all(e.Args)}
	case *Cast:
		return &Cast{f(e.Input), e.Type, e.Try, e.Naming}
	case *Lambda:
		return &Lambda{e.Params, f(e.Body)}
	case *Aggregate:
		a := *e
		a.Args, a.OrderBy = all(e.Args), orders(e.OrderBy)
		if e.Filter != nil {
			a.Filter = f(e.Filter)
		}
		if w := e.Over; w != nil {
			a.Over = &Window{all(w.PartitionBy), orders(w.OrderBy), w.Frame}
		}
		return &a
	}
	return e
}

// Substitute replaces each leaf of e for which replace returns an expression.
func Substitute(e Expr, replace func(leaf Expr) Expr) Expr {
	switch e.(type) {
	case Column, *Var:
		if r := replace(e); r != nil {
			return r
		}
		return e
	}
	return MapArgs(e, func(arg Expr) Expr { return Substitute(arg, replace) })
}

// Walk yields each node of e as often as it is printed, with whether it lies in a lambda's body.
// It does not enter subqueries.
func Walk(e Expr) iter.Seq2[Expr, bool] {
	return func(yield func(Expr, bool) bool) { walker{yield, false}.walk(e, false) }
}

// WalkLoops is Walk where only a lambda that runs many times a row counts, and not one that binds a value.
func WalkLoops(e Expr) iter.Seq2[Expr, bool] {
	return func(yield func(Expr, bool) bool) { walker{yield, true}.walk(e, false) }
}

type walker struct {
	yield     func(Expr, bool) bool
	onlyLoops bool
}

func (w walker) walk(e Expr, inLambda bool) bool {
	more := w.yield(e, inLambda)
	switch e := e.(type) {
	case *Template:
		for text, arg := range e.pieces() {
			inLambda = inLambda || strings.Contains(text, "lambda")
			more = more && (arg == nil || w.walk(arg, inLambda))
		}
	case *Lambda:
		more = more && w.walk(e.Body, true)
	default:
		call, _ := e.(*Call)
		MapArgs(e, func(arg Expr) Expr {
			part := arg
			if lambda, ok := arg.(*Lambda); ok && w.onlyLoops && call != nil && call.Name == "invoke" {
				part = lambda.Body
			}
			more = more && w.walk(part, inLambda)
			return arg
		})
	}
	return more
}

// pieces yields the text before each hole with that hole's argument, then the rest with nil.
func (t *Template) pieces() iter.Seq2[string, Expr] {
	return func(yield func(string, Expr) bool) {
		for rest := t.Text; ; {
			text, after, found := strings.Cut(rest, "$")
			if !found {
				yield(text, nil)
				return
			}
			n := 0
			for ; after != "" && after[0] >= '0' && after[0] <= '9'; after = after[1:] {
				n = n*10 + int(after[0]-'0')
			}
			if !yield(text, t.Args[n-1]) {
				return
			}
			rest = after
		}
	}
}

// Cheap reports whether e is small and runs no Go, so that repeating it beats binding it.
func Cheap(e Expr) bool {
	nodes := 0
	for node := range Walk(e) {
		switch node := node.(type) {
		case *Kernel, *Subquery, *Aggregate, *Lambda:
			return false
		case *Literal:
			if coerce.IsNested(node.Type) && node.Value != nil {
				nodes += 3
			}
		case *Cast:
			continue
		}
		nodes++
		if nodes > 7 {
			return false
		}
	}
	return true
}

// Bind returns body with each of vars standing for the value at the same index.
// A value that body repeats is evaluated once, ahead of it; otherwise nested calls would
// double in size, and rand() would run twice.
func Bind(vars []*Var, values []Expr, body Expr) Expr {
	index := make(map[Expr]int, len(vars))
	for i, v := range vars {
		index[v] = i
	}
	uses := make([]int, len(vars))
	for node, inLambda := range Walk(body) {
		if v, ok := node.(*Var); ok {
			if i, ok := index[v]; ok {
				uses[i]++
				if inLambda {
					uses[i]++
				}
			}
		}
	}
	bound := &Lambda{}
	args := []Expr{bound}
	deep := lambdaDepth(body) >= maxBindDepth
	for i, v := range vars {
		if _, literal := values[i].(*Literal); uses[i] > 1 && !literal && !Cheap(values[i]) && (!deep || !Repeatable(values[i])) {
			bound.Params, args = append(bound.Params, v), append(args, values[i])
			delete(index, v)
		}
	}
	bound.Body = Substitute(body, func(leaf Expr) Expr {
		if i, ok := index[leaf]; ok {
			return values[i]
		}
		return nil
	})
	if len(bound.Params) == 0 {
		return bound.Body
	}
	return F("invoke", args...)
}

// maxBindDepth is the nesting of lambdas past which repeating a value beats binding it:
// DuckDB's planning time doubles with each level.
const maxBindDepth = 6

func lambdaDepth(e Expr) (depth int) {
	MapArgs(e, func(arg Expr) Expr {
		depth = max(depth, lambdaDepth(arg))
		return arg
	})
	if _, ok := e.(*Lambda); ok {
		depth++
	}
	return depth
}

// Repeatable reports whether e gives the same value each time. It must hold no lambda either,
// so that what was repeated once is never repeated again.
func Repeatable(e Expr) bool {
	for node := range Walk(e) {
		switch node.(type) {
		case *Lambda, *Subquery:
			return false
		}
	}
	return !Volatile(e)
}

// Volatile reports whether e can give another value each time, as DuckDB sees it.
func Volatile(e Expr) bool {
	for node := range Walk(e) {
		switch node := node.(type) {
		case *Kernel:
			if node.Volatile {
				return true
			}
		case *Template:
			if strings.Contains(node.Text, "uuid()") {
				return true
			}
		}
	}
	return false
}

// Let is Bind for one value.
func Let(value Expr, body func(Expr) Expr) Expr {
	v := new(Var)
	return Bind([]*Var{v}, []Expr{value}, body(v))
}
