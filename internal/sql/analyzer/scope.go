package analyzer

import (
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/types"
)

// scope is an analyzed relation.
type scope struct {
	rel     ir.Rel
	columns []*column
	// hidden holds the columns that * leaves out: each side's own keys after a USING join, and _metadata.
	hidden []*column

	// planID and inputs let df.Col find the relation that it was taken from.
	planID int64
	inputs []*scope
	// seesInput lets a filter or sort above use the columns of inputs[0] that this scope left out.
	seesInput bool
	// group lets a filter or sort above add to the aggregation that made this scope.
	group *grouping
	// timeWindow is set on the input of a select list or grouping that has one.
	timeWindow *timeWindow

	// For a later use of a shared node, original is its scope and rename maps its columns to ours.
	original *scope
	rename   func(*column) *column

	fingerprint Fingerprint
}

// column is a named column. It is never changed once a scope has it.
type column struct {
	ir.Ref
	// qualifier is the full name of the column's table, of which a reference may give any last parts.
	qualifier []string
	// needsQualifier marks a side's own key after a USING join, which a bare name never means.
	needsQualifier bool
	// metadata marks the hidden column _metadata of files.
	metadata bool
}

func (c *column) ref() *ir.Ref { return &c.Ref }

func (c *column) qualifiedName() string {
	return plan.QuoteName(append(slices.Clip(c.qualifier), c.Name)...)
}

func (a *analyzer) qualifies(table []string, c *column) bool {
	return len(table) <= len(c.qualifier) && slices.EqualFunc(table, c.qualifier[len(c.qualifier)-len(table):], a.conf.SameName)
}

// over returns the scope of a relation on top of s that has the same columns.
func (s *scope) over(rel ir.Rel) *scope { return s.with(rel, s.columns) }

// with returns the scope of a relation on top of s that has s's rows, with other columns.
func (s *scope) with(rel ir.Rel, columns []*column) *scope {
	return &scope{rel: rel, columns: columns, hidden: s.hidden, inputs: []*scope{s}, seesInput: true}
}

func (s *scope) has(id ir.ID) *column {
	for _, columns := range [][]*column{s.columns, s.hidden} {
		if i := slices.IndexFunc(columns, func(c *column) bool { return c.ID == id }); i >= 0 {
			return columns[i]
		}
	}
	return nil
}

func refs(columns []*column) []*ir.Ref {
	refs := make([]*ir.Ref, len(columns))
	for i, c := range columns {
		refs[i] = c.ref()
	}
	return refs
}

func exprs(columns []*column) []ir.Expr {
	exprs := make([]ir.Expr, len(columns))
	for i, c := range columns {
		exprs[i] = c.ref()
	}
	return exprs
}

func mapColumns(columns []*column, f func(*column) *column) []*column {
	mapped := make([]*column, len(columns))
	for i, c := range columns {
		mapped[i] = f(c)
	}
	return mapped
}

func nullable(c *column) *column {
	changed := *c
	changed.Nullable = true
	return &changed
}

func qualifiedOnly(c *column) *column {
	changed := *c
	changed.needsQualifier = true
	return &changed
}

func qualify(columns []*column, qualifier ...string) []*column {
	if qualifier[0] == "" {
		qualifier = nil
	}
	return mapColumns(columns, func(c *column) *column { return &column{Ref: c.Ref, qualifier: qualifier, metadata: c.metadata} })
}

func (a *analyzer) newSource() uint64 {
	a.leaves++
	return 1 << (a.leaves % 64)
}

func (a *analyzer) newColumn(name string, t types.Type, nullable bool, sources uint64) *column {
	a.lastID++
	info := ir.Info{Type: t, Nullable: nullable, Flags: ir.Varies, Sources: sources}
	return &column{Ref: ir.Ref{Info: info, ID: a.lastID, Name: name}}
}

// leafColumns returns the columns of a new leaf relation.
func (a *analyzer) leafColumns(fields []types.Field) []*column {
	columns, source := make([]*column, len(fields)), a.newSource()
	for i, f := range fields {
		columns[i] = a.newColumn(f.Name, f.Type, f.Nullable, source)
		columns[i].Metadata = f.Metadata
	}
	return columns
}

// columnFor returns a new column to hold e.
func (a *analyzer) columnFor(name string, e ir.Expr) *column {
	facts := e.Facts()
	c := a.newColumn(name, facts.Type, facts.Nullable, facts.Sources)
	// DuckDB pushes a filter through the definition, and can then raise its errors early.
	c.Flags |= facts.Flags & ir.MayFail
	return c
}

// extension gathers the definitions of one Extend.
type extension struct {
	*analyzer
	defs []ir.Def
}

func (x *extension) define(name string, e ir.Expr) *column {
	c := x.columnFor(name, e)
	x.defs = append(x.defs, ir.Def{Column: c.ref(), Expr: e})
	return c
}

// asRef returns e as a column, defining one unless it is one.
func (x *extension) asRef(e ir.Expr) *ir.Ref {
	if ref, ok := e.(*ir.Ref); ok && !ref.Outer {
		return ref
	}
	return x.define(ir.ShortText(e), e).ref()
}

// asType returns c as type t, under the same name.
func (x *extension) asType(c *column, t types.Type) (*column, error) {
	if coerce.SameShape(c.Type, t) {
		return c, nil
	}
	cast, err := x.implicitCast(c.ref(), t)
	if err != nil {
		return nil, err
	}
	return x.define(c.Name, cast), nil
}

func (x *extension) on(input ir.Rel) ir.Rel {
	if len(x.defs) == 0 {
		return input
	}
	return &ir.Extend{Input: input, Defs: x.defs}
}

// named returns the columns that have this name.
func (a *analyzer) named(columns []*column, name string) []*column {
	var found []*column
	for _, c := range columns {
		if a.conf.SameName(c.Name, name) {
			found = append(found, c)
		}
	}
	return found
}
