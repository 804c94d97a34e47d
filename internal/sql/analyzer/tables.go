package analyzer

import (
	"context"
	"strings"

	"github.com/iskra-data/iskra/internal/format/formats"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
)

// binding is a table name that a WITH clause or a SQL statement's frames declare.
type binding struct {
	name string
	use  func() (*scope, error)
	next *binding
}

// Parse returns the statement that a SQL node holds. It is parsed once, so that the files
// that it names are listed once.
func Parse(sql *plan.SQL) (plan.Statement, error) {
	statement, err := plan.Once(context.Background(), &sql.Pinned, func() (plan.Statement, error) { return parser.SQL(sql) })
	return statement, sql.Blame(err)
}

func (a *analyzer) sql(r *plan.SQL, outside env) (*scope, error) {
	statement, err := Parse(r)
	if err != nil {
		return nil, err
	}
	query, ok := statement.(plan.Relation)
	if !ok {
		return nil, sparkerr.Unsupported("a command in the place of a query")
	}
	return a.withContext(query, r, outside)
}

// withContext analyzes query with the parameters and frames of the statement that it is part of.
func (a *analyzer) withContext(query plan.Relation, r *plan.SQL, outside env) (*scope, error) {
	e := env{params: r.Params, bound: outside.bound, level: outside.level}
	for name, frame := range r.Frames {
		e.tables = &binding{name, func() (*scope, error) {
			return a.relation(frame, env{bound: outside.bound, level: outside.level})
		}, e.tables}
	}
	return a.sealed(query, e)
}

// sealed analyzes a relation whose inner names do not show outside it.
func (a *analyzer) sealed(rel plan.Relation, e env) (*scope, error) {
	s, err := a.relation(rel, e)
	if err != nil {
		return nil, err
	}
	return s.over(s.rel), nil
}

func (a *analyzer) table(r *plan.Table, e env) (*scope, error) {
	s, qualifier, err := a.lookupTable(r, e)
	if err != nil {
		return nil, err
	}
	if use, ok := s.rel.(*ir.Use); ok && !strings.ContainsAny(r.Name[len(r.Name)-1], "./") { // a path is no name
		use.Shared.Name = r.Name[len(r.Name)-1]
	}
	return &scope{rel: s.rel, columns: qualify(s.columns, qualifier...), hidden: metadataOf(s, qualifier...)}, nil
}

// lookupTable also returns the name that qualifies the columns.
func (a *analyzer) lookupTable(r *plan.Table, e env) (s *scope, qualifier []string, err error) {
	for b := e.tables; b != nil && len(r.Name) == 1; b = b.next {
		if a.conf.SameName(b.name, r.Name[0]) {
			s, err = b.use()
			return s, r.Name, err
		}
	}
	name := plan.ViewName(r.Name)
	if e.bound != nil && e.bound.Views[name] != nil {
		view, qualifier := e.bound.Views[name], r.Name
		if plan.NamesTable(view) {
			qualifier = view.(*plan.Table).Name
		}
		s, err = a.relation(view, env{bound: e.bound, level: e.level})
		return s, qualifier, err
	}
	if view := a.catalog.View(name); view != nil {
		a.views[name] = view
		s, err = a.relation(view, env{level: e.level})
		return s, r.Name, err
	}
	if rows, fullName, err := a.catalog.Table(r.Name); err != nil {
		return nil, nil, err
	} else if rows != nil {
		if len(r.Name) < len(fullName) {
			// The name keeps its meaning after USE, and the table can still change.
			a.views[name] = &plan.Table{Name: fullName}
		}
		s, err = a.relation(rows, env{level: e.level})
		return s, fullName, err
	}
	if format := strings.ToLower(r.Name[0]); len(r.Name) == 2 && formats.IsFileFormat(format) {
		s, err = a.relation(&plan.Read{Node: r.Node, Format: format, Paths: r.Name[1:]}, e)
		return s, r.Name[1:], err
	}
	return nil, nil, sparkerr.New("TABLE_OR_VIEW_NOT_FOUND", "The table or view %s cannot be found.", plan.QuoteName(r.Name...))
}

func (a *analyzer) with(r *plan.With, e env) (*scope, error) {
	for _, cte := range r.CTEs {
		use, err := a.cte(cte, e)
		if err != nil {
			return nil, cte.Blame(err)
		}
		e.tables = &binding{cte.Name, use, e.tables}
	}
	return a.sealed(r.Input, e)
}

// cte checks a CTE, whether or not it is used, and returns the function that uses it.
func (a *analyzer) cte(cte plan.CTE, e env) (func() (*scope, error), error) {
	if cte.Recursive {
		node, err := a.recursive(cte, e)
		return func() (*scope, error) { return a.use(node), nil }, err
	}
	if e.outer != nil {
		defer func(n int) { e.outer.count = n }(e.outer.count)
	}
	node, err := a.prepare(cte.Query, e)
	if err != nil {
		return nil, err
	}
	if cte.Columns != nil && len(cte.Columns) != len(node.body.columns) {
		return nil, wrongNameCount(len(cte.Columns), len(node.body.columns))
	}
	return func() (*scope, error) {
		if e.outer != nil {
			defer func(n int) { e.outer.used = e.outer.used[:n] }(len(e.outer.used))
		}
		s, err := a.relation(cte.Query, e)
		if err != nil {
			return nil, err
		}
		return a.alias(s, cte.Name, cte.Columns)
	}, nil
}
