package analyzer

import (
	"errors"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/suggest"
	"github.com/iskra-data/iskra/sparkerr"
)

// match is a column that a name starts with. The zero match is none.
type match struct {
	column *column
	// written is the column's name as the user spelled it, and fields the parts after it.
	written string
	fields  []string
}

// find looks for a name among columns. A qualifier takes precedence over a struct of the same name.
func (a *analyzer) find(columns []*column, parts []string) (match, error) {
	var found []*column
	const longest = 4 // catalog.database.table.column
	used := min(len(parts), longest) + 1
	for len(found) == 0 && used > 1 {
		used--
		found = slices.DeleteFunc(a.named(columns, parts[used-1]), func(c *column) bool {
			return !a.qualifies(parts[:used-1], c) || used == 1 && c.needsQualifier
		})
	}
	if len(found) == 0 {
		return match{}, nil
	}
	if slices.ContainsFunc(found, func(c *column) bool { return c.ID != found[0].ID }) {
		names := make([]string, len(found))
		for i, c := range found {
			names[i] = c.qualifiedName()
		}
		slices.Sort(names)
		return match{}, sparkerr.New("AMBIGUOUS_REFERENCE", "Reference %s is ambiguous, could be: [%s].",
			plan.QuoteName(parts...), strings.Join(names, ", ")).
			With("name", plan.QuoteName(parts...))
	}
	return match{found[0], parts[used-1], parts[used:]}, nil
}

// findIn looks for a name in what s shows.
func (a *analyzer) findIn(s *scope, attr *plan.Attr) (match, error) {
	if attr.PlanID != 0 {
		return a.findInPlan([]*scope{s}, attr)
	}
	if attr.Metadata && a.conf.SameName(attr.Parts[0], "_metadata") {
		if i := slices.IndexFunc(s.hidden, func(c *column) bool { return c.metadata }); i >= 0 {
			return a.find(s.hidden, []string{s.hidden[i].Name})
		}
	}
	m, err := a.find(s.columns, attr.Parts)
	if m.column != nil || err != nil {
		return m, err
	}
	return a.find(s.hidden, attr.Parts)
}

// findBelow is findIn, but goes on to the columns that s and the steps before it left out.
func (a *analyzer) findBelow(s *scope, attr *plan.Attr) (match, error) {
	m, err := a.findIn(s, attr)
	switch {
	case m.column != nil || err != nil:
	case s.original != nil:
		m, err = a.findBelow(s.original, attr)
		if m.column != nil {
			m.column = s.rename(m.column)
		}
	case s.seesInput:
		return a.findBelow(s.inputs[0], attr)
	}
	return m, err
}

func unresolved(attr *plan.Attr, candidates []*column) error {
	name := plan.QuoteName(attr.Parts...)
	if len(candidates) == 0 {
		return sparkerr.New("UNRESOLVED_COLUMN.WITHOUT_SUGGESTION", "A column with the name %s cannot be resolved.", name).
			With("objectName", name)
	}
	names := make([]string, len(candidates))
	for i, c := range candidates {
		names[i] = plan.QuoteName(c.Name)
		if len(attr.Parts) > 1 {
			names[i] = c.qualifiedName()
		}
	}
	return sparkerr.New("UNRESOLVED_COLUMN.WITH_SUGGESTION",
		"A column with the name %s cannot be resolved. Did you mean one of the following? [%s].",
		name, strings.Join(suggest.Closest(name, names, 5), ", ")).
		With("objectName", name)
}

// outerScope is the query that contains a subquery.
type outerScope struct {
	resolver *resolver
	// used gathers the columns that the subquery takes from it.
	used []*ir.Ref
	// count is the number of uses so far. Unlike used, it counts a CTE's where the CTE is read.
	count int
}

// attr resolves a name, trying each place where one can be declared, the nearest first.
func (x *resolver) attr(attr *plan.Attr) (ir.Expr, error) {
	for _, v := range slices.Backward(x.vars) {
		if attr.PlanID == 0 && x.conf.SameName(v.Name, attr.Parts[0]) {
			return x.fields(v, attr.Parts[1:])
		}
	}
	m, err := x.findColumn(attr)
	if m.column == nil && err == nil && attr.PlanID == 0 && (x.within == "" || x.within == withinGenerator) {
		m, err = x.find(x.generated, attr.Parts)
	}
	if err != nil {
		return nil, err
	}
	if m.column != nil {
		return x.matched(m, false)
	}
	if len(attr.Parts) == 1 && attr.PlanID == 0 {
		if e, ok, err := x.bareFunction(attr); ok {
			return e, err
		}
	}
	if m, err = x.lateralAlias(attr); m.column == nil && err == nil && x.env.outer != nil {
		m, err = x.outerColumn(attr)
		if m.column != nil {
			return x.matched(m, true)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case m.column != nil:
		m.written = "lateralAliasReference(" + m.written + ")"
		return x.matched(m, false)
	case attr.PlanID != 0:
		return nil, x.missingFromPlan(attr)
	}
	for _, find := range []func([]string) (ir.Expr, error){x.argument, x.variable} {
		if value, err := find(attr.Parts); value != nil || err != nil {
			return value, err
		}
	}
	return nil, unresolved(attr, slices.Concat(x.aliases, x.in.columns))
}

func (x *resolver) findColumn(attr *plan.Attr) (match, error) {
	switch {
	case x.lookup != nil:
		return x.lookup(x, attr)
	case attr.PlanID != 0 && x.sides != nil:
		return x.findInPlan(x.sides, attr)
	}
	return x.findIn(x.in, attr)
}

func (x *resolver) matched(m match, outer bool) (ir.Expr, error) {
	ref := m.column.Ref
	ref.Name, ref.Outer = m.written, outer
	if outer && m.column.qualifier != nil {
		ref.Name = strings.Join(m.column.qualifier, ".") + "." + m.written
	}
	return x.fields(&ref, m.fields)
}

// lateralAlias finds a name among the aliases earlier in the same select list.
func (x *resolver) lateralAlias(attr *plan.Attr) (match, error) {
	found := x.named(x.aliases, attr.Parts[0])
	switch {
	case len(found) == 0 || attr.PlanID != 0:
		return match{}, nil
	case len(found) > 1:
		return match{}, sparkerr.New("AMBIGUOUS_LATERAL_COLUMN_ALIAS",
			"The alias %s is ambiguous: it has %d matches.", plan.QuoteName(attr.Parts[0]), len(found))
	case x.within != "" && x.within != withinGrouping:
		return match{}, sparkerr.New(sparkerr.Condition("UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_"+x.within),
			"The alias %s of the same select list cannot be used in an aggregate, window or generator function.",
			plan.QuoteName(attr.Parts[0]))
	}
	return match{found[0], attr.Parts[0], attr.Parts[1:]}, nil
}

// outerColumn finds a name in the query that contains a subquery. As in Spark, it looks one level out.
func (x *resolver) outerColumn(attr *plan.Attr) (match, error) {
	outer := *x.env.outer.resolver
	if x.within == withinAggregate {
		outer.within = withinAggregate
	} else if outer.within != withinAggregate {
		outer.within = withinSubquery
	}
	m, err := outer.findColumn(attr)
	if m.column != nil {
		ref := m.column.Ref
		ref.Name = m.written
		x.correlate(&ref)
	}
	return m, asUnresolved(err)
}

// asUnresolved is for the places where Spark takes a name that is ambiguous, or has a wrong field, for an unknown one.
func asUnresolved(err error) error {
	if e, ok := errors.AsType[*sparkerr.Error](err); ok &&
		slices.Contains([]sparkerr.Condition{"AMBIGUOUS_REFERENCE", "FIELD_NOT_FOUND", "INVALID_EXTRACT_BASE_FIELD_TYPE"}, e.Condition) {
		return sparkerr.New("UNRESOLVED_COLUMN", "%s", e.Message)
	}
	return err
}

func (x *resolver) correlate(ref *ir.Ref) {
	outer := x.env.outer
	outer.used, outer.count = append(outer.used, ref), outer.count+1
	x.reach = min(x.reach, outer.resolver.env.level)
}

// bareFunctions may be called without parentheses, where no column has their name.
var bareFunctions = []string{"current_date", "current_time", "current_timestamp", "current_user"}

func (x *resolver) bareFunction(attr *plan.Attr) (e ir.Expr, ok bool, err error) {
	name := strings.ToLower(attr.Parts[0])
	if name == "grouping__id" {
		name = "grouping_id"
	} else if name == "user" || name == "session_user" {
		name = "current_user"
	} else if !slices.Contains(bareFunctions, name) {
		return nil, false, nil
	}
	e, err = x.expr(&plan.Call{Origin: attr.Origin, Name: name})
	return e, true, err
}
