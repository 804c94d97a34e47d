package analyzer

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
)

// planSearch resolves df.Col as Spark Connect does: it picks columns in df, and follows them to the top.
type planSearch struct {
	id   int64
	name string
	pick func(df *scope) ([]*column, error)
	seen map[*scope]planMatch
}

type planMatch struct {
	columns []*column
	// found says that all the columns reach the scope searched, and direct that it is df itself.
	found, direct bool
}

func (p *planSearch) from(s *scope) (m planMatch, err error) {
	if m, ok := p.seen[s]; ok {
		return m, nil
	}
	switch {
	case s.original != nil:
		m, err = p.from(s.original)
		m.columns = mapColumns(m.columns, s.rename)
	case s.planID == p.id:
		m.columns, err = p.pick(s)
		m.found, m.direct = true, true
	default:
		m, err = p.among(s.inputs)
		m.columns, m.direct = mapColumns(m.columns, func(c *column) *column { return s.has(c.ID) }), false
	}
	if slices.Contains(m.columns, nil) {
		m = planMatch{}
	}
	p.seen[s] = m
	return m, err
}

func (p *planSearch) among(inputs []*scope) (planMatch, error) {
	var best planMatch
	for _, input := range inputs {
		m, err := p.from(input)
		switch {
		case err != nil:
			return planMatch{}, err
		case m.found && best.found:
			return planMatch{}, sparkerr.New("AMBIGUOUS_COLUMN_REFERENCE", "Column %q is ambiguous: both sides of a join come from the "+
				`DataFrame that it was taken from. Give each side an alias with As("a"), and write the column as "a.%s".`, p.name, p.name)
		case m.found:
			best = m
		}
	}
	return best, nil
}

// run searches one scope, or the sides of a join, where one that is df itself wins over one that is derived from it.
func (p *planSearch) run(sides []*scope) (planMatch, error) {
	p.seen = map[*scope]planMatch{}
	var direct []planMatch
	for _, side := range sides {
		m, err := p.from(side)
		if err != nil {
			return planMatch{}, err
		}
		if m.direct {
			direct = append(direct, m)
		}
	}
	if len(direct) == 1 {
		return direct[0], nil
	}
	return p.among(sides)
}

func (a *analyzer) findInPlan(sides []*scope, attr *plan.Attr) (match, error) {
	if attr.Frame != nil {
		if m, err := a.findByOrigin(sides, attr); m.column != nil || err != nil {
			return m, err
		}
	}
	var named match
	search := planSearch{id: attr.PlanID, name: strings.Join(attr.Parts, "."), pick: func(df *scope) (_ []*column, err error) {
		named, err = a.findIn(df, &plan.Attr{Parts: attr.Parts, Metadata: attr.Metadata})
		return []*column{named.column}, err
	}}
	m, err := search.run(sides)
	if err != nil || !m.found {
		return match{}, err
	}
	named.column = m.columns[0]
	return named, nil
}

// planStar resolves df.Col("*").
func (x *resolver) planStar(star *plan.Star) ([]item, error) {
	if star.Frame != nil {
		if columns, err := x.allByOrigin(star.Frame); columns != nil || err != nil {
			return columnItems(columns), err
		}
	}
	search := planSearch{id: star.PlanID, name: "*", pick: func(df *scope) ([]*column, error) { return df.columns, nil }}
	m, err := search.run([]*scope{x.in})
	if err == nil && !m.found {
		err = sparkerr.New("CANNOT_RESOLVE_DATAFRAME_COLUMN",
			`Cannot resolve the column "*": it was taken from a DataFrame whose columns this one lacks.`)
	}
	return columnItems(m.columns), err
}

// findPlan returns the scope of the relation with this ID under s, with its columns as s knows them.
func findPlan(s *scope, id int64, seen map[*scope]bool) ([]*column, bool) {
	switch {
	case seen[s]:
		return nil, false
	case s.original != nil:
		columns, ok := findPlan(s.original, id, seen)
		return mapColumns(columns, s.rename), ok
	case s.planID == id:
		return s.columns, true
	}
	for _, input := range s.inputs {
		if columns, ok := findPlan(input, id, seen); ok {
			return columns, true
		}
	}
	seen[s] = true
	return nil, false
}

func (x *resolver) missingFromPlan(attr *plan.Attr) error {
	if columns, ok := findPlan(x.in, attr.PlanID, map[*scope]bool{}); ok {
		if m, _ := x.find(columns, attr.Parts); m.column == nil {
			return unresolved(attr, columns)
		}
		return sparkerr.New("UNRESOLVED_COLUMN.WITH_SUGGESTION",
			"The column %s has been dropped or replaced since the DataFrame that it was taken from.", plan.QuoteName(attr.Parts...))
	}
	return sparkerr.New("CANNOT_RESOLVE_DATAFRAME_COLUMN",
		"Cannot resolve the column %q: it was taken from a DataFrame that this one does not read.",
		strings.Join(attr.Parts, "."))
}
