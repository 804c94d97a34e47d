package ir

import (
	"fmt"
	"iter"
	"slices"
)

// Calls returns every call of a built-in function in rel, its inputs and its subqueries.
func Calls(rel Rel) (calls []*Call) {
	seen := map[*Shared]bool{}
	var visit func(Rel)
	visit = func(rel Rel) {
		if use, ok := rel.(*Use); ok {
			if !seen[use.Shared] {
				seen[use.Shared] = true
				visit(use.Shared.Body)
			}
			return
		}
		for node := range Nodes(rel) {
			switch node := node.(type) {
			case *Call:
				calls = append(calls, node)
			case *Subquery:
				visit(node.Rel)
			default:
			}
		}
		for _, input := range Inputs(rel) {
			visit(input)
		}
	}
	visit(rel)
	return calls
}

// Nodes yields every part of the expressions that rel itself evaluates.
func Nodes(rel Rel) iter.Seq[Expr] {
	return func(yield func(Expr) bool) {
		for _, e := range OwnExprs(rel) {
			for node := range Walk(e) {
				if !yield(node) {
					return
				}
			}
		}
	}
}

func OwnExprs(rel Rel) (exprs []Expr) {
	var defs []Def
	switch r := rel.(type) {
	case *Values:
		return slices.Concat(r.Rows...)
	case *Filter:
		return []Expr{r.Condition}
	case *Generate:
		return []Expr{r.Call}
	case *Join:
		if r.On != nil {
			return []Expr{r.On}
		}
	case *Extend:
		defs = r.Defs
	case *Window:
		defs = r.Defs
	case *Aggregate:
		defs = slices.Concat(r.Keys, r.Aggs)
	default:
	}
	for _, d := range defs {
		exprs = append(exprs, d.Expr)
	}
	return exprs
}

// MapOwnExprs replaces each of rel's OwnExprs with what f returns for it. A call must stay a call.
func MapOwnExprs(rel Rel, f func(Expr) Expr) {
	mapDefs := func(defs []Def) {
		for i, d := range defs {
			defs[i].Expr = f(d.Expr)
		}
	}
	switch r := rel.(type) {
	case *Filter:
		r.Condition = f(r.Condition)
	case *Generate:
		r.Call = f(r.Call).(*Call)
	case *Join:
		if r.On != nil {
			r.On = f(r.On)
		}
	case *Extend:
		mapDefs(r.Defs)
	case *Window:
		mapDefs(r.Defs)
	case *Aggregate:
		mapDefs(r.Keys)
		mapDefs(r.Aggs)
	case *Scan, *Local, *Range, *Values, *Cached, *Use, *SetOp, *Distinct, *Sort, *Limit, *Tail, *Repartition, *Transform:
		panic(fmt.Sprintf("cannot change the expressions of %T", rel))
	}
}

// Subqueries returns those in the expressions that rel itself evaluates.
func Subqueries(rel Rel) (found []*Subquery) {
	for _, e := range OwnExprs(rel) {
		if !Has(e, HasSubquery) {
			continue
		}
		for node := range Walk(e) {
			if sub, ok := node.(*Subquery); ok {
				found = append(found, sub)
			}
		}
	}
	return found
}
