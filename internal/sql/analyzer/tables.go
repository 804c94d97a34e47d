package analyzer

import (
	"cmp"
	"maps"
	"strings"

	"github.com/iskra-data/iskra/internal/format/formats"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// binding is a table name that a WITH clause or a SQL statement's frames declare.
type binding struct {
	name string
	use  func() (*scope, error)
	next *binding
}

func (a *analyzer) sql(r *plan.SQL, outside env) (*scope, error) {
	statement, err := a.catalog.Parse(r)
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
	if r.AsOf != nil || len(r.Options) > 0 {
		return a.tableWithOptions(r, e)
	}
	for b := e.tables; b != nil && len(r.Name) == 1; b = b.next {
		if a.conf.SameName(b.name, r.Name[0]) {
			s, err = b.use()
			return s, r.Name, err
		}
	}
	if a.isConfined() {
		s, err = a.givenView(r, e)
		return s, r.Name, err
	}
	name := plan.ViewName(r.Name)
	if e.bound != nil && e.bound.Views[name] != nil {
		view, qualifier := e.bound.Views[name], r.Name
		if plan.NamesTable(view) {
			qualifier = view.(*plan.Table).Name
		}
		s, err = a.view(view, env{bound: e.bound, level: e.level})
		return s, qualifier, err
	}
	if view := a.catalog.View(name); view != nil {
		a.views[name] = view
		s, err = a.view(view, env{level: e.level})
		return s, r.Name, err
	}
	if rows, fullName, err := a.catalog.Table(r.Name, nil); err != nil {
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
	return nil, nil, sparkerr.New("TABLE_OR_VIEW_NOT_FOUND", "The table or view %s cannot be found.", plan.QuoteName(r.Name...)).
		With("relationName", plan.QuoteName(r.Name...))
}

// tableWithOptions reads an older version of a Delta or Iceberg table, or its changes.
func (a *analyzer) tableWithOptions(r *plan.Table, e env) (*scope, []string, error) {
	if a.isConfined() {
		return nil, nil, a.forbidden("versions or options of a table")
	}
	key, name, options := plan.ViewName(r.Name), r.Name, map[string]string{}
	maps.Copy(options, r.Options)
	isView := a.catalog.View(key) != nil
	for b := e.tables; b != nil && len(r.Name) == 1; b = b.next {
		isView = isView || a.conf.SameName(b.name, r.Name[0])
	}
	if e.bound != nil && plan.NamesTable(e.bound.Views[key]) {
		name = e.bound.Views[key].(*plan.Table).Name
	} else if isView {
		return nil, nil, sparkerr.New("UNSUPPORTED_FEATURE.TIME_TRAVEL",
			"%s is a view, which has no versions and takes no options.", plan.QuoteName(name...))
	}
	if r.AsOf != nil && r.AsOf.Timestamp == nil {
		options["versionasof"] = r.AsOf.Version
	} else if r.AsOf != nil {
		moment, err := a.constants(e).constantText(r.AsOf.Timestamp)
		if err != nil {
			return nil, nil, err
		}
		options["timestampasof"] = moment
	}
	rows, fullName, err := a.catalog.Table(name, options)
	if rows == nil {
		return nil, nil, cmp.Or[error](err,
			sparkerr.New("TABLE_OR_VIEW_NOT_FOUND", "The table or view %s cannot be found.", plan.QuoteName(name...)).
				With("relationName", plan.QuoteName(name...)))
	} else if len(r.Name) < len(fullName) {
		a.views[key] = &plan.Table{Name: fullName}
	}
	s, err := a.relation(rows, env{level: e.level})
	return s, fullName, err
}

// constantText evaluates an expression that names a version, or a moment.
func (x *resolver) constantText(e plan.Expr) (string, error) {
	resolved, err := x.expr(e)
	if err != nil {
		return "", err
	}
	if !ir.Has(resolved, ir.Varies|ir.HasSubquery) {
		text, err := x.foldedCast(resolved, types.String)
		if err != nil {
			return "", err
		} else if text.Value != nil {
			return text.Value.(string), nil
		}
	}
	return "", sparkerr.New("INVALID_TIME_TRAVEL_TIMESTAMP_EXPR.INPUT",
		"%q is not a constant that names a version or a moment.", ir.Text(resolved))
}

// tableChanges is Delta's table_changes(name, first [, last]), whose bounds are versions or else moments.
func (x *resolver) tableChanges(args []plan.Expr) (*scope, error) {
	if len(args) < 2 || len(args) > 3 {
		return nil, sparkerr.New("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "table_changes takes a table's name, a start, and perhaps an end.")
	}
	read := &plan.Table{Options: map[string]string{"readchangefeed": "true"}}
	for i, arg := range args {
		text, err := x.constantText(arg)
		if err == nil && i == 0 {
			read.Name, err = parser.Name(text)
		}
		if err != nil {
			return nil, err
		} else if bound := [...]string{"", "starting", "ending"}[i]; i > 0 && strings.Trim(text, "0123456789") == "" {
			read.Options[bound+"version"] = text
		} else if i > 0 {
			read.Options[bound+"timestamp"] = text
		}
	}
	return x.table(read, x.env)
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
