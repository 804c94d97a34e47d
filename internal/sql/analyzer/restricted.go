package analyzer

import (
	"maps"
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
)

// This file confines a restricted session. Every way to a file, a table or a user's function asks isConfined first.

// isConfined reports whether what is being analyzed is an end user's text, and not the inside of a view that they were given.
func (a *analyzer) isConfined() bool { return a.onlyViews != nil && a.viewDepth == 0 }

func (a *analyzer) forbidden(what string) error {
	return sparkerr.New(sparkerr.Forbidden,
		"This session cannot use %s. It reads only the views %q.", what, slices.Sorted(maps.Keys(a.onlyViews)))
}

// view analyzes the inside of one.
func (a *analyzer) view(rel plan.Relation, e env) (*scope, error) {
	a.viewDepth++
	defer func() { a.viewDepth-- }()
	return a.relation(rel, e)
}

// givenView shows nothing of a view but its columns.
func (a *analyzer) givenView(r *plan.Table, e env) (*scope, error) {
	view := a.onlyViews[plan.ViewName(r.Name)]
	if view == nil {
		return nil, a.forbidden(plan.QuoteName(r.Name...))
	}
	s, err := a.view(view, env{level: e.level})
	if err != nil {
		return nil, err
	}
	rel := s.rel
	if dropsRows(rel) {
		// No condition moves below a limit. There, its error could quote a row that the view leaves out.
		rel = &ir.Limit{Input: rel, Count: 1 << 61, AnyRows: true}
	}
	return &scope{rel: rel, columns: s.columns}, nil
}

func dropsRows(rel ir.Rel) bool {
	switch r := rel.(type) {
	case *ir.Use:
		return dropsRows(r.Shared.Body)
	case *ir.Extend:
		return dropsRows(r.Input)
	case *ir.Scan, *ir.Local, *ir.Range, *ir.Cached:
		return false
	default:
	}
	return true
}
