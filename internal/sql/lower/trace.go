package lower

import (
	"cmp"
	"fmt"

	"github.com/iskra-data/iskra/internal/engine/profile"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
)

// trace notes the user's name for what lowering generates, and puts counters around the user's
// functions. It is nil unless the query is being profiled, and its hooks then do nothing.
type trace struct {
	names     *profile.Names
	functions *profile.Functions
	// origins holds the expression that each piece of SQL came from.
	origins map[ducksql.Expr]ir.Expr
	// views holds the name of each relation that is the body of a view.
	views   map[ir.Rel]string
	counted map[*ir.Transform]bool
	// rel is the relation being lowered, and view the nearest name round it.
	rel  ir.Rel
	view string
}

// firstOutput is past the ID of any column.
const firstOutput = 1 << 30

// Profiled is Lower for a query that is to be measured. It also says what the SQL's names stand for.
func Profiled(q *ir.Query, functions *profile.Functions) (*Program, *profile.Names, error) {
	names := &profile.Names{Columns: map[ducksql.Column]profile.Column{}, Tables: map[string]string{}}
	l := newLowerer(q.LastID, Options{})
	l.trace = &trace{names: names, functions: functions,
		origins: map[ducksql.Expr]ir.Expr{}, views: map[ir.Rel]string{}, counted: map[*ir.Transform]bool{}}
	program, err := l.lower(q)
	if err != nil {
		return nil, nil, err
	}
	// A second run would count everything twice.
	program.Repeatable = false
	// The result's columns are numbered by position, and would be mistaken for those with the same IDs.
	// DuckDB drops the SELECT that gives them those numbers back.
	top := &program.Query
	if with, ok := (*top).(*ducksql.With); ok {
		top = &with.Body
	}
	if inner, ok := (*top).(*ducksql.Select); ok && len(inner.Items) == len(q.Columns) {
		outer := &ducksql.Select{From: &ducksql.Derived{Query: inner}}
		for i, it := range inner.Items {
			id := ducksql.Column(firstOutput + i)
			passed, isColumn := it.Expr.(ducksql.Column)
			names.Columns[id] = profile.Column{Name: q.Columns[i].Name, Computed: !isColumn, Copy: passed}
			inner.Items[i].As, outer.Items = id, append(outer.Items, ducksql.Item{Expr: id, As: it.As})
		}
		*top = outer
	}
	return program, names, nil
}

// enter notes the columns that rel makes. Its result is to be called once rel is lowered.
func (t *trace) enter(rel ir.Rel) (leave func()) {
	outer, view := t.rel, t.view
	for {
		t.view = cmp.Or(t.views[rel], t.view)
		use, ok := rel.(*ir.Use)
		if ok && use.Shared.Name != "" {
			t.views[use.Shared.Body] = use.Shared.Name
		}
		if ir.Unwrap(rel) == rel {
			break
		}
		rel = use.Shared.Body
	}
	t.rel = rel
	switch rel := rel.(type) {
	case *ir.Use:
		for id, own := range rel.Renamed {
			if own != id {
				t.names.Columns[ducksql.Column(own)] = profile.Column{Copy: ducksql.Column(id)}
			}
		}
	case *ir.Filter:
		enterLike[*ir.Filter](t, rel.Input)
	case *ir.Extend:
		t.define(rel.Defs, true)
		enterLike[*ir.Extend](t, rel.Input)
	case *ir.Window:
		t.define(rel.Defs, false)
	case *ir.Aggregate:
		t.define(rel.Keys, false)
		t.define(rel.Aggs, false)
	case *ir.Values:
		t.name(rel.Columns)
	case *ir.Generate:
		t.name(rel.Columns)
		t.generates("Generate " + ir.Text(rel.Call))
	case *ir.SetOp:
		t.name(rel.Columns)
	case *ir.Transform:
		t.name(rel.Columns)
		if !t.counted[rel] {
			t.counted[rel], rel.Bound = true, t.functions.Transform(rel.Plan.Func.Name, rel.Bound)
		}
	default:
	}
	return func() { t.rel, t.view = outer, view }
}

// enterLike enters input if it is an R, since adjacent steps of that kind are lowered as one.
func enterLike[R ir.Rel](t *trace, input ir.Rel) {
	if _, ok := ir.Unwrap(input).(R); ok {
		t.enter(input)
	}
}

func (t *trace) name(columns []*ir.Ref) {
	if t == nil {
		return
	}
	for _, c := range columns {
		t.names.Columns[column(c)] = profile.Column{Name: c.Name}
	}
}

func (t *trace) define(defs []ir.Def, computed bool) {
	for _, d := range defs {
		ref, renames := d.Expr.(*ir.Ref)
		name := d.Column.Name
		if u, ok := d.Expr.(*ir.UDF); ok && !isUsers(u) {
			name = ir.Text(u)
		}
		if !renames || ref.ID != d.Column.ID {
			t.names.Columns[column(d.Column)] = profile.Column{Name: name, Computed: computed && !renames}
		}
	}
}

func (t *trace) generates(text string) {
	if t != nil {
		t.names.Generators = append(t.names.Generators, text)
	}
}

// source notes the leaf that is being lowered. Its result takes the leaf's SELECT, once that has a FROM clause.
func (t *trace) source(columns []*ir.Ref) func(*ducksql.Select) {
	if t == nil {
		return func(*ducksql.Select) {}
	}
	t.name(columns)
	s := profile.Source{View: t.view, Places: map[ducksql.Column]string{}}
	switch rel := t.rel.(type) {
	case *ir.Scan:
		s.Text, s.Columns = "Scan "+rel.Table.String(), rel.Table.Schema().Names()
	case *ir.Range:
		s.Text = fmt.Sprintf("Range %d to %d by %d", rel.Start, rel.End, rel.Step)
	case *ir.Cached:
		s.Text = "Cached " + ir.List(columns)
	case *ir.Transform:
		s.Text = "Transform " + rel.Plan.Func.Name
	default:
		s.Text = "Local " + ir.List(columns)
	}
	at := len(t.names.Sources)
	t.names.Sources = append(t.names.Sources, s)
	return func(q *ducksql.Select) {
		t.names.Sources[at].From = q.From
		if _, nested := q.From.(*ducksql.Derived); nested {
			return // in there, a number has more than one meaning
		}
		for _, it := range q.Items {
			if place, ok := it.Expr.(ducksql.Column); ok {
				s.Places[place] = t.names.Columns[it.As.(ducksql.Column)].Name
			}
		}
	}
}

// lowered notes that sql is e.
func (t *trace) lowered(sql ducksql.Expr, e ir.Expr) {
	if t != nil {
		t.origins[sql] = e
	}
}

// hoisted names c after the outermost of the user's expressions in its definition.
func (t *trace) hoisted(c ducksql.Column, definition ducksql.Expr) {
	if t == nil {
		return
	}
	for node := range ducksql.Walk(definition) {
		if e := t.origins[node]; e != nil {
			_, isRef := e.(*ir.Ref)
			t.names.Columns[c] = profile.Column{Name: ir.Text(e), Computed: !isRef}
			return
		}
	}
}

// aggregated notes that c is one of the aggregates from which call is computed.
func (t *trace) aggregated(c ducksql.Column, call *ir.Call) {
	if t != nil {
		t.names.Columns[c] = profile.Column{Name: ir.Text(call), Partial: true}
	}
}

// isUsers tells a user's function from one that a rewrite added.
func isUsers(u *ir.UDF) bool { return u.Func.Bind != nil || u.Func.Open != nil }

// count returns u with counters round it, if it is the user's.
func (t *trace) count(u *ir.UDF) *ir.UDF {
	if t == nil || !isUsers(u) {
		return u
	}
	counted := *u
	if u.Func.Aggregate {
		counted.Run = t.functions.Aggregate(u.Func.Name, u.Run)
	} else {
		counted.Run = t.functions.Scalar(u.Func.Name, u.Run)
	}
	return &counted
}
