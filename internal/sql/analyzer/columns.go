package analyzer

import (
	"errors"
	"slices"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/sparkerr"
)

// This file has the relations that add, rename and drop columns.

func (x *resolver) withColumns(r *plan.WithColumns) (*scope, error) {
	items := make([]plan.Expr, len(r.Columns))
	for i, alias := range r.Columns {
		items[i] = alias
	}
	x, err := x.withTimeWindow(nil, items)
	if err != nil {
		return nil, err
	}
	s := x.newSelection()
	columns := slices.Clone(x.in.columns)
	for i, alias := range r.Columns {
		name := alias.Names[0]
		if slices.ContainsFunc(r.Columns[:i], func(other *plan.Alias) bool { return x.conf.SameName(other.Names[0], name) }) {
			return nil, sparkerr.New("COLUMN_ALREADY_EXISTS", "The column %s is given twice.", plan.QuoteName(name)).
				With("columnName", plan.QuoteName(name))
		}
		if err := s.addAll([]plan.Expr{alias}); err != nil {
			return nil, err
		}
		added, replaced := s.outputs[i].columns, false
		if alias.Metadata == nil {
			added[0].Metadata = "" // unlike an alias in a select, it inherits none
		}
		for j, c := range x.in.columns {
			if x.conf.SameName(c.Name, name) {
				columns[j], replaced = added[0], true
			}
		}
		if !replaced {
			columns = append(columns, added...)
		}
	}
	if s.group.active && len(columns) > len(s.outputs) {
		return nil, sparkerr.New("MISSING_GROUP_BY",
			"An aggregate function cannot be added as a column. Use GroupBy, or give it a window with Over.")
	}
	result, err := s.build()
	if err != nil {
		return nil, err
	}
	result.columns = columns
	return result, nil
}

// renamed returns s with new names for the columns that name gives one. As in Spark, each of
// those is a new column, even if its name is the same.
func (a *analyzer) renamed(s *scope, name func(i int) (string, bool)) *scope {
	x, columns := extension{analyzer: a}, slices.Clone(s.columns)
	for i, c := range columns {
		if name, ok := name(i); ok {
			columns[i] = x.define(name, c.ref())
			columns[i].Metadata = c.Metadata
		}
	}
	return s.with(x.on(s.rel), columns)
}

func (x *resolver) rename(r *plan.Rename) *scope {
	return x.renamed(x.in, func(i int) (name string, ok bool) {
		name = x.in.columns[i].Name
		for j, from := range r.From {
			if x.conf.SameName(name, from) {
				name, ok = r.To[j], true
			}
		}
		return name, ok
	})
}

func (x *resolver) toDF(r *plan.ToDF) (*scope, error) {
	if len(r.Names) != len(x.in.columns) {
		return nil, wrongNameCount(len(r.Names), len(x.in.columns))
	}
	return x.renamed(x.in, func(i int) (string, bool) { return r.Names[i], true }), nil
}

func wrongNameCount(names, columns int) error {
	return sparkerr.New("ASSIGNMENT_ARITY_MISMATCH", "There are %d names for %d columns.", names, columns)
}

func (x *resolver) as(r *plan.As) (*scope, error) {
	if have := len(x.in.columns); r.Columns != nil && len(r.Columns) != have {
		switch r.Input.(type) {
		case *plan.Values:
			return nil, sparkerr.New("INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH",
				"There are %d names for the %d columns of VALUES.", len(r.Columns), have)
		case *plan.TableFunc:
			return nil, sparkerr.New("NUM_TABLE_VALUE_ALIASES_MISMATCH",
				"There are %d names for the %d columns of a table function.", len(r.Columns), have)
		default:
		}
	}
	return x.alias(x.in, r.Name, r.Columns)
}

func (a *analyzer) alias(in *scope, name string, names []string) (*scope, error) {
	s := in
	if names != nil {
		if len(names) != len(in.columns) {
			return nil, wrongNameCount(len(names), len(in.columns))
		}
		s = a.renamed(in, func(i int) (string, bool) { return names[i], names[i] != in.columns[i].Name })
	}
	return &scope{rel: s.rel, columns: qualify(s.columns, name), hidden: metadataOf(s, name), inputs: []*scope{in}}, nil
}

func (x *resolver) drop(r *plan.Drop) (*scope, error) {
	dropped := map[ir.ID]bool{}
	for _, e := range r.Columns {
		if attr, ok := e.(*plan.Attr); ok && attr.Frame != nil {
			// Classic Spark does not check whether this is ambiguous.
			e = &plan.Attr{Origin: attr.Origin, Parts: attr.Parts, PlanID: noPlan, Frame: attr.Frame}
		}
		resolved, err := x.expr(e)
		if err != nil && !errors.Is(err, sparkerr.Condition("UNRESOLVED_COLUMN")) &&
			!errors.Is(err, sparkerr.Condition("CANNOT_RESOLVE_DATAFRAME_COLUMN")) {
			return nil, err
		}
		if ref, ok := resolved.(*ir.Ref); ok {
			dropped[ref.ID] = true
		}
	}
	return x.in.with(x.in.rel, slices.DeleteFunc(slices.Clone(x.in.columns), func(c *column) bool {
		return dropped[c.ID] || slices.ContainsFunc(r.Names, func(name string) bool { return x.conf.SameName(c.Name, name) })
	})), nil
}
