package plan

import "strings"

// WithViews is a relation whose table names keep the meaning that they had when it was made,
// whatever happens to those views later. Only the embedded engine makes one.
type WithViews struct {
	Unary
	// Views and Functions have lower-case keys.
	Views     map[string]Relation
	Functions map[string]*Function
	// Variables has their values of that moment, by ViewName.
	Variables map[string]*Literal
}

// InStatement is the query inside a SQL command, which has that statement's parameters and frames.
type InStatement struct {
	Unary
	Statement *SQL
}

// NamesTable reports whether an entry of WithViews.Views is the full name of a table, and not a temporary view.
func NamesTable(bound Relation) bool {
	table, ok := bound.(*Table)
	return ok && table.ID == 0
}

// ViewName returns the key under which a catalog holds the view with these name parts.
func ViewName(parts []string) string { return strings.ToLower(strings.Join(parts, "\x00")) }

// BindViews returns rel with its table names bound to views.
func BindViews(rel Relation, views map[string]Relation) Relation {
	return BindNames(rel, views, nil, nil)
}

// BindNames is BindViews that also binds the names of registered functions and of variables.
func BindNames(rel Relation, views map[string]Relation, functions map[string]*Function, variables map[string]*Literal) Relation {
	if len(views)+len(functions)+len(variables) == 0 {
		return rel
	}
	return &WithViews{Unary: Unary{Node: NewNode(rel.Where()), Input: rel}, Views: views, Functions: functions, Variables: variables}
}

// WithinSQL returns a command's query with the parameters and frames of its text, which may be nil.
func WithinSQL(query Relation, text *SQL) Relation {
	if text == nil {
		return query
	}
	return &InStatement{Unary: Unary{Input: query}, Statement: text}
}
